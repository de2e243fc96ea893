//! From an approval to the files. The old bytes are durable in the ledger before any file is touched.

use std::path::Path;

use jiff::Timestamp;
use writegate_text::outcome::Refusal;

use super::ending::{end, finish, warn_if_failed};
use super::handover::{self, Handover};
use super::put_back::UnfinishedWrite;
use super::recheck::Recheck;
use super::reconcile::Clash;
use super::user_edits::note_user_edits;
use super::{locking, recovery};
use crate::approval::{Approval, Approver, Permit};
use crate::buffers::{OpenBuffers, Updates};
use crate::change::{Cancellation, ChangeSet, Content, Fate, FileChange, Kind, Resolution, Writer};
use crate::guard::Pass;
use crate::host::Host;
use crate::ledger::{self, Entry, Excerpt, Extras, Part, Record, Revision, WriteLock};
use crate::policy::Allowance;
use crate::review::ReviewerKind;
use crate::snapshot::Context;
use crate::store::{self, Overtaken, WriteError};

/// How often a write is tried while another program keeps changing a file under it.
const MAX_ATTEMPTS: usize = 20;

pub enum Applied {
    Settled(Box<Settled>),
    /// A person has to see the set again: it has a new merge, or one of its files can't be written. The revision is the
    /// review's current one.
    ShowAgain(Box<ChangeSet>, Revision),
    /// A rule or a grant allowed it, but the files or the rules have changed since. Nothing is recorded.
    Outdated,
    /// Another process decided it first, or it was withdrawn or taken over.
    Superseded,
}

pub struct Settled {
    pub entry: Entry,
    pub updates: Updates,
    /// What the agent is to write, if that was allowed on arrival. It spares its hook a second reading.
    pub handover: Option<Handover>,
}

impl From<Entry> for Settled {
    fn from(entry: Entry) -> Self {
        Self { entry, updates: Updates::default(), handover: None }
    }
}

/// Applies approvals. It keeps the write lock until it is dropped, so no other writer can come between two attempts.
pub struct Applier<'a> {
    host: &'a Host,
    editors: &'a dyn OpenBuffers,
    lock: Option<WriteLock>,
}

/// An approved set while it is being written.
struct Attempt<'a> {
    approved: ChangeSet,
    by: Decider<'a>,
    permit: Permit,
    revision: Revision,
    /// True if it has waited in the ledger, and false if it was allowed on arrival.
    has_waited: bool,
    user_edits: Vec<Excerpt>,
    host: &'a Host,
}

/// Who approved it.
enum Decider<'a> {
    Now(Approver),
    /// Whoever approved this write, which was then handed to an agent.
    Earlier(&'a Record),
}

impl<'a> Applier<'a> {
    pub fn new(host: &'a Host, editors: &'a dyn OpenBuffers) -> Self {
        Self { host, editors, lock: None }
    }

    /// `revision` is that of the review which was approved.
    pub fn apply(&mut self, approval: Approval, revision: Revision) -> Applied {
        self.apply_or_hand_back(approval, revision, |_, _| false)
    }

    /// If a file can't be written, `hands_back` says whether to show the set again or to end it.
    pub(crate) fn apply_or_hand_back(
        &mut self,
        approval: Approval,
        revision: Revision,
        hands_back: impl FnOnce(&ChangeSet, &Clash) -> bool,
    ) -> Applied {
        let (mut approved, by, permit) = approval.redeem();
        let (user_edits, has_waited) = (note_user_edits(&mut approved), revision != Revision::UNSAVED);
        let by = Decider::Now(by);
        let mut attempt = Attempt { approved, by, permit, revision, has_waited, user_edits, host: self.host };
        if attempt.approved.accepted().next().is_none() {
            return attempt.end(Resolution::Rejected);
        }
        if let Err(refusal) = self.take_turn(&attempt.approved) {
            return attempt.end(refusal);
        }
        match self.carry_out(&mut attempt) {
            Ok(applied) => applied,
            // It can go back to the person only while the ledger still has it as waiting.
            Err(clash) if attempt.revision == revision && hands_back(&attempt.approved, &clash) => {
                Applied::ShowAgain(attempt.approved.into(), revision)
            }
            Err(clash) => attempt.end(clash),
        }
    }

    /// Finishes the write that `record` has as handed to an agent. It is written exactly as it is, or not at all.
    pub(super) fn write_for_agent(&mut self, approved: ChangeSet, record: &Record) -> Applied {
        let (by, permit, revision) = (Decider::Earlier(record), Permit::for_recovery(), record.revision);
        let mut attempt =
            Attempt { approved, by, permit, revision, has_waited: false, user_edits: Vec::new(), host: self.host };
        match self.take_lock(&attempt.approved) {
            Ok(()) => self.carry_out(&mut attempt).unwrap_or_else(|clash| attempt.end(clash)),
            Err(refusal) => attempt.end(refusal),
        }
    }

