//! Reads the fields that an adapter needs from an agent's JSON, and ignores the rest.

use std::path::PathBuf;

use serde_json::Value;

use crate::hook::call::ToolCall;

pub struct Fields<'a> {
    pub value: &'a Value,
    /// The names that lead here, each with a dot after it.
    prefix: String,
}

/// It completes "The call …".
pub struct Unreadable(pub String);

impl<'a> Fields<'a> {
    pub fn new(value: &'a Value, prefix: &str) -> Self {
        Self { value, prefix: prefix.to_owned() }
    }

    pub fn object(&self, name: &str) -> Result<Self, Unreadable> {
        let value = self.value.get(name).filter(|value| value.is_object());
        Ok(Self::new(value.ok_or_else(|| self.wrong(name, "an object"))?, &format!("{}{name}.", self.prefix)))
    }

    pub fn text(&self, name: &str) -> Result<String, Unreadable> {
        self.optional_text(name)?.ok_or_else(|| self.wrong(name, "a string"))
    }

    pub fn optional_text(&self, name: &str) -> Result<Option<String>, Unreadable> {
        match &self.value[name] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.clone())),
            _ => Err(self.wrong(name, "a string")),
        }
    }

    /// For a field that only names something, whatever its type.
    pub fn label(&self, name: &str) -> Option<String> {
        match &self.value[name] {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        }
    }

    /// False if it is absent.
    pub fn flag(&self, name: &str) -> Result<bool, Unreadable> {
        match self.label(name).as_deref() {
            None | Some("false") => Ok(false),
            Some("true") => Ok(true),
            _ => Err(self.wrong(name, "true or false")),
        }
    }

    pub fn folder(&self, name: &str) -> Result<PathBuf, Unreadable> {
        let folder = self.value[name].as_str().map(PathBuf::from).filter(|folder| folder.is_absolute());
        folder.ok_or_else(|| self.wrong(name, "an absolute path"))
    }

    /// This and `as_edit` take the names that an agent's tool has for its parameters.
    pub fn as_write(&self, path: &str, content: &str) -> Result<ToolCall, Unreadable> {
        Ok(ToolCall::Write { path: self.text(path)?, content: self.text(content)?, must_be_new: false })
    }

    pub fn as_edit(&self, path: &str, old: &str, new: &str, replace_all: &str) -> Result<ToolCall, Unreadable> {
        let (path, old, new) = (self.text(path)?, self.text(old)?, self.text(new)?);
        Ok(ToolCall::Edit { path, old, new, replace_all: self.flag(replace_all)? })
    }

    pub fn wrong(&self, name: &str, expected: &str) -> Unreadable {
        Unreadable(format!("has no {}{name} that is {expected}", self.prefix))
    }
}
