//! What a way in asks of the broker: run a call, a proposal or an undo, and give its outcome.

use std::io;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::bus::Bus;
use super::desk::{Desk, Seat};
use super::retry::{self, Repeat};
use super::service::Service;
use super::showing::{self, OwnCall};
use super::submit::{Submission, Submitted, Venue, Work, record_end, with_workspace};
use super::survey::Survey;
use super::undo::UndoTarget;
use super::wait::{Patience, Wait};
use super::{grants, notify, queue};
use crate::apply::Settled;
use crate::apply::handover::{self, When};
use crate::change::{Caller, Cancellation, ChangeSet, Origin, Resolution, Way, Writer, split_id};
use crate::editors::{Editors, Roster};
use crate::guard::overlap;
use crate::host::{Host, blocking};
use crate::ledger::{self, Entry, Extras, MAX_PENDING_REVIEWS, Revision, State, WaiterId};
use crate::outcome::{Outcome, Reason, Refusal, Status};
use crate::policy::Grant;
use crate::report::{self, Audience};
use crate::review::WorkspaceStatus;
use crate::socket::Listener;
use crate::text::printable;
use crate::tools::{Call, Proposal, Request};

/// Opens a command's own terminal, which is only done if a review needs it.
type SeatOpener = Box<dyn Fn() -> io::Result<Seat> + Send + Sync>;

pub struct Broker {
    bus: Arc<Bus>,
    desk: OnceLock<Arc<Desk>>,
    own_terminal: Option<SeatOpener>,
    listener: Mutex<Option<Listener>>,
    /// They go on even if whoever made them stops waiting.
    calls: TaskTracker,
    closing: CancellationToken,
}

/// One call on its way.
struct Order {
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
    Joined(String, WaiterId),
}

impl Broker {
    /// For a process whose reviews are shown elsewhere.
    pub fn new(host: Arc<Host>) -> Arc<Self> {
        Self::with(host, None)
    }

    /// For a command, which asks on its own terminal if there is no reviewer.
    pub fn with_own_terminal(
        host: Arc<Host>,
        open: impl Fn() -> io::Result<Seat> + Send + Sync + 'static,
    ) -> Arc<Self> {
        Self::with(host, Some(Box::new(open)))
    }

    fn with(host: Arc<Host>, own_terminal: Option<SeatOpener>) -> Arc<Self> {
        let (desk, listener, calls, closing) = Default::default();
        Arc::new(Self { bus: Bus::new(host), desk, own_terminal, listener, calls, closing })
    }

    pub fn host(&self) -> &Arc<Host> {
        &self.bus.host
    }

    /// Makes this process a reviewer that others can find. It shows nothing until `start_showing`.
    pub fn seat(&self, seat: Seat) -> io::Result<()> {
        let desk = queue::open(self.bus.clone(), self.host().presence()?.id.clone(), seat);
        let desk = self.desk.get_or_init(|| desk);
        self.listen()?;
        desk.activity.iter().try_for_each(|activity| activity.announce())
    }

    pub fn start_showing(&self) {
        self.desk.get().into_iter().for_each(queue::follow);
    }

    /// Clears up after any process that was killed.
    pub async fn recover(&self) {
        self.bus.recover().await;
    }

    /// Runs a call, or takes the refusal of one that could not be read.
    pub async fn call(self: &Arc<Self>, call: Result<Call, Refusal>, caller: &Caller, patience: &Patience) -> Outcome {
        let validated = call.and_then(|call| Ok((Repeat::hash(&call), call.validate()?)));
        let outcome = match validated {
            Ok((hash, Request::Propose(proposal))) => {
                let repeat = Some(Repeat::of(hash, &proposal));
                self.run(Order::new(Work::Proposal(proposal), caller, Writer::Writegate, repeat, patience)).await
            }
            Ok((_, Request::Await { review_id })) => {
                let (broker, caller, patience) = (self.clone(), caller.clone(), patience.clone());
                self.track(async move { broker.await_review(review_id, caller, patience).await }).await
            }
            Err(refusal) => refusal.into(),
        };
        let (host, caller) = (self.host().clone(), caller.key_with("mistakes"));
        blocking(move || count_mistakes(&host, &caller, outcome)).await
    }

