//! A plain editor's event loop: the course of each review, from its arrival to its outcome.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout_at};
use tower_lsp::lsp_types::{Command, MessageActionItem, MessageType, ShowMessageRequestParams, Url};
use writegate_core::review::{Decision, ReviewSet, Settled, WorkspaceStatus};
use writegate_text::outcome::Status;

use super::commands::Invocation;
use super::editor_quirks::EditorQuirks;
use super::menu::inert;
use super::page::with_size;
use super::presenter::{Cursor, GONE, Presenter, REACTION_TIME};
use crate::lsp::channel::Channel;
use crate::reviewer::{FileInReview, OpenReview, ReviewQueue, ReviewerRequests, Showing, Update};

/// How long typing must have paused before a diff or a question appears.
const PAUSE: Duration = Duration::from_secs(2);

pub enum Event {
    Update(Update),
    Opened(Url),
    Typed(Url),
    MenuWanted {
        uri: Url,
        line: u32,
        reply: oneshot::Sender<Vec<Command>>,
    },
    /// The error is for the person.
    Command(Invocation, oneshot::Sender<Result<(), String>>),
    /// A button of the question about this showing.
    Button(Arc<ReviewSet>, Decision),
    /// What to say of a written file's buffer when the write is announced.
    Advice {
        id: String,
        name: String,
        advice: Option<&'static str>,
    },
}

pub struct Session {
    channel: Arc<Channel>,
    pub(super) quirks: EditorQuirks,
    pub(super) presenter: Presenter,
    pub(super) queue: ReviewQueue,
    pub(super) person: Person,
    /// A review with this id that is in the queue has come back with another text.
    pub(super) last_decided: Option<String>,
    /// The review that came on show unasked, in the place of one that had just ended.
    pub(super) moved_up: Option<String>,
    /// The first file of the review that last left the screen undecided.
    pub(super) last_left: Option<FileInReview>,
    /// The one review that is put to the person unasked, and what is next to do for it.
    turn: Option<(String, Step)>,
    /// A file's name and the advice on its buffer, by the file's id.
    advice: BTreeMap<String, (String, &'static str)>,
    events: mpsc::UnboundedSender<Event>,
}

/// What can be told of the person from the editor's messages.
#[derive(Default)]
pub struct Person {
    /// When they will have paused for long enough. Someone who has just decided has stopped typing.
    pub typing_until: Option<Instant>,
    /// Until then, the second of two clicks could land on something new.
    pub reacting_until: Option<Instant>,
    /// The document, other than a diff, that they last worked in.
    pub last_file: Option<Url>,
    /// Whether the last sign of them came from a diff.
    pub is_in_a_diff: bool,
    /// The review in whose diff they last asked for code actions, and whether that was in its list of files.
    pub acting_in: Option<(String, bool)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Show,
    Ask,
    Announce,
    Wait,
}

/// How a review leaves the queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Decided,
    /// Along with others, which may take the next review away.
    DecidedWithRest,
    Later,
    Withdrawn,
}

impl Session {
    pub fn new(presenter: Presenter, requests: ReviewerRequests, events: mpsc::UnboundedSender<Event>) -> Self {
        let (person, last_decided, moved_up, last_left, turn, advice) = Default::default();
        let (channel, quirks, queue) =
            (presenter.editor.channel.clone(), presenter.editor.quirks, ReviewQueue::new(requests));
        Self { channel, quirks, presenter, queue, person, last_decided, moved_up, last_left, turn, advice, events }
    }

    pub async fn run(mut self, mut events: mpsc::UnboundedReceiver<Event>) {
        loop {
            let event = match self.take_turn().await {
                Some(retry_at) => timeout_at(retry_at, events.recv()).await.ok().flatten(),
                None => events.recv().await,
            };
            if let Some(event) = event {
                self.handle_event(event).await;
            }
        }
    }

