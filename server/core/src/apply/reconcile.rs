//! One accepted file, with whatever happened to it and to its buffer during the review.

use std::sync::Arc;

use writegate_text::outcome::{Operation, Refusal};
use writegate_text::text::FileText;

use super::merge::{Merged, carry_over_lines};
use crate::change::{Concern, Conflict, Content, Fate, FileChange, FileState, Kind, ProposedFile, Resolution, Version};
use crate::review::Staleness;
use crate::snapshot::{Snapshot, as_text, storable, unified_diff};

/// Why a set can't be written, and for a conflict what changed.
pub struct Clash {
    pub resolution: Resolution,
    pub diff: Option<String>,
    /// That of the file at fault, or else 0.
    pub position: usize,
}

/// `now` is what the file's old path holds, or for a new file its own path. The file's fate becomes `Unchanged` if
/// nothing is left to write.
pub fn reconcile(file: &ProposedFile, now: &Snapshot, size_limit: u64) -> Result<Merged<ProposedFile>, Clash> {
    let (then, name) = (file.change.old_version(), &file.facts.place.name);
    let conflict = |conflict, old: &str, new: &str| Clash {
        diff: Some(unified_diff(name, old, new)).filter(|diff| !diff.is_empty()),
        ..Resolution::Conflict { name: then.map_or(name, |old| &old.place.name).clone(), conflict }.into()
    };
    let overlap = || conflict(Conflict::Overlap, &file.base, &now.base);
    let accepted = file.typed.clone().unwrap_or_else(|| file.proposed());
    let appended =
        accepted.strip_prefix(file.base.as_str()).filter(|tail| file.facts.writing.is_at_tail && !tail.is_empty());
    match (then, &now.state) {
        (Some(_), None) => return Err(conflict(Conflict::Vanished, &file.base, "")),
        (None, Some(_)) if appended.is_none() => return Err(conflict(Conflict::Appeared, &now.base, &accepted)),
        (Some(then), Some(state)) if then.state.content.kind() != state.content.kind() => return Err(overlap()),
        _ => {}
    }
    if now.is_hard_linked && !file.facts.access.concerns.contains(&Concern::HardLinked) {
        let cause = "it has gained a hard link, so another file that the review did not show would change too";
        return Err(Refusal::io(format!("write {name}"), cause).into());
    }

    let is_changed_on_disk = then.map(|then| &then.state.content) != now.state.as_ref().map(|state| &state.content);
    let is_changed = now.base != file.base;
    // A person who types in place of a delete wants that text.
    let target = file.change.new_version().or(then.filter(|_| file.typed.is_some()));
    let mut is_close = false;
    let content = match (target.map(|target| &target.state.content), &now.state) {
        (None, _) if is_changed || (is_changed_on_disk && file.base.is_empty()) => return Err(overlap()),
        (None, _) => None,
        (Some(Content::Text(_)), Some(state)) if is_changed_on_disk && state.content.kind() == Kind::Link => {
            return Err(overlap());
        }
        (Some(Content::Text(proposed)), _) => {
            // A text may replace a link or a binary file, as long as that is still the one that was shown.
            let changed = now.state.as_ref().filter(|_| is_changed_on_disk);
            let current = changed.map(|state| as_text(name, &state.content, now.encoding)).transpose()?;
            let merged = match appended {
                _ if !is_changed => accepted.clone(),
                // Two appends can't be merged, so each is applied to the end as it is by then.
                Some(appended) => Arc::new([&now.base, appended].concat()),
                None => {
                    let merged = carry_over_lines(&file.base, &accepted, &now.base, file.facts.writing.is_at_tail);
                    let merged = merged.ok_or_else(overlap)?;
                    is_close = merged.is_close;
                    merged.file.into()
                }
            };
            let text = in_current_form(proposed, merged, current, file.facts.writing.has_own_line_ends);
            Some(storable(name, text, size_limit)?)
        }
        (Some(proposed), _) if !is_changed_on_disk => Some(proposed.clone()),
        // It only moves, or gets another mode, so whatever it holds by now goes along.
        (Some(proposed), Some(state)) if then.is_some_and(|then| then.state.content == *proposed) => {
            Some(state.content.clone())
        }
        (Some(_), _) => return Err(overlap()),
    };

    let old_place = then.map_or(&file.facts.place, |then| &then.place);
    let old = now.state.clone().map(|state| Version { place: old_place.clone(), state });
    let new = target.zip(content).map(|(target, content)| {
        let mode = match (then, &now.state) {
            (Some(then), Some(state)) if state.content.kind() == content.kind() => {
                state.mode.with_change(then.state.mode, target.state.mode)
            }
            (None, Some(state)) => state.mode,
            _ => target.state.mode,
        };
        // The file keeps the attributes that it has by now, unless the change is to give it others.
        let wanted = target.state.attributes.as_ref();
        let wanted = wanted.filter(|_| then.is_none_or(|then| then.state.attributes.as_ref() != wanted));
        let attributes = wanted.or(now.state.as_ref().and_then(|state| state.attributes.as_ref())).cloned();
        Version { place: target.place.clone(), state: FileState { content, mode, attributes } }
    });
    let change = FileChange::between(old, new).ok_or_else(overlap)?;
    ensure_allowed(&change, now)?;
    Ok(Merged { file: revised(file, change, now, appended.is_some()), is_close })
}

