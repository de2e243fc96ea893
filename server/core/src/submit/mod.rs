//! Takes a call through intake and the policy, and writes it if the policy allows. Otherwise it is refused, or left for
//! a person.

mod undo;

use std::path::PathBuf;

pub use undo::Undo;
use writegate_text::outcome::{Reason, Refusal};
use writegate_text::tools::Proposal;

use crate::apply::{self, Applied, Applier, Settled};
use crate::approval::Approval;
use crate::buffers::OpenBuffers;
use crate::change::{Caller, Cancellation, ChangeSet, Concern, Conflict, Facts, Origin, Resolution};
use crate::grants;
use crate::guard::{is_foreign_share, overlap, real_path};
use crate::host::Host;
use crate::ids::ProcessId;
use crate::intake::{self, Proposed, Stop};
use crate::ledger::{self, Entry, Revision};
use crate::policy::{self, Doubt, PolicyInputs, Verdict};
use crate::report;
use crate::review::{Answer, Decision, Draft};
use crate::roster::Roster;
use crate::snapshot::Context;

/// How often a call is made again while another program keeps changing its files.
const MAX_ATTEMPTS: usize = 20;

pub enum Work {
    Proposal(Proposal),
    Undo(Undo),
}

pub enum Submitted {
    Settled(Box<Settled>),
    NeedsPerson(Box<ChangeSet>, Destination),
}

/// Where a review is shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// In this process's own editor or terminal.
    ThisProcess,
    /// In the reviewer of this process, or else in the next that opens.
    Queue(Option<ProcessId>),
}

pub struct Submission<'a> {
    pub host: &'a Host,
    pub origin: Origin,
    pub work: &'a Work,
    pub roster: &'a Roster,
    pub editors: &'a dyn OpenBuffers,
    /// Where a person would see the set. `None` if nobody is there, or expected back.
    pub find_reviewer: &'a dyn Fn(&ChangeSet) -> Option<Destination>,
    pub is_withdrawn: &'a dyn Fn() -> bool,
}

/// The caller with its workspace filled in. `path` is the first one that its call names.
pub fn with_workspace(host: &Host, roster: &Roster, mut caller: Caller, path: Option<&str>) -> Caller {
    roster.settle_workspace(&host.places, &mut caller, |caller| {
        let file = host.guard.locate(path?, &caller.scope).ok()?;
        (!is_foreign_share(&file, [&caller.scope.base].into_iter())).then(|| real_path(&file))
    });
    caller
}

