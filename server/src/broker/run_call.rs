//! One call from start to end: join a repeat or submit it, queue it if it needs a person, wait, and report.

use std::sync::Arc;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use writegate_core::apply::Settled;
use writegate_core::apply::handover::Handover;
use writegate_core::change::{Caller, ChangeSet, Origin, Way, Writer};
use writegate_core::grants;
use writegate_core::ids::ReviewId;
use writegate_core::ledger::{Entry, Extras, Retry, Revision, State, WaiterId};
use writegate_core::report::{self, Audience};
use writegate_core::roster::Roster;
use writegate_core::submit::{Destination, Submission, Submitted, Work, record_end, with_workspace};
use writegate_text::outcome::{Outcome, Reason, Refusal, Status};
use writegate_text::tools::ProposalKind;

use super::release::release_covered;
use super::retry::Repeat;
use super::review_loop::{Event, OwnCall};
use super::wait::{Wait, WaitLimits};
use super::{Broker, notify};
use crate::blocking::{blocking, small_task};
use crate::editors::Editors;

pub struct IncomingCall {
    work: Work,
    caller: Caller,
    writer: Writer,
    repeat: Option<Repeat>,
    deadline: Option<Instant>,
    cancel: CancellationToken,
}

/// How far a call gets without waiting.
enum Begun {
    Submitted(Submitted),
    /// It repeats the review with this id.
    Joined(ReviewId, WaiterId),
}

/// A call's entry, once the call has stopped waiting.
struct Finished {
    entry: Arc<Entry>,
    caller: Caller,
    has_waited: bool,
    handover: Option<Handover>,
}

impl Broker {
    /// For a call whose write writegate makes itself.
    pub async fn run(self: &Arc<Self>, call: IncomingCall) -> Outcome {
        let broker = self.clone();
        let running = self.track(async move {
            let Finished { entry, caller, has_waited, .. } = broker.run_to_end(call).await?;
            Ok(broker.outcome_of(has_waited, entry, caller).await)
        });
        running.await.unwrap_or_else(|failed| *failed)
    }

    /// For an agent's own tool. Gives the approved entry that awaits its write, or else how the call ended. Without a
    /// handover, that is read from the ledger.
    pub async fn hand_over(
        self: &Arc<Self>,
        call: IncomingCall,
        writer: Writer,
    ) -> Result<(Arc<Entry>, Option<Handover>), Box<Outcome>> {
        let (broker, call) = (self.clone(), IncomingCall { writer, ..call });
        let running = self.track(async move {
            let Finished { entry, caller, has_waited, handover } = broker.run_to_end(call).await?;
            Ok(match entry.record.state() {
                State::AwaitingAgent => Ok((entry, handover)),
                _ => Err(broker.outcome_of(has_waited, entry, caller).await.into()),
            })
        });
        running.await?
    }