/// How the file has changed since it was proposed, if it has.
pub fn staleness(file: &ProposedFile, now: &Snapshot, size_limit: u64) -> Option<Staleness> {
    let then = file.change.old_version().map(|old| &old.state.content);
    if now.base == file.base && now.state.as_ref().map(|state| &state.content) == then {
        return None;
    }
    Some(match reconcile(file, now, size_limit) {
        Ok(Merged { is_close: true, .. }) => Staleness::Close,
        Ok(_) => Staleness::Merges,
        Err(_) => Staleness::Conflicts,
    })
}

/// A new BOM or new line ends that the file got during the review are kept.
fn in_current_form(
    proposed: &FileText,
    text: Arc<String>,
    current: Option<&FileText>,
    has_own_line_ends: bool,
) -> FileText {
    let mut file = proposed.clone();
    if !Arc::ptr_eq(&text, &file.text.lf) {
        file.text = file.text.revised(text);
    }
    if let Some(current) = current {
        if !has_own_line_ends || current.charset.encoding != file.charset.encoding {
            file.charset = current.charset;
        }
        if !has_own_line_ends {
            file.text = file.text.in_the_form_of(&current.text);
        }
    }
    file
}

fn ensure_allowed(change: &FileChange, now: &Snapshot) -> Result<(), Clash> {
    let name = &change.place().name;
    let is_only_moved = matches!(change, FileChange::Rename { old, new } if old.state == new.state);
    if !is_only_moved {
        now.ensure_writable(name)?;
    }
    let kept = change.new_version().filter(|_| change.renamed_from().is_none()).map(|new| &new.state.content);
    if now.would_strand_unsaved_text(kept)
        && change.versions().any(|version| version.state.content.kind() == Kind::File)
    {
        return Err(Resolution::Conflict { name: name.clone(), conflict: Conflict::UnsavedText }.into());
    }
    Ok(())
}

fn revised(file: &ProposedFile, change: FileChange, now: &Snapshot, is_append: bool) -> ProposedFile {
    let (offered, is_merged) = (file.proposed(), now.base != file.base);
    let mut revised = ProposedFile { change, base: now.base.clone(), ..file.clone() };
    let ProposedFile { change, facts, buffer, .. } = &mut revised;
    facts.result.is_merged |= is_merged;
    facts.operation = Some(if is_append && now.state.is_some() { Operation::Appended } else { change.operation() });
    facts.writing.unsaved_from = now.taken_in().map(|unsaved| unsaved.process.clone());
    *buffer = now.taken_in().map(|unsaved| unsaved.buffer.text.clone());
    if change.changes_nothing() && buffer.is_none() {
        facts.fate = Fate::Unchanged;
    }
    if is_merged || file.typed.is_some() {
        revised.update_diff();
        revised.agents_text.get_or_insert(offered);
    }
    revised
}

impl<T: Into<Resolution>> From<T> for Clash {
    fn from(resolution: T) -> Self {
        Self { resolution: resolution.into(), diff: None, position: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::{Attributes, Facts, Mode, Place};

    const OLD: &str = "old\n2\n3\n4\n5\n";
    const NEW: &str = "new\n2\n3\n4\n5\n";

    type Outcome = Result<Merged<ProposedFile>, Option<Conflict>>;

    fn state(text: &str) -> FileState {
        FileState::new(Content::of(Kind::File, text.as_bytes(), None), Mode::Exactly(0o644))
    }

    /// Reconciles the change from `old` to `new` with a file that is in the state `now`.
    fn outcome(old: Option<&str>, new: Option<&str>, now: Option<FileState>) -> Outcome {
        let version = |text| Version { place: Place::default(), state: state(text) };
        let change = FileChange::between(old.map(version), new.map(version)).unwrap();
        let file = ProposedFile::new(change, Facts::default(), old.unwrap_or_default().to_owned().into());
        let base = now.as_ref().map(|now| now.content.shown_text()).unwrap_or_default();
        reconcile(&file, &Snapshot { state: now, base, ..Snapshot::default() }, u64::MAX).map_err(|clash| {
            if let Resolution::Conflict { conflict, .. } = clash.resolution { Some(conflict) } else { None }
        })
    }

    #[test]
    fn the_file_keeps_the_lines_mode_and_attributes_that_it_has_gained() {
        let attributes = Some(Attributes { owner: 1, group: 2, extended: Vec::new() });
        let now =
            FileState { mode: Mode::Exactly(0o600), attributes: attributes.clone(), ..state(&format!("{OLD}mine\n")) };
        let Merged { file, is_close } = outcome(Some(OLD), Some(NEW), Some(now)).unwrap();
        let written = &file.change.new_version().unwrap().state;
        assert_eq!((&*file.proposed(), is_close), (&format!("{NEW}mine\n"), false));
        assert_eq!((written.mode, &written.attributes), (Mode::Exactly(0o600), &attributes));
    }

    #[test]
    fn a_close_change_needs_another_look_and_the_same_change_leaves_nothing_to_write() {
        let with = |now| outcome(Some(OLD), Some(NEW), Some(state(now))).unwrap();
        assert!(with("old\nmine\n3\n4\n5\n").is_close);
        assert_eq!(with(NEW).file.facts.fate, Fate::Unchanged);
    }

    #[test]
    fn each_conflict_has_its_cause() {
        for (old, new, now, conflict) in [
            (Some(OLD), Some(NEW), Some("mine\n2\n3\n4\n5\n"), Conflict::Overlap),
            (Some(OLD), None, Some(NEW), Conflict::Overlap),
            (Some(OLD), Some(NEW), None, Conflict::Vanished),
            (None, Some(NEW), Some(OLD), Conflict::Appeared),
        ] {
            assert_eq!(outcome(old, new, now.map(state)).err(), Some(Some(conflict)));
        }
    }
}
