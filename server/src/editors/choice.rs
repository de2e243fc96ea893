//! Which of several reviewers of one folder gets a review.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use writegate_core::change::ChangeSet;
use writegate_core::review::ReviewerKind;
use writegate_core::roster::Running;

use super::Editors;

impl Editors<'_> {
    /// The best reviewer for the first of the anchors that has any. Without a set, no call is tied to any of them.
    pub fn reviewer(&self, anchors: &[PathBuf], set: Option<&ChangeSet>) -> Option<&Running> {
        anchors.iter().find_map(|anchor| self.best_for(anchor, set))
    }

    fn best_for(&self, anchor: &Path, set: Option<&ChangeSet>) -> Option<&Running> {
        // Each reviewer that answers comes with its view, and the depth of its folder that holds the files.
        let near = self.roster.reviewers.iter().filter(|it| self.near.contains(&it.process));
        let mut candidates: Vec<_> =
            near.filter_map(|it| Some((it, self.view(&it.process)?, it.depth(anchor)?))).collect();
        let unsaved_from = set.and_then(|set| set.files.iter().find_map(|it| it.facts.writing.unsaved_from.as_ref()));
        let has_unsaved_text = |it: &Running| Some(&it.process) == unsaved_from;
        let has_terminal = candidates.iter().any(|(it, ..)| it.about.kind == ReviewerKind::Terminal);
        let &(best, _, best_depth) = candidates.iter().max_by_key(|(it, view, depth)| {
            let is_passed_over = has_terminal && it.about.kind == ReviewerKind::PlainEditor;
            (has_unsaved_text(it), !is_passed_over, *depth, view.last_used)
        })?;
        candidates.retain(|(it, _, depth)| *depth == best_depth && it.about.kind == ReviewerKind::Editor);
        if has_unsaved_text(best) || best.about.kind != ReviewerKind::Editor || candidates.len() == 1 {
            return Some(best);
        }
        // The window that the caller runs in, else the one that has its other reviews, else the one last used.
        let ancestors = ancestors(std::process::id());
        let mut other_reviews = self.host.ledger().ok().and_then(|ledger| ledger.pending().ok()).unwrap_or_default();
        other_reviews.retain(|record| set.is_some_and(|set| set.origin.caller.id == record.origin.caller.id));
        let (window, ..) = candidates.into_iter().max_by_key(|(it, view, _)| {
            let runs_the_caller = view.terminals.iter().any(|process| ancestors.contains(process));
            let has_other_reviews = other_reviews.iter().any(|record| record.holder() == Some(&it.process));
            (runs_the_caller, has_other_reviews, view.last_used)
        })?;
        Some(window)
    }
}

/// The processes that this one runs below, the parent first. There are none on a system without `ps`.
pub fn ancestors(process: u32) -> Vec<u32> {
    if cfg!(windows) {
        return Vec::new();
    }
    let Ok(output) = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output() else { return Vec::new() };
    let listing = String::from_utf8_lossy(&output.stdout);
    let numbers: Vec<u32> = listing.split_whitespace().filter_map(|number| number.parse().ok()).collect();
    let mut parents: HashMap<_, _> = numbers.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect();
    std::iter::successors(parents.remove(&process), |child| parents.remove(child)).collect()
}
