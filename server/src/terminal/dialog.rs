//! One review: what is shown of it, and what each key does.

use super::console::{Console, KEY_REPEAT};
use super::diff::{CONTEXT, Diff, Remark};
use super::editor::edit;
use super::inbox::Stop;
use super::keys::Key;
use super::pager::Pager;
use super::picker;
use super::session::Mode;
use super::style::{BOLD, DIM, INFO, WARNING, offer, paragraph, styled};
use super::ticket::Decision;
use super::ticket::Ticket;
use crate::outcome::Operation;
use crate::review::Review;
use crate::text::{self, Hunk};

const HELP: &str = "\
y      accept: write the file as shown
n      reject: write nothing
e      edit the proposal in $VISUAL or $EDITOR
p      pick the hunks to keep, one by one
u      undo the last edit or pick; again to redo it
c      comment for the agent, sent with your decision
Space  next page; Enter, next line
r      show the diff again from the top
s, l   skip to the next proposal; list those that wait
q      quit: write nothing";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Decided(Decision),
    Skipped,
}

pub fn hold(console: &mut Console, mode: Mode, ticket: &mut Ticket) -> Result<Ending, Stop> {
    loop {
        if let Some(ending) = show(console, mode, ticket)? {
            return Ok(ending);
        }
    }
}

/// Shows the ticket's text until the review ends or the diff has to be shown anew.
fn show(console: &mut Console, mode: Mode, ticket: &mut Ticket) -> Result<Option<Ending>, Stop> {
    let (review, text, columns) = (ticket.review.clone(), ticket.text.clone(), console.size().0);
    let hunks = if ticket.is_edited() { text::diff(&review.base, &text) } else { review.hunks.clone() };
    let remarks = remarks(&review, ticket.is_edited());
    let diff = Diff::new(&review.name, [&review.base, &text], &hunks, CONTEXT);
    let heading = paragraph(BOLD, &format!("{}  {}", review.title(), counts(&hunks)), columns);
    let summary = remarks.iter().flat_map(|remark| remark.summary(columns));
    let rows = diff.rows(columns, console.palette(), remarks.clone());
    let mut pager = Pager::new(heading.into_iter().chain(summary).chain(rows), diff.lines());

    let can_edit = review.operation != Operation::Removed;
    let can_pick = can_edit && hunks.len() > 1;
    let can_undo = ticket.previous.is_some();
    let question = |comment: &str, waiting: usize| {
        let choices = [
            (can_edit, ('e', "edit")),
            (can_pick, ('p', "pick hunks")),
            (can_undo, ('u', "undo")),
            (true, ('c', "comment")),
            (waiting > 0, ('s', "skip")),
            (true, ('?', "help")),
        ];
        let choices: Vec<_> =
            choices.into_iter().filter_map(|(is_offered, choice)| is_offered.then_some(choice)).collect();
        let comment = (!comment.is_empty()).then(|| styled(INFO, &format!("Your comment: {comment}")) + "\n");
        comment.unwrap_or_default() + &offer("Accept?", &choices)
    };

    pager.open(console, KEY_REPEAT, &question(&ticket.comment, 1))?;
    loop {
        match pager.ask(console, |waiting| question(&ticket.comment, waiting))? {
            Key::Char('y') => return Ok(Some(Ending::Decided(Decision::Accepted))),
            Key::Char('n') => return Ok(Some(Ending::Decided(Decision::Rejected))),
            Key::Char('q') => return Err(Stop::Closed),
            Key::Char('s') if !console.inbox.queue.is_empty() => return Ok(Some(Ending::Skipped)),
            Key::Char('l') => print_queue(console),
            Key::Char('c') => console.edit_line("Comment (Enter keeps it, Esc cancels):", &mut ticket.comment)?,
            Key::Char('?' | 'h') => console.print(HELP),
            Key::Char('r') => return Ok(None),
            Key::Char('u') if can_undo => {
                ticket.undo();
                return Ok(None);
            }
            Key::Char('e') if can_edit && edit(console, mode, ticket)? => return Ok(None),
            Key::Char('p') if can_pick => {
                match picker::pick(console, &review.name, [&review.base, &text], &hunks, &remarks)? {
                    Some(kept) if kept.is_empty() => return Ok(Some(Ending::Decided(Decision::Rejected))),
                    Some(kept) => drop(ticket.revise(text::apply(&review.base, &text, kept))),
                    None => {}
                }
                return Ok(None);
            }
            _ => {}
        }
    }
}

/// All that the person should know beside the diff. Line numbers are the agent's, so an edit voids them.
fn remarks(review: &Review, is_edited: bool) -> Vec<Remark> {
    let remark = |style, text: String, line: Option<usize>| Remark { style, text, line: line.filter(|_| !is_edited) };
    let warnings = review.warnings.iter().map(|note| remark(WARNING, format!("Warning: {}", note.message), note.line));
    let cleanups = review.cleanups.iter().map(|note| remark(INFO, format!("Clean-up: {}", note.message), note.line));
    let form = review.form_change.iter().map(|change| remark(INFO, format!("Not visible in the diff: {change}"), None));
    let edited = is_edited.then(|| remark(INFO, "With your changes.".into(), None));
    warnings.chain(cleanups).chain(form).chain(edited).collect()
}

/// "+3 -1"
fn counts(hunks: &[Hunk]) -> String {
    let added: usize = hunks.iter().map(|hunk| hunk.new.lines.len()).sum();
    let removed: usize = hunks.iter().map(|hunk| hunk.old.lines.len()).sum();
    format!("+{added} -{removed}")
}

pub fn print_queue(console: &mut Console) {
    let line = |(index, Ticket { review, .. }): (usize, &Ticket)| {
        let warnings = review.warnings.iter().map(|warning| format!("  {}", warning.code)).collect::<String>();
        let summary = format!("{:>3}. {}  {}", index + 1, review.title(), counts(&review.hunks));
        text::printable(&summary) + &styled(WARNING, &warnings)
    };
    let lines: Vec<_> = console.inbox.queue.iter().enumerate().map(line).collect();
    console.print(&if lines.is_empty() { styled(DIM, "No other proposal is waiting.") } else { lines.join("\n") });
}
