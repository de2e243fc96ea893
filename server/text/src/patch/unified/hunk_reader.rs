//! Reads one hunk. Its counts are hints: they help to tell where prose starts, and whether the patch is cut off.

use super::file_header;
use crate::outcome::Refusal;
use crate::patch::lines::Line;
use crate::patch::miss::{quoted, unreadable};
use crate::proposal::patch::{HunkLine, UnifiedHunk};
use crate::text::LineEnd;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub old: usize,
    pub new: usize,
}

impl Counts {
    fn add(&mut self, line: &str) {
        self.old += usize::from(!line.starts_with(['+', '\\']));
        self.new += usize::from(!line.starts_with(['-', '\\']));
    }
}

pub struct ReadHunk {
    pub hunk: UnifiedHunk,
    /// What its `@@` line announces.
    pub announced: Option<Counts>,
    pub found: Counts,
}

/// Reads the hunk whose lines start at `at`, and moves past it. `ranges` is what follows its first `@@`.
pub fn read(ranges: &str, lines: &[&str], at: &mut usize, file: &str) -> Result<ReadHunk, Refusal> {
    let (mut hunk, announced) = read_ranges(ranges);
    // A diff never puts a CR after `@@`, so one there was added to every line when the patch was saved.
    let is_saved_with_crlf = lines[*at - 1].ends_with("\r\n");
    let mut found = Counts::default();
    let end = *at + length_of_hunk(&lines[*at..], announced);
    for raw in &lines[*at..end] {
        if let Some(line) = read_line(raw, is_saved_with_crlf) {
            hunk.lines.push(line);
        } else if let Some(last) = hunk.lines.last_mut() {
            // This is `\ No newline at end of file`. A CR before the newline that is not there is data.
            if last.end == Some(LineEnd::CrLf) {
                last.text = format!("{}\r", last.text).into();
            }
            last.end = None;
        }
        found.add(raw);
    }
    *at = end;
    for raw in &lines[end..end_of_doubtful_lines(lines, end, announced == Some(found), file)?] {
        hunk.doubtful
            .extend(read_line(raw, is_saved_with_crlf).or_else(|| read_line(&format!(" {raw}"), is_saved_with_crlf)));
    }
    Ok(ReadHunk { hunk, announced, found })
}

/// How many of these lines belong to the hunk. Blank lines, lists and a mail's signature look like its lines too.
fn length_of_hunk(lines: &[&str], announced: Option<Counts>) -> usize {
    let mut found = Counts::default();
    // The length at which the counts are right, and the one that takes in every change.
    let mut counted_length = None;
    let mut length_of_changes = 0;
    let mut length = 0;
    let mut is_in_prose = false;
    for (index, &line) in lines.iter().enumerate() {
        let rest = &lines[index..];
        if !is_hunk_line(line) || file_header::starts_here(rest) || is_mail_signature(rest, announced == Some(found)) {
            break;
        }
        found.add(line);
        if announced == Some(found) {
            counted_length = Some(index + 1);
        }
        is_in_prose = is_blank(line) || (is_in_prose && is_list_item_or_rule(line));
        if !is_in_prose {
            length = index + 1;
            if line.starts_with(['-', '+']) {
                length_of_changes = length;
            }
        }
    }
    // Context that runs on past the counts still helps to place the hunk.
    let has_context_at =
        |index: usize| lines.get(index).is_some_and(|line| line.starts_with(' ') && !line.trim().is_empty());
    match counted_length {
        Some(counted) if counted >= length_of_changes && !has_context_at(counted) => counted,
        Some(counted) => length.max(counted),
        None => length,
    }
}

/// Reads `-1,2 +1,3 @@ heading`, where any part may be missing. The hunk has no lines yet.
pub fn read_ranges(text: &str) -> (UnifiedHunk, Option<Counts>) {
    let (ranges, heading) = text.split_once("@@").unwrap_or((text, text));
    let mut words = ranges.split_whitespace();
    let [old, new] = ['-', '+'].map(|sign| read_range(words.next()?, sign));
    let counts = old.zip(new).map(|((_, old), (_, new))| Counts { old, new });
    let line_hint = old.map(|(start, _)| start);
    (UnifiedHunk { line_hint, heading: heading.trim().to_owned(), ..UnifiedHunk::default() }, counts)
}

fn read_range(word: &str, sign: char) -> Option<(usize, usize)> {
    let range = word.strip_prefix(sign)?;
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    Some((start.parse::<u32>().ok()? as usize, count.parse::<u32>().ok()? as usize))
}

fn read_line(raw: &str, is_saved_with_crlf: bool) -> Option<HunkLine> {
    let Line { mut text, mut end } = Line::new(raw);
    if is_saved_with_crlf || end.is_none() {
        // What is left of the line's end is the file's own.
        end = Some(if text.ends_with('\r') { LineEnd::CrLf } else { LineEnd::Lf });
        text = text.strip_suffix('\r').unwrap_or(text);
    }
    HunkLine::read(text, end)
}

fn is_blank(raw: &str) -> bool {
    Line::new(raw).text.is_empty()
}

/// `git format-patch` ends with `-- ` and git's version, and the first of those looks like a removed line.
fn is_mail_signature(lines: &[&str], is_complete: bool) -> bool {
    let [first, next, ..] = lines else { return false };
    if first.trim_end() != "--" {
        return false;
    }
    let is_text = !is_hunk_line(next) && !next.starts_with('@') && !file_header::starts_here(&lines[1..]);
    is_text && (is_complete || next.starts_with(|first: char| first.is_ascii_digit()))
}

fn is_hunk_line(raw: &str) -> bool {
    is_blank(raw) || raw.starts_with([' ', '-', '+', '\\'])
}

/// Whether the line reads as Markdown, such as "- Fixed the loop", rather than as a removed line.
fn is_list_item_or_rule(line: &str) -> bool {
    let Some(item) = line.strip_prefix("- ") else { return line.trim_end() == "---" };
    item.starts_with(char::is_alphanumeric) || item.starts_with('`') || item.starts_with("**")
}

/// A context line that has lost its space ends a hunk early, and the changes after it must not be taken for prose.
/// Returns the end of the last line after the hunk that could be either a removed line or a list's item.
fn end_of_doubtful_lines(lines: &[&str], end: usize, is_complete: bool, file: &str) -> Result<usize, Refusal> {
    let mut doubtful_end = end;
    for index in end..lines.len() {
        let (line, rest) = (lines[index], &lines[index..]);
        let starts_something_else =
            line.starts_with("@@") || file_header::starts_here(rest) || is_mail_signature(rest, true);
        let is_closing_fence = line.trim_end() == "```" && lines[end..index].iter().rev().all(|line| is_blank(line));
        if starts_something_else || is_closing_fence || (is_complete && is_blank(line)) {
            break;
        }
        if line.starts_with(['-', '+']) && !is_list_item_or_rule(line) {
            let stray = (end..index).find(|&stray| !is_blank(lines[stray])).unwrap_or(end);
            let problem = format!("is {}, inside a hunk for {file}", quoted(Line::new(lines[stray]).text));
            return Err(unreadable(stray, &problem, "Start each line of a hunk with a space, - or +."));
        }
        if line.starts_with('-') {
            doubtful_end = index + 1;
        }
    }
    Ok(doubtful_end)
}
