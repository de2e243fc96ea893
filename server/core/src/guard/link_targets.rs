//! Finds a listed path that is a link to the file, as when `~/.zshrc` leads into a dotfiles repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use super::disk::{Disk, DiskKind, FolderListing};
use super::lists;
use super::resolve::real_path_on;
use super::spelling::{fold_loosely, fold_names, key_of};

/// Within a listed folder, links are looked for among its own entries, and among those of these.
const SEARCHED_SUBFOLDERS: &[&str] = &["hooks", "conf.d", "functions", "user", "User", "rules", "lua"];
const MAX_LOOKS: usize = 8;

static IN_HOME: LazyLock<Vec<Listed>> =
    LazyLock::new(|| plain_paths(lists::entries().map(|entry| entry.strip_prefix("~/").unwrap_or(entry))));
static IN_WORKSPACE: LazyLock<Vec<Listed>> = LazyLock::new(|| plain_paths(lists::entries()));

/// The listed paths that are links, each after the folded names of where it leads.
pub struct ListedLinks(Vec<(Vec<String>, PathBuf)>);

impl ListedLinks {
    /// `hooks_folders` are those that git's config names.
    pub fn find(home: &Path, folders: &[PathBuf], hooks_folders: &[PathBuf], disk: &Disk) -> Self {
        let mut search = Search { disk, links: Vec::new() };
        search.among_listed(&IN_HOME, home, false);
        for folder in folders {
            search.among_listed(&IN_WORKSPACE, folder, false);
        }
        for folder in hooks_folders {
            search.links_in(folder);
        }
        let target = |link: &Path| fold_names(&real_path_on(link, disk), fold_loosely);
        Self(search.links.into_iter().map(|link| (target(&link), link)).collect())
    }

    pub fn leading_to(&self, real: &Path) -> Option<&Path> {
        if self.0.is_empty() {
            return None;
        }
        let names = fold_names(real, fold_loosely);
        let (_, link) = self.0.iter().find(|(target, _)| names.starts_with(target))?;
        Some(link)
    }
}

/// A listed path, split after its first name.
struct Listed {
    name: &'static str,
    key: u32,
    rest: &'static str,
}

impl Listed {
    fn of(path: &'static str) -> Self {
        let (name, rest) = path.split_once(['/']).unwrap_or((path, ""));
        Self { name, key: key_of(name), rest }
    }
}

fn plain_paths(entries: impl Iterator<Item = &'static str>) -> Vec<Listed> {
    entries.filter(|entry| !entry.starts_with(['~', '/']) && !entry.contains('*')).map(Listed::of).collect()
}

struct Search<'a> {
    disk: &'a Disk,
    links: Vec<PathBuf>,
}

impl Search<'_> {
    /// `entries` start at `folder`. They are taken by their first name, so that a missing folder costs one look.
    fn among_listed(&mut self, entries: &[Listed], folder: &Path, is_behind_link: bool) {
        let is_worth_listing = entries.len() > MAX_LOOKS && !is_behind_link;
        let listing = if is_worth_listing { self.disk.list_if_quicker(folder, entries.len()) } else { None };
        let mut by_first_name = BTreeMap::<_, Vec<_>>::new();
        for &Listed { name, key, rest } in entries {
            if listing.as_ref().is_none_or(|listing| listing.may_hold(key)) {
                by_first_name.entry(name).or_default().push(rest);
            }
        }
        for (name, below) in by_first_name {
            let (path, is_listed) = (folder.join(name), below.contains(&""));
            let kind = self.disk.kind_on_disk(&path).unwrap_or(DiskKind::Absent);
            let is_link = is_behind_link || kind == DiskKind::Link;
            if is_listed && is_link {
                self.links.push(path.clone());
            }
            if is_listed && matches!(kind, DiskKind::Folder | DiskKind::Link) {
                self.within(&path);
            }
            if kind == DiskKind::Folder || is_link {
                let below: Vec<_> = below.into_iter().filter(|rest| !rest.is_empty()).map(Listed::of).collect();
                self.among_listed(&below, &path, is_link);
            }
        }
    }

    fn within(&mut self, folder: &Path) {
        for name in self.links_in(folder).iter().flat_map(|listing| &listing.entries).map(|entry| &entry.name) {
            if SEARCHED_SUBFOLDERS.iter().any(|searched| name == searched) {
                self.links_in(&folder.join(name));
            }
        }
    }

    /// Notes the links among the folder's entries, and gives all its entries.
    fn links_in(&mut self, folder: &Path) -> Option<Rc<FolderListing>> {
        let listing = self.disk.list(folder).ok()?;
        self.links.extend(listing.entries.iter().filter(|entry| entry.is_link).map(|entry| folder.join(&entry.name)));
        Some(listing)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::guard::real_path;

    #[test]
    fn a_link_in_a_hooks_folder_that_is_a_link_itself_is_found() {
        let folder = tempfile::tempdir().unwrap();
        let [home, project] = ["home", "project"].map(|name| real_path(folder.path()).join(name));
        for made in [".git", "hooks"] {
            fs::create_dir_all(project.join(made)).unwrap();
        }
        symlink("../hooks", project.join(".git/hooks")).unwrap();
        symlink("../check.sh", project.join("hooks/pre-commit")).unwrap();
        let workspace = [project.clone()];
        let links = ListedLinks::find(&home, &workspace, &[], &Disk::default());
        assert_eq!(links.leading_to(&project.join("check.sh")), Some(&*project.join(".git/hooks/pre-commit")));
    }
}
