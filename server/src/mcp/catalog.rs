//! The tools as a model is told of them.

use std::sync::Arc;

use rmcp::model::{self, JsonObject, ToolAnnotations, object};
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use writegate_text::tools::{Tool, parameter_names};

const INSTRUCTIONS: &str = "Make every file change with these tools, never with the shell: the user reviews each one as a diff, \
    and may edit it. Use edit_file to change part of a file, and write_to_file to create or rewrite one. Use change_files or \
    apply_patch for a change to several files, and to move or delete. After a rejection or a refusal, do not make the change another way.";

/// For an agent whose own write tools are gated.
const INSTRUCTIONS_BESIDE_OWN_TOOLS: &str = "Write and edit files with your own tools. To delete or move files or folders, or to make \
    a file executable, use change_files, never the shell: the user reviews each change. After a rejection or a refusal, do not make \
    the change another way.";

pub fn instructions(chosen: &[Tool]) -> &'static str {
    match chosen {
        [] => INSTRUCTIONS,
        [Tool::ChangeFiles] => INSTRUCTIONS_BESIDE_OWN_TOOLS,
        _ => {
            "The user reviews each change that these tools make. After a rejection or a refusal, do not make it another way."
        }
    }
}

/// All of them if none is chosen.
pub fn tools(chosen: &[Tool]) -> Vec<model::Tool> {
    let output = Arc::new(outcome_schema());
    let offered = Tool::iter().filter(|tool| chosen.is_empty() || chosen.contains(tool) || *tool == Tool::AwaitReview);
    offered.map(|tool| describe(tool).with_raw_output_schema(output.clone())).collect()
}

fn describe(tool: Tool) -> model::Tool {
    let (title, description, required) = match tool {
        Tool::WriteToFile => (
            "Write a whole file",
            "Create a file, or replace all of one. The user reviews the diff first, and may edit it. Send the complete text, \
             never a placeholder such as \"rest unchanged\". Folders are made as needed. To change part of a file, use edit_file.",
            json!(["path", "content", "line_count"]),
        ),
        Tool::FileWrite => (
            "Write or append by absolute path",
            "Append to a text file, or create or overwrite one by absolute path, with no clean-up. The user reviews the diff first. \
             Overwriting needs confirm: true; without it you get a preview, and nothing is written. For ordinary project files, \
             prefer edit_file and write_to_file.",
            json!(["path", "content"]),
        ),
        Tool::EditFile => (
            "Edit part of a file",
            "Change parts of an existing file by exact replacements, applied in order, all or nothing. The user reviews the diff \
             first, and may edit it. Put all your changes to one file in one call. To create a file, use write_to_file.",
            json!(["path", "edits"]),
        ),
        Tool::ChangeFiles => (
            "Change several files",
            "Create, edit, move and delete files and folders as one change, which the user reviews as a whole. Changes apply in \
             order. Each has content or edits, and/or move_to, and/or executable; or else delete.",
            json!(["changes"]),
        ),
        Tool::ApplyPatch => (
            "Apply a patch",
            "Apply a patch to one or more files, as one change that the user reviews as a whole. It may create, move and delete \
             files. Give each hunk about three lines of context.",
            json!(["patch"]),
        ),
        Tool::AwaitReview => (
            "Wait for a review",
            "Wait for the user's decision on a write that came back as pending, and get its outcome. Call it again while it is \
             still pending. It proposes nothing itself.",
            json!(["review_id"]),
        ),
    };
    let annotations = ToolAnnotations::new().open_world(false);
    let annotations = match tool {
        Tool::AwaitReview => annotations.read_only(true),
        _ => annotations.read_only(false).destructive(true).idempotent(tool == Tool::WriteToFile),
    };
    let input = object(object_schema(tool, parameter_names::of_tool(tool), required));
    model::Tool::new(tool.to_string(), description, input).with_title(title).with_annotations(annotations)
}

fn object_schema(tool: Tool, names: &[&str], required: Value) -> Value {
    let properties: Value = names.iter().map(|&name| (name, parameter_schema(tool, name))).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

fn parameter_schema(tool: Tool, name: &str) -> Value {
    let text = |description: &str| json!({"type": "string", "description": description});
    let flag = |description: &str| json!({"type": "boolean", "description": description});
    let list = |names, required| json!({"type": "array", "minItems": 1, "items": object_schema(tool, names, required)});
    match (name, tool) {
        ("path", Tool::FileWrite) => text("The file's absolute path."),
        ("path", _) => text("The file's path: absolute, or relative to the working directory."),
        ("content", Tool::WriteToFile) => text("The complete text of the file, with no code fence or line numbers."),
        ("content", Tool::FileWrite) => text("The text to write."),
        ("content", _) => text("The complete text of the file."),
        ("line_count", _) => {
            json!({"type": "integer", "minimum": 0, "description": "The number of lines in the complete file."})
        }
        ("model", _) => text("Your model's name."),
        ("verbatim", Tool::WriteToFile) => {
            flag("Write the content exactly as sent: no clean-up, and its own line ends, final newline and BOM.")
        }
        ("verbatim", _) => flag("Write the content exactly as sent."),
        ("append", _) => flag("Add the content to the end of the file. No newline is added for you."),
        ("confirm", _) => flag("Set to overwrite a file that exists."),
        ("edits", _) => list(parameter_names::OF_AN_EDIT, json!(["old_string", "new_string"])),
        ("old_string", _) => {
            text("The exact text to replace, spaces included. It must occur once, unless replace_all is set.")
        }
        ("new_string", _) => text("The text to put in its place, taken literally."),
        ("replace_all", _) => flag("Replace every occurrence."),
        ("changes", _) => list(parameter_names::OF_A_CHANGE, json!(["path"])),
        ("move_to", _) => text("The new path of the file or folder. Nothing may be there."),
        ("executable", _) => flag("Set or clear the executable bit."),
        ("delete", _) => flag("Delete the file, or the folder and all in it."),
        ("patch", _) => {
            text("A unified diff as git diff prints it, or the form from *** Begin Patch to *** End Patch.")
        }
        ("review_id", _) => text("The review_id of the pending outcome."),
        ("encoding", _) => {
            text("Only for a file that is not UTF-8 and has no BOM: a WHATWG label such as windows-1252.")
        }
        ("summary", _) => text("One line on why, shown to the user."),
        _ => unreachable!("the parameter {name} has no schema"),
    }
}

/// Only the fields that a program branches on. Some agents send the schema to their model with every request, once
/// for each tool.
fn outcome_schema() -> JsonObject {
    let text = json!({"type": "string"});
    object(json!({
        "type": "object",
        "properties": {"status": text, "message": text, "reason": text, "review_id": text},
        "required": ["status", "message"],
    }))
}
