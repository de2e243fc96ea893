//! Which conversation and task an event belongs to, and what its model has yet to hear.
//!
//! Each prompt of the person's begins a task. A sub-agent, and the turn that a background result starts, stay in the
//! task of the prompt that set them going. Every hook is a process of its own, so a file keeps those links.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;

use writegate_core::change::{Caller, Title, Way};
use writegate_core::conversations::{self, FeedbackMark, Link, Links};
use writegate_core::guard::Scope;
use writegate_core::host::Host;
use writegate_core::ledger::{self, Ledger};
use writegate_core::policy::Grant;
use writegate_core::presence::random_id;
use writegate_core::{checkout, commands};
use writegate_text::outcome::Refusal;

use super::adapters::Adapter;
use super::event::{Event, Moment, Project, Reply};
use crate::broker::Broker;
use crate::setup;

/// Nothing here fails. With a history that can't be used, a write is refused later on, and all else must go ahead.
pub struct Conversation<'a> {
    pub broker: &'a Arc<Broker>,
    pub adapter: &'a Adapter,
    pub event: &'a Event,
    pub caller: Caller,
    is_ledger_broken: Cell<bool>,
}

impl<'a> Conversation<'a> {
    pub fn of(broker: &'a Arc<Broker>, adapter: &'a Adapter, event: &'a Event) -> Self {
        let (Project::Stated(project) | Project::Guessed(project)) = &event.project;
        let scope = Scope { base: project.clone(), folders: Vec::new() };
        let title = adapter.agent.title();
        let id_of = |session| format!("{title} {session}");
        let caller = Caller::new(Way::Hook, id_of(&event.session), title, scope);
        let mut conversation = Self { broker, adapter, event, caller, is_ledger_broken: Cell::new(false) };
        if let Some(parent) = &event.parent {
            conversation.join(id_of(parent));
        }
        if let Project::Guessed(_) = event.project
            && let Some(project) = conversation.link(Link::Project)
        {
            conversation.caller.scope.base = checkout::entered(&PathBuf::from(project), &event.cwd);
        }
        conversation.caller.task = Some(conversation.find_task());
        conversation
    }

    pub fn host(&self) -> &Arc<Host> {
        self.broker.host()
    }

    /// A sub-agent that has a session of its own is part of the conversation that its parent is in.
    fn join(&mut self, parent: String) {
        let conversation = self.link(Link::Conversation).unwrap_or_else(|| {
            let of_parent = Links::of(&self.host().places, &parent).get(Link::Conversation);
            let conversation = of_parent.unwrap_or(parent);
            self.set_link(Link::Conversation, &conversation);
            conversation
        });
        self.caller.id = conversation;
    }

    fn find_task(&self) -> String {
        let Some(sub_agent) = &self.event.sub_agent else { return self.task_of_prompt() };
        // A sub-agent that is given more work does it for the prompt of that time.
        if !matches!(self.event.moment, Moment::SubAgentStart)
            && let Some(task) = self.link(Link::TaskOf(sub_agent))
        {
            return task;
        }
        let task = self.task_of_prompt();
        self.set_link(Link::TaskOf(sub_agent), &task);
        task
    }

    fn task_of_prompt(&self) -> String {
        let current = || self.with_ledger(|ledger| ledger.current_task(&self.caller)).flatten();
        let Some(prompt) = &self.event.prompt else {
            return self.link(Link::LatestTask).or_else(current).unwrap_or_default();
        };
        if let Some(task) = self.link(Link::TaskOf(prompt)) {
            return task;
        }
        let linked = match &self.event.moment {
            Moment::Prompt(_) => return current().unwrap_or_default(),
            Moment::BackgroundResult(ids) => ids.iter().find_map(|id| self.link(Link::TaskOf(id))).or_else(current),
            _ => self.take_link(Link::QueuedTask),
        };
        let Some(task) = linked else { return prompt.clone() };
        self.set_link(Link::TaskOf(prompt), &task);
        task
    }

