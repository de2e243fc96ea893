//! Finds a notebook's cells in its JSON.

use std::collections::HashSet;
use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Map, Value};

use crate::text::python_json;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::EnumIter, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum CellKind {
    Code,
    Markdown,
    Raw,
}

pub struct Notebook<'a> {
    pub text: &'a str,
    /// One level. `None` if the notebook is on one line.
    pub indent: Option<&'a str>,
    pub cells: Vec<Cell>,
    /// Between the brackets of `cells`.
    pub list: Range<usize>,
    /// Every field but `cells`.
    pub rest: Map<String, Value>,
    /// Whether an object has a key twice. Only the last value is read, so the others would go unseen.
    pub repeats_a_key: bool,
}

pub struct Cell {
    pub kind: CellKind,
    pub id: Option<String>,
    pub source: String,
    pub bytes: Range<usize>,
    pub source_bytes: Range<usize>,
    /// Its metadata, outputs and the like.
    pub rest: Map<String, Value>,
}

impl<'a> Notebook<'a> {
    /// The error completes "It is not a notebook: …".
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let (json, masks) = python_json::masked(text);
        let mut rest: Map<String, Value> = serde_json::from_str(&json)
            .map_err(|error| format!("its JSON is wrong at line {}, column {}", error.line(), error.column()))?;
        let tree = jsonc_parser::parse_to_ast(&json, &CollectOptions::default(), &ParseOptions::default());
        let root = tree.ok().and_then(|tree| tree.value);
        let list = root.as_ref().and_then(|root| only_field(root, "cells")?.as_array());
        let (Some(list), Some(Value::Array(values))) = (list, rest.remove("cells")) else {
            return Err("it has no list of cells".to_owned());
        };
        let mut cells = Vec::new();
        for (index, (node, value)) in list.elements.iter().zip(values).enumerate() {
            // These are shown, or written afresh, so they must be read exactly.
            let mut exact = ["source", "metadata", "id"].into_iter().filter_map(|key| only_field(node, key));
            let first_mask = |from: usize| masks.get(masks.partition_point(|&at| at < from));
            if exact.any(|field| first_mask(field.start()).is_some_and(|&at| at < field.end())) {
                return Err(format!("cell {index} has NaN or a lone surrogate outside its outputs"));
            }
            let cell = Cell::parse(node, value);
            cells.push(cell.ok_or_else(|| format!("cell {index} has no known type, or no source"))?);
        }
        let repeats_a_key = root.as_ref().is_some_and(repeats_a_key);
        let before_first_key = &text[text.find('{').unwrap_or(0)..text.find('"').unwrap_or(text.len())];
        let indent = before_first_key.rsplit_once('\n').map(|(_, indent)| indent);
        Ok(Self { text, indent, cells, list: list.start() + 1..list.end() - 1, rest, repeats_a_key })
    }

    /// Cells have ids from format 4.5 on, and must not have them before.
    pub fn has_cell_ids(&self) -> bool {
        let number = |key| self.rest.get(key).and_then(Value::as_u64);
        (number("nbformat"), number("nbformat_minor")) >= (Some(4), Some(5))
    }
}

impl Cell {
    fn parse(node: &ast::Value, value: Value) -> Option<Self> {
        let Value::Object(mut rest) = value else { return None };
        let kind = rest.remove("cell_type")?.as_str()?.parse().ok()?;
        let id = rest.get("id").and_then(Value::as_str).map(str::to_owned);
        if id.is_some() {
            rest.remove("id");
        }
        let source = match rest.remove("source")? {
            Value::String(source) => source,
            Value::Array(lines) => lines.iter().map(Value::as_str).collect::<Option<_>>()?,
            _ => return None,
        };
        let source_node = only_field(node, "source")?;
        let (bytes, source_bytes) = (node.start()..node.end(), source_node.start()..source_node.end());
        Some(Self { kind, id, source, bytes, source_bytes, rest })
    }
}

fn repeats_a_key(node: &ast::Value) -> bool {
    match node {
        ast::Value::Array(array) => array.elements.iter().any(repeats_a_key),
        ast::Value::Object(object) => {
            let mut keys = HashSet::new();
            object.properties.iter().any(|field| !keys.insert(field.name.as_str()) || repeats_a_key(&field.value))
        }
        _ => false,
    }
}

/// `None` if the key occurs twice, since programs differ on which counts.
fn only_field<'a, 'b>(node: &'b ast::Value<'a>, key: &str) -> Option<&'b ast::Value<'a>> {
    let mut fields = node.as_object()?.properties.iter().filter(|field| field.name.as_str() == key);
    let first = fields.next()?;
    fields.next().is_none().then_some(&first.value)
}
