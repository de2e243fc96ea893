//! A write that the agent makes with its own tool. The old bytes are in the ledger before the agent is told to go on,
//! and other writes of its files wait for it. `confirm.rs` finds out what the agent made of it.

mod confirm;

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use writegate_text::outcome::{Reason, Refusal};

pub use self::confirm::{When, confirm};
use super::commit::{Applied, Applier, Settled};
use crate::approval::Permit;
use crate::buffers::{NoBuffers, OpenBuffers};
use crate::change::{Cancellation, ChangeSet, Concern, Fate, FileChange, FolderChange, Resolution, Writer};
use crate::clearance::Clearance;
use crate::guard::Pass;
use crate::host::Host;
use crate::ids::ReviewId;
use crate::ledger::{Entry, Filter, Record, Selection, State};
use crate::store::{self, Plan};

// These only limit waiting. A report that comes later still puts the record right.

/// An agent's hook reports on a write at once. After this long, the files are looked at without it.
const REPORTED_WITHIN: Duration = Duration::from_secs(5);
/// For this long, no other write may change the files, since the agent's tool could overwrite it.
const RESERVED_FOR: Duration = Duration::from_mins(1);
/// The agent may still be asking the person about it. After this long, it is taken never to write.
const WRITTEN_WITHIN: Duration = Duration::from_hours(1);

const RECHECK: Duration = Duration::from_millis(10);
/// How far back in a file's history a late report is matched.
const MAX_LATER_ENTRIES: usize = 50;

/// What an agent is allowed to write.
#[derive(Default)]
pub struct Handover {
    pub changes: Vec<FileChange>,
    pub is_private: bool,
    /// An agent's tool may replace such a file, which would part it from its other names.
    pub is_hard_linked: bool,
    /// Whether the changes are exactly those that the agent asked for.
    pub is_as_proposed: bool,
}

impl Handover {
    pub(super) fn of(
        entry: &Entry,
        pass: &Pass,
        change_at: impl Fn(usize, &Clearance) -> Result<Option<FileChange>, Refusal>,
    ) -> Result<Self, Refusal> {
        let mut handover = Self { is_as_proposed: !entry.record.is_partial, ..Self::default() };
        for (position, file) in entry.accepted() {
            let (facts, clearance) = (&file.facts, Clearance::ask(pass, &file.facts)?);
            handover.changes.extend(change_at(position, &clearance)?);
            handover.is_private |= facts.access.is_private || clearance.is_private(pass);
            handover.is_hard_linked |= facts.access.concerns.contains(&Concern::HardLinked);
            handover.is_as_proposed &=
                !facts.work.is_edited && !facts.result.is_merged && facts.writing.unsaved_from.is_none();
        }
        Ok(handover)
    }
}

/// The approved writes of one conversation that are not confirmed yet, oldest first.
pub fn of_caller(host: &Host, caller_id: &str) -> Result<Vec<Record>, Refusal> {
    Ok(host.existing_ledger()?.map(|ledger| ledger.awaiting_agent(caller_id)).transpose()?.unwrap_or_default())
}

/// One conversation's latest calls for the file at this real path, whatever became of them. The newest is first.
pub fn latest_of_file(host: &Host, caller_id: &str, path: &Path) -> Result<Vec<Record>, Refusal> {
    let Some(ledger) = host.existing_ledger()? else { return Ok(Vec::new()) };
    let mut records = ledger.list(&Filter::Path(path.to_owned()), Selection::default(), MAX_LATER_ENTRIES)?;
    records.retain(|record| record.origin.caller.id == caller_id && record.origin.writer != Writer::Writegate);
    Ok(records)
}

pub fn read(host: &Host, id: &ReviewId) -> Result<Handover, Refusal> {
    let (ledger, config) = (host.ledger()?, host.config()?);
    let entry = still_awaiting(host, id)?;
    let pass = host.guard.pass(&entry.record.origin.caller.scope, &config);
    Handover::of(&entry, &pass, |position, clearance| Ok(ledger.change(&entry, position, clearance)?))
}

/// For an agent whose tool makes no folders.
pub fn make_folders(host: &Host, id: &ReviewId) -> Result<(), Refusal> {
    let entry = still_awaiting(host, id)?;
    change_folders(host, &entry, new_folders(&entry).cloned().collect())
}

/// Makes the write as any other is made, for an agent whose tool can't. `None` if the files are not as they were
/// when it was approved; the approval has then ended.
pub fn write_instead(host: &Host, editors: &dyn OpenBuffers, id: &ReviewId) -> Result<Option<Settled>, Refusal> {
    let Some(entry) = awaiting(host, id)? else { return Ok(None) };
    let mut set =
        host.ledger()?.change_set(&entry, &host.guard.pass(&entry.record.origin.caller.scope, &*host.config()?))?;
    set.origin.writer = Writer::Writegate;
    // The person's text is in the change by now.
    for file in set.files.iter_mut().filter(|file| file.facts.fate == Fate::Accepted) {
        file.typed = None;
    }
    if let Applied::Settled(settled) = Applier::new(host, editors).write_for_agent(set, &entry.record) {
        return Ok(Some(*settled));
    }
    if let Some(Entry { mut record, .. }) = awaiting(host, id)? {
        record.finish_write(Resolution::Cancelled(Cancellation::NeverWritten));
        host.ledger()?.save_state(&mut record)?;
    }
    Ok(None)
}

