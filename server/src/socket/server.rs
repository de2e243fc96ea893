//! Serves a broker to other processes.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::traits::tokio::Listener as _;
use tokio::io::BufReader;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::endpoint;
use super::wire::{self, Description, Probe, Reply, Request};
use crate::broker::{Activity, Broker, Caller, Gate, Patience, blocking};
use crate::config::SMALL_MESSAGE;
use crate::guard::real_path;
use crate::outcome::{Operation, Reason, Refusal};
use crate::review::{Buffer, Reviewer, Written};
use crate::text::with_unsaved_text;
use crate::tools::Call;

pub struct Listener {
    service: Arc<Service>,
    accepting: AbortOnDropHandle<()>,
    connections: TaskTracker,
}

struct Service {
    name: String,
    broker: Arc<Broker>,
    reviewer: Arc<dyn Reviewer>,
    activity: Arc<Activity>,
}

/// An open socket. Callers that connect wait until it is served.
pub struct Socket(interprocess::local_socket::tokio::Listener);

impl Socket {
    pub fn open(gate: &Gate) -> io::Result<Self> {
        endpoint::listen(&gate.places, &gate.presence()?.id).map(Self)
    }
}

impl Listener {
    /// `name` is the reviewer's, for `doctor`.
    pub fn start(Socket(listener): Socket, name: String, broker: Arc<Broker>) -> io::Result<Self> {
        let (reviewer, activity) = broker.attendance().ok_or_else(|| io::Error::other("it serves no workspace"))?;
        let service = Arc::new(Service { name, broker, reviewer, activity });
        let connections = TaskTracker::new();
        let (serving, tracker) = (service.clone(), connections.clone());
        let accepting = tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok(stream) => drop(tracker.spawn(serving.clone().serve(stream))),
                    // Out of file descriptors, most likely; that passes when a caller hangs up.
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                }
            }
        });
        Ok(Self { service, accepting: AbortOnDropHandle::new(accepting), connections })
    }

    /// Shuts the broker down, and gives each waiting caller its outcome.
    pub async fn shut_down(&self) {
        self.accepting.abort();
        self.service.broker.shut_down().await;
        self.connections.close();
        let _ = tokio::time::timeout(Duration::from_millis(500), self.connections.wait()).await;
    }
}

impl Service {
    async fn serve(self: Arc<Self>, stream: Stream) -> io::Result<()> {
        let (mut reader, mut writer) = (BufReader::with_capacity(1 << 16, &stream), &stream);
        loop {
            let limit = self.broker.gate().config().map_or(SMALL_MESSAGE, |config| config.max_message_size());
            let refused = |refusal: Refusal| Reply::Outcome(Box::new(refusal.into()));
            let reply = match wire::receive(&mut reader, limit).await {
                Ok(Request::Describe(probe)) => Reply::Description(self.describe(&probe)),
                Ok(Request::Call { call, caller, timeout_ms }) => {
                    let patience = Patience { timeout: timeout_ms.map(Duration::from_millis), ..Patience::default() };
                    return self.call(call, &caller, &patience, &mut reader, &stream).await;
                }
                Ok(Request::Cancel) => Reply::Done(false),
                Ok(Request::KeepsUnsavedText { file, text }) => {
                    let buffer = self.reviewer.buffer(&file);
                    Reply::Done(
                        blocking(move || {
                            buffer.is_none_or(|buffer| {
                                with_unsaved_text(&text.into(), &buffer.saved, &buffer.text).is_some()
                            })
                        })
                        .await,
                    )
                }
                Ok(Request::Refresh { id }) => Reply::Done(self.refresh(id).await.is_some()),
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    let cause = format!("The message can't be read: {error}.");
                    refused(Refusal::new(
                        Reason::MalformedCall,
                        cause,
                        "Use `writegate call`, of the same version as the editor's writegate.",
                    ))
                }
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                    return wire::send(&mut writer, &refused(Refusal::too_large("The message", limit))).await;
                }
                Err(error) => return Err(error),
            };
            wire::send(&mut writer, &reply).await?;
        }
    }

    async fn call(
        &self,
        call: Result<Call, Refusal>,
        caller: &Caller,
        patience: &Patience,
        reader: &mut BufReader<&Stream>,
        mut writer: &Stream,
    ) -> io::Result<()> {
        let (started, review_id) = tokio::sync::oneshot::channel();
        let outcome = self.broker.call(call, caller, patience, |id| drop(started.send(id.to_owned())));
        let until_hang_up = async {
            if let Ok(id) = review_id.await {
                wire::send(&mut writer, &Reply::Started(id)).await?;
            }
            loop {
                if let Request::Cancel = wire::receive(reader, SMALL_MESSAGE).await? {
                    patience.cancel.cancel();
                }
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = outcome => outcome,
            error = until_hang_up => return error,
        };
        wire::send(&mut writer, &Reply::Outcome(Box::new(outcome))).await
    }

    fn describe(&self, probe: &Probe) -> Description {
        Description {
            protocol: wire::VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            pid: std::process::id(),
            name: self.name.clone(),
            kind: self.reviewer.kind(),
            folders: self.activity.folders().iter().map(|folder| real_path(folder)).collect(),
            last_used: self.activity.last_used(),
            has_unsaved_text: probe
                .file
                .as_ref()
                .and_then(|file| self.reviewer.buffer(file))
                .is_some_and(|buffer| buffer.has_unsaved_text()),
            has_review: self.broker.holds(probe.call_key, probe.review_id.as_deref()),
        }
    }

    /// The text comes from history, so a message can't put text of its own into a buffer.
    async fn refresh(&self, id: String) -> Option<()> {
        let gate = self.broker.gate().clone();
        let (entry, texts) = blocking(move || {
            let entry = gate.entry(&id).ok().filter(|entry| entry.is_written())?;
            let texts = gate.texts(&entry).ok()?;
            Some((entry, texts))
        })
        .await?;
        let buffer = self.reviewer.buffer(&entry.path);
        let had_unsaved_text = buffer.as_ref().is_some_and(Buffer::has_unsaved_text);
        let buffer = buffer.map(|buffer| buffer.saved);
        let removed = entry.outcome.operation == Some(Operation::Removed);
        let written = Written {
            id: entry.id,
            file: entry.path,
            removed,
            buffer,
            had_unsaved_text,
            text: texts.after.unwrap_or_default().into(),
        };
        self.reviewer.note_write(&written);
        self.reviewer.did_write(written).await;
        self.reviewer.did_settle(&entry.outcome).await;
        Some(())
    }
}
