//! What an agent's own tool has made of each path of an approved set.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use writegate_text::notebook;
use writegate_text::outcome::Refusal;
use writegate_text::text;

use super::paths::{PathChange, by_path};
use super::progress::{self, Progress, holds};
use crate::change::{Content, Kind, Mode, Origin, Version};
use crate::guard::{CheckedPath, Pass};
use crate::ledger::{Entry, Ledger};
use crate::store::{self, NewFile, Step, Stored};

/// Claude Code's tool for a cell, which lays the whole notebook out afresh and clears that cell's outputs.
const CELL_TOOL: &str = "NotebookEdit";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentsResult {
    /// It lacks the approved change.
    Old,
    New,
    NewInOtherForm,
    /// It has the approved change, and others.
    NewAndMore,
    /// It holds only the start of the new bytes, as after a write to a full disk.
    CutShort,
    Other,
}

impl AgentsResult {
    pub fn has_approved_change(self) -> bool {
        matches!(self, Self::New | Self::NewInOtherForm | Self::NewAndMore)
    }
}

pub struct AgentsPath {
    pub path: CheckedPath,
    pub progress: AgentsResult,
    now: Option<Stored>,
    /// The approved mode of a file that moves here. An agent moves a file by writing a new one, which loses the mode.
    moved_mode: Option<Mode>,
    /// The approved content, if the path has it in another form.
    approved: Option<Content>,
}

/// Whether two texts differ only as agents' tools make them: in their line ends, a BOM or the newlines at the end.
pub fn is_same_text(one: &str, other: &str) -> bool {
    let plain =
        |text: &str| text::normalize(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned());
    plain(one) == plain(other)
}

/// Compares each path of the entry with the disk. `has_just_written` is true if the agent reports that its tool has
/// just run.
pub fn find(ledger: &Ledger, pass: &Pass, entry: &Entry, has_just_written: bool) -> Result<Vec<AgentsPath>, Refusal> {
    let mut found = compare_hashes(ledger, pass, entry)?;
    // Usually the agent has written the very bytes, and no text has to be read from history.
    if found.values().any(|it| it.progress != AgentsResult::New) {
        let changes: Vec<_> = ledger.accepted_changes(entry, pass).collect::<Result<_, _>>()?;
        let later = later_in_batch(ledger, pass, &entry.record.origin)?;
        let tool_just_run = has_just_written.then_some(entry.record.origin.tool.as_str());
        for (real, change) in by_path(changes.iter().map(|(change, _)| (change, false))) {
            let Some(it) = found.get_mut(real).filter(|it| it.progress != AgentsResult::New) else { continue };
            let later = later.get(real).map_or(&[][..], Vec::as_slice);
            it.progress = it.compare_texts(&change, later, tool_just_run);
            if it.progress == AgentsResult::NewInOtherForm {
                it.approved = change.new.map(|new| new.state.content.clone());
            }
        }
    }
    Ok(found.into_values().collect())
}

/// Reads each path. It is `New` if it is exactly as approved, and else `Other`. Empty folders are left out.
fn compare_hashes<'a>(
    ledger: &Ledger,
    pass: &Pass,
    entry: &'a Entry,
) -> Result<BTreeMap<&'a Path, AgentsPath>, Refusal> {
    entry.stop_at_links(pass);
    // The file that is to end up at each path, if any.
    let mut wanted = BTreeMap::new();
    for ((_, file), written) in entry.accepted().zip(ledger.written_files(entry)?) {
        if let Some(requested) = &file.facts.requested {
            pass.check_entry(requested)?;
        }
        if file.old.iter().chain(&file.new).all(|form| form.kind != Kind::Folder) {
            wanted.entry(file.old_place().path.as_path()).or_insert(None);
            if file.new.is_some() {
                wanted.insert(file.facts.place.path.as_path(), Some((file, written)));
            }
        }
    }
    let mut found = BTreeMap::new();
    for (real, new) in wanted {
        let path = pass.check_entry(real)?;
        let now = store::read(&path, u64::MAX)?;
        let moved = new.as_ref().filter(|(file, _)| file.old.is_some() && file.old_place().path != path.target().real);
        let moved_mode = moved.and_then(|(file, _)| Some(file.new.as_ref()?.mode));
        let is_new = match (&now, &new) {
            (Some(now), Some((_, written))) => {
                moved_mode.is_none_or(|mode| now.mode == mode) && written.has_content(now.kind, &now.bytes)
            }
            (now, new) => now.is_none() && new.is_none(),
        };
        let progress = if is_new { AgentsResult::New } else { AgentsResult::Other };
        found.insert(real, AgentsPath { path, progress, now, moved_mode, approved: None });
    }
    Ok(found)
}

