//! Takes parameters out of one JSON object, and collects every mistake so that one refusal can list them all.

use serde_json::{Map, Value};

use super::{json, parameter_names};
use crate::outcome::{Reason, Refusal};
use crate::text::printable;

const MAX_MISTAKES_LISTED: usize = 10;
const MAX_QUOTED_CHARACTERS: usize = 80;

/// What is wrong with a call so far.
#[derive(Default)]
pub struct Mistakes {
    listed: Vec<Refusal>,
    count: usize,
}

impl Mistakes {
    pub fn add(&mut self, reason: Reason, cause: String, advice: String) {
        self.count += 1;
        if self.listed.len() < MAX_MISTAKES_LISTED {
            self.listed.push(Refusal::new(reason, cause, advice));
        }
    }

    /// One refusal for all of them, with the reason of the first.
    pub(crate) fn into_result(self) -> Result<(), Refusal> {
        let Some(first) = self.listed.first() else { return Ok(()) };
        if self.count == 1 {
            return Err(first.clone());
        }
        let mut advice = "Fix them all, and send the whole call again:".to_owned();
        for mistake in &self.listed {
            advice.push_str(&format!("\n- {} {}", mistake.cause, mistake.advice));
        }
        if self.count > self.listed.len() {
            advice.push_str(&format!("\n- And {} more.", self.count - self.listed.len()));
        }
        Err(Refusal::new(first.reason, format!("The call has {} mistakes.", self.count), advice))
    }
}

/// One object's parameters. A getter gives `None` for one that is absent or wrong, and notes the mistake.
pub struct Parameters<'a> {
    /// What they belong to, for messages.
    pub owner: String,
    pub mistakes: &'a mut Mistakes,
    values: Map<String, Value>,
    /// The note on the only item of a list among them.
    item_note: Option<String>,
}

impl<'a> Parameters<'a> {
    pub fn new(owner: String, mut value: Value, mistakes: &'a mut Mistakes) -> Option<Self> {
        json::unwrap_string(&mut value);
        let mut values = match value {
            Value::Object(values) => values,
            Value::Null => Map::new(),
            other => {
                let cause = format!("The parameters of {owner} must be an object, not {}.", brief(&other));
                mistakes.add(Reason::InvalidParameter, cause, "Send them by name.".to_owned());
                return None;
            }
        };
        values.retain(|_, value| !value.is_null());
        Some(Self { owner, mistakes, values, item_note: None })
    }

