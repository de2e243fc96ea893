//! `writegate mcp`: translates between an agent and whichever broker reviews its call.

mod catalog;
mod roots;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use roots::Roots;
use tokio_util::sync::CancellationToken;
use transport::Arguments;
use writegate_core::change::{Caller, Way};
use writegate_core::guard::{Scope, is_no_workspace};
use writegate_core::host::Host;
use writegate_core::presence::random_id;
use writegate_core::report;
use writegate_text::outcome::{Outcome, Status};
use writegate_text::tools::{Call, Tool};

use crate::broker::{Broker, WaitLimits};
use crate::rpc::{Framing, Output};

const PROGRESS_EVERY: Duration = Duration::from_secs(5);
/// How long calls that are under way get to finish once the agent has closed its end.
const LAST_CALLS: Duration = Duration::from_secs(2);

struct Server {
    broker: Arc<Broker>,
    scope: Scope,
    caller_id: String,
    /// Those on offer. With none named, all are.
    tools: Vec<Tool>,
    wait: Duration,
    roots: Roots,
    agent_left: CancellationToken,
}

/// Serves standard input and output until the agent leaves. A call ends as `pending` after `wait`.
pub async fn serve(host: Arc<Host>, scope: Scope, wait: Duration, tools: Vec<Tool>) {
    let broker = Broker::new(host.clone());
    let recovering = broker.clone();
    tokio::spawn(async move { recovering.recover().await });
    let (output, agent_left) = (Output::start(Framing::Lines), CancellationToken::new());
    let transport = transport::open(host, output.clone(), agent_left.clone());
    let server = Server {
        tools,
        broker: broker.clone(),
        scope,
        caller_id: format!("mcp:{}", random_id()),
        wait,
        roots: Roots::default(),
        agent_left,
    };
    match server.serve(transport).await {
        Ok(running) => drop(running.waiting().await),
        Err(error) => tracing::warn!("no MCP session began: {error}"),
    }
    broker.shut_down().await;
    output.flush().await;
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("writegate", env!("CARGO_PKG_VERSION")))
            .with_instructions(catalog::instructions(&self.tools))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalog::tools(&self.tools)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut scope = self.scope.clone();
        if scope.folders.is_empty() {
            match self.roots.list(&context, request.input_responses.as_ref()).await {
                Some(roots) => scope.folders = roots,
                None => return Ok(roots::question().into()),
            }
        }
        // Cancelled while its roots were being listed, the call must not be proposed at all.
        if context.ct.is_cancelled() && !self.agent_left.is_cancelled() {
            return Err(ErrorData::internal_error("the call was cancelled", None));
        }
        let caller = self.caller(scope, &context);
        let Arguments(arguments) = context.extensions.remove().unwrap_or_default();
        let call = Call { name: request.name.into_owned(), arguments };
        let limits = WaitLimits { timeout: Some(self.wait), ..WaitLimits::default() };
        let outcome = tokio::select! {
            outcome = self.broker.call(Ok(call), &caller, &limits) => outcome,
            () = self.attend(&context, &limits) => return Err(ErrorData::internal_error("the agent has left", None)),
        };
        Ok(tool_result(outcome).into())
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.roots.forget().await;
    }
}

impl Server {
    fn caller(&self, mut scope: Scope, context: &RequestContext<RoleServer>) -> Caller {
        let places = &self.broker.host().places;
        let first = scope.folders.iter().find(|folder| !is_no_workspace(folder, places));
        if let Some(first) = first.filter(|_| is_no_workspace(&scope.base, places)) {
            scope.base = first.clone();
        }
        let name = context.client_info().map(|info| info.title.unwrap_or(info.name)).unwrap_or_default();
        // MCP does not say where one prompt ends, so all that this process is asked is one task.
        Caller { task: Some(String::new()), ..Caller::new(Way::Mcp, &self.caller_id, &name, scope) }
    }

    /// Sends progress, and passes a cancel on. It returns if the agent leaves, which leaves the review open.
    async fn attend(&self, context: &RequestContext<RoleServer>, limits: &WaitLimits) {
        let progress = async {
            for step in 1_u32.. {
                tokio::time::sleep(PROGRESS_EVERY.min(self.wait / 3).max(Duration::from_millis(50))).await;
                if let Some(token) = context.meta.get_progress_token() {
                    let note = ProgressNotificationParam::new(token, step.into())
                        .with_message("Waiting for the user's review");
                    let _ = context.peer.notify_progress(note).await;
                }
            }
        };
        let cancel = async {
            context.ct.cancelled().await;
            if !self.agent_left.is_cancelled() {
                limits.cancel.cancel();
            }
        };
        self.agent_left.run_until_cancelled(futures::future::join(progress, cancel)).await;
        tokio::time::sleep(LAST_CALLS).await;
    }
}

fn tool_result(outcome: Outcome) -> CallToolResult {
    let outcome = report::fit_for_model(outcome);
    let mut text = report::summary(&outcome);
    // Otherwise a model would take the lack of errors for a clean check.
    text.push_str(match outcome.problems_checked {
        Some(true) => "\nThe editor checked this write for new errors.",
        Some(false) => "\nThis write was not fully checked for errors.",
        None => "",
    });
    let is_error = matches!(outcome.status, Status::Refused | Status::Rejected | Status::Conflict | Status::Cancelled);
    let content = vec![ContentBlock::text(text)];
    let mut result = if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = serde_json::to_value(outcome).ok();
    result
}
