//! Reads what stands between `*** Begin Patch` and `*** End Patch`.

use std::collections::HashSet;

use crate::outcome::{Reason, Refusal};
use crate::patch::lines::Line;
use crate::patch::miss::{cut_off, quoted, unreadable};
use crate::patch::{prose, unified, wrapper};
use crate::proposal::patch::{BlobIds, CodexHunk, FilePatch, HunkLine, UnifiedHunk};
use crate::proposal::{Intent, Step};
use crate::text::LineEnd;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";
const MOVE: &str = "*** Move to:";
const END_OF_FILE: &str = "*** End of File";
const ENVIRONMENT: &str = "*** Environment ID:";

/// Whether a patch in this form starts at this line, rightly or not.
pub fn starts_here(line: &str) -> bool {
    is_mark(line.trim_start(), BEGIN) || is_file_header(line)
}

/// Models close a mark with stars too.
fn is_mark(line: &str, mark: &str) -> bool {
    line.strip_prefix(mark).is_some_and(|rest| matches!(rest.trim(), "" | "***"))
}

fn is_file_header(line: &str) -> bool {
    [ADD, DELETE, UPDATE].iter().any(|header| line.starts_with(header))
}

/// Text around the patch, such as a code fence or a shell's heredoc, is passed over, unless it changes the folder.
pub fn parse(lines: &[&str], start: usize) -> Result<Vec<Step>, Refusal> {
    let last_filled = lines.iter().rposition(|line| !line.trim().is_empty()).unwrap_or_default();
    let mut parser = Parser { lines, at: 0, last_filled, has_closing_stars: false };
    let mut steps = Vec::new();
    let mut previous_end = 0;
    while let Some(line) = parser.peek() {
        if is_mark(line.trim_start(), BEGIN) {
            parser.has_closing_stars = line.trim() != BEGIN;
            wrapper::check(&lines[previous_end..parser.at], previous_end)?;
            parser.at += 1;
            parser.read_steps(&mut steps)?;
            previous_end = parser.at;
        } else if is_file_header(line) || is_mark(line.trim_start(), END) {
            let advice = format!("Put every change between {BEGIN} and {END}.");
            return Err(unreadable(parser.at, "is outside the patch", &advice));
        } else {
            prose::check(lines, parser.at)?;
            parser.at += 1;
        }
    }
    if steps.is_empty() {
        return Err(unreadable(start, "starts a patch that names no file", &header_advice()));
    }
    check_nothing_is_replaced(&steps)?;
    Ok(steps)
}

/// Adding a file replaces it, and so would drop the lines that the patch has given it before.
fn check_nothing_is_replaced(steps: &[Step]) -> Result<(), Refusal> {
    let mut changed = HashSet::new();
    for step in steps {
        let was_changed = changed.remove(step.path.trim_start_matches("./"));
        if was_changed && matches!(step.intent, Some(Intent::Patch(FilePatch::Add(_)))) {
            let cause = format!("The patch adds {} after it has added or updated that file.", quoted(&step.path));
            return Err(Refusal::new(Reason::InvalidParameter, cause, "Give the file's whole text once."));
        }
        if !step.delete && (was_changed || step.intent.is_some()) {
            changed.insert(step.move_to.as_ref().unwrap_or(&step.path).trim_start_matches("./"));
        }
    }
    Ok(())
}

fn header_advice() -> String {
    format!("Start each file with {ADD}, {UPDATE} or {DELETE} and its path, and each line of a new file with +.")
}

