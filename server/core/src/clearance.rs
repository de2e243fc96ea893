//! The guard's permission, given just now, to read the texts that the ledger keeps of one file.

use std::path::{Path, PathBuf};

use writegate_text::outcome::Refusal;

use crate::change::{Facts, NotKept};
use crate::guard::{CheckedPath, Pass};

/// The ledger gives out no text without one, and only the guard's answer makes one:
///
/// ```compile_fail,E0451
/// let clearance = writegate_core::clearance::Clearance { file: ".env".into(), names: Vec::new() };
/// ```
///
/// Only this crate can ask for one:
///
/// ```compile_fail,E0624
/// let _ = writegate_core::clearance::Clearance::ask;
/// ```
#[derive(Debug)]
pub struct Clearance {
    file: PathBuf,
    /// Each name that the file had in the proposal.
    names: Vec<CheckedPath>,
}

impl Clearance {
    /// Any error refuses, be it a rule or an ignore file that can't be read.
    pub(crate) fn ask(pass: &Pass, facts: &Facts) -> Result<Self, Refusal> {
        let paths = facts.places().map(|place| &place.path).chain(&facts.requested);
        let names = paths.map(|path| pass.check_entry(path)).collect::<Result<_, _>>()?;
        Ok(Self { file: facts.place.path.clone(), names })
    }

    /// For the old text of a protected file that a command changed, which only the person is shown.
    pub(crate) fn for_protected(pass: &Pass, facts: &Facts) -> Option<Self> {
        let is_cleared = facts.result.not_kept == Some(NotKept::Protected) && !pass.is_forbidden(&facts.place.path);
        is_cleared.then(|| Self { file: facts.place.path.clone(), names: Vec::new() })
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Whether the file is private now, by any of its names.
    pub fn is_private(&self, pass: &Pass) -> bool {
        self.names
            .iter()
            .any(|path| is_private(pass, path) || pass.sensitivity(path).is_some() || has_other_names(path))
    }
}

/// Whether the path's place makes it private. A sensitive or hard-linked file is private too, which this does not
/// check.
pub fn is_private(pass: &Pass, path: &CheckedPath) -> bool {
    path.target().is_outside_workspace || pass.is_git_ignored(path)
}

pub(crate) fn has_other_names(path: &CheckedPath) -> bool {
    let (root, relative) = path.handle();
    let Ok(metadata) = root.symlink_metadata(relative) else { return false };
    metadata.is_file() && cap_fs_ext::MetadataExt::nlink(&metadata) > 1
}
