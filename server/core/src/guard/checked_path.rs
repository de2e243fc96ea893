//! What goes into the guard beside a path, and what comes out.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};

use super::built_in::Listing;
use super::disk::DiskKind;
use super::resolve::real_path;
use crate::config::Rule;

/// Where a caller stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// Where a relative path starts.
    pub base: PathBuf,
    /// The workspace.
    pub folders: Vec<PathBuf>,
}

impl Scope {
    pub fn real_folders(&self) -> Vec<PathBuf> {
        self.folders.iter().map(|folder| real_path(folder)).collect()
    }
}

/// What the guard found out about a path that may be written.
#[derive(Clone, Debug)]
pub struct Target {
    /// Absolute, with no link in it.
    pub real: PathBuf,
    /// For messages: relative to the workspace if that has one folder and holds the file.
    pub name: String,
    /// The real path of the outermost workspace folder that holds it, or else of its entry in `fs_allowed_roots`.
    pub root: PathBuf,
    pub is_outside_workspace: bool,
    /// The line of `auto_approve` that covers it.
    pub rule: Option<Rule>,
    /// The `!` line of `auto_approve` that keeps every rule and grant from covering it.
    pub exception: Option<Rule>,
}

/// A path that passed the guard, with a handle on its root. Only the guard can make one, and the store takes
/// nothing else:
///
/// ```compile_fail,E0308
/// writegate_core::store::read(std::path::Path::new("/etc/passwd"), 1024);
/// ```
/// ```compile_fail,E0451
/// fn forge(other: writegate_core::guard::CheckedPath) -> writegate_core::guard::CheckedPath {
///     writegate_core::guard::CheckedPath { relative: ".git/config".into(), ..other }
/// }
/// ```
#[derive(Clone, Debug)]
pub struct CheckedPath {
    pub(super) target: Target,
    pub(super) root: Arc<Dir>,
    pub(super) relative: PathBuf,
    pub(super) sensitive: Option<Listing>,
    pub(super) kind: DiskKind,
}

impl CheckedPath {
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The root's handle, and the plain names that lead from it to the file.
    pub(crate) fn handle(&self) -> (&Arc<Dir>, &Path) {
        (&self.root, &self.relative)
    }
}
