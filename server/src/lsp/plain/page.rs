//! The text of a review's document: what is asked, a list of the files if there are several, and their diffs.

use std::path::PathBuf;
use std::sync::Arc;

use writegate_core::review::Notices;
use writegate_core::unread::{UnreadFile, UnreadHunk};
use writegate_text::outcome::{Operation, Warning};
use writegate_text::text::{self, changed_lines, counted, printable};

use super::editor_quirks::{EditorKind, EditorQuirks};
use crate::reviewer::{FileInReview, OpenReview, Version};

const CONTEXT_LINES: usize = 3;
/// Vim obeys a modeline in the first and last five lines, so this padding keeps the agent's text out of them.
const PADDING_LINES: usize = 3;

/// Lines count from 0.
#[derive(Debug)]
pub struct Page {
    pub text: Arc<String>,
    /// Each file's row in the list.
    rows: Vec<u32>,
    /// Where each file's diff starts, or on the page of unread changes each hunk.
    sections: Vec<u32>,
}

impl Page {
    /// `folder` is the editor's workspace folder.
    pub fn of(proposal: &OpenReview, quirks: EditorQuirks, folder: Option<&PathBuf>) -> Self {
        let mut page = PageWriter::start(quirks, folder);
        page.remark(&format!("writegate review {}. Nothing is written until you accept.", proposal.set.id));
        page.remark(&format!("Accept or reject with {}. Edits to this diff don't count.", quirks.code_actions()));
        page.pad();
        page.remark(&with_size(&proposal.set.title(), proposal));
        if let Some(summary) = &proposal.set.summary {
            page.remark(&format!("Summary: {summary}"));
        }
        for note in proposal.set.notes(&proposal.notices) {
            page.remark(&note);
        }
        page.comment(&proposal.files[0]);

        let mut rows = Vec::new();
        if proposal.has_several_files() {
            page.remark("");
            page.remark(&format!("Accept writes {}. Leave one out from its row or its diff.", proposal.subject()));
            for file in &proposal.files {
                rows.push(page.lines);
                page.remark(&row(file));
            }
        }
        let mut sections = Vec::new();
        for (index, file) in proposal.files.iter().enumerate() {
            if proposal.has_several_files() {
                page.line("");
                sections.push(page.lines);
                page.remark(&format!("File {} of {}: {}", index + 1, proposal.files.len(), row(file)));
            }
            if index > 0 {
                page.comment(file);
            }
            page.file(file, &proposal.notices);
        }
        page.line("");
        page.pad();
        page.remark("End of the proposal.");
        Self { text: page.finish(), rows, sections }
    }

    /// `unlisted` is how many changes have come since the list was first drawn.
    pub fn of_unread(files: &[UnreadFile], unlisted: usize, quirks: EditorQuirks, folder: Option<&PathBuf>) -> Self {
        let (mut page, mut sections) = (PageWriter::start(quirks, folder), Vec::new());
        if files.is_empty() {
            page.remark("Nothing in this list is unread.");
        } else {
            page.remark("Unread changes. They are in your files already.");
            page.remark(&format!(
                "Keep, undo or comment with {}. Edits to this diff don't count.",
                quirks.code_actions()
            ));
        }
        if unlisted > 0 {
            page.remark(&format!("{unlisted} more are not listed. The first code action refreshes the list."));
        }
        page.pad();
        for file in files {
            let [_, text] = file.texts();
            let (lines, mut growth) = (text.lines().collect::<Vec<_>>(), 0);
            for (index, hunk) in file.hunks.iter().enumerate() {
                page.line("");
                sections.push(page.lines);
                let unsure = if hunk.is_unsure { " This may be yours." } else { "" };
                page.remark(&format!("{}, by {} in \"{}\".{unsure}", file.place.name, hunk.caller, hunk.task_title));
                if index == 0 {
                    file.warnings().iter().for_each(|warning| page.warning(warning));
                    file.obstacle.iter().for_each(|obstacle| page.remark(obstacle));
                }
                page.unread_hunk(&file.place.name, hunk, &lines, &mut growth);
            }
        }
        page.line("");
        page.pad();
        page.remark("End of the list.");
        Self { text: page.finish(), rows: Vec::new(), sections }
    }

    /// What a document that is kept for the next review holds until then.
    pub fn vacant(quirks: EditorQuirks, folder: Option<&PathBuf>) -> Self {
        let mut page = PageWriter::start(quirks, folder);
        page.remark(&format!("No proposal is on show. Any that waits opens here with {}.", quirks.code_actions()));
        if quirks.kind == EditorKind::Helix {
            page.remark("Nothing here needs saving. :buffer-close! closes this, and :reload clears its [+].");
        }
        Self { text: page.finish(), rows: Vec::new(), sections: Vec::new() }
    }

    /// The file whose row or diff has this line.
    pub fn file_at(&self, line: u32) -> Option<usize> {
        let in_diff = self.sections.partition_point(|&start| start <= line).checked_sub(1);
        in_diff.or(self.rows.binary_search(&line).ok())
    }

    pub fn is_in_list(&self, line: u32) -> bool {
        self.rows.binary_search(&line).is_ok()
    }

    pub fn line_of(&self, file: usize, in_list: bool) -> Option<u32> {
        if in_list { self.rows.get(file).copied() } else { self.sections.get(file).copied() }
    }
}

