//! Turns the tree into a set: each file's net change, its warnings, and why a person must see it.

use std::path::Path;

use writegate_text::content;
use writegate_text::outcome::{Operation, Refusal, Warning, WarningCode};

use super::concerns;
use super::stop::Stop;
use super::tree::{Tracked, Tree, facts_of, place_of};
use crate::change::{
    ChangeSet, Concern, Conflict, Content, ContentNotes, Facts, Fate, FileChange, Kind, ProposedFile, Version,
};
use crate::guard::{CheckedPath, not_a_file};
use crate::snapshot::{Context, Snapshot, storable};
use crate::{clearance, store};

const LINKS_CHANGE: &str = "change with it";
const LINKS_STAY: &str = "keep the content that it has now";

pub fn into_set(tree: Tree) -> Result<ChangeSet, Stop> {
    let mut set = ChangeSet::empty(tree.context.origin.clone());
    for tracked in &tree.files {
        let facts = assessed(&tree, tracked);
        let change = net_change(&tree, tracked).map_err(|stop| stop.about(|| facts.clone()))?;
        match change.filter(|change| !change.changes_nothing()) {
            Some(change) => set.files.push(proposed_file(&tree, tracked, change, facts)?),
            // It was made and deleted again.
            None if tracked.path.is_none() => {}
            None => {
                let notes = ContentNotes { warnings: Vec::new(), ..facts.notes };
                set.untouched.push(Facts { fate: Fate::Unchanged, operation: None, notes, ..facts });
            }
        }
    }
    for (path, change) in tree.stand_ins(&set.paths().collect())? {
        let mut facts = Facts { operation: Some(change.operation()), ..facts_of(&path) };
        facts.writing.missing_folders = store::missing_folders(&path)?;
        assess_places(&tree, &mut facts, &[&path], None);
        let mut file = ProposedFile::new(change, facts, Default::default());
        concerns::add(tree.context, &mut file)?;
        set.files.push(file);
    }
    set.folders = tree.folders.into_values().collect();
    Ok(set)
}

/// The facts that the policy needs about a write to this path, whatever its text.
pub fn assess_path(context: &Context, requested: &Path) -> Result<Facts, Refusal> {
    let tree = Tree::new(context);
    let path = tree.pass.check(requested)?;
    let stored = store::read(&path, context.config.max_file_size)?;
    if stored.as_ref().is_some_and(|stored| stored.kind != Kind::File) {
        return Err(not_a_file(&path.target().name));
    }
    let (is_hard_linked, is_read_only) = stored.map(|it| (it.is_hard_linked, it.is_read_only)).unwrap_or_default();
    Snapshot { is_read_only, ..Snapshot::default() }.ensure_writable(&path.target().name)?;
    let mut facts = facts_of(&path);
    assess_places(&tree, &mut facts, &[&path], is_hard_linked.then_some(LINKS_CHANGE));
    Ok(facts)
}

pub fn is_private(tree: &Tree, file: &Tracked) -> bool {
    assessed(tree, file).access.is_private
}

/// The facts of the path that a call was stopped at, including whether it is private.
pub fn facts_with_privacy(tree: &Tree, path: &CheckedPath) -> Facts {
    let tracked = tree.files.iter().find(|file| {
        let is_here = |other: &CheckedPath| other.target().real == path.target().real;
        is_here(&file.origin) || file.path.as_deref().is_some_and(is_here)
    });
    tracked.map_or_else(|| facts_of(path), |tracked| facts_without_draft(tree, tracked))
}

/// The file's facts, without any that would tell of its new text.
pub fn facts_without_draft(tree: &Tree, tracked: &Tracked) -> Facts {
    Facts { notes: ContentNotes::default(), operation: None, ..assessed(tree, tracked) }
}

/// The file's facts, with all that follows from where it is and where it goes.
fn assessed(tree: &Tree, file: &Tracked) -> Facts {
    let (origin, path) = (&*file.origin, file.path.as_deref().unwrap_or(&file.origin));
    let is_moved = origin.target().real != path.target().real;
    let mut facts = file.facts.clone();
    facts.place = place_of(path);
    facts.from = (is_moved && file.snapshot.state.is_some()).then(|| place_of(origin));
    let paths = if facts.from.is_some() { vec![origin, path] } else { vec![path] };
    let is_in_place = !is_moved && file.path.is_some() && file.state.content.kind() == Kind::File;
    let other_links = if is_in_place { LINKS_CHANGE } else { LINKS_STAY };
    assess_places(tree, &mut facts, &paths, file.snapshot.is_hard_linked.then_some(other_links));
    facts
}

