//! What all of a process's proposals share: the config, the guard and history.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use super::Caller;
use crate::config::{Config, ConfigSource};
use crate::guard::{Guard, Scope};
use crate::history::History;
use crate::outcome::{Outcome, Reason, Refusal};
use crate::places::Places;
use crate::presence::Presence;
use crate::store;

pub struct Gate {
    pub places: Places,
    pub guard: Guard,
    config: ConfigSource,
    history: Mutex<Option<Arc<History>>>,
    presence: Mutex<Option<Arc<Presence>>>,
}

/// What would become of a write to a path. Each holds a sentence that names the deciding rule.
#[derive(Debug)]
pub enum Verdict {
    Allowed(String),
    Asked(String),
    Refused(Refusal),
}

impl Gate {
    pub fn new(places: Places) -> Self {
        let (guard, config) = (Guard::new(places.clone()), ConfigSource::new(places.clone()));
        Self { places, guard, config, history: Mutex::default(), presence: Mutex::default() }
    }

    pub fn config(&self) -> Result<Arc<Config>, Refusal> {
        self.config.load()
    }

    /// Opens history on first use, and then clears up after any process that was killed.
    pub fn history(&self) -> Result<Arc<History>, Refusal> {
        let mut opened = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(history) = opened.take().filter(|history| history.is_current()) {
            return Ok(opened.insert(history).clone());
        }
        let file = self.places.history_file();
        let history = History::open(&self.places)
            .map_err(|error| Refusal::io(format!("open the history {}", file.display()), error))?;
        self.recover(&history)?;
        Ok(opened.insert(Arc::new(history)).clone())
    }

    /// Makes this process known to the others, on first use.
    pub fn presence(&self) -> io::Result<Arc<Presence>> {
        let mut presence = self.presence.lock().unwrap_or_else(PoisonError::into_inner);
        match &*presence {
            Some(presence) => Ok(presence.clone()),
            None => Ok(presence.insert(Arc::new(Presence::start(&self.places)?)).clone()),
        }
    }

    pub(super) fn leave(&self) {
        if let Some(presence) = self.presence.lock().unwrap_or_else(PoisonError::into_inner).take() {
            presence.end();
        }
    }

    pub fn verdict(&self, spelled: &str, scope: &Scope, is_guest: bool) -> Verdict {
        let judge = || {
            let config = self.config()?;
            let pass = self.guard.pass(scope, &config);
            let path = pass.check(&self.guard.locate(spelled, scope)?)?;
            let (target, stored) = (path.target(), super::snapshot::read_writable(&path, &config)?);
            let subject = match &target.allowed_root {
                Some(root) => {
                    format!("{}, outside the workspace but in {} of fs_allowed_roots,", target.name, root.display())
                }
                None => target.name.clone(),
            };
            let is_hard_linked = stored.is_some_and(|stored: store::Stored| stored.is_hard_linked);
            let always_asked =
                pass.sensitivity(&path).or_else(|| is_hard_linked.then(|| "has other hard links".to_owned()));
            let always_asked =
                always_asked.or_else(|| is_guest.then(|| "is not in a workspace of the caller's own".to_owned()));
            Ok(match (always_asked, &target.rule) {
                (Some(why), _) => Verdict::Asked(format!("{subject} {why}. Every write to it is put to a person.")),
                (None, Some(grant)) => Verdict::Allowed(format!("{subject} is written without review, by {grant}.")),
                (None, None) => {
                    Verdict::Asked(format!("{subject} is allowed after review: no auto_approve rule covers it."))
                }
            })
        };
        judge().unwrap_or_else(Verdict::Refused)
    }

    /// The outcome of a proposal that this process no longer holds, or never did.
    pub fn recorded_outcome(&self, id: &str, caller: &Caller) -> Result<Outcome, Refusal> {
        let history = self.history()?;
        self.recover(&history)?;
        let entry = history.entry(id)?.filter(|entry| caller.may_see(&entry.workspace));
        entry.map(|entry| entry.outcome).ok_or_else(|| {
            let cause = format!(
                "There is no review {} in this workspace.",
                crate::text::printable(&id.chars().take(40).collect::<String>())
            );
            Refusal::new(Reason::InvalidParameter, cause, "Use the review_id of a pending outcome.")
        })
    }
}
