//! Picks the new remarks of a gap that could be placeholders.

use std::cmp::Reverse;
use std::ops::Range;

use super::gaps::Gap;
use super::remark::{Form, Remark};
use super::wording::{Wording, opens_with_dots};
use crate::content::evidence::kind::FileType;

/// In a gap with more new lines, only comments and asides are read, which their first bytes give away.
pub const MAX_LINES_READ_CLOSELY: usize = 400;
/// A longer run of comment lines is documentation.
const MAX_PLACEHOLDER_LINES: usize = 4;

/// The most telling line of a run of new remarks.
pub struct Candidate<'a> {
    pub remark: Remark<'a>,
    pub wording: Wording,
    /// Among the gap's new lines.
    pub index: usize,
    pub run: Range<usize>,
}

pub fn all<'a>(gap: &'a Gap, kind: FileType) -> impl Iterator<Item = Candidate<'a>> {
    let mut next = 0;
    let runs = std::iter::from_fn(move || {
        let (start, first) = (next..gap.new.len()).find_map(|index| Some((index, remark_at(gap, index, kind)?)))?;
        next = start + 1;
        while remark_at(gap, next, kind).is_some_and(|remark| first.runs_on_to(&remark)) {
            next += 1;
        }
        Some(start..next)
    });
    runs.filter_map(move |run| most_telling(gap, run, kind))
}

fn remark_at<'a>(gap: &'a Gap, index: usize, kind: FileType) -> Option<Remark<'a>> {
    let line = gap.new.get(index).filter(|line| line.is_changed)?;
    if gap.new.len() > MAX_LINES_READ_CLOSELY {
        return Remark::at_start(line.text, kind);
    }
    let remark = Remark::of(line.text, kind)?;
    // Every edited line of prose is a sentence, and scoring them all would be slow.
    let is_an_edit_of_prose = remark.form == Form::Sentence && kind.is_prose() && gap.old.len() <= 2;
    (!is_an_edit_of_prose).then_some(remark)
}

/// The first of the run's lines with the highest score.
fn most_telling<'a>(gap: &'a Gap, run: Range<usize>, kind: FileType) -> Option<Candidate<'a>> {
    let may_tell = |&index: &usize| run.len() <= MAX_PLACEHOLDER_LINES || opens_with_dots(gap.new[index].text);
    let candidates = run.clone().filter(may_tell).filter_map(|index| {
        let remark = remark_at(gap, index, kind)?;
        Some(Candidate { remark, wording: Wording::of(&remark, run.len()), index, run: run.clone() })
    });
    candidates.min_by_key(|candidate| Reverse(candidate.wording.score))
}
