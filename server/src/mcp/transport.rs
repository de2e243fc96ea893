//! Connects `rmcp` to standard input and output, and answers the messages that it can't be given.

use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::broker::Gate;
use crate::rpc::{self, Envelope, Framing, Output, Unreadable};

pub struct Stdio {
    input: mpsc::Receiver<Result<Value, Unreadable>>,
    output: Output,
    ended: CancellationToken,
}

/// `ended` fires at the end of input.
pub fn open(gate: Arc<Gate>, output: Output, ended: CancellationToken) -> Stdio {
    Stdio { input: rpc::read_input(Framing::Lines, gate), output, ended }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message);
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some(message) = self.input.recv().await {
            let typed = message.and_then(|message| {
                let envelope = Envelope { id: message.get("id").cloned(), ..Envelope::default() };
                serde_json::from_value(message).map_err(|error| Unreadable::malformed(envelope, error))
            });
            match typed {
                Ok(message) => return Some(message),
                // A model reads a tool's result, and may never see a protocol error.
                Err(Unreadable { envelope: Envelope { id: Some(id), method: Some(method), .. }, refusal })
                    if method == "tools/call" =>
                {
                    self.output
                        .send(json!({"jsonrpc": "2.0", "id": id, "result": super::tool_result(&refusal.into())}));
                }
                Err(unreadable) => self.output.send(unreadable.error_response()),
            }
        }
        self.ended.cancel();
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
