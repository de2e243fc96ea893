//! Works out every change to an agent's files without making any, then makes them all.

use std::path::{Path, PathBuf};

use super::agents::{Agent, Scope};
use super::error::Error;
use super::file::ConfigFile;
use super::machine::Machine;
use super::part::{self, Part};
use super::receipt::{self, Receipt, Receipts};
use super::status::Installed;
use super::targets::{Target, receipt_key, targets};
use super::{json, program};

#[derive(Debug)]
pub struct Plan<'a> {
    machine: &'a Machine,
    key: String,
    /// In an order that never lets the agent's own tools write without the gate.
    pub changes: Vec<Change>,
    /// As they will be once the changes are made.
    receipts: Receipts,
    /// Files that still turn off the agent's own write tools.
    pub switches_left: Vec<PathBuf>,
    /// Files in the repository that get this machine's path to writegate.
    pub shared_files: Vec<PathBuf>,
    /// Where this program is to be copied for the agent.
    pub new_copy: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Change {
    file: ConfigFile,
    new: New,
}

#[derive(Debug)]
enum New {
    Text(String),
    /// The file goes, with the empty folders that were made for it.
    Deleted {
        created: PathBuf,
    },
}

impl<'a> Plan<'a> {
    pub fn add(agent: Agent, scope: Scope, machine: &'a Machine) -> Result<Self, Error> {
        let mut plan = Self::empty(agent, scope, machine)?;
        let targets = targets(agent, scope, machine);
        let installed = Installed::read(&targets)?;
        // With the set-up gone, an old receipt no longer says whose the other settings are.
        if installed.gate.is_none() && installed.server.is_none() {
            plan.receipts.clear();
        }
        let is_upgrade = installed.gate.is_none() && installed.server.is_some();
        for target in &targets {
            plan.add_to(target, is_upgrade)?;
        }
        let copy = program::copy_path(&machine.places);
        if copy == Path::new(&machine.launch.command) && !program::is_this_program(&copy) {
            plan.new_copy = Some(copy);
        }
        Ok(plan)
    }

    fn add_to(&mut self, target: &Target, is_upgrade: bool) -> Result<(), Error> {
        let file = target.choose()?;
        let mut receipt = self.receipts.remove(&name(&file));
        let original = match &receipt {
            Some(receipt) => receipt.original(file.text()),
            None => Some(file.text().to_owned()),
        };
        let mut new = file.text().to_owned();
        for retired in &target.retired {
            // After the upgrade, any denial is the person's.
            if is_upgrade || retired.is_plainly_ours() {
                new = retired.remove(&new, receipt.as_mut()).map_err(|problem| Error::unusable(&file.path, problem))?;
            }
        }
        let mut receipt = receipt.unwrap_or_default();
        for part in &target.parts {
            let added = part.add(&new, &self.machine.launch, &mut receipt);
            new = added.map_err(|problem| Error::unusable(&file.path, problem))?;
        }
        if !target.parts.is_empty() && !new.ends_with('\n') && file.text().is_empty() {
            new.push('\n');
        }
        if target.retired.iter().any(|retired| retired.is_switch_in(&new) == Ok(true)) {
            self.switches_left.push(file.path.clone());
        }

        let name = name(&file);
        if new != file.text() {
            match original {
                // A server or a hook that was there before is removed all the same.
                Some(original) if !starts_writegate(target, &original) => receipt.remember(&original, &new),
                _ => receipt.forget_original(),
            }
            receipt.created = file.outermost_missing().or(receipt.created.take());
            if self.is_shared(target, &file) {
                self.shared_files.push(file.path.clone());
            }
            self.push_text(file, new, &receipt)?;
        }
        self.receipts.insert(name, receipt);
        Ok(())
    }

    pub fn remove(agent: Agent, scope: Scope, machine: &'a Machine) -> Result<Self, Error> {
        let mut plan = Self::empty(agent, scope, machine)?;
        let receipts = std::mem::take(&mut plan.receipts);
        for target in targets(agent, scope, machine).iter().rev() {
            for file in ConfigFile::read_existing(&target.files)? {
                plan.remove_from(target, receipts.get(&name(&file)), file)?;
            }
        }
        Ok(plan)
    }

