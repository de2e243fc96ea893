//! Reviews on the controlling terminal, as a scrolling transcript. Standard input and output are left alone.
//!
//! One thread runs the `session`: it takes reviews from the `inbox` and holds a `dialog` about each on the `console`.

mod console;
mod device;
mod dialog;
mod diff;
mod draft;
mod editor;
mod inbox;
mod keys;
mod pager;
mod picker;
mod session;
mod style;
mod ticket;

use std::io;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use self::console::Console;
use self::diff::{Diff, Palette};
use self::inbox::Event;
use self::keys::Key;
use self::session::Mode;
use self::style::{BOLD, styled};
use self::ticket::Ticket;
use crate::review::{
    Answer, Decision, Draft, Response, Reviewer, ReviewerKind, ReviewerRequest, ReviewerRequests, Settled, Showing,
};
use crate::text;

/// The person at this process's terminal.
pub struct Terminal {
    mode: Mode,
    requests: ReviewerRequests,
    events: mpsc::Sender<Event>,
    closed: CancellationToken,
    session: Option<JoinHandle<()>>,
}

impl Terminal {
    /// For one call. Fails at once if there is no controlling terminal, and touches it only once a review arrives.
    pub fn for_one_call(requests: ReviewerRequests) -> io::Result<Self> {
        Self::start(Console::open()?, Mode::OneCall, requests)
    }

    /// For `writegate review`: announces that it is waiting for proposals in these folders.
    pub fn serving(folders: &[PathBuf], requests: ReviewerRequests) -> io::Result<Self> {
        let mut console = Console::open()?;
        console.take()?;
        console.print(&session::greeting(folders));
        Self::start(console, Mode::Serving, requests)
    }

    fn start(console: Console, mode: Mode, requests: ReviewerRequests) -> io::Result<Self> {
        let (events, closed) = (console.inbox.sender(), CancellationToken::new());
        let close_when_done = closed.clone().drop_guard();
        let session = thread::Builder::new().name("terminal".into()).spawn(move || {
            let _close_when_done = close_when_done;
            session::run(console, mode);
        })?;
        Ok(Self { mode, requests, events, closed, session: Some(session) })
    }

    /// Resolves when the person quits or the terminal goes away. Open reviews have then ended as `Undecided`.
    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.events.send(Event::Closed);
        let _ = self.session.take().map(JoinHandle::join);
    }
}

/// Takes a review off the screen once nobody waits for its answer. After an answer it changes nothing.
struct Withdrawal<'a> {
    events: &'a mpsc::Sender<Event>,
    id: String,
}

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        let _ = self.events.send(Event::Withdrawn(std::mem::take(&mut self.id)));
    }
}

#[async_trait]
impl Reviewer for Terminal {
    fn kind(&self) -> ReviewerKind {
        ReviewerKind::Terminal
    }

    async fn review(&self, showing: Showing) -> Response {
        let mut answers = Vec::new();
        for review in &showing.set.files {
            let withdrawal = Withdrawal { events: &self.events, id: review.id.clone() };
            let (ticket, mut answer) = Ticket::new(review.clone());
            let _ = self.events.send(Event::Arrived(Box::new(ticket)));
            let answered = match showing.closed.run_until_cancelled(&mut answer).await {
                Some(answered) => answered,
                None => {
                    drop(withdrawal);
                    answer.await
                }
            };
            let Ok(ticket::Answer { decision, text, comment }) = answered else { return Response::Later };
            let draft = Draft { text: text.map(Into::into), comment, ..Draft::default() };
            let decision = match decision {
                ticket::Decision::Accepted => Decision::Accepted,
                ticket::Decision::Rejected => Decision::Rejected,
                ticket::Decision::Undecided => {
                    let _ = self.requests.send(ReviewerRequest::SaveDraft { id: review.id.clone(), draft });
                    return Response::Later;
                }
            };
            answers.push(Answer { decision, draft });
        }
        Response::Decided { answers, rest: None }
    }

    async fn did_settle(&self, outcome: &Settled) {
        if self.mode == Mode::Serving {
            let _ = self.events.send(Event::Notice(session::result_line(outcome)));
        }
    }
}

/// A whole coloured diff, safe to print through `anstream`. The file's `name` tells its language.
pub fn paint_diff(name: &str, old: &str, new: &str) -> String {
    static PALETTE: std::sync::LazyLock<Palette> = std::sync::LazyLock::new(|| match Console::open() {
        // In a pipe, a pager may be reading the terminal's keys.
        Ok(mut console) if io::IsTerminal::is_terminal(&io::stdout()) => console.palette(),
        _ => Palette::BASIC,
    });
    let hunks = text::diff(old, new);
    let diff = Diff::new(name, [old, new], &hunks, diff::CONTEXT);
    diff.rows(usize::MAX, *PALETTE, Vec::new()).map(|row| row.text + "\n").collect()
}

/// Prints `shown` as it is and asks `question` on the controlling terminal, ignoring earlier keys. Leaving is a no.
pub fn confirm(shown: &str, question: &str) -> io::Result<bool> {
    let mut console = Console::open()?;
    console.take()?;
    if console.wait_for_quiet(console::KEY_REPEAT).is_err() {
        return Ok(false);
    }
    console.print(shown.trim_end_matches('\n'));
    let question = styled(BOLD, question);
    let is_yes = loop {
        match console.ask(|_| format!("{question} [y/n] ")) {
            Ok(Key::Char('y')) => break true,
            Ok(Key::Char('n' | 'q') | Key::Escape) | Err(_) => break false,
            Ok(_) => {}
        }
    };
    console.print(&format!("{question} {}", if is_yes { "Yes." } else { "No." }));
    Ok(is_yes)
}