    fn carry_out(&self, attempt: &mut Attempt) -> Result<Applied, Clash> {
        for _ in 0..MAX_ATTEMPTS {
            match self.try_once(attempt)? {
                Some(applied) => return Ok(applied),
                None => self.editors.forget(),
            }
        }
        let name = &attempt.approved.files[0].facts.place.name;
        Err(Refusal::io(format!("write {name}"), "another program keeps changing it").into())
    }

    /// Takes the lock, once no agent is about to write one of the set's files.
    fn take_turn(&mut self, set: &ChangeSet) -> Result<(), Refusal> {
        loop {
            self.take_lock(set)?;
            let Some((record, name)) = handover::reservation_against(self.host, set)? else { return Ok(()) };
            self.lock = None;
            handover::wait_for_agent(self.host, &record, &name)?;
        }
    }

    fn take_lock(&mut self, set: &ChangeSet) -> Result<(), Refusal> {
        let folders = locking::folders_to_lock(&set.origin, set.files.iter().map(|file| &file.facts));
        if self.lock.as_ref().is_none_or(|lock| lock.folders != folders) {
            self.lock = None;
            self.lock = Some(locking::lock(self.host, folders)?);
        }
        Ok(())
    }

    /// `None` if another program changed a file at the last moment.
    fn try_once(&self, attempt: &mut Attempt) -> Result<Option<Applied>, Clash> {
        let config = self.host.config()?;
        let origin = attempt.approved.origin.clone();
        let pass = self.host.guard.pass(&origin.caller.scope, &config);
        let context = Context { host: self.host, editors: self.editors, config: &config, origin: &origin };
        // Nobody has seen the old text of a call that was allowed on arrival, so it is simply made again on the new.
        let can_start_over = !attempt.has_waited;
        let recheck = match Recheck::take(&pass, &context, &attempt.approved) {
            Err(Clash { resolution: Resolution::Conflict { .. }, .. }) if can_start_over => {
                return Ok(Some(Applied::Outdated));
            }
            recheck => recheck?,
        };
        let is_by_policy = matches!(attempt.by, Decider::Now(Approver::Policy(_)));
        if (can_start_over && recheck.differs_from(&attempt.approved))
            || (attempt.has_waited && is_by_policy && recheck.has_sensitive_path(&pass))
        {
            return Ok(Some(Applied::Outdated));
        }
        if !recheck.unseen.is_empty() {
            return Ok(Some(Applied::ShowAgain(recheck.to_show_again(&attempt.approved).into(), attempt.revision)));
        }
        if recheck.set.accepted().next().is_none() {
            attempt.approved = recheck.set;
            return Err(Resolution::Unchanged.into());
        }
        Ok(self.write(attempt, &pass, &recheck)?)
    }

    fn write(&self, attempt: &mut Attempt, pass: &Pass, recheck: &Recheck) -> Result<Option<Applied>, Refusal> {
        let ledger = self.host.ledger()?;
        let locked = self.lock.as_ref().map(|lock| lock.folders.clone()).unwrap_or_default();
        let mut entry = attempt.decided(Entry::approved(&recheck.set, locked, attempt.revision));
        match ledger.save(&mut entry, &recheck.set, &Extras { excerpts: &attempt.user_edits, ..Extras::default() }) {
            Err(ledger::Error::Superseded) => return Ok(Some(Applied::Superseded)),
            saved => saved?,
        };
        attempt.revision = entry.record.revision;
        if recheck.set.origin.writer != Writer::Writegate {
            let change_at = |position: usize, _: &_| Ok(Some(recheck.set.files[position].change.clone()));
            let handover = if attempt.has_waited { None } else { Handover::of(&entry, pass, change_at).ok() };
            return Ok(Some(Applied::Settled(Box::new(Settled { handover, ..entry.into() }))));
        }

        let resolution = match store::write(&attempt.permit, &recheck.plan()) {
            Ok(()) => Some(Resolution::Written),
            Err((_, WriteError::ChangedMeanwhile)) => None,
            Err((name, WriteError::Failed(error))) => Some(Refusal::io(format!("write {name}"), error).into()),
            Err((name, WriteError::Overtaken(overtaken))) => {
                match self.give_way(pass, &mut entry, &recheck.set, overtaken) {
                    Ok(is_put_back) => (!is_put_back).then_some(Resolution::Cancelled(Cancellation::Uncertain)),
                    Err(_) => Some(self.put_back(&mut entry, &name, "another program changed it")),
                }
            }
            Err((name, WriteError::Torn(error))) => Some(self.put_back(&mut entry, &name, error)),
        };
        attempt.revision = entry.record.revision;
        match resolution {
            // The ledger still has it as under way, so the next writegate tries again.
            Some(torn @ Resolution::Torn(_)) => entry.record.finish_write(torn),
            Some(resolution) => finish(self.host, &mut entry, resolution),
            // Another program changed a file, and nothing of the write is left.
            None if attempt.has_waited => return Ok(None),
            None => {
                ledger.discard(entry.record.id())?;
                return Ok(Some(Applied::Outdated));
            }
        }
        let updates = if entry.record.is_written() {
            self.editors.note_write(&entry, Some(&recheck.set))
        } else {
            Updates::default()
        };
        Ok(Some(Applied::Settled(Box::new(Settled { updates, ..entry.into() }))))
    }

