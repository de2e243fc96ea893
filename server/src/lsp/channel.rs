//! Every request and notification to the editor. tower-lsp's own client would copy each into a JSON tree on the thread
//! that answers messages, though a review holds a whole file, and it panics on an answer that nobody awaits.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::Id;
use tower_lsp::lsp_types::{MessageType, ShowMessageParams};

use super::plain::inert;
use crate::rpc::Output;

type OnAnswer = Box<dyn FnOnce(Option<Value>) + Send>;

pub struct Channel {
    output: Output,
    next_id: AtomicI64,
    unanswered: Mutex<HashMap<Id, OnAnswer>>,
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
        Self { output, next_id: AtomicI64::new(0), unanswered: Mutex::default() }
    }

    pub fn notify(&self, method: &'static str, params: impl Serialize + Send + 'static) {
        self.output.send(Message { jsonrpc: "2.0", id: None, method, params });
    }

    /// Shows the person a message, which may hold an agent's words.
    pub fn tell(&self, typ: MessageType, news: &str) {
        self.notify("window/showMessage", ShowMessageParams { typ, message: inert(&format!("writegate: {news}")) });
    }

    /// `on_answer` runs before the editor's next message is read. It gets `None` for an error or an unreadable answer.
    pub fn request_then<Answer: DeserializeOwned>(
        &self,
        method: &'static str,
        params: impl Serialize + Send + 'static,
        on_answer: impl FnOnce(Option<Answer>) + Send + 'static,
    ) {
        let read =
            move |answer: Option<Value>| on_answer(answer.and_then(|answer| serde_json::from_value(answer).ok()));
        let id = Id::Number(self.next_id.fetch_add(1, Ordering::Relaxed));
        self.unanswered.lock().unwrap_or_else(PoisonError::into_inner).insert(id.clone(), Box::new(read));
        self.output.send(Message { jsonrpc: "2.0", id: Some(id), method, params });
    }

    /// The same, for a caller that waits for the answer.
    pub async fn request<Answer: DeserializeOwned + Send + 'static>(
        &self,
        method: &'static str,
        params: impl Serialize + Send + 'static,
    ) -> Option<Answer> {
        let (sender, answer) = oneshot::channel();
        self.request_then(method, params, move |result| _ = sender.send(result));
        answer.await.ok()?
    }

    /// `answer` is `None` for an error.
    pub fn take_answer(&self, id: &Id, answer: Option<Value>) {
        let on_answer = self.unanswered.lock().unwrap_or_else(PoisonError::into_inner).remove(id);
        if let Some(on_answer) = on_answer {
            on_answer(answer);
        }
    }
}
