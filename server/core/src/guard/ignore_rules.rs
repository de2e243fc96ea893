//! One file in git's ignore syntax: read, parsed and matched.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use writegate_text::text;

use super::git_pattern::{self, Case, Pattern};

const MAX_PARSED_FILES: usize = 1024;
/// Git's own limit for a file of patterns.
const MAX_FILE_SIZE: u64 = 100 << 20;

/// Refuses anything but a plain file, because reading a pipe would block.
pub fn read_plain_file(file: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    if metadata.len() > MAX_FILE_SIZE {
        return Err(io::Error::other(format!("it is over the limit of {MAX_FILE_SIZE} bytes")));
    }
    fs::read(file)
}

pub struct IgnoreRules {
    pub source: String,
    pub rules: Vec<IgnoreRule>,
}

pub struct IgnoreRule {
    pub line: usize,
    pub text: String,
    pub pattern: Pattern,
    /// Compiled once a path has the pattern's literal, which most never do.
    matcher: OnceLock<Result<Gitignore, ignore::Error>>,
}

impl IgnoreRules {
    pub fn parse(source: String, case: Case) -> Self {
        let mut rules = Vec::new();
        for (index, line) in text::normalize(source.clone()).trim_start_matches('\u{feff}').lines().enumerate() {
            if let Some(pattern) = git_pattern::translate(line, case) {
                let text = line.trim_end().to_owned();
                rules.push(IgnoreRule { line: index + 1, text, pattern, matcher: OnceLock::new() });
            }
        }
        Self { source, rules }
    }

    /// The files are read for every pass, and parsed again only when their text changes.
    pub fn parse_cached(file: &Path, source: String, case: Case) -> Arc<Self> {
        type ParsedFiles = HashMap<(PathBuf, Case), Arc<IgnoreRules>>;
        static PARSED: LazyLock<Mutex<ParsedFiles>> = LazyLock::new(Mutex::default);
        let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (file.to_owned(), case);
        if let Some(known) = parsed.get(&key).filter(|known| known.source == source) {
            return known.clone();
        }
        if parsed.len() == MAX_PARSED_FILES {
            parsed.clear();
        }
        let rules = Arc::new(Self::parse(source, case));
        parsed.insert(key, rules.clone());
        rules
    }

    /// The rules that may match this path, or a folder on the way to it.
    pub fn candidates(&self, path: &str) -> Candidates<'_> {
        Candidates(self.rules.iter().filter(|rule| path.contains(&rule.pattern.longest_literal)).collect())
    }

    /// As in git, nothing below an ignored folder can be let back in.
    pub fn blocking(&self, names: &[String], is_folder: bool) -> io::Result<Option<&IgnoreRule>> {
        let path = names.join("/");
        let candidates = self.candidates(&path);
        for (part, is_folder) in folders_then_whole(&path, is_folder) {
            if let Some(rule) = candidates.last_match(part, is_folder)?
                && !rule.is_negation()
            {
                return Ok(Some(rule));
            }
        }
        Ok(None)
    }
}

/// `a`, `a/b` and `a/b/c` for `a/b/c`, each with whether it is a folder.
pub fn folders_then_whole(path: &str, is_folder: bool) -> impl Iterator<Item = (&str, bool)> {
    path.match_indices('/').map(|(end, _)| (&path[..end], true)).chain([(path, is_folder)])
}

pub struct Candidates<'a>(Vec<&'a IgnoreRule>);

impl<'a> Candidates<'a> {
    pub fn last_match(&self, path: &str, is_folder: bool) -> io::Result<Option<&'a IgnoreRule>> {
        for &rule in self.0.iter().rev() {
            if path.contains(&rule.pattern.longest_literal) && !rule.matcher()?.matched(path, is_folder).is_none() {
                return Ok(Some(rule));
            }
        }
        Ok(None)
    }
}

impl IgnoreRule {
    pub fn is_negation(&self) -> bool {
        self.pattern.glob.starts_with('!')
    }

    fn matcher(&self) -> io::Result<&Gitignore> {
        let compile = || GitignoreBuilder::new(".").add_line(None, &self.pattern.glob)?.build();
        let matcher = self.matcher.get_or_init(compile).as_ref();
        matcher.map_err(|error| io::Error::other(format!("line {}: {error}", self.line)))
    }
}
