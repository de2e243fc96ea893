//! Matches a path, in every spelling, against the built-in lists and writegate's own files.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::Disk;
use super::lists::{CONTROLS_WRITEGATE, LISTS, Level, List, MOVED_BY, SYSTEM_ROOTS};
use super::resolve::real_path_on;
use super::spelling::{fold_loosely, fold_names, folded_forms, key_of};
use crate::places::Places;

/// The entry of a list that a path falls under.
#[derive(Clone, Debug)]
pub struct Listing {
    pub level: Level,
    /// For messages: the entry, and its list's kind.
    pub rule: String,
}

/// An entry, with `~` and variables filled in. Each hook makes all of them anew, so they copy no text.
struct ListedPath {
    list: &'static List,
    text: &'static str,
    /// The folded names of the folder that it starts at. `None` if it holds in every folder.
    start: Option<Arc<[String]>>,
    /// The rest of `text`, in ASCII of any case. Each name may have one `*`.
    rest: &'static str,
}

/// A file or folder of writegate's own.
pub struct OwnFile {
    path: PathBuf,
    names: Vec<String>,
}

impl OwnFile {
    pub fn new(path: PathBuf) -> Self {
        Self { names: without_system_root(&fold_names(&path, fold_loosely)).to_vec(), path }
    }
}

#[derive(Default)]
pub struct BuiltIn {
    /// In the order of `key_of` their last names.
    by_last_name: Vec<(u32, ListedPath)>,
    /// The entries whose last name has a `*`, with what stands before and after it.
    wildcards: Vec<([String; 2], ListedPath)>,
    own_files: Vec<OwnFile>,
}

impl BuiltIn {
    pub fn new(places: &Places) -> Self {
        let disk = Disk::default();
        // Each start of an entry, such as `~/.config`, with a folder that it stands for.
        let mut folders = vec![("~", places.home.clone()), ("", PathBuf::from("/"))];
        for &(variable, start) in MOVED_BY {
            folders.extend(env::var_os(variable).map(|folder| (start, PathBuf::from(folder))));
        }
        let mut starts = Vec::new();
        for (start, folder) in folders.into_iter().filter(|(_, folder)| folder.has_root()) {
            for names in [folded_forms(&real_path_on(&folder, &disk)), folded_forms(&folder)].concat() {
                starts.push((start, without_system_root(&names).into()));
            }
        }
        starts.dedup();

        let mut built_in = Self::default();
        for list in LISTS {
            for text in list.entries() {
                built_in.add_entry(list, text, &starts);
            }
        }
        built_in.by_last_name.sort_by_cached_key(|(key, _)| *key);

        // The standard places count under WRITEGATE_HOME too: another process may be using them.
        let mut own = vec![places.home.join(".config/writegate")];
        for places in [places.clone(), Places::standard(places.home.clone())] {
            own.extend([places.config_file.with_file_name(""), places.state, places.run]);
        }
        own.extend(env::current_exe());
        for path in own {
            let mut spellings = vec![real_path_on(&path, &disk), path];
            spellings.dedup();
            built_in.own_files.extend(spellings.into_iter().map(OwnFile::new));
        }
        built_in
    }

