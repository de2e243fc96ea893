//! The proof that a write was approved, which the store demands.

use crate::config::Rule;
use crate::review::{Answer, Decision, ReviewerKind};

/// Only a person's yes, or a rule that they wrote, makes one:
///
/// ```compile_fail,E0451
/// let approved = writegate::approval::Approved { by: "the agent".into() };
/// ```
#[derive(Debug)]
pub struct Approved {
    by: String,
}

impl Approved {
    pub(crate) fn by_person(answer: &Answer, reviewer: ReviewerKind) -> Option<Self> {
        (answer.decision == Decision::Accepted).then(|| Self { by: person(reviewer) })
    }

    pub(crate) fn by_rule(grant: &Rule) -> Self {
        Self { by: grant.to_string() }
    }

    /// For clearing up after an approved write that was cut short.
    pub(crate) fn earlier(by: &str) -> Self {
        Self { by: by.to_owned() }
    }

    /// Who or which rule decided.
    pub fn by(&self) -> &str {
        &self.by
    }
}

pub(crate) fn person(reviewer: ReviewerKind) -> String {
    match reviewer {
        ReviewerKind::Editor | ReviewerKind::PlainEditor => "the user, in the editor".to_owned(),
        ReviewerKind::Terminal => "the user, at the terminal".to_owned(),
    }
}
