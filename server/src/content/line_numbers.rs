//! Takes off the line numbers that agents' read tools print.

use super::Evidence;
use super::kind::Kind;
use super::votes::{Votes, undoes_the_change};

/// What can stand between a number and its line. A space after it is learnt from the text.
const SEPARATORS: [&str; 9] = [" |", "|", "\t", "→", " →", " │", "│", ":", "  "];

/// How a text is numbered.
struct Numbering {
    separator: &'static str,
    /// Whether a space follows the separator.
    is_spaced: bool,
    /// Whether the first number has spaces or zeros before it.
    is_padded: bool,
    /// Whether the numbers count the lines, from 1.
    counts_lines: bool,
}

pub fn strip(text: &str, evidence: &Evidence) -> Option<String> {
    let numbering = Numbering::of(text)?;
    let mut stripped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        stripped.push_str(numbering.body(line));
    }
    numbering.is_an_artefact(text, &stripped, evidence).then_some(stripped)
}

/// A line's number, and what follows it.
fn split_number(line: &str) -> Option<(usize, &str)> {
    let line = line.trim_start_matches(' ');
    let line = line.strip_prefix('L').unwrap_or(line);
    let (digits, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

fn is_line_end(rest: &str) -> bool {
    matches!(rest, "" | "\n" | "\r\n")
}

impl Numbering {
    /// The numbering, if every line that is not blank has it and the numbers never fall.
    fn of(text: &str) -> Option<Self> {
        let (_, rest) = split_number(text)?;
        let separator = SEPARATORS.into_iter().find(|separator| rest.starts_with(separator))?;
        let mut is_spaced = !matches!(separator, "\t" | "→" | "  ");
        let (mut previous, mut counts_lines) = (0, true);
        for (index, line) in text.split_inclusive('\n').enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let (number, rest) = split_number(line).filter(|&(number, _)| number >= previous)?;
            // An empty line may have lost the white space after its number.
            let body = rest.strip_prefix(separator).or(Some(rest).filter(|rest| is_line_end(rest)))?;
            is_spaced &= body.starts_with(' ') || is_line_end(body);
            counts_lines &= number == previous + 1 || number == index + 1;
            previous = number.min(usize::MAX - 1);
        }
        Some(Self { separator, is_spaced, is_padded: text.starts_with([' ', '0']), counts_lines })
    }

    fn body<'a>(&self, line: &'a str) -> &'a str {
        let Some((_, rest)) = split_number(line) else { return line };
        let body = rest.strip_prefix(self.separator).unwrap_or(rest);
        body.strip_prefix(' ').filter(|_| self.is_spaced).unwrap_or(body)
    }

    fn is_an_artefact(&self, text: &str, stripped: &str, evidence: &Evidence) -> bool {
        let kind = Kind::of(evidence.name);
        let votes = Votes::count(evidence.old, text, stripped);
        let is_arrow = self.separator == "→";
        let is_bar = self.separator.starts_with(' ') && self.separator != "  " && self.is_spaced;
        // Data has these forms less often than `1|a`, `1: a` or a bare tab.
        let is_a_tools_form = is_arrow || is_bar || self.is_padded && self.separator != "  ";

        if votes.repaired > votes.as_sent {
            return match kind {
                Kind::Code | Kind::Markup => true,
                Kind::Table => is_a_tools_form,
                _ => is_a_tools_form || self.counts_lines && !undoes_the_change(evidence.old, stripped),
            };
        }
        let old_is_numbered = evidence.old.is_some_and(|old| split_number(old).is_some());
        if votes.as_sent > 0 || old_is_numbered || !self.counts_lines || stripped.trim().is_empty() {
            return false;
        }
        let has_rows = stripped.lines().nth(1).is_some();
        match kind {
            Kind::Code | Kind::Markup => is_a_tools_form || has_rows && self.separator != "  ",
            Kind::Config => {
                is_a_tools_form || has_rows && !matches!(self.separator, ":" | "  ") || is_partly_indented(stripped)
            }
            Kind::Markdown => {
                is_a_tools_form && has_rows && stripped.starts_with('#')
                    || is_arrow && has_rows
                    || self.numbers_an_empty_line(text)
            }
            Kind::Text => {
                let is_cat = self.separator == "\t" && text.starts_with("     1");
                has_rows && (is_arrow || is_cat || is_a_tools_form && self.numbers_an_empty_line(text))
            }
            Kind::Table => is_arrow && self.is_padded,
        }
    }

    fn numbers_an_empty_line(&self, text: &str) -> bool {
        text.lines().any(|line| !line.is_empty() && self.body(line).is_empty())
    }
}

/// Rows of data all start alike.
fn is_partly_indented(text: &str) -> bool {
    let is_indented = |line: &str| line.starts_with([' ', '\t']);
    !is_indented(text) && text.lines().any(is_indented)
}
