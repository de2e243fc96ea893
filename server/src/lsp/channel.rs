//! Messages to a writegate client. tower-lsp would first copy each into a JSON tree, on the thread that answers
//! messages, and a review holds a whole file.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{Id, Response};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::request::Request;

use crate::rpc::Output;

pub struct Channel {
    output: Output,
    requests: Mutex<Requests>,
}

#[derive(Default)]
struct Requests {
    next_id: i64,
    unanswered: HashMap<Id, oneshot::Sender<Value>>,
}

#[derive(Serialize)]
struct Message<Params> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Id>,
    method: &'static str,
    params: Params,
}

impl Channel {
    pub fn new(output: Output) -> Self {
        Self { output, requests: Mutex::default() }
    }

    fn requests(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn notify<N: Notification<Params: Send + 'static>>(&self, params: N::Params) {
        self.output.send(Message { jsonrpc: "2.0", id: None, method: N::METHOD, params });
    }

    /// It is sent at once, and its answer need not be awaited. An error gives `None`.
    pub fn request<R: Request<Params: Send + 'static>>(
        &self,
        params: R::Params,
    ) -> impl Future<Output = Option<Value>> + use<R> {
        let (sender, answer) = oneshot::channel();
        let mut requests = self.requests();
        let id = Id::Number(requests.next_id);
        requests.next_id += 1;
        requests.unanswered.insert(id.clone(), sender);
        self.output.send(Message { jsonrpc: "2.0", id: Some(id), method: R::METHOD, params });
        async { answer.await.ok() }
    }

    /// Gives the answer back if it is to no request of this channel.
    pub fn take_answer(&self, answer: Response) -> Option<Response> {
        let Some(sender) = self.requests().unanswered.remove(answer.id()) else { return Some(answer) };
        if let (_, Ok(result)) = answer.into_parts() {
            let _ = sender.send(result);
        }
        None
    }
}
