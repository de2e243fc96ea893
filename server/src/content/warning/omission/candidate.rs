//! Picks the new remarks of a gap that could be placeholders.

use std::ops::Range;

use super::gaps::Gap;
use super::remark::{Form, Remark};
use super::wording::{Wording, opens_with_dots};
use crate::content::evidence::kind::Kind;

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

pub fn all<'a>(gap: &'a Gap, kind: Kind) -> impl Iterator<Item = Candidate<'a>> {
    let read = if gap.new.len() > MAX_LINES_READ_CLOSELY { Remark::at_start } else { Remark::of };
    // Every edited line of prose is a sentence, and scoring them all would be slow.
    let is_worth_scoring = |remark: &Remark| remark.form != Form::Sentence || gap.old.len() > 2;
    let remark_at = move |index: usize| {
        read(gap.new.get(index).filter(|line| line.is_changed)?.text, kind).filter(is_worth_scoring)
    };
    let mut at = 0;
    std::iter::from_fn(move || {
        while at < gap.new.len() {
            let (start, first) = (at, remark_at(at));
            at += 1;
            let Some(first) = first else { continue };
            while remark_at(at).is_some_and(|next| first.runs_on_to(&next)) {
                at += 1;
            }
            let run = start..at;
            let scored = run.clone().filter_map(|index| {
                let is_eligible = run.len() <= MAX_PLACEHOLDER_LINES || opens_with_dots(gap.new[index].text);
                let remark = is_eligible.then(|| remark_at(index))??;
                Some(Candidate { remark, wording: Wording::of(&remark, run.len()), index, run: run.clone() })
            });
            if let Some(best) = scored.rev().max_by_key(|candidate| candidate.wording.score) {
                return Some(best);
            }
        }
        None
    })
}
