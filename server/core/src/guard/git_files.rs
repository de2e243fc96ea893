//! The files that git runs or obeys although they lie outside `.git`, because its config names them.

use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::git_config::GitConfig;
use super::resolve::resolve;
use super::spelling::{fold_loosely, fold_names};

const HOOKS: &str = "
    applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
    pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update
    reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman
    p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit post-index-change";
const IN_A_REPOSITORY: &str =
    "HEAD config config.worktree commondir hooks info index objects refs packed-refs worktrees";

/// Each file or folder as its folded names, with the reason that completes "It is protected, as …".
#[derive(Default)]
pub struct GitFiles(Vec<(Vec<String>, &'static str)>);

impl GitFiles {
    pub fn of(checkout: &Path, config: &GitConfig, disk: &Disk) -> Self {
        let mut files = Self::default();
        for file in &config.included_files {
            files.add(file, "", checkout, "git's config includes it", disk);
        }
        for folder in &config.hooks_folders {
            files.add(folder, HOOKS, checkout, "git's core.hooksPath names its folder", disk);
        }
        for folder in &config.repository_folders {
            files.add(folder, IN_A_REPOSITORY, checkout, "it is part of a git repository's own folder", disk);
        }
        files
    }

    /// If the path is a folder that holds the whole checkout, only its entries named in `parts` count.
    fn add(&mut self, path: &Path, parts: &str, checkout: &Path, reason: &'static str, disk: &Disk) {
        let spellings = resolve(path, disk).unwrap_or_else(|_| vec![path.to_owned()]);
        for spelling in spellings {
            let mut covered = vec![spelling.clone()];
            if checkout.starts_with(&spelling) {
                covered = parts.split_whitespace().map(|part| spelling.join(part)).collect();
                covered.retain(|part| !checkout.starts_with(part));
            }
            self.0.extend(covered.iter().map(|path| (fold_names(path, fold_loosely), reason)));
        }
    }

    /// Why a path with these spellings is protected, if it is.
    pub fn reason_for(&self, spellings: &[PathBuf]) -> Option<&'static str> {
        if self.0.is_empty() {
            return None;
        }
        spellings.iter().find_map(|spelling| {
            let names = fold_names(spelling, fold_loosely);
            self.0.iter().find(|(covered, _)| names.starts_with(covered)).map(|&(_, reason)| reason)
        })
    }
}
