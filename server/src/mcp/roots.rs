//! Asks an agent for its roots, which are its workspace.

#![expect(deprecated, reason = "agents still name their workspace this way")]

use std::path::PathBuf;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    InputRequest, InputRequiredResult, InputResponses, ListRootsRequest, ListRootsResult, ProtocolVersion,
};
use rmcp::service::RequestContext;
use serde::Deserialize;
use tokio::sync::Mutex;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
/// Our name for the question, which the agent's answer repeats.
const QUESTION_KEY: &str = "roots";

/// The last list that the agent gave.
#[derive(Default)]
pub struct Roots(Mutex<Option<Vec<PathBuf>>>);

impl Roots {
    /// `answers` are those that came with the call. `None` if the call must be answered with [`question`]. The agent
    /// then repeats it with its roots.
    pub async fn list(
        &self,
        context: &RequestContext<RoleServer>,
        answers: Option<&InputResponses>,
    ) -> Option<Vec<PathBuf>> {
        let Some(capability) = context.client_capabilities().and_then(|capabilities| capabilities.roots) else {
            return Some(Vec::new());
        };
        // From this version on, a server can't send requests.
        if context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28) {
            let listed = ListRootsResult::deserialize(answers?.get(QUESTION_KEY)?);
            let listed = listed.inspect_err(|error| tracing::warn!("the agent's roots can't be read: {error}"));
            return Some(listed.as_ref().map(folders).unwrap_or_default());
        }
        let mut known = self.0.lock().await;
        if known.is_none() || capability.list_changed != Some(true) {
            match tokio::time::timeout(ANSWER_TIMEOUT, context.peer.list_roots()).await {
                Ok(Ok(listed)) => *known = Some(folders(&listed)),
                Ok(Err(error)) => tracing::warn!("the agent did not list its roots: {error}"),
                Err(_) => tracing::warn!("the agent did not list its roots in time"),
            }
        }
        Some(known.clone().unwrap_or_default())
    }

    pub async fn forget(&self) {
        *self.0.lock().await = None;
    }
}

pub fn question() -> InputRequiredResult {
    let question = (QUESTION_KEY.to_owned(), InputRequest::ListRoots(ListRootsRequest::default()));
    InputRequiredResult::from_input_requests([question].into())
}

fn folders(listed: &ListRootsResult) -> Vec<PathBuf> {
    let uris = listed.roots.iter().filter_map(|root| url::Url::parse(&root.uri).ok());
    uris.filter(|uri| uri.scheme() == "file").filter_map(|uri| uri.to_file_path().ok()).collect()
}
