//! `.kilocodeignore`: each one in a folder above the target forbids on its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{fs, io};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git_pattern::{self, Pattern};
use super::resolve::real_path;
use super::spelling::folded_forms;
use crate::outcome::{Reason, Refusal};
use crate::text::{self, printable};

const NAME: &str = ".kilocodeignore";

/// The files are read for every check, and parsed again only when their bytes change.
#[derive(Default)]
pub struct IgnoreFiles {
    parsed: Mutex<HashMap<PathBuf, Arc<IgnoreFile>>>,
}

struct IgnoreFile {
    bytes: Vec<u8>,
    rules: Vec<Rule>,
}

struct Rule {
    line: usize,
    text: String,
    pattern: Pattern,
    /// Compiled once a path has the pattern's literal, which most never do.
    matcher: OnceLock<Result<Gitignore, ignore::Error>>,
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
                let below = path.strip_prefix(folder).unwrap_or(path);
                if let Some(rule) = rules.blocking(below).map_err(unreadable)? {
                    let cause =
                        format!("{shown} is blocked by {} line {} ({}).", name(), rule.line, printable(&rule.text));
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
        let names = files.iter().flat_map(|file| &file.rules).flat_map(|rule| rule.text.split('/'));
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
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if parsed.get(file).is_none_or(|known| known.bytes != bytes) {
            parsed.insert(file.to_owned(), Arc::new(IgnoreFile::parse(bytes)?));
        }
        Ok(parsed.get(file).cloned())
    }
}

impl IgnoreFile {
    fn parse(bytes: Vec<u8>) -> io::Result<Self> {
        let not_text = |_| io::Error::other("it is neither UTF-8 nor UTF-16 with a BOM");
        let source = text::normalize(text::decode(&bytes, None).map_err(not_text)?.0.into_owned());
        let rule = |(index, text): (usize, &str)| {
            let pattern = git_pattern::translate(text)?;
            Some(Rule { line: index + 1, text: text.trim_end().to_owned(), pattern, matcher: OnceLock::new() })
        };
        Ok(Self { rules: source.lines().enumerate().filter_map(rule).collect(), bytes })
    }

    /// As in git, the last rule that matches decides, and nothing below an ignored folder can be let back in.
    fn blocking(&self, path: &Path) -> io::Result<Option<&Rule>> {
        for names in folded_forms(path) {
            let whole = names.join("/");
            let candidates: Vec<_> =
                self.rules.iter().filter(|rule| whole.contains(&rule.pattern.longest_literal)).collect();
            for depth in 1..=names.len() {
                let path = names[..depth].join("/");
                for rule in candidates.iter().rev() {
                    match rule.matcher()?.matched(&path, depth < names.len()) {
                        Match::Ignore(_) => return Ok(Some(rule)),
                        Match::Whitelist(_) => break,
                        Match::None => {}
                    }
                }
            }
        }
        Ok(None)
    }
}

impl Rule {
    fn matcher(&self) -> io::Result<&Gitignore> {
        let compile = || GitignoreBuilder::new(".").add_line(None, &self.pattern.glob)?.build();
        self.matcher
            .get_or_init(compile)
            .as_ref()
            .map_err(|error| io::Error::other(format!("line {}: {error}", self.line)))
    }
}
