//! The message loop. Notifications are handled in order, requests side by side and without limit, since a
//! review takes minutes.

use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower_lsp::LspService;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tower_service::Service;
use writegate_core::host::Host;
use writegate_text::outcome::{Outcome, Reason, Status};
use writegate_text::tools::{Call, Tool};

use super::channel::Channel;
use super::handshake;
use super::server::Server;
use crate::blocking::small_task;
use crate::broker::WaitLimits;
use crate::rpc::{self, Envelope, Framing, Output, Unreadable};

/// Serves standard input and output until the editor leaves or `stop` resolves.
pub async fn serve(host: Arc<Host>, stop: impl Future<Output = ()>) -> ExitCode {
    let output = Output::start(Framing::Headers);
    let channel = Arc::new(Channel::new(output.clone()));
    let (service, _) = LspService::build(|_| Server::new(channel.clone(), host.clone()))
        .custom_method("writegate/bufferState", Server::buffer_state)
        .custom_method("writegate/didFocus", Server::did_focus)
        .custom_method("writegate/didChangeTerminals", Server::did_change_terminals)
        .custom_method("writegate/saveDraft", Server::save_draft)
        .custom_method("writegate/openReview", Server::open_review)
        .custom_method("writegate/revokeGrant", Server::revoke_grant)
        .custom_method("writegate/status", Server::status)
        .custom_method("writegate/merge", Server::merge)
        .custom_method("writegate/history", Server::history)
        .custom_method("writegate/historyEntry", Server::history_entry)
        .custom_method("writegate/undo", Server::undo)
        .custom_method("writegate/allow", Server::allow)
        .custom_method("writegate/taskDiff", Server::task_diff)
        .custom_method("writegate/unread", Server::unread)
        .custom_method("writegate/keep", Server::keep)
        .custom_method("writegate/comment", Server::comment)
        .finish();

    let (tool_calls, tool_tasks, is_shut_down) = Default::default();
    let editor_ended = service.inner().editor_ended.clone();
    let mut dispatcher = Dispatcher { service, output, tool_calls, tool_tasks, is_shut_down };
    let mut status = ExitCode::SUCCESS;
    let mut input = rpc::read_input(Framing::Headers, host);
    let until_exit = async {
        while let Some(message) = input.recv().await {
            match message.and_then(classify) {
                Ok(Message::Request(request)) if request.method() == "exit" => {
                    status = if dispatcher.is_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE };
                    break;
                }
                Ok(Message::Request(request)) => dispatcher.handle(request).await,
                Ok(Message::Answer(id, answer)) => channel.take_answer(&id, answer),
                Err(unreadable) => {
                    if let Some(id) = id_of(&unreadable.envelope).filter(|_| unreadable.envelope.is_response) {
                        channel.take_answer(&id, None);
                    }
                    dispatcher.refuse(unreadable);
                }
            }
        }
    };
    tokio::select! {
        () = until_exit => {}
        () = stop => {}
        () = editor_ended.cancelled() => {}
    }
    dispatcher.service.inner().close().await;
    dispatcher.tool_tasks.close();
    dispatcher.tool_tasks.wait().await;
    dispatcher.output.flush().await;
    status
}

enum Message {
    Request(Request),
    /// With no result for an error.
    Answer(Id, Option<Value>),
}

fn id_of(envelope: &Envelope) -> Option<Id> {
    serde_json::from_value(envelope.id.clone()?).ok()
}

