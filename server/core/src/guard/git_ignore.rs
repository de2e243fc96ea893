//! Whether git ignores a file. Such a file may be written, but its text is private.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::checkouts::CheckoutSettings;
use super::disk::{Disk, DiskKind, PathCache};
use super::git_config::read_if_present;
use super::git_pattern::Case;
use super::ignore_rules::{IgnoreRule, IgnoreRules, folders_then_whole};
use super::resolve::real_path_on;
use super::spelling::{fold, fold_loosely, fold_names};

const NAME: &str = ".gitignore";
const INFO_EXCLUDE: &str = "info/exclude";

/// Git's ignore files as one pass sees them.
#[derive(Default)]
pub struct GitIgnore {
    by_checkout: PathCache<Rc<CheckoutRules>>,
    /// A folder in a nested checkout is read for the outer one too, whose `core.ignoreCase` may differ.
    by_folder: [PathCache<Option<Arc<IgnoreRules>>>; 2],
}

/// The rules that hold for a whole checkout.
struct CheckoutRules {
    case: Case,
    info_exclude: Option<Arc<IgnoreRules>>,
    excludes: Vec<Arc<IgnoreRules>>,
}

impl GitIgnore {
    /// The index is not read, so a tracked file that matches counts too.
    pub fn is_ignored(
        &self,
        real: &Path,
        is_folder: bool,
        checkout: &CheckoutSettings,
        disk: &Disk,
    ) -> io::Result<bool> {
        let (top, checkout) = (&checkout.top, self.rules_of(checkout)?);
        let relative = real.strip_prefix(top).map_err(io::Error::other)?;
        let names = fold_names(relative, if checkout.case == Case::Folded { fold } else { str::to_owned });
        let path = names.join("/");

        // Each `.gitignore` on the way, from the top down, with where in `path` its patterns start.
        // `info/exclude` ranks below them all.
        let mut files = Vec::from_iter(checkout.info_exclude.clone().map(|rules| (0, rules)));
        let (mut folder, mut start) = (top.to_owned(), 0);
        for (name, stored_name) in names.iter().zip(relative) {
            if let Some(rules) = self.in_folder(&folder, checkout.case, disk)? {
                files.push((start, rules));
            }
            folder.push(stored_name);
            start += name.len() + 1;
        }
        let ranked: Vec<_> = files.iter().map(|(start, rules)| (*start, rules.candidates(&path[*start..]))).collect();
        let excludes: Vec<_> = checkout.excludes.iter().map(|rules| rules.candidates(&path)).collect();

        'parts: for (part, is_folder) in folders_then_whole(&path, is_folder) {
            for (start, candidates) in ranked.iter().rev().filter(|(start, _)| *start < part.len()) {
                match candidates.last_match(&part[*start..], is_folder)? {
                    Some(rule) if rule.is_negation() => continue 'parts,
                    Some(_) => return Ok(true),
                    None => {}
                }
            }
            for candidates in &excludes {
                if candidates.last_match(part, is_folder)?.is_some_and(|rule| !rule.is_negation()) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn rules_of(&self, CheckoutSettings { top, config, .. }: &CheckoutSettings) -> io::Result<Rc<CheckoutRules>> {
        self.by_checkout.get_or_load(top, || {
            if config.is_incomplete {
                return Err(io::Error::other("git's config can't be read"));
            }
            let case = if config.ignores_case { Case::Folded } else { Case::Exact };
            let mut excludes = Vec::new();
            for file in &config.excludes_files {
                excludes.extend(load(file, case)?);
            }
            let info_exclude = load(&config.common_folder.join(INFO_EXCLUDE), case)?;
            Ok(Rc::new(CheckoutRules { case, info_exclude, excludes }))
        })
    }

    fn in_folder(&self, folder: &Path, case: Case, disk: &Disk) -> io::Result<Option<Arc<IgnoreRules>>> {
        self.by_folder[usize::from(case == Case::Folded)].get_or_load(folder, || {
            let file = folder.join(NAME);
            // Git does not follow a link here.
            let is_plain_file = disk.may_hold(folder, NAME) && DiskKind::of(&file)? == DiskKind::File;
            if is_plain_file { load(&file, case) } else { Ok(None) }
        })
    }
}

fn load(file: &Path, case: Case) -> io::Result<Option<Arc<IgnoreRules>>> {
    Ok(read_if_present(file)?.map(|source| IgnoreRules::parse_cached(file, source, case)))
}

/// Whether git takes patterns for the whole checkout from this file.
pub fn is_excludes_file(real: &Path, CheckoutSettings { config, .. }: &CheckoutSettings, disk: &Disk) -> bool {
    let info_exclude = config.common_folder.join(INFO_EXCLUDE);
    config.excludes_files.iter().chain([&info_exclude]).any(|file| real_path_on(file, disk) == real)
}

pub fn is_gitignore(path: &Path) -> bool {
    fold_loosely(&path.file_name().unwrap_or_default().to_string_lossy()) == NAME
}

/// Whether this change to a `.gitignore` could stop git from ignoring something. Git reads bytes, so the same rules in
/// another encoding are other rules. Pure.
pub fn may_uncover_files(old: &[u8], new: &[u8]) -> bool {
    let parse = |bytes: &[u8]| {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        IgnoreRules::parse(bytes.iter().copied().map(char::from).collect(), Case::Exact)
    };
    let (old, new) = (parse(old), parse(new));
    let new_globs: HashSet<_> = new.rules.iter().map(|rule| &rule.pattern.glob).collect();
    let is_kept = |rule: &IgnoreRule| new_globs.contains(&rule.pattern.glob);
    if old.rules.iter().any(|rule| !rule.is_negation() && !is_kept(rule)) {
        return true;
    }
    if !new.rules.iter().any(IgnoreRule::is_negation) {
        return false;
    }
    // With negations, order counts: the old rules must keep theirs, and no negation may be added among them.
    let mut expected = old.rules.iter().filter(|rule| is_kept(rule)).peekable();
    for rule in &new.rules {
        let is_expected = expected.next_if(|old| old.pattern.glob == rule.pattern.glob).is_some();
        if rule.is_negation() && !is_expected {
            return true;
        }
    }
    expected.any(|rule| !rule.is_negation())
}
