//! All that the session waits for, on one channel, and the queue of reviews that it keeps up to date.

use std::collections::VecDeque;
use std::io;
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use super::keys::{Burst, Key};
use super::ticket::Decision;
use super::ticket::Ticket;

pub enum Event {
    Arrived(Box<Ticket>),
    /// With the review's id.
    Withdrawn(String),
    /// A line to print between reviews.
    Notice(String),
    Keys(Burst),
    EditorExited(io::Result<ExitStatus>),
    /// Ctrl-C as a signal, which an editor's user may send to the editor alone.
    Interrupted,
    Closed,
}

/// What a wait ended with.
pub enum Wake {
    Keys(Burst),
    EditorExited(io::Result<ExitStatus>),
    /// The queue, the notices or `Inbox::check` may have changed.
    Changed,
    TimedOut,
}

/// Why a review ends without a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Withdrawn,
    Closed,
}

pub struct Inbox {
    sender: Sender<Event>,
    receiver: Receiver<Event>,
    /// The reviews behind the one on show.
    pub queue: VecDeque<Ticket>,
    pub notices: Vec<String>,
    pub is_editing: bool,
    on_show: Option<String>,
    is_withdrawn: bool,
    is_closed: bool,
}

impl Inbox {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            sender,
            receiver,
            queue: VecDeque::new(),
            notices: Vec::new(),
            is_editing: false,
            on_show: None,
            is_withdrawn: false,
            is_closed: false,
        }
    }

    pub fn sender(&self) -> Sender<Event> {
        self.sender.clone()
    }

    /// Takes the first review in the queue to show it.
    pub fn begin_review(&mut self) -> Option<Ticket> {
        let ticket = self.queue.pop_front()?;
        self.on_show = Some(ticket.review.id.clone());
        Some(ticket)
    }

    pub fn end_review(&mut self) {
        (self.on_show, self.is_withdrawn) = (None, false);
    }

    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// Whether to go on.
    pub fn check(&self) -> Result<(), Stop> {
        match (self.is_closed, self.is_withdrawn) {
            (true, _) => Err(Stop::Closed),
            (_, true) => Err(Stop::Withdrawn),
            _ => Ok(()),
        }
    }

    pub fn wait(&mut self, deadline: Option<Instant>) -> Wake {
        let event = match deadline {
            Some(deadline) => self.receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok(),
            None => self.receiver.recv().ok(),
        };
        match event {
            None => return Wake::TimedOut,
            Some(Event::Keys(burst)) if burst.keys.contains(&Key::Leave) => self.close(),
            Some(Event::Keys(burst)) => return Wake::Keys(burst),
            Some(Event::EditorExited(status)) => return Wake::EditorExited(status),
            Some(Event::Arrived(ticket)) => self.queue.push_back(*ticket),
            Some(Event::Withdrawn(id)) => self.withdraw(&id),
            Some(Event::Notice(line)) => self.notices.push(line),
            Some(Event::Interrupted) if self.is_editing => {}
            Some(Event::Interrupted | Event::Closed) => self.close(),
        }
        Wake::Changed
    }

    fn withdraw(&mut self, id: &str) {
        self.is_withdrawn |= self.on_show.as_deref() == Some(id);
        let place = self.queue.iter().position(|ticket| ticket.review.id == id);
        if let Some(mut ticket) = place.and_then(|place| self.queue.remove(place)) {
            self.notices.extend(ticket.put_away(Decision::Undecided));
            ticket.answer(Decision::Undecided);
        }
    }
}
