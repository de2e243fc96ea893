//! Each caller's count of malformed calls in a row.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use writegate_core::change::{Caller, Way};
use writegate_core::host::Host;
use writegate_text::outcome::{Outcome, Reason, Status};

use crate::blocking::blocking;

/// The counts of the callers that last no longer than this process.
#[derive(Default)]
pub struct Mistakes(Mutex<HashMap<String, u32>>);

impl Mistakes {
    /// Counts this outcome, and gives the caller's new count.
    pub async fn count(&self, host: &Arc<Host>, caller: &Caller, outcome: &Outcome) -> u32 {
        let key = caller.key_with("mistakes");
        let is_written = matches!(outcome.status, Status::Written | Status::Partial);
        let is_mistake =
            matches!(outcome.reason, Some(Reason::MissingParameter | Reason::InvalidParameter | Reason::MalformedCall));
        let count_after = move |before: u32| if is_written { 0 } else { before + u32::from(is_mistake) };
        if caller.way != Way::Command {
            let mut counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let count = counts.entry(key).or_default();
            *count = count_after(*count);
            return *count;
        }
        // Each call of a script is a process of its own, so its count is in the ledger.
        let host = host.clone();
        blocking(move || {
            let ledger = if is_mistake { host.ledger().ok() } else { host.existing_ledger().ok().flatten() };
            let before = ledger.as_ref().and_then(|ledger| ledger.mistakes(&key).ok()).unwrap_or(0);
            let count = count_after(before);
            if let Some(ledger) = ledger.filter(|_| count != before) {
                let _ = ledger.set_mistakes(&key, count);
            }
            count
        })
        .await
    }
}
