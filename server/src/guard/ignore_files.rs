//! `.kilocodeignore`: each one in a folder above the target forbids on its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git_pattern;
use super::resolve::real_path;
use super::spelling::folded_forms;
use crate::outcome::{Reason, Refusal};
use crate::text::{self, printable};

const NAME: &str = ".kilocodeignore";

/// The files are read for every check, and compiled again only when their bytes change.
#[derive(Default)]
pub struct IgnoreFiles {
    compiled: Mutex<HashMap<PathBuf, Arc<IgnoreFile>>>,
}

struct IgnoreFile {
    bytes: Vec<u8>,
    matcher: Gitignore,
    /// The line number and text behind each translated pattern.
    lines: HashMap<String, (usize, String)>,
}

impl IgnoreFiles {
    /// `spellings` starts with the real path. `folders` is the workspace, for naming the file in a message.
    pub fn check(&self, shown: &str, spellings: &[PathBuf], folders: &[PathBuf]) -> Result<(), Refusal> {
        for path in spellings {
            for folder in path.ancestors().skip(1) {
                let file = folder.join(NAME);
                let name = || match folders {
                    [workspace] => printable(&file.strip_prefix(workspace).unwrap_or(&file).to_string_lossy()),
                    _ => printable(&file.to_string_lossy()),
                };
                let unreadable = |error| Refusal::io(format!("read {}, so {shown} can't be checked", name()), error);
                let Some(rules) = self.load(&file).map_err(unreadable)? else { continue };
                if real_path(&file) == spellings[0] {
                    let cause = format!("{shown} is protected: {} is a link to it.", name());
                    return Err(Refusal::new(Reason::Protected, cause, "The user must change it by hand."));
                }
                if let Some((number, line)) = path.strip_prefix(folder).ok().and_then(|below| rules.blocking(below)) {
                    let cause = format!("{shown} is blocked by {} line {number} ({}).", name(), printable(line));
                    return Err(Refusal::new(
                        Reason::Ignored,
                        cause,
                        "Choose another path, or ask the user to change the rule.",
                    ));
                }
            }
        }
        Ok(())
    }

    /// The plain names in the rules that hold for this folder.
    pub fn names(&self, folder: &Path) -> Vec<String> {
        let files: Vec<_> = folder.ancestors().filter_map(|folder| self.load(&folder.join(NAME)).ok()?).collect();
        let names = files.iter().flat_map(|file| file.lines.values()).flat_map(|(_, line)| line.split('/'));
        names.map(|name| name.replace('*', "")).collect()
    }

    fn load(&self, file: &Path) -> io::Result<Option<Arc<IgnoreFile>>> {
        match fs::symlink_metadata(file) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            found => found?,
        };
        // Reading a pipe would block.
        if !fs::metadata(file)?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        let bytes = fs::read(file)?;
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if compiled.get(file).is_none_or(|known| known.bytes != bytes) {
            compiled.insert(file.to_owned(), Arc::new(IgnoreFile::compile(bytes)?));
        }
        Ok(compiled.get(file).cloned())
    }
}

impl IgnoreFile {
    fn compile(bytes: Vec<u8>) -> io::Result<Self> {
        let not_text = |_| io::Error::other("it is neither UTF-8 nor UTF-16 with a BOM");
        let source = text::normalize(text::decode(&bytes, None).map_err(not_text)?.0.into_owned());
        let mut builder = GitignoreBuilder::new(".");
        let mut lines = HashMap::new();
        for (index, line) in source.lines().enumerate() {
            if let Some(pattern) = git_pattern::translate(line) {
                builder
                    .add_line(None, &pattern)
                    .map_err(|error| io::Error::other(format!("line {}: {error}", index + 1)))?;
                lines.insert(pattern, (index + 1, line.trim_end().to_owned()));
            }
        }
        Ok(Self { matcher: builder.build().map_err(io::Error::other)?, lines, bytes })
    }

    /// As in git, nothing below an ignored folder can be let back in, so folders are tried from the top.
    fn blocking(&self, path: &Path) -> Option<&(usize, String)> {
        folded_forms(path).iter().find_map(|names| {
            (1..=names.len()).find_map(|depth| {
                match self.matcher.matched(names[..depth].join("/"), depth < names.len()) {
                    ignore::Match::Ignore(glob) => Some(&self.lines[glob.original()]),
                    _ => None,
                }
            })
        })
    }
}
