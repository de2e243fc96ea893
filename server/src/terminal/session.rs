//! The terminal's thread: one review after another, with results between them, until the person leaves.

use writegate_core::review::Settled;
use writegate_text::outcome::Status;
use writegate_text::text::counted;

use super::console::{Console, KEY_REPEAT};
use super::deciding::{self, Ending};
use super::file_view::FileView;
use super::inbox::{Mode, Stop, Wake};
use super::keys::Key;
use super::style::{ADDED, DIM, INFO, REMOVED, WARNING, styled};
use super::unread::UnreadReader;
use super::{set_view, waiting};
use crate::reviewer::OpenReview;

pub fn run(mut console: Console, mut unread: Option<UnreadReader>) {
    while let Ok(mut review) = next_review(&mut console, &mut unread) {
        let ending = show(&mut console, &mut review);
        finish(&mut console, review, ending);
    }
    console.release();
    print_results(&mut console);
    if console.inbox.mode == Mode::Serving {
        console.print(&styled(DIM, "Stopped reviewing. Anything undecided waits for the next reviewer."));
    }
}

/// While no proposal waits, the person can read the unread changes.
fn next_review(console: &mut Console, unread: &mut Option<UnreadReader>) -> Result<OpenReview, Stop> {
    let mut has_ignored_key = false;
    loop {
        print_results(console);
        let is_idle = console.inbox.queue.reviews.is_empty();
        if let Some(unread) = unread.as_mut().filter(|_| is_idle) {
            if std::mem::take(&mut console.inbox.has_unread_changed) {
                unread.count();
            }
            if unread.is_due && unread.file_count > 0 {
                unread.read(console)?;
                continue;
            }
            let hint = match unread.file_count {
                0 if console.inbox.queue.status.grants.is_empty() => styled(DIM, "z switches to review afterwards. "),
                0 => String::new(),
                count => styled(INFO, &format!("Unread changes in {}: r reads them. ", counted(count, "file"))),
            };
            let status = waiting::status_lines(&console.inbox, console.screen.columns());
            console.screen.set_prompt(
                status + &styled(DIM, "Waiting for proposals. ") + &hint + &styled(DIM, "Press q to quit. "),
            );
        } else if !is_idle && has_ignored_key {
            console.explain_ignored_keys();
        } else {
            console.screen.set_prompt(String::new());
        }
        let deadline = if is_idle { None } else { Some(console.quiet_at(KEY_REPEAT)) };
        match console.wait(deadline)? {
            Wake::TimedOut => return console.inbox.begin_review().ok_or(Stop::Closed),
            Wake::Keys(burst) => match burst.pressed() {
                Some(Key::Char('q')) => return Err(Stop::Closed),
                _ if !is_idle => has_ignored_key = true,
                Some(Key::Char('r')) if let Some(unread) = unread => unread.is_due = unread.file_count > 0,
                Some(Key::Char('z')) if let Some(unread) = unread => unread.review_afterwards(console)?,
                Some(Key::Char('l')) => waiting::print_list(console),
                Some(Key::Char('v')) => waiting::revoke_grants(console),
                Some(Key::Char('o')) => {
                    if let Some(id) = waiting::choose_review(console)? {
                        console.inbox.queue.open(id);
                    }
                }
                _ => {}
            },
            Wake::Changed | Wake::EditorExited(_) => {}
        }
    }
}

fn show(console: &mut Console, review: &mut OpenReview) -> Result<Ending, Stop> {
    console.take().map_err(|_| Stop::Closed)?;
    if review.has_several_files() {
        return set_view::show(console, review);
    }
    let set = review.set.clone();
    let view = FileView {
        title: &set.title(),
        summary: set.summary.as_deref(),
        question: "Accept?",
        choices: &deciding::choices(&set, console.inbox.mode),
        quiet: KEY_REPEAT,
    };
    view.show(console, &mut review.files[0], |console, key| deciding::handle(console, &set, key))
}

/// Answers the review, or puts it back in the queue. Dropping it answers "later".
fn finish(console: &mut Console, mut review: OpenReview, ending: Result<Ending, Stop>) {
    review.notices = console.inbox.on_show.take().map(|shown| shown.notices).unwrap_or_default();
    let reason = console.inbox.withdrawal.take().flatten();
    console.editor_files.clear();
    console.screen.set_prompt(String::new());
    let (set, mode) = (review.set.clone(), console.inbox.mode);
    if mode == Mode::OneCall {
        console.release();
        if ending.is_err() && review.has_draft() {
            console.print(&styled(WARNING, &format!("Your changes are kept: writegate show {}", set.id)));
        }
    }
    match ending {
        Ok(Ending::Decided(decision, rest)) => review.decide(decision, rest),
        Ok(Ending::Skipped) if console.inbox.queue.reviews.is_empty() => {
            console.print(&styled(DIM, &format!("Left for later: {}", set.title())));
        }
        Ok(Ending::Skipped) => console.inbox.queue.reviews.push_back(review),
        Ok(Ending::Switched(id)) => {
            console.inbox.queue.reviews.push_front(review);
            console.inbox.queue.open(id);
        }
        Err(Stop::Closed) => {
            console.inbox.is_closed = true;
            console.release();
        }
        Err(Stop::Withdrawn) if mode == Mode::Serving => {
            drop(review);
            if let Some(reason) = reason {
                console.print(&styled(WARNING, &reason));
                console.inbox.last_reason = Some(reason);
            }
            // The person may be in the middle of a comment, whose next q must not quit.
            let _ = console.wait_for_quiet(KEY_REPEAT);
        }
        Err(Stop::Withdrawn) => {}
    }
}

fn print_results(console: &mut Console) {
    for alarm in std::mem::take(&mut console.inbox.alarms) {
        console.print(&styled(WARNING, &alarm));
    }
    for settled in std::mem::take(&mut console.inbox.results) {
        if console.inbox.last_reason.take_if(|reason| *reason == settled.message).is_none() {
            console.print(&result_line(&settled));
        }
    }
    for news in std::mem::take(&mut console.inbox.ended_turns) {
        console.print(&styled(INFO, &news));
    }
}

fn result_line(settled: &Settled) -> String {
    let style = match settled.status {
        Status::Written | Status::Partial => ADDED,
        Status::Unchanged => DIM,
        Status::Rejected => REMOVED,
        _ => WARNING,
    };
    let line = styled(style, &settled.message);
    let command = format!("writegate show {}", settled.id);
    if settled.message.contains(&command) { line } else { format!("{line}  {}", styled(DIM, &command)) }
}
