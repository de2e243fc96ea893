//! JSON-RPC on standard input and output, for LSP and MCP. The libraries' own transports end, or fall silent, on
//! one bad message, and read any size into memory. This one answers, and carries on.

mod envelope;
mod framing;
mod long_text;
mod pipe;

use std::io::{self, BufReader, BufWriter, Stdout, Write};
use std::sync::Arc;
use std::time::Duration;

pub use envelope::Envelope;
use framing::Frame;
pub use framing::Framing;
pub use long_text::long_text;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use writegate_core::config::SMALL_MESSAGE;
use writegate_core::host::Host;
use writegate_text::outcome::{Outcome, Reason, Refusal};
use writegate_text::tools::{Tool, prepare_json};

/// A message that is too large, or is not JSON.
#[derive(Debug)]
pub struct Unreadable {
    pub envelope: Envelope,
    pub refusal: Refusal,
}

impl Unreadable {
    pub fn malformed(envelope: Envelope, error: impl std::fmt::Display) -> Self {
        let advice = "Send valid JSON in UTF-8, with no lone surrogate.";
        let refusal = Refusal::new(Reason::MalformedCall, format!("The message can't be read: {error}."), advice);
        Self { envelope, refusal }
    }

    pub fn error_response(self) -> Value {
        let code = if self.refusal.reason == Reason::TooLarge { -32600 } else { -32700 };
        let error = json!({"code": code, "message": self.refusal.to_string(), "data": Outcome::from(self.refusal)});
        // The id of a response is the server's own, so the error must not carry it.
        let id = self.envelope.id.filter(|_| !self.envelope.is_response);
        json!({"jsonrpc": "2.0", "id": id, "error": error})
    }
}

/// Reads and parses on a thread of its own. The channel closes at the end of input.
pub fn read_input(framing: Framing, host: Arc<Host>) -> mpsc::Receiver<Result<Value, Unreadable>> {
    let (sender, receiver) = mpsc::channel(4);
    std::thread::spawn(move || {
        let mut input = BufReader::with_capacity(1 << 16, io::stdin());
        let limit = || host.config().map_or(SMALL_MESSAGE, |config| config.max_message_size());
        let deliver = |frame| {
            let message = match frame {
                Frame::Whole(bytes) => {
                    pipe::make_room(io::stdin(), bytes.len());
                    parse(framing, &bytes)
                }
                Frame::TooLarge(envelope) => {
                    Err(Unreadable { envelope, refusal: Refusal::too_large("The message", limit()) })
                }
                Frame::NoLength => Err(Unreadable::malformed(Envelope::default(), "it has no valid Content-Length")),
            };
            let _ = sender.blocking_send(message);
        };
        framing.read_all(&mut input, limit, deliver)
    });
    receiver
}

fn parse(framing: Framing, bytes: &[u8]) -> Result<Value, Unreadable> {
    let json = match prepare_json(bytes) {
        Ok(json) => json,
        Err(refusal) => {
            let envelope = Envelope::of(bytes, &[]);
            let is_tool = envelope.method.as_ref().is_some_and(|method| method.parse::<Tool>().is_ok());
            if is_tool || matches!(framing, Framing::Lines) {
                return Err(Unreadable { envelope, refusal });
            }
            // An editor's own message may rightly be this large, and a lost didChange would corrupt its buffer.
            bytes.into()
        }
    };
    serde_json::from_slice(&json).map_err(|error| Unreadable::malformed(Envelope::of(bytes, &[]), error))
}

type OutputJob = Box<dyn FnOnce(Framing, &mut BufWriter<Stdout>) -> io::Result<()> + Send>;

/// Serialises and writes on a thread of its own, in order.
#[derive(Clone)]
pub struct Output(std::sync::mpsc::Sender<OutputJob>);

impl Output {
    pub fn start(framing: Framing) -> Self {
        let (sender, jobs) = std::sync::mpsc::channel::<OutputJob>();
        let mut stdout = BufWriter::new(io::stdout());
        std::thread::spawn(move || jobs.iter().try_for_each(|job| job(framing, &mut stdout)));
        Self(sender)
    }

    /// A peer that has stopped reading shows as the end of input, so a failure here needs no answer.
    pub fn send(&self, message: impl Serialize + Send + 'static) {
        let _ = self.0.send(Box::new(move |framing, stdout| {
            let body = long_text::to_json(message)?;
            pipe::make_room(stdout.get_ref(), body.len());
            framing.write(stdout, body)?;
            stdout.flush()
        }));
    }

    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        let _ = self.0.send(Box::new(move |_, _| done.send(()).or(Ok(()))));
        let _ = tokio::time::timeout(Duration::from_secs(2), flushed).await;
    }
}
