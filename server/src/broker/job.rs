//! One proposal's way through the steps that block: everything before the review, and everything after it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::commit::Committed;
use super::ending::Ending;
use super::prepare::Prepared;
use super::snapshot::{Snapshot, read_writable};
use super::{Caller, Gate, undo, withholding};
use crate::approval::{self, Approved};
use crate::config::Config;
use crate::guard::CheckedPath;
use crate::history::{Entry, Part, Stage};
use crate::outcome::{Outcome, Refusal, Status};
use crate::review::{Answer, Decision, Reviewer, ReviewerKind, Written};
use crate::store::Stored;
use crate::text;
use crate::text::Encoding;
use crate::tools::{Intent, Proposal};

/// How often a write is tried while another program keeps changing the file under it.
const MOST_ATTEMPTS: usize = 20;

pub struct Job {
    pub gate: Arc<Gate>,
    pub reviewer: Option<Arc<dyn Reviewer>>,
    pub caller: Caller,
    /// What is known so far, the outcome included.
    pub entry: Entry,
    pub is_private: bool,
    /// The proposal as the person edited it.
    pub typed: Option<Arc<String>>,
    pub written: Option<Written>,
}

pub enum Progress {
    NeedsPerson(Box<Job>, Box<Prepared>),
    Settled(Box<Settled>),
}

pub struct Settled {
    pub outcome: Outcome,
    pub written: Option<Written>,
    pub is_private: bool,
}

/// The guard's answer and the file, at one moment.
pub struct Look {
    pub config: Arc<Config>,
    pub path: CheckedPath,
    pub stored: Option<Stored>,
    pub snapshot: Snapshot,
}

impl Job {
    pub fn new(
        gate: Arc<Gate>,
        reviewer: Option<Arc<dyn Reviewer>>,
        caller: Caller,
        id: &str,
        proposal: &Proposal,
    ) -> Self {
        let entry = Entry {
            id: id.to_owned(),
            time: Timestamp::now(),
            caller: caller.shown_name(),
            tool: proposal.tool.clone(),
            path: PathBuf::new(),
            workspace: caller.scope.folders.clone(),
            decided_by: None,
            added: 0,
            removed: 0,
            encoding: None,
            made_folders: 0,
            undoes: if let Some(Intent::Undo(undo)) = &proposal.steps[0].intent { Some(undo.id.clone()) } else { None },
            stage: Stage::Settled,
            outcome: Outcome { review_id: Some(id.to_owned()), ..Outcome::new(Status::Pending, "") },
        };
        Self { gate, reviewer, caller, entry, is_private: true, typed: None, written: None }
    }

    /// Prepares the proposal, and writes it if a rule approves it.
    pub fn begin(mut self, proposal: Proposal, withdrawn: &CancellationToken) -> Progress {
        // A file that a killed process left half written is no base for a proposal.
        let recovered = self.gate.history().and_then(|history| self.gate.recover_writes(&history));
        recovered.unwrap_or_else(|refusal| tracing::debug!("{}", refusal.cause));
        let mut lock = None;
        let mut attempt = || {
            let prepared = self.prepare(&proposal)?;
            if withdrawn.is_cancelled() {
                return Err(Ending::Withdrawn);
            }
            let Some(grant) = &prepared.grant else { return Ok(Some(prepared)) };
            let history = self.gate.history()?;
            let lock = match &mut lock {
                Some(lock) => lock,
                None => lock.insert(self.gate.lock(&history)?),
            };
            // Nobody has seen the old text, so after a change the call is simply applied to the new one.
            let look = self.look_again(&prepared)?;
            if look.snapshot != prepared.snapshot || look.path.target().rule.is_none() {
                return Ok(None);
            }
            match self.commit(lock, &history, &look, &prepared, &prepared.draft.file, &Approved::by_rule(grant))? {
                Committed::Done => Err(Ending::Written),
                Committed::FileChanged => Ok(None),
            }
        };
        match (0..MOST_ATTEMPTS).find_map(|_| attempt().transpose()).unwrap_or_else(|| Err(self.unsteady())) {
            Ok(prepared) => Progress::NeedsPerson(Box::new(self), Box::new(prepared)),
            Err(ending) => Progress::Settled(Box::new(self.end(ending, &[]))),
        }
    }

    pub fn pending_outcome(&self) -> Outcome {
        let mut outcome = self.entry.outcome.clone();
        Ending::Pending.apply(&mut outcome);
        outcome
    }

    /// The texts follow when the review ends, so that a large one does not hold up the others.
    pub fn record_review(mut self: Box<Self>) -> Box<Self> {
        let mut record = || {
            let presence = self.gate.presence().map_err(|error| Refusal::io("register this process", error))?;
            self.entry.stage = Stage::Reviewing(presence.id.clone());
            let entry = Entry { outcome: self.pending_outcome(), ..self.entry.clone() };
            Ok::<_, Refusal>(self.gate.history()?.save(&entry, &[])?)
        };
        // If history stays unusable, the write itself is refused.
        record().unwrap_or_else(|refusal| tracing::warn!("{}", refusal.cause));
        self
    }

