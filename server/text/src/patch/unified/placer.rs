//! Places the hunks of a unified diff by their lines. A line number only chooses between places that match.

use crate::outcome::Reason;
use crate::patch::applier::{self, Replacement};
use crate::patch::lines::{self, BOM, Line, LoneCr};
use crate::patch::matcher::{Matcher, Strictness};
use crate::patch::miss::{HunkName, Miss};
use crate::patch::{Patched, repeat};
use crate::proposal::patch::{BlobIds, HunkLine, UnifiedHunk, old_side};

/// Editors and mail take blanks off the ends of a patch's lines.
const LEVELS: [Strictness; 2] = [Strictness::Exact, Strictness::IgnoreTrailingSpace];
const MAX_REMARKS: usize = 5;

pub fn apply(name: &str, hunks: &[UnifiedHunk], ids: &BlobIds, text: &str) -> Result<Patched, Miss> {
    let is_its_file = repeat::check_ids(name, ids, text)?;
    // To git a BOM is part of the first line. A patch that does not show it leaves it alone.
    let shows_bom = |hunk: &UnifiedHunk| {
        hunk.lines.iter().find(|line| line.is_old()).is_some_and(|line| line.text.starts_with(BOM))
    };
    let hidden_bom = text.strip_prefix(BOM).filter(|_| !hunks.iter().any(shows_bom));
    let text = hidden_bom.unwrap_or(text);

    let apply_with = |lone_cr| apply_to_lines(name, hunks, &lines::split(text, lone_cr), is_its_file);
    let mut patched = match apply_with(LoneCr::IsData) {
        // A model that read the file may have been shown each lone CR as a line end.
        Err(miss) if text.contains('\r') => apply_with(LoneCr::EndsLine).map_err(|_| miss)?,
        result => result?,
    };
    if hidden_bom.is_some() && !patched.text.starts_with(BOM) {
        patched.text.insert(0, BOM);
    }
    Ok(patched)
}

/// `is_its_file` says that the patch was made from this very text.
fn apply_to_lines(name: &str, hunks: &[UnifiedHunk], file: &[Line], is_its_file: bool) -> Result<Patched, Miss> {
    let mut placer = Placer { matcher: Matcher::new(file), shift: 0, previous_start: None, remarks: Vec::new() };
    let (mut hunks, mut starts) = (hunks.to_vec(), Vec::new());
    for (index, hunk) in hunks.iter_mut().enumerate() {
        let name = HunkName { file: name, number: index + 1 };
        let named_line = hunk.line_hint.map(|line| line.saturating_sub(1).saturating_add_signed(placer.shift));
        let start = placer.place(name, hunk)?;
        placer.settle_doubtful_lines(name, hunk, start);
        if !is_its_file {
            repeat::check_place(name, &placer.matcher, &hunk.lines, start)?;
            if let Some(line) = named_line.filter(|&line| line != start && hunk.lines.iter().any(HunkLine::is_old)) {
                repeat::check_line_number(name, &placer.matcher, &hunk.lines, line, start)?;
            }
            if named_line != Some(start)
                && let Some(heading) = placer.matcher.only_place_of(&hunk.heading)
            {
                repeat::check_block(name, &placer.matcher, &hunk.lines, heading, start)?;
            }
        }
        starts.push(start);
    }
    if !is_its_file {
        repeat::check_bare_removals(name, &placer.matcher, &hunks, &starts)?;
    }
    let mut replacements = applier::replacements(hunks.iter().map(|hunk| &hunk.lines[..]), &starts);
    check_for_overlap(name, &replacements)?;
    if !knows_line_ends(&hunks, &starts, file) {
        // New lines end as the line that they replace does, or else as the one before them.
        for replacement in &mut replacements {
            let start = replacement.removed.start;
            let model = if replacement.removed.is_empty() { start.saturating_sub(1) } else { start };
            for line in &mut replacement.added {
                line.end = file[model].end;
            }
        }
    }
    let text = applier::new_text(file, &replacements, has_final_newline(&hunks, file));
    placer.remarks.truncate(MAX_REMARKS);
    Ok(Patched { text, remarks: placer.remarks })
}

struct Placer<'a> {
    matcher: Matcher<'a>,
    /// How far the last hunk was from its line number. The next is likely as far from its own.
    shift: isize,
    previous_start: Option<usize>,
    remarks: Vec<String>,
}

