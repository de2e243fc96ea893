//! The parameters' names: which tool has which, and what other agents' tools call them.

use super::call::Tool;

/// Each name, and the other names that mean the same.
const ALIASES: &[(&str, &[&str])] = &[
    ("path", &["file_path", "file", "file_name", "target_file", "absolute_path", "relative_path"]),
    ("content", &["contents", "file_text", "file_content", "file_contents", "code_content", "text"]),
    ("edits", &["edit", "replacements"]),
    ("old_string", &["old_str", "old_text", "old", "search", "find"]),
    ("new_string", &["new_str", "new_text", "new", "replace", "replacement"]),
    ("replace_all", &["allow_multiple", "all_occurrences"]),
    ("changes", &["files"]),
    ("move_to", &["new_path", "rename_to", "destination"]),
    ("patch", &["patch_text", "diff", "input", "command"]),
    ("review_id", &["id"]),
];

/// Remarks for the reader, which change nothing about a write. The first that is given becomes the summary.
pub const NOTES: &str = "summary description reason explanation instruction instructions justification rationale \
    purpose intent title message commit_message comment note notes thought";

/// What a protocol or an agent adds to every call for its own use: MCP, LSP, Cline and Gemini CLI.
pub const ADDED_BY_CLIENTS: &[&str] = &["_meta", "work_done_token", "task_progress", "wait_for_previous"];

pub const OF_AN_EDIT: &[&str] = &["old_string", "new_string", "replace_all"];

pub const OF_A_CHANGE: &[&str] =
    &["path", "content", "edits", "move_to", "executable", "delete", "verbatim", "encoding"];

pub fn of_tool(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::WriteToFile => &["path", "content", "line_count", "model", "verbatim", "encoding", "summary"],
        Tool::FileWrite => &["path", "content", "append", "confirm", "encoding", "summary"],
        Tool::EditFile => &["path", "edits", "encoding", "summary"],
        Tool::ChangeFiles => &["changes", "summary"],
        Tool::ApplyPatch => &["patch", "encoding", "summary"],
        Tool::AwaitReview => &["review_id"],
    }
}

/// Whether a key that was sent stands for the parameter `name`. `filePath` and `File-Path` both mean `path`.
pub fn means(key: &str, name: &str) -> bool {
    let aliases = ALIASES.iter().filter(|(known, _)| *known == name).flat_map(|(_, aliases)| *aliases);
    [&name].into_iter().chain(aliases).any(|name| letters(key).eq(letters(name)))
}

fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(|byte| !matches!(byte, b'_' | b'-' | b' ')).map(|byte| byte.to_ascii_lowercase())
}

/// Where a parameter belongs, for a call that has it in the wrong place.
pub fn owner_of(key: &str) -> Option<String> {
    let has_key = |names: &[&str]| names.iter().any(|name| means(key, name));
    match <Tool as strum::IntoEnumIterator>::iter().find(|&tool| has_key(of_tool(tool))) {
        Some(tool) => Some(tool.to_string()),
        None if has_key(OF_AN_EDIT) => Some("an item of edit_file's edits".to_owned()),
        None if has_key(OF_A_CHANGE) => Some("an item of change_files' changes".to_owned()),
        None => None,
    }
}
