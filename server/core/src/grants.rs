//! Making and listing grants, and releasing the reviews that a new one covers.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use writegate_text::outcome::Refusal;

use crate::apply::{Applied, Applier};
use crate::approval::Approval;
use crate::buffers::{NoBuffers, OpenBuffers};
use crate::change::{Caller, ChangeSet, Concern, Facts, Origin, Place, Way};
use crate::clearance::Clearance;
use crate::config::relative_glob;
use crate::guard::{Pass, overlap};
use crate::host::Host;
use crate::ids::{GrantId, ProcessId, ReviewId};
use crate::intake;
use crate::ledger::{Entry, Extras, FileRecord};
use crate::policy::{self, Allowance, CONVERSATION_IDLE, Covers, Grant, PolicyInputs, TASK_IDLE, Verdict};
use crate::presence::{self, random_id};
use crate::review::Rest;
use crate::roster::Roster;
use crate::snapshot::Context;

/// Those that hold now, in any workspace.
pub fn live(host: &Host) -> Result<Vec<Grant>, Refusal> {
    let Some(ledger) = host.existing_ledger()? else { return Ok(Vec::new()) };
    let mut grants = ledger.grants()?;
    grants.retain(|grant| grant.process().is_none_or(|process| presence::is_alive(&host.places, process)));
    Ok(grants)
}

pub fn within(host: &Host, workspace: &[PathBuf]) -> Result<Vec<Grant>, Refusal> {
    let mut grants = live(host)?;
    grants.retain(|grant| overlap(&grant.workspace, workspace));
    Ok(grants)
}

impl Grant {
    /// `workspace` holds real paths.
    pub fn for_glob(glob: &str, workspace: Vec<PathBuf>, expires: Option<Timestamp>) -> Self {
        let covers = Covers::Glob(glob.trim().to_owned());
        Self { id: GrantId::new(random_id()), workspace, covers, expires, task_title: None }
    }

    /// The grant that a person's answer to this proposal asks for, if it can be made. `process` is the caller's, and
    /// `folders` are those that a glob starts at.
    pub(crate) fn for_rest(
        rest: &Rest,
        origin: &Origin,
        process: Option<ProcessId>,
        folders: Vec<PathBuf>,
    ) -> Option<Self> {
        let (caller_id, caller_name) = (origin.caller.id.clone(), origin.caller.name.clone());
        // An MCP server lives as long as its conversation. A hook or a command ends with each call.
        let process = process.filter(|_| origin.caller.way == Way::Mcp);
        let (covers, idle) = match rest {
            Rest::AllowTask if origin.can_allow_task() => {
                let (key, task) = (origin.task_key(), origin.task.clone());
                (Covers::Task { key, task, caller_id, caller_name, process }, TASK_IDLE)
            }
            Rest::AllowConversation if origin.can_allow_conversation() => {
                let key = origin.conversation_key();
                (Covers::Conversation { key, caller_id, caller_name, process }, CONVERSATION_IDLE)
            }
            Rest::AllowGlob(glob) if relative_glob(glob).is_ok() && !folders.is_empty() => {
                return Some(Self::for_glob(glob, folders, None));
            }
            _ => return None,
        };
        let (workspace, expires) = (origin.caller.scope.real_folders(), Some(Timestamp::now() + idle));
        Some(Self { id: GrantId::new(random_id()), workspace, covers, expires, task_title: None })
    }
}

/// Whether a person would be asked about a new, ordinary file at the top of the caller's workspace.
pub fn is_review_needed(host: &Host, mut caller: Caller) -> Result<bool, Refusal> {
    Roster::read(&host.places).settle_workspace(&host.places, &mut caller, |_| None);
    let path = caller.scope.base.join(random_id());
    Ok(judge_path(host, caller, &path)?.1.is_err())
}

