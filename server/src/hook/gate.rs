//! Answers the hooks around one of an agent's own write tools.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use tokio_util::sync::CancellationToken;
use writegate_core::apply::handover::{self, Handover, When};
use writegate_core::change::{Caller, FileChange, Writer};
use writegate_core::commands::Event as Heard;
use writegate_core::guard::real_path;
use writegate_core::host::Host;
use writegate_core::ledger::{Record, turns};
use writegate_core::notes::Notes;
use writegate_core::presence::id_from;
use writegate_core::report;
use writegate_core::submit::Work;
use writegate_core::target::paths_named;
use writegate_text::notebook;
use writegate_text::outcome::{Outcome, Reason, Refusal, Status};

use super::adapters::{Adapter, Quirk};
use super::call::{Located, ToolCall};
use super::conversation::Conversation;
use super::event::{Event, Mode, Reply, Stage, WriteEvent};
use super::rewrite;
use crate::broker::{Broker, IncomingCall, WaitLimits};

/// A day short of the time-out that set-up gives the hook, after which some agents would write unasked.
const MAX_WAIT: Duration = Duration::from_hours(7 * 24);

pub struct Gate<'a> {
    conversation: &'a Conversation<'a>,
    broker: &'a std::sync::Arc<Broker>,
    host: &'a Host,
    adapter: &'a Adapter,
    event: &'a Event,
    caller: &'a Caller,
    write: &'a WriteEvent,
    limits: WaitLimits,
}

impl<'a> Gate<'a> {
    pub fn new(conversation: &'a Conversation, write: &'a WriteEvent, cancel: CancellationToken) -> Self {
        let Conversation { broker, adapter, event, caller, .. } = conversation;
        let limits = WaitLimits { timeout: Some(MAX_WAIT), cancel };
        Self { conversation, broker, host: broker.host(), adapter, event, caller, write, limits }
    }

    pub async fn answer(&self) -> Result<Reply, Refusal> {
        let located = self.write.call.locate(self.host, &self.write.tool, &self.event.cwd);
        if self.write.is_proposal() {
            let ended = self.write.replaces_command.clone().map(|call| Heard::Settled { call });
            self.conversation.record(ended.unwrap_or(Heard::Other)).await;
        }
        match (&self.write.stage, located) {
            (Stage::After { call_id, has_failed }, located) => {
                // The call's id is enough, if its text is damaged.
                self.after(call_id.as_deref(), &located.map(|it| it.paths).unwrap_or_default(), *has_failed).await
            }
            (_, Err(refusal)) => Err(refusal),
            (Stage::Before { .. }, Ok(located)) if self.notes(&located).is_some() => {
                Ok(if self.write.is_redirected { Reply::Allow(self.write.call.clone()) } else { Reply::Pass })
            }
            (Stage::Before { .. }, Ok(located)) if self.is_against_plan_mode(&located) => {
                let cause = format!("{} is in plan mode.", self.adapter.agent.title());
                Err(Refusal::new(Reason::ReadOnly, cause, "Finish the plan, and make the change once the user agrees."))
            }
            (Stage::Before { batch }, Ok(located)) => self.before(located, batch).await,
            (Stage::Permission, Ok(located)) => {
                let is_settled = self.handovers_of(&located.paths)?.last().is_some_and(|it| it.has_persons_yes);
                Ok(if is_settled { Reply::SkipPrompt } else { Reply::Pass })
            }
            (Stage::Locate, Ok(it)) => Ok(Reply::Located { are_notes: self.notes(&it).is_some(), paths: it.paths }),
            (Stage::Write, Ok(located)) => self.write_for_plugin(located).await,
        }
    }

    fn notes<'b>(&'b self, located: &'b Located) -> Option<Notes<'b>> {
        let folders = (self.adapter.notes)(&self.host.places.home);
        Notes::of(self.host, &folders, self.caller, &located.proposal).filter(|_| located.is_plain)
    }

    /// A plan that is kept in the project is reviewed as any other file is, since the project's settings choose where.
    fn is_against_plan_mode(&self, located: &Located) -> bool {
        let Mode::Plan { plans } = &self.event.mode else { return false };
        let Some(plans) = plans.as_deref().map(real_path) else { return true };
        let is_plan = |path: PathBuf| path.parent() == Some(&plans) && path.extension().is_some_and(|it| it == "md");
        !located.paths.iter().all(|path| is_plan(real_path(path)))
    }

