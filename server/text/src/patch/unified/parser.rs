//! Reads a unified diff file by file, and passes over the prose and mail headers around it.

use super::file_header::{FileHeader, starts_here};
use super::hunk_reader::{self, ReadHunk};
use crate::outcome::{Reason, Refusal};
use crate::patch::lines::Line;
use crate::patch::miss::{cut_off, unreadable};
use crate::patch::prose;
use crate::proposal::patch::{HunkLine, UnifiedHunk};
use crate::proposal::{ProposalKind, Step};
use crate::text::LineKind;

const USUAL_CONTEXT_LINES: usize = 3;

pub fn parse(lines: &[&str]) -> Result<(ProposalKind, Vec<Step>), Refusal> {
    let mut parser = Parser { lines, at: 0, hunks_read: 0, hunks_miscounted: 0 };
    let mut steps = Vec::new();
    let (mut is_from_git, mut has_doubtful_prefix) = (false, false);
    parser.skip_prose()?;
    while parser.at < lines.len() {
        if !starts_here(&lines[parser.at..]) {
            let advice = "Put the lines --- a/PATH and +++ b/PATH before a file's first hunk.";
            return Err(unreadable(parser.at, "starts a hunk, but no file has been named", advice));
        }
        let header = FileHeader::read(lines, &mut parser.at)?;
        let hunks = parser.read_hunks(&header)?;
        is_from_git |= header.git_names.is_some();
        has_doubtful_prefix |= header.has_doubtful_prefix();
        steps.push(header.into_step(hunks)?);
    }
    if steps.is_empty() {
        let advice = "Send a unified diff as git diff prints it, or the form from *** Begin Patch to *** End Patch.";
        return Err(Refusal::new(Reason::InvalidParameter, "The patch holds no change to a file.", advice));
    }
    Ok((ProposalKind::UnifiedPatch { is_from_git, has_doubtful_prefix }, steps))
}

struct Parser<'a> {
    lines: &'a [&'a str],
    at: usize,
    hunks_read: usize,
    hunks_miscounted: usize,
}

impl Parser<'_> {
    /// Reads up to the next file's header.
    fn read_hunks(&mut self, header: &FileHeader) -> Result<Vec<UnifiedHunk>, Refusal> {
        let name = header.shown_name();
        let mut hunks = Vec::new();
        let is_changed_line = |line: &&str| line.starts_with(['+', '-']) && !line.starts_with("--");
        if self.lines.get(self.at).is_some_and(is_changed_line) {
            if !header.is_new {
                return Err(unreadable(self.at, "has no @@ line before it", "Start each hunk with @@."));
            }
            // A new file's lines need no place.
            hunks.push(hunk_reader::read("", self.lines, &mut self.at, &name)?.hunk);
        }
        self.skip_prose()?;
        while let Some(line) = self.lines.get(self.at).filter(|line| line.starts_with("@@")) {
            let start = self.at;
            self.at += 1;
            let read = hunk_reader::read(line.trim_start_matches('@'), self.lines, &mut self.at, &name)?;
            let is_last = self.lines[self.at..].iter().all(|line| line.trim().is_empty());
            if is_last && self.is_cut_off(&read, header) {
                let detail = format!("hunk {} for {name} has fewer lines than its @@ line says", hunks.len() + 1);
                let advice = "Send the whole patch. If it is whole, correct that hunk's counts.";
                return Err(Refusal { advice: advice.to_owned(), ..cut_off(&detail) });
            }
            let is_empty_file = read.announced == Some(read.found);
            if read.hunk.lines.is_empty() && !is_empty_file {
                let problem = format!("starts a hunk for {name} that has no lines");
                return Err(unreadable(start, &problem, "Start each line of a hunk with a space, - or +."));
            }
            self.hunks_read += 1;
            self.hunks_miscounted += usize::from(read.announced != Some(read.found));
            hunks.push(read.hunk);
            self.skip_prose()?;
        }
        Ok(hunks)
    }

    /// Whether lines are missing from the patch's last hunk, rather than miscounted.
    fn is_cut_off(&self, read: &ReadHunk, header: &FileHeader) -> bool {
        let lines = &read.hunk.lines;
        let Some(last) = lines.last() else { return true };
        let Some(announced) = read.announced else { return false };
        let missing_old = announced.old.saturating_sub(read.found.old);
        let missing_new = announced.new.saturating_sub(read.found.new);
        if (missing_old == 0 && missing_new == 0) || (last.end.is_none() && last.is_new()) {
            return false;
        }
        let has_final_newline = self.lines.last().is_some_and(|line| line.ends_with('\n'));
        // With an `index` line, git itself seems to have written it, so its counts deserve more trust.
        let looks_generated = header.ids.new.is_some();
        if last.kind == LineKind::Context {
            // Trimming a patch's text takes its last blank context lines too.
            let is_trimmed = !has_final_newline && missing_old == missing_new && missing_old < USUAL_CONTEXT_LINES;
            let has_counted_well = self.hunks_read > 0 && self.hunks_miscounted == 0;
            return looks_generated && !is_trimmed && (has_counted_well || !has_full_context_after(lines));
        }
        if looks_generated || !has_final_newline {
            return true;
        }
        let missing_additions = missing_new.saturating_sub(missing_old);
        let tolerance = if last.kind == LineKind::Added { USUAL_CONTEXT_LINES.max(announced.new / 4) } else { 0 };
        missing_additions > tolerance
    }

    /// Moves to the next hunk or file.
    fn skip_prose(&mut self) -> Result<(), Refusal> {
        while let Some(&raw) = self.lines.get(self.at) {
            let line = Line::new(raw).text;
            let rest = &self.lines[self.at..];
            if (line.starts_with("@@") && !line.starts_with("@@@ ")) || starts_here(rest) {
                return Ok(());
            }
            prose::check(self.lines, self.at)?;
            if line.starts_with("--- ") && self.lines.get(self.at + 1).is_some_and(|next| next.starts_with("+++ ")) {
                return Err(unreadable(self.at + 1, "has no @@ line after it", "Start each hunk with @@."));
            }
            if !raw.ends_with('\n') && (line.starts_with("diff -") || "diff -".starts_with(line)) {
                return Err(cut_off("it ends in the first line of a file's header"));
            }
            self.at += prose::length_of_commit_message(rest).max(1);
        }
        Ok(())
    }
}

fn has_full_context_after(lines: &[HunkLine]) -> bool {
    let is_context = |line: &&HunkLine| line.kind == LineKind::Context;
    let before = lines.iter().take_while(is_context).count();
    let after = lines.iter().rev().take_while(is_context).count();
    before < lines.len() && after >= before.min(USUAL_CONTEXT_LINES)
}
