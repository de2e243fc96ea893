//! The commands that keep running: `lsp`, `mcp` and `review`.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use super::{Context, Result};
use crate::broker::{Activity, Broker};
use crate::guard::is_no_workspace;
use crate::socket::route::own_scope;
use crate::socket::{Listener, Socket};
use crate::terminal::Terminal;

/// Run the MCP server; an agent starts this
#[derive(Debug, clap::Args)]
pub struct McpArgs {
    /// Answer "pending" after this long; keep it below the agent's tool time-out
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "45")]
    timeout: Duration,
}

pub fn seconds(text: &str) -> std::result::Result<Duration, String> {
    let seconds = text.trim().trim_end_matches('s').parse().map_err(|_| "give a number of seconds")?;
    Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string())
}

pub async fn lsp(context: &Context) -> Result {
    crate::lsp::serve(context.gate.clone(), terminated()).await;
    Ok(ExitCode::SUCCESS)
}

pub async fn mcp(args: McpArgs, context: &Context) -> Result {
    crate::mcp::serve(context.gate.clone(), own_scope(&context.workspace)?, args.timeout).await;
    Ok(ExitCode::SUCCESS)
}

pub async fn review(context: &Context) -> Result {
    let mut scope = own_scope(&context.workspace)?;
    if scope.folders.is_empty() && is_no_workspace(&scope.base, &context.gate.places) {
        return Err("run this in a project's folder, or name one with --workspace".into());
    }
    if scope.folders.is_empty() {
        scope.folders.push(scope.base);
    }
    let activity = Activity::new(context.gate.clone());
    activity.change_folders(|folders| folders.clone_from(&scope.folders));
    // Before the terminal says that it is waiting.
    let socket = Socket::open(&context.gate)?;
    let terminal = Terminal::serving(&scope.folders).map_err(|error| format!("review needs a terminal: {error}"))?;
    let terminal = Arc::new(terminal);
    context.gate.recover_in_background();
    let broker = Broker::serving(context.gate.clone(), terminal.clone(), activity);
    let listener = Listener::start(socket, "writegate review".to_owned(), broker)?;
    terminal.closed().await;
    listener.shut_down().await;
    Ok(ExitCode::SUCCESS)
}

async fn terminated() {
    #[cfg(unix)]
    if let Ok(mut signal) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        signal.recv().await;
        return;
    }
    std::future::pending().await
}