    fn remove_from(&mut self, target: &Target, receipt: Option<&Receipt>, file: ConfigFile) -> Result<(), Error> {
        let mut new = file.with_text(|text| part::remove(&target.parts, text, receipt))?;
        for retired in target.retired.iter().filter(|retired| retired.is_plainly_ours()) {
            new = retired.remove(&new, None).map_err(|problem| Error::unusable(&file.path, problem))?;
        }
        let new = receipt.and_then(|receipt| receipt.original(file.text())).unwrap_or(new);
        let is_left = |part: &Part| matches!(part, Part::Denied { .. }) && part.is_in(&new) == Ok(true);
        if target.parts.iter().any(is_left) || target.retired.iter().any(|it| it.is_switch_in(&new) == Ok(true)) {
            self.switches_left.push(file.path.clone());
        }
        self.push_text(file, new, receipt.unwrap_or(&Receipt::default()))
    }

    /// Whether git may pick the file up, with this machine's path to writegate in it.
    fn is_shared(&self, target: &Target, file: &ConfigFile) -> bool {
        let names_program = |part: &Part| matches!(part, Part::Server(_) | Part::Hooks(Agent::Codex));
        target.parts.iter().any(names_program) && self.machine.holds(&file.path) && self.machine.repository().is_some()
    }

    /// Makes the changes, unless a file is no longer as it was read.
    pub fn apply(&self) -> Result<(), Error> {
        let check = || self.changes.iter().try_for_each(|change| change.file.check_unchanged());
        check()?;
        let stage = |Change { file, new }: &Change| match new {
            New::Text(text) => {
                let is_private = !self.machine.holds(&file.path);
                file.stage(text, is_private).map(Some).map_err(|error| Error::unwritable(&file.path, error))
            }
            New::Deleted { .. } => Ok(None),
        };
        let staged = self.changes.iter().map(stage).collect::<Result<Vec<_>, _>>()?;

        if let Some(copy) = &self.new_copy {
            program::make_copy(&self.machine.places).map_err(|error| Error::unwritable(copy, error))?;
        }

        // A receipt must exist for as long as any change that it records.
        let save_receipts = || receipt::save(&self.machine.places, &self.key, &self.receipts);
        let is_removal = self.receipts.is_empty();
        if !is_removal {
            save_receipts()?;
        }
        check()?;
        for (Change { file, new }, staged) in self.changes.iter().zip(staged) {
            let done = match new {
                New::Deleted { created } => file.delete(created),
                New::Text(_) => {
                    staged.into_iter().try_for_each(|staged| staged.persist(&file.target).map(drop).map_err(Into::into))
                }
            };
            done.map_err(|error| Error::unwritable(&file.path, error))?;
        }
        if is_removal { save_receipts() } else { Ok(()) }
    }

    fn empty(agent: Agent, scope: Scope, machine: &'a Machine) -> Result<Self, Error> {
        if scope == Scope::Project && !machine.has_project() {
            return Err(Error::NoProject(machine.project.clone()));
        }
        let key = receipt_key(agent, scope, machine);
        let receipts = receipt::load(&machine.places, &key)?;
        let (changes, switches_left, shared_files) = Default::default();
        Ok(Self { machine, key, changes, receipts, switches_left, shared_files, new_copy: None })
    }

    /// A file that is left with nothing in it goes, if set-up made it or it has writegate's name.
    fn push_text(&mut self, file: ConfigFile, text: String, receipt: &Receipt) -> Result<(), Error> {
        let is_own = file.path.file_stem().is_some_and(|stem| stem == "writegate") && text != file.text();
        let new = match receipt.created.clone().or_else(|| is_own.then(|| file.target.clone())) {
            Some(created) if file.exists() && json::is_bare(&text) => New::Deleted { created },
            _ if text != file.text() => New::Text(text),
            _ => return Ok(()),
        };
        file.check_writable()?;
        self.changes.push(Change { file, new });
        Ok(())
    }
}

impl Change {
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The file that changes, if `path` is a link to it.
    pub fn link_target(&self) -> Option<&Path> {
        (self.file.target != self.file.path).then_some(&self.file.target)
    }

    /// The text now, if the file exists.
    pub fn old_text(&self) -> Option<&str> {
        self.file.exists().then(|| self.file.text())
    }

    /// The text afterwards, unless the file is deleted.
    pub fn new_text(&self) -> Option<&str> {
        match &self.new {
            New::Text(text) => Some(text),
            New::Deleted { .. } => None,
        }
    }
}

fn starts_writegate(target: &Target, text: &str) -> bool {
    let has_entry = |entry: Result<Option<_>, _>| matches!(entry, Ok(Some(_)));
    target.parts.iter().any(|part| has_entry(part.entry(text)) || matches!(part.program(text), Ok(Some(_))))
        || target.retired.iter().any(|retired| {
            has_entry(retired.entry(text)) || retired.is_plainly_ours() && retired.is_switch_in(text) == Ok(true)
        })
}

fn name(file: &ConfigFile) -> String {
    file.path.to_string_lossy().into_owned()
}
