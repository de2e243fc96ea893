//! Turns each tool's parameters into the steps of a proposal.

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::call::{Call, Tool};
use super::parameters::{Mistakes, Parameters, count, list, quoted, text};
use super::{json, parameter_names};
use crate::outcome::{Reason, Refusal};
use crate::patch;
use crate::proposal::{Edit, Intent, Proposal, ProposalKind, Request, Step};
use crate::text::{Encoding, normalize, printable};

const MAX_EDITS: usize = 1000;
const MAX_CHANGES: usize = 10_000;
const MAX_SUMMARY_CHARACTERS: usize = 200;

impl Call {
    pub fn validate(self) -> Result<Request, Refusal> {
        let tool = find_tool(&self.name)?;
        let mut arguments = self.arguments;
        // Some agents give their own apply_patch the bare text.
        if tool == Tool::ApplyPatch && arguments.as_str().is_some_and(|text| !text.trim_start().starts_with('{')) {
            arguments = json!({"patch": arguments});
        }
        let mut mistakes = Mistakes::default();
        let parameters = Parameters::new(tool.to_string(), arguments, &mut mistakes);
        let request = parameters.map(|parameters| request(tool, parameters)).transpose()?;
        mistakes.into_result()?;
        Ok(request.expect("there is a request unless there is a mistake"))
    }
}

fn find_tool(name: &str) -> Result<Tool, Refusal> {
    name.trim().parse().map_err(|_| {
        let tools: Vec<_> = Tool::iter().map(|tool| tool.to_string()).collect();
        let cause = format!("There is no tool named {}.", quoted(name));
        Refusal::new(Reason::MalformedCall, cause, format!("Use one of {}.", tools.join(", ")))
    })
}

/// The result counts only if no mistake was noted on the way.
fn request(tool: Tool, mut parameters: Parameters) -> Result<Request, Refusal> {
    let known = parameter_names::of_tool(tool);
    let (kind, steps) = match tool {
        Tool::AwaitReview => {
            let id = parameters.required("review_id", "the review_id of a pending outcome", text);
            parameters.finish(known);
            return Ok(Request::Await { review_id: id.unwrap_or_default().trim().to_lowercase() });
        }
        Tool::WriteToFile => one_file(&mut parameters, write_to_file),
        Tool::FileWrite => one_file(&mut parameters, file_write),
        Tool::EditFile => one_file(&mut parameters, |parameters, _| Intent::Edit(edits(parameters))),
        Tool::ChangeFiles => (ProposalKind::ChangeFiles, change_files(&mut parameters)?),
        Tool::ApplyPatch => apply_patch(&mut parameters)?,
    };
    let summary = parameters.finish(known).map(|note| one_line(&note));
    Ok(Request::Propose(Proposal { tool: tool.to_string(), summary, kind, steps }))
}

/// `intent` is given the path.
fn one_file(parameters: &mut Parameters, intent: fn(&mut Parameters, &str) -> Intent) -> (ProposalKind, Vec<Step>) {
    let path = path(parameters);
    let intent = Some(intent(parameters, &path));
    (ProposalKind::OneFile, vec![Step { path, intent, encoding: encoding(parameters), ..Step::default() }])
}

fn write_to_file(parameters: &mut Parameters, path: &str) -> Intent {
    Intent::Write {
        content: content(parameters, path),
        line_count: parameters.required("line_count", "the number of lines in the complete file", count),
        model: parameters.optional("model", "the model's name, as a string", text),
        verbatim: parameters.flag("verbatim") == Some(true),
    }
}

fn file_write(parameters: &mut Parameters, path: &str) -> Intent {
    if !path.is_empty() && !is_absolute(path) {
        parameters.invalid("path", "an absolute path", &path.into());
    }
    let append = parameters.flag("append") == Some(true);
    let confirm = parameters.flag("confirm") == Some(true);
    if append {
        let content = parameters.required("content", "the text to append, as a string", text);
        return Intent::Append { content: content.unwrap_or_default() };
    }
    Intent::Overwrite { content: content(parameters, path), confirm }
}

