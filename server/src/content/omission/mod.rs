//! Finds placeholders that stand where a stretch of the old file was.
//!
//! The shape of the change comes first: much has gone, and only a remark has come. Wording lowers the bar.

mod gaps;
mod remark;
mod wording;

use gaps::{Gap, Line};
use remark::{Form, Remark};

use super::kind::Kind;
use super::{capped, lines};
use crate::outcome::{Warning, WarningCode};
use crate::text::Hunk;

/// A longer run of comment lines is documentation.
const LONGEST_PLACEHOLDER: usize = 4;

pub fn find(kind: Kind, old: &str, new: &str, hunks: &[Hunk]) -> Vec<Warning> {
    let mut added = hunks.iter().flat_map(|hunk| new[hunk.new.bytes.clone()].lines());
    if hunks.iter().all(|hunk| hunk.old.lines.is_empty()) || !added.any(|line| Remark::of(line.trim(), kind).is_some())
    {
        return Vec::new();
    }
    let mut findings = Vec::new();
    gaps::for_each(old, new, hunks, |gap| findings.extend(placeholders(&gap, kind)));
    capped(findings.into_iter(), |(line, gone)| Warning {
        code: WarningCode::Omission,
        message: format!("This looks like a placeholder for {} that the write deletes.", lines(gone)),
        line: Some(line + 1),
    })
}

/// What a gap loses and gains, in lines that are not blank.
struct Shape {
    lost: usize,
    /// Lost lines that are not comments.
    lost_code: usize,
    gained: usize,
    /// The lines, blank ones too, by which the file gets shorter here.
    shrinkage: usize,
}

/// The gap's placeholders, each with the number of lines that have gone.
fn placeholders(gap: &Gap, kind: Kind) -> Vec<(usize, usize)> {
    let lost = || gap.old.iter().filter(|line| line.is_changed);
    if lost().next().is_none() {
        return Vec::new();
    }
    let is_comment = |line: &Line| Remark::of(line.text, kind).is_some_and(|remark| remark.is_whole_line(kind));
    let mut shape = None;
    let mut found = Vec::new();
    let mut at = 0;
    while at < gap.new.len() {
        let run_length = gap.new[at..].iter().take_while(|line| line.is_changed && is_comment(line)).count();
        let run = &gap.new[at..at + run_length.max(1)];
        at += run.len();
        let remarks = run.iter().filter(|line| line.is_changed && run.len() <= LONGEST_PLACEHOLDER);
        let scored = remarks.filter_map(|line| Remark::of(line.text, kind).map(|remark| (line, remark)));
        let Some((score, line, remark)) =
            scored.map(|(line, remark)| (wording::score(&remark), line, remark)).rev().max_by_key(|found| found.0)
        else {
            continue;
        };
        let shape = shape.get_or_insert_with(|| Shape {
            lost: lost().count(),
            lost_code: lost().filter(|line| !is_comment(line)).count(),
            gained: gap.new.iter().filter(|line| line.is_changed).count(),
            shrinkage: gap.old.len().saturating_sub(gap.new.len()),
        });
        let heads_new_code = gap.new.get(at).is_some_and(|next| next.is_changed);
        let others = shape.gained - run.len();
        let is_placeholder = match score {
            3.. => shape.lost >= 2 || others == 0,
            2 => shape.lost >= 3 && shape.lost > others,
            1 => shape.lost >= 5 && shape.lost > others * 3,
            0 => {
                let stands_alone = remark.is_whole_line(kind) || remark.form == Form::Body;
                stands_alone && !heads_new_code && shape.shrinkage >= 9 && shape.lost_code >= 4 + others * 3
            }
        };
        if is_placeholder {
            found.push((line.number, gap.old.len()));
        }
    }
    found
}
