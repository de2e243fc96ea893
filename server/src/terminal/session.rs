//! The terminal's thread: one review after another, with results between them, until the person leaves.

use std::path::PathBuf;

use super::console::{Console, KEY_REPEAT};
use super::dialog::{self, Ending};
use super::inbox::{Stop, Wake};
use super::keys::Key;
use super::style::{ADDED, BOLD, DIM, REMOVED, WARNING, styled};
use super::ticket::Decision;
use super::ticket::Ticket;
use crate::outcome::Status;
use crate::review::Settled;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The process ends after the answer, so the terminal is held only during a review.
    OneCall,
    Serving,
}

pub fn run(mut console: Console, mode: Mode) {
    while let Ok(ticket) = next_ticket(&mut console, mode) {
        review(&mut console, mode, ticket);
    }
    console.release();
    while let Some(mut ticket) = console.inbox.queue.pop_front() {
        console.inbox.notices.extend(ticket.put_away(Decision::Undecided));
        ticket.answer(Decision::Undecided);
    }
    console.print_notices();
    if mode == Mode::Serving {
        console.print(&styled(DIM, "Stopped reviewing. Anything undecided waits."));
    }
}

fn next_ticket(console: &mut Console, mode: Mode) -> Result<Ticket, Stop> {
    loop {
        console.print_notices();
        let is_idle = console.inbox.queue.is_empty();
        if mode == Mode::Serving && is_idle {
            console.set_prompt(styled(DIM, "Waiting for proposals. Press q to quit. "));
        }
        match console.wait((!is_idle).then(|| console.quiet_at(KEY_REPEAT)))? {
            Wake::Keys(burst) if burst.pressed() == Some(Key::Char('q')) => return Err(Stop::Closed),
            Wake::TimedOut => return console.inbox.begin_review().ok_or(Stop::Closed),
            _ => {}
        }
    }
}

fn review(console: &mut Console, mode: Mode, mut ticket: Ticket) {
    let ending = console.take().map_err(|_| Stop::Closed).and_then(|()| dialog::hold(console, mode, &mut ticket));
    console.inbox.end_review();
    console.set_prompt(String::new());
    let decision = match ending {
        Ok(Ending::Skipped) => return console.inbox.queue.push_back(ticket),
        Ok(Ending::Decided(decision)) => decision,
        Err(_) => Decision::Undecided,
    };
    if let Some(notice) = ticket.put_away(decision) {
        console.print(&notice);
    }
    if ending == Err(Stop::Closed) {
        console.inbox.close();
    }
    if mode == Mode::OneCall || ending == Err(Stop::Closed) {
        console.release();
    }
    ticket.answer(decision);
    if mode == Mode::Serving && ending == Err(Stop::Withdrawn) {
        // The person may be in the middle of a comment, whose next q must not quit.
        let _ = console.wait_for_quiet(KEY_REPEAT);
    }
}

pub fn greeting(folders: &[PathBuf]) -> String {
    let folders: Vec<_> = folders.iter().map(|folder| styled(BOLD, &folder.to_string_lossy())).collect();
    format!("Reviewing writes to {}", folders.join(", "))
}

pub fn result_line(outcome: &Settled) -> String {
    let style = match outcome.status {
        Status::Written => ADDED,
        Status::Unchanged => DIM,
        Status::Rejected => REMOVED,
        _ => WARNING,
    };
    styled(style, &outcome.message) + &styled(DIM, &format!("  writegate show {}", outcome.id))
}