    /// For an agent's own tool. With `Writer::Agent`, an approved set ends as `pending`, in `State::AwaitingAgent`.
    pub async fn propose(
        self: &Arc<Self>,
        proposal: Proposal,
        caller: &Caller,
        writer: Writer,
        patience: &Patience,
    ) -> Outcome {
        self.run(Order::new(Work::Proposal(proposal), caller, writer, None, patience)).await
    }

    /// Records what the agent made of the set with this id. `None` if that does not await it.
    pub async fn confirm(&self, id: String, when: When, caller: &Caller) -> Result<Option<Outcome>, Refusal> {
        self.end_handover(caller, move |host, editors| handover::confirm(host, Some(editors), &id, when)).await
    }

    /// Writes a set that awaits the agent. `None` if it does not.
    pub async fn write_instead(&self, id: String, caller: &Caller) -> Result<Option<Outcome>, Refusal> {
        self.end_handover(caller, move |host, editors| handover::write_instead(host, editors, &id)).await
    }

    async fn end_handover(
        &self,
        caller: &Caller,
        end: impl FnOnce(&Host, &Editors) -> Result<Option<Settled>, Refusal> + Send + 'static,
    ) -> Result<Option<Outcome>, Refusal> {
        let (host, caller) = (self.host().clone(), caller.clone());
        let (settled, caller) = blocking(move || {
            let roster = Roster::read(&host.places);
            let caller = with_workspace(&host, &roster, caller, None);
            Ok::<_, Refusal>((end(&host, &Editors::new(&host, roster, &caller.scope.folders, None))?, caller))
        })
        .await?;
        let Some(settled) = settled else { return Ok(None) };
        let caller = Caller { scope: settled.entry.record.origin.caller.scope.clone(), ..caller };
        Ok(Some(self.report(self.bus.conclude(settled).await, caller).await))
    }

