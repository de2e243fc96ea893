//! A notebook as a reviewer sees it: each cell's source under a `# %%` line.

use std::collections::HashMap;

use serde_json::Value;
use strum::IntoEnumIterator;

use super::parse::{Cell, CellKind, Notebook};
use super::render::Wanted;
use crate::text::{self, normalize, printable};

const MARKER: &str = "# %%";
/// A new notebook's metadata is given in a note, so it must be short.
const MAX_METADATA_BYTES: usize = 600;

/// Both sides of a review.
#[derive(Debug, PartialEq, Eq)]
pub struct View {
    pub base: String,
    pub proposed: String,
    /// For the person.
    pub note: String,
}

/// A cell's kind, and its source with `\n` line ends.
type Shown = (CellKind, String);

impl View {
    /// `None` if the cells would hide a part of the change, which must then be reviewed as JSON.
    pub fn of(base: &str, proposed: &str) -> Option<Self> {
        let new = Notebook::parse(proposed).ok()?;
        let new_cells = shown_cells(&new);
        let mut note = "The notebook is shown as its cells' source. Each `# %%` line starts a cell.".to_owned();
        if base.is_empty() {
            let metadata = serde_json::to_string(&new.rest).ok()?;
            if metadata.len() > MAX_METADATA_BYTES || !new.cells.iter().all(is_blank) {
                return None;
            }
            note += &format!(" The rest of it is {}", printable(&metadata));
            return Some(Self { base: String::new(), proposed: join(&new_cells), note });
        }
        let old = Notebook::parse(base).ok()?;
        let old_cells = shown_cells(&old);
        if old.rest != new.rest || old_cells == new_cells {
            return None;
        }
        let mut clears_outputs = false;
        for (cell, from) in new.cells.iter().zip(origins(&old, &new, &old_cells, &new_cells)) {
            let from = from.map(|index| &old.cells[index]);
            let keeps_metadata = from.is_some_and(|from| from.rest.get("metadata") == cell.rest.get("metadata"));
            if from.is_some_and(|from| from.rest == cell.rest) {
                continue;
            }
            if !cell.rest.iter().all(|(key, value)| is_empty(value) || (key == "metadata" && keeps_metadata)) {
                return None;
            }
            clears_outputs |= from.is_some_and(|from| !is_blank(from));
        }
        if clears_outputs {
            note += " Some cells lose their outputs or metadata.";
        }
        Some(Self { base: join(&old_cells), proposed: join(&new_cells), note })
    }
}

/// The notebook with the cells of an edited view. `None` if `notebook` is not one.
pub fn with_cells(notebook: &str, view: &str) -> Option<String> {
    let notebook = Notebook::parse(notebook).ok()?;
    let (old, new) = (shown_cells(&notebook), split(view));
    let mut wanted = Vec::new();
    for (cell, from) in new.iter().zip(align(&old, &new)) {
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

fn is_blank(cell: &Cell) -> bool {
    cell.rest.values().all(is_empty)
}

fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|map| map.is_empty())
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

/// For each new cell, the old one that it was: by id where it has one, else by its place.
fn origins(old: &Notebook, new: &Notebook, old_cells: &[Shown], new_cells: &[Shown]) -> Vec<Option<usize>> {
    let by_id: HashMap<_, _> =
        old.cells.iter().zip(0..).filter_map(|(cell, at)| Some((cell.id.as_ref()?, at))).collect();
    let mut origins = align(old_cells, new_cells);
    for (cell, origin) in new.cells.iter().zip(&mut origins) {
        if let Some(&index) = cell.id.as_ref().and_then(|id| by_id.get(id)) {
            *origin = Some(index);
        }
    }
    origins
}

/// For each new cell, the old one that it was. Equal cells are paired first, and those between them in order.
fn align(old: &[Shown], new: &[Shown]) -> Vec<Option<usize>> {
    let one_line_each = |cells: &[Shown]| cells.iter().map(|cell| format!("{cell:?}\n")).collect::<String>();
    let mut origins = Vec::new();
    let mut next_old = 0;
    for hunk in text::diff(&one_line_each(old), &one_line_each(new)) {
        origins.extend((next_old..hunk.old.lines.start).map(Some));
        let mut replaced = hunk.old.lines.clone();
        origins.extend(hunk.new.lines.map(|_| replaced.next()));
        next_old = hunk.old.lines.end;
    }
    origins.extend((next_old..old.len()).map(Some));
    origins
}
