//! Gathers the responses to a batch of requests into one array, as MCP 2025-03-26 requires.

use serde_json::Value;

#[derive(Default)]
pub struct Batches {
    open: Vec<Batch>,
}

struct Batch {
    /// The ids of the requests that have no response yet. Null stands for a message that is no request at all.
    awaited: Vec<Value>,
    responses: Vec<Value>,
}

impl Batches {
    pub fn begin(&mut self, awaited: Vec<Value>) {
        if !awaited.is_empty() {
            self.open.push(Batch { awaited, responses: Vec::new() });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// What to send now that this message is ready: itself, the batch that it completes, or nothing yet.
    pub fn add(&mut self, message: Value) -> Option<Value> {
        let id = message["id"].clone();
        let is_awaited = message.get("method").is_none() && self.open.iter().any(|batch| batch.awaited.contains(&id));
        if is_awaited { self.settle(&id, Some(message)) } else { Some(message) }
    }

    /// A cancelled request gets no response. Returns the batch that it completes, if any.
    pub fn cancel(&mut self, id: &Value) -> Option<Value> {
        self.settle(id, None)
    }

    fn settle(&mut self, id: &Value, response: Option<Value>) -> Option<Value> {
        let index = self.open.iter().position(|batch| batch.awaited.contains(id))?;
        let Batch { awaited, responses } = &mut self.open[index];
        let position = awaited.iter().position(|awaited| awaited == id)?;
        awaited.swap_remove(position);
        responses.extend(response);
        if !awaited.is_empty() {
            return None;
        }
        let responses = self.open.remove(index).responses;
        if responses.is_empty() { None } else { Some(responses.into()) }
    }
}
