//! The rule that keeps Kilo and opencode from writing when the plugin has not loaded.

use serde_json::{Value, json};

use super::json::Json;

/// It matches every path, as `*` does, but is nobody's own rule. The plugin takes it out of the config in memory.
const PATTERN: &str = "***";
pub const RULE: &[&str] = &["permission", "edit", PATTERN];

/// The last matching rule wins, so this one goes after the person's, which stay.
pub fn add(json: &mut Json) -> Result<(), String> {
    for path in [&RULE[..1], &RULE[..2]] {
        if let Some(for_all @ Value::String(_)) = json.get(path) {
            json.set(path, json!({ "*": for_all }))?;
        }
    }
    json.set(RULE, json!("deny"))?;
    json.move_last(RULE);
    if denies_edits(json, &[]) != Some(true) {
        json.move_last(&RULE[..2]);
    }
    Ok(())
}

/// Whether the rules under these keys deny every write. `None` if they say nothing of writes.
pub fn denies_edits(json: &Json, under: &[&str]) -> Option<bool> {
    let mut path = [under, &["permission"]].concat();
    let matches = |key: &String| globset::Glob::new(key).is_ok_and(|glob| glob.compile_matcher().is_match("edit"));
    let tool = json.keys(&path).into_iter().rfind(matches);
    path.extend(tool.as_deref());
    let rule = json.get(&path)?;
    if rule.is_string() {
        return Some(rule == "deny");
    }
    tool.as_ref()?;
    for pattern in json.keys(&path).iter().rev() {
        if rule[pattern] != "deny" {
            return Some(false);
        }
        if pattern.chars().all(|c| c == '*') {
            return Some(true);
        }
    }
    None
}

/// Whether the person's own rule denies every write even with the plugin loaded.
pub fn denies_edits_anyway(json: &Json) -> bool {
    json.get(&RULE[..2]).is_some_and(|rule| rule == "deny" || rule == json!({"*": "deny", PATTERN: "deny"}))
}
