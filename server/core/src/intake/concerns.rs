//! Why a person must see a file's change, whatever rule or grant there is. It judges the net change, so that it does
//! not matter by which steps a call got there.

use std::borrow::Cow;

use writegate_text::content;
use writegate_text::outcome::{Refusal, Warning, WarningCode};

use crate::change::{Concern, Content, FileChange, Kind, ProposedFile, Version};
use crate::guard::{is_gitignore, may_uncover_files};
use crate::snapshot::Context;

pub fn add(context: &Context, file: &mut ProposedFile) -> Result<(), Refusal> {
    let ProposedFile { change, facts, .. } = file;
    if uncovers_files(change) {
        let why = "decides what git ignores, and this change can make a private file public";
        let message = format!("{} {why}.", facts.place.name);
        facts.notes.warnings.push(Warning { code: WarningCode::SensitivePath, message, line: None });
        facts.add_concern(Concern::Sensitive(why.to_owned()));
    }
    if facts.notes.warnings.iter().any(|warning| warning.code != WarningCode::OutsideWorkspace) {
        facts.add_concern(Concern::Warning);
    }
    if content::cleanups_need_person(&facts.place.name, &facts.notes.cleanups) {
        facts.add_concern(Concern::Cleanup);
    }
    if context.origin.undoes.is_some() {
        facts.add_concern(Concern::Undo);
    }
    if change.new_version().is_some_and(|new| new.state.content.kind() == Kind::Link) {
        facts.add_concern(Concern::Link);
    }
    if matches!(change, FileChange::Rename { .. }) && facts.access.is_private {
        facts.add_concern(Concern::PrivateMove);
    }
    if let Some(old) = lost_version(change)
        && !is_tasks_own(context, old)?
    {
        facts.add_concern(Concern::Delete);
    }
    Ok(())
}

/// The old version, if it goes as a whole. Text that takes the place of text is an edit, with an edit's warnings.
fn lost_version(change: &FileChange) -> Option<&Version> {
    let old = change.old_version()?;
    let is_edit_of = |new: &Version| match (&old.state.content, &new.state.content) {
        (Content::Text(_), Content::Text(_)) => true,
        (old, new) => old == new,
    };
    if change.new_version().is_some_and(is_edit_of) { None } else { Some(old) }
}

fn is_tasks_own(Context { host, origin, .. }: &Context, old: &Version) -> Result<bool, Refusal> {
    Ok(origin.has_lasting_task()
        && host.ledger()?.is_made_by_task(&origin.task_key(), &old.place.path, &old.state.content.bytes())?)
}

/// A move is a delete at one path, and a new file at the other.
fn uncovers_files(change: &FileChange) -> bool {
    let (old, new) = (git_rules(change.old_version()), git_rules(change.new_version()));
    match change {
        FileChange::Modify { .. } => may_uncover_files(&old, &new),
        _ => may_uncover_files(&old, b"") || may_uncover_files(b"", &new),
    }
}

/// Empty unless it is a `.gitignore`. Git does not follow a link to read its rules.
fn git_rules(version: Option<&Version>) -> Cow<'_, [u8]> {
    let has_rules =
        |version: &&Version| is_gitignore(&version.place.path) && version.state.content.kind() == Kind::File;
    version.filter(has_rules).map(|version| version.state.content.bytes()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::{FileState, Mode, Place};

    fn change(old: (&str, &[u8]), new: (&str, &[u8])) -> FileChange {
        let version = |(path, bytes): (&str, &[u8])| Version {
            place: Place { path: path.into(), name: path.to_owned() },
            state: FileState::new(Content::of(Kind::File, bytes, None), Mode::Default),
        };
        FileChange::between(Some(version(old)), Some(version(new))).unwrap()
    }

    #[test]
    fn a_binary_file_is_lost_to_other_content_but_not_to_a_move() {
        assert!(lost_version(&change(("a", b"\0"), ("a", b"text"))).is_some());
        assert!(lost_version(&change(("a", b"\0"), ("b", b"\0"))).is_none());
        assert!(lost_version(&change(("a", b"old"), ("a", b"new"))).is_none());
    }

    #[test]
    fn moving_a_gitignore_away_uncovers_files_and_adding_a_rule_does_not() {
        assert!(uncovers_files(&change((".gitignore", b"a\n"), ("other", b"a\n"))));
        assert!(!uncovers_files(&change((".gitignore", b"a\n"), (".gitignore", b"a\nb\n"))));
    }
}
