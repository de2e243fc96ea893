//! `edit_file`: exact replacements, in order, all or nothing.

use memchr::memmem;

use super::draft_error::DraftError;
use super::proposal::Edit;
use crate::outcome::{Reason, Refusal};
use crate::text::{line_at, line_count};

const MOST_LINES_SHOWN: usize = 12;
const LONGEST_LINE_SHOWN: usize = 200;

pub struct Editing<'a> {
    pub name: &'a str,
    pub size_limit: u64,
}

pub struct Edited {
    pub text: String,
    /// Sentences for the agent on how its edits matched. They never quote the file.
    pub remarks: Vec<String>,
}

impl Editing<'_> {
    pub fn apply(&self, text: &str, edits: &[Edit]) -> Result<Edited, DraftError> {
        let mut text = text.to_owned();
        for (index, edit) in edits.iter().enumerate() {
            let which =
                if edits.len() > 1 { format!("old_string of edit {}", index + 1) } else { "old_string".to_owned() };
            let finder = memmem::Finder::new(&edit.old);
            let Some(first) = finder.find(text.as_bytes()) else { return Err(self.no_match(&text, &edit.old, &which)) };
            if edit.replace_all {
                let growth = finder
                    .find_iter(text.as_bytes())
                    .count()
                    .saturating_mul(edit.new.len().saturating_sub(edit.old.len()));
                if text.len().saturating_add(growth) as u64 > self.size_limit {
                    return Err(Refusal::too_large(format!("{} after these edits", self.name), self.size_limit).into());
                }
                text = text.replace(&edit.old, &edit.new);
            } else if let Some(distance) = finder.find(&text.as_bytes()[first + 1..]) {
                // Matches may overlap, as "aa" does in "aaa".
                let mut starts: Vec<_> = finder.find_iter(text.as_bytes()).collect();
                starts.extend((starts.len() == 1).then_some(first + 1 + distance));
                return Err(self.ambiguous(&text, &starts, &which));
            } else {
                text.replace_range(first..first + edit.old.len(), &edit.new);
            }
        }
        Ok(Edited { text, remarks: Vec::new() })
    }

    fn no_match(&self, text: &str, wanted: &str, which: &str) -> DraftError {
        let cause = format!("{which} is not in {} ({} lines).", self.name, line_count(text));
        let advice = "It must match exactly, spaces included. Read the file, and send all the edits again.";
        let mut quote = None;
        if let Some(start) = nearest_line(text, wanted) {
            let quote = quote.insert("The nearest lines:".to_owned());
            let shown = (line_count(wanted) + 2).min(MOST_LINES_SHOWN);
            for (index, line) in text.lines().enumerate().skip(start.saturating_sub(1)).take(shown) {
                quote.push_str(&format!("\n{} | {}", index + 1, &line[..line.floor_char_boundary(LONGEST_LINE_SHOWN)]));
            }
        }
        DraftError::Missed { refusal: Refusal::new(Reason::NoMatch, cause, advice), quote }
    }

    fn ambiguous(&self, text: &str, starts: &[usize], which: &str) -> DraftError {
        let lines: Vec<_> =
            starts.iter().take(MOST_LINES_SHOWN).map(|&start| line_at(text, start).to_string()).collect();
        let more = if starts.len() > lines.len() { " and more" } else { "" };
        let cause =
            format!("{which} occurs {} times in {}, at lines {}{more}.", starts.len(), self.name, lines.join(", "));
        let advice = "Add surrounding lines until it is unique, or set replace_all.";
        DraftError::Missed { refusal: Refusal::new(Reason::AmbiguousMatch, cause, advice), quote: None }
    }
}

/// Where `wanted` most likely starts, counting from 0. Each line of the file votes for the start that would put
/// it beside a wanted line, by how many pairs of characters the two share.
fn nearest_line(text: &str, wanted: &str) -> Option<usize> {
    fn pairs(line: &str) -> impl Iterator<Item = [u8; 2]> {
        line.trim()
            .as_bytes()
            .array_windows()
            .take(LONGEST_LINE_SHOWN)
            .map(|[a, b]| [a.to_ascii_lowercase(), b.to_ascii_lowercase()])
    }
    let wanted: Vec<_> = wanted.lines().take(MOST_LINES_SHOWN).collect();
    let mut lines_with_pair = vec![0u16; 1 << 16];
    for (index, line) in wanted.iter().enumerate() {
        pairs(line).for_each(|pair| lines_with_pair[usize::from(u16::from_le_bytes(pair))] |= 1 << index);
    }
    let sizes: Vec<_> = wanted.iter().map(|line| pairs(line).count()).collect();

    let mut votes = [0.0; MOST_LINES_SHOWN];
    let mut best = (0.0, None);
    for (number, line) in text.lines().enumerate() {
        let masks: Vec<_> = pairs(line).map(|pair| lines_with_pair[usize::from(u16::from_le_bytes(pair))]).collect();
        votes[number % MOST_LINES_SHOWN] = 0.0;
        for (index, &size) in sizes.iter().enumerate() {
            let shared = masks.iter().filter(|&&mask| mask >> index & 1 == 1).count().min(size) as f64;
            let start = number.saturating_sub(index);
            let vote = &mut votes[start % MOST_LINES_SHOWN];
            *vote += shared * shared / (size + masks.len()).max(1) as f64;
            if *vote > best.0 {
                best = (*vote, Some(start));
            }
        }
    }
    best.1
}