    /// Puts back a write that failed half way. If that fails too, it is `Torn`.
    fn put_back(&self, entry: &mut Entry, name: &str, error: impl std::fmt::Display) -> Resolution {
        let cause = format!("Could not write {name}: {error}.");
        entry.record.note_torn_write(cause.clone());
        warn_if_failed(self.host.ledger().and_then(|ledger| Ok(ledger.save_state(&mut entry.record)?)));
        recovery::settle_write(self.host, entry).unwrap_or(Resolution::Torn(cause))
    }

    /// Puts back a write during which another program changed a file. Returns whether all of it was taken back.
    fn give_way(&self, pass: &Pass, entry: &mut Entry, set: &ChangeSet, overtaken: Overtaken) -> Result<bool, Refusal> {
        let mut set = set.clone();
        if let Some((path, bytes)) = &overtaken.late_save {
            // History gets the save first, so that it is kept whatever happens next.
            replace_old_bytes(&mut set, entry, path, bytes);
            warn_if_failed(
                self.host.ledger().and_then(|ledger| Ok(ledger.save(entry, &set, &Extras::default()).map(drop)?)),
            );
        }
        let accepted = set.files.into_iter().filter(|file| file.facts.fate == Fate::Accepted);
        let changes = accepted.map(|file| (file.change, file.facts.writing.is_at_tail)).collect();
        let write = UnfinishedWrite { pass, entry, changes, reached: Some(overtaken.changed) };
        write.put_back(write.inspect()?)
    }
}

/// Records a late save: `bytes` are what the file at `path` really held when the set replaced or removed it.
fn replace_old_bytes(set: &mut ChangeSet, entry: &mut Entry, path: &Path, bytes: &[u8]) {
    for (file, record) in set.files.iter_mut().zip(&mut entry.files) {
        if let FileChange::Modify { old, .. } | FileChange::Delete { old } | FileChange::Rename { old, .. } =
            &mut file.change
            && old.place.path == path
        {
            old.state.content = Content::of(Kind::File, bytes, old.state.form().encoding());
            record.old = Some(old.state.form());
            if file.buffer.is_none() {
                file.base = old.state.content.shown_text();
                file.update_diff();
            }
        }
    }
}

impl Attempt<'_> {
    /// Notes who decided it, and when.
    fn decided(&self, mut entry: Entry) -> Entry {
        entry.record.origin.time = Timestamp::now();
        (entry.record.decided_by, entry.record.has_persons_yes, entry.record.grant) = match &self.by {
            Decider::Now(Approver::Person(reviewer)) => {
                let place = if *reviewer == ReviewerKind::Terminal { "at the terminal" } else { "in the editor" };
                (Some(format!("the user, {place}")), true, None)
            }
            Decider::Now(Approver::Policy(by)) => {
                let grant = if let Allowance::Grant { id, .. } = by { Some(id.clone()) } else { None };
                (Some(by.to_string()), grant.is_some(), grant)
            }
            Decider::Earlier(record) => (record.decided_by.clone(), record.has_persons_yes, record.grant.clone()),
        };
        entry
    }

    /// Ends the review with nothing written.
    fn end(&self, clash: impl Into<Clash>) -> Applied {
        let Clash { resolution, diff, position } = clash.into();
        let mut excerpts = self.user_edits.clone();
        excerpts.extend(diff.map(|diff| Excerpt::new(position, Part::Diff, diff)));
        let mut entry = self.decided(Entry::ended(&self.approved, resolution, self.revision));
        if end(self.host, &mut entry, &self.approved, &excerpts) {
            Applied::Settled(Box::new(entry.into()))
        } else {
            Applied::Superseded
        }
    }
}
