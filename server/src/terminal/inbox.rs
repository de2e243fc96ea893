//! All that the session waits for, on one channel, and the queue of reviews that it keeps up to date.

use std::io;
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use writegate_core::review::Settled;

use super::keys::{Burst, Key};
use crate::reviewer::{OpenReview, ReviewQueue, ReviewerRequests, Update};

/// Reviews that join a queue in quick succession ring once.
const MIN_BELL_GAP: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The process ends after the answer, so the terminal is held only during a review.
    OneCall,
    Serving,
}

pub enum Event {
    Update(Update),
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
    /// The queue, the status, the notices, the results or `Inbox::check` may have changed.
    Changed,
    TimedOut,
}

/// Why a review leaves the screen without a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Withdrawn,
    Closed,
}

pub struct Inbox {
    pub mode: Mode,
    /// The reviews behind the one on show.
    pub queue: ReviewQueue,
    /// The review on show, as it began, with its latest notices.
    pub on_show: Option<OpenReview>,
    /// Set once the broker has closed the review on show, with its reason if it gave one.
    pub withdrawal: Option<Option<String>>,
    /// To be printed between reviews.
    pub results: Vec<Settled>,
    pub alarms: Vec<String>,
    pub ended_turns: Vec<String>,
    pub has_unread_changed: bool,
    /// The last line printed on why a review left the screen. Its result may say the same.
    pub last_reason: Option<String>,
    pub is_editing: bool,
    pub is_bell_due: bool,
    pub is_closed: bool,
    pub sender: Sender<Event>,
    receiver: Receiver<Event>,
    last_arrival: Option<Instant>,
}

impl Inbox {
    pub fn new(mode: Mode, requests: ReviewerRequests) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            mode,
            queue: ReviewQueue::new(requests),
            on_show: None,
            withdrawal: None,
            results: Vec::new(),
            alarms: Vec::new(),
            ended_turns: Vec::new(),
            has_unread_changed: false,
            last_reason: None,
            is_editing: false,
            is_bell_due: false,
            is_closed: false,
            sender,
            receiver,
            last_arrival: None,
        }
    }

    /// Takes the first review in the queue to show it.
    pub fn begin_review(&mut self) -> Option<OpenReview> {
        self.on_show = self.queue.reviews.pop_front();
        self.on_show.clone()
    }

    /// For the terminal's title, while anything waits here.
    pub fn title(&self) -> Option<String> {
        let first = self.on_show.as_ref().or(self.queue.reviews.front())?;
        let count = self.queue.reviews.len() + usize::from(self.on_show.is_some());
        Some(format!("writegate ({count}): {}", first.set.title()))
    }

    /// Whether to go on.
    pub fn check(&self) -> Result<(), Stop> {
        if self.is_closed {
            return Err(Stop::Closed);
        }
        if self.withdrawal.is_some() {
            return Err(Stop::Withdrawn);
        }
        Ok(())
    }

    pub fn wait(&mut self, deadline: Option<Instant>) -> Wake {
        let timeout = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let Ok(event) = self.receiver.recv_timeout(timeout) else { return Wake::TimedOut };
        match event {
            Event::Keys(burst) if burst.keys.contains(&Key::Leave) => self.is_closed = true,
            Event::Keys(burst) => return Wake::Keys(burst),
            Event::EditorExited(status) => return Wake::EditorExited(status),
            Event::Update(update) => self.take_update(update),
            Event::Interrupted if self.is_editing => {}
            Event::Interrupted | Event::Closed => self.is_closed = true,
        }
        Wake::Changed
    }

    /// The queue is looked at first: while an editor keeps a withdrawn review on show, it may have come again.
    fn take_update(&mut self, update: Update) {
        match update {
            Update::Show(showing) => {
                let was_idle = self.on_show.is_none() && self.queue.reviews.is_empty();
                if !self.queue.add(showing) {
                    self.is_bell_due |= was_idle || self.last_arrival.is_none_or(|last| last.elapsed() > MIN_BELL_GAP);
                    self.last_arrival = Some(Instant::now());
                }
            }
            Update::Notices(id, notices) => {
                if let Some(review) = self.queue.get(&id).or(self.on_show.as_mut().filter(|it| it.id() == &*id)) {
                    review.notices = notices;
                }
            }
            Update::Close(id, reason) => {
                if self.queue.remove(&id).is_none() && self.on_show.as_ref().is_some_and(|it| it.id() == &*id) {
                    self.withdrawal = Some(reason);
                }
            }
            Update::Settled(settled) if self.mode == Mode::Serving => self.results.push(settled),
            Update::Settled(_) => {}
            Update::Alarm(alarm) => {
                self.alarms.push(alarm);
                self.is_bell_due = true;
            }
            Update::UnreadChanged => self.has_unread_changed = true,
            Update::TurnEnded(news) | Update::TurnEndedInWorktree(news) => self.ended_turns.push(news),
            Update::Status(status) => self.queue.status = status,
        }
    }
}
