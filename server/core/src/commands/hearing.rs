//! Acts on one event in one workspace folder, under its write lock.
//!
//! The entry is saved before the stamps, and the stamps before the command is closed. So after a kill at any point,
//! the next look finds what is missing, and takes what is there for a write in the ledger.

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use writegate_text::outcome::Operation;
use writegate_text::text::headline;

use super::entries::Recording;
use super::owner::{Certainty, Ending, Owner};
use super::saves::Saves;
use super::watch::{Command, Coverage, JustWritten, Phase, UNHEARD_COUNTS_FOR, Untold, Watch};
use super::{Event, Heard, RUN_VARIABLE, findings, formatted};
use crate::change::{Caller, NotKept, Place};
use crate::host::Host;
use crate::ledger::{self, Entry, WriteLock, WrittenFile};
use crate::look::{self, Stale, Workspace};
use crate::places::Places;
use crate::{git, report};

/// The longest that a command is held up by another process's look or write.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Hearing<'a> {
    host: &'a Host,
    watch: Watch,
    heard: &'a mut Heard,
    /// `None` for a look that no agent has called for.
    news: Option<(&'a Caller, &'a Event)>,
    now: i64,
}

pub fn lock(places: &Places, root: &Path, timeout: Duration) -> Result<WriteLock, ledger::Error> {
    WriteLock::acquire(places, vec![root.to_owned()], timeout)
}

impl<'a> Hearing<'a> {
    pub fn run(host: &'a Host, root: &Path, news: Option<(&'a Caller, &'a Event)>, heard: &'a mut Heard) {
        let result =
            lock(&host.places, root, host.peer_timeout.min(LOCK_TIMEOUT)).map_err(Box::from).and_then(|_lock| {
                Hearing { host, watch: Watch::of(&host.places, root), heard, news, now: look::now() }.act()
            });
        if let Err(error) = result {
            tracing::warn!("could not record a command's changes in {}: {error}", root.display());
            // Any other event leaves its command open, for the next look.
            if let Some((caller, Event::Started { command, .. })) = news {
                heard.entries.extend(record_gap(host, root, caller, &text_of(command), NotKept::LookFailed));
            }
        }
    }

    fn act(mut self) -> Result<(), Box<dyn Error>> {
        let (open, ending) = (self.watch.commands.len(), self.ending());
        let is_starting = self.begin_command()?;
        if let Err(error) = self.check_written_files() {
            tracing::warn!("could not check the files that the agent has written: {error}");
        }
        let mut has_looked = true;
        if is_starting || ending.is_some() || self.watch.commands.iter().any(Command::counts) {
            match self.look(open, ending) {
                Ok(()) => self.watch.commands[open..].iter_mut().for_each(|new| new.coverage = Coverage::Whole),
                Err(error) => {
                    tracing::warn!("could not look at {}: {error}", self.watch.root.display());
                    // What happened since the last look may yet be found, but no longer told apart.
                    self.watch.commands.iter_mut().filter(|it| it.counts()).for_each(Command::note_gap);
                    has_looked = false;
                }
            }
        }
        self.record_gaps();
        self.move_on(ending, has_looked)?;
        if !self.watch.is_active() {
            Saves::of(&self.host.places, &self.watch.root).clear();
        }
        Ok(self.watch.save(&self.host.places, self.now)?)
    }

    fn ending(&self) -> Option<Ending> {
        let (caller, event) = self.news?;
        let (Event::Ended { call } | Event::RunsOn { call } | Event::Settled { call }) = event else { return None };
        let is_heard = matches!(event, Event::Ended { .. });
        let is_meant =
            |it: &Command| it.caller.id == caller.id && it.call == *call && (is_heard || it.phase == Phase::Running);
        let meant = self.watch.commands.iter().enumerate().filter(|(_, command)| is_meant(command));
        let (command, _) = meant.max_by_key(|(_, command)| (command.phase == Phase::Running, command.counts()))?;
        Some(Ending { command, is_heard })
    }

    /// It is stored with a gap until its first look is done, in case this process is killed.
    fn begin_command(&mut self) -> std::io::Result<bool> {
        let Some((caller, Event::Started { call, command })) = self.news else { return Ok(false) };
        self.watch.commands.push(Command {
            caller: caller.clone(),
            call: call.clone(),
            text: text_of(command),
            within: std::env::var(RUN_VARIABLE).ok(),
            started: self.now,
            last_heard: self.now,
            phase: Phase::Running,
            coverage: Coverage::Gap,
            provisional: Vec::new(),
        });
        self.watch.store(&self.host.places).map(|()| true)
    }

    fn check_written_files(&mut self) -> Result<(), Box<dyn Error>> {
        let (all, now, news) = (self.watch.written.clone(), self.now, self.news);
        let is_next_hook = |written: &JustWritten| news.is_some_and(|(caller, _)| caller.id == written.caller.id);
        self.watch.written.retain(|it| !is_next_hook(it) && now <= it.time + formatted::FORMATTED_WITHIN);
        // This hearing may record changes to the files that stay, and the next has to start from those.
        self.watch.written.iter_mut().flat_map(|it| &mut it.files).for_each(WrittenFile::forget_state);
        for written in all {
            let findings = formatted::find(self.host, &*self.host.config()?, &self.watch.root, &written)?;
            let (caller, command) = (&written.caller, formatted::COMMAND);
            let saved = Recording { caller, command, time: now, findings, folders: Vec::new() }.save(self.host)?;
            saved.into_iter().for_each(|(entry, _)| self.add(entry));
        }
        Ok(())
    }

