//! `.kilocodeignore` and other agents' ignore files: each one in a folder above the target forbids on its own.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;

use cap_std::fs::Dir;
use writegate_text::text;

use super::disk::{Disk, DiskKind, PathCache};
use super::git_config::main_checkout;
use super::git_pattern::Case;
use super::ignore_rules::{IgnoreRule, IgnoreRules, read_plain_file};
use super::lists;
use super::resolve::resolve;
use super::spelling::{folded_forms, key_of};

/// Files in the home folder for all of a person's projects. Their patterns start at each project.
const GLOBAL_FILES: &[&str] = &[
    ".kilocode/.kilocodeignore",
    ".codeium/.codeiumignore",
    ".continue/.continueignore",
    ".config/goose/.gooseignore",
];

/// A write that no person reviewed, as the bytes at one path before and after it. They are empty for no file.
pub struct UnseenWrite {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

/// Asks history for the unseen writes to a real path since some time.
pub type History = Box<dyn Fn(&Path, SystemTime) -> io::Result<Vec<UnseenWrite>> + Send + Sync>;

/// Why an ignore file keeps a path from being written.
pub enum Forbidden {
    /// The pattern on this line of the ignore file matches the path.
    Matched { file: PathBuf, line: usize, pattern: String },
    /// The ignore file links to or includes `target`, and an unseen write to that took out the pattern that matched.
    MatchedBeforeWrite { file: PathBuf, target: PathBuf, pattern: String },
    /// The path is where the ignore file, a link, leads.
    LinkTarget { file: PathBuf },
    /// An ignore file that can't be read forbids everything that it could match.
    Unreadable { file: PathBuf, error: io::Error },
}

struct IgnoreFile {
    path: PathBuf,
    rules: Arc<IgnoreRules>,
    /// Where it leads, and through which links, if it is a link.
    link_targets: Vec<PathBuf>,
    rewrites: Vec<Rewrite>,
}

/// An unseen write to a file that an ignore file links to or includes.
struct Rewrite {
    ignore_file: PathBuf,
    target: PathBuf,
    before: IgnoreRules,
    after: IgnoreRules,
}

/// The ignore files as one pass sees them.
pub struct IgnoreFiles<'a> {
    home: &'a Path,
    history: &'a History,
    by_folder: PathCache<Rc<Vec<IgnoreFile>>>,
    global: PathCache<Rc<Vec<IgnoreFile>>>,
    /// By the top of a worktree.
    main_checkouts: PathCache<Option<PathBuf>>,
}

impl<'a> IgnoreFiles<'a> {
    pub fn new(home: &'a Path, history: &'a History) -> Self {
        let (by_folder, global, main_checkouts) = Default::default();
        Self { home, history, by_folder, global, main_checkouts }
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
        let global = self.global_files(disk)?;
        // A checkout counts too, so that opening a sub-folder of it sheds no rule.
        let is_project = |folder: &Path| {
            roots.iter().any(|root| root == folder) || (folder != self.home && disk.is_git_checkout(folder))
        };
        // These come last, so that the folders' listings spare most of the looks for a `.git`.
        let twins = spellings.iter().flat_map(|path| self.in_main_checkouts(path, disk));
        for path in spellings.iter().cloned().chain(twins) {
            for folder in path.ancestors().skip(1) {
                let own = self.in_folder(folder, disk)?;
                let global = if !global.is_empty() && is_project(folder) { global.as_slice() } else { &[] };
                for file in own.iter().chain(global) {
                    file.check(real, &path, folder, is_folder)?;
                }
            }
        }
        Ok(())
    }

    /// The same path in the main checkout of each worktree that holds it. A worktree has the tracked files, but lacks
    /// an ignore file that is not committed.
    fn in_main_checkouts(&self, path: &Path, disk: &Disk) -> Vec<PathBuf> {
        let twin = |top: &Path| {
            let main = self.main_checkouts.get_or_make(top, || main_checkout(top, disk))?;
            Some(main.join(path.strip_prefix(top).ok()?))
        };
        path.ancestors().skip(1).filter(|top| disk.is_git_checkout(top)).filter_map(twin).collect()
    }

