//! Takes off the line numbers that agents' read tools print.

use crate::content::evidence::Evidence;
use crate::content::evidence::kind::FileType;
use crate::content::evidence::parsers::Format;

/// What can stand between a number and its line. A space after it is learnt from the text.
const SEPARATORS: [&str; 9] = [" |", "|", "\t", "→", " →", " │", "│", ":", "  "];

/// Reading tools pad their numbers to at least this width, and people do not.
const TOOL_WIDTH: usize = 5;

/// Who numbers lines in this way.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `     1→`, `00001| ` or `cat -n`.
    OnlyTools,
    /// `1 | ` or `1→`.
    MostlyTools,
    /// `1: `, `01|` or a bare tab, as lists, keys and ids have.
    Anyone,
}

/// How a text is numbered.
struct Numbering {
    separator: &'static str,
    /// Whether a space follows the separator.
    is_spaced: bool,
    style: Style,
    /// Whether the numbers count the lines, from 1.
    counts_lines: bool,
}

pub fn strip(text: &str, kind: FileType, evidence: &Evidence) -> Option<String> {
    let numbering = Numbering::of(text)?;
    let stripped: String = text.split_inclusive('\n').map(|line| numbering.body(line)).collect();
    numbering.is_an_artefact(text, &stripped, kind, evidence).then_some(stripped)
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
        let is_wide = text.len() - rest.len() >= TOOL_WIDTH;
        let style = match separator {
            "  " => Style::Anyone,
            _ if is_wide && (text.starts_with(' ') || separator == "|" && is_spaced) => Style::OnlyTools,
            "→" => Style::MostlyTools,
            " |" | " │" if is_spaced => Style::MostlyTools,
            _ => Style::Anyone,
        };
        Some(Self { separator, is_spaced, style, counts_lines })
    }

    fn body<'a>(&self, line: &'a str) -> &'a str {
        let Some((_, rest)) = split_number(line) else { return line };
        let body = rest.strip_prefix(self.separator).unwrap_or(rest);
        body.strip_prefix(' ').filter(|_| self.is_spaced).unwrap_or(body)
    }

    fn is_an_artefact(&self, text: &str, stripped: &str, kind: FileType, evidence: &Evidence) -> bool {
        let known = evidence.known_lines(text, stripped);
        if known.favour_the_repair() {
            // Numbering a list or a table may be the point of the write.
            let is_beside_a_change = !evidence.is_the_old_text(stripped);
            return match (kind, self.style) {
                (FileType::Code | FileType::Markup, _)
                | (_, Style::OnlyTools)
                | (FileType::Config, Style::MostlyTools) => true,
                (_, Style::MostlyTools) => is_beside_a_change,
                (_, Style::Anyone) => self.counts_lines && self.is_no_list(text, stripped, evidence.name),
            };
        }
        let old_is_numbered = evidence.old.is_some_and(|old| split_number(old).is_some());
        if known.as_sent > 0 || old_is_numbered || !self.counts_lines || stripped.trim().is_empty() {
            return false;
        }
        match (kind, self.style) {
            (FileType::Table, _) | (FileType::Text, Style::Anyone) => false,
            (_, Style::OnlyTools) | (FileType::Code | FileType::Markup, Style::MostlyTools) => true,
            _ => self.separator != "  " && self.is_no_list(text, stripped, evidence.name),
        }
    }

    /// Whether the lines are those of a file of this type, and not items that someone numbered.
    fn is_no_list(&self, text: &str, stripped: &str, name: &str) -> bool {
        let format = Format::of(name);
        if format.is_some_and(|format| !format.accepts(text) && format.accepts(stripped)) {
            return true;
        }
        let has_rows = stripped.lines().nth(1).is_some();
        let has_layout = has_empty_line(stripped) && !has_empty_line(text) || is_partly_indented(stripped);
        let is_a_setting = |line: &str| line.starts_with(['#', '[']) || line.contains('=') || line.contains(": ");
        match FileType::of(name) {
            FileType::Code => has_rows && (has_layout || stripped.contains(['=', '(', '{', ';', '"', '\'', '#', '*'])),
            FileType::Markup => has_rows && (has_layout || stripped.contains(['<', '{', '&'])),
            // Numbers make good keys, and YAML takes any line under one.
            FileType::Config if self.separator == ":" && format == Some(Format::Yaml) => false,
            FileType::Config => {
                has_rows && (has_layout || self.style != Style::Anyone && stripped.lines().all(is_a_setting))
            }
            FileType::Markdown => has_layout || stripped.starts_with("# "),
            FileType::Text => has_layout,
            FileType::Table => false,
        }
    }
}

/// Nobody numbers the empty lines between paragraphs.
fn has_empty_line(text: &str) -> bool {
    text.lines().any(str::is_empty)
}

/// Rows of data all start alike.
fn is_partly_indented(text: &str) -> bool {
    let is_indented = |line: &str| line.starts_with([' ', '\t']);
    !is_indented(text) && text.lines().any(is_indented)
}
