//! A write that the agent makes with its own tool. The old bytes are in the ledger before the agent is told to go
//! on; afterwards the files are checked, and given the exact bytes.

use jiff::{SignedDuration, Timestamp};

use super::commit::{Settled, finish};
use super::locking;
use super::paths::by_path;
use crate::approval::Permit;
use crate::change::{Cancellation, ChangeSet, Content, Fate, FileChange, FileState, Resolution, Version};
use crate::editors::{Editors, Updates};
use crate::host::Host;
use crate::ledger::{Entry, Extras, Record, State};
use crate::outcome::Refusal;
use crate::store::{self, NewFile, Plan, Step, Stored};
use crate::text;

/// An agent writes at once after its hook. After this long, no hook is coming to say that it did.
const MAX_HANDOVER_TIME: SignedDuration = SignedDuration::from_mins(10);

/// Finds out what the agent wrote, and records that. `None` if the entry no longer awaits the agent.
pub fn confirm(host: &Host, editors: Option<&Editors>, id: &str) -> Result<Option<Settled>, Refusal> {
    let (ledger, config) = (host.ledger()?, host.config()?);
    let awaiting = || Ok::<_, Refusal>(ledger.entry(id)?.filter(|entry| entry.record.state == State::AwaitingAgent));
    let Some(entry) = awaiting()? else { return Ok(None) };
    let pass = host.guard.pass(&entry.record.origin.caller.scope, &config);
    let set = ledger.change_set(&entry, &pass)?;
    let _lock = locking::lock(host, locking::folders_to_lock(&set))?;
    let Some(mut entry) = awaiting()? else { return Ok(None) };

    let accepted = set.files.iter().filter(|file| file.facts.fate == Fate::Accepted);
    let changes = by_path(accepted.map(|file| (&file.change, false)));
    let mut found = Vec::new();
    for (real, change) in &changes {
        let path = pass.check_entry(real)?;
        found.push((store::read(&path, config.max_file_size)?, path, change));
    }
    let holds = |now: &Option<Stored>, version: Option<&Version>| {
        now.as_ref().map(|now| now.bytes.as_slice()) == version.map(|it| it.state.content.bytes()).as_deref()
    };
    if found.iter().all(|(now, _, change)| holds(now, change.old)) {
        finish(host, &mut entry, Resolution::Cancelled(Cancellation::NeverWritten));
        return Ok(Some(Settled { entry, updates: Updates::default() }));
    }

    let mut steps = Vec::new();
    let mut differs = false;
    for (position, (now, path, change)) in
        found.iter().enumerate().filter(|(_, (now, _, change))| !holds(now, change.new))
    {
        match now.as_ref().zip(change.new).filter(|(now, new)| is_same_text(now, &new.state.content)) {
            Some((now, new)) => {
                let (kind, bytes) = (now.kind, new.state.content.bytes());
                let after = NewFile { kind, bytes, mode: now.mode, source: Some((path, now)), is_at_tail: false };
                steps.push(Step {
                    path,
                    temporary: store::temporary_name(id, position),
                    before: Some(now),
                    after: Some(after),
                });
            }
            None => differs = true,
        }
    }
    let handles = found.iter().map(|(_, path, _)| path).collect();
    differs |= store::write(&Permit::for_recovery(), &Plan { steps, folders: &[], handles }).is_err();
    if differs {
        let left = as_left(host, &set)?;
        let record = Record { state: State::Done(Resolution::WrittenDifferently), ..entry.record };
        entry = Entry { record, ..Entry::of(&left, State::AwaitingAgent, crate::ledger::Revision::UNSAVED) };
        ledger.save(&mut entry, &left, &Extras::default())?;
        return Ok(Some(Settled { entry, updates: Updates::default() }));
    }
    finish(host, &mut entry, Resolution::Written);
    let updates = editors.map(|editors| editors.note_write(&set)).unwrap_or_default();
    Ok(Some(Settled { entry, updates }))
}

pub(super) fn settle_if_abandoned(host: &Host, record: Record) -> Result<Option<Record>, Refusal> {
    if Timestamp::now().duration_since(record.origin.time) < MAX_HANDOVER_TIME {
        return Ok(None);
    }
    match confirm(host, None, record.id()) {
        Ok(settled) => Ok(settled.map(|settled| settled.entry.record)),
        Err(_) => {
            let mut record = Record { state: State::Done(Resolution::Cancelled(Cancellation::Uncertain)), ..record };
            host.ledger()?.save_state(&mut record)?;
            Ok(Some(record))
        }
    }
}

/// Whether the file has the approved text in another form: agents write UTF-8, convert line ends, drop a BOM and
/// add a final newline.
fn is_same_text(now: &Stored, approved: &Content) -> bool {
    let Some(approved) = approved.text() else { return false };
    [None, Some(approved.charset.encoding)].into_iter().any(|encoding| {
        let text = text::normalize(text::decode_lossy(&now.bytes, encoding).into_owned());
        text.strip_suffix('\n').unwrap_or(&text) == approved.text.lf.strip_suffix('\n').unwrap_or(&approved.text.lf)
    })
}

/// The set with what its files really hold, so that an undo takes back what happened.
fn as_left(host: &Host, set: &ChangeSet) -> Result<ChangeSet, Refusal> {
    let config = host.config()?;
    let pass = host.guard.pass(&set.origin.caller.scope, &config);
    let mut left = set.clone();
    for file in left.files.iter_mut().filter(|file| file.facts.fate == Fate::Accepted) {
        let place = file.facts.place.clone();
        let encoding =
            file.change.versions().find_map(|version| version.state.content.text()).map(|it| it.charset.encoding);
        let now = store::read(&pass.check_entry(&place.path)?, config.max_file_size)?;
        let state = now.map(|now| FileState { content: Content::of(now.kind, &now.bytes, encoding), mode: now.mode });
        let offered = file.proposed();
        match FileChange::between(file.change.old_version().cloned(), state.map(|state| Version { place, state })) {
            Some(change) if !change.changes_nothing() => file.change = change,
            _ => file.facts.fate = Fate::Unchanged,
        }
        file.agents_text.get_or_insert(offered);
        file.update_diff();
    }
    Ok(left)
}