    /// Someone who has uninstalled their editor's extension still has this copy of writegate, and nothing to review in.
    fn summary(&self, outcome: &Outcome) -> String {
        let summary = report::summary(outcome);
        let Some(program) = env::current_exe().ok().filter(|_| outcome.reason == Some(Reason::NoReviewer)) else {
            return summary;
        };
        let (program, agent) = (program.display(), self.adapter.agent);
        format!("{summary} If they no longer use writegate, they can run `{program} setup {agent} --remove --all`.")
    }

    async fn write_for_plugin(&self, located: Located) -> Result<Reply, Refusal> {
        if let Some(notes) = self.notes(&located) {
            notes.write()?;
            return Ok(Reply::Tell("Done.".to_owned()));
        }
        self.conversation.note_if_commands_go_unrecorded();
        let incoming = IncomingCall::new(Work::Proposal(located.proposal), self.caller, None, &self.limits);
        let outcome = self.broker.run(incoming).await;
        if !matches!(outcome.status, Status::Written | Status::Partial | Status::Unchanged) {
            return Ok(Reply::Deny(self.summary(&outcome)));
        }
        let told: Vec<_> = [self.summary(&outcome)].into_iter().chain(self.conversation.take_feedback()).collect();
        Ok(Reply::Tell(told.join("\n")))
    }

    async fn before(&self, located: Located, batch: &str) -> Result<Reply, Refusal> {
        let (call, Located { proposal, paths, is_plain }) = (&self.write.call, located);
        let has = |quirk| self.adapter.quirks.contains(&quirk);
        let writer = Writer::Agent {
            batch: batch.to_owned(),
            call: id_from(call),
            sub_agent: self.event.sub_agent.clone(),
            has_reported: false,
        };
        // An agent that is set up both for the user and for the project runs this hook twice for one call.
        let turn = turns::take_turn(&self.host.places, &(&self.caller.id, &writer));
        let turn = turn.map_err(|error| Refusal::io("wait for the agent's other hook", error))?;
        for earlier in self.handovers_of(&paths)? {
            if earlier.origin.writer.batch() == Some(batch) {
                let allowed = rewrite::for_agent(call, &handover::read(self.host, earlier.id())?, &paths, is_plain);
                if let Some(allowed) = allowed.filter(|it| earlier.origin.writer == writer || it == call) {
                    return Ok(Reply::Allow(allowed));
                }
            } else {
                // An agent makes one batch at a time, but the earlier call may be that of a sub-agent with no name.
                let when = if has(Quirk::HidesSubAgents) { When::Meanwhile } else { When::AgentHasGoneOn };
                self.broker.confirm(&earlier, when).await?;
            }
        }
        if turn.has_waited {
            return Ok(Reply::Deny("writegate's other hook has answered this call.".to_owned()));
        }

        self.conversation.note_if_commands_go_unrecorded();
        if let Some(transcript) = self.event.transcript.clone() {
            let cancel = self.limits.cancel.clone();
            tokio::spawn(async move { transcript.cancelled().await.map(|()| cancel.cancel()) });
        }
        let last_change = || fs::metadata(&paths[0]).and_then(|file| file.modified()).ok();
        let as_read = last_change();
        let incoming = IncomingCall::new(Work::Proposal(proposal), self.caller, None, &self.limits);
        let (entry, handed) = match self.broker.hand_over(incoming, writer).await {
            Ok(approved) => approved,
            Err(outcome) => return Ok(Reply::Deny(self.summary(&outcome))),
        };
        // Nobody has spent time on a call that was allowed on arrival, so it ends if its agent has left.
        if handed.is_some() && self.limits.cancel.is_cancelled() {
            self.broker.confirm(&entry.record, When::AgentHasGoneOn).await?;
            return Ok(Reply::Deny("The call was cancelled.".to_owned()));
        }
        let handed = handed.map_or_else(|| handover::read(self.host, entry.record.id()), Ok)?;
        let is_stale =
            has(Quirk::RefusesStaleFiles) && !matches!(call, ToolCall::Edit { .. }) && last_change() != as_read;
        // Its tool deletes a file whatever that holds by then.
        let could_lose_a_save =
            has(Quirk::WritesLate) && handed.changes.iter().any(|change| matches!(change, FileChange::Delete { .. }));
        let may_write = !is_stale && !could_lose_a_save && !handed.is_hard_linked;
        if may_write && let Some(allowed) = rewrite::for_agent(call, &handed, &paths, is_plain) {
            if has(Quirk::NeedsFolders) {
                handover::make_folders(self.host, entry.record.id())?;
            }
            return Ok(Reply::Allow(allowed));
        }
        let outcome = self.broker.write_instead(&entry.record).await?;
        let outcome = outcome.ok_or_else(|| {
            let cause = "The change was approved, but the file is not yet, or no longer, as it was shown.";
            Refusal::new(Reason::Io, cause, "Once your other calls are done, read the file and make this call alone.")
        })?;
        let mut told = report::summary(&outcome);
        if matches!(outcome.status, Status::Written | Status::Partial) {
            told = format!(
                "This is no failure: writegate made this write itself, in place of your tool. Do not repeat it, and read \
                 the file before you change it again. {told}"
            );
        }
        Ok(Reply::Deny(told))
    }