struct Parser<'a> {
    lines: &'a [&'a str],
    at: usize,
    /// The last line that is not blank.
    last_filled: usize,
    /// Whether its first line ends in `***`, and so its headers may.
    has_closing_stars: bool,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&'a str> {
        let text = Line::new(self.lines.get(self.at)?).text;
        Some(text.strip_suffix('\r').unwrap_or(text))
    }

    fn read_steps(&mut self, steps: &mut Vec<Step>) -> Result<(), Refusal> {
        while let Some(line) = self.peek() {
            let header = line.trim();
            if is_mark(header, END) {
                self.at += 1;
                return Ok(());
            } else if let Some(path) = self.take_path(header, ADD)? {
                steps.push(Step { path, intent: Some(Intent::Patch(self.read_new_file())), ..Step::default() });
            } else if let Some(path) = self.take_path(header, DELETE)? {
                steps.push(Step { path, delete: true, ..Step::default() });
            } else if let Some(path) = self.take_path(header, UPDATE)? {
                steps.push(self.read_update(path)?);
            } else if header.is_empty() || header.starts_with(ENVIRONMENT) || self.at == self.last_filled {
                self.at += 1;
            } else {
                let problem = format!("is {}, where a file should start", quoted(line));
                return Err(unreadable(self.at, &problem, &header_advice()));
            }
        }
        Err(cut_off(&format!("it has no {END}")))
    }

    /// If the line has this header, moves past it and returns its path.
    fn take_path(&mut self, line: &str, header: &str) -> Result<Option<String>, Refusal> {
        let Some(path) = line.strip_prefix(header).map(str::trim) else { return Ok(None) };
        let path = path.strip_suffix(" ***").filter(|_| self.has_closing_stars).unwrap_or(path);
        if path.is_empty() {
            return Err(unreadable(self.at, "has no path", &format!("Put the path after {header}")));
        }
        self.at += 1;
        Ok(Some(path.to_owned()))
    }

    fn read_new_file(&mut self) -> FilePatch {
        let mut content = String::new();
        while let Some(text) = self.peek().and_then(|line| line.strip_prefix('+')) {
            content.push_str(text);
            content.push('\n');
            self.at += 1;
        }
        FilePatch::Add(content)
    }

    fn read_update(&mut self, path: String) -> Result<Step, Refusal> {
        let header_at = self.at - 1;
        let move_to = self.take_path(self.peek().unwrap_or_default(), MOVE)?.filter(|to| *to != path);
        let hunks = self.read_hunks(&path)?;
        let is_cut_off = self.peek().is_none();
        let has_empty_hunk = hunks.iter().any(|hunk| hunk.lines.is_empty());
        if !is_cut_off && (has_empty_hunk || (hunks.is_empty() && move_to.is_none())) {
            let problem = format!("starts an update of {} with an empty hunk, or none", quoted(&path));
            return Err(unreadable(header_at, &problem, "Give each hunk lines that start with a space, - or +."));
        }
        let intent = if hunks.is_empty() { None } else { Some(Intent::Patch(file_patch(hunks))) };
        Ok(Step { path, intent, move_to, ..Step::default() })
    }

    fn read_hunks(&mut self, path: &str) -> Result<Vec<CodexHunk>, Refusal> {
        let mut hunks = Vec::new();
        // The first hunk needs no `@@`.
        let mut open: Option<CodexHunk> = None;
        while let Some(line) = self.peek() {
            // An indented header is a context line, unless the patch ends with it.
            let is_last = self.at == self.last_filled;
            if is_file_header(line) || is_mark(if is_last { line.trim_start() } else { line }, END) {
                break;
            }
            if let Some(anchor) = anchor_of(line) {
                hunks.extend(open.take_if(|hunk| !hunk.lines.is_empty()));
                let hunk = open.get_or_insert_default();
                if !anchor.is_empty() {
                    hunk.anchors.push(anchor.to_owned());
                }
            } else if is_mark(line, END_OF_FILE) {
                hunks.extend(open.take().map(|hunk| CodexHunk { is_at_end: true, ..hunk }));
            } else if let Some(line) = HunkLine::read(line, None).filter(|_| open.is_some() || hunks.is_empty()) {
                open.get_or_insert_default().lines.push(line);
            } else if !line.trim().is_empty() && !is_last {
                let problem = format!("is {}, in the update of {}", quoted(line), quoted(path));
                let advice = "Start each hunk with @@, and each of its lines with a space, - or +.";
                return Err(unreadable(self.at, &problem, advice));
            }
            self.at += 1;
        }
        hunks.extend(open);
        Ok(hunks)
    }
}

/// Hunks with the line numbers of a unified diff are placed as those of one.
fn file_patch(hunks: Vec<CodexHunk>) -> FilePatch {
    let header = |hunk: &CodexHunk| unified::read_ranges(hunk.anchors.last().map_or("", String::as_str)).0;
    let is_numbered =
        |hunk: &CodexHunk| header(hunk).line_hint.is_some() && hunk.anchors.iter().any(|it| it.contains(" +"));
    if !hunks.iter().any(is_numbered) {
        return FilePatch::Codex(hunks);
    }
    let as_unified = |hunk: &CodexHunk| {
        let lines = hunk.lines.iter().map(|line| HunkLine { end: Some(LineEnd::Lf), ..line.clone() }).collect();
        UnifiedHunk { lines, is_at_end: hunk.is_at_end, ..header(hunk) }
    };
    FilePatch::Unified(hunks.iter().map(as_unified).collect(), BlobIds::default())
}

/// What follows `@@`, which may be nothing.
fn anchor_of(line: &str) -> Option<&str> {
    match line.trim_end() {
        "@@" => Some(""),
        line => line.strip_prefix("@@ "),
    }
}