    pub fn peek(&self, name: &str) -> Option<&Value> {
        let (_, value) = self.values.iter().find(|(key, _)| parameter_names::means(key, name))?;
        Some(value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.peek(name).is_some()
    }

    /// Removes a parameter, under whichever of its names it was sent.
    pub fn take(&mut self, name: &str) -> Option<Value> {
        let keys: Vec<_> = self.values.keys().filter(|key| parameter_names::means(key, name)).cloned().collect();
        let (first, others) = keys.split_first()?;
        let value = self.values.remove(first)?;
        for other in others {
            if self.values.remove(other).as_ref() != Some(&value) {
                let cause = format!("{} and {} differ in {}.", quoted(first), quoted(other), self.owner);
                self.mistakes.add(Reason::InvalidParameter, cause, format!("Send only {name}."));
            }
        }
        Some(value)
    }

    pub fn optional<T>(&mut self, name: &str, expected: &str, read: impl FnOnce(&mut Value) -> Option<T>) -> Option<T> {
        let mut value = self.take(name)?;
        let result = read(&mut value);
        if result.is_none() {
            self.invalid(name, expected, &value);
        }
        result
    }

    pub fn required<T>(&mut self, name: &str, expected: &str, read: impl FnOnce(&mut Value) -> Option<T>) -> Option<T> {
        if !self.has(name) {
            self.missing(name, expected);
        }
        self.optional(name, expected, read)
    }

    pub fn flag(&mut self, name: &str) -> Option<bool> {
        self.optional(name, "true or false", |value| match value {
            Value::String(word) => word.trim().to_lowercase().parse().ok(),
            _ => value.as_bool(),
        })
    }

    /// Reads each item of a list, whose parameters are `known`. `owner` names the item with this number, from 1.
    pub fn read_items<T>(
        &mut self,
        items: Vec<Value>,
        known: &[&str],
        owner: impl Fn(usize) -> String,
        read: fn(&mut Parameters) -> T,
    ) -> Vec<T> {
        let is_only_item = items.len() == 1;
        let mut results = Vec::with_capacity(items.len());
        for (index, item) in items.into_iter().enumerate() {
            let Some(mut fields) = Parameters::new(owner(index + 1), item, self.mistakes) else { continue };
            results.push(read(&mut fields));
            // A note on one item of many would misdescribe the rest.
            self.item_note = fields.finish(known).filter(|_| is_only_item);
        }
        results
    }

    pub fn missing(&mut self, name: &str, expected: &str) {
        let cause = format!("The required parameter {name} is missing from {}.", self.owner);
        let advice = format!("Send the whole call again, with {name}: {expected}.");
        self.mistakes.add(Reason::MissingParameter, cause, advice);
    }

    pub fn invalid(&mut self, name: &str, expected: &str, value: &Value) {
        let cause = format!("The parameter {name} of {} is {}.", self.owner, brief(value));
        self.mistakes.add(Reason::InvalidParameter, cause, format!("It must be {expected}."));
    }

    /// Refuses what nobody has taken, since a flag that is ignored gives a write that the caller did not mean.
    /// Returns the first note among the rest, or else the note on an only item.
    pub fn finish(mut self, known: &[&str]) -> Option<String> {
        let mut note = None;
        for name in parameter_names::NOTES.split(' ') {
            note = note.or(self.optional(name, "one line of text", text).filter(|note| !note.trim().is_empty()));
        }
        for key in self.values.keys() {
            if parameter_names::ADDED_BY_CLIENTS.iter().any(|name| parameter_names::means(key, name)) {
                continue;
            }
            let cause = format!("There is no parameter {} in {}.", quoted(key), self.owner);
            let advice = match parameter_names::owner_of(key) {
                Some(owner) => format!("It belongs to {owner}. Use that, or send only {}.", known.join(", ")),
                None => format!("Send only {}.", known.join(", ")),
            };
            self.mistakes.add(Reason::InvalidParameter, cause, advice);
        }
        note.or(self.item_note)
    }
}

pub fn text(value: &mut Value) -> Option<String> {
    match value {
        Value::String(text) => Some(std::mem::take(text)),
        _ => None,
    }
}

pub fn count(value: &mut Value) -> Option<usize> {
    let number: f64 = match value {
        Value::String(digits) => digits.trim().parse().ok()?,
        _ => value.as_f64()?,
    };
    if number >= 0.0 && number.fract() == 0.0 { Some(number as usize) } else { None }
}

/// A list that is not empty. One object stands for a list of one.
pub fn list(value: &mut Value) -> Option<Vec<Value>> {
    json::unwrap_string(value);
    match value {
        Value::Array(items) if !items.is_empty() => Some(std::mem::take(items)),
        Value::Object(_) => Some(vec![value.take()]),
        _ => None,
    }
}

/// A caller's text, made safe and short enough for a message.
pub fn quoted(text: &str) -> String {
    let start: String = text.chars().take(MAX_QUOTED_CHARACTERS).collect();
    let ellipsis = if start.len() < text.len() { "…" } else { "" };
    format!("\"{}{ellipsis}\"", printable(&start))
}

fn brief(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(_) if json::document_text(value).is_some_and(|text| text.starts_with('[')) => "a list".to_owned(),
        Value::Object(_) => "an object".to_owned(),
        Value::String(text) => quoted(text),
        _ => value.to_string(),
    }
}
