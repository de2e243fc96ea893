//! The commands that the editor can run. Each code action is one of them.

use serde_json::Value;
use strum::IntoEnumIterator;

/// An editor may list the commands in this order with the first one selected, so that one decides nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "camelCase", prefix = "writegate.")]
pub enum Command {
    Show,
    Later,
    Comment,
    LeaveOut,
    PutBack,
    UseText,
    Revoke,
    RejectRest,
    Reject,
    ReviewAfterwards,
    AcceptFolder,
    AcceptConversation,
    AcceptTask,
    Accept,
}

pub fn command_names() -> Vec<String> {
    Command::iter().map(|command| command.to_string()).collect()
}

pub struct Invocation {
    pub command: Command,
    /// A review's, a file's or a grant's.
    pub id: Option<String>,
    /// A comment, or which text to use.
    pub words: Option<String>,
}

impl Invocation {
    pub fn parse(name: &str, arguments: &[Value]) -> Result<Self, String> {
        let Some(command) = Command::iter().find(|command| command.to_string() == name) else {
            return Err(format!("The commands are {}.", command_names().join(", ")));
        };
        let strings: Option<Vec<_>> = arguments.iter().map(Value::as_str).collect();
        let strings = strings.ok_or("Each argument must be a string, in double quotes.")?;
        let (id, words) = match (command, &strings[..]) {
            (Command::Comment, []) => return Err("Give the comment, in double quotes.".to_owned()),
            (Command::Comment, [words]) => (None, Some(*words)),
            (_, []) => (None, None),
            (_, [id]) => (Some(*id), None),
            (_, [id, words]) => (Some(*id), Some(*words)),
            _ => return Err(format!("{name} takes at most an id and one text. Put the text in double quotes.")),
        };
        Ok(Self { command, id: id.map(str::to_owned), words: words.map(str::to_owned) })
    }
}