impl Submission<'_> {
    pub fn run(mut self) -> Result<Submitted, Refusal> {
        let own_workspace = self.origin.caller.scope.real_folders();
        let mut applier = Applier::new(self.host, self.editors);
        for _ in 0..MAX_ATTEMPTS {
            let Proposed { mut set, private_miss } = match self.intake(&own_workspace)? {
                Ok(proposed) => proposed,
                Err(stop) => return Ok(self.stop(stop)),
            };
            if set.files.is_empty() {
                return Ok(self.end(&set, Resolution::Unchanged));
            }
            if (self.is_withdrawn)() {
                return Ok(self.end(&set, Resolution::Cancelled(Cancellation::Withdrawn)));
            }
            let approval = if let Work::Undo(Undo::Hunks(_, reviewer)) = self.work {
                let yes = Answer { decision: Decision::Accepted, draft: Draft::default() };
                let answers = (0..set.files.len()).map(|position| (position, yes.clone())).collect();
                Approval::by_person(set, answers, *reviewer)
            } else {
                match self.decide_set(&mut set, &own_workspace) {
                    Ok(Ok(allowance)) => Approval::by_policy(set, allowance),
                    Ok(Err(doubt)) => return Ok(self.leave_to_person(set, &doubt, private_miss)),
                    Err(refusal) => return Ok(self.end(&set, refusal.into())),
                }
            };
            match applier.apply(approval, Revision::UNSAVED) {
                Applied::Settled(settled) => return Ok(Submitted::Settled(settled)),
                Applied::Outdated | Applied::ShowAgain(..) | Applied::Superseded => self.editors.forget(),
            }
        }
        Ok(self.stop(Refusal::io("make the change", "another program keeps changing its files").into()))
    }

    /// The outer error is one that leaves no entry: there was nothing to propose.
    fn intake(&mut self, own_workspace: &[PathBuf]) -> Result<Result<Proposed, Stop>, Refusal> {
        let (host, config, editors) = (self.host, self.host.config()?, self.editors);
        match self.work {
            Work::Proposal(proposal) => {
                Ok(intake::from_proposal(&Context { host, config: &config, editors, origin: &self.origin }, proposal))
            }
            Work::Undo(undo) => undo::propose(host, editors, &mut self.origin, undo, own_workspace),
        }
    }

    fn decide_set(&self, set: &mut ChangeSet, own_workspace: &[PathBuf]) -> Result<Verdict, Refusal> {
        self.host.ledger()?.mark_declined(&set.origin, set.files.iter_mut().map(|file| &mut file.facts))?;
        self.decide(&set.files.iter().map(|file| &file.facts).collect::<Vec<_>>(), own_workspace)
    }

    fn decide(&self, files: &[&Facts], own_workspace: &[PathBuf]) -> Result<Verdict, Refusal> {
        // A ledger that can't be used is better found out now than after the person has spent time on a review.
        self.host.ledger()?;
        let grants = grants::live(self.host)?;
        let inputs = PolicyInputs {
            grants: &grants,
            origin: Some(&self.origin),
            follows_agent_mode: self.origin.caller.is_in_auto_mode && self.host.config()?.follow_agent_mode,
            yes_within: matches!(self.work, Work::Undo(Undo::Confirmed(_))).then_some(own_workspace),
        };
        Ok(policy::decide(files, &inputs))
    }

    fn leave_to_person(&self, set: ChangeSet, doubt: &Doubt, private_miss: Option<Stop>) -> Submitted {
        match ((self.find_reviewer)(&set), private_miss) {
            (Some(destination), _) => Submitted::NeedsPerson(set.into(), destination),
            (None, Some(miss)) => self.stop(miss),
            (None, None) => self.end(&set, self.unreviewed(&set.files[doubt.position].facts, doubt)),
        }
    }

    /// What becomes of a set that needs a person when there is none.
    fn unreviewed(&self, file: &Facts, doubt: &Doubt) -> Resolution {
        let (name, concern) = (&file.place.name, doubt.concern.as_ref());
        let why = report::explain(file, concern);
        let (cause, advice) = match self.work {
            Work::Undo(Undo::Confirmed(_)) if concern == Some(&Concern::CloseMerge) => {
                return Resolution::Conflict { name: name.clone(), conflict: Conflict::TooClose };
            }
            Work::Undo(Undo::Confirmed(_)) => {
                (format!("--yes does not cover {name}: it {why}."), "Run the undo on a terminal, or in the editor.")
            }
            Work::Undo(_) => {
                ("There is no terminal to show the undo on.".to_owned(), "Pass --yes to undo without asking.")
            }
            _ if self.roster.incompatible.iter().any(|theirs| overlap(theirs, &self.origin.caller.scope.folders)) => (
                format!(
                    "The editor runs another version of writegate than this {}, so it can't show {name}.",
                    env!("CARGO_PKG_VERSION")
                ),
                "Ask the user to update writegate there, in VS Code with its extension, and to restart the editor.",
            ),
            _ if concern == Some(&Concern::Cleanup) => (
                format!("Nobody is there to review {name}, and its content {why}."),
                "Send the content again without that, or set verbatim if it is meant.",
            ),
            _ if concern.is_some() => (
                format!("Nobody is there to review {name}, and it {why}."),
                "Ask the user to open this folder in an editor with writegate, or to run `writegate review` in it.",
            ),
            _ => (
                format!("Nobody is there to review {name}."),
                "Ask the user to open this folder in an editor with writegate, to run `writegate review` in it, or to add the path to auto_approve.",
            ),
        };
        Refusal::new(Reason::NoReviewer, cause, advice).into()
    }

    fn stop(&self, mut stop: Stop) -> Submitted {
        let mut set = ChangeSet::empty(self.origin.clone());
        // With no reviewer, a right guess at a private file's text is refused for that reason. A wrong guess must get
        // the same refusal, or the caller could tell the two apart.
        if let Some(facts) = stop.file.as_deref().filter(|_| stop.is_private_miss)
            && let Ok(Err(doubt)) = self.decide(&[facts], &[])
            && (self.find_reviewer)(&set).is_none()
        {
            stop.resolution = self.unreviewed(facts, &doubt);
        }
        set.untouched.extend(stop.file.map(|facts| *facts));
        Submitted::Settled(record_end(self.host, &set, stop.resolution, stop.excerpt.as_slice()).into())
    }

    fn end(&self, set: &ChangeSet, resolution: Resolution) -> Submitted {
        Submitted::Settled(record_end(self.host, set, resolution, &[]).into())
    }
}

/// Records a call that ends before any review. Nobody has seen the set's texts, so they are not kept.
pub fn record_end(host: &Host, set: &ChangeSet, resolution: Resolution, excerpts: &[ledger::Excerpt]) -> Settled {
    let mut bare = ChangeSet::empty(set.origin.clone());
    bare.untouched = set.files.iter().map(|file| &file.facts).chain(&set.untouched).cloned().collect();
    let mut entry = Entry::ended(&bare, resolution, Revision::UNSAVED);
    entry.record.headline.files = set.files.len().max(1);
    apply::end(host, &mut entry, &bare, excerpts);
    entry.into()
}
