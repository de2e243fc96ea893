//! The shape that every adapter has.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fields::{Fields, Unreadable};
use crate::hook::event::{Event, Reply};

pub trait Adapter: Sync {
    fn traits(&self, home: &Path) -> Traits;

    /// `None` for an event or a tool that is not writegate's concern.
    fn read(&self, input: &Fields, home: &Path) -> Result<Option<Event>, Unreadable>;

    /// It must give a reply for any input, even one that `read` could not read.
    fn reply(&self, input: &Value, reply: Reply) -> Value;
}

/// How an agent differs from the others.
#[derive(Clone, Default)]
pub struct Traits {
    pub title: &'static str,
    /// Its own folder.
    pub folder: PathBuf,
    /// Where below that it keeps plans and a project's memory, as globs.
    pub notes: &'static [&'static str],
    /// Its scratch folder, which may not be in the temporary folder.
    pub scratch: Option<PathBuf>,
    /// It won't write a whole file, or a cell, that has changed since the model read it.
    pub refuses_stale_files: bool,
    /// Its tool for a new file makes no folders.
    pub needs_folders: bool,
    /// It asks for all of a batch before it writes any, so a write may come a whole review after its yes.
    pub writes_late: bool,
}

pub fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The agent's input with these fields changed. Those that writegate does not know stay.
pub fn with_fields(input: &Value, changed: Value) -> Value {
    let mut fields = input.as_object().cloned().unwrap_or_default();
    fields.extend(changed.as_object().cloned().unwrap_or_default());
    fields.into()
}
