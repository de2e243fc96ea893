//! The reviewers that are running, and what follows from them for a caller's workspace.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::change::{Caller, Way};
use crate::checkout::worktree_around;
use crate::guard::{is_no_workspace, overlap, real_path};
use crate::ids::ProcessId;
use crate::ledger::attendance;
use crate::places::Places;
use crate::presence;
use crate::review::ReviewerKind;

/// Raised when a socket message changes so that an older process would misread it, and with history's format.
pub const SOCKET_VERSION: u32 = 4;

/// What a reviewer says of itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Announcement {
    pub protocol: u32,
    pub version: String,
    pub pid: u32,
    pub name: String,
    pub kind: ReviewerKind,
    /// Real paths.
    pub folders: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Running {
    pub process: ProcessId,
    pub about: Announcement,
}

#[derive(Clone, Debug, Default)]
pub struct Roster {
    pub reviewers: Vec<Running>,
    /// The folders of each reviewer that runs a writegate which this one can't talk to.
    pub incompatible: Vec<Vec<PathBuf>>,
}

impl Roster {
    /// The files of dead processes are removed on the way.
    pub fn read(places: &Places) -> Self {
        let running = presence::announcements(places).into_iter().map(|(process, about)| Running { process, about });
        let (reviewers, others): (_, Vec<_>) = running.partition(|it| it.about.protocol == SOCKET_VERSION);
        Self { reviewers, incompatible: others.into_iter().map(|it| it.about.folders).collect() }
    }

    /// Those with a folder above or below one of these, and for a worktree those on its repository.
    pub fn near<'a>(&'a self, folders: &'a [PathBuf]) -> impl Iterator<Item = &'a Running> {
        let worktrees = LazyCell::new(|| Vec::from_iter(folders.iter().filter_map(|folder| worktree_around(folder))));
        self.reviewers.iter().filter(move |reviewer| {
            let theirs = &reviewer.about.folders;
            theirs.iter().any(|it| folders.contains(it))
                || overlap(theirs, folders)
                || worktrees.iter().any(|worktree| worktree.is_related_to(theirs))
        })
    }

    /// The top of the linked worktree that this real folder is in, unless a reviewer is open in that worktree.
    pub fn unattended_worktree(&self, folder: &Path) -> Option<PathBuf> {
        let top = worktree_around(folder)?.top;
        let mut folders = self.reviewers.iter().flat_map(|reviewer| &reviewer.about.folders);
        (!folders.any(|folder| folder.starts_with(&top))).then_some(top)
    }

    /// Whether a review that nobody can take now is to wait: a reviewer runs but does not answer, or was there lately.
    pub fn expects_reviewer(&self, places: &Places, paths: &[PathBuf]) -> bool {
        self.reviewers.iter().any(|it| paths.iter().any(|path| it.depth(path).is_some()))
            || attendance::is_reviewer_expected(places, paths)
    }

    /// Fills in the workspace of a caller that named none. `target` gives the real path of its first file.
    pub(crate) fn settle_workspace(
        &self,
        places: &Places,
        caller: &mut Caller,
        target: impl FnOnce(&Caller) -> Option<PathBuf>,
    ) {
        if caller.way == Way::Lsp {
            return;
        }
        let is_workspace = |folder: &PathBuf| !is_no_workspace(folder, places);
        caller.scope.folders.retain(is_workspace);
        if !caller.scope.folders.is_empty() {
            return;
        }
        let working_directory = real_path(&caller.scope.base);
        let reviewer = self.deepest(&working_directory, is_workspace);
        // A worktree is a workspace of its own, even below an editor's folder. An editor that is in it comes first.
        let has_editor = |top: &PathBuf| {
            let mut folders = reviewer.iter().flat_map(|reviewer| &reviewer.about.folders);
            folders.any(|folder| folder.starts_with(top) && working_directory.starts_with(folder))
        };
        let worktree = worktree_around(&working_directory).map(|worktree| worktree.top);
        if let Some(top) = worktree.filter(|top| is_workspace(top) && !has_editor(top)) {
            caller.scope.folders = vec![top];
        } else if let Some(reviewer) = reviewer {
            caller.scope.folders =
                reviewer.about.folders.iter().filter(|folder| is_workspace(folder)).cloned().collect();
            caller.has_editors_workspace = true;
        } else if is_workspace(&working_directory) {
            caller.scope.folders = vec![working_directory];
        } else if let Some(reviewer) = target(caller).and_then(|file| self.deepest(&file, |_| true)) {
            caller.scope.folders.clone_from(&reviewer.about.folders);
            (caller.has_editors_workspace, caller.is_guest) = (true, true);
        }
    }

    fn deepest(&self, path: &Path, counts: impl Fn(&PathBuf) -> bool) -> Option<&Running> {
        let folders = self.reviewers.iter().flat_map(|it| it.about.folders.iter().map(move |folder| (it, folder)));
        let holding = folders.filter(|(_, folder)| path.starts_with(folder) && counts(folder));
        holding.min_by_key(|(_, folder)| Reverse(folder.components().count())).map(|(reviewer, _)| reviewer)
    }
}

impl Running {
    /// The number of names in the deepest of its folders that holds the path. It is 0 for a path in a worktree of a
    /// repository that this reviewer has open, and `None` for any other path.
    pub fn depth(&self, path: &Path) -> Option<usize> {
        let holding = self.about.folders.iter().filter(|folder| path.starts_with(folder));
        let is_related = || worktree_around(path).is_some_and(|worktree| worktree.is_related_to(&self.about.folders));
        holding.map(|folder| folder.components().count()).max().or_else(|| is_related().then_some(0))
    }
}
