//! A review that comes back to the person, because what they accepted can't be written as it is.

use writegate_text::notebook;
use writegate_text::outcome::Reason;

use crate::apply::Clash;
use crate::change::{ChangeSet, Conflict, Fate, Resolution};
use crate::review::{Answer, Decision, Obstacle};

/// The reason to show the review again. `None` unless the person can mend this failure, by editing the draft or, with
/// `can_mend_sets`, by leaving the file out.
pub(super) fn obstacle(set: &ChangeSet, clash: &Clash, can_mend_sets: bool) -> Option<Obstacle> {
    let draft = set.files[clash.position].typed.clone();
    let can_leave_out = can_mend_sets && set.files.len() > 1;
    let cause = match &clash.resolution {
        Resolution::Refused(refusal) => match refusal.reason {
            Reason::Encoding | Reason::NotText | Reason::TooLarge if draft.is_some() || can_leave_out => {
                refusal.cause.clone()
            }
            Reason::ReadOnly if can_leave_out => refusal.cause.clone(),
            _ => return None,
        },
        Resolution::Conflict { name, conflict } if can_leave_out => match conflict {
            Conflict::NeedsRejected => format!("{name} needs the name of a file whose change you left out."),
            Conflict::UnsavedText => format!("Unsaved text in {name} clashes with a change on disk."),
            _ => format!("{name} conflicts with a change made during the review."),
        },
        _ => return None,
    };
    Some(Obstacle { position: clash.position, cause, draft })
}

/// Makes the person's answers their drafts again.
pub(super) fn with_drafts(mut set: ChangeSet, answers: Vec<(usize, Answer)>) -> ChangeSet {
    undecide(&mut set);
    for (position, Answer { decision, draft }) in answers {
        let file = &mut set.files[position];
        (file.facts.work.comment, file.facts.work.line_comments) = (draft.comment, draft.line_comments);
        (file.typed, file.facts.work.is_left_out) = (draft.text, decision == Decision::Rejected);
    }
    set
}

/// For a set that is shown whole again after some of its files were decided. A rejected file stays left out, and an
/// edited one keeps its edits.
pub fn undecide(set: &mut ChangeSet) {
    for file in set.files.iter_mut().filter(|file| file.facts.fate != Fate::Undecided) {
        file.facts.fate = Fate::Undecided;
        // The answer holds the notebook's JSON, but a draft has to be its cells.
        if file.notebook_view().is_some()
            && let Some(view) = file.typed.as_ref().and_then(|typed| notebook::View::of(&file.base, typed))
        {
            file.typed = Some(view.proposed.into());
        }
    }
}
