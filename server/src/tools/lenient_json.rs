//! Reads an object or a list that was sent as a string of JSON, as models and their APIs often do.

use serde_json::Value;

/// Replaces a string that holds an object or a list with that value. Anything else is left as it is.
pub fn unwrap_string(value: &mut Value) {
    let Some(json) = value.as_str() else { return };
    if !json.trim_start().starts_with(['{', '[']) {
        return;
    }
    if let Ok(parsed) = serde_json::from_str(&escape_control_characters(json)) {
        *value = parsed;
    }
}

/// JSON forbids a raw line break or tab inside a string, but it can mean only one thing.
fn escape_control_characters(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    let mut is_in_string = false;
    let mut follows_backslash = false;
    for character in json.chars() {
        match character {
            '\n' if is_in_string && !follows_backslash => escaped.push_str("\\n"),
            '\r' if is_in_string && !follows_backslash => escaped.push_str("\\r"),
            '\t' if is_in_string && !follows_backslash => escaped.push_str("\\t"),
            _ => escaped.push(character),
        }
        if character == '"' && !follows_backslash {
            is_in_string = !is_in_string;
        }
        follows_backslash = character == '\\' && !follows_backslash;
    }
    escaped
}
