//! Words why a patch can't be read, or why a hunk has no place in its file.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::matcher::{Matcher, Strictness};
use crate::outcome::{Reason, Refusal};
use crate::proposal::patch::{HunkLine, new_side, old_side};
use crate::text::printable;

/// How many line or edit numbers a message lists.
const MAX_LISTED: usize = 12;
const MAX_QUOTED_BYTES: usize = 200;
const LINES_AROUND: usize = 3;

/// A call does not fit a file. If an edit or a hunk has no one place there, `quote` may follow the refusal's advice.
/// The file's text is only ever in `quote`, so that it can be withheld.
#[derive(Debug)]
pub struct Miss {
    pub refusal: Refusal,
    pub quote: Option<String>,
}

impl From<Refusal> for Miss {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, quote: None }
    }
}

/// One hunk of one file, for messages.
#[derive(Clone, Copy)]
pub struct HunkName<'a> {
    pub file: &'a str,
    /// From 1.
    pub number: usize,
}

impl HunkName<'_> {
    pub fn miss(self, reason: Reason, problem: &str, advice: &str) -> Miss {
        Refusal::new(reason, format!("Hunk {} for {} {problem}.", self.number, self.file), advice).into()
    }

    pub fn no_match(self, matcher: &Matcher, lines: &[HunkLine]) -> Miss {
        let (wanted, result) = (old_side(lines), new_side(lines));
        let is_found = |lines| matcher.find(lines, 0, 1, Strictness::Exact).is_ok_and(|starts| !starts.is_empty());
        let problem = if is_found(&wanted) {
            "matches only in a place that its order, its @@ line or its end-of-file mark rules out".to_owned()
        } else {
            format!("does not match the file ({} lines)", matcher.lines.len())
        };
        let mut advice =
            "Its context and - lines must be the file's. Read the file, and send the whole patch again.".to_owned();
        if result.len() > 1 && !is_found(&wanted) && is_found(&result) {
            advice.push_str(" The file may have this change already.");
        }
        Miss { quote: nearest_lines(matcher, &wanted), ..self.miss(Reason::NoMatch, &problem, &advice) }
    }

    pub fn ambiguous(self, starts: &[usize]) -> Miss {
        let lines = list_numbers(starts.iter().map(|start| start + 1), starts.len());
        let problem = format!("fits {} places, at lines {lines}", starts.len());
        self.miss(Reason::AmbiguousMatch, &problem, "Give it more context, or the right line number.")
    }

    pub fn over_budget(self) -> Miss {
        let advice = "Send fewer hunks with more context, or the whole file.";
        self.miss(Reason::TooLarge, "takes too long to place among so many equal lines", advice)
    }
}

/// The file around the first line that differs, at the place where most of the wanted lines are.
fn nearest_lines(matcher: &Matcher, wanted: &[&str]) -> Option<String> {
    let mut votes = BTreeMap::<usize, usize>::new();
    for (offset, line) in wanted.iter().enumerate() {
        let places = matcher.places_of(line, Strictness::IgnoreOuterSpace);
        if places.len() > MAX_LISTED {
            continue;
        }
        for place in places {
            *votes.entry(place.saturating_sub(offset)).or_default() += line.trim().len();
        }
    }
    let (start, _) = votes.into_iter().max_by_key(|&(start, weight)| (weight, Reverse(start)))?;
    let equal = matcher.lines[start..].iter().zip(wanted).take_while(|(line, wanted)| line.text == **wanted).count();
    let first = (start + equal).saturating_sub(LINES_AROUND);
    let mut quote = "The nearest lines:".to_owned();
    for (number, line) in matcher.lines.iter().enumerate().skip(first).take(2 * LINES_AROUND + 1) {
        quote.push_str(&format!("\n{} | {}", number + 1, shortened(line.text)));
    }
    Some(quote)
}

/// `index` is a line of the patch, from 0.
pub fn unreadable(index: usize, problem: &str, advice: &str) -> Refusal {
    Refusal::new(Reason::InvalidParameter, format!("Line {} of the patch {problem}.", index + 1), advice)
}

pub fn cut_off(detail: &str) -> Refusal {
    Refusal::new(Reason::InvalidParameter, format!("The patch is cut off: {detail}."), "Send the whole patch.")
}

/// The first few of `count` numbers.
pub fn list_numbers(numbers: impl Iterator<Item = usize>, count: usize) -> String {
    let listed: Vec<_> = numbers.take(MAX_LISTED).map(|number| number.to_string()).collect();
    listed.join(", ") + if count > listed.len() { " and more" } else { "" }
}

/// The patch's own text, made safe and short enough for a message.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(shortened(text)))
}

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_QUOTED_BYTES)]
}
