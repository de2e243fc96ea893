//! Reviews on the controlling terminal, as a scrolling transcript. Standard input and output are left alone.
//!
//! One thread runs the `session`. It takes reviews from the `inbox`, and shows each in a `file_view` or a `set_view`.

mod console;
mod deciding;
mod device;
mod diff;
mod editor;
mod file_view;
mod hunk_picker;
mod inbox;
mod keys;
mod line_input;
mod overview;
mod pager;
mod screen;
mod session;
mod set_view;
mod style;
mod unread;
mod waiting;

pub use style::{BOLD, DIM};

use std::io::{self, IsTerminal};
use std::sync::{Arc, LazyLock, mpsc};
use std::thread::{self, JoinHandle};

use tokio::sync::mpsc::unbounded_channel;
use tokio_util::sync::CancellationToken;
use writegate_core::review::ReviewerKind;

use self::console::Console;
use self::device::Device;
use self::diff::Palette;
use self::inbox::{Event, Inbox, Mode};
use self::keys::Key;
use self::screen::Screen;
use self::style::styled;
use self::unread::UnreadReader;
use crate::broker::{ReviewerSetup, UnreadChanges};
use crate::reviewer::{Reviewer, Update};

/// The person at this process's terminal.
struct Terminal {
    events: mpsc::Sender<Event>,
    session: Option<JoinHandle<()>>,
}

/// Starts the terminal's reviewer, and fails at once if there is no controlling terminal.
///
/// With `unread`, it is `writegate review`, and announces that it is waiting for proposals. Without, it is for one
/// call, and touches the terminal only once a review arrives.
///
/// The token fires when the person quits or the terminal goes away. Open reviews have then been answered with `Later`.
pub fn start(unread: Option<UnreadChanges>) -> io::Result<(ReviewerSetup, CancellationToken)> {
    let (requests, closed) = (unbounded_channel(), CancellationToken::new());
    let mode = if unread.is_some() { Mode::Serving } else { Mode::OneCall };
    let mut console = Console::open(Inbox::new(mode, requests.0.clone()))?;
    if let Some(UnreadChanges { caller, .. }) = &unread {
        console.take()?;
        let folders: Vec<_> = caller.scope.folders.iter().map(|it| styled(BOLD, &it.to_string_lossy())).collect();
        console.print(&format!("Reviewing writes to {}", folders.join(", ")));
    }
    let (events, close_when_done) = (console.inbox.sender.clone(), closed.clone().drop_guard());
    let runtime = tokio::runtime::Handle::current();
    let session = thread::Builder::new().name("terminal".into()).spawn(move || {
        let _close_when_done = close_when_done;
        session::run(console, unread.map(|changes| UnreadReader::new(changes, runtime)));
    })?;
    let (reviewer, kind) = (Arc::new(Terminal { events, session: Some(session) }), ReviewerKind::Terminal);
    Ok((ReviewerSetup { reviewer, kind, can_mend_sets: true, activity: None, requests }, closed))
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.events.send(Event::Closed);
        let _ = self.session.take().map(JoinHandle::join);
    }
}

impl Reviewer for Terminal {
    fn notify(&self, update: Update) {
        let _ = self.events.send(Event::Update(update));
    }
}

/// A whole coloured diff, safe to print through `anstream`. The file's `name` tells its language.
pub fn paint_diff(name: &str, old: &str, new: &str) -> String {
    static PALETTE: LazyLock<Palette> = LazyLock::new(|| match Device::open() {
        // In a pipe, a pager may be reading the terminal's keys.
        Ok(device) if io::stdout().is_terminal() => Screen::new(device).palette(),
        _ => Palette::BASIC,
    });
    diff::paint(name, *PALETTE, old, new)
}

/// Prints `shown` as it is and asks `question` on the controlling terminal, ignoring earlier keys. Leaving is a no.
pub fn confirm(shown: &str, question: &str) -> io::Result<bool> {
    let mut console = Console::open(Inbox::new(Mode::OneCall, unbounded_channel().0))?;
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
