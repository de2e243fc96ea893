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
        if message.get("method").is_some() {
            return Some(message);
        }
        let Some(index) = self.stop_awaiting(&message["id"]) else { return Some(message) };
        self.open[index].responses.push(message);
        self.take_if_complete(index)
    }

    /// A cancelled request gets no response. Returns the batch that it completes, if any.
    pub fn cancel(&mut self, id: &Value) -> Option<Value> {
        let index = self.stop_awaiting(id)?;
        self.take_if_complete(index)
    }

    /// The batch that awaited this id.
    fn stop_awaiting(&mut self, id: &Value) -> Option<usize> {
        for (index, batch) in self.open.iter_mut().enumerate() {
            if let Some(position) = batch.awaited.iter().position(|awaited| awaited == id) {
                batch.awaited.swap_remove(position);
                return Some(index);
            }
        }
        None
    }

    fn take_if_complete(&mut self, index: usize) -> Option<Value> {
        if !self.open[index].awaited.is_empty() {
            return None;
        }
        let responses = self.open.remove(index).responses;
        if responses.is_empty() { None } else { Some(responses.into()) }
    }
}