    pub async fn begin_task(&mut self, text: &str) {
        let prompt = self.event.prompt.as_ref();
        self.take_link(Link::QueuedTask);
        // A prompt that is typed while the agent works comes with the last one's id, and may get its own later.
        let is_queued = prompt.is_some_and(|prompt| self.link(Link::TaskOf(prompt)).is_some());
        let task = prompt.filter(|_| !is_queued).cloned().unwrap_or_else(random_id);
        if let Some(prompt) = prompt {
            self.set_link(Link::TaskOf(prompt), &task);
        }
        if is_queued {
            self.set_link(Link::QueuedTask, &task);
        }
        self.set_link(Link::Project, &self.caller.scope.base.to_string_lossy());
        self.set_link(Link::LatestTask, &task);
        self.caller.task = Some(task);
        self.announce(self.with_ledger(|ledger| ledger.begin_task(&self.caller, Title::of(text)))).await;
    }

    pub async fn end(&self) {
        self.announce(self.with_ledger(|ledger| ledger.end_conversation(&self.caller))).await;
        self.take_link(Link::LatestTask);
        conversations::prune(&self.host().places);
    }

    /// Tells the reviewers of grants that have ended.
    async fn announce(&self, ended: Option<Vec<Grant>>) {
        if let Some(ended) = ended.filter(|ended| !ended.is_empty())
            && let Err(refusal) = self.broker.revoke(ended).await
        {
            tracing::warn!("{}", refusal.cause);
        }
    }

    /// Notes the task and the call of a command that the agent knows by this id from now on.
    pub fn note_background_command(&self, id: &str, call: &str) {
        self.set_link(Link::CallOf(id), call);
        self.set_link(Link::TaskOf(id), self.caller.task.as_deref().unwrap_or_default());
    }

    pub fn take_background_command(&self, id: &str) -> Option<String> {
        self.take_link(Link::CallOf(id))
    }

    /// Passes an event on to the recording of commands. It gives the alarms for the model, but only at a command's end,
    /// a write or a prompt.
    pub async fn record(&self, event: commands::Event) -> Vec<String> {
        self.broker.hear(self.caller.clone(), event).await
    }

    /// So that an undo of the task does not claim to be whole. That takes all of the agent's config, so a set-up
    /// that passes is not checked again in the task.
    pub fn note_if_commands_go_unrecorded(&self) {
        // Today's hooks and plugin set this.
        if std::env::var_os("WRITEGATE_SET_UP").is_some() || self.link(Link::CheckedTask) == self.caller.task {
            return;
        }
        if setup::is_older_set_up(&self.host().places, self.adapter.agent, &self.caller.scope.base) {
            commands::note_not_recorded(self.host(), &self.caller);
        } else if let Some(task) = &self.caller.task {
            self.set_link(Link::CheckedTask, task);
        }
    }

    /// The person's comments and undos, which are given once. A sub-agent would take them with it when it ends.
    pub fn take_feedback(&self) -> Option<String> {
        if self.event.sub_agent.is_some() || self.is_ledger_broken.get() {
            return None;
        }
        let is_frequent = matches!(self.event.moment, Moment::Command { .. } | Moment::OwnTool);
        if is_frequent && !FeedbackMark::of(&self.host().places.state, &self.caller.id).is_set() {
            return None;
        }
        self.broker.take_feedback(&self.caller)
    }

    /// The reply that tells the model these things, and any feedback.
    pub fn tell(&self, news: Vec<String>) -> Reply {
        let mut parts = Vec::from_iter((!news.is_empty()).then(|| format!("writegate: {}", news.join("\n"))));
        parts.extend(self.take_feedback());
        if parts.is_empty() { Reply::Pass } else { Reply::Tell(parts.join("\n")) }
    }

    fn link(&self, link: Link) -> Option<String> {
        Links::of(&self.host().places, &self.caller.id).get(link)
    }

    fn take_link(&self, link: Link) -> Option<String> {
        self.link(link).inspect(|_| self.change_link(link, None))
    }

    fn set_link(&self, link: Link, value: &str) {
        self.change_link(link, Some(value));
    }

    fn change_link(&self, link: Link, value: Option<&str>) {
        if let Err(error) = Links::of(&self.host().places, &self.caller.id).set(link, value) {
            tracing::warn!("could not note this conversation's task: {error}");
        }
    }

    fn with_ledger<T>(&self, work: impl FnOnce(&Ledger) -> Result<T, ledger::Error>) -> Option<T> {
        if self.is_ledger_broken.get() {
            return None;
        }
        let done = self.host().ledger().and_then(|ledger| work(&ledger).map_err(Refusal::from));
        // A busy history would make the agent wait again for each of the other steps.
        self.is_ledger_broken.set(done.is_err());
        done.inspect_err(|refusal| tracing::warn!("{}", refusal.cause)).ok()
    }
}
