//! One file's diff, and the keys that read or change it. What decides is up to the caller.

use std::sync::Arc;
use std::time::Duration;

use writegate_text::text;

use super::console::{Console, KEY_REPEAT};
use super::diff::{CONTEXT, Diff, Remark, changed_context};
use super::editor::edit;
use super::hunk_picker::{can_pick, pick};
use super::inbox::Stop;
use super::keys::Key;
use super::line_input::edit_line;
use super::pager::Pager;
use super::style::{BOLD, INFO, Row, WARNING, offer, paragraph, styled};
use crate::reviewer::{FileInReview, Version};

pub struct FileView<'a> {
    pub title: &'a str,
    /// The agent's line on why.
    pub summary: Option<&'a str>,
    pub question: &'a str,
    /// The caller's own keys.
    pub choices: &'a [(char, String)],
    /// How long no key must have come before the diff first appears.
    pub quiet: Duration,
}

impl FileView<'_> {
    /// Shows the file until `other_key` makes something of a key. Keeping no hunk counts as the key `n`.
    pub fn show<T>(
        &self,
        console: &mut Console,
        file: &mut FileInReview,
        mut other_key: impl FnMut(&mut Console, Key) -> Result<Option<T>, Stop>,
    ) -> Result<T, Stop> {
        let (mut context, mut quiet) = (CONTEXT, self.quiet);
        loop {
            let (review, text, hunks) = (file.review.clone(), file.text().clone(), file.hunks().to_vec());
            let columns = console.screen.columns();
            let remarks = remarks(file);
            let diff = Diff::new(&review.name, [&review.base, &text], &hunks, context);
            let rows = diff.rows(columns, console.screen.palette(), remarks.clone());
            let (removed, added) = text::changed_lines(&hunks);
            let mut heading = title_rows(&format!("{}  +{added} -{removed}", self.title), self.summary, columns);
            heading.extend(remarks.iter().flat_map(|remark| remark.summary(columns)));
            let mut pager = Pager::new(heading.into_iter().chain(rows), diff.lines(), "lines");
            pager.open(console, std::mem::take(&mut quiet), &self.prompt(file, columns))?;

            // Only a `continue` keeps the pager's place. After any other key, the diff is shown anew.
            loop {
                match pager.ask(console, &self.prompt(file, columns))? {
                    Key::Char('r') => {}
                    Key::Char(key @ ('+' | '=' | '-')) => context = changed_context(context, key != '-'),
                    Key::Char('u') if file.can_undo() => file.undo(),
                    Key::Char('t') if let Some(as_sent) = review.as_sent.clone() => drop(file.revise(as_sent)),
                    Key::Char('e') if review.is_editable => {
                        if !edit(console, file)? {
                            continue;
                        }
                    }
                    Key::Char('c') => {
                        edit_comment(console, file)?;
                        continue;
                    }
                    Key::Char('p') if can_pick(file) => {
                        let picked = pick(console, file, &remarks)?;
                        // A rename or a new mode is still a change with no hunk kept.
                        let changes_only_text = review.from.is_none() && review.form_change.is_none();
                        if changes_only_text && picked.as_ref() == Some(&review.base) {
                            let Some(result) = other_key(console, Key::Char('n'))? else { continue };
                            return Ok(result);
                        }
                        if let Some(picked) = picked {
                            file.revise(Arc::new(picked));
                        }
                        quiet = KEY_REPEAT;
                    }
                    key if let Some(result) = other_key(console, key)? => return Ok(result),
                    _ => continue,
                }
                break;
            }
        }
    }

    fn prompt(&self, file: &FileInReview, columns: usize) -> String {
        let own_choices = [
            (file.review.is_editable, ('e', "edit")),
            (can_pick(file), ('p', "pick hunks")),
            (file.review.as_sent.is_some() && file.version() != Version::AsSent, ('t', "take as sent")),
            (file.can_undo(), ('u', "undo")),
            (true, ('c', "comment")),
        ];
        let mut choices: Vec<_> = own_choices.iter().filter(|(is_offered, _)| *is_offered).map(|it| it.1).collect();
        choices.extend(self.choices.iter().map(|(key, action)| (*key, action.as_str())));
        comment_line(file) + &offer(self.question, &choices, columns)
    }
}

/// The agent's summary is labelled, so that it can't pose as writegate's own words.
pub fn title_rows(title: &str, summary: Option<&str>, columns: usize) -> Vec<Row> {
    let summary = summary.map(|summary| paragraph(anstyle::Style::new(), &format!("Summary: {summary}"), columns));
    paragraph(BOLD, title, columns).into_iter().chain(summary.unwrap_or_default()).collect()
}

pub fn comment_line(file: &FileInReview) -> String {
    match file.comment() {
        "" => String::new(),
        comment => styled(INFO, &format!("Your comment: {}", comment.replace(['\n', '\t'], " "))) + "\n",
    }
}

pub fn edit_comment(console: &mut Console, file: &mut FileInReview) -> Result<(), Stop> {
    let original = file.comment().to_owned();
    edit_line(console, "Comment (Enter keeps it, Esc cancels):", &original, |comment| file.set_comment(comment))?;
    Ok(())
}

/// All that the person should know beside the diff, but for notices, which stand above the question.
pub fn remarks(file: &FileInReview) -> Vec<Remark> {
    let review = &file.review;
    // These line numbers are the agent's, so an edit voids them.
    let place = |line: Option<usize>| line.filter(|_| file.version() == Version::Proposed);
    let mut remarks = Vec::new();
    let mut add = |style, text: String, line| remarks.push(Remark { style, text, line });
    for warning in &review.warnings {
        add(WARNING, format!("Warning: {}", warning.message), place(warning.line));
    }
    for remark in &review.remarks {
        add(WARNING, remark.clone(), None);
    }
    for cleanup in review.cleanups.iter().filter(|_| file.version() != Version::AsSent) {
        add(INFO, format!("Clean-up: {}", cleanup.message), place(cleanup.line));
    }
    if let Some(change) = &review.form_change {
        add(INFO, format!("Not visible in the diff: {change}"), None);
    }
    for comment in file.line_comments(file.text()) {
        add(INFO, format!("Your comment: {}", comment.text), Some(comment.line));
    }
    match file.version() {
        Version::Proposed => {}
        Version::AsSent => add(INFO, "As sent, with no clean-up.".into(), None),
        Version::Edited => add(INFO, "With your changes.".into(), None),
    }
    remarks
}
