//! Finds a listed path that is a link to the file, as when `~/.zshrc` leads into a dotfiles repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::HashSet;

use super::disk::Disk;
use super::lists;
use super::resolve::real_path_on;
use super::spelling::{fold_loosely, fold_names};

/// Within a listed folder, links are looked for among its own entries, and among those of these.
const SEARCHED_SUBFOLDERS: &[&str] = &["hooks", "conf.d", "functions", "user", "User", "rules", "lua"];
const MAX_ENTRIES: usize = 500;
const MAX_LOOKS: usize = 8;

/// The listed paths as a tree, so that a missing folder costs one look.
#[derive(Default)]
struct Node {
    is_listed: bool,
    children: BTreeMap<&'static str, Node>,
}

static IN_HOME: LazyLock<Node> =
    LazyLock::new(|| Node::of(lists::entries().map(|entry| entry.trim_start_matches("~/"))));
static IN_WORKSPACE: LazyLock<Node> = LazyLock::new(|| Node::of(lists::entries()));

/// The listed paths that are links, each with the folded names of where it leads.
pub struct ListedLinks(Vec<(PathBuf, Vec<String>)>);

impl ListedLinks {
    pub fn find(home: &Path, folders: &[PathBuf], disk: &Disk) -> Self {
        let mut links = Vec::new();
        IN_HOME.collect_links(home, false, &mut links);
        for folder in folders {
            IN_WORKSPACE.collect_links(folder, false, &mut links);
        }
        let mut found = Vec::new();
        for link in links {
            let target = fold_names(&real_path_on(&link, disk), fold_loosely);
            found.push((link, target));
        }
        Self(found)
    }

    pub fn leading_to(&self, real: &Path) -> Option<&Path> {
        if self.0.is_empty() {
            return None;
        }
        let names = fold_names(real, fold_loosely);
        let (link, _) = self.0.iter().find(|(_, target)| names.starts_with(target))?;
        Some(link)
    }
}

impl Node {
    fn of(entries: impl Iterator<Item = &'static str>) -> Self {
        let mut root = Self::default();
        for entry in entries.filter(|entry| !entry.starts_with(['~', '/']) && !entry.contains('*')) {
            let mut node = &mut root;
            for name in entry.split('/') {
                node = node.children.entry(name).or_default();
            }
            node.is_listed = true;
        }
        root
    }

    fn collect_links(&self, folder: &Path, is_behind_link: bool, links: &mut Vec<PathBuf>) {
        // One listing of a small folder is quicker than a look for each name.
        let present = (self.children.len() > MAX_LOOKS).then(|| small_listing(folder)).flatten();
        let may_be_present = |name: &str| match &present {
            None => true,
            Some(names) if name.bytes().any(|byte| byte.is_ascii_uppercase()) => {
                names.contains(&name.to_ascii_lowercase())
            }
            Some(names) => names.contains(name),
        };
        for (name, child) in self.children.iter().filter(|(name, _)| is_behind_link || may_be_present(name)) {
            let path = folder.join(name);
            let metadata = fs::symlink_metadata(&path);
            let is_link = is_behind_link || metadata.as_ref().is_ok_and(fs::Metadata::is_symlink);
            if child.is_listed && is_link {
                links.push(path.clone());
            }
            if child.is_listed && metadata.is_ok() {
                collect_links_within(&path, true, links);
            }
            if metadata.is_ok() || is_link {
                child.collect_links(&path, is_link, links);
            }
        }
    }
}

/// The names in the folder, in lower case, unless they are very many.
fn small_listing(folder: &Path) -> Option<HashSet<String>> {
    let entries = fs::read_dir(folder).ok()?.take(MAX_ENTRIES).collect::<Result<Vec<_>, _>>().ok()?;
    let names = entries.iter().map(|entry| entry.file_name().to_string_lossy().to_ascii_lowercase());
    (entries.len() < MAX_ENTRIES).then(|| names.collect())
}

fn collect_links_within(folder: &Path, with_subfolders: bool, links: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().take(MAX_ENTRIES).flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            links.push(entry.path());
        } else if with_subfolders && SEARCHED_SUBFOLDERS.iter().any(|name| entry.file_name() == *name) {
            collect_links_within(&entry.path(), false, links);
        }
    }
}
