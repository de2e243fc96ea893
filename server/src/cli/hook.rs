//! `writegate hook`: what an agent's hook, or writegate's plugin, runs.

use std::io;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use writegate_core::config::SMALL_MESSAGE;
use writegate_core::host::Host;

use super::{Context, Result, memory, output};
use crate::broker::Broker;
use crate::hook::{self, Adapter, Input};

/// A suspended writegate holds up a prompt or a command no longer than this.
const WAIT_FOR_OTHER_PROCESSES: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Whose form of event and reply to use
    agent: &'static Adapter,
    /// The event, for an agent whose input does not name it
    event: Option<String>,
}

impl Args {
    pub fn of(agent: &str, event: Option<&str>) -> Option<Self> {
        Some(Self { agent: clap::ValueEnum::from_str(agent, false).ok()?, event: event.map(str::to_owned) })
    }
}

pub async fn run(args: Args, context: &Context) -> Result {
    let limit = || context.host.config().map_or(SMALL_MESSAGE, |config| config.max_message_size());
    let mut input = Input::read(io::stdin().lock(), limit)?;
    if let Some(event) = args.event {
        input.value["hook_event_name"] = event.into();
    }
    let is_about_write = hook::is_about_write(args.agent, &input);
    if is_about_write {
        memory::prepare_for_one_edit();
    }
    let timeout = (!is_about_write).then_some(WAIT_FOR_OTHER_PROCESSES);
    let host = Arc::new(Host::new(context.host.places.clone(), timeout));
    let (broker, cancel) = (Broker::new(host.clone()), CancellationToken::new());
    tokio::spawn(cancel_when_abandoned(cancel.clone()));
    let reply = hook::answer(args.agent, &input, &broker, cancel).await;
    let printed = output::print_json(&reply);
    broker.shut_down().await;
    host.prepare_quick_exit();
    printed.map(|()| ExitCode::SUCCESS)
}

/// An agent that gives up on a hook may signal only the shell that started it, or nothing at all.
#[cfg(unix)]
async fn cancel_when_abandoned(cancel: CancellationToken) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminated, mut hung_up) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    tokio::select! {
        _ = terminated.recv() => {}
        _ = hung_up.recv() => {}
        Ok(()) = tokio::signal::ctrl_c() => {}
        Ok(()) = output_closed() => {}
    }
    cancel.cancel();
    Ok(())
}

#[cfg(windows)]
async fn cancel_when_abandoned(cancel: CancellationToken) -> io::Result<()> {
    tokio::signal::ctrl_c().await.map(|()| cancel.cancel())
}

/// It fails at once if standard output is a file.
#[cfg(unix)]
async fn output_closed() -> io::Result<()> {
    use std::os::fd::AsFd;
    // It may be a socket, and must stay blocking, so it is not checked.
    let output = tokio::net::unix::pipe::Sender::from_owned_fd_unchecked(io::stdout().as_fd().try_clone_to_owned()?)?;
    while !output.ready(tokio::io::Interest::WRITABLE).await?.is_write_closed() {
        // Forgets that it is writable, so that only a change wakes this.
        let _ = output.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
    }
    Ok(())
}
