//! What MCP, LSP, hooks and commands ask of the broker: run a call, a proposal or an undo, and give its outcome.

use std::sync::Arc;

use writegate_core::apply::handover::{self, When};
use writegate_core::apply::{Settled, files_hold};
use writegate_core::buffers::OpenBuffers;
use writegate_core::change::{Caller, Cancellation, Resolution, Way, split_id};
use writegate_core::guard::overlap;
use writegate_core::host::Host;
use writegate_core::ids::ReviewId;
use writegate_core::ledger::{Entry, Record, State};
use writegate_core::policy::Grant;
use writegate_core::roster::Roster;
use writegate_core::submit::{Undo, Work, with_workspace};
use writegate_core::unread;
use writegate_text::outcome::{Outcome, Reason, Refusal};
use writegate_text::text::printable;
use writegate_text::tools::{Call, Request};

use super::Broker;
use super::release::release_covered;
use super::retry::Repeat;
use super::run_call::IncomingCall;
use super::wait::{Wait, WaitLimits};
use crate::blocking::blocking;
use crate::editors::Editors;

impl Broker {
    /// Runs a call. One that could not be read comes as its refusal, and counts as the caller's mistake.
    pub async fn call(self: &Arc<Self>, call: Result<Call, Refusal>, caller: &Caller, limits: &WaitLimits) -> Outcome {
        let validated = call.and_then(|call| Ok((Repeat::hash(&call), call.validate()?)));
        let mut outcome = match validated {
            Ok((hash, Request::Propose(proposal))) => {
                let repeat = Some(Repeat::of(hash, &proposal));
                self.run(IncomingCall::new(Work::Proposal(proposal), caller, repeat, limits)).await
            }
            Ok((_, Request::Await { review_id })) => {
                let awaiting = self.clone().await_review(review_id, caller.clone(), limits.clone());
                self.track(awaiting).await.unwrap_or_else(|failed| *failed)
            }
            Err(refusal) => refusal.into(),
        };
        outcome.consecutive_mistakes = self.mistakes.count(self.host(), caller, &outcome).await;
        if caller.way == Way::Mcp
            && let Some(feedback) = self.take_feedback(caller)
        {
            outcome.message = format!("{}\n{feedback}", outcome.message);
        }
        outcome
    }

    /// What the caller has yet to hear of the person's comments and undos. A failure only puts that off.
    pub fn take_feedback(&self, caller: &Caller) -> Option<String> {
        unread::take_feedback(self.host(), caller).ok()?
    }

    /// Records what the agent made of this approved write. `None` if there is no news of it.
    pub async fn confirm(&self, record: &Record, when: When) -> Result<Option<(Arc<Entry>, Outcome)>, Refusal> {
        self.end_handover(record, move |host, editors, id| handover::confirm(host, editors, id, when)).await
    }

    /// Writes a set that awaits the agent. `None` if it does not.
    pub async fn write_instead(&self, record: &Record) -> Result<Option<Outcome>, Refusal> {
        Ok(self.end_handover(record, handover::write_instead).await?.map(|(_, outcome)| outcome))
    }

    async fn end_handover(
        &self,
        record: &Record,
        end: impl FnOnce(&Host, &dyn OpenBuffers, &ReviewId) -> Result<Option<Settled>, Refusal> + Send + 'static,
    ) -> Result<Option<(Arc<Entry>, Outcome)>, Refusal> {
        let (host, id, folders) =
            (self.host().clone(), record.id().clone(), record.origin.caller.scope.folders.clone());
        let end = move |roster| end(&host, &Editors::new(&host, roster, &folders, None), &id);
        let Some(settled) = self.with_roster(true, end).await? else { return Ok(None) };
        let entry = self.bus.conclude(settled).await;
        let caller = entry.record.origin.caller.clone();
        Ok(Some((entry.clone(), self.outcome_of(entry.record.has_persons_yes, entry, caller).await)))
    }

