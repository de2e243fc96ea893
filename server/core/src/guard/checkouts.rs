//! The git checkouts around a path, as one pass sees them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::disk::{Disk, PathCache};
use super::git_config::GitConfig;
use super::git_files::GitFiles;
use super::resolve::real_path_on;

/// Whether the folder is the top of a git checkout. An empty `.git`, as sandboxes leave behind, does not make it one.
/// A worktree whose repository is out of reach, as in a container, still counts.
pub fn is_checkout(folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    match dot_git.metadata() {
        Ok(metadata) if metadata.is_dir() => dot_git.join("HEAD").symlink_metadata().is_ok(),
        Ok(metadata) => metadata.is_file() && metadata.len() > 0,
        Err(_) => false,
    }
}

pub struct CheckoutSettings {
    pub top: PathBuf,
    pub config: GitConfig,
    pub protected: GitFiles,
}

pub struct Checkouts<'a> {
    home: &'a Path,
    by_top: PathCache<Rc<CheckoutSettings>>,
}

impl<'a> Checkouts<'a> {
    pub fn new(home: &'a Path) -> Self {
        Self { home, by_top: PathCache::default() }
    }

    /// Each checkout that is or holds the folder, the innermost first. If none holds `root`, that stands for one.
    pub fn around(&self, folder: &Path, root: &Path, disk: &Disk) -> Vec<Rc<CheckoutSettings>> {
        let mut tops: Vec<_> = folder.ancestors().filter(|above| disk.is_git_checkout(above)).collect();
        if !tops.iter().any(|top| root.starts_with(top)) {
            tops.push(root);
        }
        tops.into_iter().map(|top| self.at(top, disk)).collect()
    }

    /// The checkouts whose ignore rules hold for the path, the innermost first.
    pub fn with_rules_for(
        &self,
        real: &Path,
        root: &Path,
        ignores_all: impl Fn(&CheckoutSettings) -> bool,
        disk: &Disk,
    ) -> Vec<Rc<CheckoutSettings>> {
        let repository = |checkout: &CheckoutSettings| real_path_on(&checkout.config.common_folder, disk);
        let mut found: Vec<Rc<CheckoutSettings>> = Vec::new();
        let mut is_above_project = false;
        for mut checkout in self.around(real.parent().unwrap_or(real), root, disk) {
            // One that ignores all but a few files says nothing of the projects in it.
            if is_above_project && (self.holds_home(&checkout.top, disk) || ignores_all(&checkout)) {
                break;
            }
            let holds_root = root.starts_with(&checkout.top);
            // A repository of dotfiles often ignores everything in the home folder.
            if holds_root && !found.is_empty() && self.holds_home(&checkout.top, disk) {
                if checkout.top == root {
                    break;
                }
                checkout = self.at(root, disk);
            }
            // A repository ignores the folder of its own worktrees, but those are no secret.
            if !found.iter().any(|inner| repository(inner) == repository(&checkout)) {
                found.push(checkout);
            }
            is_above_project |= holds_root;
        }
        found
    }

    pub fn holds_home(&self, top: &Path, disk: &Disk) -> bool {
        real_path_on(self.home, disk).starts_with(top)
    }

    pub fn at(&self, top: &Path, disk: &Disk) -> Rc<CheckoutSettings> {
        self.by_top.get_or_make(top, || {
            let config = GitConfig::read(top, self.home, disk);
            let protected = GitFiles::of(top, &config, disk);
            Rc::new(CheckoutSettings { top: top.to_owned(), config, protected })
        })
    }
}