    pub(super) async fn track<T: Send + 'static>(
        &self,
        call: impl Future<Output = Result<T, Refusal>> + Send + 'static,
    ) -> Result<T, Box<Outcome>> {
        let result = self.calls.spawn(small_task(call)).await.map_err(|panic| {
            let cause = format!(
                "writegate failed with an internal error: {panic}. `writegate log` says whether the file changed."
            );
            Outcome { reason: Some(Reason::Internal), ..Outcome::new(Status::Refused, cause) }
        })?;
        result.map_err(|refusal| Box::new(refusal.into()))
    }

    async fn run_to_end(self: &Arc<Self>, mut call: IncomingCall) -> Result<Finished, Refusal> {
        let (broker, news) = (self.clone(), self.bus.subscribe());
        let has_returned = CancellationToken::new();
        let _returns = has_returned.clone().drop_guard();
        let is_hook = call.writer != Writer::Writegate;
        let begin = move |roster| {
            // A file that a killed process left half written is no base for a proposal.
            let recovered = writegate_core::apply::recover(broker.host(), None).unwrap_or_default();
            let begun = broker.begin(&mut call, roster);
            (call, recovered, begun)
        };
        let (call, recovered, begun) = self.with_roster(is_hook, begin).await;
        self.bus.publish_all(&recovered).await;

        let (id, waiter, ends_review) = match begun? {
            Begun::Joined(id, waiter) => (id, Some(waiter), false),
            Begun::Submitted(Submitted::Settled(settled)) => return Ok(self.conclude(*settled, call.caller).await),
            Begun::Submitted(Submitted::NeedsPerson(set, destination)) => {
                let set: Arc<ChangeSet> = set.into();
                let (id, ends_review) = (set.origin.id.clone(), set.origin.ends_with_caller);
                let own_call = OwnCall { cancel: call.cancel.clone(), has_returned };
                let retry_key = call.repeat.as_ref().map(|repeat| repeat.key(&call.caller));
                match self.enqueue(set.clone(), destination, retry_key, own_call).await {
                    Ok(waiter) => (id, waiter, ends_review),
                    Err(refusal) => {
                        let host = self.host().clone();
                        let refused = blocking(move || record_end(&host, &set, refusal.into(), &[])).await;
                        return Ok(self.conclude(refused, call.caller).await);
                    }
                }
            }
        };
        let IncomingCall { work, caller, deadline, cancel, .. } = call;
        drop(work);
        let wait = Wait { broker: self, news, id, waiter, deadline, cancel, ends_review };
        Ok(Finished { entry: wait.run().await?, caller, has_waited: true, handover: None })
    }

    /// Runs work that blocks, and that needs this thread free when it asks a reviewer. A hook has no other use for
    /// this thread, so with nobody to ask it starts no second one.
    pub(super) async fn with_roster<T: Send + 'static>(
        &self,
        is_hook: bool,
        work: impl FnOnce(Roster) -> T + Send + 'static,
    ) -> T {
        let host = self.host().clone();
        match is_hook.then(|| Roster::read(&host.places)) {
            Some(roster) if roster.reviewers.is_empty() => {
                let done = work(roster);
                // Lets in the news of a cancel that came meanwhile.
                tokio::task::yield_now().await;
                done
            }
            roster => blocking(move || work(roster.unwrap_or_else(|| Roster::read(&host.places)))).await,
        }
    }

    fn begin(&self, call: &mut IncomingCall, roster: Roster) -> Result<Begun, Refusal> {
        let host = self.host();
        let (tool, first_path) = match &call.work {
            Work::Proposal(proposal) => (proposal.tool.as_str(), proposal.steps.first().map(|step| step.path.as_str())),
            Work::Undo(_) => ("undo", None),
        };
        call.caller = with_workspace(host, &roster, call.caller.clone(), first_path);
        if let Some(joined) = self.join_earlier(call)? {
            return Ok(joined);
        }

        let mut origin = Origin::new(call.caller.clone(), tool);
        origin.writer = call.writer.clone();
        if let Work::Proposal(proposal) = &call.work {
            origin.summary.clone_from(&proposal.summary);
            origin.is_set = proposal.kind != ProposalKind::OneFile;
        }
        let editors = Editors::new(host, roster, &call.caller.scope.real_folders(), self.own_reviewer());
        let submission = Submission {
            host,
            origin,
            work: &call.work,
            roster: &editors.roster,
            editors: &editors,
            find_reviewer: &|set| self.find_reviewer(set, &editors, call.deadline.is_some()),
            is_withdrawn: &|| call.cancel.is_cancelled(),
        };
        let mut submitted = submission.run()?;
        if let Submitted::NeedsPerson(set, destination) = &mut submitted {
            set.origin.task_title = host.ledger()?.title_with(&set.origin, &set.files[0].facts.place)?;
            let is_on_own_terminal = *destination == Destination::ThisProcess && call.caller.way == Way::Command;
            set.origin.ends_with_caller = is_on_own_terminal || call.writer != Writer::Writegate;
        }
        Ok(Begun::Submitted(submitted))
    }

    fn join_earlier(&self, call: &IncomingCall) -> Result<Option<Begun>, Refusal> {
        let host = self.host();
        let Some(repeat) = &call.repeat else { return Ok(None) };
        let Ok(Some(ledger)) = host.existing_ledger() else { return Ok(None) };
        let is_repeated = |earlier: &Retry| repeat.is_repeat_of(host, &call.caller, earlier);
        let joined = ledger.join_retry(&repeat.key(&call.caller), || Ok(self.listen()?), is_repeated)?;
        let Some((record, waiter)) = joined else { return Ok(None) };
        let id = record.id().to_owned();
        if record.is_written() && !repeat.is_still_written(host, &ledger.with_files(record.clone())?) {
            ledger.remove_waiter(Some(waiter), &id, true)?;
            return self.join_earlier(call);
        }
        // Its reviewer may be saying that the agent has left.
        if record.is_pending() && record.caller_process != host.process() {
            tokio::runtime::Handle::current().block_on(self.bus.publish_to(call.caller.scope.folders.clone()));
        }
        Ok(Some(Begun::Joined(id, waiter)))
    }

    /// Saves the review, and has it shown. In this process it is shown first, so that saving does not hold it up.
    async fn enqueue(
        self: &Arc<Self>,
        set: Arc<ChangeSet>,
        destination: Destination,
        retry_key: Option<String>,
        call: OwnCall,
    ) -> Result<Option<WaiterId>, Refusal> {
        let id = set.origin.id.clone();
        let local = self.reviewer.get().filter(|_| destination == Destination::ThisProcess);
        if let Some(local) = local {
            local.send(Event::Proposed(set.clone(), call));
        }
        let broker = self.clone();
        let saved = blocking(move || {
            let host = broker.host();
            let process = broker.listen().map_err(|error| Refusal::io("open this process's socket", error))?;
            let holder = match destination {
                Destination::ThisProcess => Some(process.clone()),
                Destination::Queue(holder) => holder,
            };
            let mut entry = Entry::waiting(&set, holder, Revision::UNSAVED);
            let extras = Extras { retry_key: retry_key.as_deref(), waiter: Some(&process), ..Extras::default() };
            let waiter = host.ledger()?.save(&mut entry, &set, &extras)?;
            Ok::<_, Refusal>((entry.record, waiter, grants::covering(host, &set)))
        });
        let saved = saved.await;
        if let Some(local) = local {
            let revision = saved.as_ref().map(|(record, ..)| record.revision).map_err(|refusal| refusal.cause.clone());
            local.send(Event::Saved(id, revision));
        }
        let (record, waiter, grant) = saved?;
        self.bus.publish_to(record.origin.caller.scope.folders.clone()).await;
        if let Some(grant) = grant {
            // The grant was made between the policy's check and the save, so it has not released this review yet.
            release_covered(&self.bus, self.own_reviewer(), grant).await;
        } else if record.origin.undoes.is_none() {
            let host = self.host().clone();
            self.calls.spawn_blocking(move || notify::run(&host, &record));
        }
        Ok(waiter)
    }

    /// Finishes a proposal that was never shown to a person.
    async fn conclude(&self, mut settled: Settled, caller: Caller) -> Finished {
        let handover = settled.handover.take();
        let entry = self.bus.conclude(settled).await;
        if let Some(local) = self.reviewer.get().filter(|_| entry.record.is_written()) {
            local.report_write(&entry);
        }
        if entry.record.is_written() && entry.record.origin.undoes.is_some() {
            // It may have ended a grant.
            self.bus.publish_to(entry.record.origin.caller.scope.folders.clone()).await;
        }
        Finished { entry, caller, has_waited: false, handover }
    }

    pub(super) async fn outcome_of(&self, may_have_waited: bool, entry: Arc<Entry>, caller: Caller) -> Outcome {
        // Nobody has edited it, so only new errors could be quoted.
        if !may_have_waited && entry.record.is_written() && !entry.record.has_problems {
            return report::bare_outcome(&entry);
        }
        self.report(entry, caller).await
    }

    pub(super) async fn report(&self, entry: Arc<Entry>, caller: Caller) -> Outcome {
        let host = self.host().clone();
        blocking(move || report::outcome(&host, &entry, Some(Audience::Caller(&caller.scope)))).await
    }
}

impl IncomingCall {
    /// Without `repeat`, it never joins an earlier call.
    pub fn new(work: Work, caller: &Caller, repeat: Option<Repeat>, limits: &WaitLimits) -> Self {
        let (deadline, cancel) = (limits.deadline(), limits.cancel.clone());
        Self { work, caller: caller.clone(), writer: Writer::Writegate, repeat, deadline, cancel }
    }
}
