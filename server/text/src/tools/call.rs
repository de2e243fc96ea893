//! A call as it arrives, the tools that it may name, and reading one from text: JSON, or the XML that models write.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::prepare_json;
use super::xml;
use crate::outcome::{Reason, Refusal};

/// What the models' APIs call a tool call's arguments.
const ARGUMENTS_KEYS: &[&str] = &["arguments", "input", "args", "parameters", "params"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter, strum::EnumString)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Tool {
    WriteToFile,
    FileWrite,
    EditFile,
    ChangeFiles,
    ApplyPatch,
    AwaitReview,
}

/// A call that is not yet validated.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Call {
    pub name: String,
    pub arguments: Value,
}

pub fn read_call(input: &str) -> Result<Call, Refusal> {
    let trimmed = input.trim();
    let json = trimmed.strip_prefix("```json").map_or(trimmed, |fenced| fenced.trim_end_matches('`'));
    // Decided by the start alone, so that a JSON call that is cut off can't be taken for XML quoted inside it.
    if json.trim_start().trim_start_matches('[').trim_start().starts_with('{') {
        read_json(json)
    } else {
        xml::read(input)
    }
}

fn read_json(json: &str) -> Result<Call, Refusal> {
    let json = prepare_json(json.as_bytes())?;
    // Two are enough to know that there are several.
    let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_slice(&json).into_iter().take(2).collect();
    let mut values = values.map_err(|error| malformed(&format!("The call is not valid JSON: {error}.")))?;
    if let [Value::Array(list)] = &mut values[..] {
        values = std::mem::take(list);
    }
    match &mut values[..] {
        [Value::Object(call)] => match call.remove("name") {
            Some(Value::String(name)) => {
                let arguments = ARGUMENTS_KEYS.iter().find_map(|key| call.remove(*key));
                Ok(Call { name, arguments: arguments.unwrap_or_default() })
            }
            _ => Err(malformed("The call has no \"name\".")),
        },
        _ => Err(several_calls()),
    }
}

pub(super) fn malformed(cause: &str) -> Refusal {
    let advice = r#"Send one complete call: <write_to_file>…</write_to_file>, or {"name": …, "arguments": {…}}."#;
    Refusal::new(Reason::MalformedCall, cause, advice)
}

pub(super) fn several_calls() -> Refusal {
    Refusal::new(Reason::MalformedCall, "The input holds several calls.", "Send one call at a time.")
}
