//! What a person makes of a proposal.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// How a showing ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    /// One answer for each file shown, in their order.
    Decided { answers: Vec<Answer>, rest: Option<Rest> },
    /// Closed undecided. The review waits, and is not shown here again unasked.
    Later,
    /// The editor answered with an error, or with no decision. The review ends.
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub decision: Decision,
    pub draft: Draft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Accepted,
    Rejected,
}

/// What the person decides of other proposals, along with this one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rest {
    AllowTask,
    AllowConversation,
    /// Relative to the reviewer's workspace folder.
    AllowGlob(String),
    RejectTask,
}

/// The person's work on one file. History keeps it whatever the decision.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Draft {
    /// The proposal as they edited it. `None` if they did not.
    pub text: Option<Arc<String>>,
    pub comment: Option<String>,
    pub line_comments: Vec<LineComment>,
    /// The person has said no to this file of a set, and has yet to decide the rest.
    pub is_left_out: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct LineComment {
    /// A line of the person's version of the proposal, from 1.
    pub line: usize,
    pub text: String,
}

impl Draft {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// All that the person wrote about a file, a line for each comment.
pub fn join_comments(comment: Option<&str>, line_comments: &[LineComment]) -> Option<String> {
    let on_lines = line_comments.iter().map(|comment| format!("Line {}: {}", comment.line, comment.text));
    let all: Vec<_> = comment.map(str::to_owned).into_iter().chain(on_lines).collect();
    (!all.is_empty()).then(|| all.join("\n"))
}
