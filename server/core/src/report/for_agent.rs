//! An outcome's message: what happened, whether anything changed, and what to do next.

use writegate_text::outcome::{Operation, UNWRITTEN};
use writegate_text::text::list_names;

use crate::change::{Cancellation, Conflict, Facts, Fate, Resolution};
use crate::ledger::{Entry, State};

const MAX_NAMES: usize = 5;
const MAX_REMARKS: usize = 10;

pub fn message(entry: &Entry) -> String {
    let (id, subject) = (entry.record.id(), subject(entry));
    let resolution = match entry.record.state() {
        State::Done(resolution) => resolution,
        State::Pending { .. } => {
            return format!(
                "The user has not decided on {subject} yet. Nothing is written yet, and the review stays open. Call await_review with review_id \"{id}\" to get the outcome."
            );
        }
        State::Applying { .. } => {
            return format!(
                "The change to {subject} is approved, and is being written. Call await_review with review_id \"{id}\" to get the outcome."
            );
        }
        State::AwaitingAgent => return format!("The change to {subject} is approved.{}", what_to_keep_in_mind(entry)),
    };
    if let Some(message) = super::undo::message(entry, resolution) {
        return message;
    }
    let mut message = match resolution {
        Resolution::Written => written(entry) + &what_to_keep_in_mind(entry),
        Resolution::WrittenDifferently => format!(
            "What was written to {subject} is not what was approved. Read it, and tell the user; `writegate undo {id}` takes it back."
        ),
        Resolution::Unchanged if !entry.record.is_partial => unchanged(entry),
        Resolution::Rejected | Resolution::Unchanged => format!(
            "The user rejected the change to {subject}. {UNWRITTEN} {}; do not make the change another way.",
            next_step(entry)
        ),
        Resolution::RejectedWithTask => format!(
            "The user rejected the change to {subject}, and the rest of this task. {UNWRITTEN} Stop, and {}.",
            next_step(entry).to_lowercase()
        ),
        Resolution::Preview => {
            format!(
                "{subject} exists, so this is a preview. {UNWRITTEN} To overwrite it, call again with confirm: true."
            )
        }
        Resolution::Conflict { name, conflict } => of_conflict(name, *conflict),
        Resolution::Cancelled(cancellation) => of_cancellation(&subject, *cancellation),
        Resolution::Refused(refusal) => return refusal.to_string(),
        Resolution::Torn(cause) => {
            format!(
                "{cause} It may be half written; writegate restores it from history as soon as it can. Tell the user."
            )
        }
    };
    for remark in remarks(entry).take(MAX_REMARKS) {
        message.push_str(&format!(" {remark}"));
    }
    message
}

/// "src/a.rs", or "12 files"
pub fn subject(entry: &Entry) -> String {
    match &entry.files[..] {
        [] => "the file".to_owned(),
        [only] => only.facts.place.name.clone(),
        _ if entry.record.headline.files == 1 && entry.files[0].old.is_some() => {
            entry.record.headline.first.name.clone()
        }
        files => format!("{} files", files.iter().filter(|file| file.facts.fate != Fate::Unchanged).count().max(1)),
    }
}

fn of_conflict(name: &str, conflict: Conflict) -> String {
    let cause = match conflict {
        Conflict::Overlap => format!("{name} changed during the review, in the lines that you changed."),
        Conflict::TooClose => format!("{name} changed close to the lines that you changed."),
        Conflict::Appeared => format!("Someone else created {name} during the review."),
        Conflict::Vanished => format!("{name} was removed during the review."),
        Conflict::FolderVanished => format!("The folder of {name} was moved or removed during the review."),
        Conflict::FolderFilled => {
            format!("The folder {name} is no longer empty: something was put in it during the review.")
        }
        Conflict::UnsavedText => format!("{name} has unsaved text in the editor that clashes with a change on disk."),
        Conflict::NeedsRejected => {
            format!("The user accepted {name}, but rejected the change that was to free that name.")
        }
    };
    let advice = match conflict {
        Conflict::Overlap | Conflict::TooClose | Conflict::Appeared => "Read the file again, and make a new proposal.",
        Conflict::Vanished => "Ask the user whether it should exist.",
        Conflict::FolderVanished => "Ask the user where the file belongs.",
        Conflict::FolderFilled => "List it, and ask the user whether that should go too.",
        Conflict::UnsavedText => "Ask the user to save or reload it.",
        Conflict::NeedsRejected => "Ask what they want instead.",
    };
    format!("{cause} {UNWRITTEN} {advice}")
}

