//! Records what an agent made of a write that was handed to it, and gives the files their exact bytes.
//!
//! The approved change is the agent's once the files have it. Any other text is charged to the agent only if it says
//! that it has just written, and then as unsure.

use std::collections::HashMap;
use std::path::Path;

use writegate_text::outcome::Refusal;

use super::{change_folders, new_folders};
use crate::apply::agents_work::{AgentsPath, AgentsResult, find};
use crate::apply::commit::Settled;
use crate::apply::ending::finish;
use crate::apply::locking;
use crate::approval::Permit;
use crate::buffers::{OpenBuffers, Updates};
use crate::change::{
    Cancellation, ChangeSet, Content, Fate, FileChange, FolderChange, ProposedFile, Resolution, Version, Writer,
};
use crate::guard::Pass;
use crate::host::Host;
use crate::ids::ReviewId;
use crate::ledger::{Entry, Extras, Record, State};
use crate::store::{self, Plan};

/// When the files are looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// The agent reports that its tool has written.
    AfterWrite,
    /// The agent reports that its tool has failed.
    AfterFailure,
    /// The call is over, with no report.
    AgentHasGoneOn,
    /// The agent may yet write.
    Meanwhile,
}

/// Finds out what the agent wrote, and records that. `None` if there is no news: the agent may still write, or has
/// had the outcome.
pub fn confirm(host: &Host, editors: &dyn OpenBuffers, id: &ReviewId, when: When) -> Result<Option<Settled>, Refusal> {
    let (ledger, config) = (host.ledger()?, host.config()?);
    let Some(mut entry) = ledger.entry(id)? else { return Ok(None) };
    if !take_report(&mut entry.record, when) {
        return Ok(None);
    }
    if *entry.record.state() != State::AwaitingAgent {
        ledger.save_state(&mut entry.record)?;
        return Ok(Some(entry.into()));
    }
    let accepted = entry.accepted().map(|(_, file)| &file.facts);
    let lock = locking::lock(host, locking::folders_to_lock(&entry.record.origin, accepted))?;
    if ledger.record(id)?.is_none_or(|now| now.revision != entry.record.revision) {
        drop(lock);
        return confirm(host, editors, id, when);
    }

    let pass = host.guard.pass(&entry.record.origin.caller.scope, &config);
    let found = find(&ledger, &pass, &entry, when == When::AfterWrite)?;
    if found.iter().all(|it| it.progress.has_approved_change()) && set_exact_bytes(id, &found) {
        let has_other_changes = found.iter().any(|it| it.progress == AgentsResult::NewAndMore);
        if has_other_changes {
            note_other_changes(host, &mut entry, &found)?;
        }
        finish(host, &mut entry, Resolution::Written);
        // An editor reads the write from the ledger, so it is told last.
        let updates = if has_other_changes { Updates::default() } else { editors.note_write(&entry, None) };
        return Ok(Some(Settled { updates, ..entry.into() }));
    } else if when == When::Meanwhile {
        return Ok(None);
    } else if found.iter().any(|it| is_agents_work(it.progress, when)) {
        let left = as_left(&pass, ledger.change_set(&entry, &pass)?, &found, when)?;
        entry = entry.written_differently(&left);
        ledger.save(&mut entry, &left, &Extras::default())?;
    } else {
        // They go only if they are empty.
        let _ = change_folders(host, &entry, new_folders(&entry).map(FolderChange::inverted).collect());
        let is_certain = found.iter().all(|it| it.progress == AgentsResult::Old);
        let cancellation = if is_certain { Cancellation::NeverWritten } else { Cancellation::Unconfirmed };
        finish(host, &mut entry, Resolution::Cancelled(cancellation));
    }
    Ok(Some(entry.into()))
}

/// Notes the agent's report, if this is one, and says whether there is anything to do. A write that had been given up
/// awaits its check again.
fn take_report(record: &mut Record, when: When) -> bool {
    let is_awaited = *record.state() == State::AwaitingAgent;
    let is_given_up = matches!(
        record.resolution(),
        Some(Resolution::Cancelled(Cancellation::NeverWritten | Cancellation::Unconfirmed))
    );
    if matches!(when, When::AgentHasGoneOn | When::Meanwhile) {
        return is_awaited;
    }
    let was_handed_over = is_awaited || is_given_up || record.is_written();
    let Writer::Agent { has_reported, .. } = &mut record.origin.writer else { return false };
    if std::mem::replace(has_reported, true) || !was_handed_over {
        return false;
    }
    if is_given_up && when == When::AfterWrite {
        record.await_agent_again();
    }
    true
}