    async fn after(&self, call_id: Option<&str>, paths: &[PathBuf], has_failed: bool) -> Result<Reply, Refusal> {
        let mut news = Vec::new();
        if let Some(record) = self.reported_write(call_id, paths)? {
            let edits_cell = matches!(self.write.call, ToolCall::Cell { .. }) && !has_failed && record.is_under_way();
            let cell_note = if edits_cell { new_cell_note(&handover::read(self.host, record.id())?) } else { None };
            let when = if has_failed { When::AfterFailure } else { When::AfterWrite };
            let Some((entry, outcome)) = self.broker.confirm(&record, when).await? else {
                return Ok(Reply::Pass);
            };
            let summary = report::summary(&outcome);
            // It is left out if it says no more than the tool's own result does.
            if outcome.status != Status::Written || summary != outcome.message || report::has_advice(&entry) {
                news.push(summary);
            }
            if entry.record.is_written() {
                news.extend(cell_note);
                let files = self.host.ledger()?.written_files(&entry)?;
                news.extend(self.conversation.record(Heard::Wrote { files }).await);
            }
        }
        Ok(self.conversation.tell(news))
    }

    /// The write that a hook after a call is about: the one with the call's id, or else this agent's next one to these
    /// paths. It may have been recorded, or given up, before that hook came.
    fn reported_write(&self, call_id: Option<&str>, paths: &[PathBuf]) -> Result<Option<Record>, Refusal> {
        let is_meant = |record: &Record| match call_id {
            Some(_) => record.origin.writer.batch() == call_id,
            None => record.origin.writer.is_agent(self.event.sub_agent.as_deref()),
        };
        let awaited = match call_id {
            Some(_) => handover::of_caller(self.host, &self.caller.id)?,
            None => self.handovers_of(paths)?,
        };
        if let Some(record) = awaited.into_iter().find(is_meant) {
            return Ok(Some(record));
        }
        let Some(path) = paths.first() else { return Ok(None) };
        Ok(handover::latest_of_file(self.host, &self.caller.id, &real_path(path))?.into_iter().find(is_meant))
    }

    /// This agent's or sub-agent's approved writes to any of these paths that are not yet confirmed, oldest first.
    fn handovers_of(&self, paths: &[PathBuf]) -> Result<Vec<Record>, Refusal> {
        let mut found = Vec::new();
        for record in handover::of_caller(self.host, &self.caller.id)? {
            if !record.origin.writer.is_agent(self.event.sub_agent.as_deref()) {
                continue;
            }
            let named: HashSet<_> = paths.iter().flat_map(|path| paths_named(path)).collect();
            let entry = self.host.ledger()?.with_files(record)?;
            if entry.files.iter().flat_map(|file| file.facts.places()).any(|place| named.contains(&place.path)) {
                found.push(entry.record);
            }
        }
        Ok(found)
    }
}

/// Claude Code has told the model an id of its own making.
fn new_cell_note(handed: &Handover) -> Option<String> {
    let [FileChange::Modify { old, new }] = &handed.changes[..] else { return None };
    let id = notebook::added_cell_id(&old.state.content.shown_text(), &new.state.content.shown_text())?;
    Some(format!("The new cell's id is {id}."))
}
