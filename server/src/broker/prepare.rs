//! From a proposal to what the person is shown: guard, read, draft, diff and warnings.

use std::path::PathBuf;
use std::sync::Arc;

use super::commit::encode;
use super::ending::Ending;
use super::job::{Job, Look};
use super::snapshot::Snapshot;
use super::withholding;
use crate::config::Rule;
use crate::content;
use crate::outcome::{Operation, Reason, Refusal, Warning, WarningCode};
use crate::review::Review;
use crate::text::{self, printable};
use crate::tools::{self, Current, Draft, DraftError, Intent, Proposal, Step};

pub struct Prepared {
    pub requested: PathBuf,
    pub snapshot: Snapshot,
    pub draft: Draft,
    pub review: Arc<Review>,
    /// The rule that approves it, if no person has to.
    pub grant: Option<Rule>,
    pub is_append: bool,
    /// For the undo of a created file: how many folders were made for it.
    pub made_folders: usize,
}

impl Job {
    pub fn prepare(&mut self, proposal: &Proposal) -> Result<Prepared, Ending> {
        let [
            Step {
                path: spelled,
                encoding,
                intent: Some(intent),
                delete: false,
                move_to: None,
                copy_from: None,
                executable: None,
                is_link: false,
                ..
            },
        ] = &proposal.steps[..]
        else {
            let cause = "Only the text of one file can be changed in a call.";
            return Err(Refusal::new(Reason::InvalidParameter, cause, "Send one call for each file.").into());
        };
        let requested = match intent {
            Intent::Undo(_) => PathBuf::from(spelled),
            _ => {
                let shown = &spelled[..spelled.floor_char_boundary(1024)];
                self.entry.outcome.path.get_or_insert_with(|| printable(shown));
                let located = self.gate.guard.locate(spelled, &self.caller.scope);
                located.inspect_err(|_| self.entry.path = self.caller.scope.base.join(printable(shown)))?
            }
        };
        if self.entry.outcome.is_outside_workspace.is_none() {
            self.entry.path = requested.clone();
        }
        let Look { config, path, snapshot, .. } = self.look(&requested, *encoding)?;
        let (target, base) = (path.target(), &snapshot.base);
        let name = &target.name;
        let sensitivity = self.gate.guard.pass(&self.caller.scope, &config).sensitivity(&path);
        let is_private =
            sensitivity.is_some() || target.allowed_root.is_some() || self.caller.is_guest || snapshot.is_hard_linked;
        self.is_private = is_private;

        let size_limit = config.max_file_size;
        let current = Current { name, file: snapshot.file.as_ref(), base, encoding: snapshot.encoding, size_limit };
        let draft = tools::draft(intent, &current).map_err(|error| match error {
            DraftError::Refused(refusal) => Ending::Refused(refusal),
            DraftError::Missed { mut refusal, quote } => {
                refusal.advice.extend(quote.filter(|_| !is_private).map(|quote| format!(" {quote}")));
                Ending::Refused(refusal)
            }
            DraftError::Unchanged { .. } => Ending::Unchanged,
            DraftError::Overtaken(written) => Ending::Overtaken(withholding::diff(name, &written, base, is_private)),
        })?;
        encode(name, &draft.file.text.raw(), draft.file.charset, size_limit)?;
        let proposed = draft.file.text.lf.clone();
        let hunks = text::diff(base, &proposed);

        let undo = if let Intent::Undo(undo) = intent { Some(undo) } else { None };
        let mut warnings = circumstances(name, sensitivity, target.allowed_root.is_some(), &snapshot, &draft);
        if undo.is_none() {
            warnings.extend(draft.warnings.clone());
            warnings.extend(content::warnings(name, base, &proposed, &hunks));
        }
        let review = Review {
            id: self.entry.id.clone(),
            caller: self.entry.caller.clone(),
            name: name.clone(),
            file: target.real.clone(),
            operation: draft.operation,
            base: base.clone(),
            cleanups: draft.cleanups.clone(),
            form_change: form_change(&snapshot, &draft),
            is_outside_workspace: target.allowed_root.is_some(),
            proposed,
            hunks,
            warnings,
        };
        self.note(&review, &draft);
        if matches!(intent, Intent::Overwrite { confirm: false, .. }) && snapshot.file.is_some() {
            return Err(Ending::Preview(withholding::diff(name, base, &review.proposed, is_private)));
        }
        // Better to refuse now than after the person has spent time on it.
        self.gate.history()?;

        let needs_person = self.caller.is_guest
            || undo.is_some()
            || review.warnings.iter().any(|warning| warning.code != WarningCode::OutsideWorkspace);
        Ok(Prepared {
            requested,
            grant: target.rule.clone().filter(|_| !needs_person),
            is_append: matches!(intent, Intent::Append { .. }),
            made_folders: undo.map_or(0, |undo| undo.made_folders),
            review: Arc::new(review),
            snapshot,
            draft,
        })
    }

    fn note(&mut self, review: &Review, draft: &Draft) {
        (self.entry.added, self.entry.removed) = (review.lines_added(), review.lines_removed());
        self.entry.encoding = Some(draft.file.charset.encoding.name().to_owned());
        let outcome = &mut self.entry.outcome;
        outcome.operation = Some(review.operation);
        outcome.warnings = review.warnings.clone();
        outcome.cleanups = review.cleanups.iter().map(|cleanup| cleanup.code).collect();
    }
}

/// The warnings about the file, as against the content.
fn circumstances(
    name: &str,
    sensitivity: Option<String>,
    is_outside: bool,
    snapshot: &Snapshot,
    draft: &Draft,
) -> Vec<Warning> {
    let unsaved = if draft.replaces_unsaved_text {
        "This change replaces some unsaved text in the editor; history keeps that text. The rest is saved with it."
    } else {
        "The file has unsaved text in the editor, which is kept, and saved with this change."
    };
    let warnings = [
        (WarningCode::SensitivePath, sensitivity.map(|why| format!("{name} {why}."))),
        (WarningCode::OutsideWorkspace, is_outside.then(|| format!("{name} is outside the workspace."))),
        (WarningCode::UnsavedChanges, snapshot.has_unsaved_text.then(|| unsaved.to_owned())),
        (
            WarningCode::HardLinked,
            snapshot.is_hard_linked.then(|| format!("{name} has other hard links, which change with it.")),
        ),
    ];
    warnings.into_iter().filter_map(|(code, message)| Some(Warning { code, message: message?, line: None })).collect()
}

fn form_change(snapshot: &Snapshot, draft: &Draft) -> Option<String> {
    let new = &draft.file.text;
    let ends = new.ends.describe();
    match snapshot.file.as_ref().map(|file| &file.text).filter(|old| old.has_line_end()) {
        _ if draft.operation == Operation::Removed || !new.has_line_end() => None,
        Some(old) => {
            (old.revised(new.lf.clone()).ends != new.ends).then(|| format!("{} to {ends}", old.ends.describe()))
        }
        // The diff shows a lone CR as a line end, and most programs don't take it for one.
        None => ends.ends_with("CR").then(|| format!("{ends} line ends")),
    }
}