/// `other_links` is what the change does to the file's other hard links, if it has any.
fn assess_places(tree: &Tree, facts: &mut Facts, paths: &[&CheckedPath], other_links: Option<&str>) {
    let mut warnings = Vec::new();
    let mut warn = |code, message| warnings.push(Warning { code, message, line: None });
    for path in paths {
        let target = path.target();
        if let Some(why) = tree.pass.sensitivity(path) {
            warn(WarningCode::SensitivePath, format!("{} {why}.", target.name));
            facts.add_concern(Concern::Sensitive(why));
            facts.access.is_private = true;
        }
        if let Some(exception) = &target.exception {
            facts.add_concern(Concern::Exception(exception.to_string()));
        }
        if target.is_outside_workspace {
            warn(WarningCode::OutsideWorkspace, format!("{} is outside the workspace.", target.name));
        }
        facts.access.is_private |= clearance::is_private(&tree.pass, path);
    }
    let is_hard_linked = other_links.is_some();
    if let Some(effect) = other_links {
        warn(WarningCode::HardLinked, format!("{} has other hard links, which {effect}.", paths[0].target().name));
        facts.add_concern(Concern::HardLinked);
    }
    let is_guest = tree.context.origin.caller.is_guest;
    if is_guest {
        facts.add_concern(Concern::Guest);
    }
    facts.access.is_private |= is_hard_linked || is_guest;
    facts.access.is_outside_workspace = Some(paths.iter().any(|path| path.target().is_outside_workspace));
    let rules: Option<Vec<_>> = paths.iter().map(|path| path.target().rule.as_ref()).collect();
    facts.access.rule = rules.and_then(|rules| rules.last().map(ToString::to_string));
    facts.notes.warnings.splice(0..0, warnings);
}

fn net_change(tree: &Tree, file: &Tracked) -> Result<Option<FileChange>, Stop> {
    let old = file.snapshot.state.clone().map(|state| Version { place: place_of(&file.origin), state });
    let mut new = file.path.as_ref().map(|path| Version { place: place_of(path), state: file.state.clone() });
    let stays = old.as_ref().map(|old| &old.place.path) == new.as_ref().map(|new| &new.place.path);
    // Unsaved text moves with its file.
    if let Some(new) = new.as_mut().filter(|_| !stays && !file.has_new_text && file.snapshot.taken_in().is_some())
        && let Content::Text(mut text) = new.state.content.clone()
    {
        text.text = text.text.revised(file.snapshot.base.clone());
        new.state.content = storable(&new.place.name, text, tree.context.config.max_file_size)?;
    }
    let change = FileChange::between(old, new);
    let kept = change.as_ref().and_then(FileChange::new_version).filter(|_| stays).map(|new| &new.state.content);
    if change.as_ref().is_some_and(|change| !change.changes_nothing()) && file.snapshot.would_strand_unsaved_text(kept)
    {
        return Err(Stop::conflict(&file.origin.target().name, Conflict::UnsavedText));
    }
    Ok(change)
}

fn proposed_file(tree: &Tree, tracked: &Tracked, change: FileChange, mut facts: Facts) -> Result<ProposedFile, Stop> {
    let is_append = facts.operation == Some(Operation::Appended) && matches!(change, FileChange::Modify { .. });
    facts.operation = Some(if is_append { Operation::Appended } else { change.operation() });
    if let (Some(path), FileChange::Create { .. } | FileChange::Rename { .. }) = (&tracked.path, &change) {
        facts.writing.missing_folders = store::missing_folders(path)?;
    }
    // A change of the mode alone leaves unsaved text where it is.
    let is_mode_alone = matches!(change, FileChange::Modify { .. }) && !tracked.has_new_text;
    let unsaved = tracked.snapshot.taken_in().filter(|_| !is_mode_alone);
    let base = if unsaved.is_some() { tracked.snapshot.base.clone() } else { tracked.snapshot.saved_text() };

    let mut file = ProposedFile::new(change, facts, base);
    file.as_sent.clone_from(&tracked.as_sent);
    if let Some(unsaved) = unsaved {
        file.buffer = Some(unsaved.buffer.text.clone());
        file.facts.writing.unsaved_from = Some(unsaved.process.clone());
        if unsaved.buffer.may_be_stale {
            file.facts.add_concern(Concern::StaleBuffer);
        }
        let message = match &file.change {
            FileChange::Delete { .. } => {
                "The file has unsaved text in the editor, which goes with it; history keeps that text."
            }
            _ if tracked.replaces_unsaved_text => {
                "This change replaces some unsaved text in the editor; history keeps that text. The rest is saved with it."
            }
            _ => "The file has unsaved text in the editor, which is kept, and saved with this change.",
        };
        let warning = Warning { code: WarningCode::UnsavedChanges, message: message.to_owned(), line: None };
        file.facts.notes.warnings.push(warning);
    }
    if tree.context.origin.undoes.is_none() && file.is_editable() {
        let warnings = content::warnings(&file.facts.place.name, &file.base, &file.proposed(), &file.hunks);
        file.facts.notes.warnings.extend(warnings);
    }
    concerns::add(tree.context, &mut file)?;
    Ok(file)
}
