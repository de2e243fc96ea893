//! Answers other processes over the socket.

use std::path::Path;
use std::sync::Arc;

use writegate_core::buffers::Updates;
use writegate_core::guard::Scope;
use writegate_core::ids::ReviewId;
use writegate_core::ledger::Entry;
use writegate_core::report::Archive;
use writegate_core::review::Buffer;
use writegate_text::outcome::Refusal;

use super::bus::{Bus, News};
use super::review_loop::{Event, LocalReviewer};
use crate::blocking::blocking;
use crate::editors::update_buffers;
use crate::socket::{Connection, Description, Reply, Request};

/// `reviewer` is `None` in a process that reviews nothing for others.
pub async fn serve(bus: Arc<Bus>, reviewer: Option<Arc<LocalReviewer>>, mut connection: Connection) {
    while let Some(request) = connection.next_request().await {
        match (request, reviewer.clone()) {
            (Request::Changed { id }, _) => bus.tell_this_process(News { id, entry: None }),
            (_, None) => connection.answer(Reply::Error("This process is no reviewer.".to_owned())).await,
            (Request::Alarm { id }, Some(local)) => blocking(move || local.report_alarm(&id)).await,
            (Request::TurnEnded { task, worktree }, Some(local)) => {
                blocking(move || local.report_turn_end(&task, worktree)).await;
            }
            (Request::Describe, Some(local)) => {
                connection.answer(Reply::Description(blocking(move || describe(&local)).await)).await;
            }
            (Request::Buffer { file }, Some(local)) => {
                let found = blocking(move || buffer(&local, &file)).await;
                connection.answer(found.map_or_else(|refusal| Reply::Error(refusal.cause), Reply::Buffer)).await;
            }
            (Request::Wrote { id, checks_closed_files }, Some(local)) => {
                take_in_write(local, id, checks_closed_files, &mut connection).await;
            }
        }
    }
}

fn describe(local: &LocalReviewer) -> Description {
    let open_files = local.reviewer.buffers().map(|buffers| buffers.open_files()).unwrap_or_default();
    Description { open_files, ..local.activity.as_ref().map(|activity| activity.describe()).unwrap_or_default() }
}

/// The caller's guard has passed the file already, but anything that runs as the user can ask here.
fn buffer(local: &LocalReviewer, file: &Path) -> Result<Option<Buffer>, Refusal> {
    let host = &local.bus.host;
    let folder = file.with_file_name("");
    let path =
        host.guard.pass(&Scope { base: folder.clone(), folders: vec![folder] }, &*host.config()?).check_entry(file)?;
    Ok(local.reviewer.buffers().and_then(|buffers| buffers.buffer(&path.target().real)))
}

/// The text comes from the ledger, so a message can't put text of its own into a buffer.
async fn take_in_write(
    local: Arc<LocalReviewer>,
    id: ReviewId,
    checks_closed_files: bool,
    connection: &mut Connection,
) {
    let noting = local.clone();
    let Some((entry, updates)) = blocking(move || note_write(&noting, &id, checks_closed_files)).await else {
        return connection.answer(Reply::Error("History has no such write.".to_owned())).await;
    };
    connection.answer(Reply::Noted).await;
    let is_shown = local.ask(|reply| Event::IsShown(entry.record.id().clone(), reply));
    connection.answer(Reply::Problems(updates.problems().await)).await;
    // If it is on show here, the end of that showing says what became of it.
    if is_shown.await == Ok(true) {
        local.send(Event::LedgerChanged);
    } else {
        local.report_write(&entry);
    }
}

fn note_write(local: &LocalReviewer, id: &ReviewId, checks_closed_files: bool) -> Option<(Entry, Updates)> {
    let host = &local.bus.host;
    let archive = Archive::open(host).ok()?;
    let entry = host.ledger().ok()?.entry(id).ok()?.filter(|entry| entry.record.is_written())?;
    let texts = |position| archive.for_buffer(&entry, position).ok();
    let (reviewer, files) = (local.reviewer.clone(), entry.accepted().map(|(position, file)| (position, &file.facts)));
    let updates = update_buffers(reviewer, &local.process, &entry.record.origin, files, checks_closed_files, texts);
    Some((entry, updates))
}
