//! `writegate mcp`: translates between an agent and whichever broker reviews its call.

mod catalog;
mod transport;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::broker::{Broker, Caller, Gate, Mistakes, Patience};
use crate::guard::{Scope, is_no_workspace};
use crate::outcome::{Outcome, Status};
use crate::presence::random_id;
use crate::rpc::{Framing, Output};
use crate::socket::route::Route;
use crate::tools::{self, Call};

const PROGRESS_EVERY: Duration = Duration::from_secs(5);
/// How long calls that are under way get to finish once the agent has closed its end.
const LAST_CALLS: Duration = Duration::from_secs(2);

struct Server {
    /// Runs the calls that no editor holds: those that `auto_approve` covers.
    local: Arc<Broker>,
    scope: Scope,
    caller_id: String,
    wait: Duration,
    mistakes: Mistakes,
    roots: Mutex<Option<Vec<PathBuf>>>,
    /// The calls that ended as `pending`, and their reviews. A repeat finds its outcome even if the editor has restarted.
    pending: Mutex<Vec<(u64, String)>>,
    agent_left: CancellationToken,
}

/// Serves standard input and output until the agent leaves. A call ends as `pending` after `wait`.
pub async fn serve(gate: Arc<Gate>, scope: Scope, wait: Duration) {
    let local = Broker::new(gate, None);
    local.gate().recover_in_background();
    let (output, agent_left) = (Output::start(Framing::Lines), CancellationToken::new());
    let transport = transport::open(local.gate().clone(), output.clone(), agent_left.clone());
    let server = Server {
        local: local.clone(),
        scope,
        caller_id: format!("mcp:{}", random_id()),
        wait,
        mistakes: Mistakes::default(),
        roots: Mutex::default(),
        pending: Mutex::default(),
        agent_left,
    };
    match server.serve(transport).await {
        Ok(running) => drop(running.waiting().await),
        Err(error) => tracing::warn!("no MCP session began: {error}"),
    }
    local.shut_down().await;
    output.flush().await;
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("writegate", env!("CARGO_PKG_VERSION")))
            .with_instructions(catalog::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalog::tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = Call { name: request.name.into_owned(), arguments: request.arguments.unwrap_or_default().into() };
        let patience = Patience { timeout: Some(self.wait), ..Patience::default() };
        let outcome = tokio::select! {
            outcome = self.run(call, &context, &patience) => outcome,
            () = self.attend(&context, &patience) => return Err(ErrorData::internal_error("the agent has left", None)),
        };
        Ok(tool_result(&self.mistakes.tally(&self.caller_id, outcome)).into())
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        *self.roots.lock().await = None;
    }
}

impl Server {
    async fn run(&self, call: Call, context: &RequestContext<RoleServer>, patience: &Patience) -> Outcome {
        let caller = self.caller(context).await;
        let key = caller.key_of(&call);
        let earlier = self.pending.lock().await.iter().find(|(pending, _)| *pending == key).map(|(_, id)| id.clone());
        let mut outcome = None;
        if let Some(id) = earlier {
            // A review that ended with its editor decided nothing, so the repeat proposes afresh.
            outcome = Some(self.route(Call::await_review(&id), &caller, patience).await);
            self.pending.lock().await.retain(|(pending, _)| *pending != key);
            outcome = outcome.filter(|outcome| outcome.status != Status::Cancelled || patience.cancel.is_cancelled());
        }
        let outcome = match outcome {
            Some(outcome) => outcome,
            None => self.route(call, &caller, patience).await,
        };
        if let Some(id) = &outcome.review_id {
            let mut pending = self.pending.lock().await;
            if outcome.status != Status::Pending {
                pending.retain(|(_, pending)| pending != id);
            } else if pending.iter().all(|(_, pending)| pending != id) {
                pending.push((key, id.clone()));
            }
        }
        outcome
    }

    async fn route(&self, call: Call, caller: &Caller, patience: &Patience) -> Outcome {
        let route = Route::for_call(self.local.gate(), caller.clone(), Some(&call)).await;
        route.call(&self.local, Ok(call), patience).await
    }

    async fn caller(&self, context: &RequestContext<RoleServer>) -> Caller {
        let mut scope = self.scope.clone();
        if scope.folders.is_empty() {
            scope.folders = self.roots(context).await;
        }
        if let Some(first) = scope.folders.first().filter(|_| is_no_workspace(&scope.base, &self.local.gate().places)) {
            scope.base = first.clone();
        }
        let name = context.client_info().map(|info| info.title.unwrap_or(info.name)).unwrap_or_default();
        Caller { times_out_silently: true, ..Caller::new(&self.caller_id, name, scope) }
    }

    #[expect(deprecated, reason = "agents still name their workspace this way")]
    async fn roots(&self, context: &RequestContext<RoleServer>) -> Vec<PathBuf> {
        let Some(capability) = context.client_capabilities().and_then(|capabilities| capabilities.roots) else {
            return Vec::new();
        };
        let mut known = self.roots.lock().await;
        if known.is_none() || capability.list_changed != Some(true) {
            let listed = tokio::time::timeout(Duration::from_secs(5), context.peer.list_roots()).await;
            let path =
                |root: &Root| url::Url::parse(&root.uri).ok().filter(|uri| uri.scheme() == "file")?.to_file_path().ok();
            if let Ok(Ok(listed)) = listed {
                *known = Some(listed.roots.iter().filter_map(path).collect());
            }
        }
        known.clone().unwrap_or_default()
    }

    /// Sends progress, and passes a cancel on. It returns if the agent leaves, which leaves the review open.
    async fn attend(&self, context: &RequestContext<RoleServer>, patience: &Patience) {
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
                patience.cancel.cancel();
            }
        };
        self.agent_left.run_until_cancelled(futures::future::join(progress, cancel)).await;
        tokio::time::sleep(LAST_CALLS).await;
    }
}

fn tool_result(outcome: &Outcome) -> CallToolResult {
    let content = vec![ContentBlock::text(tools::summary(outcome))];
    let mut result = match outcome.status {
        Status::Refused | Status::Rejected | Status::Conflict | Status::Cancelled => CallToolResult::error(content),
        Status::Written | Status::Unchanged | Status::Preview | Status::Pending => CallToolResult::success(content),
    };
    result.structured_content = serde_json::to_value(outcome).ok();
    result
}
