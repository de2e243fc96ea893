//! Works out a caller's workspace, and which broker reviews its call.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::client::{Lost, Remote};
use super::wire::Probe;
use crate::broker::{Broker, Caller, Gate, Patience, blocking};
use crate::guard::{Scope, is_foreign_share, is_no_workspace, real_path};
use crate::outcome::{Outcome, Refusal, Status};
use crate::places::Places;
use crate::review::ReviewerKind;
use crate::tools::Call;

pub struct Route {
    /// With its workspace filled in.
    pub caller: Caller,
    /// `None` if the call runs in this process.
    pub remote: Option<Remote>,
}

impl Route {
    /// `caller.scope` holds the working directory, and the workspace if the caller named one.
    pub async fn find(places: &Places, mut caller: Caller, probe: &Probe) -> Self {
        let paths: Vec<_> =
            caller.scope.folders.iter().chain([&caller.scope.base]).chain(&probe.file).cloned().collect();
        let remotes = Remote::near(places, &paths, probe).await;
        let working_directory = real_path(&caller.scope.base);
        if caller.scope.folders.is_empty() {
            let editor = deepest(remotes.iter(), &working_directory);
            caller.has_editors_workspace = editor.is_some();
            caller.scope.folders = match editor {
                Some(remote) => remote.description.folders.clone(),
                None if is_no_workspace(&working_directory, places) => Vec::new(),
                None => vec![working_directory.clone()],
            };
        }
        let folders: Vec<_> = caller.scope.folders.iter().map(|folder| real_path(folder)).collect();
        let is_own = |path: &&PathBuf| folders.iter().any(|folder| path.starts_with(folder));

        let reachable = probe.file.as_ref().filter(|file| folders.is_empty() || is_own(file));
        let holding_the_file = reachable.and_then(|file| best(&remotes, file));
        if let Some(remote) = holding_the_file.filter(|_| folders.is_empty()) {
            caller.scope.folders = remote.description.folders.clone();
            (caller.is_guest, caller.has_editors_workspace) = (true, true);
        }
        let callers_own = || {
            [&working_directory].into_iter().filter(is_own).chain(&folders).find_map(|folder| best(&remotes, folder))
        };
        let remote = remotes
            .iter()
            .find(|remote| remote.description.has_review)
            .or(holding_the_file)
            .or_else(callers_own)
            .cloned();
        Self { caller, remote }
    }

    pub async fn for_call(gate: &Gate, caller: Caller, call: Option<&Call>) -> Self {
        let argument = |name| call?.text_argument(name);
        let file = argument("path").and_then(|path| gate.guard.locate(path, &caller.scope).ok());
        let probe = Probe {
            file: file
                .filter(|file| !is_foreign_share(file, caller.scope.folders.iter().chain([&caller.scope.base])))
                .map(|file| real_path(&file)),
            call_key: call.map_or(0, |call| caller.key_of(call)),
            review_id: argument("review_id").map(str::to_owned),
        };
        Self::find(&gate.places, caller, &probe).await
    }

    /// Runs the call at the broker found, or else at `local`.
    pub async fn call(&self, local: &Arc<Broker>, call: Result<Call, Refusal>, patience: &Patience) -> Outcome {
        let Some(remote) = &self.remote else { return local.call(call, &self.caller, patience, |_| ()).await };
        if !remote.is_compatible() {
            let (theirs, ours) = (&remote.description.version, env!("CARGO_PKG_VERSION"));
            let mismatch = format!(
                "it runs writegate {theirs}, and this is {ours}, with another protocol; update both and restart the editor"
            );
            return Refusal::io("reach the editor", mismatch).into();
        }
        let review_id = match remote.call(call, &self.caller, patience).await {
            Ok(outcome) => return outcome,
            Err(Lost(review_id)) => review_id,
        };
        // It may have died after writing, which history knows.
        let (gate, caller, id) = (local.gate().clone(), self.caller.clone(), review_id.clone());
        let recorded = blocking(move || gate.recorded_outcome(&id?, &caller).ok()).await;
        recorded.filter(|outcome| outcome.status != Status::Pending).unwrap_or_else(|| {
            let message =
                "The editor went away before the user decided. Nothing was written. Try again once it is back.";
            Outcome { review_id, ..Outcome::new(Status::Cancelled, message) }
        })
    }
}

/// The scope of a caller in this process, before any broker is asked.
pub fn own_scope(named_workspace: &[PathBuf]) -> std::io::Result<Scope> {
    let existing = |folder: &PathBuf| match std::path::absolute(folder)? {
        folder if folder.is_dir() => Ok(folder),
        folder => Err(std::io::Error::other(format!("the workspace {} is not a folder", folder.display()))),
    };
    Ok(Scope {
        base: std::env::current_dir()?,
        folders: named_workspace.iter().map(existing).collect::<Result<_, _>>()?,
    })
}

/// One with unsaved text in the file wins. Otherwise a terminal is preferred over an editor without our client.
fn best<'a>(remotes: &'a [Remote], path: &Path) -> Option<&'a Remote> {
    let holding = || remotes.iter().filter(|remote| depth(remote, path).is_some());
    let has_terminal = holding().any(|remote| remote.description.kind == ReviewerKind::Terminal);
    deepest(holding().filter(|remote| remote.description.has_unsaved_text), path).or_else(|| {
        deepest(holding().filter(|remote| !has_terminal || remote.description.kind != ReviewerKind::PlainEditor), path)
    })
}

/// The one with the deepest folder that holds the path, and of those the last used.
fn deepest<'a>(remotes: impl Iterator<Item = &'a Remote>, path: &Path) -> Option<&'a Remote> {
    let ranked = remotes.filter_map(|remote| Some(((depth(remote, path)?, remote.description.last_used), remote)));
    ranked.max_by_key(|(rank, _)| *rank).map(|(_, remote)| remote)
}

fn depth(remote: &Remote, path: &Path) -> Option<usize> {
    remote
        .description
        .folders
        .iter()
        .filter(|folder| path.starts_with(folder))
        .map(|folder| folder.components().count())
        .max()
}