    /// Acts on the person's answer.
    pub fn finish(mut self, prepared: &Prepared, answer: Answer, reviewer: ReviewerKind) -> Settled {
        let approved = Approved::by_person(&answer, reviewer);
        let review = &prepared.review;
        let typed =
            answer.text.map(|text| text::normalize(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text)));
        self.typed = typed.map(Arc::new).filter(|typed| *typed != review.proposed);
        self.entry.outcome.comment = answer.comment.filter(|comment| !comment.trim().is_empty());
        if answer.decision != Decision::Undecided {
            self.entry.decided_by = Some(approval::person(reviewer));
        }
        let Some(approved) = approved else {
            return self.end_review(
                prepared,
                if answer.decision == Decision::Rejected { Ending::Rejected } else { Ending::Withdrawn },
            );
        };
        let edits = |typed: &Arc<String>| {
            withholding::user_edits(&review.name, &review.base, &review.proposed, typed, self.is_private)
        };
        self.entry.outcome.user_edits = self.typed.as_ref().map(edits);

        let locked = self.gate.history().and_then(|history| Ok((self.gate.lock(&history)?, history)));
        let (lock, history) = match locked {
            Ok(locked) => locked,
            Err(refusal) => return self.end_review(prepared, refusal.into()),
        };
        let mut attempt = || {
            let look = self.look_again(prepared)?;
            let file = self.reconcile(prepared, &look.snapshot)?;
            self.commit(&lock, &history, &look, prepared, &file, &approved)
        };
        let last = (0..MOST_ATTEMPTS).map(|_| attempt()).find(|result| !matches!(result, Ok(Committed::FileChanged)));
        let ending = last.map_or_else(|| self.unsteady(), |result| result.err().unwrap_or(Ending::Written));
        self.end_review(prepared, ending)
    }

    pub fn look(&mut self, requested: &Path, stated: Option<Encoding>) -> Result<Look, Ending> {
        let config = self.gate.config()?;
        let path = self.gate.guard.pass(&self.caller.scope, &config).check(requested)?;
        let target = path.target();
        if self.entry.outcome.is_outside_workspace.is_some() && target.real != self.entry.path {
            let name = self.entry.outcome.path.as_deref().unwrap_or_default();
            return Err(Refusal::io(
                format!("write {name}"),
                "a link in its path changed, and it now leads to another file",
            )
            .into());
        }
        self.entry.path = target.real.clone();
        self.entry.outcome.path = Some(target.name.clone());
        self.entry.outcome.is_outside_workspace = Some(target.allowed_root.is_some());

        let stored = read_writable(&path, &config)?;
        let buffer = self.reviewer.as_ref().and_then(|reviewer| reviewer.buffer(&target.real));
        let snapshot = Snapshot::new(&target.name, stored.as_ref(), buffer, stated)?;
        self.is_private |= snapshot.is_hard_linked;
        Ok(Look { config, path, stored, snapshot })
    }

    fn look_again(&mut self, prepared: &Prepared) -> Result<Look, Ending> {
        self.look(&prepared.requested, prepared.snapshot.encoding)
    }

    fn unsteady(&self) -> Ending {
        Refusal::io(format!("write {}", self.entry.path.display()), "another program keeps changing it").into()
    }

    /// Records the outcome and, unless a write has, the texts that the person saw and made.
    fn end_review(self, prepared: &Prepared, ending: Ending) -> Settled {
        if self.written.is_some() || self.entry.stage == Stage::Writing {
            return self.end(ending, &[]);
        }
        let before = prepared.snapshot.file.as_ref().map(|file| (file.text.raw(), file.charset));
        let before = before.as_ref().and_then(|(raw, charset)| charset.encode(raw).ok());
        let typed = self.typed.clone();
        let parts = [
            (Part::Before, before.as_deref()),
            (Part::Unsaved, prepared.snapshot.unsaved()),
            (Part::Proposed, Some(prepared.review.proposed.as_bytes())),
            (Part::Typed, typed.as_ref().map(|typed| typed.as_bytes())),
        ];
        self.end(ending, &parts)
    }

    /// Records the outcome.
    pub fn end(mut self, ending: Ending, parts: &[(Part, Option<&[u8]>)]) -> Settled {
        ending.apply(&mut self.entry.outcome);
        undo::reword(&mut self.entry);
        // A refused path is as it was spelled, and `log` finds it by its plain form.
        self.entry.path = self.entry.path.components().collect();
        // A write that is still marked as under way was torn, and is left for recovery.
        if self.entry.stage != Stage::Writing {
            self.entry.stage = Stage::Settled;
        }
        let recorded = self.gate.history().and_then(|history| {
            history.save(&self.entry, parts)?;
            let outcome = &mut self.entry.outcome;
            if self.typed.is_some() && matches!(outcome.status, Status::Conflict | Status::Refused) {
                let id = &self.entry.id;
                outcome.message.push_str(&format!(" The user's edited text is kept: `writegate show {id}`."));
            }
            Ok(history.prune(&*self.gate.config()?)?)
        });
        recorded.unwrap_or_else(|refusal| tracing::warn!("{}", refusal.cause));
        Settled { outcome: self.entry.outcome, written: self.written, is_private: self.is_private }
    }
}
