//! Replaces, inserts or deletes one cell.

use std::collections::HashSet;

use super::parse::{CellKind, Notebook};
use super::render::Wanted;
use crate::outcome::{Reason, Refusal};
use crate::text::printable;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct CellEdit {
    /// A cell's id, or `cell-N` for the one at index N. An insertion goes after it, or with none, first.
    pub cell: Option<String>,
    pub change: CellChange,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub enum CellChange {
    /// The cell keeps its outputs, unless its kind changes.
    Replace {
        source: String,
        kind: Option<CellKind>,
    },
    Insert {
        source: String,
        kind: CellKind,
    },
    Delete,
}

/// The text of the notebook called `name`, with the edit made.
pub fn edit(name: &str, text: &str, edit: &CellEdit) -> Result<String, Refusal> {
    let notebook = Notebook::parse(text).map_err(|problem| {
        Refusal::new(Reason::NoMatch, format!("{name} is not a notebook: {problem}."), "Repair the file first.")
    })?;
    let Some(index) = edit.index(&notebook) else {
        let cell = printable(edit.cell.as_deref().unwrap_or_default());
        let advice = "Read the notebook again, and give one of its cell ids.";
        return Err(Refusal::new(Reason::NoMatch, format!("{name} has no cell \"{cell}\"."), advice));
    };
    let mut cells = Vec::new();
    for (from, cell) in notebook.cells.iter().enumerate() {
        cells.push(Wanted { from: Some(from), kind: cell.kind, source: &cell.source });
    }
    match &edit.change {
        CellChange::Replace { source, kind } => {
            cells[index] = Wanted { from: Some(index), kind: kind.unwrap_or(cells[index].kind), source };
        }
        CellChange::Insert { source, kind } => cells.insert(index, Wanted { from: None, kind: *kind, source }),
        CellChange::Delete => drop(cells.remove(index)),
    }
    Ok(notebook.render(&cells))
}

/// The source in `new` of the cell that this edit of `old` replaces or inserts.
pub fn source_after(old: &str, edit: &CellEdit, new: &str) -> Option<String> {
    let index = edit.index(&Notebook::parse(old).ok()?)?;
    Some(Notebook::parse(new).ok()?.cells.get(index)?.source.clone())
}

/// The id of the first cell that only `new` has.
pub fn added_cell_id(old: &str, new: &str) -> Option<String> {
    let old_ids: HashSet<_> = Notebook::parse(old).ok()?.cells.into_iter().filter_map(|cell| cell.id).collect();
    Notebook::parse(new).ok()?.cells.into_iter().filter_map(|cell| cell.id).find(|id| !old_ids.contains(id))
}

impl CellEdit {
    /// Where the changed or new cell is.
    fn index(&self, notebook: &Notebook) -> Option<usize> {
        let is_insertion = matches!(self.change, CellChange::Insert { .. });
        let Some(name) = &self.cell else { return is_insertion.then_some(0) };
        let index = match notebook.cells.iter().position(|cell| cell.id.as_ref() == Some(name)) {
            Some(index) => index,
            None => name.strip_prefix("cell-")?.parse().ok()?,
        };
        (index < notebook.cells.len()).then(|| index + usize::from(is_insertion))
    }
}