    /// The plain names in the rules that hold for this folder.
    pub fn names(&self, folder: &Path, disk: &Disk) -> Vec<String> {
        let mut names = Vec::new();
        let above = folder.ancestors().map(|folder| self.in_folder(folder, disk));
        // `check` reports a file that can't be read.
        for files in above.chain([self.global_files(disk)]).flatten() {
            for rule in files.iter().flat_map(|file| &file.rules.rules) {
                names.extend(rule.text.split('/').map(|name| name.replace('*', "")));
            }
        }
        names
    }

    fn global_files(&self, disk: &Disk) -> Result<Rc<Vec<IgnoreFile>>, Forbidden> {
        self.global.get_or_load(self.home, || self.load_all(self.home, GLOBAL_FILES, disk))
    }

    fn in_folder(&self, folder: &Path, disk: &Disk) -> Result<Rc<Vec<IgnoreFile>>, Forbidden> {
        self.by_folder.get_or_load(folder, || self.load_all(folder, &possible_names(folder, disk), disk))
    }

    fn load_all(&self, folder: &Path, names: &[&str], disk: &Disk) -> Result<Rc<Vec<IgnoreFile>>, Forbidden> {
        let mut files = Vec::new();
        for name in names {
            files.extend(self.load(folder.join(name), disk)?);
        }
        Ok(Rc::new(files))
    }

    /// The file, and then those that it includes.
    fn load(&self, path: PathBuf, disk: &Disk) -> Result<Vec<IgnoreFile>, Forbidden> {
        let unreadable = |error| Forbidden::Unreadable { file: path.clone(), error };
        let kind = DiskKind::of(&path).map_err(unreadable)?;
        if !kind.exists() {
            return Ok(Vec::new());
        }
        let bytes = read_plain_file(&path).map_err(unreadable)?;
        let Ok((source, _)) = text::decode(&bytes, None) else {
            return Err(unreadable(io::Error::other("it is neither UTF-8 nor UTF-16 with a BOM")));
        };
        let link_targets = resolve(&path, disk).map_err(unreadable)?;
        // A target below the link's own folder is protected, as with `.cursorignore` leading to `.gitignore`.
        let is_exposed = kind == DiskKind::Link && !link_targets[0].starts_with(path.with_file_name(""));
        let rewrites = if is_exposed { self.rewrites(&path, &link_targets[0], "") } else { Ok(Vec::new()) };
        let rewrites = rewrites.map_err(unreadable)?;

        let mut files = Vec::new();
        if path.ends_with(".clineignore") {
            let mut included = includes(&source);
            for Rewrite { before, after, .. } in &rewrites {
                let kept = includes(&after.source);
                let is_dropped = |(name, _): &(&str, &str)| kept.iter().all(|(other, _)| other != name);
                included.extend(includes(&before.source).into_iter().filter(is_dropped));
            }
            for (name, rest) in included {
                let file = path.with_file_name("").join(name);
                let loaded = self.load_included(&path, &file, rest, disk);
                files.push(loaded.map_err(|error| Forbidden::Unreadable { file, error })?);
            }
        }
        let rules = IgnoreRules::parse_cached(&path, source.into_owned(), Case::Folded);
        files.insert(0, IgnoreFile { path, rules, link_targets, rewrites });
        Ok(files)
    }

    /// An included file forbids on its own, except for what `rest`, the lines after the `!include`, let back in.
    fn load_included(&self, by: &Path, file: &Path, rest: &str, disk: &Disk) -> io::Result<IgnoreFile> {
        let real = resolve(file, disk)?.remove(0);
        let bytes = if DiskKind::of(&real)?.exists() { read_plain_file(&real)? } else { Vec::new() };
        let rules = IgnoreRules::parse_cached(&real, followed_by(&bytes, rest), Case::Folded);
        Ok(IgnoreFile { rewrites: self.rewrites(by, &real, rest)?, path: real, rules, link_targets: Vec::new() })
    }

