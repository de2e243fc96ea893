//! Why a call ends before anyone is asked.

use writegate_text::patch::Miss;

use crate::change::{Conflict, Facts, Resolution};
use crate::ledger::{Excerpt, Part};

pub struct Stop {
    pub resolution: Resolution,
    /// The file at fault.
    pub file: Option<Box<Facts>>,
    pub excerpt: Option<Excerpt>,
    /// It is the answer to a guess at a private file's text.
    pub is_private_miss: bool,
}

impl Stop {
    pub fn conflict(name: &str, conflict: Conflict) -> Self {
        Resolution::Conflict { name: name.to_owned(), conflict }.into()
    }

    pub(crate) fn with_excerpt(self, part: Part, text: Option<String>) -> Self {
        Self { excerpt: text.map(|text| Excerpt::new(0, part, text)), ..self }
    }

    /// Names the file at fault, unless one is named already.
    pub fn about(mut self, facts: impl FnOnce() -> Facts) -> Self {
        self.file.get_or_insert_with(|| Box::new(facts()));
        self
    }
}

impl<T: Into<Resolution>> From<T> for Stop {
    fn from(resolution: T) -> Self {
        Self { resolution: resolution.into(), file: None, excerpt: None, is_private_miss: false }
    }
}

impl From<Miss> for Stop {
    fn from(miss: Miss) -> Self {
        Self::from(miss.refusal).with_excerpt(Part::Quote, miss.quote)
    }
}