/// Whether the agent may have left a path as it is.
fn is_agents_work(progress: AgentsResult, when: When) -> bool {
    match progress {
        AgentsResult::Old => false,
        AgentsResult::Other => when == When::AfterWrite,
        AgentsResult::CutShort => when != When::AgentHasGoneOn,
        AgentsResult::New | AgentsResult::NewInOtherForm | AgentsResult::NewAndMore => true,
    }
}

/// The entry keeps the approved change alone, and the model is told to look again.
fn note_other_changes(host: &Host, entry: &mut Entry, found: &[AgentsPath]) -> Result<(), Refusal> {
    let progress = progress_by_path(found);
    for file in &mut entry.files {
        if progress.get(file.facts.place.path.as_path()) == Some(&AgentsResult::NewAndMore) {
            let name = &file.facts.place.name;
            let remark = format!("{name} has other changes too, so read it before you edit it again.");
            file.facts.notes.remarks.push(remark);
        }
    }
    // The texts are stored already.
    host.ledger()?.save(entry, &ChangeSet::empty(entry.record.origin.clone()), &Extras::default())?;
    Ok(())
}

fn progress_by_path(found: &[AgentsPath]) -> HashMap<&Path, AgentsResult> {
    found.iter().map(|it| (it.path.target().real.as_path(), it.progress)).collect()
}

fn set_exact_bytes(id: &ReviewId, found: &[AgentsPath]) -> bool {
    let steps: Vec<_> =
        found.iter().enumerate().filter_map(|(at, it)| it.correction(store::temporary_name(id, at))).collect();
    let handles = found.iter().map(|it| &it.path).collect();
    steps.is_empty() || store::write(&Permit::for_recovery(), &Plan { steps, handles, ..Plan::default() }).is_ok()
}

/// The set with what the agent really left, so that an undo takes back what happened.
fn as_left(pass: &Pass, mut left: ChangeSet, found: &[AgentsPath], when: When) -> Result<ChangeSet, Refusal> {
    let progress = progress_by_path(found);
    for file in left.files.iter_mut().filter(|file| file.facts.fate == Fate::Accepted) {
        let of_paths: Vec<_> = file.facts.places().filter_map(|it| progress.get(it.path.as_path()).copied()).collect();
        if !of_paths.iter().any(|&it| is_agents_work(it, when)) {
            file.facts.fate = Fate::Unchanged;
        } else if !of_paths.iter().all(|it| matches!(it, AgentsResult::New | AgentsResult::NewAndMore)) {
            file.facts.result.is_unsure =
                of_paths.iter().any(|it| matches!(it, AgentsResult::Other | AgentsResult::NewAndMore));
            take_from_disk(pass, file)?;
        }
    }
    Ok(left)
}

fn take_from_disk(pass: &Pass, file: &mut ProposedFile) -> Result<(), Refusal> {
    let encoding = file.change.versions().find_map(|it| it.state.content.text()).map(|it| it.charset.encoding);
    let read = |path: &Path| {
        let now = store::read(&pass.check_entry(path)?, u64::MAX)?;
        Ok::<_, Refusal>(now.map(|now| now.state(Content::of(now.kind, &now.bytes, encoding))))
    };
    let new = read(&file.facts.place.path)?.map(|state| Version { place: file.facts.place.clone(), state });
    let mut old = file.change.old_version().cloned();
    // A move that left the old file where it was has at most made a new one.
    if let Some(from) = &file.facts.from
        && read(&from.path)?.is_some()
    {
        (old, file.facts.from) = (None, None);
    }
    let offered = file.proposed();
    match FileChange::between(old, new) {
        Some(change) if !change.changes_nothing() => {
            file.facts.operation = Some(change.operation());
            file.change = change;
        }
        _ => file.facts.fate = Fate::Unchanged,
    }
    file.agents_text.get_or_insert(offered);
    file.update_diff();
    Ok(())
}