    /// The first `open` commands of the watch were there at the last look.
    fn look(&mut self, open: usize, ending: Option<Ending>) -> Result<(), Box<dyn Error>> {
        let Some(stale) = Stale::check(&self.host.places, &self.watch.root)? else { return Ok(()) };
        let (host, config, watch) = (self.host, self.host.config()?, self.watch.clone());
        let owner = Owner::choose(&host.places, &watch, open, self.news.map(|(caller, _)| caller), ending);
        let Some(command) = owner.as_ref().map(|owner| owner.command).or(watch.commands.last()) else { return Ok(()) };
        let workspace = Workspace { host, config: &config, scope: &command.caller.scope, root: &watch.root };
        let look = workspace.look(stale, owner.as_ref().map(|owner| owner.command.started))?;
        match (&owner, look.since) {
            (None, _) => {}
            (Some(owner), None) => self.watch.commands[owner.number].note_gap(),
            (Some(owner), Some(since)) => {
                if command.phase == Phase::Running {
                    git::note_agents_commits(&host.places, &look.repositories.new_commits())?;
                }
                let findings = match look.differences.is_empty() {
                    true => Vec::new(),
                    false => findings::find(&look, since, owner, &*host.ledger()?)?,
                };
                let (caller, time) = (&command.caller, look.time());
                let mut recording = Recording { caller, command: &command.text, time, findings, folders: Vec::new() };
                recording.add_folders(&look, owner);
                for (entry, certainty) in recording.save(host)? {
                    if certainty == Certainty::Provisional {
                        self.watch.commands[owner.number].provisional.push(entry.record.id().clone());
                    }
                    self.add(entry);
                }
            }
        }
        Ok(look.save()?)
    }

    fn add(&mut self, entry: Entry) {
        let (caller_id, time) = (&entry.record.origin.caller.id, self.now);
        let untold = |sentence| Untold { caller_id: caller_id.clone(), sentence, time };
        self.watch.untold.extend(report::alarms_for_model(&entry).into_iter().map(untold));
        self.heard.entries.push(entry);
    }

    fn record_gaps(&mut self) {
        for command in self.watch.commands.iter_mut().filter(|command| command.coverage == Coverage::Gap) {
            if let Some(entry) =
                record_gap(self.host, &self.watch.root, &command.caller, &command.text, NotKept::LookFailed)
            {
                command.coverage = Coverage::RecordedGap;
                self.heard.entries.push(entry);
            }
        }
    }

    /// Brings the watch up to date with the event.
    fn move_on(&mut self, ending: Option<Ending>, has_looked: bool) -> Result<(), Box<dyn Error>> {
        let event = self.news.map(|(_, event)| event);
        match ending {
            // If the look has failed, a later one may still find its changes.
            Some(ending) if !has_looked || matches!(event, Some(Event::RunsOn { .. })) => {
                self.watch.commands[ending.command].phase = Phase::Background;
            }
            Some(ending) => {
                let command = self.watch.commands.remove(ending.command);
                if ending.is_heard && command.phase == Phase::Running && !command.provisional.is_empty() {
                    self.host.ledger()?.make_sure(&command.provisional)?;
                    self.heard.confirmed.push(self.watch.root.clone());
                }
            }
            None => {}
        }
        for command in &mut self.watch.commands {
            let is_own = self.news.is_some_and(|(caller, _)| caller.id == command.caller.id);
            let is_over = is_own && matches!(event, Some(Event::Prompt | Event::ConversationEnded));
            if is_over || self.now > command.last_heard + UNHEARD_COUNTS_FOR {
                command.phase = Phase::Lapsed;
            } else if is_own && command.counts() {
                command.last_heard = self.now;
            }
        }

        let Some((caller, event)) = self.news else { return Ok(()) };
        if let Event::Wrote { files } = event {
            let files: Vec<_> = files.iter().filter(|file| file.path.starts_with(&self.watch.root)).cloned().collect();
            let is_any = !files.is_empty();
            self.watch.written.extend(is_any.then(|| JustWritten { caller: caller.clone(), files, time: self.now }));
        }
        if event.can_tell_the_model() {
            let own = self.watch.untold.extract_if(.., |untold| untold.caller_id == caller.id);
            self.heard.alarms.extend(own.map(|untold| untold.sentence));
        }
        Ok(())
    }
}

impl Event {
    /// The reply to any other hook does not reach every agent's model.
    fn can_tell_the_model(&self) -> bool {
        matches!(self, Self::Ended { .. } | Self::RunsOn { .. } | Self::Prompt | Self::Wrote { .. })
    }
}

fn text_of(command: &str) -> String {
    headline(command).unwrap_or_else(|| "a command".to_owned())
}

/// Adds an entry which says that changes may be missing from the task.
pub fn record_gap(host: &Host, root: &Path, caller: &Caller, command: &str, reason: NotKept) -> Option<Entry> {
    let place = Place { path: root.to_owned(), name: findings::whole_name(root) };
    let findings = vec![findings::only_named(place, Operation::Modified, reason, Certainty::Sure)];
    let saved = Recording { caller, command, time: look::now(), findings, folders: Vec::new() }.save(host);
    saved.inspect_err(|refusal| tracing::warn!("{}", refusal.cause)).ok()?.pop().map(|(entry, _)| entry)
}
