//! Brings editors' buffers up to date after a write, and gathers the errors that are new.

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tokio::runtime::Handle;
use writegate_core::buffers::{Problems, Updates};
use writegate_core::change::{Facts, Origin};
use writegate_core::ids::ProcessId;
use writegate_core::ledger::Entry;
use writegate_core::review::{ReviewerKind, Written};
use writegate_text::outcome::Operation;

use super::{Editors, View};
use crate::reviewer::Reviewer;
use crate::socket::{Connection, Reply, Request};

/// How long an editor gets to update its buffers and report problems.
const MAX_UPDATE_TIME: Duration = Duration::from_secs(5);
/// An editor has to open a file to check it, so it is asked to for only so many.
const MAX_CLOSED_FILES: usize = 20;

impl Editors<'_> {
    /// What it gives goes on once the write lock is released.
    pub(super) fn tell_others_of_write(&self, entry: &Entry, own_updates: Updates) -> Updates {
        let places = entry.accepted().flat_map(|(_, file)| file.facts.places());
        let paths: Vec<_> = places.map(|place| place.path.as_path()).collect();
        let told = self.others_concerned(&paths);
        let editors = told.iter().filter(|it| it.about.kind != ReviewerKind::Terminal && self.own.is_none());
        let editors =
            editors.filter_map(|it| Some((it, paths.first().and_then(|path| it.depth(path)), self.view(&it.process)?)));
        let checker =
            editors.max_by_key(|(it, depth, view)| (it.about.kind == ReviewerKind::Editor, *depth, view.last_used));
        let checker = checker.map(|(it, ..)| it.process.clone());

        let mut others = Vec::new();
        for reviewer in told {
            let has_one = |view: Rc<View>| paths.iter().any(|&path| view.open_files.contains_key(path));
            let has_one_open =
                reviewer.about.kind != ReviewerKind::Terminal && self.view(&reviewer.process).is_some_and(has_one);
            let checks_closed_files = checker.as_ref() == Some(&reviewer.process);
            let request = Request::Wrote { id: entry.record.id().clone(), checks_closed_files };
            if has_one_open || checks_closed_files {
                // After any other reply, no problems follow.
                if let Ok((Reply::Noted, connection)) = self.ask(&reviewer.process, &request) {
                    others.push(connection);
                }
            } else {
                let _ = Handle::current().block_on(Connection::send(&self.host.places, &reviewer.process, &request));
            }
        }
        Updates::new(problems(own_updates, others, self.answer_timeout()))
    }
}

async fn problems(own: Updates, others: Vec<Connection>, answer_timeout: Duration) -> Problems {
    let other = async |mut connection: Connection| match connection.reply(answer_timeout).await {
        Ok(Reply::Problems(problems)) => problems,
        _ => Vec::new(),
    };
    let (mut problems, others) = tokio::join!(own.problems(), join_all(others.into_iter().map(other)));
    problems.extend(others.into_iter().flatten());
    // Two editors may have checked one file.
    problems.sort_by_key(|(position, found)| (*position, found.is_empty()));
    problems.dedup_by_key(|(position, _)| *position);
    problems
}

/// Notes a write in one reviewer's buffers, and gives the work of updating them.
///
/// `texts` gives a file's new text, and the buffer whose unsaved text went into it. `process` is the reviewer's.
pub fn update_buffers<'a>(
    reviewer: Arc<dyn Reviewer>,
    process: &ProcessId,
    origin: &Origin,
    written: impl Iterator<Item = (usize, &'a Facts)>,
    checks_closed_files: bool,
    texts: impl Fn(usize) -> Option<(Arc<String>, Option<Arc<String>>)>,
) -> Updates {
    let Some(buffers) = reviewer.buffers() else { return Updates::default() };
    let open: HashSet<PathBuf> = buffers.open_files().into_iter().map(|open| open.file).collect();
    let mut closed_left = if checks_closed_files { MAX_CLOSED_FILES } else { 0 };
    let mut files = Vec::new();
    for (position, facts) in written {
        let mut written = Written {
            id: origin.file_id(position),
            file: facts.place.path.clone(),
            from: facts.from.as_ref().map(|from| from.path.clone()),
            removed: facts.operation == Some(Operation::Removed),
            buffer: None,
            had_unsaved_text: false,
            text: Arc::default(),
        };
        let open_as = facts.places().find(|place| open.contains(&place.path));
        if let Some(buffer) = open_as.and_then(|place| buffers.buffer(&place.path)) {
            let Some((text, taken)) = texts(position) else { continue };
            written.had_unsaved_text = buffer.has_unsaved_text();
            // Unsaved text that the write did not take in counts as typed since.
            written.buffer =
                taken.filter(|_| facts.writing.unsaved_from.as_ref() == Some(process)).or(Some(buffer.saved));
            written.text = text;
            buffers.note_write(&written);
        } else if closed_left > 0 {
            closed_left -= 1;
        } else {
            continue;
        }
        files.push((position, written));
    }
    Updates::new(async move {
        let update = async |(position, written)| {
            let problems = tokio::time::timeout(MAX_UPDATE_TIME, reviewer.did_write(written)).await;
            Some((position, problems.ok()??))
        };
        join_all(files.into_iter().map(update)).await.into_iter().flatten().collect()
    })
}