fn classify(message: Value) -> Result<Message, Unreadable> {
    let Value::Object(mut members) = message else {
        return Err(Unreadable::malformed(Envelope::default(), "it is not an object"));
    };
    let mut take = |name| members.remove(name).filter(|value| !value.is_null());
    let envelope = Envelope { id: take("id"), ..Envelope::default() };
    match (take("method"), id_of(&envelope)) {
        (Some(Value::String(method)), id) if id.is_some() == envelope.id.is_some() => {
            // Some editors send parameters with `shutdown`, which tower-lsp refuses.
            let params = take("params").filter(|_| method != "shutdown");
            // Ours all take an object, which a client may leave out if it is empty.
            let params = params.or_else(|| method.starts_with("writegate/").then(|| serde_json::json!({})));
            let params = params.map(|params| if method == "initialize" { handshake::readable(params) } else { params });
            let request = params.into_iter().fold(Request::build(method), |request, params| request.params(params));
            Ok(Message::Request(id.into_iter().fold(request, |request, id| request.id(id)).finish()))
        }
        (None, Some(id)) if take("error").is_some() => Ok(Message::Answer(id, None)),
        (None, Some(id)) => Ok(Message::Answer(id, Some(take("result").unwrap_or_default()))),
        _ => Err(Unreadable::malformed(envelope, "it is neither a request nor a response")),
    }
}

struct Dispatcher {
    service: LspService<Server>,
    output: Output,
    tool_calls: Arc<Mutex<HashMap<Id, CancellationToken>>>,
    tool_tasks: TaskTracker,
    is_shut_down: bool,
}

impl Dispatcher {
    async fn handle(&mut self, request: Request) {
        if let Some(id) = request.id().filter(|_| self.is_shut_down) {
            return self.output.send(Response::from_error(id.clone(), Error::invalid_request()));
        }
        let is_initialized = self.service.inner().session.get().is_some();
        self.is_shut_down |= request.method() == "shutdown" && is_initialized;
        if request.method() == "$/cancelRequest"
            && let Some(id) =
                request.params().and_then(|params| serde_json::from_value::<Id>(params["id"].clone()).ok())
            && let Some(call) = self.tool_calls.lock().unwrap_or_else(PoisonError::into_inner).get(&id)
        {
            return call.cancel();
        }
        if request.method().parse::<Tool>().is_ok() && is_initialized {
            return self.call_tool(request);
        }
        let is_in_order = request.id().is_none() || matches!(request.method(), "initialize" | "shutdown");
        let (response, output) = (self.service.call(request), self.output.clone());
        let respond = async move {
            if let Ok(Some(response)) = response.await {
                output.send(response);
            }
        };
        if is_in_order { respond.await } else { drop(tokio::spawn(respond)) }
    }

    /// tower-lsp answers "cancelled" at once, even if the write is already under way, so tools go around it.
    fn call_tool(&self, request: Request) {
        let (method, Some(id), params) = request.into_parts() else { return };
        let session = self.service.inner().session().clone();
        let (cancel, calls, output) = (CancellationToken::new(), self.tool_calls.clone(), self.output.clone());
        calls.lock().unwrap_or_else(PoisonError::into_inner).insert(id.clone(), cancel.clone());
        self.tool_tasks.spawn(small_task(async move {
            let call = Call { name: method.into_owned(), arguments: params.unwrap_or_default() };
            let limits = WaitLimits { timeout: None, cancel: cancel.clone() };
            let outcome = session.broker.call(Ok(call), &session.caller(), &limits).await;
            calls.lock().unwrap_or_else(PoisonError::into_inner).remove(&id);
            let is_cancelled = cancel.is_cancelled() && matches!(outcome.status, Status::Cancelled | Status::Pending);
            output.send(if is_cancelled {
                Response::from_error(id, Error::request_cancelled())
            } else {
                result(id, &outcome)
            });
        }));
    }

    fn refuse(&self, unreadable: Unreadable) {
        let Unreadable { envelope, refusal } = &unreadable;
        tracing::warn!("{}", refusal.cause);
        let is_tool = envelope.method.as_ref().is_some_and(|method| method.parse::<Tool>().is_ok());
        match id_of(envelope) {
            Some(id) if is_tool && refusal.reason == Reason::TooLarge => {
                self.output.send(result(id, &unreadable.refusal.into()))
            }
            // A notification gets no answer.
            None if envelope.method.is_some() && !envelope.is_response && refusal.reason == Reason::TooLarge => {}
            _ => self.output.send(unreadable.error_response()),
        }
    }
}

fn result(id: Id, outcome: &Outcome) -> Response {
    Response::from_parts(id, serde_json::to_value(outcome).map_err(|_| Error::internal_error()))
}
