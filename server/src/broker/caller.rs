//! Who is asking, and how many mistakes they have made in a row.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::guard::{Scope, overlap, real_path};
use crate::outcome::{Outcome, Reason, Status};
use crate::text::printable;
use crate::tools::Call;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Caller {
    /// The same for all calls of one caller.
    pub id: String,
    /// What it calls itself.
    pub name: String,
    pub scope: Scope,
    /// It named no workspace, so `scope` has an editor's folders.
    pub has_editors_workspace: bool,
    /// It has no workspace of its own, and `scope` has the broker's. Its writes are always put to a person.
    pub is_guest: bool,
    /// It may give up on a call without saying so. A repeat then joins the review even though the first call
    /// still seems to wait.
    pub times_out_silently: bool,
}

impl Caller {
    pub fn new(id: impl Into<String>, name: impl Into<String>, scope: Scope) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            scope,
            has_editors_workspace: false,
            is_guest: false,
            times_out_silently: false,
        }
    }

    /// Equal for the same call from the same caller.
    pub fn key_of(&self, call: &Call) -> u64 {
        foldhash::quality::FixedState::default().hash_one((&self.id, call))
    }

    /// Follows a change of the editor's folders, if the workspace came from there.
    pub(super) fn follow_editor(&mut self, then: &[PathBuf], now: &[PathBuf]) {
        let real = |folders: &[PathBuf]| folders.iter().map(|folder| real_path(folder)).collect::<Vec<_>>();
        if self.has_editors_workspace && then != now && real(then) == real(&self.scope.folders) {
            self.scope.folders = now.to_vec();
        }
    }

    pub(super) fn shown_name(&self) -> String {
        let name = printable(&self.name.trim().chars().take(40).collect::<String>());
        if name.is_empty() { "An agent".to_owned() } else { name }
    }

    /// Whether it may learn the outcome of a proposal made in this workspace.
    pub(super) fn may_see(&self, workspace: &[PathBuf]) -> bool {
        self.scope.folders.is_empty() || overlap(&self.scope.folders, workspace)
    }
}

#[derive(Debug, Default)]
pub struct Mistakes {
    by_caller: Mutex<HashMap<String, u32>>,
}

impl Mistakes {
    /// Counts this outcome, and puts the count in it.
    pub fn tally(&self, caller_id: &str, outcome: Outcome) -> Outcome {
        let mut by_caller = self.by_caller.lock().unwrap_or_else(PoisonError::into_inner);
        if outcome.status == Status::Written {
            by_caller.remove(caller_id);
        } else if matches!(
            outcome.reason,
            Some(Reason::MissingParameter | Reason::InvalidParameter | Reason::MalformedCall)
        ) {
            *by_caller.entry(caller_id.to_owned()).or_default() += 1;
        }
        Outcome { consecutive_mistakes: by_caller.get(caller_id).copied().unwrap_or(0), ..outcome }
    }
}