/// "a.rs (+3 -1, 2 warnings)", of what Accept would write.
pub fn with_size(subject: &str, proposal: &OpenReview) -> String {
    match proposal.kept().map(|file| file.review.warnings.len()).sum() {
        0 => format!("{subject} ({})", proposal.counts()),
        warnings => format!("{subject} ({}, {})", proposal.counts(), counted(warnings, "warning")),
    }
}

/// "[x] rename a.rs to b.rs (+3 -1), WARNING"
fn row(file: &FileInReview) -> String {
    let review = &file.review;
    let change = match (&review.from, review.operation) {
        (Some(from), _) => format!("RENAME {from} to {}", review.name),
        (None, Operation::Removed) => format!("DELETE {}", review.name),
        (None, operation) => format!("{} {}", operation.verb(), review.name),
    };
    if file.is_left_out {
        return format!("[ ] {change}, LEFT OUT");
    }
    let (removed, added) = changed_lines(file.hunks());
    let warning = if review.warnings.is_empty() { "" } else { ", WARNING" };
    format!("[x] {change} (+{added} -{removed}){warning}")
}

struct PageWriter {
    text: String,
    lines: u32,
    kind: EditorKind,
}

impl PageWriter {
    fn start(quirks: EditorQuirks, folder: Option<&PathBuf>) -> Self {
        let mut page = Self { text: String::new(), lines: 0, kind: quirks.kind };
        if quirks.kind == EditorKind::Eglot {
            page.remark(&emacs_variables(folder));
        }
        page
    }

    fn line(&mut self, line: &str) {
        self.text.push_str(&printable(line));
        self.text.push('\n');
        self.lines += 1;
    }

    fn remark(&mut self, remark: &str) {
        self.line(format!("# {remark}").trim_end());
    }

    fn pad(&mut self) {
        if self.kind == EditorKind::Other {
            for _ in 0..PADDING_LINES {
                self.remark("");
            }
        }
    }

    fn comment(&mut self, file: &FileInReview) {
        if !file.comment().is_empty() {
            self.remark(&format!("Your comment: {}", file.comment()));
        }
    }

    fn warning(&mut self, warning: &Warning) {
        let place = warning.line.map(|line| format!(", line {line}")).unwrap_or_default();
        self.remark(&format!("WARNING{place}: {}", warning.message));
    }

    /// `lines` are the file's now, and `growth` is how many the hunks above this one have added to it.
    fn unread_hunk(&mut self, name: &str, hunk: &UnreadHunk, lines: &[&str], growth: &mut isize) {
        hunk.description.iter().for_each(|description| self.remark(description));
        let (old, new): (Vec<_>, Vec<_>) = (hunk.old_text.lines().collect(), hunk.new_text.lines().collect());
        if old.is_empty() && new.is_empty() {
            return;
        }
        let (before, rest) = lines.split_at((hunk.line - 1).min(lines.len()));
        let (above, below) =
            (&before[before.len().saturating_sub(CONTEXT_LINES)..], rest.get(new.len()..).unwrap_or_default());
        let below = &below[..below.len().min(CONTEXT_LINES)];
        let (start, context) = (before.len() - above.len() + 1, above.len() + below.len());
        let old_start = start.saturating_add_signed(-*growth).max(1);
        self.line(&format!("--- a/{name}"));
        self.line(&format!("+++ b/{name}"));
        self.line(&format!("@@ -{old_start},{} +{start},{} @@", old.len() + context, new.len() + context));
        for (sign, lines) in [(' ', above), ('-', &old), ('+', &new), (' ', below)] {
            lines.iter().for_each(|line| self.line(&format!("{sign}{line}")));
        }
        *growth += new.len() as isize - old.len() as isize;
    }

    fn file(&mut self, file: &FileInReview, notices: &Notices) {
        let review = &file.review;
        for comment in file.line_comments(file.text()) {
            self.remark(&format!("Your comment, line {}: {}", comment.line, comment.text));
        }
        if file.is_left_out {
            return;
        }
        review.warnings.iter().for_each(|warning| self.warning(warning));
        for note in review.notes(notices) {
            self.remark(&note);
        }
        match file.version() {
            Version::Proposed => {}
            Version::AsSent => self.remark("This is the text as sent, with no clean-up."),
            Version::Edited => self.remark("This is the text with the edits that you made earlier."),
        }
        let sections = text::sections(&review.base, file.text(), file.hunks(), CONTEXT_LINES);
        for line in text::unified(&printable(&review.name), &sections).split_terminator('\n') {
            self.line(line);
        }
    }

    fn finish(mut self) -> Arc<String> {
        // Emacs looks for more variables only after the last form feed, which keeps it from the agent's text.
        if self.kind == EditorKind::Eglot {
            self.text.push_str("\x0c\n");
        }
        Arc::new(self.text)
    }
}

/// These put the buffer in the workspace's project, so that Eglot offers our actions in it.
fn emacs_variables(folder: Option<&PathBuf>) -> String {
    let Some(folder) = folder else { return "-*- mode: diff; coding: utf-8 -*-".to_owned() };
    let mut directory = String::new();
    for c in folder.to_string_lossy().chars() {
        match c {
            '"' | '\\' | '*' | ';' | '\n' => directory.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => directory.push(c),
        }
    }
    format!("-*- mode: diff; coding: utf-8; default-directory: \"{directory}/\" -*-")
}