    /// Withdraws the caller's waiting reviews that `is_over` picks. An agent may move on without ending its hooks.
    pub async fn withdraw_all_of(&self, caller: &Caller, is_over: impl Fn(&Record) -> bool) -> Result<(), Refusal> {
        let Some(ledger) = self.host().existing_ledger()? else { return Ok(()) };
        for mut record in ledger.pending()?.into_iter().filter(|it| it.origin.caller.id == caller.id && is_over(it)) {
            record.end(Resolution::Cancelled(Cancellation::Withdrawn));
            if ledger.try_save_state(&mut record)? {
                self.bus.publish(&record).await;
            }
        }
        Ok(())
    }

    pub async fn undo(self: &Arc<Self>, undo: Undo, caller: &Caller, limits: &WaitLimits) -> Outcome {
        // A second click on an editor's Undo joins the review that the first opened.
        let is_from_editor = caller.way == Way::Lsp && matches!(undo, Undo::Reviewed(_));
        let repeat = serde_json::to_string(&undo).ok().filter(|_| is_from_editor).map(Repeat::of_undo);
        self.run(IncomingCall::new(Work::Undo(undo), caller, repeat, limits)).await
    }

    /// Makes a grant that a person has asked for, and gives how many waiting reviews it released.
    pub async fn grant(&self, grant: Grant) -> Result<usize, Refusal> {
        let added = grant.clone();
        self.bus.with_ledger(move |ledger| ledger.add_grant(&added)).await?;
        self.bus.publish_to(grant.workspace.clone()).await;
        Ok(release_covered(&self.bus, None, grant).await)
    }

    pub async fn revoke(&self, revoked: Vec<Grant>) -> Result<(), Refusal> {
        let workspace = revoked.iter().flat_map(|grant| grant.workspace.clone()).collect();
        self.bus.with_ledger(move |ledger| ledger.revoke(&revoked)).await?;
        self.bus.publish_to(workspace).await;
        Ok(())
    }

    async fn await_review(self: Arc<Self>, id: String, caller: Caller, limits: WaitLimits) -> Result<Outcome, Refusal> {
        let (broker, news, deadline) = (self.clone(), self.bus.subscribe(), limits.deadline());
        self.bus.recover().await;
        let (caller, id, waiter) = blocking(move || {
            let host = broker.host();
            let (caller, ledger) = (with_workspace(host, &Roster::read(&host.places), caller, None), host.ledger()?);
            let is_theirs = |record: &Record| {
                caller.scope.folders.is_empty() || overlap(&caller.scope.folders, &record.origin.caller.scope.folders)
            };
            let Some(record) = ledger.record(&split_id(&id).0)?.filter(is_theirs) else {
                let shown = printable(&id.chars().take(40).collect::<String>());
                let cause = format!("There is no review {shown} in this workspace.");
                return Err(Refusal::new(Reason::InvalidParameter, cause, "Use the review_id of a pending outcome."));
            };
            let mut waiter = None;
            if !matches!(record.state(), State::Done(_)) {
                let process = broker.listen().map_err(|error| Refusal::io("open this process's socket", error))?;
                waiter = ledger.add_waiter(record.id(), &process)?;
            }
            Ok((caller, record.id().to_owned(), waiter))
        })
        .await?;
        if waiter.is_some() {
            self.bus.publish_to(caller.scope.folders.clone()).await;
        }
        let wait = Wait { broker: &self, news, id, waiter, deadline, cancel: limits.cancel, ends_review: false };
        let entry = wait.run().await?;
        let mut outcome = self.report(entry.clone(), caller).await;
        let host = self.host().clone();
        if waiter.is_none()
            && entry.record.is_written()
            && !blocking(move || files_hold(&host, &entry, true).unwrap_or(true)).await
        {
            outcome.message.push_str(" That was earlier, and there have been changes since; read before you go on.");
        }
        Ok(outcome)
    }
}
