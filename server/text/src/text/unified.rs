//! Hunks laid out for reading: grouped, with context, as in a unified diff.

use std::fmt::Write;
use std::ops::Range;

use super::{Hunk, line_count};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Removed,
    Added,
}

/// Hunks that are close enough to share their context. Lines count from 0.
#[derive(Clone, Debug)]
pub struct Section<'a> {
    pub old_lines: Range<usize>,
    pub new_lines: Range<usize>,
    runs: Vec<(LineKind, &'a str)>,
}

impl<'a> Section<'a> {
    /// Each line, with its line end if it has one.
    pub fn lines(&self) -> impl Iterator<Item = (LineKind, &'a str)> + '_ {
        self.runs.iter().flat_map(|&(kind, run)| run.split_inclusive('\n').map(move |line| (kind, line)))
    }

    /// "@@ -1,3 +1,4 @@"
    pub fn header(&self) -> String {
        let range = |lines: &Range<usize>| format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len());
        format!("@@ -{} +{} @@", range(&self.old_lines), range(&self.new_lines))
    }
}

pub fn sections<'a>(old: &'a str, new: &'a str, hunks: &[Hunk], context: usize) -> Vec<Section<'a>> {
    let size = |lines: &mut dyn Iterator<Item = &str>| lines.take(context).map(str::len).sum::<usize>();
    let section = |group: &[Hunk]| {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (above, below) = (&old[..first.old.bytes.start], &old[last.old.bytes.end..]);
        let above = &above[above.len() - size(&mut above.split_inclusive('\n').rev())..];
        let below = &below[..size(&mut below.split_inclusive('\n'))];

        let mut runs = Vec::new();
        let mut done = first.old.bytes.start - above.len();
        for hunk in group {
            runs.push((LineKind::Context, &old[done..hunk.old.bytes.start]));
            runs.push((LineKind::Removed, &old[hunk.old.bytes.clone()]));
            runs.push((LineKind::Added, &new[hunk.new.bytes.clone()]));
            done = hunk.old.bytes.end;
        }
        runs.push((LineKind::Context, below));
        let (above, below) = (line_count(above), line_count(below));
        Section {
            old_lines: first.old.lines.start - above..last.old.lines.end + below,
            new_lines: first.new.lines.start - above..last.new.lines.end + below,
            runs,
        }
    };
    hunks.chunk_by(|a, b| b.old.lines.start - a.old.lines.end <= 2 * context).map(section).collect()
}

/// The sections as a patch for the file `name`. It is empty if there are none.
pub fn unified(name: &str, sections: &[Section]) -> String {
    if sections.is_empty() {
        return String::new();
    }
    let name = name.trim_start_matches('/');
    let mut patch = format!("--- a/{name}\n+++ b/{name}\n");
    write_sections(&mut patch, sections);
    patch
}

pub fn write_sections(patch: &mut String, sections: &[Section]) {
    for section in sections {
        let _ = writeln!(patch, "{}", section.header());
        for (kind, line) in section.lines() {
            patch.push(match kind {
                LineKind::Context => ' ',
                LineKind::Removed => '-',
                LineKind::Added => '+',
            });
            patch.push_str(line);
            if !line.ends_with('\n') {
                patch.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
}
