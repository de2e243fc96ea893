//! What a person is told: results, rows of history, and why a file needs them.

use std::path::PathBuf;

use writegate_text::outcome::{Note, Operation, Status, UNWRITTEN};

use super::for_agent;
use super::not_kept::{marks_of_command, news_of_command};
use super::outcome::{status_of, status_of_file};
use super::shown::name_within;
use crate::change::{Concern, Conflict, Facts, Resolution};
use crate::ledger::{Entry, FileRecord, Record, State};
use crate::review::{Settled, SettledFile};
use crate::standing::FileStanding;

/// What happened to a proposal, in a line or two. `folders` is the reader's workspace.
pub fn news(entry: &Entry, folders: &[PathBuf]) -> String {
    if entry.record.origin.command.is_some() {
        return news_of_command(entry, folders);
    }
    let subject = match &entry.files[..] {
        [only] => name_within(&only.facts.place, folders),
        _ => for_agent::subject(entry),
    };
    let State::Done(resolution) = entry.record.state() else {
        return if entry.record.is_pending() { "Not decided yet.".to_owned() } else { format!("Accepted {subject}.") };
    };
    let rejected = entry.files.iter().filter(|file| status_of_file(&entry.record, file) == Status::Rejected).count();
    match resolution {
        Resolution::Written if rejected > 0 => format!("{} Left out {rejected}.", for_agent::written(entry)),
        Resolution::Written if entry.files.len() == 1 => file_news(&entry.files[0].facts, Status::Written, folders),
        Resolution::Written => for_agent::written(entry),
        Resolution::WrittenDifferently => format!("The agent wrote {subject}, but not as you approved it."),
        Resolution::Unchanged if rejected == 0 => format!("Left {subject} as it was."),
        Resolution::Rejected | Resolution::Unchanged => format!("Rejected {subject}. {UNWRITTEN}"),
        Resolution::RejectedWithTask => format!("Rejected {subject}, with the rest of its task. {UNWRITTEN}"),
        Resolution::Preview => format!("The agent asked for a preview of {subject}. {UNWRITTEN}"),
        Resolution::Conflict { name, conflict: Conflict::NeedsRejected } => {
            format!("Conflict: {name} needs the name of a file whose change you left out. {UNWRITTEN}")
        }
        Resolution::Conflict { name, conflict: Conflict::UnsavedText } => {
            format!("Conflict: unsaved text in {name} clashes with a change on disk. {UNWRITTEN}")
        }
        Resolution::Conflict { name, .. } => format!("Conflict: {name} changed during the review. {UNWRITTEN}"),
        Resolution::Cancelled(crate::change::Cancellation::Withdrawn) => format!("Withdrawn: {subject}. {UNWRITTEN}"),
        Resolution::Cancelled(cancellation) => for_agent::of_cancellation(&subject, *cancellation),
        Resolution::Refused(refusal) => format!("{} {UNWRITTEN}", refusal.cause),
        Resolution::Torn(cause) => format!("{cause} It may be half written, and is restored as soon as that works."),
    }
}

fn file_news(facts: &Facts, status: Status, folders: &[PathBuf]) -> String {
    let name = name_within(&facts.place, folders);
    match (status, &facts.from) {
        (Status::Unchanged, _) => format!("Left {name} as it was."),
        (Status::Rejected, _) => format!("Rejected {name}. {UNWRITTEN}"),
        (_, Some(from)) => format!("Renamed {} to {name}.", name_within(from, folders)),
        _ if facts.operation == Some(Operation::Removed) => format!("Removed {name}."),
        _ if facts.result.is_merged => format!("Wrote {name}, merged with later changes."),
        _ => format!("Wrote {name}."),
    }
}

