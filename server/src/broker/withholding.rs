//! What a caller learns of a file's text. A write tool is not a read tool, so for a private file (sensitive,
//! hard-linked, or beyond the caller's workspace) that is line counts alone.

use std::collections::HashSet;

use crate::guard::lists::holds_secrets;
use crate::outcome::Problem;
use crate::text::{self, line_count};

const CONTEXT_LINES: usize = 3;

pub fn diff(name: &str, old: &str, new: &str, is_private: bool) -> String {
    let hunks = text::diff(old, new);
    if !is_private {
        return text::unified(name, &text::sections(old, new, &hunks, CONTEXT_LINES));
    }
    let (removed, added) = text::changed_lines(&hunks);
    format!(
        "The text of {name} is withheld. From {} lines to {}: {removed} removed, {added} added.\n",
        line_count(old),
        line_count(new)
    )
}

/// A private file's old lines are left out. So is what the person typed, where that may be a secret.
pub fn user_edits(name: &str, base: &str, proposed: &str, accepted: &str, is_private: bool) -> String {
    if !is_private {
        return diff(name, proposed, accepted, false);
    }
    let has_secrets = holds_secrets(name.as_ref());
    let old_lines: HashSet<_> = base.lines().collect();
    let patch = text::unified(name, &text::sections(proposed, accepted, &text::diff(proposed, accepted), 0));
    let withhold = |(index, line): (usize, &str)| match line.split_at(1) {
        (sign @ ("+" | "-"), text) if index >= 2 && ((sign == "+" && has_secrets) || old_lines.contains(text)) => {
            format!("{sign}[withheld]\n")
        }
        _ => format!("{line}\n"),
    };
    patch.lines().enumerate().map(withhold).collect()
}

/// An error message may quote its line.
pub fn problems(name: &str, mut problems: Vec<Problem>, is_private: bool) -> Vec<Problem> {
    if is_private && holds_secrets(name.as_ref()) {
        problems.iter_mut().for_each(|problem| problem.message = "[withheld]".to_owned());
    }
    problems
}
