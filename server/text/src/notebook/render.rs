//! Writes a notebook's text with other cells, laid out like those it has.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::parse::{Cell, CellKind, Notebook};

/// A cell of the new text.
pub struct Wanted<'a> {
    /// The index of the cell that it was.
    pub from: Option<usize>,
    pub kind: CellKind,
    pub source: &'a str,
}

impl Notebook<'_> {
    pub fn render(&self, wanted: &[Wanted]) -> String {
        let mut ids: HashSet<_> = self.cells.iter().filter_map(|cell| cell.id.clone()).collect();
        let mut text = self.text[..self.list.start].to_owned();
        for (position, new) in wanted.iter().enumerate() {
            text += &self.gap_before(position, new.from);
            text += &match new.from.map(|index| &self.cells[index]) {
                Some(old) if old.kind == new.kind => self.with_source(old, new.source),
                Some(old) => self.write(&new_cell(new, old.id.clone(), old.rest.get("metadata")), 2),
                None => {
                    let id = self.has_cell_ids().then(|| unused_id(new.source, &mut ids));
                    self.write(&new_cell(new, id, None), 2)
                }
            };
        }
        match self.cells.last() {
            _ if wanted.is_empty() => {}
            Some(last) => text += &self.text[last.bytes.end..self.list.end],
            None => text += &self.line_start(1),
        }
        text + &self.text[self.list.end..]
    }

    fn gap_before(&self, position: usize, from: Option<usize>) -> String {
        match (position, from, self.cells.first()) {
            (0, _, Some(first)) => self.text[self.list.start..first.bytes.start].to_owned(),
            (0, _, None) => self.line_start(2),
            (_, Some(index @ 1..), _) => {
                self.text[self.cells[index - 1].bytes.end..self.cells[index].bytes.start].into()
            }
            _ => format!(",{}", self.line_start(2)),
        }
    }

    fn with_source(&self, cell: &Cell, source: &str) -> String {
        if source == cell.source {
            return self.text[cell.bytes.clone()].to_owned();
        }
        let is_one_string = self.text[cell.source_bytes.clone()].starts_with('"');
        let source = self.write(&if is_one_string { json!(source) } else { lines(source) }, 3);
        let before = &self.text[cell.bytes.start..cell.source_bytes.start];
        format!("{before}{source}{}", &self.text[cell.source_bytes.end..cell.bytes.end])
    }

    fn line_start(&self, depth: usize) -> String {
        self.indent.map(|indent| format!("\n{}", indent.repeat(depth))).unwrap_or_default()
    }

    /// The value as it would stand at this depth.
    fn write(&self, value: &Value, depth: usize) -> String {
        let Some(indent) = self.indent else { return value.to_string() };
        let mut serializer = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(indent.as_bytes()));
        value.serialize(&mut serializer).expect("a value can be written to memory");
        String::from_utf8_lossy(&serializer.into_inner()).replace('\n', &self.line_start(depth))
    }
}

fn lines(source: &str) -> Value {
    source.split_inclusive('\n').collect()
}

fn new_cell(cell: &Wanted, id: Option<String>, metadata: Option<&Value>) -> Value {
    let metadata = metadata.cloned().unwrap_or_else(|| json!({}));
    let mut value = json!({"cell_type": cell.kind.to_string(), "metadata": metadata, "source": lines(cell.source)});
    if let Some(id) = id {
        value["id"] = id.into();
    }
    if cell.kind == CellKind::Code {
        value["execution_count"] = Value::Null;
        value["outputs"] = json!([]);
    }
    value
}

/// A new id for a cell. It is not random, so that the same edit always gives the same text.
fn unused_id(source: &str, ids: &mut HashSet<String>) -> String {
    let mut hash = blake3::Hasher::new().update(source.as_bytes()).update(&ids.len().to_le_bytes()).finalize();
    loop {
        let id = hash.to_hex()[..8].to_owned();
        if ids.insert(id.clone()) {
            return id;
        }
        hash = blake3::hash(hash.as_bytes());
    }
}