/// Whether the path starts at a root, with the decorations that the guard takes off.
fn is_absolute(path: &str) -> bool {
    let path = path.trim().trim_start_matches(['"', '\'', '`', '@']);
    let lowercase = path[..path.floor_char_boundary(20)].to_lowercase().replace('\\', "/");
    let roots = ["/", "~/", "file:", "$home/", "${home}/", "%userprofile%/"];
    roots.iter().any(|root| lowercase.starts_with(root)) || path.as_bytes().get(1) == Some(&b':')
}

fn change_files(parameters: &mut Parameters) -> Result<Vec<Step>, Refusal> {
    let expected = "a list of objects, each with path and one of content, edits, move_to, executable or delete";
    let changes = parameters.required("changes", expected, list).unwrap_or_default();
    check_change_count(changes.len())?;
    Ok(parameters.read_items(changes, parameter_names::OF_A_CHANGE, |number| format!("change {number}"), change))
}

fn change(fields: &mut Parameters) -> Step {
    let mut step = Step { path: path(fields), ..Step::default() };
    if !step.path.is_empty() {
        fields.owner = format!("{} ({})", fields.owner, quoted(&step.path));
    }
    // Models that must fill in every field send empty ones.
    if fields.peek("edits").is_some_and(|edits| *edits == json!([])) {
        fields.take("edits");
    }
    step.move_to = fields.optional("move_to", "the new path, as a string", text).filter(|to| !to.trim().is_empty());
    step.executable = fields.flag("executable");
    step.delete = fields.flag("delete") == Some(true);
    step.encoding = encoding(fields);
    let verbatim = fields.flag("verbatim") == Some(true);

    let has_content = fields.has("content");
    let has_edits = fields.has("edits") || has_flat_edit(fields);
    if has_content {
        let content = content(fields, step.move_to.as_ref().unwrap_or(&step.path));
        step.intent = Some(Intent::Write { content, line_count: None, model: None, verbatim });
    }
    if has_edits {
        step.intent = Some(Intent::Edit(edits(fields)));
    }

    let keeps_file = step.intent.is_some() || step.move_to.is_some() || step.executable == Some(true);
    if has_content && has_edits {
        let cause = format!("There are both content and edits in {}.", fields.owner);
        fields.mistakes.add(Reason::InvalidParameter, cause, "Send one or the other.".to_owned());
    } else if step.delete && keeps_file {
        let cause = format!("There is delete in {}, and also a change to the file.", fields.owner);
        fields.mistakes.add(Reason::InvalidParameter, cause, "Send delete with the path alone.".to_owned());
    } else if step.delete {
        step.executable = None;
    } else if !keeps_file && step.executable.is_none() {
        let cause = format!("There is nothing to do in {}.", fields.owner);
        let advice = "Give it content, edits, move_to, executable or delete.".to_owned();
        fields.mistakes.add(Reason::MissingParameter, cause, advice);
    }
    step
}

fn apply_patch(parameters: &mut Parameters) -> Result<(ProposalKind, Vec<Step>), Refusal> {
    let encoding = encoding(parameters);
    let no_steps = Ok((ProposalKind::ChangeFiles, Vec::new()));
    let Some(text) = parameters.required("patch", "the patch, as a string", patch_text) else { return no_steps };
    let (kind, mut steps) = match patch::parse(&text) {
        Ok(parsed) => parsed,
        Err(refusal) => {
            parameters.mistakes.add(refusal.reason, refusal.cause, refusal.advice);
            return no_steps;
        }
    };
    check_change_count(steps.len())?;
    for step in &mut steps {
        step.encoding = encoding;
    }
    Ok((kind, steps))
}

/// The text, also from a command line as Codex's shell tool takes it: `["apply_patch", PATCH]`.
fn patch_text(value: &mut Value) -> Option<String> {
    match value.as_array_mut().map(Vec::as_mut_slice) {
        Some([program, patch]) if program == "apply_patch" => text(patch),
        _ => text(value),
    }
}

