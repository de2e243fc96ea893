//! Acts on a person's answer: on this review, and on the rest of its task or folder.

mod second_look;

use std::path::PathBuf;
use std::sync::Arc;

pub use second_look::undecide;
use writegate_text::outcome::Refusal;

use crate::apply::{Applied, Applier, warn_if_failed};
use crate::approval::Approval;
use crate::buffers::OpenBuffers;
use crate::change::{ChangeSet, Fate, FileChange, Resolution};
use crate::host::Host;
use crate::ids::{ProcessId, ReviewId};
use crate::ledger::{self, Entry, Extras, Record, Revision};
use crate::policy::Grant;
use crate::review::{Answer, Decision, Obstacle, Rest, ReviewerKind};

pub struct Decided {
    pub set: ChangeSet,
    pub revision: Revision,
    /// Each with its file's position.
    pub answers: Vec<(usize, Answer)>,
    pub rest: Option<Rest>,
    pub reviewer: ReviewerKind,
    /// The reviewer's real folders.
    pub folders: Vec<PathBuf>,
    pub process: ProcessId,
    /// Whether the reviewer wants a set back when one of its files can't be written.
    pub can_mend_sets: bool,
    /// Why the review came back, if it did.
    pub earlier_obstacle: Option<Obstacle>,
}

pub struct Consequences {
    pub applied: Applied,
    /// Why it is shown again, unless that is for a merge.
    pub obstacle: Option<Obstacle>,
    pub grant: Option<Grant>,
    /// The other reviews of the task, if they were rejected too.
    pub rejected: Vec<Record>,
}

impl Decided {
    /// The one way in which a person's answers to a review become an approval.
    pub fn carry_out(self, host: &Host, editors: &dyn OpenBuffers) -> Consequences {
        let Self { set, revision, mut answers, mut rest, reviewer, folders, process, .. } = self;
        reject_emptied_new_files(&set, &mut answers);
        let has_accepted = answers.iter().any(|(_, answer)| answer.decision == Decision::Accepted);
        // A grant comes only with a yes.
        rest = rest.filter(|rest| has_accepted || *rest == Rest::RejectTask);
        let (id, anchor) = (set.origin.id.clone(), set.common_path().unwrap_or_default());

        let mut obstacle = None;
        let approval = Approval::by_person(set.clone(), answers.clone(), reviewer);
        let mut applied = Applier::new(host, editors).apply_or_hand_back(approval, revision, |set, clash| {
            // A person who accepts again despite the same obstacle wants the review to end, and the agent to hear
            // why.
            obstacle = second_look::obstacle(set, clash, self.can_mend_sets)
                .filter(|found| Some(found) != self.earlier_obstacle.as_ref());
            obstacle.is_some()
        });

        if let Applied::ShowAgain(again, reached) = &mut applied {
            if obstacle.is_some() {
                (**again, rest) = (second_look::with_drafts(set, answers), None);
            }
            // It may be opened whole again later.
            for file in again.files.iter_mut().filter(|file| file.facts.fate == Fate::Rejected) {
                file.facts.work.is_left_out = true;
            }
            let mut entry = Entry::waiting(again, Some(process), *reached);
            match host.ledger().map(|ledger| ledger.save(&mut entry, again, &Extras::default())) {
                Ok(Err(ledger::Error::Superseded)) => applied = Applied::Superseded,
                // If it could not be saved, the next answer finds that out.
                _ => *reached = entry.record.revision,
            }
        }
        let mut consequences = Consequences { applied, obstacle, grant: None, rejected: Vec::new() };
        // If another process decided first, the grant or the rejection that came with this answer is dropped too.
        if let Some(rest) = rest.filter(|_| !matches!(consequences.applied, Applied::Superseded)) {
            let folders = folders.into_iter().filter(|folder| anchor.starts_with(folder)).collect();
            warn_if_failed(consequences.add_rest(host, &id, rest, folders));
        }
        consequences
    }
}

/// Taking all of a new file's text out of its draft is a no to the file, not a wish for an empty one.
fn reject_emptied_new_files(set: &ChangeSet, answers: &mut [(usize, Answer)]) {
    for (position, Answer { decision, draft }) in answers {
        let file = &set.files[*position];
        let is_emptied = |text: &mut Arc<String>| {
            let is_blank = |text: &str| text.trim_start_matches('\u{feff}').trim().is_empty();
            is_blank(text) && !is_blank(&file.proposed())
        };
        if matches!(file.change, FileChange::Create { .. }) && draft.text.take_if(is_emptied).is_some() {
            *decision = Decision::Rejected;
        }
    }
}

impl Consequences {
    fn add_rest(&mut self, host: &Host, id: &ReviewId, rest: Rest, folders: Vec<PathBuf>) -> Result<(), Refusal> {
        let Some(record) = host.ledger()?.record(id)? else { return Ok(()) };
        if rest == Rest::RejectTask {
            return self.reject_task(host, &record);
        }
        if let Some(grant) = Grant::for_rest(&rest, &record.origin, record.caller_process, folders) {
            host.ledger()?.add_grant(&grant)?;
            self.grant = Some(grant);
        }
        Ok(())
    }

    fn reject_task(&mut self, host: &Host, decided: &Record) -> Result<(), Refusal> {
        let (ledger, key) = (host.ledger()?, decided.origin.task_key());
        if let Applied::Settled(settled) = &mut self.applied
            && settled.entry.record.extend_rejection_to_task()
        {
            ledger.save_state(&mut settled.entry.record)?;
        }
        let mut ended = ledger.grants()?;
        ended.retain(|grant| grant.is_for(&decided.origin));
        ledger.revoke(&ended)?;
        let is_of_task = |record: &Record| record.origin.task_key() == key && record.id() != decided.id();
        for mut record in ledger.pending()?.into_iter().filter(is_of_task) {
            record.end(Resolution::RejectedWithTask);
            record.decided_by.clone_from(&decided.decided_by);
            if ledger.try_save_state(&mut record)? {
                self.rejected.push(record);
            }
        }
        Ok(())
    }
}
