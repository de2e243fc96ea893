//! What a writegate client can ask besides the tools.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::Url;
use writegate_core::change::{Caller, Fate};
use writegate_core::host::Host;
use writegate_core::ids::TaskId;
use writegate_core::ledger::{Entry, FileRecord, Filter, Part, Selection};
use writegate_core::report::{self, Archive};
use writegate_core::review::{Draft, ReviewerKind, WorkspaceStatus};
use writegate_core::standing::{self, FileStanding};
use writegate_core::submit::Undo;
use writegate_core::target::{self, Subject, Target};
use writegate_text::outcome::{Outcome, Refusal, Status};
use writegate_text::text::{self, normalize};

use super::protocol::*;
use super::server::Server;
use crate::blocking::blocking;
use crate::broker::WaitLimits;
use crate::reviewer::ReviewerRequest;

const DEFAULT_HISTORY_LIMIT: usize = 100;
/// A set may have thousands of files, and a list in an editor has no use for them all.
const MAX_ROWS_PER_SET: usize = 200;

impl Server {
    pub async fn buffer_state(&self, state: BufferStateParams) {
        self.session().documents.set_state(&state);
    }

    pub async fn did_focus(&self, _: Value) {
        self.session().activity.touch();
    }

    pub async fn did_change_terminals(&self, params: TerminalsParams) {
        self.session().activity.set_terminals(params.pids);
    }

    pub async fn save_draft(&self, params: SaveDraftParams) {
        let draft = Draft {
            text: params.text,
            comment: params.comment,
            line_comments: params.line_comments.unwrap_or_default(),
            is_left_out: params.left_out == Some(true),
        };
        let _ = self.ask(ReviewerRequest::SaveDraft { id: params.id, draft });
    }

    pub async fn open_review(&self, params: IdParams) -> Result<()> {
        self.ask(ReviewerRequest::Open { id: params.id })
    }

    /// It answers once the grant has ended.
    pub async fn revoke_grant(&self, params: RevokeGrantParams) -> Result<()> {
        self.ask(ReviewerRequest::Revoke { id: params.id })?;
        self.status(Value::Null).await.map(drop)
    }

    pub async fn status(&self, _: Value) -> Result<WorkspaceStatus> {
        self.session().broker.status().await.map_err(failure)
    }

    pub async fn merge(&self, params: MergeParams) -> Result<Option<MergeResult>> {
        let merged =
            blocking(|| text::merge(&normalize(params.base), &normalize(params.ours), &normalize(params.theirs)));
        Ok(merged.await.text().map(|text| MergeResult { text }))
    }

    pub async fn history(&self, params: HistoryParams) -> Result<Vec<HistoryRow>> {
        let (host, folders) = (self.host.clone(), self.session().activity.real_folders());
        self.session().broker.look_again(folders.clone()).await;
        let limit = params.limit.unwrap_or(DEFAULT_HISTORY_LIMIT);
        blocking(move || history_rows(&host, &folders, limit)).await.map_err(failure)
    }

