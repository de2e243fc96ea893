//! Notices a patch that the file has already, where its old lines would match once more.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::matcher::{Matcher, Strictness};
use super::miss::{HunkName, Miss};
use crate::outcome::{Reason, Refusal};
use crate::proposal::patch::{BlobIds, HunkLine, UnifiedHunk, new_side, old_side};
use crate::text::{GitHash, LineKind};

/// git's short ids have at least this many digits by default.
const MIN_ID_DIGITS: usize = 7;
/// How many places in a hunk's new lines are tried for its old ones. It bounds the work among equal lines.
const MAX_OFFSETS: usize = 16;
/// By how many lines a line number is often wrong.
const USUAL_SLIP: usize = 3;

/// Gives whether the text is exactly the one that git made the patch from.
pub fn check_ids(name: &str, ids: &BlobIds, text: &str) -> Result<bool, Miss> {
    let is_id_of = |id: &Option<String>, text: &str| {
        let id = id.as_deref().filter(|id| id.len() >= MIN_ID_DIGITS);
        id.is_some_and(|id| {
            [GitHash::Sha1, GitHash::Sha256].iter().any(|hash| hash.blob_id(text.as_bytes()).starts_with(id))
        })
    };
    if is_id_of(&ids.old, text) {
        return Ok(true);
    }
    let cause = if is_id_of(&ids.new, text) {
        format!("{name} has this patch already.")
    } else if is_id_of(&ids.old, "") {
        format!("The patch is for an empty file, but {name} is not empty.")
    } else {
        return Ok(false);
    };
    let advice = "Read the file, and send a patch for what it holds now, if it still needs one.";
    Err(Miss { refusal: Refusal::new(Reason::NoMatch, cause, advice), quote: None })
}

/// Refuses a hunk whose old lines, found at `start`, are only a part of its new lines, which the file has there.
pub fn check_place(name: HunkName, matcher: &Matcher, lines: &[HunkLine], start: usize) -> Result<(), Miss> {
    let (old, new) = (old_side(lines), new_side(lines));
    if new.len() <= old.len() {
        return Ok(());
    }
    // Context on both sides of one more line in a run of equal lines fits before and after.
    let added = lines.iter().filter(|line| !line.is_old()).map(|line| line.text.trim());
    let mut added = added.filter(|text| !text.is_empty());
    let first = added.next();
    let is_telling = if is_enclosed(lines) { added.any(|text| Some(text) != first) } else { first.is_some() };
    let before = lines.iter().take_while(|line| !line.is_old()).count();
    let starts = [Some(start), start.checked_sub(before), start.checked_sub(new.len() - old.len())];
    let offsets = (0..new.len() - old.len()).filter(|&offset| old.first() == new.get(offset)).take(MAX_OFFSETS);
    let starts = starts.into_iter().chain(offsets.map(|offset| start.checked_sub(offset)));
    if is_telling && starts.flatten().any(|start| matcher.matches_at(&new, start, Strictness::Exact)) {
        return Err(already_there(name));
    }
    Ok(())
}

/// Refuses a hunk whose new lines are at the line that it names, or much nearer to it than its old lines at `start`.
pub fn check_line_number(
    name: HunkName,
    matcher: &Matcher,
    lines: &[HunkLine],
    line: usize,
    start: usize,
) -> Result<(), Miss> {
    let slip = if is_enclosed(lines) && adds_text(lines) { USUAL_SLIP.min(start.abs_diff(line) / 2) } else { 0 };
    let new = new_side(lines);
    let mut near = line.saturating_sub(slip)..=line.saturating_add(slip);
    if (is_enclosed(lines) || adds_text(lines)) && near.any(|line| matcher.matches_at(&new, line, Strictness::Exact)) {
        return Err(already_there(name));
    }
    Ok(())
}

