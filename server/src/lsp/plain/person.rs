//! What can be told of the person from the editor's messages: where they work, and whether they are typing.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};
use tower_lsp::lsp_types::Url;

use super::queue::REACTION_TIME;

/// How long typing must have paused before a diff or a question appears.
const PAUSE: Duration = Duration::from_secs(2);
/// A review that takes longer than this to come from elsewhere finds the person doing something else.
const MAX_OPENING_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Person {
    pub has_typed: Notify,
    traces: Mutex<Traces>,
}

#[derive(Default)]
pub struct Traces {
    last_typing: Option<Instant>,
    last_decision: Option<Instant>,
    /// The review that they have asked to have brought here, and when.
    asked_for: Option<(String, Instant)>,
    /// The document, other than a diff, that they last worked in.
    pub last_file: Option<Url>,
    /// The review in whose diff they last asked for code actions, and whether that was in its list of files.
    pub acting_in: Option<(String, bool)>,
}

impl Person {
    pub fn traces(&self) -> MutexGuard<'_, Traces> {
        self.traces.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_typing(&self) {
        let mut traces = self.traces();
        (traces.last_typing, traces.asked_for, traces.acting_in) = (Some(Instant::now()), None, None);
        self.has_typed.notify_waiters();
    }

    pub fn note_decision(&self) {
        self.traces().last_decision = Some(Instant::now());
    }

    pub fn note_asking_for(&self, id: &str) {
        self.traces().asked_for = Some((id.to_owned(), Instant::now()));
    }

    /// Whether they are waiting to see this review. It says so once.
    pub fn is_waiting_for(&self, id: &str) -> bool {
        let asked = self.traces().asked_for.take_if(|(asked, _)| asked == id);
        asked.is_some_and(|(_, time)| time.elapsed() < MAX_OPENING_TIME)
    }

    /// When the pause will be long enough, if it isn't yet. Someone who has just decided has stopped typing.
    pub fn typing_until(&self) -> Option<Instant> {
        let traces = self.traces();
        let end = traces.last_typing? + PAUSE;
        (traces.last_typing > traces.last_decision && end > Instant::now()).then_some(end)
    }

    pub async fn pause(&self) {
        while let Some(end) = self.typing_until() {
            sleep_until(end).await;
        }
    }

    /// Waits until the second of two clicks can no longer land on something new.
    pub async fn recover_from_decision(&self) {
        let last_decision = self.traces().last_decision;
        if let Some(time) = last_decision {
            sleep_until(time + REACTION_TIME).await;
        }
    }
}