    /// A write to a file does not see that an ignore file takes its rules from there, so it may have passed as an
    /// ordinary one. Only those since the ignore file was made count.
    fn rewrites(&self, ignore_file: &Path, target: &Path, rest: &str) -> io::Result<Vec<Rewrite>> {
        let writes = (self.history)(target, ignore_file.symlink_metadata()?.modified()?)?;
        let parse = |bytes: &[u8]| IgnoreRules::parse(followed_by(bytes, rest), Case::Folded);
        let rewrite = |write: &UnseenWrite| Rewrite {
            ignore_file: ignore_file.to_owned(),
            target: target.to_owned(),
            before: parse(&write.before),
            after: parse(&write.after),
        };
        Ok(writes.iter().map(rewrite).collect())
    }
}

/// The kinds of ignore file that a folder may have. One that can't be looked up is among them. Asking for each, in
/// every folder up to the root, would be most of a small write's system calls.
fn possible_names(folder: &Path, disk: &Disk) -> Vec<&'static str> {
    if disk.kind(folder).is_ok_and(|kind| !kind.exists()) {
        return Vec::new();
    }
    if let Some(listing) = disk.list_if_quicker(folder, lists::ignore_file_names().count()).filter(|it| it.is_ascii) {
        return lists::ignore_file_names().filter(|name| listing.may_hold(key_of(name))).collect();
    }
    // From a handle, the system need not walk the whole path for each name. On Windows, it would pin the folder.
    let handle = if cfg!(unix) { Dir::open_ambient_dir(folder, cap_std::ambient_authority()).ok() } else { None };
    let may_exist = |name: &&str| match &handle {
        Some(handle) => handle.symlink_metadata(name).err().is_none_or(|error| error.kind() != io::ErrorKind::NotFound),
        None => DiskKind::of(&folder.join(name)).map_or(true, DiskKind::exists),
    };
    lists::ignore_file_names().filter(may_exist).collect()
}

/// Cline's `!include FILE` lines: each one's file, and the text after it. As in Cline, the name starts at the ignore
/// file's folder even if it begins with a slash.
fn includes(source: &str) -> Vec<(&str, &str)> {
    let mut found = Vec::new();
    let mut end = 0;
    for line in source.split_inclusive('\n') {
        end += line.len();
        if let Some(name) = line.trim_start_matches('\u{feff}').trim().strip_prefix("!include ") {
            found.push((name.trim().trim_start_matches(['/', '\\']), &source[end..]));
        }
    }
    found
}

fn followed_by(bytes: &[u8], rest: &str) -> String {
    format!("{}\n{rest}", text::decode_lossy(bytes, None))
}

impl IgnoreFile {
    /// The patterns start at `folder`, which holds `spelling`.
    fn check(&self, real: &Path, spelling: &Path, folder: &Path, is_folder: bool) -> Result<(), Forbidden> {
        let file = || self.path.clone();
        if self.link_targets.iter().any(|target| target == real) {
            return Err(Forbidden::LinkTarget { file: file() });
        }
        let unreadable = |error| Forbidden::Unreadable { file: file(), error };
        for names in folded_forms(spelling.strip_prefix(folder).unwrap_or(spelling)) {
            if let Some(IgnoreRule { line, text, .. }) = self.rules.blocking(&names, is_folder).map_err(unreadable)? {
                return Err(Forbidden::Matched { file: file(), line: *line, pattern: text.clone() });
            }
            for Rewrite { ignore_file, target, before, after } in &self.rewrites {
                if let Some(rule) = before.blocking(&names, is_folder).map_err(unreadable)?
                    && after.blocking(&names, is_folder).map_err(unreadable)?.is_none()
                {
                    let (file, target, pattern) = (ignore_file.clone(), target.clone(), rule.text.clone());
                    return Err(Forbidden::MatchedBeforeWrite { file, target, pattern });
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_is_found_whatever_else_the_folder_holds() {
        let crowd = (0..400).map(|number| number.to_string()).collect();
        for others in [vec![], vec!["é.txt".to_owned()], crowd] {
            let folder = tempfile::tempdir().unwrap();
            for name in others.into_iter().chain(lists::ignore_file_names().map(str::to_owned)) {
                std::fs::write(folder.path().join(name), "").unwrap();
            }
            assert_eq!(possible_names(folder.path(), &Disk::default()), Vec::from_iter(lists::ignore_file_names()));
        }
    }
}
