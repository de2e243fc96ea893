//! What a writegate client can ask besides the tools.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::Url;

use super::server::Server;
use crate::broker::{Caller, Patience, blocking};
use crate::guard::real_path;
use crate::history::{Entry, Filter};
use crate::outcome::{Outcome, Refusal};
use crate::text::{self, normalize};

#[derive(Deserialize)]
pub struct BufferState {
    pub uri: Url,
    pub version: i32,
    pub modified: bool,
    pub encoding: Option<String>,
}

#[derive(Deserialize)]
pub struct MergeParams {
    base: String,
    ours: String,
    theirs: String,
}

#[derive(Deserialize)]
pub struct HistoryParams {
    limit: Option<usize>,
}

#[derive(Deserialize)]
pub struct EntryParams {
    id: String,
}

impl Server {
    pub async fn buffer_state(&self, state: BufferState) {
        if let Ok(session) = self.session() {
            session.documents.set_state(&state);
        }
    }

    pub async fn merge(&self, params: MergeParams) -> Result<Value> {
        let merged =
            blocking(|| text::merge(&normalize(params.base), &normalize(params.ours), &normalize(params.theirs))).await;
        Ok(merged.text().map_or(Value::Null, |text| json!({"text": text})))
    }

    pub async fn history(&self, params: HistoryParams) -> Result<Vec<Value>> {
        let (gate, folders) = (self.gate.clone(), self.session()?.activity.folders());
        let filter = Filter::Workspace(folders.iter().map(|folder| real_path(folder)).collect());
        let entries = blocking(move || Ok(gate.history()?.list(&filter, params.limit.unwrap_or(100))?)).await;
        Ok(entries.map_err(failure)?.iter().map(listed).collect())
    }

    pub async fn history_entry(&self, params: EntryParams) -> Result<Value> {
        let gate = self.gate.clone();
        let sides = blocking(move || {
            let entry = gate.entry(&params.id)?;
            let texts = gate.texts(&entry)?;
            let (before, after) = texts.sides(&entry);
            Ok(json!({"before": before, "after": after}))
        });
        sides.await.map_err(failure)
    }

    pub async fn undo(&self, params: EntryParams) -> Result<Outcome> {
        let session = self.session()?;
        let caller = Caller { name: "Undo".to_owned(), ..session.caller() };
        Ok(session.broker.undo(params.id, &caller, &Patience::default()).await)
    }
}

fn listed(entry: &Entry) -> Value {
    json!({
        "id": entry.id,
        "time": entry.time,
        "caller": entry.caller,
        "path": entry.outcome.path.as_deref().unwrap_or_default(),
        "uri": Url::from_file_path(&entry.path).ok(),
        "status": entry.outcome.status,
        "operation": entry.outcome.operation,
        "decided_by": entry.decided_by,
        "added": entry.added,
        "removed": entry.removed,
        "can_undo": entry.is_written(),
    })
}

fn failure(refusal: Refusal) -> Error {
    Error { message: refusal.cause.into(), ..Error::internal_error() }
}
