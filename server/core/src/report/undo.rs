//! What is said of an undo. It is read by the person who asked for it, not by a model.

use writegate_text::outcome::{Operation, UNWRITTEN};
use writegate_text::text::list_names;

use super::for_agent::{names, subject, written};
use crate::change::{Conflict, Fate, Resolution, Undone};
use crate::ledger::Entry;
use crate::standing::{Obstacle, StandingFile};

/// An outcome's list of files, and `show`, have them all.
const MAX_NAMED: usize = 20;

/// `None` if it is no undo, or the message for an ordinary write fits too.
pub fn message(entry: &Entry, resolution: &Resolution) -> Option<String> {
    let undone = entry.record.origin.undoes.as_ref()?;
    let (id, name, subject) = (entry.record.id(), &undone.name, subject(entry));
    let (did, undone_as) = if undone.is_redo { ("Redid what was undone by", "redone") } else { ("Undid", "undone") };
    let way_back = format!("`writegate undo {id}` {}", if undone.is_redo { "undoes it again" } else { "redoes it" });
    let mut sentences = vec![match resolution {
        Resolution::Written if entry.record.is_partial || undone.leaves_some() => {
            format!("Only part of {name} is {undone_as}. {} {way_back}.", written(entry))
        }
        Resolution::Written if entry.files.len() == 1 && entry.files[0].facts.operation == Some(Operation::Removed) => {
            format!("{did} {name}: removed {subject}. `writegate undo {id}` brings it back.")
        }
        Resolution::Written => format!("{did} {name} in {subject}. {way_back}."),
        Resolution::Unchanged if undone.leaves_some() && !entry.record.is_partial => {
            format!("What is left of {name} can't be undone. {UNWRITTEN}")
        }
        Resolution::Unchanged if !entry.record.is_partial => {
            format!("Nothing of {name} is in the files now, so there is nothing to undo. {UNWRITTEN}")
        }
        Resolution::Rejected | Resolution::Unchanged => return Some(format!("{name} was not undone. {UNWRITTEN}")),
        Resolution::Conflict { name: file, conflict: Conflict::TooClose } => format!(
            "{name} was not undone: {file} has later changes close to it, so you have to see the result. {UNWRITTEN} Run it on a terminal, without --yes."
        ),
        Resolution::Conflict { name: file, conflict } if *conflict != Conflict::NeedsRejected => {
            let (verdict, rest) = if undone.has_other_files {
                ("was not undone", " An undo that you review can take back the other files.")
            } else {
                ("can't be undone", "")
            };
            format!(
                "{name} {verdict}: {file} {}. {UNWRITTEN} `writegate log {file}` lists the writes that have its old text.{rest}",
                of_conflict(*conflict)
            )
        }
        _ => return None,
    }];
    if *resolution == Resolution::Written {
        let rejected = names(entry, MAX_NAMED, |facts| facts.fate == Fate::Rejected);
        sentences.extend(rejected.map(|names| format!("You left out {names}.")));
        let edited = names(entry, MAX_NAMED, |facts| facts.fate == Fate::Accepted && facts.work.is_edited);
        sentences.extend(edited.map(|names| format!("You edited the undo of {names}.")));
    }
    sentences.extend(left_files(undone));
    if *resolution == Resolution::Written {
        sentences.extend(undone.notes.iter().cloned());
        let has_ended_grant = undone.ends_grant && !entry.record.is_partial;
        sentences.extend(has_ended_grant.then(|| "The task's grant has ended, so its next write asks.".to_owned()));
    }
    Some(sentences.join(" "))
}

/// A sentence for each file that the undo has to leave.
pub fn left_files(undone: &Undone) -> Vec<String> {
    let mut sentences: Vec<_> =
        undone.left.iter().take(MAX_NAMED).map(|file| format!("Not undone: {}", file.why)).collect();
    let more = undone.left.len().saturating_sub(MAX_NAMED);
    sentences.extend((more > 0).then(|| format!("Nor are {more} more files, which `writegate show` names.")));
    sentences.extend(
        undone.has_lost_writes.then(|| "Its earlier writes are no longer in history, and are not undone.".to_owned()),
    );
    sentences
}

/// A sentence that names the file. `None` if nothing is in the way of its undo.
pub fn why_left(file: &StandingFile) -> Option<String> {
    let name = &file.facts.place.name;
    Some(match file.obstacle.as_ref()? {
        Obstacle::Conflict(conflict, _) => format!("{name} {}.", of_conflict(*conflict)),
        Obstacle::Refused(refusal) if refusal.cause.contains(name.as_str()) => refusal.cause.clone(),
        Obstacle::Refused(refusal) => format!("{name}: {}", refusal.cause),
        Obstacle::NotKept => super::why_not_kept(&file.facts, name)?,
        Obstacle::Unsure => format!("{name} has a change that may be yours, so you have to see its undo."),
    })
}

/// It completes "The file …".
fn of_conflict(conflict: Conflict) -> &'static str {
    match conflict {
        Conflict::UnsavedText => "has unsaved text in an editor that would be lost",
        Conflict::Vanished | Conflict::FolderVanished => "has been moved or removed since",
        Conflict::Appeared => "has another file in its old place, which would be lost",
        _ => "has later changes that would be lost",
    }
}

/// Says which of the undone changes git still has. Both lists hold files' names.
pub fn still_in_git(committed: &[&str], staged: &[&str]) -> Vec<String> {
    let sentence = |files: &[&str], how| {
        let files = list_names(files.iter().copied(), MAX_NAMED)?;
        Some(format!("This undo is not {how}: git still has what it undoes in {files}."))
    };
    sentence(committed, "committed").into_iter().chain(sentence(staged, "staged")).collect()
}