impl Placer<'_> {
    /// The line, from 0, at which the hunk's old side starts.
    fn place(&mut self, name: HunkName, hunk: &UnifiedHunk) -> Result<usize, Miss> {
        if !hunk.lines.iter().any(HunkLine::is_old) {
            return self.place_insertion(name, hunk);
        }
        for strictness in LEVELS {
            let Some(start) = self.search(name, hunk, strictness)? else { continue };
            if strictness != Strictness::Exact {
                self.remarks.push(format!("Hunk {} matched but for blanks at the ends of lines.", name.number));
            }
            if let Some(line) = hunk.line_hint {
                self.shift = start as isize - line.saturating_sub(1) as isize;
            }
            self.previous_start = Some(start);
            return Ok(start);
        }
        Err(name.no_match(&self.matcher, &hunk.lines))
    }

    /// Makes the doubtful lines a part of the hunk, as far as the file has them right after it.
    fn settle_doubtful_lines(&mut self, name: HunkName, hunk: &mut UnifiedHunk, start: usize) {
        let following = &self.matcher.lines[start + old_side(&hunk.lines).len()..];
        let is_there =
            |(sent, real): &(&HunkLine, &Line)| sent.is_old() && sent.text.trim_end() == real.text.trim_end();
        let count = hunk.doubtful.iter().zip(following).take_while(is_there).count();
        hunk.lines.extend(hunk.doubtful.drain(..count));
        if !hunk.doubtful.is_empty() {
            self.remarks.push(format!(
                "The last - line after hunk {} is not in the file there, and was taken for prose.",
                name.number
            ));
        }
    }

    /// With no context, the line number is all there is to go by.
    fn place_insertion(&self, name: HunkName, hunk: &UnifiedHunk) -> Result<usize, Miss> {
        let length = self.matcher.lines.len();
        let advice = "Give it lines of context.";
        match hunk.line_hint.map(|line| line.saturating_add_signed(self.shift)) {
            _ if length == 0 || hunk.is_at_end => Ok(length),
            Some(line) if line == length || (line < length && !is_at_end(hunk)) => Ok(line),
            Some(_) => {
                Err(name.miss(Reason::NoMatch, &format!("has a line number that does not fit {length} lines"), advice))
            }
            None => Err(name.miss(Reason::AmbiguousMatch, "has neither context nor a line number", advice)),
        }
    }

    fn search(&mut self, name: HunkName, hunk: &UnifiedHunk, strictness: Strictness) -> Result<Option<usize>, Miss> {
        let wanted = &old_side(&hunk.lines);
        let matching = |mut starts: Vec<usize>| {
            starts.dedup();
            starts.retain(|&start| self.matcher.matches_at(wanted, start, strictness));
            starts
        };
        if is_at_end(hunk) {
            return Ok(matching(vec![self.matcher.lines.len().saturating_sub(wanted.len())]).pop());
        }
        let hint = hunk.line_hint.map(|line| line.saturating_sub(1));
        let shifted_hint = hint.map(|hint| hint.saturating_add_signed(self.shift));
        match matching(hint.into_iter().chain(shifted_hint).collect())[..] {
            [] => {}
            [start] => return Ok(Some(start)),
            ref both => return Err(name.ambiguous(both)),
        }

        let starts = self.matcher.find(wanted, 0, usize::MAX, strictness).map_err(|_| name.over_budget())?;
        if starts.len() <= 1 {
            return Ok(starts.first().copied());
        }
        let Some(start) = clearly_nearest(self.plausible(&starts, hunk), shifted_hint) else {
            return Err(name.ambiguous(&starts));
        };
        let (number, count, line) = (name.number, starts.len(), start + 1);
        self.remarks.push(format!("Hunk {number} fits {count} places, and went to line {line}."));
        Ok(Some(start))
    }

    /// Those of the starts that follow the previous hunk and the hunk's heading, where any do.
    fn plausible<'s>(&self, mut starts: &'s [usize], hunk: &UnifiedHunk) -> &'s [usize] {
        let heading = self.matcher.only_place_of(&hunk.heading);
        for earliest in [self.previous_start.map(|start| start + 1), heading].into_iter().flatten() {
            let later = &starts[starts.partition_point(|&start| start < earliest)..];
            if !later.is_empty() {
                starts = later;
            }
        }
        starts
    }
}

/// The only start, or the one that is at most half as far from the hint as any other.
fn clearly_nearest(starts: &[usize], hint: Option<usize>) -> Option<usize> {
    if let [only] = starts {
        return Some(*only);
    }
    let hint = hint?;
    let nearest = *starts.iter().min_by_key(|start| start.abs_diff(hint))?;
    let is_rival = |start: &usize| *start != nearest && start.abs_diff(hint) < 2 * nearest.abs_diff(hint);
    if starts.iter().any(is_rival) { None } else { Some(nearest) }
}

/// Only the file's last line can have no newline.
fn is_at_end(hunk: &UnifiedHunk) -> bool {
    hunk.is_at_end || hunk.lines.iter().any(|line| line.end.is_none())
}

fn check_for_overlap(name: &str, sorted: &[Replacement]) -> Result<(), Miss> {
    for [one, next] in sorted.array_windows() {
        if next.removed.start < one.removed.end || next.removed == one.removed {
            let problem = format!("changes the same lines as hunk {}", one.hunk_number);
            let name = HunkName { file: name, number: next.hunk_number };
            return Err(name.miss(Reason::NoMatch, &problem, "Make one hunk of the two."));
        }
    }
    Ok(())
}

/// Whether the patch's old lines have the file's own ends, which shows that the ends of its new lines are meant too.
fn knows_line_ends(hunks: &[UnifiedHunk], starts: &[usize], file: &[Line]) -> bool {
    let mut is_shown = file.iter().all(|line| line.end.is_none());
    for (hunk, &start) in hunks.iter().zip(starts) {
        for (sent, real) in hunk.lines.iter().filter(|line| line.is_old()).zip(&file[start..]) {
            match (sent.end, real.end) {
                (Some(sent), Some(real)) if sent != real => return false,
                (Some(_), Some(_)) => is_shown = true,
                _ => {}
            }
        }
    }
    is_shown
}

/// The file keeps its final newline, or its lack of one, unless the patch speaks of it.
fn has_final_newline(hunks: &[UnifiedHunk], file: &[Line]) -> bool {
    let lacks_it = |side: fn(&HunkLine) -> bool| {
        hunks.iter().flat_map(|hunk| &hunk.lines).any(|line| side(line) && line.end.is_none())
    };
    match (lacks_it(HunkLine::is_old), lacks_it(HunkLine::is_new)) {
        (true, false) => true,
        (false, true) => false,
        _ => file.last().is_none_or(|line| line.end.is_some()),
    }
}
