//! A notebook as a reviewer sees it: each cell's source under a `# %%` line.

use std::collections::HashMap;

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::align::{Shown, align};
use super::parse::{Cell, CellKind, Notebook};
use super::render::Wanted;
use crate::text::{normalize, printable};

const MARKER: &str = "# %%";
/// A new notebook's metadata and new cells' ids are given in a note, so they must be short.
const MAX_NOTED_BYTES: usize = 600;
/// What the format gives a cell beside its kind, id and source.
const CELL_FIELDS: [&str; 4] = ["metadata", "outputs", "execution_count", "attachments"];

/// Both sides of a review.
#[derive(Debug, PartialEq, Eq)]
pub struct View {
    pub base: String,
    pub proposed: String,
    /// For the person.
    pub note: String,
}

impl View {
    /// `None` if the cells would hide a part of the change, which must then be reviewed as JSON.
    pub fn of(base: &str, proposed: &str) -> Option<Self> {
        let new = Notebook::parse(proposed).ok().filter(|new| !new.repeats_a_key)?;
        let new_cells = shown_cells(&new);
        let mut note = "The notebook is shown as its cells' source. Each `# %%` line starts a cell.".to_owned();
        if base.is_empty() {
            let metadata = serde_json::to_string(&new.rest).ok()?;
            if metadata.len() > MAX_NOTED_BYTES || !new.cells.iter().all(|cell| is_plain(cell, None)) {
                return None;
            }
            note += &note_on_ids(new.cells.iter())?;
            note += &format!(" The rest of it is {}", printable(&metadata));
            return Some(Self { base: String::new(), proposed: join(&new_cells), note });
        }
        let old = Notebook::parse(base).ok().filter(|old| !old.repeats_a_key)?;
        let old_cells = shown_cells(&old);
        if old.rest != new.rest || old_cells == new_cells {
            return None;
        }
        let same_ids = same_ids(&old, &new);
        let origins = align(&old_cells, &new_cells, &same_ids);
        if same_ids.iter().any(|&(to, from)| origins[to] != Some(from)) {
            return None;
        }
        let (mut added, mut clears_outputs) = (Vec::new(), false);
        for (cell, from) in new.cells.iter().zip(origins) {
            let from = from.map(|index| &old.cells[index]);
            if !is_plain(cell, from) {
                return None;
            }
            match from {
                Some(from) => clears_outputs |= from.rest != cell.rest && !from.rest.values().all(is_empty),
                None => added.push(cell),
            }
        }
        if clears_outputs {
            note += " Some cells lose their outputs or metadata.";
        }
        note += &note_on_ids(added.into_iter())?;
        Some(Self { base: join(&old_cells), proposed: join(&new_cells), note })
    }
}

/// Whether the cell gains nothing that its source doesn't show. `from` is the cell that it was.
fn is_plain(cell: &Cell, from: Option<&Cell>) -> bool {
    let has_returns = |cell: &Cell| cell.source.contains('\r');
    if from.is_some_and(|from| from.id != cell.id) || has_returns(cell) != from.is_some_and(has_returns) {
        return false;
    }
    if from.is_some_and(|from| from.rest == cell.rest) {
        return true;
    }
    let keeps_metadata = from.is_some_and(|from| from.rest.get("metadata") == cell.rest.get("metadata"));
    cell.rest.iter().all(|(key, value)| {
        (CELL_FIELDS.contains(&key.as_str()) && is_empty(value)) || (key == "metadata" && keeps_metadata)
    })
}

/// Lists the ids of new cells, but for random ones as Jupyter makes them. `None` if they are too long for a note.
fn note_on_ids<'a>(added: impl Iterator<Item = &'a Cell>) -> Option<String> {
    let is_random = |id: &str| matches!(id.len(), 8 | 36) && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let ids: Vec<_> = added.filter_map(|cell| cell.id.as_deref()).filter(|id| !is_random(id)).collect();
    if ids.is_empty() {
        return Some(String::new());
    }
    let list = serde_json::to_string(&ids).ok()?;
    (list.len() <= MAX_NOTED_BYTES).then(|| format!(" New cells have the ids {}.", printable(&list)))
}

/// The notebook with the cells of an edited view. `None` if `notebook` is not one.
pub fn with_cells(notebook: &str, view: &str) -> Option<String> {
    let notebook = Notebook::parse(notebook).ok()?;
    let (old, new) = (shown_cells(&notebook), split(view));
    let mut wanted = Vec::new();
    for (cell, from) in new.iter().zip(align(&old, &new, &[])) {
        // A cell that the person left alone keeps its own line ends.
        let source = match from {
            Some(index) if old[index].1 == cell.1 => &notebook.cells[index].source,
            _ => &cell.1,
        };
        wanted.push(Wanted { from, kind: cell.0, source });
    }
    Some(notebook.render(&wanted))
}

/// Whether both are notebooks whose cells have the same kinds and sources.
pub fn have_same_cells(one: &str, other: &str) -> bool {
    match (Notebook::parse(one), Notebook::parse(other)) {
        (Ok(one), Ok(other)) => shown_cells(&one) == shown_cells(&other),
        _ => false,
    }
}

fn shown_cells(notebook: &Notebook) -> Vec<Shown> {
    notebook.cells.iter().map(|cell| (cell.kind, normalize(cell.source.clone()))).collect()
}

fn is_empty(value: &Value) -> bool {
    [Value::Null, json!([]), json!({})].contains(value)
}

fn marker(kind: CellKind) -> String {
    if kind == CellKind::Code { MARKER.to_owned() } else { format!("{MARKER} [{kind}]") }
}

/// A line of source such as `# %%` is shown with one more `#`, so that it starts no cell.
fn looks_like_marker(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(" %%")
}

fn join(cells: &[Shown]) -> String {
    let mut view = String::new();
    for (kind, source) in cells {
        view.extend([&marker(*kind), "\n"]);
        for line in source.split('\n') {
            view.extend([if looks_like_marker(line) { "#" } else { "" }, line, "\n"]);
        }
    }
    view
}

/// Text above the first marker becomes a cell of code.
fn split(view: &str) -> Vec<Shown> {
    let mut cells: Vec<(CellKind, Vec<&str>)> = Vec::new();
    for line in view.split_terminator('\n') {
        if let Some(kind) = CellKind::iter().find(|kind| line.trim_end() == marker(*kind)) {
            cells.push((kind, Vec::new()));
            continue;
        }
        let line = line.strip_prefix('#').filter(|rest| looks_like_marker(rest)).unwrap_or(line);
        match cells.last_mut() {
            Some((_, lines)) => lines.push(line),
            None if line.trim().is_empty() => {}
            None => cells.push((CellKind::Code, vec![line])),
        }
    }
    cells.into_iter().map(|(kind, lines)| (kind, lines.join("\n"))).collect()
}

/// The indices, new and old, of the cells that have the same id.
fn same_ids(old: &Notebook, new: &Notebook) -> Vec<(usize, usize)> {
    let by_id: HashMap<_, _> =
        old.cells.iter().zip(0..).filter_map(|(cell, at)| Some((cell.id.as_ref()?, at))).collect();
    new.cells.iter().zip(0..).filter_map(|(cell, at)| Some((at, *by_id.get(cell.id.as_ref()?)?))).collect()
}
