//! The reviews that wait, oldest first, and which of them a command means.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use super::document::DiffFile;
use crate::review::{Answer, Review};

/// A key or click that comes this soon after a diff appeared was meant for the one before.
pub const REACTION_TIME: Duration = Duration::from_millis(700);

pub struct Waiting {
    pub review: Arc<Review>,
    decide: oneshot::Sender<Answer>,
    shown: Option<(DiffFile, Instant)>,
}

#[derive(Default)]
pub struct Queue(Vec<Waiting>);

impl Waiting {
    pub fn is_shown(&self) -> bool {
        self.shown.is_some()
    }

    pub fn document(&self) -> Option<PathBuf> {
        self.shown.as_ref().map(|(file, _)| file.path().to_owned())
    }

    pub fn set_shown(&mut self, file: DiffFile) {
        self.shown = Some((file, Instant::now()));
    }
}

impl Queue {
    pub fn push(&mut self, review: Arc<Review>) -> oneshot::Receiver<Answer> {
        let (decide, decided) = oneshot::channel();
        self.0.push(Waiting { review, decide, shown: None });
        decided
    }

    pub fn all(&self) -> &[Waiting] {
        &self.0
    }

    pub fn get(&mut self, id: &str) -> Option<&mut Waiting> {
        self.0.iter_mut().find(|waiting| waiting.review.id == id)
    }

    /// Ends a review and removes its diff. Says whether it was still waiting.
    pub fn decide(&mut self, id: &str, answer: Answer) -> bool {
        let index = self.0.iter().position(|waiting| waiting.review.id == id);
        index.is_some_and(|index| self.0.remove(index).decide.send(answer).is_ok())
    }

    /// The review that a command without an id means, if there can be no doubt.
    pub fn only_one_seen(&self) -> Option<&str> {
        let mut shown = self.0.iter().filter_map(|waiting| Some((waiting, waiting.shown.as_ref()?.1)));
        let (waiting, since) = shown.next()?;
        (shown.next().is_none() && since.elapsed() >= REACTION_TIME).then_some(&waiting.review.id)
    }
}
