//! Real source text, from this project's dependencies, and the changes that are made to it.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use serde_json::Value;

use crate::process::output_of;
use crate::{PACKAGE, Result};

/// Larger files are mostly generated tables.
const LARGEST_TYPICAL_FILE: usize = 200_000;

/// Every `.rs` file once, in a fixed random order. Generated code comes last, so only the largest texts have any.
pub struct Corpus(String);

impl Corpus {
    pub fn gather() -> Result<Self> {
        let arguments = ["metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"];
        let metadata = output_of(Command::new(env!("CARGO")).args(arguments).current_dir(PACKAGE))?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let packages = metadata["packages"].as_array().into_iter().flatten();
        // By name, since two versions of one crate are nearly the same text.
        let folders: BTreeMap<_, _> = packages
            .filter(|package| package["source"].is_string())
            .filter_map(|package| package["name"].as_str().zip(Path::new(package["manifest_path"].as_str()?).parent()))
            .collect();

        let mut files = Vec::new();
        for (name, folder) in folders {
            for entry in ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_path(Path::cmp).build() {
                let path = entry?.into_path();
                if path.extension().is_some_and(|extension| extension == "rs") {
                    let text = fs::read_to_string(path)?;
                    files.push((name.ends_with("-sys") || text.len() > LARGEST_TYPICAL_FILE, text));
                }
            }
        }
        Rng::with_seed(0).shuffle(&mut files);
        files.sort_by_key(|(is_generated, _)| *is_generated);
        let mut seen = HashSet::new();
        let texts = files.iter().map(|(_, text)| text.as_str());
        let plain = texts.filter(|text| text.ends_with('\n') && !text.contains(['\r', '\0', '\u{feff}']));
        Ok(Self(plain.filter(|text| seen.insert(*text)).collect()))
    }

    pub fn lines(&self, count: usize) -> Result<&str> {
        let (last, _) = self.0.match_indices('\n').nth(count - 1).ok_or("the dependencies have too few lines")?;
        Ok(&self.0[..=last])
    }

    /// Exactly `size` bytes, of the lines that follow the first `skipped` bytes.
    pub fn bytes(&self, skipped: usize, size: usize) -> Result<String> {
        let rest = self.0.get(skipped..).filter(|rest| rest.len() >= size);
        Ok(fitted(rest.ok_or("the dependencies have too little text")?, size))
    }
}

/// The whole lines that fit in `size` bytes, and blank ones to fill it.
pub fn fitted(text: &str, size: usize) -> String {
    let end = text[..text.floor_char_boundary(size)].rfind('\n').map_or(0, |last| last + 1);
    [&text[..end], &"\n".repeat(size - end)].concat()
}

/// An ordinary change, to 1% of the lines.
pub fn changed(text: &str) -> String {
    with_one_change_in(100, text, 0)
}

/// Each version is new, and differs from any other in 1% of the lines.
pub fn version(text: &str, number: u64) -> String {
    with_one_change_in(200, text, number)
}

/// Of these changes, half edit a line, a quarter add one and a quarter remove one.
pub fn with_one_change_in(block_size: usize, text: &str, seed: u64) -> String {
    let (mut random, mut result) = (Rng::with_seed(seed), String::with_capacity(text.len()));
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    for (index, block) in lines.chunks(block_size).enumerate() {
        let at = random.usize(..block.len());
        let line = block[at];
        let (start, rest) = line.split_at(line.find(char::is_alphabetic).unwrap_or(line.len() - 1));
        result.extend(block[..at].iter().copied());
        match index % 4 {
            0 | 2 => result += &format!("{start}v{seed}_{rest}"),
            1 => result += &format!("{line}{start}v{seed}_{rest}"),
            _ => {}
        }
        result.extend(block[at + 1..].iter().copied());
    }
    result
}

pub fn shuffled(text: &str) -> String {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    Rng::with_seed(0).shuffle(&mut lines);
    lines.concat()
}
