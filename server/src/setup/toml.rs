//! Edits the server's table in Codex's TOML config in place.

use serde_json::Value;
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table, TableLike, value};

use super::SERVER;
use super::machine::{Launch, PASSED_ON};
use crate::text::line_at;

const SERVERS: &str = "mcp_servers";

pub fn register(text: &str, launch: &Launch) -> Result<String, String> {
    let mut document = parse(text)?;
    let mut new = Table::new();
    // At the very end, so that a comment there stays with the table above it.
    if document.get(SERVERS).is_none_or(|servers| servers.is_table() && servers.get(SERVER).is_none()) {
        let trailing = source(Some(document.trailing())).trim_end();
        let gap = if trailing.is_empty() { "" } else { "\n" };
        new.decor_mut().set_prefix(if text.trim().is_empty() { String::new() } else { format!("{trailing}{gap}\n") });
        new.set_position(Some(isize::MAX));
        document.set_trailing("");
    }
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(implicit.into());
    let new = if servers.is_table() { new.into() } else { value(InlineTable::new()) };
    let server = table(table(servers, SERVERS)?.entry(SERVER).or_insert(new), SERVER)?;

    set(server, "command", &launch.command);
    if server.get("args").and_then(Item::as_array).and_then(|args| args.get(0)?.as_str()) != Some("mcp") {
        server.insert("args", value(Array::from_iter(["mcp"])));
    }
    if server.get("enabled").and_then(Item::as_bool) == Some(false) {
        server.remove("enabled");
    }
    for name in PASSED_ON {
        if let Some(folder) = launch.variable(name) {
            set(table(server.entry("env").or_insert(value(InlineTable::new())), "env")?, name, folder);
        } else if let Some(env) = server.get_mut("env").and_then(Item::as_table_like_mut) {
            env.remove(name);
        }
    }
    Ok(document.to_string())
}

pub fn unregister(text: &str) -> Result<String, String> {
    let mut document = parse(text)?;
    let servers = document.get_mut(SERVERS).and_then(Item::as_table_like_mut);
    let Some(server) = servers.and_then(|servers| servers.remove(SERVER)) else { return Ok(text.to_owned()) };
    // The comments above a table leave with it, and they are the person's.
    let comments = source(server.as_table().and_then(|table| table.decor().prefix())).trim_end();
    if !comments.is_empty() {
        document.set_trailing(format!("{comments}\n{}", source(Some(document.trailing()))));
    }
    Ok(document.to_string())
}

/// The server's table, in JSON's terms.
pub fn entry(text: &str) -> Result<Option<Value>, String> {
    let document: toml::Table = toml::from_str(text).map_err(|error| problem(text, error.span(), error.message()))?;
    Ok(document.get(SERVERS).and_then(|servers| serde_json::to_value(servers.get(SERVER)?).ok()))
}

pub fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| problem(text, error.span(), error.message()))
}

fn problem(text: &str, span: Option<std::ops::Range<usize>>, message: &str) -> String {
    format!("line {}: {}", line_at(text, span.map_or(0, |span| span.start)), message.trim_end())
}

fn table<'a>(item: &'a mut Item, name: &str) -> Result<&'a mut dyn TableLike, String> {
    item.as_table_like_mut().ok_or_else(|| format!("\"{name}\" must be a table"))
}

fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) if old.as_str() == Some(text) => {}
        Some(old) => {
            let comments = old.decor().clone();
            *old = text.into();
            *old.decor_mut() = comments;
        }
        None => drop(table.insert(key, value(text))),
    }
}

fn source(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}