/// What the calls that follow this one in its batch are to leave at each path.
fn later_in_batch(ledger: &Ledger, pass: &Pass, origin: &Origin) -> Result<BTreeMap<PathBuf, Vec<Content>>, Refusal> {
    let mut later: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for record in ledger.awaiting_agent(&origin.caller.id)? {
        if !record.origin.is_in_batch_of(origin) || record.origin.time <= origin.time {
            continue;
        }
        let set = ledger.change_set(&ledger.with_files(record)?, pass)?;
        for new in set.accepted().filter_map(|(_, file)| file.change.new_version()) {
            later.entry(new.place.path.clone()).or_default().push(new.state.content.clone());
        }
    }
    Ok(later)
}

impl AgentsPath {
    /// The step that gives the file its approved bytes and mode, if it has the approved text.
    pub(crate) fn correction(&self, temporary: String) -> Option<Step<'_>> {
        let (now, bytes) = (self.now.as_ref()?, self.approved.as_ref()?.bytes());
        let (mode, source) = (self.moved_mode.unwrap_or(now.mode), Some((&self.path, now)));
        let after = NewFile { kind: now.kind, bytes, mode, attributes: None, source, is_at_tail: false };
        Some(Step { path: &self.path, temporary, before: Some(now), after: Some(after) })
    }

    /// For a path that is not exactly as approved. `later` has the texts that the agent's next calls will write there.
    fn compare_texts(&self, change: &PathChange, later: &[Content], tool_just_run: Option<&str>) -> AgentsResult {
        let PathChange { old, new, .. } = *change;
        if holds(self.now.as_ref(), old) {
            return AgentsResult::Old;
        }
        let Some(Content::Text(now)) = self.now.as_ref().map(|now| Content::of(now.kind, &now.bytes, None)) else {
            return AgentsResult::Other;
        };
        let now = &now.text.lf;
        let has_text = |content: &Content| content.text().is_some_and(|file| is_same_text(now, &file.text.lf));
        let has_new_text = new.is_some_and(|new| has_text(&new.state.content));
        // Only right after the tool's run is it certain that the tool cleared the outputs, and not a person.
        let has_new_cells = || new.is_some_and(|new| notebook::have_same_cells(now, &new.state.content.shown_text()));
        let is_start = |(now, new): (&Stored, &Version)| new.state.content.bytes().starts_with(&now.bytes);
        // Line ends and the BOM are put right after the batch's last call.
        if later.iter().any(has_text) || (has_new_text && !later.is_empty()) {
            AgentsResult::New
        } else if has_new_text || (tool_just_run == Some(CELL_TOOL) && has_new_cells()) {
            AgentsResult::NewInOtherForm
        } else if old.is_some() && self.now.as_ref().zip(new).is_some_and(is_start) {
            AgentsResult::CutShort
        } else {
            match progress::progress(change, self.now.as_ref()) {
                Progress::NewAndEdited => AgentsResult::NewAndMore,
                Progress::OldAndEdited if tool_just_run.is_none() => AgentsResult::Old,
                _ if new.is_none() && tool_just_run.is_none() => AgentsResult::Old,
                _ => AgentsResult::Other,
            }
        }
    }
}