fn check_change_count(count: usize) -> Result<(), Refusal> {
    if count <= MAX_CHANGES {
        return Ok(());
    }
    let cause = format!("The call has {count} changes, and the limit is {MAX_CHANGES}.");
    Err(Refusal::new(Reason::TooLarge, cause, "Split it into several calls."))
}

/// Empty if it is missing or wrong.
fn path(parameters: &mut Parameters) -> String {
    let expected = "the file's path, as a string";
    let mut path = parameters.required("path", expected, text);
    if path.take_if(|path| path.trim().is_empty()).is_some() {
        parameters.missing("path", expected);
    }
    path.unwrap_or_default()
}

fn content(parameters: &mut Parameters, path: &str) -> String {
    let read = |value: &mut Value| text(value).or_else(|| json_file_text(path, value));
    parameters.required("content", "the file's complete text, as a string", read).unwrap_or_default()
}

/// The text of a JSON file whose content was sent as a value.
fn json_file_text(path: &str, value: &Value) -> Option<String> {
    const ENDINGS: &[&str] =
        &["json", ".jsonc", ".json5", ".jsonld", ".ipynb", ".webmanifest", ".babelrc", ".eslintrc", ".prettierrc"];
    let name = path.trim().trim_end_matches(['"', '\'', '`']).to_lowercase();
    let text = json::document_text(value)?;
    // A list of strings may as well be the file's lines.
    let may_be_lines = serde_json::from_str::<Vec<String>>(text).is_ok_and(|lines| !lines.is_empty());
    let is_json_file = ENDINGS.iter().any(|ending| name.ends_with(ending));
    (is_json_file && !may_be_lines).then(|| text.to_owned())
}

fn encoding(parameters: &mut Parameters) -> Option<Encoding> {
    let read = |value: &mut Value| match value.as_str()?.trim() {
        "" => Some(None),
        label => Encoding::for_label(label).map(Some),
    };
    parameters.optional("encoding", "a WHATWG label such as windows-1252 or shift_jis", read).flatten()
}

fn has_flat_edit(parameters: &Parameters) -> bool {
    !parameters.has("edits") && (parameters.has("old_string") || parameters.has("new_string"))
}

/// The list `edits`, or the one edit whose fields stand beside the path.
fn edits(parameters: &mut Parameters) -> Vec<Edit> {
    if has_flat_edit(parameters) {
        return vec![edit(parameters)];
    }
    let expected = format!("a list of 1 to {MAX_EDITS} objects, each with old_string and new_string");
    let items = parameters.required("edits", &expected, list).unwrap_or_default();
    if items.len() > MAX_EDITS {
        parameters.invalid("edits", &expected, &items.into());
        return Vec::new();
    }
    let owner = parameters.owner.clone();
    parameters.read_items(items, parameter_names::OF_AN_EDIT, |number| format!("edit {number} of {owner}"), edit)
}

fn edit(fields: &mut Parameters) -> Edit {
    let not_empty = |value: &mut Value| text(value).filter(|text| !text.is_empty());
    let old = fields.required("old_string", "the text to replace, not empty (write_to_file creates files)", not_empty);
    let new = fields.required("new_string", "the text to put in its place, as a string", text);
    Edit {
        old: normalize(old.unwrap_or_default()),
        new: normalize(new.unwrap_or_default()),
        replace_all: fields.flag("replace_all") == Some(true),
    }
}

fn one_line(note: &str) -> String {
    let words: Vec<_> = note.split_whitespace().take(MAX_SUMMARY_CHARACTERS).collect();
    let line = printable(&words.join(" "));
    if line.chars().count() <= MAX_SUMMARY_CHARACTERS {
        return line;
    }
    line.chars().take(MAX_SUMMARY_CHARACTERS - 1).chain(['…']).collect()
}
