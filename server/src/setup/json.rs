//! Edits JSON with comments in place, and notes how to take each edit back.

use std::iter;
use std::ops::Range;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The most that any agent accepts: comments and trailing commas.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Json {
    root: CstRootNode,
    pub undo: Vec<Undo>,
}

/// How to take back one edit at a path of keys. None touches what the person has changed since.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Undo {
    /// Put back the source text that `wrote` replaced, or remove the key if it was new.
    Restore { path: Vec<String>, wrote: Value, was: Option<String> },
    /// Remove a new object or list, if it is empty again.
    Prune { path: Vec<String> },
    /// Remove an item that was added to a list.
    Pull { path: Vec<String>, item: String },
    /// Put a key back before the one that followed it.
    MoveBefore { path: Vec<String>, next: String },
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, String> {
        let root = CstRootNode::parse(text, &JSONC).map_err(|error| {
            format!("line {}, column {}: {}", error.line_display(), error.column_display(), error.kind())
        })?;
        if root.value().is_some() && root.object_value().is_none() {
            return Err("it must hold one JSON object".to_owned());
        }
        Ok(Self { root, undo: Vec::new() })
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    pub fn get(&self, path: &[&str]) -> Option<Value> {
        self.node(path)?.to_serde_value()
    }

    /// An object's keys, in the file's order.
    pub fn keys(&self, path: &[&str]) -> Vec<String> {
        let properties = self.object(path).map(|object| object.properties()).unwrap_or_default();
        properties.iter().filter_map(CstObjectProp::decoded_name).collect()
    }

    /// The last place at which a list has this item.
    pub fn position(&self, path: &[&str], item: &str) -> Option<usize> {
        self.items(path).iter().rposition(|element| element.to_serde_value().is_some_and(|value| value == item))
    }

    pub fn set(&mut self, path: &[&str], value: Value) -> Result<(), String> {
        if self.get(path).as_ref() == Some(&value) {
            return Ok(());
        }
        let was = self.node(path).map(|node| node.to_string());
        match self.property(path) {
            Some(property) => property.set_value(input(&value)),
            None => self.append(path, input(&value))?,
        }
        self.undo.push(Undo::Restore { path: owned(path), wrote: value, was });
        Ok(())
    }

    pub fn remove(&mut self, path: &[&str]) {
        while let Some(property) = self.property(path) {
            self.cut(property.into());
        }
    }

    /// Adds an item to a list that lacks it.
    pub fn push(&mut self, path: &[&str], item: &str) -> Result<(), String> {
        if self.position(path, item).is_none() {
            self.append_item(path, &item.into())?;
            self.undo.push(Undo::Pull { path: owned(path), item: item.to_owned() });
        }
        Ok(())
    }

    pub fn pull(&mut self, path: &[&str], item: &str) {
        if let Some(index) = self.position(path, item) {
            self.remove_item(path, index);
        }
    }

    /// This, `replace_item` and `remove_item` note no `Undo`, except for a list that this one has to make.
    pub fn append_item(&mut self, path: &[&str], item: &Value) -> Result<(), String> {
        let node = self.node_or_new(path, CstInputValue::Array(Vec::new()))?;
        node.as_array().ok_or_else(|| format!("\"{}\" must be a list", path.join(".")))?.append(input(item));
        Ok(())
    }

    pub fn replace_item(&mut self, path: &[&str], index: usize, item: &Value) {
        if let Some(old) = self.items(path).get(index).and_then(CstNode::as_object)
            && old.to_serde_value().as_ref() != Some(item)
        {
            old.replace_with(input(item));
        }
    }

    pub fn remove_item(&mut self, path: &[&str], index: usize) {
        if let Some(item) = self.items(path).into_iter().nth(index) {
            self.cut(item);
        }
    }

    /// Makes a key the last of its object.
    pub fn move_last(&mut self, path: &[&str]) {
        if let Some(next) = self.property(path).and_then(|property| property.next_property()?.decoded_name()) {
            self.move_before(path, None);
            self.undo.push(Undo::MoveBefore { path: owned(path), next });
        }
    }

    pub fn take_back(&mut self, undo: &Undo) {
        let (Undo::Restore { path, .. }
        | Undo::Prune { path }
        | Undo::Pull { path, .. }
        | Undo::MoveBefore { path, .. }) = undo;
        let path: Vec<_> = path.iter().map(String::as_str).collect();
        let Some((property, node)) = self.property(&path).zip(self.node(&path)) else { return };
        match undo {
            Undo::Restore { wrote, .. } if node.to_serde_value().as_ref() != Some(wrote) => {}
            // A number is the one kind of value that the tree takes as source text, so comments come back too.
            Undo::Restore { was: Some(source), .. } => property.set_value(CstInputValue::Number(source.clone())),
            Undo::Restore { was: None, .. } => self.cut(property.into()),
            Undo::Prune { .. } if matches!(squeezed(&node.to_string()).as_str(), "{}" | "[]") => {
                self.cut(property.into())
            }
            Undo::Prune { .. } => {}
            Undo::Pull { item, .. } => self.pull(&path, item),
            Undo::MoveBefore { next, .. } => self.move_before(&path, Some(next)),
        }
    }

    /// Removes a key or an item. The tree's own removal also takes the comments on its line, which are the person's.
    fn cut(&mut self, node: CstNode) {
        let on_its_line = |sibling: &CstNode| sibling.is_comma() || (sibling.is_trivia() && !sibling.is_newline());
        let line = node.previous_siblings().take_while(on_its_line).chain(node.next_siblings().take_while(on_its_line));
        if line.filter(CstNode::is_comment).count() == 0 {
            return node.remove();
        }
        let before = node.previous_siblings().find(|sibling| !sibling.is_trivia()).filter(CstNode::is_comma);
        let mut ranges: Vec<_> =
            node.trailing_comma().map(Into::into).or(before).iter().chain([&node]).map(range).collect();
        ranges.sort_by_key(|range| range.start);
        let mut text = self.text();
        ranges.into_iter().rev().for_each(|range| text.replace_range(range, ""));
        self.root = CstRootNode::parse(&text, &JSONC).expect("JSON less one member and its comma is JSON");
    }

    fn move_before(&mut self, path: &[&str], next: Option<&String>) {
        let Some((&key, parent)) = path.split_last() else { return };
        let keys = self.keys(parent);
        let place = |name: Option<&String>| keys.iter().position(|key| Some(key) == name).unwrap_or(keys.len());
        if let Some(object) = self.object(parent) {
            object.sort_properties().by_key(|property| match property.decoded_name() {
                Some(name) if name == key => (place(next), 0),
                name => (place(name.as_ref()), 1),
            });
        }
    }

    /// In a list, a key is an index.
    fn node(&self, path: &[&str]) -> Option<CstNode> {
        let Some((&key, parent)) = path.split_last() else { return self.root.value() };
        let parent = self.node(parent)?;
        match parent.as_array() {
            Some(list) => list.elements().into_iter().nth(key.parse().ok()?),
            None => last_property(&parent.as_object()?, key)?.value(),
        }
    }

    fn items(&self, path: &[&str]) -> Vec<CstNode> {
        self.node(path).and_then(|node| node.as_array()).map(|list| list.elements()).unwrap_or_default()
    }

    fn object(&self, path: &[&str]) -> Option<CstObject> {
        self.node(path)?.as_object()
    }

    fn property(&self, path: &[&str]) -> Option<CstObjectProp> {
        let (&key, parent) = path.split_last()?;
        last_property(&self.object(parent)?, key)
    }

    fn node_or_new(&mut self, path: &[&str], empty: CstInputValue) -> Result<CstNode, String> {
        if self.node(path).is_none() {
            self.append(path, empty)?;
            self.undo.push(Undo::Prune { path: owned(path) });
        }
        self.node(path).ok_or_else(|| format!("\"{}\" has no value", path.join(".")))
    }

    fn append(&mut self, path: &[&str], value: CstInputValue) -> Result<(), String> {
        let Some((key, parent)) = path.split_last() else {
            self.root.set_value(value);
            return Ok(());
        };
        let object = self.node_or_new(parent, CstInputValue::Object(Vec::new()))?.as_object();
        object.ok_or_else(|| format!("\"{}\" must be an object", parent.join(".")))?.append(key, value);
        Ok(())
    }
}

/// Whether a text has no comment and no setting. Kilo and opencode add `$schema` to any config that they read.
pub fn is_bare(text: &str) -> bool {
    Json::parse(text).is_ok_and(|mut json| {
        json.remove(&["$schema"]);
        matches!(squeezed(&json.text()).as_str(), "" | "{}")
    })
}

/// Of two equal keys, agents take the last.
fn last_property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(key))
}

/// A node's bytes in the whole text.
fn range(node: &CstNode) -> Range<usize> {
    let outwards = iter::successors(Some(node.clone()), |node| node.parent().map(Into::into));
    let start =
        outwards.flat_map(|node| node.previous_siblings().collect::<Vec<_>>()).map(|node| node.to_string().len()).sum();
    start..start + node.to_string().len()
}

fn squeezed(source: &str) -> String {
    source.split_whitespace().collect()
}

fn owned(path: &[&str]) -> Vec<String> {
    path.iter().map(|&key| key.to_owned()).collect()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => CstInputValue::Object(map.iter().map(|(key, item)| (key.clone(), input(item))).collect()),
    }
}
