//! Answers an editor's requests about unread changes.

mod actions;
mod missed;
pub mod protocol;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::iter::zip;
use std::path::PathBuf;

pub use actions::{UnreadCommand, action, actions_at, file_of, hunk_at, line_of, offer, run};
pub use missed::missed_change;
use protocol::*;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::Url;
use writegate_core::guard::real_path;
use writegate_core::parallel::in_parallel;
use writegate_core::review::Written;
use writegate_core::unread;
use writegate_text::outcome::{Operation, Warning};
use writegate_text::text::line_count;

use super::file_path;
use super::requests::failure;
use super::server::Server;

const MAX_EXCERPT_LENGTH: usize = 80;

impl Server {
    pub async fn unread(&self, params: UnreadParams) -> Result<UnreadList> {
        let only = params.uri.as_ref().map(real_file).transpose()?;
        let session = self.session();
        let (changes, documents) = (session.unread(), session.documents.clone());
        let listing = changes.read_afresh(move |unread| {
            let files = match &only {
                Some(path) => unread.file(path)?.into_iter().collect(),
                None => unread.files()?,
            };
            let mut missed: Vec<_> = files.iter().filter_map(|file| missed_change(unread, &documents, file)).collect();
            // A client reloads the others by itself.
            missed.retain(|change| change.had_unsaved_text);
            Ok((UnreadList::of(files, only.is_some(), &missed), missed))
        });
        let (list, missed) = listing.await.map_err(failure)?;
        for change in missed {
            if session.documents.note_missed(&change) {
                changes.update_buffer(change);
            }
        }
        Ok(list)
    }

    pub async fn keep(&self, params: KeepParams) -> Result<KeepResult> {
        Ok(KeepResult { kept: self.session().unread().keep(params.hunks).await.map_err(failure)? })
    }

    pub async fn comment(&self, params: CommentParams) -> Result<()> {
        let path = real_file(&params.uri)?;
        self.session().unread().comment(path, params.line, params.text).await.map_err(failure)
    }
}

fn real_file(uri: &Url) -> Result<PathBuf> {
    file_path(uri).map(|path| real_path(&path)).ok_or_else(|| Error::invalid_params("The uri is not that of a file."))
}

fn excerpt(hunk: &unread::UnreadHunk) -> String {
    let mut lines = hunk.new_text.lines().chain(hunk.old_text.lines()).map(str::trim);
    lines.find(|line| !line.is_empty()).unwrap_or_default().chars().take(MAX_EXCERPT_LENGTH).collect()
}

impl UnreadList {
    fn of(files: Vec<unread::UnreadFile>, with_baseline: bool, missed: &[Written]) -> Self {
        let mut hunks: Vec<_> = files.iter().flat_map(|file| &file.hunks).collect();
        hunks.sort_by_key(|hunk| Reverse(hunk.time));
        let mut named = HashSet::new();
        hunks.retain(|hunk| named.insert(&hunk.task));
        let task = |hunk: &unread::UnreadHunk| UnreadTask {
            id: hunk.task.to_string(),
            title: hunk.task_title.clone(),
            caller: hunk.caller.clone(),
        };
        let tasks = hunks.into_iter().map(task).collect();
        let warnings = in_parallel(&files, 32, || (), |(), file| file.warnings());
        let files =
            zip(files, warnings).filter_map(|(file, warnings)| UnreadFile::of(file, warnings, with_baseline, missed));
        Self { tasks, files: files.collect() }
    }
}

impl UnreadFile {
    fn of(file: unread::UnreadFile, warnings: Vec<Warning>, with_baseline: bool, missed: &[Written]) -> Option<Self> {
        let ((added, removed), [baseline, _]) = (file.line_counts(), file.texts());
        let is_deleted = file.operation == Operation::Removed;
        let hunk = |hunk: unread::UnreadHunk| UnreadHunk {
            excerpt: excerpt(&hunk),
            id: hunk.id,
            line: hunk.line,
            line_count: line_count(&hunk.new_text),
            old_text: if is_deleted { String::new() } else { hunk.old_text },
            description: hunk.description,
            is_unsure: hunk.is_unsure,
            task: hunk.task.into(),
        };
        Some(Self {
            uri: Url::from_file_path(&file.place.path).ok()?,
            operation: file.operation,
            is_unsure: file.is_unsure(),
            is_buffer_behind: missed.iter().any(|change| change.file == file.place.path),
            warnings,
            added,
            removed,
            baseline: with_baseline.then_some(baseline),
            path: file.place.name,
            from: file.from,
            obstacle: file.obstacle,
            hunks: file.hunks.into_iter().map(hunk).collect(),
        })
    }
}
