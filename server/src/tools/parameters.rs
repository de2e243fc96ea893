//! Validates a call, with one specific message for each way in which it can be wrong.

use serde_json::{Map, Value};
use strum::IntoEnumIterator;

use super::{Call, Edit, Intent, Location, Proposal, Request, Tool};
use crate::outcome::{Reason, Refusal};
use crate::text::{Encoding, normalize, printable};

const MOST_EDITS: usize = 1000;

impl Call {
    pub fn validate(self) -> Result<Request, Refusal> {
        let tool: Tool = self.name.trim().parse().map_err(|_| {
            let tools: Vec<_> = Tool::iter().map(|tool| tool.to_string()).collect();
            let cause = format!("There is no tool named {}.", brief(&self.name.as_str().into()));
            Refusal::new(Reason::MalformedCall, cause, format!("Use one of {}.", tools.join(", ")))
        })?;
        let mut parameters = Parameters::new(tool.to_string(), self.arguments)?;
        if tool == Tool::AwaitReview {
            let review_id = parameters.required("review_id", "the review_id of a pending outcome", text)?;
            return Ok(Request::Await { review_id: review_id.trim().to_lowercase() });
        }
        let path = parameters.required("path", "the file's path, as a string", text)?;
        if path.trim().is_empty() {
            return Err(parameters.missing("path", "the file's path, as a string"));
        }
        let intent = match tool {
            Tool::FileWrite => parameters.file_write(&path)?,
            Tool::EditFile => parameters.edit_file()?,
            _ => parameters.write_to_file()?,
        };
        let encoding =
            parameters.optional("encoding", "a WHATWG label such as windows-1252 or shift_jis", |value| {
                let label = value.as_str()?.trim();
                if label.is_empty() { Some(None) } else { Encoding::for_label(label).map(Some) }
            })?;
        let path = Location::Spelled(path);
        Ok(Request::Propose(Proposal { tool: tool.to_string(), path, encoding: encoding.flatten(), intent }))
    }
}

struct Parameters {
    /// What they belong to, for messages.
    owner: String,
    values: Map<String, Value>,
}

impl Parameters {
    fn new(owner: String, mut values: Value) -> Result<Self, Refusal> {
        match parsed_if_text(&mut values) {
            Value::Object(values) => Ok(Self { owner, values }),
            Value::Null => Ok(Self { owner, values: Map::new() }),
            other => {
                let cause = format!("The parameters of {owner} must be an object, not {}.", brief(&other));
                Err(Refusal::new(Reason::InvalidParameter, cause, "Send them by name."))
            }
        }
    }

    fn write_to_file(&mut self) -> Result<Intent, Refusal> {
        Ok(Intent::Write {
            content: self.required("content", "the file's complete text, as a string", text)?,
            line_count: self.required("line_count", "the number of lines in the complete file", count)?,
            model: self.optional("model", "the model's name, as a string", text)?,
            verbatim: self.flag("verbatim")?,
        })
    }

    fn file_write(&mut self, path: &str) -> Result<Intent, Refusal> {
        let is_absolute =
            matches!(path.trim().as_bytes(), [b'/' | b'\\', ..] | [b'~', b'/' | b'\\', ..] | [_, b':', ..]);
        if !is_absolute {
            return Err(self.invalid("path", "an absolute path", &path.into()));
        }
        let content = self.required("content", "the text to write, as a string", text)?;
        let (append, confirm) = (self.flag("append")?, self.flag("confirm")?);
        Ok(if append { Intent::Append { content } } else { Intent::Overwrite { content, confirm } })
    }

    fn edit_file(&mut self) -> Result<Intent, Refusal> {
        let expected = format!("a list of 1 to {MOST_EDITS} objects, each with old_string and new_string");
        let edits = self.required("edits", &expected, |value| match parsed_if_text(value) {
            Value::Array(edits) if (1..=MOST_EDITS).contains(&edits.len()) => Some(edits),
            other => {
                *value = other;
                None
            }
        })?;
        let edit = |(index, edit)| {
            let mut edit = Self::new(format!("edit {} of edit_file", index + 1), edit)?;
            let old =
                edit.required("old_string", "the text to replace, not empty (write_to_file creates files)", |value| {
                    if value == "" { None } else { text(value) }
                })?;
            let new = edit.required("new_string", "the text to put in its place, as a string", text)?;
            Ok(Edit { old: normalize(old), new: normalize(new), replace_all: edit.flag("replace_all")? })
        };
        edits.into_iter().enumerate().map(edit).collect::<Result<_, _>>().map(Intent::Edit)
    }

    fn flag(&mut self, name: &str) -> Result<bool, Refusal> {
        let read = |value: &mut Value| value.as_bool().or_else(|| value.as_str()?.trim().to_lowercase().parse().ok());
        Ok(self.optional(name, "true or false", read)?.unwrap_or(false))
    }

    fn required<T>(
        &mut self,
        name: &str,
        expected: &str,
        read: impl FnOnce(&mut Value) -> Option<T>,
    ) -> Result<T, Refusal> {
        self.optional(name, expected, read)?.ok_or_else(|| self.missing(name, expected))
    }

    fn optional<T>(
        &mut self,
        name: &str,
        expected: &str,
        read: impl FnOnce(&mut Value) -> Option<T>,
    ) -> Result<Option<T>, Refusal> {
        let Some(mut value) = self.values.remove(name).filter(|value| !value.is_null()) else { return Ok(None) };
        read(&mut value).map(Some).ok_or_else(|| self.invalid(name, expected, &value))
    }

    fn missing(&self, name: &str, expected: &str) -> Refusal {
        let cause = format!("The required parameter {name} is missing from {}.", self.owner);
        Refusal::new(Reason::MissingParameter, cause, format!("Send the whole call again, with {name}: {expected}."))
    }

    fn invalid(&self, name: &str, expected: &str, value: &Value) -> Refusal {
        let cause = format!("The parameter {name} of {} is {}.", self.owner, brief(value));
        Refusal::new(Reason::InvalidParameter, cause, format!("It must be {expected}."))
    }
}

fn text(value: &mut Value) -> Option<String> {
    match value {
        Value::String(text) => Some(std::mem::take(text)),
        _ => None,
    }
}

fn count(value: &mut Value) -> Option<usize> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
}

/// Models and their APIs often send an object or a list as a string of JSON.
fn parsed_if_text(value: &mut Value) -> Value {
    value.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| value.take())
}

fn brief(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(_) => "an object".to_owned(),
        Value::String(text) => format!("\"{}\"", printable(&text.chars().take(80).collect::<String>())),
        _ => value.to_string(),
    }
}
