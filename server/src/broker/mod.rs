//! The order of the steps, and the waiting between them. It knows nothing of LSP, MCP or terminals.
//!
//! `calls` has what can be asked of the broker. `run_call` submits a call and, if it needs a person, queues it for the
//! reviewer that `routing` finds. That reviewer's `review_loop`, in whichever process, shows it and acts on the answer.
//! `wait` gets the outcome back to the call.

mod activity;
mod bus;
mod calls;
mod commands;
mod mistakes;
mod notify;
mod release;
mod retry;
mod review_loop;
mod routing;
mod run_call;
mod socket_requests;
mod unread;
mod wait;

use std::io;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use activity::Activity;
use bus::Bus;
use mistakes::Mistakes;
pub use review_loop::ReviewerSetup;
use review_loop::{Event, LocalReviewer};
pub use run_call::IncomingCall;
use socket_requests::serve;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
pub use unread::UnreadChanges;
pub use wait::WaitLimits;
use writegate_core::host::Host;
use writegate_core::ids::ProcessId;
use writegate_core::review::WorkspaceStatus;
use writegate_text::outcome::Refusal;

use crate::reviewer::Reviewer;
use crate::socket;

/// This process's reviewer, its socket, and its calls under way.
pub struct Broker {
    bus: Arc<Bus>,
    reviewer: OnceLock<Arc<LocalReviewer>>,
    /// Opens a command's own terminal, which is only done if a review needs it.
    own_terminal: Option<fn() -> io::Result<ReviewerSetup>>,
    listener: Mutex<Option<AbortOnDropHandle<()>>>,
    /// The running calls. Each goes on even if its caller stops waiting.
    calls: TaskTracker,
    closing: CancellationToken,
    mistakes: Mistakes,
}

impl Broker {
    /// For a process whose reviews are shown elsewhere, or by a reviewer that it attaches.
    pub fn new(host: Arc<Host>) -> Arc<Self> {
        Self::with_own_terminal(host, None)
    }

    /// For a command, which asks on its own terminal if there is no reviewer.
    pub fn with_own_terminal(host: Arc<Host>, own_terminal: Option<fn() -> io::Result<ReviewerSetup>>) -> Arc<Self> {
        let (reviewer, listener, calls, closing, mistakes) = Default::default();
        Arc::new(Self { bus: Bus::new(host), reviewer, own_terminal, listener, calls, closing, mistakes })
    }

    pub fn host(&self) -> &Arc<Host> {
        &self.bus.host
    }

    /// Makes this process a reviewer that others can find. What waits is shown only after `start_showing`.
    pub fn attach_reviewer(&self, setup: ReviewerSetup) -> io::Result<()> {
        let process = self.host().presence()?.id.clone();
        let local = self.reviewer.get_or_init(|| LocalReviewer::start(self.bus.clone(), process, setup));
        self.listen()?;
        local.activity.iter().try_for_each(|activity| activity.announce())
    }

    pub fn start_showing(&self) {
        if let Some(local) = self.reviewer.get() {
            local.send(Event::Start);
        }
    }

    /// Clears up after any process that was killed.
    pub async fn recover(&self) {
        self.bus.recover().await;
    }

    /// The waiting reviews and the grants of this process's own reviewer.
    pub async fn status(&self) -> Result<WorkspaceStatus, Refusal> {
        let Some(local) = self.reviewer.get() else { return Ok(WorkspaceStatus::default()) };
        local.ask(Event::GetStatus).await.map_err(|error| Refusal::io("list the waiting reviews", error))?
    }

    /// Ends the calls that wait, finishes the writes that are under way, and leaves the reviews to the next reviewer.
    pub async fn shut_down(&self) {
        self.closing.cancel();
        self.calls.close();
        self.calls.wait().await;
        if let Some(local) = self.reviewer.get() {
            let _ = local.ask(Event::ShutDown).await;
        }
        self.listener.lock().unwrap_or_else(PoisonError::into_inner).take();
        self.host().leave();
    }

    fn own_reviewer(&self) -> Option<Arc<dyn Reviewer>> {
        self.reviewer.get().map(|local| local.reviewer.clone())
    }

    /// Returns whether this process has a reviewer now.
    fn open_own_reviewer(&self) -> bool {
        if self.reviewer.get().is_none()
            && let Some(Ok(setup)) = self.own_terminal.map(|open| open())
            && self.attach_reviewer(setup).is_ok()
        {
            self.start_showing();
        }
        self.reviewer.get().is_some()
    }

    /// Opens this process's socket, by which it is woken, and gives the process's id.
    fn listen(&self) -> io::Result<ProcessId> {
        let process = self.host().presence()?.id.clone();
        let mut listener = self.listener.lock().unwrap_or_else(PoisonError::into_inner);
        if listener.is_none() {
            let (bus, reviewer) = (self.bus.clone(), self.reviewer.get().cloned());
            let accept = move |connection| drop(tokio::spawn(serve(bus.clone(), reviewer.clone(), connection)));
            *listener = Some(socket::listen(&self.host().places, &process, accept)?);
        }
        Ok(process)
    }
}
