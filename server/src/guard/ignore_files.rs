//! `.kilocodeignore` and other agents' ignore files: each one in a folder above the target forbids on its own.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::disk::{Disk, Kind, PathCache};
use super::git_pattern::Case;
use super::ignore_rules::{IgnoreRule, IgnoreRules, ParsedFiles, read_plain_file};
use super::lists;
use super::resolve::resolve;
use super::spelling::folded_forms;
use crate::text;

/// Kilo's file for all of a person's projects, in the home folder. Its patterns start at each project.
const GLOBAL_FILE: &str = ".kilocode/.kilocodeignore";

/// Why an ignore file keeps a path from being written.
pub enum Forbidden {
    Matched {
        file: PathBuf,
        line: usize,
        pattern: String,
    },
    /// The path is where the ignore file, a link, leads.
    LinkTarget {
        file: PathBuf,
    },
    Unreadable {
        file: PathBuf,
        error: io::Error,
    },
}

struct IgnoreFile {
    path: PathBuf,
    rules: Arc<IgnoreRules>,
    /// Where it leads, and through which links, if it is a link.
    link_targets: Vec<PathBuf>,
}

/// The ignore files as one pass sees them.
pub struct IgnoreFiles<'a> {
    home: &'a Path,
    parsed: &'a ParsedFiles,
    by_folder: PathCache<Rc<Vec<IgnoreFile>>>,
    global: PathCache<Rc<Option<IgnoreFile>>>,
}

impl<'a> IgnoreFiles<'a> {
    pub fn new(home: &'a Path, parsed: &'a ParsedFiles) -> Self {
        Self { home, parsed, by_folder: PathCache::default(), global: PathCache::default() }
    }

    /// `spellings` starts with the real path. `roots` are the folders that the caller may write in.
    pub fn check(
        &self,
        spellings: &[PathBuf],
        is_folder: bool,
        roots: &[PathBuf],
        disk: &Disk,
    ) -> Result<(), Forbidden> {
        let real = &spellings[0];
        let global =
            self.global.get_or_load(self.home, || self.load(self.home.join(GLOBAL_FILE), disk).map(Rc::new))?;
        for path in spellings {
            for folder in path.ancestors().skip(1) {
                for file in self.in_folder(folder, disk)?.iter() {
                    file.check(real, path, folder, is_folder)?;
                }
                // A checkout counts too, so that opening a sub-folder of it sheds no rule.
                if let Some(file) = &*global
                    && (roots.iter().any(|root| root == folder)
                        || (folder != self.home && disk.is_git_checkout(folder)))
                {
                    file.check(real, path, folder, is_folder)?;
                }
            }
        }
        Ok(())
    }

    /// The plain names in the rules that hold for this folder.
    pub fn names(&self, folder: &Path, disk: &Disk) -> Vec<String> {
        let mut names = Vec::new();
        let mut add = |file: &IgnoreFile| {
            for rule in &file.rules.rules {
                names.extend(rule.text.split('/').map(|name| name.replace('*', "")));
            }
        };
        // `check` reports a file that can't be read.
        for files in folder.ancestors().filter_map(|folder| self.in_folder(folder, disk).ok()) {
            files.iter().for_each(&mut add);
        }
        if let Ok(Some(global)) = self.load(self.home.join(GLOBAL_FILE), disk) {
            add(&global);
        }
        names
    }

    fn in_folder(&self, folder: &Path, disk: &Disk) -> Result<Rc<Vec<IgnoreFile>>, Forbidden> {
        self.by_folder.get_or_load(folder, || {
            let mut files = Vec::new();
            if disk.kind(folder).map_or(true, Kind::exists) {
                for name in lists::ignore_file_names() {
                    files.extend(self.load(folder.join(name), disk)?);
                }
            }
            Ok(Rc::new(files))
        })
    }

    fn load(&self, path: PathBuf, disk: &Disk) -> Result<Option<IgnoreFile>, Forbidden> {
        let unreadable = |error| Forbidden::Unreadable { file: path.clone(), error };
        let kind = Kind::of(&path).map_err(unreadable)?;
        if !kind.exists() {
            return Ok(None);
        }
        let bytes = read_plain_file(&path).map_err(unreadable)?;
        let Ok(decoded) = text::decode(&bytes, None) else {
            return Err(unreadable(io::Error::other("it is neither UTF-8 nor UTF-16 with a BOM")));
        };
        let rules = self.parsed.parse(&path, decoded.0.into_owned(), Case::Folded);
        let link_targets = resolve(&path, disk).map_err(unreadable)?.into_spellings();
        Ok(Some(IgnoreFile { path, rules, link_targets }))
    }
}

impl IgnoreFile {
    /// The patterns start at `folder`, which holds `spelling`.
    fn check(&self, real: &Path, spelling: &Path, folder: &Path, is_folder: bool) -> Result<(), Forbidden> {
        let file = || self.path.clone();
        if self.link_targets.iter().any(|target| target == real) {
            return Err(Forbidden::LinkTarget { file: file() });
        }
        for names in folded_forms(spelling.strip_prefix(folder).unwrap_or(spelling)) {
            match self.rules.blocking(&names, is_folder) {
                Ok(None) => {}
                Ok(Some(IgnoreRule { line, text, .. })) => {
                    return Err(Forbidden::Matched { file: file(), line: *line, pattern: text.clone() });
                }
                Err(error) => return Err(Forbidden::Unreadable { file: file(), error }),
            }
        }
        Ok(())
    }
}
