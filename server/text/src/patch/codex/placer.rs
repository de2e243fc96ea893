//! Places hunks as Codex does: each at the first match after the one before, by the strictest way that finds one.

use crate::outcome::Reason;
use crate::patch::lines::{self, BOM, LoneCr};
use crate::patch::matcher::{Matcher, Strictness};
use crate::patch::miss::{HunkName, Miss, quoted};
use crate::patch::{applier, repeat};
use crate::proposal::patch::{CodexHunk, HunkLine, old_side};
use crate::text::LineKind;

const LEVELS: [Strictness; 4] =
    [Strictness::Exact, Strictness::IgnoreTrailingSpace, Strictness::IgnoreOuterSpace, Strictness::FoldPunctuation];

pub fn apply(name: &str, hunks: &[CodexHunk], text: &str) -> Result<String, Miss> {
    match (new_text(name, hunks, text), text.strip_prefix(BOM)) {
        // Codex takes a BOM for part of the first line, and so fails where a model could not see it.
        (Err(_), Some(rest)) => Ok(format!("{BOM}{}", new_text(name, hunks, rest)?)),
        (result, _) => result,
    }
}

fn new_text(name: &str, hunks: &[CodexHunk], text: &str) -> Result<String, Miss> {
    let file = lines::split(text, LoneCr::EndsLine);
    let mut placer = Placer { matcher: Matcher::new(&file), cursor: 0 };
    let (mut placed, mut starts) = (Vec::new(), Vec::new());
    for (index, hunk) in hunks.iter().enumerate() {
        let name = HunkName { file: name, number: index + 1 };
        let (start, lines) = placer.place(name, hunk)?;
        repeat::check_place(name, &placer.matcher, &lines, start)?;
        placed.push(lines);
        starts.push(start);
    }
    Ok(applier::new_text(&file, &applier::replacements(placed.iter().map(Vec::as_slice), &starts), true))
}

struct Placer<'a> {
    matcher: Matcher<'a>,
    /// The line after the last match.
    cursor: usize,
}

impl Placer<'_> {
    /// Where the hunk starts, and its lines as they apply there.
    fn place(&mut self, name: HunkName, hunk: &CodexHunk) -> Result<(usize, Vec<HunkLine>), Miss> {
        for anchor in &hunk.anchors {
            if self.advance_past(name, &[anchor], false)?.is_none() {
                let problem =
                    format!("is to follow the line {}, which the file does not have at that point", quoted(anchor));
                let advice =
                    "Put a whole line of the file after @@, or nothing, and keep the hunks in the file's order.";
                return Err(name.miss(Reason::NoMatch, &problem, advice));
            }
        }
        let heading = hunk.anchors.last().map(|_| self.cursor - 1);
        let mut lines = hunk.lines.clone();
        let wanted = old_side(&hunk.lines);
        if wanted.is_empty() {
            return Ok((self.matcher.lines.len(), lines));
        }
        let mut start = self.advance_past(name, &wanted, hunk.is_at_end)?;
        if start.is_none() && wanted.last() == Some(&"") {
            // A model often writes the final newline as one more line, which is empty.
            drop_last_if_empty(&mut lines, LineKind::Added);
            drop_last_if_empty(&mut lines, LineKind::Removed);
            start = self.advance_past(name, &old_side(&lines), hunk.is_at_end)?;
        }
        let start = start.ok_or_else(|| name.no_match(&self.matcher, &hunk.lines))?;
        if let Some(heading) = heading {
            repeat::check_block(name, &self.matcher, &lines, heading, start)?;
        }
        Ok((start, lines))
    }

    /// Finds the next match, moves the cursor past it, and returns its start.
    fn advance_past(&mut self, name: HunkName, wanted: &[&str], is_at_end: bool) -> Result<Option<usize>, Miss> {
        if wanted.is_empty() {
            return Ok(Some(self.cursor));
        }
        let last_start = self.matcher.lines.len().saturating_sub(wanted.len());
        let from = if is_at_end { last_start.max(self.cursor) } else { self.cursor };
        for strictness in LEVELS {
            let starts = self.matcher.find(wanted, from, 1, strictness).map_err(|_| name.over_budget())?;
            if let Some(&start) = starts.first() {
                self.cursor = start + wanted.len();
                return Ok(Some(start));
            }
        }
        Ok(None)
    }
}

/// Takes an empty last line off one side of a hunk. `other_side` is the kind of line that only the other side has.
fn drop_last_if_empty(lines: &mut Vec<HunkLine>, other_side: LineKind) {
    let Some(last) = lines.iter().rposition(|line| line.kind != other_side) else { return };
    if !lines[last].text.is_empty() {
        return;
    }
    if lines[last].kind == LineKind::Context {
        lines[last].kind = other_side;
    } else {
        lines.remove(last);
    }
}