/// `was_shown` says whether this reviewer showed it, and so has something to close for each file.
pub fn settled(entry: &Entry, folders: &[PathBuf], was_shown: bool) -> Settled {
    let Entry { record, files } = entry;
    let is_awaiting_agent = *record.state() == State::AwaitingAgent;
    let status = if is_awaiting_agent { Status::Written } else { status_of(record) };
    let of_set = news(entry, folders);
    let kept = |position: usize| format!(" Your text is kept: writegate show {}", record.origin.file_id(position));
    let is_lost = |file: &FileRecord| {
        file.has_typed_text() && matches!(status, Status::Conflict | Status::Cancelled | Status::Refused)
    };

    let listed = if was_shown || files.len() == 1 { record.headline.files } else { 0 };
    let mut of_files = Vec::new();
    for (position, file) in files.iter().enumerate().take(listed) {
        let status = match status_of_file(record, file) {
            Status::Pending if file.facts.fate == crate::change::Fate::Rejected => Status::Rejected,
            Status::Pending => status,
            of_file => of_file,
        };
        let has_own_news = matches!(status, Status::Written | Status::Rejected | Status::Unchanged) && files.len() > 1;
        let mut message =
            if has_own_news && !is_awaiting_agent { file_news(&file.facts, status, folders) } else { of_set.clone() };
        message.extend(is_lost(file).then(|| kept(position)));
        of_files.push(SettledFile {
            id: record.origin.file_id(position),
            name: name_within(&file.facts.place, folders),
            status,
            message,
        });
    }
    let message = of_set + &files.iter().position(is_lost).map(kept).unwrap_or_default();
    Settled { id: record.id().to_string(), status, message, is_set: record.origin.is_set, files: of_files }
}

/// A row of history: "+3 -1, edited", "undo, removed", "refused: ignored".
pub fn describe_file(record: &Record, file: &FileRecord, standing: Option<FileStanding>) -> String {
    if let State::Done(Resolution::Refused(refusal)) = record.state() {
        return format!("refused: {}", refusal.reason);
    }
    let status = status_of_file(record, file);
    let mut words = Vec::new();
    words.extend((status != Status::Written).then(|| status.to_string()));
    words.extend(record.origin.undoes.as_ref().map(|undone| if undone.is_redo { "redo" } else { "undo" }.to_owned()));
    words.extend(size_of_change(file));
    words.extend(standing.and_then(describe_standing).map(str::to_owned));
    words.join(", ")
}

/// `None` where a row need say nothing.
pub fn describe_standing(standing: FileStanding) -> Option<&'static str> {
    match standing {
        FileStanding::Undone => Some("undone"),
        FileStanding::PartlyUndone => Some("partly undone"),
        FileStanding::Absent => Some("not in the file now"),
        FileStanding::Stands | FileStanding::Blocked => None,
    }
}

/// "+3 -1", and whatever else sets the file's change apart.
pub fn size_of_change(file: &FileRecord) -> Vec<String> {
    let facts = &file.facts;
    let mut words = Vec::new();
    words.extend((facts.added + facts.removed > 0).then(|| format!("+{} -{}", facts.added, facts.removed)));
    words.extend(match (facts.operation, &facts.from) {
        (_, Some(from)) => Some(format!("renamed from {}", from.name)),
        (Some(Operation::Created), _) => Some("new file".to_owned()),
        (Some(Operation::Appended), _) => Some("appended".to_owned()),
        (Some(Operation::Removed), _) => Some("removed".to_owned()),
        _ => None,
    });
    let marks = [(facts.work.is_edited, "edited"), (facts.result.is_merged, "merged")];
    words.extend(marks.into_iter().filter(|(is_so, _)| *is_so).map(|(_, word)| word.to_owned()));
    words.extend(marks_of_command(facts).into_iter().map(str::to_owned));
    words
}

fn codes(notes: &[Note<impl ToString>]) -> String {
    notes.iter().map(|note| note.code.to_string()).collect::<Vec<_>>().join(", ")
}

/// Why a file needs a person. It completes "The file …".
pub fn explain(facts: &Facts, concern: Option<&Concern>) -> String {
    match concern {
        None => "is covered by no auto_approve rule or grant".to_owned(),
        Some(Concern::Sensitive(why)) => why.clone(),
        Some(Concern::Exception(rule)) => format!("is an exception, by {rule}"),
        Some(Concern::HardLinked) => "has other hard links".to_owned(),
        Some(Concern::Guest) => "is not in a workspace of the caller's own".to_owned(),
        Some(Concern::Warning) => format!("has warnings that need a person ({})", codes(&facts.notes.warnings)),
        Some(Concern::Cleanup) => {
            format!("looks as if it needs a clean-up ({}), which a person has to see", codes(&facts.notes.cleanups))
        }
        Some(Concern::Delete) => "would be deleted, and this task did not create it".to_owned(),
        Some(Concern::PrivateMove) => "is private, and would get another name".to_owned(),
        Some(Concern::Link) => "is a link".to_owned(),
        Some(Concern::CloseMerge) => "has other changes close to this one".to_owned(),
        Some(Concern::Declined) => "was rejected earlier in this task".to_owned(),
        Some(Concern::StaleBuffer) => "differs from its buffer in an editor".to_owned(),
        Some(Concern::Undo) => "would be changed by an undo".to_owned(),
    }
}