/// Refuses a hunk whose new lines are in the block that its `@@` line names, while its old lines are past that block.
pub fn check_block(
    name: HunkName,
    matcher: &Matcher,
    lines: &[HunkLine],
    heading: usize,
    start: usize,
) -> Result<(), Miss> {
    let text = |line: usize| matcher.lines[line].text;
    let indent = |line: usize| text(line).len() - text(line).trim_start().len();
    let is_outside = |&line: &usize| !text(line).trim().is_empty() && indent(line) <= indent(heading);
    let Some(end) = (heading + 1..start).find(is_outside) else { return Ok(()) };
    let has_body = (heading + 1..end).any(|line| !text(line).trim().is_empty());
    if !has_body || !(is_enclosed(lines) || adds_text(lines)) || !lines.iter().any(HunkLine::is_old) {
        return Ok(());
    }
    let found = matcher.find(&new_side(lines), heading + 1, 1, Strictness::Exact).map_err(|_| name.over_budget())?;
    if found.first().is_some_and(|&line| line < end) {
        return Err(already_there(name));
    }
    Ok(())
}

/// Refuses a hunk that only removes lines and has no context, unless it is where it says. Such a hunk leaves nothing
/// to be recognised by, so equal lines in another place may be all that is left of an earlier try.
pub fn check_bare_removals(file: &str, matcher: &Matcher, hunks: &[UnifiedHunk], starts: &[usize]) -> Result<(), Miss> {
    let placed = || hunks.iter().zip(starts.iter().copied());
    let offset = |hunk: &UnifiedHunk, start: usize| Some(start.wrapping_sub(hunk.line_hint?.saturating_sub(1)));
    // A hunk whose new lines are nowhere in the file was not applied before, so it shows how far the lines have moved.
    let proven_offsets = LazyCell::new(|| {
        let is_absent = |new: &[&str]| matcher.find(new, 0, 1, Strictness::Exact).is_ok_and(|found| found.is_empty());
        let is_new = |lines| has_both_sides(lines) && is_absent(&new_side(lines));
        let new_hunks = placed().filter(|(hunk, _)| is_new(&hunk.lines));
        HashSet::from_iter(new_hunks.filter_map(|(hunk, start)| offset(hunk, start)))
    });
    for (index, (hunk, start)) in placed().enumerate().filter(|(_, (hunk, _))| is_bare_removal(&hunk.lines)) {
        let place = match (hunk.line_hint, offset(hunk, start)) {
            (Some(line), Some(offset)) if offset != 0 && !proven_offsets.contains(&offset) => format!("at line {line}"),
            (None, _) if matcher.only_place_of(&hunk.heading).is_some_and(|heading| start < heading) => {
                "below its @@ heading".to_owned()
            }
            _ => continue,
        };
        let problem = format!("has no context, and the lines that it removes are not {place}");
        let advice = "The file may have this change already. Read it, and if not, give the hunk lines of context.";
        return Err(HunkName { file, number: index + 1 }.miss(Reason::NoMatch, &problem, advice));
    }
    Ok(())
}

fn is_bare_removal(lines: &[HunkLine]) -> bool {
    let has = |kind| lines.iter().any(|line| line.kind == kind);
    has(LineKind::Removed) && !has(LineKind::Context) && !adds_text(lines)
}

fn has_both_sides(lines: &[HunkLine]) -> bool {
    lines.iter().any(HunkLine::is_old) && lines.iter().any(HunkLine::is_new)
}

fn adds_text(lines: &[HunkLine]) -> bool {
    lines.iter().any(|line| !line.is_old() && !line.text.trim().is_empty())
}

fn is_enclosed(lines: &[HunkLine]) -> bool {
    [lines.first(), lines.last()].iter().all(|line| line.is_some_and(|line| line.kind == LineKind::Context))
}

fn already_there(name: HunkName) -> Miss {
    let advice = "Read the file. To make the change once more, give the lines that are there now as context.";
    name.miss(Reason::NoMatch, "is in the file already", advice)
}