/// Another call's write that holds a file of this set, with that file's name. The calls of one batch build on each
/// other instead.
pub(super) fn reservation_against(host: &Host, set: &ChangeSet) -> Result<Option<(Record, String)>, Refusal> {
    let ledger = host.ledger()?;
    let is_holding = |record: &Record| *record.state() == State::AwaitingAgent && age(record) <= RESERVED_FOR;
    let holding = ledger.unfinished(Timestamp::UNIX_EPOCH)?.into_iter().filter(is_holding);
    for record in holding.filter(|record| !record.origin.is_in_batch_of(&set.origin)) {
        let wanted: HashSet<_> = set.accepted().flat_map(|(_, file)| file.facts.places()).map(|it| &it.path).collect();
        let entry = ledger.with_files(record)?;
        let shared = entry.accepted().flat_map(|(_, file)| file.facts.places()).find(|it| wanted.contains(&it.path));
        if let Some(name) = shared.map(|place| place.name.clone()) {
            return Ok(Some((entry.record, name)));
        }
    }
    Ok(None)
}

/// Returns once the agent's write of `name` is recorded. That takes the write lock, so the caller must not hold it.
pub(super) fn wait_for_agent(host: &Host, record: &Record, name: &str) -> Result<(), Refusal> {
    let (id, deadline) = (record.id(), Instant::now() + REPORTED_WITHIN.saturating_sub(age(record)));
    while Instant::now() < deadline && awaiting(host, id)?.is_some() {
        std::thread::sleep(RECHECK);
    }
    confirm(host, &NoBuffers, id, When::Meanwhile)?;
    if awaiting(host, id)?.is_none() {
        return Ok(());
    }
    let cause = format!("{} is about to make another approved change to {name}.", record.origin.caller.name);
    Err(Refusal::new(Reason::Busy, cause, "Read the file again in a minute, and then repeat your change."))
}

pub(super) fn settle_if_abandoned(host: &Host, mut record: Record) -> Result<Option<Record>, Refusal> {
    let age = age(&record);
    if age < REPORTED_WITHIN {
        return Ok(None);
    }
    // No call of a batch is made while another still waits for the person.
    let is_held_up =
        || Ok::<_, Refusal>(host.ledger()?.pending()?.iter().any(|it| it.origin.is_in_batch_of(&record.origin)));
    let when = if age < WRITTEN_WITHIN || is_held_up()? { When::Meanwhile } else { When::AgentHasGoneOn };
    match confirm(host, &NoBuffers, record.id(), when) {
        Ok(settled) => Ok(settled.map(|settled| settled.entry.record)),
        Err(_) if when == When::Meanwhile => Ok(None),
        Err(_) => {
            record.finish_write(Resolution::Cancelled(Cancellation::Unconfirmed));
            host.ledger()?.save_state(&mut record)?;
            Ok(Some(record))
        }
    }
}

/// The time since its approval.
fn age(record: &Record) -> Duration {
    Timestamp::now().duration_since(record.origin.time).unsigned_abs()
}

fn awaiting(host: &Host, id: &ReviewId) -> Result<Option<Entry>, Refusal> {
    Ok(host.ledger()?.entry(id)?.filter(|entry| *entry.record.state() == State::AwaitingAgent))
}

fn still_awaiting(host: &Host, id: &ReviewId) -> Result<Entry, Refusal> {
    let advice = "Read the file, and make the change again if it lacks it.";
    awaiting(host, id)?.ok_or_else(|| Refusal::new(Reason::Io, format!("The approval {id} has ended."), advice))
}

fn new_folders(entry: &Entry) -> impl Iterator<Item = &FolderChange> {
    entry.record.folders.iter().filter(|folder| matches!(folder, FolderChange::Create { .. }))
}

fn change_folders(host: &Host, entry: &Entry, folders: Vec<FolderChange>) -> Result<(), Refusal> {
    if folders.is_empty() {
        return Ok(());
    }
    let config = host.config()?;
    let pass = host.guard.pass(&entry.record.origin.caller.scope, &config);
    let files =
        entry.accepted().map(|(_, file)| pass.check_entry(&file.facts.place.path)).collect::<Result<Vec<_>, _>>()?;
    store::write(
        &Permit::for_recovery(),
        &Plan { folders: &folders, handles: files.iter().collect(), ..Plan::default() },
    )
    .map_err(|(name, error)| Refusal::io(format!("make the folder of {name}"), error))
}