    /// For an agent that has gone on without ending the hooks that wait.
    pub async fn withdraw_all_of(&self, caller: &Caller) -> Result<(), Refusal> {
        let Some(ledger) = self.host().existing_ledger()? else { return Ok(()) };
        for mut record in ledger.pending()?.into_iter().filter(|record| record.origin.caller.id == caller.id) {
            record.end(Resolution::Cancelled(Cancellation::Withdrawn));
            match ledger.save_state(&mut record) {
                Ok(()) => self.bus.publish(&record).await,
                Err(ledger::Error::Superseded) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// `is_confirmed` stands for `--yes`. Without it, an undo is always put to a person.
    pub async fn undo(
        self: &Arc<Self>,
        target: UndoTarget,
        caller: &Caller,
        is_confirmed: bool,
        patience: &Patience,
    ) -> Outcome {
        let repeat = (caller.way == Way::Lsp).then(|| Repeat::of_undo(format!("{target:?}")));
        self.run(Order::new(Work::Undo { target, is_confirmed }, caller, Writer::Writegate, repeat, patience)).await
    }

    /// Makes a grant that a person has asked for, and gives how many waiting reviews it released.
    pub async fn grant(&self, grant: Grant) -> Result<usize, Refusal> {
        let (host, added) = (self.host().clone(), grant.clone());
        blocking(move || grants::add(&host, &added)).await?;
        self.bus.publish_to(grant.workspace.clone()).await;
        Ok(grants::release(&self.bus, None, grant).await)
    }

    pub async fn revoke(&self, revoked: Vec<Grant>) -> Result<(), Refusal> {
        let (host, workspace) =
            (self.host().clone(), revoked.iter().flat_map(|grant| grant.workspace.clone()).collect());
        blocking(move || Ok::<_, Refusal>(host.ledger()?.revoke(&revoked)?)).await?;
        self.bus.publish_to(workspace).await;
        Ok(())
    }

    /// Of this process's own reviewer.
    pub async fn status(&self) -> Result<WorkspaceStatus, Refusal> {
        let Some(desk) = self.desk.get().cloned() else { return Ok(WorkspaceStatus::default()) };
        desk.flush_requests().await;
        blocking(move || Ok(Survey::of(&desk)?.status(&desk))).await
    }

    /// Ends the calls that wait, finishes the writes that are under way, and leaves the reviews to the next reviewer.
    pub async fn shut_down(&self) {
        self.closing.cancel();
        self.calls.close();
        self.calls.wait().await;
        if let Some(desk) = self.desk.get() {
            queue::close(desk).await;
        }
        self.listener.lock().unwrap_or_else(PoisonError::into_inner).take();
        self.host().leave();
    }

    async fn run(self: &Arc<Self>, order: Order) -> Outcome {
        let broker = self.clone();
        self.track(async move { broker.see_through(order).await }).await
    }

    async fn track(&self, call: impl Future<Output = Result<Outcome, Refusal>> + Send + 'static) -> Outcome {
        match self.calls.spawn(call).await {
            Ok(outcome) => outcome.unwrap_or_else(Outcome::from),
            Err(panic) => {
                let cause = format!(
                    "writegate failed with an internal error: {panic}. `writegate log` says whether the file changed."
                );
                Outcome { reason: Some(Reason::Io), ..Outcome::new(Status::Refused, cause) }
            }
        }
    }

    async fn see_through(self: Arc<Self>, mut order: Order) -> Result<Outcome, Refusal> {
        let (broker, news) = (self.clone(), self.bus.subscribe());
        let has_returned = CancellationToken::new();
        let _returns = has_returned.clone().drop_guard();
        let (order, recovered, begun) = blocking(move || {
            // A file that a killed process left half written is no base for a proposal.
            let recovered = crate::apply::recover(broker.host(), None).unwrap_or_default();
            let begun = broker.begin(&mut order);
            (order, recovered, begun)
        })
        .await;
        self.bus.publish_all(&recovered).await;

        let (id, waiter, ends_review) = match begun? {
            Begun::Joined(id, waiter) => (id, Some(waiter), false),
            Begun::Submitted(Submitted::Settled(settled)) => return Ok(self.conclude(*settled, order.caller).await),
            Begun::Submitted(Submitted::NeedsPerson(set, venue)) => {
                let set: Arc<ChangeSet> = set.into();
                let (id, ends_review) = (set.origin.id.clone(), set.origin.ends_with_caller);
                let call = OwnCall { cancel: order.cancel.clone(), has_returned };
                match self.enqueue(set.clone(), venue, order.retry_key(), call).await {
                    Ok(waiter) => (id, waiter, ends_review),
                    Err(refusal) => {
                        let host = self.host().clone();
                        return Ok(self
                            .conclude(
                                blocking(move || record_end(&host, &set, refusal.into(), &[])).await,
                                order.caller,
                            )
                            .await);
                    }
                }
            }
        };
        let Order { work, caller, deadline, cancel, .. } = order;
        drop(work);
        let wait = Wait {
            bus: self.bus.clone(),
            news,
            id,
            waiter,
            deadline,
            cancel,
            closing: self.closing.clone(),
            ends_review,
        };
        Ok(self.report(wait.run().await?, caller).await)
    }

    fn begin(&self, order: &mut Order) -> Result<Begun, Refusal> {
        let host = self.host();
        let roster = Roster::read(&host.places);
        let (tool, first_path) = match &order.work {
            Work::Proposal(proposal) => (proposal.tool.as_str(), proposal.steps.first().map(|step| step.path.as_str())),
            Work::Undo { .. } => ("undo", None),
        };
        order.caller = with_workspace(host, &roster, order.caller.clone(), first_path);
        if let Some(joined) = self.join_earlier(order)? {
            return Ok(joined);
        }

        let mut origin = Origin::new(order.caller.clone(), tool);
        origin.writer = order.writer.clone();
        if let Work::Proposal(proposal) = &order.work {
            origin.summary.clone_from(&proposal.summary);
            origin.is_set = proposal.kind != crate::tools::ProposalKind::OneFile;
        }
        let submission = Submission {
            host,
            origin,
            work: &order.work,
            buffers: self.desk.get().and_then(|desk| desk.buffers.clone()),
            has_own_reviewer: &|| self.open_own_reviewer(),
            has_timeout: order.deadline.is_some(),
            withdrawn: &order.cancel,
        };
        let mut submitted = submission.run(roster)?;
        if let Submitted::NeedsPerson(set, venue) = &mut submitted {
            let is_on_own_terminal = *venue == Venue::Here && order.caller.way == Way::Command;
            set.origin.ends_with_caller = is_on_own_terminal || order.writer != Writer::Writegate;
        }
        Ok(Begun::Submitted(submitted))
    }

    fn join_earlier(&self, order: &Order) -> Result<Option<Begun>, Refusal> {
        let host = self.host();
        let Some(((repeat, key), ledger)) =
            order.repeat.as_ref().zip(order.retry_key()).zip(host.existing_ledger().ok().flatten())
        else {
            return Ok(None);
        };
        let joined = ledger.join_retry(
            &key,
            || Ok(self.listen()?),
            |earlier| repeat.is_repeat_of(host, &order.caller, earlier),
        )?;
        let Some((record, waiter)) = joined else { return Ok(None) };
        let id = record.id().to_owned();
        if record.is_written() && !repeat.is_still_written(host, &ledger.with_files(record.clone())?) {
            ledger.remove_waiter(Some(waiter), &id, true)?;
            return self.join_earlier(order);
        }
        // Its reviewer may be saying that the agent has left.
        if record.is_pending() && record.caller_process != host.process() {
            tokio::runtime::Handle::current().block_on(self.bus.publish_to(order.caller.scope.folders.clone()));
        }
        Ok(Some(Begun::Joined(id, waiter)))
    }

    /// Saves the review, and has it shown. In this process it is shown first, so that saving does not hold it up.
    async fn enqueue(
        self: &Arc<Self>,
        set: Arc<ChangeSet>,
        venue: Venue,
        retry_key: Option<String>,
        call: OwnCall,
    ) -> Result<Option<WaiterId>, Refusal> {
        let desk = self.desk.get().filter(|_| venue == Venue::Here);
        if desk.is_some_and(|desk| desk.state().on_show.len() >= MAX_PENDING_REVIEWS) {
            return Err(ledger::Error::TooManyPending.into());
        }
        let on_show =
            desk.map(|desk| showing::show(desk, set.clone(), Revision::UNSAVED, Default::default(), Some(call)));
        let broker = self.clone();
        let saved = blocking(move || {
            let host = broker.host();
            let process = broker.listen().map_err(|error| Refusal::io("open this process's socket", error))?;
            let holder = match venue {
                Venue::Here => Some(process.clone()),
                Venue::Queue(holder) => holder,
            };
            let mut entry = Entry::of(&set, State::Pending { holder }, Revision::UNSAVED);
            let extras = Extras { retry_key: retry_key.as_deref(), waiter: Some(&process), ..Extras::default() };
            let waiter = host.ledger()?.save(&mut entry, &set, &extras)?;
            Ok::<_, Refusal>((entry.record, waiter, grants::covering(host, &set)))
        });
        let (record, waiter, grant) = match (saved.await, on_show) {
            (Ok(saved), on_show) => {
                on_show.map(|on_show| on_show.revision.send_replace(saved.0.revision));
                saved
            }
            (Err(refusal), on_show) => {
                on_show.inspect(|on_show| on_show.close(refusal.cause.clone()));
                return Err(refusal);
            }
        };
        self.bus.publish_to(record.origin.caller.scope.folders.clone()).await;
        if let Some(grant) = grant {
            // It was made after the policy looked, and before this review was there for it to release.
            grants::release(&self.bus, self.desk.get().and_then(|desk| desk.buffers.clone()), grant).await;
        } else if record.origin.undoes.is_none() {
            let host = self.host().clone();
            self.calls.spawn_blocking(move || notify::run(&host, &record));
        }
        Ok(waiter)
    }

    async fn await_review(self: Arc<Self>, id: String, caller: Caller, patience: Patience) -> Result<Outcome, Refusal> {
        let (broker, news, deadline) = (self.clone(), self.bus.subscribe(), deadline_of(&patience));
        self.bus.recover().await;
        let (caller, id, waiter) = blocking(move || {
            let host = broker.host();
            let (caller, ledger) = (with_workspace(host, &Roster::read(&host.places), caller, None), host.ledger()?);
            let is_theirs = |record: &ledger::Record| {
                caller.scope.folders.is_empty() || overlap(&caller.scope.folders, &record.origin.caller.scope.folders)
            };
            let Some(record) = ledger.record(&split_id(&id).0)?.filter(is_theirs) else {
                let cause = format!(
                    "There is no review {} in this workspace.",
                    printable(&id.chars().take(40).collect::<String>())
                );
                return Err(Refusal::new(Reason::InvalidParameter, cause, "Use the review_id of a pending outcome."));
            };
            let mut waiter = None;
            if !matches!(record.state, State::Done(_)) {
                let process = broker.listen().map_err(|error| Refusal::io("open this process's socket", error))?;
                waiter = ledger.add_waiter(record.id(), &process)?;
            }
            Ok((caller, record.id().to_owned(), waiter))
        })
        .await?;
        if waiter.is_some() {
            self.bus.publish_to(caller.scope.folders.clone()).await;
        }
        let (cancel, closing) = (patience.cancel, self.closing.clone());
        let entry = Wait { bus: self.bus.clone(), news, id, waiter, deadline, cancel, closing, ends_review: false }
            .run()
            .await?;
        let mut outcome = self.report(entry.clone(), caller).await;
        let host = self.host().clone();
        if waiter.is_none()
            && entry.record.is_written()
            && !blocking(move || retry::files_hold(&host, &entry, true).unwrap_or(true)).await
        {
            outcome.message.push_str(" That was earlier, and there have been changes since; read before you go on.");
        }
        Ok(outcome)
    }

    /// For a proposal that was never shown.
    async fn conclude(&self, settled: Settled, caller: Caller) -> Outcome {
        let entry = self.bus.conclude(settled).await;
        if let Some(desk) = self.desk.get().filter(|_| entry.record.is_written())
            && let Some(activity) = &desk.activity
        {
            desk.reviewer.did_settle(&report::settled(&entry, &activity.real_folders(), false)).await;
        }
        if entry.record.is_written() && entry.record.origin.undoes.is_some() {
            // It may have ended a grant.
            self.bus.publish_to(entry.record.origin.caller.scope.folders.clone()).await;
        }
        self.report(entry, caller).await
    }

    async fn report(&self, entry: Arc<Entry>, caller: Caller) -> Outcome {
        let host = self.host().clone();
        blocking(move || report::outcome(&host, &entry, Some(Audience::Caller(&caller.scope)))).await
    }

    fn open_own_reviewer(&self) -> bool {
        if self.desk.get().is_none()
            && let Some(Ok(seat)) = self.own_terminal.as_ref().map(|open| open())
            && self.seat(seat).is_ok()
        {
            self.start_showing();
        }
        self.desk.get().is_some()
    }

    /// Opens this process's socket, by which it is woken, and gives the process's id.
    fn listen(&self) -> io::Result<String> {
        let process = self.host().presence()?.id.clone();
        let mut listener = self.listener.lock().unwrap_or_else(PoisonError::into_inner);
        if listener.is_none() {
            let service =
                Service { bus: self.bus.clone(), desk: self.desk.get().map(Arc::downgrade).unwrap_or_default() };
            *listener = Some(Listener::start(&self.host().places, &process, Arc::new(service))?);
        }
        Ok(process)
    }
}

impl Order {
    fn new(work: Work, caller: &Caller, writer: Writer, repeat: Option<Repeat>, patience: &Patience) -> Self {
        Self {
            work,
            caller: caller.clone(),
            writer,
            repeat,
            deadline: deadline_of(patience),
            cancel: patience.cancel.clone(),
        }
    }

    fn retry_key(&self) -> Option<String> {
        self.repeat.as_ref().map(|repeat| repeat.key(&self.caller))
    }
}

fn deadline_of(patience: &Patience) -> Option<Instant> {
    Instant::now().checked_add(patience.timeout?)
}

/// Counts this outcome among its caller's mistakes in a row, and puts the count in it.
fn count_mistakes(host: &Host, caller: &str, outcome: Outcome) -> Outcome {
    let is_mistake =
        matches!(outcome.reason, Some(Reason::MissingParameter | Reason::InvalidParameter | Reason::MalformedCall));
    let ledger = if is_mistake { host.ledger().ok() } else { host.existing_ledger().ok().flatten() };
    let before = ledger.as_ref().and_then(|ledger| ledger.mistakes(caller).ok()).unwrap_or(0);
    let count =
        if matches!(outcome.status, Status::Written | Status::Partial) { 0 } else { before + u32::from(is_mistake) };
    if let Some(ledger) = ledger.filter(|_| count != before) {
        let _ = ledger.set_mistakes(caller, count);
    }
    Outcome { consecutive_mistakes: count, ..outcome }
}