    pub async fn history_entry(&self, params: IdParams) -> Result<HistoryEntry> {
        let (host, folders) = (self.host.clone(), self.session().activity.real_folders());
        let entry = blocking(move || {
            let archive = Archive::open(&host)?;
            let (entry, position) = archive.find(&params.id)?;
            let position = position.unwrap_or(0);
            let file = entry.files.get(position);
            let texts = file.map(|_| archive.texts(&entry, position)).transpose()?.unwrap_or_default();
            let is_written = entry.record.is_written() && file.is_some_and(|file| file.facts.fate == Fate::Accepted);
            let not_kept = file.and_then(|file| report::why_not_kept(&file.facts, &file.facts.place.name));
            // Its old text alone would look like a delete.
            let (before, after) = if not_kept.is_some() { ("", "") } else { texts.sides(is_written) };
            let late = |part| {
                let bytes = archive.part(&entry, position, part)?;
                Ok::<_, Refusal>(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
            };
            let comments = [file.and_then(|file| file.facts.comments()), late(Part::LateComment)?];
            Ok(HistoryEntry {
                message: not_kept.or_else(|| (before == after).then(|| report::news(&entry, &folders))),
                before: before.to_owned(),
                after: after.to_owned(),
                comment: comments.into_iter().flatten().reduce(|earlier, later| format!("{earlier}\n{later}")),
                typed: texts.typed.clone().or(late(Part::LateDraft)?),
            })
        });
        entry.await.map_err(failure)
    }

    pub async fn undo(&self, params: UndoParams) -> Result<Outcome> {
        let session = self.session();
        session.broker.look_again(session.activity.real_folders()).await;
        let caller = Caller { name: "Undo".to_owned(), ..session.caller() };
        let paths = params.paths.iter().flatten().flat_map(|path| target::paths_named(&caller.scope.base.join(path)));
        let paths = paths.collect();
        let undo = match (params.id, params.task, params.hunks) {
            (Some(id), None, None) => Undo::Reviewed(Target { subject: Subject::Write(id), paths }),
            (None, Some(task), None) => Undo::Reviewed(Target { subject: Subject::Task(Some(task)), paths }),
            (None, None, Some(hunks)) => Undo::Hunks(hunks, ReviewerKind::Editor),
            _ => return Err(Error::invalid_params("Give one of id, task and hunks.")),
        };
        Ok(session.broker.undo(undo, &caller, &WaitLimits::default()).await)
    }

    fn ask(&self, request: ReviewerRequest) -> Result<()> {
        self.session().requests.send(request).map_err(|_| Error::internal_error())
    }
}

fn has_own_work(file: &FileRecord) -> bool {
    file.has_typed_text() || file.facts.comments().is_some()
}

/// A list of history leaves out what still waits, and calls that changed nothing and that the person never saw.
fn is_listed(entry: &Entry, file: &FileRecord) -> bool {
    match report::status_of_file(&entry.record, file) {
        Status::Pending => false,
        Status::Refused | Status::Preview | Status::Unchanged => has_own_work(file),
        _ => true,
    }
}

fn task_totals(entries: &[Arc<Entry>]) -> HashMap<&TaskId, TaskTotals> {
    let (mut totals, mut counted) = (HashMap::<_, TaskTotals>::new(), HashSet::new());
    for entry in entries {
        let task = &entry.record.origin.task;
        let total = totals.entry(task).or_default();
        for file in entry.files.iter().filter(|file| is_listed(entry, file)) {
            total.files += usize::from(counted.insert((task, &file.facts.place.path)));
            total.added += file.facts.added;
            total.removed += file.facts.removed;
        }
    }
    totals
}

fn history_rows(host: &Host, folders: &[PathBuf], limit: usize) -> std::result::Result<Vec<HistoryRow>, Refusal> {
    let Some(ledger) = host.existing_ledger()? else { return Ok(Vec::new()) };
    let records = ledger.list(&Filter::Workspace(folders.to_vec()), Selection::default(), limit)?.into_iter();
    let entries: Vec<_> =
        records.map(|record| ledger.with_files(record).map(Arc::new)).collect::<std::result::Result<_, _>>()?;
    let (totals, mut rows) = (task_totals(&entries), Vec::new());
    for (entry, standings) in entries.iter().zip(standing::of_entries(host, &entries, MAX_ROWS_PER_SET, false)?) {
        let (record, origin) = (&entry.record, &entry.record.origin);
        let mut late = ledger.parts(record.id())?;
        late.retain(|(_, part)| matches!(part, Part::LateDraft | Part::LateComment));
        let has_late_work = |position| late.iter().any(|(late, _)| *late == position);
        rows.extend(entry.files.iter().enumerate().take(MAX_ROWS_PER_SET).map(|(position, file)| HistoryRow {
            id: origin.file_id(position),
            review_id: origin.id.to_string(),
            time: origin.time,
            caller: origin.caller.name.clone(),
            task: origin.task.to_string(),
            task_title: origin.task_title.to_string(),
            summary: report::purpose(origin),
            path: report::name_within(&file.facts.place, folders),
            from: file.facts.from.as_ref().map(|from| report::name_within(from, folders)),
            uri: Url::from_file_path(&file.facts.place.path).ok(),
            status: report::status_of_file(record, file),
            operation: file.facts.operation,
            description: report::describe_file(record, file, standings.get(&position).copied()),
            decided_by: record.decided_by.clone(),
            added: file.facts.added,
            removed: file.facts.removed,
            task_totals: totals[&origin.task],
            is_listed: is_listed(entry, file) || has_late_work(position),
            can_undo: matches!(standings.get(&position), Some(FileStanding::Stands | FileStanding::PartlyUndone)),
            is_undone: standings.get(&position) == Some(&FileStanding::Undone),
            has_draft: has_own_work(file) || has_late_work(position),
        }));
    }
    Ok(rows)
}

pub(super) fn failure(refusal: Refusal) -> Error {
    Error { message: refusal.cause.into(), ..Error::internal_error() }
}