    async fn handle_event(&mut self, event: Event) {
        match event {
            Event::Update(Update::Show(showing)) => self.add(showing).await,
            Event::Update(Update::Notices(id, notices)) => {
                if let Some(review) = self.queue.get(&id) {
                    review.notices = notices;
                    self.presenter.redraw(review).await;
                }
            }
            Event::Update(Update::Close(id, None)) => drop((self.presenter.diffs.remove(&*id), self.queue.remove(&id))),
            Event::Update(Update::Close(id, Some(reason))) => {
                if self.remove(&id, Ending::Withdrawn).is_some() {
                    self.channel.tell(MessageType::INFO, &reason);
                    self.move_on(&id, Ending::Withdrawn).await;
                }
            }
            Event::Update(Update::Settled(settled)) => self.announce_outcome(&settled),
            Event::Update(Update::Alarm(alarm)) => self.channel.tell(MessageType::WARNING, &alarm),
            Event::Update(Update::UnreadChanged) => {}
            Event::Update(Update::TurnEnded(news)) => {
                self.channel.tell(MessageType::INFO, &format!("{news} Show them with {}.", self.quirks.code_actions()));
            }
            Event::Update(Update::TurnEndedInWorktree(news)) => self.channel.tell(MessageType::INFO, &news),
            Event::Update(Update::Status(status)) => self.take_status(status),
            Event::Opened(uri) if self.presenter.is_diff(&uri) => self.presenter.are_actions_in_diffs = true,
            Event::Typed(uri) if self.presenter.is_diff(&uri) => {}
            Event::Opened(uri) => self.person.works_in(uri),
            Event::Typed(uri) => {
                self.person.works_in(uri);
                (self.person.typing_until, self.person.acting_in) = (Some(Instant::now() + PAUSE), None);
                self.queue.asked_for = None;
                // Any key clears a message from the status line.
                if self.quirks.shows_in_place() {
                    self.turn.iter_mut().for_each(|(_, step)| *step = Step::Announce);
                }
            }
            Event::MenuWanted { uri, line, reply } => drop(reply.send(self.menu(uri, line))),
            Event::Command(invocation, reply) => {
                let done = self.execute(invocation);
                // It is answered first. Eglot abandons whatever it is doing when the answer comes, even loading a diff.
                let _ = reply.send(done.as_ref().map(drop).map_err(String::clone));
                if let Ok(follow_up) = done {
                    self.follow_up(follow_up).await;
                }
            }
            Event::Button(set, decision) => {
                let is_current = self.queue.get(&set.id).is_some_and(|review| Arc::ptr_eq(&review.set, &set));
                match is_current.then(|| self.decide(Some(&set.id), decision, None, None)) {
                    Some(Ok(follow_up)) => self.follow_up(follow_up).await,
                    Some(Err(why)) => self.channel.tell(MessageType::WARNING, &why),
                    None => self.channel.tell(MessageType::WARNING, GONE),
                }
            }
            Event::Advice { id, name, advice: Some(advice) } => drop(self.advice.insert(id, (name, advice))),
            Event::Advice { id, advice: None, .. } => drop(self.advice.remove(&id)),
        }
    }

    async fn add(&mut self, showing: Showing) {
        let id = showing.set.id.clone();
        if self.queue.add(showing) {
            self.show(&id, Cursor::Asked).await;
        } else if self.queue.reviews.len() > 1 || self.person.is_typing() || self.quirks.shows_in_place() {
            self.announce(&id);
        }
    }

    /// Puts the oldest review to the person, as far as that won't take their keys. Returns when to try again.
    async fn take_turn(&mut self) -> Option<Instant> {
        if self.turn.is_none() {
            let first_step = if self.quirks.shows_in_place() { Step::Wait } else { Step::Show };
            self.turn = Some((self.queue.reviews.front()?.id().to_owned(), first_step));
        }
        loop {
            let (id, step) = self.turn.clone()?;
            let not_before = match step {
                Step::Show | Step::Announce => self.person.typing_until,
                Step::Ask => self.person.reacting_until,
                Step::Wait => return None,
            };
            if not_before.is_some_and(|time| time > Instant::now()) {
                return not_before;
            }
            match step {
                Step::Show if self.presenter.has_room_for(&id) => self.show(&id, Cursor::Start).await,
                Step::Ask => self.ask(&id),
                Step::Announce => self.announce(&id),
                Step::Show | Step::Wait => {}
            }
            let next = if step == Step::Show && self.quirks.gets_question() { Step::Ask } else { Step::Wait };
            self.turn = Some((id, next));
        }
    }

    pub(super) async fn show(&mut self, id: &str, cursor: Cursor) {
        if let Some(review) = self.queue.get(id) {
            self.person.is_in_a_diff |= self.quirks.take_focus(cursor == Cursor::Asked) == Some(true);
            let page = self.presenter.render(review).await;
            self.presenter.show_page(id, review.set.title(), page, cursor).await;
        }
    }

    fn announce(&mut self, id: &str) {
        let (waiting, keys) = (self.queue.reviews.len(), self.quirks.code_actions());
        if let Some(review) = self.queue.get(id) {
            let news = format!("{} ({waiting} waiting). Show it with {keys}.", review.set.title());
            self.channel.tell(MessageType::WARNING, &news);
        }
    }

