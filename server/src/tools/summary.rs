//! An outcome as text that is enough to act on, and stays short however large its diffs are.

use crate::outcome::Outcome;
use crate::text::line_count;

const MOST_DIFF_LINES: usize = 120;
const LONGEST_LINE: usize = 400;
const MOST_DIFF_BYTES: usize = 6000;
const MOST_PROBLEMS: usize = 20;

pub fn summary(outcome: &Outcome) -> String {
    let at = |line: Option<usize>| line.map(|line| format!(", line {line}")).unwrap_or_default();
    let mut lines = vec![outcome.message.clone()];
    lines.extend(outcome.comment.iter().map(|comment| format!("The user's comment: {comment}")));
    if !outcome.cleanups.is_empty() {
        let cleanups: Vec<_> = outcome.cleanups.iter().map(ToString::to_string).collect();
        lines.push(format!("Removed from the content: {}. Set verbatim if that was meant.", cleanups.join(", ")));
    }
    lines.extend(
        outcome
            .warnings
            .iter()
            .map(|warning| format!("Warning ({}{}): {}", warning.code, at(warning.line), warning.message)),
    );
    let problems = outcome.problems.iter().take(MOST_PROBLEMS);
    lines.extend(problems.map(|problem| format!("New error{}: {}", at(problem.line), shortened(&problem.message))));
    lines.extend(
        outcome.user_edits.iter().map(|edits| format!("The user's edits to your proposal:\n{}", excerpt(edits))),
    );
    lines.extend(outcome.diff.as_deref().map(excerpt));
    lines.join("\n")
}

fn excerpt(diff: &str) -> String {
    let mut size = 0;
    let fits = |line: &String| {
        size += line.len();
        size <= MOST_DIFF_BYTES
    };
    let mut shown: Vec<_> = diff.lines().take(MOST_DIFF_LINES).map(shortened).take_while(fits).collect();
    let left_out = line_count(diff) - shown.len();
    if left_out > 0 {
        shown.push(format!("… {left_out} more lines of diff are left out; read the file to see its text."));
    }
    shown.join("\n")
}

fn shortened(line: &str) -> String {
    if line.len() <= LONGEST_LINE {
        line.to_owned()
    } else {
        format!("{} …", &line[..line.floor_char_boundary(LONGEST_LINE)])
    }
}
