//! Which reviewer gets a proposal that needs a person.

use writegate_core::change::{ChangeSet, Way};
use writegate_core::ledger;
use writegate_core::submit::Destination;

use super::Broker;
use crate::editors::Editors;

impl Broker {
    /// `None` if nobody is there, or expected back. It blocks.
    pub(super) fn find_reviewer(&self, set: &ChangeSet, editors: &Editors, has_timeout: bool) -> Option<Destination> {
        let origin = &set.origin;
        if origin.caller.way == Way::Lsp || origin.undoes.is_some() {
            return self.open_own_reviewer().then_some(Destination::ThisProcess);
        }
        let anchors = ledger::anchors(set);
        if let Some(reviewer) = editors.reviewer(&anchors, Some(set)) {
            return Some(Destination::Queue(Some(reviewer.process.clone())));
        }
        if self.open_own_reviewer() {
            return Some(Destination::ThisProcess);
        }
        // A script with no terminal would otherwise hang, with nothing to say why.
        let may_wait = origin.caller.way != Way::Command || has_timeout;
        (may_wait && editors.roster.expects_reviewer(&self.host().places, &anchors)).then_some(Destination::Queue(None))
    }
}