    fn add_entry(&mut self, list: &'static List, text: &'static str, starts: &[(&str, Arc<[String]>)]) {
        if !text.starts_with(['~', '/']) {
            self.add(ListedPath { list, text, start: None, rest: text });
        }
        for (start, folder) in starts {
            // A variable may also move a folder that is listed for every place, as `CODEX_HOME` moves `~/.codex`.
            let rest = text.strip_prefix(start).or_else(|| text.strip_prefix(start.strip_prefix("~/")?));
            if let Some(rest) = rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
                self.add(ListedPath { list, text, start: Some(folder.clone()), rest });
            }
        }
    }

    fn add(&mut self, entry: ListedPath) {
        let Some(name) = entry.names_from_last().next() else { return };
        match name.split_once(['*']) {
            Some((start, end)) => self.wildcards.push(([start.to_owned(), end.to_owned()], entry)),
            None => self.by_last_name.push((key_of(name), entry)),
        }
    }

    /// The entries that may end in this name.
    fn ending_in(&self, name: &str) -> impl Iterator<Item = &ListedPath> {
        let key = key_of(name);
        let from_first = &self.by_last_name[self.by_last_name.partition_point(|(other, _)| *other < key)..];
        let exact = from_first.iter().take_while(move |(other, _)| *other == key).map(|(_, entry)| entry);
        let wildcards = self.wildcards.iter().filter(move |([start, end], _)| has_ends(name, start, end));
        exact.chain(wildcards.map(|(_, entry)| entry))
    }

    /// `linked_config` is where the config leads now, if it is a link.
    pub fn strictest(&self, spellings: &[PathBuf], linked_config: Option<&OwnFile>, disk: &Disk) -> Option<Listing> {
        let mut found = Vec::new();
        for path in spellings {
            for names in folded_forms(path) {
                let names = without_system_root(&names);
                let mut own_files = self.own_files.iter().chain(linked_config);
                if let Some(own) = own_files.find(|own| names.starts_with(&own.names)) {
                    let rule = format!("{} ({CONTROLS_WRITEGATE})", own.path.display());
                    return Some(Listing { level: Level::Protected, rule });
                }
                self.collect_listings(path, names, disk, &mut found);
            }
        }
        // Of equals, the first.
        found.into_iter().rev().max_by_key(|listing| listing.level)
    }

    fn collect_listings(&self, path: &Path, names: &[String], disk: &Disk, found: &mut Vec<Listing>) {
        let is_markdown =
            names.last().is_some_and(|name| [".md", ".mdc", ".markdown"].iter().any(|end| name.ends_with(end)));
        for (index, name) in names.iter().enumerate() {
            let names_below = names.len() - index - 1;
            for entry in self.ending_in(name).filter(|entry| entry.matches(&names[..=index])) {
                let mut level = entry.list.level;
                if entry.list.has_exceptions && names_below > 0 {
                    let mut folders_between = path.ancestors().take(names_below).skip(1);
                    if folders_between.any(|folder| disk.is_git_checkout(folder)) {
                        continue;
                    }
                    if is_markdown {
                        level = Level::Sensitive;
                    }
                }
                found.push(Listing { level, rule: format!("{} ({})", entry.text, entry.list.kind) });
            }
        }
    }
}

impl ListedPath {
    fn names_from_last(&self) -> impl Iterator<Item = &str> {
        let start = self.start.iter().flat_map(|names| names.iter().rev().map(String::as_str));
        self.rest.rsplit(['/']).filter(|name| !name.is_empty()).chain(start)
    }

    fn matches(&self, names: &[String]) -> bool {
        let mut names = names.iter().rev();
        self.names_from_last().all(|pattern| names.next().is_some_and(|name| name_matches(pattern, name)))
            && (self.start.is_none() || names.next().is_none())
    }
}

fn name_matches(pattern: &str, name: &str) -> bool {
    let Some((start, end)) = pattern.split_once(['*']) else { return pattern.eq_ignore_ascii_case(name) };
    has_ends(name, start, end)
}

fn has_ends(name: &str, start: &str, end: &str) -> bool {
    let name = name.as_bytes();
    name.len() >= start.len() + end.len()
        && name[..start.len()].eq_ignore_ascii_case(start.as_bytes())
        && name[name.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
}

/// Drops a start that is only another way to the root.
fn without_system_root(mut names: &[String]) -> &[String] {
    for root in SYSTEM_ROOTS {
        if names.len() > root.len() && names[..root.len()] == **root {
            names = &names[root.len()..];
        }
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_entries_need_no_folding_beyond_ascii() {
        assert!(super::super::lists::entries().all(|entry| entry.is_ascii()));
    }
}
