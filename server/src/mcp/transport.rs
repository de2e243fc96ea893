//! Connects `rmcp` to standard input and output, and answers the messages that it can't be given.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use writegate_core::host::Host;

use super::tool_result;
use crate::rpc::{self, Envelope, Framing, Output, Unreadable};

const MAX_BATCH_SIZE: usize = 1000;
const INVALID_REQUEST: i32 = -32600;
const INVALID_PARAMS: i32 = -32602;

/// A tool call's arguments, which go around `rmcp`'s parser: it would copy them several times, and takes only an object.
#[derive(Clone, Default)]
pub struct Arguments(pub Value);

pub struct Stdio {
    input: mpsc::Receiver<Result<Value, Unreadable>>,
    output: Output,
    ended: CancellationToken,
    /// The rest of a batch.
    queued: VecDeque<Value>,
    open_batches: Vec<Batch>,
}

/// The responses to a batch of requests go out as one array, as MCP 2025-03-26 requires.
struct Batch {
    /// The ids of the requests that have no response yet. Null stands for a message that is no request at all.
    awaited: Vec<Value>,
    responses: Vec<Value>,
}

/// `ended` fires at the end of input.
pub fn open(host: Arc<Host>, output: Output, ended: CancellationToken) -> Stdio {
    let input = rpc::read_input(Framing::Lines, host);
    Stdio { input, output, ended, queued: VecDeque::new(), open_batches: Vec::new() }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if self.open_batches.is_empty() {
            self.output.send(message);
        } else {
            self.respond(json!(message));
        }
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            while let Some(message) = self.queued.pop_front() {
                if let Some(typed) = self.read(message) {
                    return Some(typed);
                }
            }
            match self.input.recv().await {
                Some(Ok(Value::Array(batch))) => self.begin_batch(batch),
                Some(Ok(message)) => self.queued.push_back(message),
                Some(Err(unreadable)) => self.refuse(unreadable),
                None => {
                    self.ended.cancel();
                    return None;
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stdio {
    fn begin_batch(&mut self, batch: Vec<Value>) {
        if !(1..=MAX_BATCH_SIZE).contains(&batch.len()) {
            let message = format!("A batch must have 1 to {MAX_BATCH_SIZE} messages.");
            return self.output.send(error_response(Value::Null, INVALID_REQUEST, &message));
        }
        let awaited: Vec<_> = batch.iter().filter_map(id_to_answer).collect();
        if !awaited.is_empty() {
            self.open_batches.push(Batch { awaited, responses: Vec::new() });
        }
        self.queued.extend(batch);
    }

    /// The message as `rmcp` takes it. If it can't, a request is answered here, and anything else is dropped.
    fn read(&mut self, mut message: Value) -> Option<ClientJsonRpcMessage> {
        let id = id_to_answer(&message);
        let method = message["method"].as_str().map(str::to_owned);
        // A cancelled request gets no response.
        if method.as_deref() == Some("notifications/cancelled") {
            self.stop_awaiting(&message["params"]["requestId"]);
            self.send_complete_batches();
        }
        // JSON-RPC allows a list of parameters, but MCP has none by position. An empty list, or a notification's, is
        // dropped.
        let says_nothing = message["params"].as_array().is_some_and(|params| params.is_empty() || id.is_none());
        if says_nothing && let Some(members) = message.as_object_mut() {
            members.remove("params");
        }
        let mut arguments = None;
        if method.as_deref() == Some("tools/call")
            && let Some(Value::Object(params)) = message.get_mut("params")
        {
            arguments = params.remove("arguments");
        }
        let parsed = serde_json::from_value(message);
        let Some(id) = id else { return parsed.ok() };
        match parsed {
            Ok(ClientJsonRpcMessage::Request(mut request)) => {
                if let ClientRequest::CallToolRequest(call) = &mut request.request {
                    call.extensions.insert(Arguments(arguments.unwrap_or_default()));
                }
                return Some(ClientJsonRpcMessage::Request(request));
            }
            Err(error) if method.is_some() && !id.is_null() => {
                self.respond(error_response(id, INVALID_PARAMS, &format!("The request can't be read: {error}.")));
            }
            _ => self.respond(error_response(id, INVALID_REQUEST, "The message is no JSON-RPC request.")),
        }
        None
    }

    fn refuse(&mut self, unreadable: Unreadable) {
        match unreadable.envelope {
            // A model reads a tool's result, and may never see a protocol error.
            Envelope { id: Some(id), method: Some(method), .. } if method == "tools/call" => {
                let result = tool_result(unreadable.refusal.into());
                self.output.send(json!({"jsonrpc": "2.0", "id": id, "result": result}));
            }
            _ => self.output.send(unreadable.error_response()),
        }
    }

    fn respond(&mut self, message: Value) {
        let batch = if message.get("method").is_none() { self.stop_awaiting(&message["id"]) } else { None };
        let Some(batch) = batch else { return self.output.send(message) };
        batch.responses.push(message);
        self.send_complete_batches();
    }

    /// Returns the batch that awaited this id.
    fn stop_awaiting(&mut self, id: &Value) -> Option<&mut Batch> {
        let batch = self.open_batches.iter_mut().find(|batch| batch.awaited.contains(id))?;
        let position = batch.awaited.iter().position(|awaited| awaited == id)?;
        batch.awaited.swap_remove(position);
        Some(batch)
    }

    fn send_complete_batches(&mut self) {
        for batch in self.open_batches.extract_if(.., |batch| batch.awaited.is_empty()) {
            if !batch.responses.is_empty() {
                self.output.send(batch.responses);
            }
        }
    }
}

/// The id that the answer to this message carries: null if it has no valid one, and `None` if it gets no answer.
fn id_to_answer(message: &Value) -> Option<Value> {
    let is_response = message.get("result").is_some() || message.get("error").is_some();
    let is_notification = message["method"].is_string() && message.get("id").is_none();
    if is_response || is_notification {
        return None;
    }
    let id = &message["id"];
    Some(if id.is_string() || id.is_number() { id.clone() } else { Value::Null })
}

fn error_response(id: Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}