    /// Putting it off, dismissing the message and an editor that has no such messages all decide nothing.
    fn ask(&mut self, id: &str) {
        let Some(review) = self.queue.get(id).filter(|_| self.presenter.diffs.contains_key(id)) else { return };
        let has_warnings = review.kept().any(|file| !file.review.warnings.is_empty());
        let button = |title: &str| MessageActionItem { title: title.to_owned(), properties: Default::default() };
        let question = ShowMessageRequestParams {
            typ: if has_warnings { MessageType::WARNING } else { MessageType::INFO },
            message: inert(&format!("{}.", with_size(&review.set.title(), review))),
            actions: Some(["Later", "Reject", "Accept"].map(button).into()),
        };
        let (set, events) = (review.set.clone(), self.events.clone());
        self.channel.request_then::<MessageActionItem>("window/showMessageRequest", question, move |answer| {
            let decision = match answer.as_ref().map(|button| button.title.as_str()) {
                Some("Accept") => Decision::Accepted,
                Some("Reject") => Decision::Rejected,
                _ => return,
            };
            let _ = events.send(Event::Button(set, decision));
        });
    }

    /// Takes a review off the screen and out of the queue.
    pub(super) fn remove(&mut self, id: &str, ending: Ending) -> Option<OpenReview> {
        let review = self.queue.remove(id)?;
        self.turn.take_if(|(in_turn, _)| in_turn == id);
        self.moved_up.take_if(|moved_up| moved_up == id);
        let was_shown = self.presenter.diffs.remove(id).is_some();
        if matches!(ending, Ending::Decided | Ending::DecidedWithRest) {
            (self.last_decided, self.last_left) = (Some(id.to_owned()), None);
            (self.person.typing_until, self.person.reacting_until) = (None, Some(Instant::now() + REACTION_TIME));
        } else if was_shown {
            self.last_left = Some(review.files[0].clone());
        }
        Some(review)
    }

    /// Fills the place of a review that has ended, in an editor that shows them all in one document.
    pub(super) async fn move_on(&mut self, ended: &str, ending: Ending) {
        if !self.quirks.reuses_document() || !self.presenter.diffs.is_empty() {
            return;
        }
        let mut next = self.queue.reviews.front().map(|review| review.id().to_owned());
        if self.quirks.shows_in_place() {
            // Only someone who has just acted in the diff is sure not to be typing.
            let has_acted =
                self.person.acting_in.take().is_some_and(|(id, _)| id == ended) && ending != Ending::Withdrawn;
            next = next.filter(|_| has_acted && ending == Ending::Decided);
            if let Some(way_back) = self.person.last_file.clone().filter(|_| has_acted && next.is_none()) {
                self.person.is_in_a_diff = false;
                self.presenter.go_to(way_back);
            }
        }
        self.moved_up.clone_from(&next);
        match next {
            Some(next) => self.show(&next, Cursor::Start).await,
            None => self.presenter.clear().await,
        }
    }

    fn announce_outcome(&mut self, settled: &Settled) {
        // The ids of a write's files start with its own.
        let mut names_by_advice: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (_, (name, advice)) in self.advice.extract_if(.., |id, _| id.starts_with(&settled.id)) {
            names_by_advice.entry(advice).or_default().push(name);
        }
        let mut sentences = vec![settled.message.clone()];
        for (advice, names) in names_by_advice {
            sentences.push(if settled.is_set { format!("{}: {advice}", names.join(", ")) } else { advice.to_owned() });
        }
        if !self.queue.status.grants.is_empty() {
            sentences.push(format!("A grant holds: revoke it with {}.", self.quirks.code_actions()));
        }
        let has_failed = matches!(settled.status, Status::Conflict | Status::Refused);
        self.channel.tell(if has_failed { MessageType::ERROR } else { MessageType::INFO }, &sentences.join(" "));
    }

    fn take_status(&mut self, status: WorkspaceStatus) {
        let earlier = std::mem::replace(&mut self.queue.status, status).grants;
        let grants = &self.queue.status.grants;
        if let Some(new) = grants.iter().find(|grant| earlier.iter().all(|known| known.id != grant.id)) {
            let news = format!("{}. Revoke it with {}.", new.description, self.quirks.code_actions());
            self.channel.tell(MessageType::INFO, &news);
        } else if grants.is_empty() && !earlier.is_empty() {
            self.channel.tell(MessageType::INFO, "No grant holds now.");
        }
    }
}

impl Person {
    pub fn works_in(&mut self, file: Url) {
        (self.last_file, self.is_in_a_diff) = (Some(file), false);
    }

    fn is_typing(&self) -> bool {
        self.typing_until.is_some_and(|time| time > Instant::now())
    }
}
