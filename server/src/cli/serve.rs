//! The commands that keep running: `lsp`, `mcp` and `review`.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use strum::IntoEnumIterator;
use tokio_util::sync::CancellationToken;
use writegate_core::change::Caller;
use writegate_core::guard::is_no_workspace;
use writegate_core::review::ReviewerKind;
use writegate_text::outcome::Outcome;
use writegate_text::tools::Tool;

use super::{Context, Result, output};
use crate::broker::{Activity, Broker, ReviewerSetup, UnreadChanges, WaitLimits};
use crate::{setup, terminal};

#[derive(Debug, clap::Args)]
pub struct McpArgs {
    /// Answer "pending" after this long; keep it below the agent's tool time-out
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "45")]
    pub timeout: Duration,
    /// Offer only these tools, and await_review [default: all]
    #[arg(long, value_name = "TOOL,...", value_delimiter = ',', value_parser = tool)]
    tools: Vec<Tool>,
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().trim_end_matches('s').parse().map_err(|_| "give a number of seconds")?;
    Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string())
}

fn tool(name: &str) -> Result<Tool, String> {
    let names = || Tool::iter().map(|tool| tool.to_string()).collect::<Vec<_>>().join(", ");
    name.trim().parse().map_err(|_| format!("choose from {}", names()))
}

/// A reviewer and the agents' hooks must be of one version.
fn refresh_agents_copy(context: &Context) {
    let places = context.host.places.clone();
    tokio::task::spawn_blocking(move || setup::refresh_copy(&places));
}

pub async fn lsp(context: &Context) -> Result {
    refresh_agents_copy(context);
    Ok(crate::lsp::serve(context.host.clone(), terminated()).await)
}

pub async fn mcp(args: McpArgs, context: &Context) -> Result {
    crate::mcp::serve(context.host.clone(), context.scope()?, args.timeout, args.tools).await;
    Ok(ExitCode::SUCCESS)
}

pub async fn review(context: &Context) -> Result {
    refresh_agents_copy(context);
    let mut scope = context.scope()?;
    if scope.folders.is_empty() && is_no_workspace(&scope.base, &context.host.places) {
        return Err("run this in a project's folder, or name one with --workspace".into());
    }
    if scope.folders.is_empty() {
        scope.folders.push(scope.base.clone());
    }
    let broker = Broker::new(context.host.clone());
    let caller = Caller { scope: scope.clone(), ..context.caller("writegate review")? };
    let unread = UnreadChanges { broker: broker.clone(), caller, reviewer: ReviewerKind::Terminal };
    let (setup, closed) = terminal::start(Some(unread)).map_err(|error| format!("review needs a terminal: {error}"))?;
    let activity = Activity::new(context.host.clone(), "writegate review", ReviewerKind::Terminal, scope.folders);
    activity.touch();
    broker.attach_reviewer(ReviewerSetup { activity: Some(activity), ..setup })?;
    broker.start_showing();
    closed.cancelled().await;
    broker.shut_down().await;
    Ok(ExitCode::SUCCESS)
}

/// Runs one call and reports its outcome. With no reviewer it asks on its own terminal, and Ctrl-C withdraws it.
pub async fn run_one_call(
    context: &Context,
    timeout: Option<Duration>,
    call: impl AsyncFnOnce(&Arc<Broker>, &WaitLimits) -> Outcome,
) -> Result {
    let broker = Broker::with_own_terminal(context.host.clone(), Some(|| Ok(terminal::start(None)?.0)));
    let cancel = CancellationToken::new();
    let interrupted = cancel.clone();
    tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| interrupted.cancel()) });
    let outcome = call(&broker, &WaitLimits { timeout, cancel }).await;
    // This also restores the terminal, which must happen before anything is printed.
    broker.shut_down().await;
    output::report(&outcome, context.json)
}

async fn terminated() {
    #[cfg(unix)]
    if let Ok(mut signal) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        signal.recv().await;
        return;
    }
    std::future::pending().await
}