pub fn of_cancellation(subject: &str, cancellation: Cancellation) -> String {
    match cancellation {
        Cancellation::Withdrawn => format!("The review of {subject} was withdrawn. {UNWRITTEN}"),
        Cancellation::NoDecision => format!("The editor closed the review of {subject} with no decision. {UNWRITTEN}"),
        Cancellation::Expired => format!("Nobody decided on {subject} in 7 days. {UNWRITTEN}"),
        Cancellation::Interrupted => format!("writegate was stopped before it changed {subject}. {UNWRITTEN}"),
        Cancellation::Uncertain => {
            format!(
                "The write of {subject} was cut short, and another program has changed a file since, so part of the change may be in place. Check that before you go on."
            )
        }
        Cancellation::Unconfirmed => format!(
            "The change to {subject} was approved, but the agent never reported making it, and other text is there now."
        ),
        Cancellation::NeverWritten => {
            format!("The change to {subject} was approved, but the agent's tool did not make it. {UNWRITTEN}")
        }
    }
}

/// "Modified a.rs.", or "Wrote 3 files."
pub fn written(entry: &Entry) -> String {
    let accepted: Vec<_> = entry.accepted().map(|(_, file)| &file.facts).collect();
    let [facts] = accepted[..] else { return format!("Changed {} files.", accepted.len()) };
    let name = &facts.place.name;
    match (facts.operation, &facts.from) {
        (_, Some(from)) => format!("Renamed {} to {name}.", from.name),
        (Some(Operation::Created), _) => format!("Created {name}."),
        (Some(Operation::Appended), _) => format!("Appended to {name}."),
        (Some(Operation::Removed), _) => format!("Removed {name}."),
        _ => format!("Modified {name}."),
    }
}

/// Whether the message of a write would say more than that it is done.
pub fn has_advice(entry: &Entry) -> bool {
    *entry.record.state() != State::Done(Resolution::Written)
        || !what_to_keep_in_mind(entry).is_empty()
        || remarks(entry).next().is_some()
}

fn what_to_keep_in_mind(entry: &Entry) -> String {
    let is_one = entry.files.len() == 1;
    let mut sentences = String::new();
    if let Some(names) = names(entry, MAX_NAMES, |facts| facts.fate == Fate::Rejected) {
        sentences += &format!(
            " The user rejected the change to {names}, which is left out. {}; do not make it another way.",
            next_step(entry)
        );
    }
    if let Some(names) = names(entry, MAX_NAMES, |facts| facts.fate == Fate::Accepted && facts.work.is_edited) {
        let edited = if is_one { "the proposal" } else { &names };
        sentences +=
            &format!(" The user edited {edited} first: their version is the one written, so keep their edits.");
    }
    if let Some(names) = names(entry, MAX_NAMES, |facts| facts.fate == Fate::Accepted && facts.result.is_merged) {
        let merged = if is_one { "the file" } else { &names };
        sentences +=
            &format!(" Changes made to {merged} during the review were merged in; read it again before changing it.");
    }
    sentences
}

fn unchanged(entry: &Entry) -> String {
    let subject = match &entry.files[..] {
        [only] => &only.facts.place.name,
        _ => "Each file",
    };
    if entry.files.iter().any(|file| file.facts.work.is_edited) {
        format!("The user took back all of your changes, so {subject} stays as it was.")
    } else if entry.files.iter().any(|file| !file.facts.notes.cleanups.is_empty()) {
        format!("After its clean-up, the content is what {subject} has already. {UNWRITTEN}")
    } else {
        format!("{subject} already has this text. {UNWRITTEN}")
    }
}

fn next_step(entry: &Entry) -> &'static str {
    let has_comment =
        entry.files.iter().any(|file| file.facts.work.comment.is_some() || !file.facts.work.line_comments.is_empty());
    if has_comment { "Follow their comment" } else { "Ask what they want instead" }
}

/// "a.rs, b.rs and 3 more", or `None` if no file is such.
pub fn names(entry: &Entry, limit: usize, is_such: impl Fn(&Facts) -> bool) -> Option<String> {
    let such = entry.files.iter().map(|file| &file.facts).filter(|facts| is_such(facts));
    list_names(such.map(|facts| facts.place.name.as_str()), limit)
}

/// Remarks on how the call was read. A private file's are left out, since they would tell of its text.
fn remarks(entry: &Entry) -> impl Iterator<Item = String> {
    let public = entry.files.iter().map(|file| &file.facts).filter(|facts| !facts.access.is_private);
    public.flat_map(|facts| {
        let name = if entry.record.origin.is_set { format!("{}: ", facts.place.name) } else { String::new() };
        facts.notes.remarks.iter().map(move |remark| format!("{name}{remark}"))
    })
}
