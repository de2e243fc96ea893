//! Matches a path, in every spelling, against the built-in lists and writegate's own files.

use std::path::{Path, PathBuf};
use std::{env, fmt};

use globset::{GlobBuilder, GlobSet};

use super::lists::{CONTROLS_WRITEGATE, LISTS, Level, List, MOVED_BY};
use super::resolve::real_path;
use super::spelling::{fold, fold_loosely, fold_names, folded_forms};
use crate::places::Places;

#[derive(Clone, Debug)]
pub struct Rule {
    pub level: Level,
    entry: String,
    kind: &'static str,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.entry, self.kind)
    }
}

pub struct Rules {
    globs: GlobSet,
    /// In the order of `globs`.
    entries: Vec<(&'static List, &'static str)>,
    /// Folders, as folded names, and how the lists spell each.
    anchors: Vec<(Vec<String>, String)>,
    /// Each with its folded names.
    own_files: Vec<(PathBuf, Vec<String>)>,
    config_file: PathBuf,
}

impl Rules {
    pub fn new(places: &Places) -> Self {
        let entries: Vec<_> = LISTS.iter().flat_map(|list| list.entries().map(move |entry| (list, entry))).collect();
        let globs = entries.iter().map(|(_, entry)| {
            let anywhere = if entry.starts_with(['~', '/']) { "" } else { "**/" };
            let glob = GlobBuilder::new(&format!("{anywhere}{}", fold(entry))).literal_separator(true).build();
            glob.expect("the built-in lists hold valid globs")
        });
        let globs = GlobSet::new(globs).expect("the built-in lists are small");

        let moved =
            MOVED_BY.iter().filter_map(|&(variable, listed)| Some((PathBuf::from(env::var_os(variable)?), listed)));
        // On macOS, /etc and /var are links into /private.
        let folders = [(places.home.clone(), "~"), ("/private".into(), ""), ("/".into(), "")].into_iter().chain(moved);
        let anchors = folders.filter(|(folder, _)| folder.has_root()).flat_map(|(folder, listed)| {
            [real_path(&folder), folder]
                .into_iter()
                .flat_map(|path| folded_forms(&path))
                .map(|names| (names, fold(listed)))
        });
        let mut anchors: Vec<_> = anchors.collect();
        anchors.dedup();

        // The standard places count under WRITEGATE_HOME too: another process may be using them.
        let own = [places.clone(), Places::standard(places.home.clone())]
            .into_iter()
            .flat_map(|places| [places.config_file.with_file_name(""), places.state, places.run]);
        let own = own.chain([places.home.join(".config/writegate")]).chain(env::current_exe());
        let own_files = own.flat_map(|path| [real_path(&path), path]).map(with_names).collect();
        Self { globs, entries, anchors, own_files, config_file: places.config_file.clone() }
    }

    pub fn strictest(&self, spellings: &[PathBuf]) -> Option<Rule> {
        // The config may be a link, and may become one at any time.
        let config_file = self.config_file.is_symlink().then(|| with_names(real_path(&self.config_file)));
        let mut found = Vec::new();
        for path in spellings {
            let names = fold_names(path, fold_loosely);
            let mut own_files = self.own_files.iter().chain(&config_file);
            found.extend(own_files.find(|(_, own)| names.starts_with(own)).map(|(own, _)| Rule {
                level: Level::Protected,
                entry: own.display().to_string(),
                kind: CONTROLS_WRITEGATE,
            }));
            let is_checkout = |depth| path.ancestors().nth(names.len() - depth).is_some_and(has_git);
            found.extend(folded_forms(path).iter().flat_map(|names| self.matching(names, is_checkout)));
        }
        found.into_iter().rev().max_by_key(|rule| rule.level)
    }

    /// `is_checkout` says whether the folder of that many names is a git checkout.
    fn matching(&self, names: &[String], is_checkout: impl Fn(usize) -> bool) -> Vec<Rule> {
        let is_markdown =
            names.last().is_some_and(|name| [".md", ".mdc", ".markdown"].iter().any(|end| name.ends_with(end)));
        let mut found = Vec::new();
        for (anchor, listed) in self.anchors.iter().filter(|(anchor, _)| names.starts_with(anchor)) {
            let mut path = listed.clone();
            for depth in anchor.len()..=names.len() {
                for (list, entry) in self.globs.matches(&path).into_iter().map(|index| self.entries[index]) {
                    let is_above = depth < names.len();
                    if list.has_exceptions && (depth + 1..names.len()).any(&is_checkout) {
                        continue;
                    }
                    let level =
                        if list.has_exceptions && is_above && is_markdown { Level::Sensitive } else { list.level };
                    found.push(Rule { level, entry: entry.to_owned(), kind: list.kind });
                }
                path.extend(names.get(depth).into_iter().flat_map(|name| ["/", name]));
            }
        }
        found
    }
}

fn with_names(path: PathBuf) -> (PathBuf, Vec<String>) {
    let names = fold_names(&path, fold_loosely);
    (path, names)
}

fn has_git(folder: &Path) -> bool {
    folder.join(".git").exists()
}