/// What the policy would say of a write to this path, whatever its text.
pub fn judge_path(host: &Host, caller: Caller, path: &Path) -> Result<(Facts, Verdict), Refusal> {
    let (config, origin) = (host.config()?, Origin::new(caller, "check"));
    let facts = intake::assess_path(&Context { host, config: &config, editors: &NoBuffers, origin: &origin }, path)?;
    let follows_agent_mode = origin.caller.is_in_auto_mode && config.follow_agent_mode;
    let inputs = PolicyInputs { grants: &live(host)?, origin: Some(&origin), follows_agent_mode, yes_within: None };
    let verdict = policy::decide(&[&facts], &inputs);
    Ok((facts, verdict))
}

/// A grant that holds now, and lets the whole set through.
pub fn covering(host: &Host, set: &ChangeSet) -> Option<Grant> {
    let grants = live(host).ok()?;
    let inputs = PolicyInputs { grants: &grants, origin: Some(&set.origin), ..PolicyInputs::default() };
    match policy::decide(&set.files.iter().map(|file| &file.facts).collect::<Vec<_>>(), &inputs) {
        Ok(Allowance::Grant { id, .. }) => grants.into_iter().find(|grant| grant.id == id),
        _ => None,
    }
}

/// Writes a waiting review if the new grant lets it through. `None` if it goes on waiting.
pub fn release(
    host: &Host,
    editors: &dyn OpenBuffers,
    grant: Grant,
    id: &ReviewId,
) -> Result<Option<Applied>, Refusal> {
    let (ledger, config) = (host.ledger()?, host.config()?);
    let Some(entry) = ledger.entry(id)?.filter(|entry| entry.record.is_pending()) else { return Ok(None) };
    // What the person has begun to work on is theirs to decide.
    if entry.files.iter().any(FileRecord::is_worked_on) {
        return Ok(None);
    }
    // It may have been revoked while those before this one were written.
    if ledger.grants()?.iter().all(|other| other.id != grant.id) {
        return Ok(None);
    }
    let origin = &entry.record.origin;
    let grants: Vec<_> = [grant].into_iter().chain(live(host)?).collect();
    let changed = entry.files.iter().filter(|file| file.old.is_some() || file.new.is_some());
    let pass = host.guard.pass(&origin.caller.scope, &config);
    let mut facts: Vec<_> = changed.map(|file| as_of_now(&pass, &file.facts)).collect();
    ledger.mark_declined(origin, facts.iter_mut())?;
    let facts: Vec<_> = facts.iter().collect();
    let inputs = PolicyInputs { grants: &grants, origin: Some(origin), ..PolicyInputs::default() };
    let Ok(allowance) = policy::decide(&facts, &inputs) else { return Ok(None) };

    let set = ledger.change_set(&entry, &pass)?;
    let applied = Applier::new(host, editors).apply(Approval::by_policy(set, allowance), entry.record.revision);
    if let Applied::ShowAgain(set, revision) = &applied {
        let mut merged = Entry::waiting(set, entry.record.holder().cloned(), *revision);
        ledger.save(&mut merged, set, &Extras::default())?;
    }
    Ok(Some(applied))
}

/// Since the file was proposed, the config may have changed, or the file may have become private.
fn as_of_now(pass: &Pass, facts: &Facts) -> Facts {
    let mut facts = facts.clone();
    let has_rule = |place: &Place| pass.check_entry(&place.path).is_ok_and(|path| path.target().rule.is_some());
    if !facts.places().all(has_rule) {
        facts.access.rule = None;
    }
    let exception = facts.places().find_map(|place| pass.check_entry(&place.path).ok()?.target().exception.clone());
    facts.access.concerns.retain(|concern| !matches!(concern, Concern::Exception(_)));
    facts.access.concerns.extend(exception.map(|rule| Concern::Exception(rule.to_string())));
    if facts.from.is_some() && Clearance::ask(pass, &facts).is_ok_and(|clearance| clearance.is_private(pass)) {
        facts.add_concern(Concern::PrivateMove);
    }
    facts
}
