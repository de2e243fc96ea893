//! Talks to a broker in another process.

use std::io;
use std::path::{Path, PathBuf};

use std::time::Duration;

use tokio::io::BufReader;

use super::endpoint;
use super::wire::{self, Description, Probe, Reply, Request};
use crate::broker::{Caller, Patience};
use crate::guard::overlap;
use crate::outcome::{Outcome, Refusal};
use crate::places::Places;
use crate::presence;
use crate::tools::Call;

/// A broker that takes longer than this over a question is suspended, and is passed over.
const LONGEST_ANSWER: Duration = Duration::from_secs(8);

#[derive(Clone, Debug)]
pub struct Remote {
    pub description: Description,
    places: Places,
    process: String,
}

/// The broker went away during a call. It holds the review's id, if the call got that far.
pub struct Lost(pub Option<String>);

impl Remote {
    /// Every running broker. The files of dead ones are removed on the way.
    pub async fn all(places: &Places, probe: &Probe) -> Vec<Self> {
        Self::describe(places, presence::living(places), probe).await
    }

    /// The brokers with a folder above or below one of these paths.
    pub(super) async fn near(places: &Places, paths: &[PathBuf], probe: &Probe) -> Vec<Self> {
        let mut processes = presence::living(places);
        processes.retain(|id| presence::announced_folders(places, id).is_none_or(|folders| overlap(&folders, paths)));
        Self::describe(places, processes, probe).await
    }

    async fn describe(places: &Places, processes: Vec<String>, probe: &Probe) -> Vec<Self> {
        let describe = async |process: String| match ask(places, &process, &Request::Describe(probe.clone())).await {
            Ok(Reply::Description(description)) => Some(Self { description, places: places.clone(), process }),
            _ => None,
        };
        futures::future::join_all(processes.into_iter().map(describe)).await.into_iter().flatten().collect()
    }

    pub fn is_compatible(&self) -> bool {
        self.description.protocol == wire::VERSION
    }

    pub(super) async fn call(
        &self,
        call: Result<Call, Refusal>,
        caller: &Caller,
        patience: &Patience,
    ) -> Result<Outcome, Lost> {
        let stream = endpoint::connect(&self.places, &self.process).await.map_err(|_| Lost(None))?;
        let timeout_ms = patience.timeout.map(|timeout| timeout.as_millis().try_into().unwrap_or(u64::MAX));
        let send = async {
            // A broker that refuses a message for its size answers and hangs up, so a failure here is not the end.
            let _ = wire::send(&mut &stream, &Request::Call { call, caller: caller.clone(), timeout_ms }).await;
            patience.cancel.cancelled().await;
            let _ = wire::send(&mut &stream, &Request::Cancel).await;
            tokio::time::sleep(LONGEST_ANSWER).await;
        };
        let mut review_id = None;
        let receive = async {
            let mut reader = BufReader::new(&stream);
            loop {
                match wire::receive(&mut reader, u64::MAX).await.ok()? {
                    Reply::Started(id) => review_id = Some(id),
                    Reply::Outcome(outcome) => return Some(*outcome),
                    _ => return None,
                }
            }
        };
        let outcome = tokio::select! {
            () = send => None,
            outcome = receive => outcome,
        };
        outcome.ok_or(Lost(review_id))
    }

    /// Whether the editor's unsaved text in this file could be merged into `text`.
    pub async fn keeps_unsaved_text(&self, file: &Path, text: &str) -> bool {
        let request = Request::KeepsUnsavedText { file: file.to_owned(), text: text.to_owned() };
        matches!(ask(&self.places, &self.process, &request).await, Ok(Reply::Done(true)))
    }

    /// Has the editor update its buffer after a write by this process.
    pub async fn refresh(&self, id: &str) {
        let _ = ask(&self.places, &self.process, &Request::Refresh { id: id.to_owned() }).await;
    }
}

async fn ask(places: &Places, process: &str, request: &Request) -> io::Result<Reply> {
    let exchange = async {
        let stream = endpoint::connect(places, process).await?;
        wire::send(&mut &stream, request).await?;
        wire::receive(&mut BufReader::new(&stream), u64::MAX).await
    };
    tokio::time::timeout(LONGEST_ANSWER, exchange).await?
}
