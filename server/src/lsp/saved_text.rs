//! A document's text when it last matched its file. Finding that out may take a large read or a diff, so it is put
//! off until a proposal needs it, which is never on the thread that answers messages.

use std::sync::{Arc, LazyLock};

use ropey::Rope;

type Work = Box<dyn FnOnce() -> Rope + Send>;

#[derive(Clone)]
pub struct SavedText(Arc<LazyLock<Rope, Work>>);

impl SavedText {
    pub fn known(text: Rope) -> Self {
        Self::later(|| text)
    }

    pub fn later(work: impl FnOnce() -> Rope + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(work))))
    }

    pub fn get(&self) -> &Rope {
        &self.0
    }
}
