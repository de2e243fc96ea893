//! Works out every change to an agent's files without making any, then makes them all.

use std::path::{Path, PathBuf};

use super::agents::{Agent, Scope, Target};
use super::file::ConfigFile;
use super::machine::Machine;
use super::part::{self, Part};
use super::receipt::{self, Receipt, Receipts};
use super::{Error, json};

#[derive(Debug)]
pub struct Plan<'a> {
    machine: &'a Machine,
    key: String,
    /// In an order that never leaves the agent with no way to write.
    pub changes: Vec<Change>,
    /// As they will be once the changes are made.
    receipts: Receipts,
    /// After a removal, files that still turn off the agent's own write tools.
    pub switches_left: Vec<PathBuf>,
    /// A file in the repository that gets this machine's path to writegate.
    pub shared_file: Option<PathBuf>,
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
        for (index, target) in agent.targets(scope, machine).iter().enumerate() {
            let file = choose(target)?;
            // With the server gone, an old receipt no longer says whose the other settings are.
            if index == 0 && !file.with_text(|text| target.parts[0].is_in(text))? {
                plan.receipts.clear();
            }
            let is_first = !plan.receipts.contains_key(&name(&file));
            let receipt = plan.receipts.entry(name(&file)).or_default();
            let original = if is_first { Some(file.text().to_owned()) } else { receipt.original(file.text()) };
            let mut new = file.with_text(|text| {
                target.parts.iter().try_fold(text.to_owned(), |text, part| part.add(&text, &machine.launch, receipt))
            })?;
            if !new.ends_with('\n') && file.text().is_empty() {
                new.push('\n');
            }
            if new == file.text() {
                continue;
            }
            match original {
                // A server that was there before is removed all the same.
                Some(original) if !matches!(target.parts[0].entry(&original), Ok(Some(_))) => {
                    receipt.remember(&original, &new);
                }
                _ => receipt.forget_original(),
            }
            receipt.created = file.outermost_missing().or(receipt.created.take());
            if index == 0 && machine.holds(&file.path) && machine.repository().is_some() {
                plan.shared_file = Some(file.path.clone());
            }
            plan.push(file, New::Text(new))?;
        }
        Ok(plan)
    }

    pub fn remove(agent: Agent, scope: Scope, machine: &'a Machine) -> Result<Self, Error> {
        let mut plan = Self::empty(agent, scope, machine)?;
        let receipts = std::mem::take(&mut plan.receipts);
        let no_receipt = Receipt::default();
        for target in agent.targets(scope, machine).iter().rev() {
            for file in existing(&target.files)? {
                let receipt = receipts.get(&name(&file)).unwrap_or(&no_receipt);
                let new = file.with_text(|text| part::remove(&target.parts, text, receipt))?;
                let new = receipt.original(file.text()).unwrap_or(new);
                let is_left =
                    |part: &Part| part.is_switch() && part.is_in(&new) == Ok(true) && part.is_in("") == Ok(false);
                if target.parts.iter().any(is_left) {
                    plan.switches_left.push(file.path.clone());
                }
                match receipt.created.clone() {
                    Some(created) if json::is_bare(&new) => plan.push(file, New::Deleted { created })?,
                    _ if new != file.text() => plan.push(file, New::Text(new))?,
                    _ => {}
                }
            }
        }
        Ok(plan)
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
        let key = agent.receipt_key(scope, machine);
        let receipts = receipt::load(&machine.places, &key)?;
        Ok(Self { machine, key, changes: Vec::new(), receipts, switches_left: Vec::new(), shared_file: None })
    }

    fn push(&mut self, file: ConfigFile, new: New) -> Result<(), Error> {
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

/// The file that already has the target's first part, else the one with the last word, else a new one.
pub(super) fn choose(target: &Target) -> Result<ConfigFile, Error> {
    let files = existing(&target.files)?;
    let has_part = |file: &&ConfigFile| target.parts[0].is_in(file.text()) == Ok(true);
    files.iter().find(has_part).or(files.first()).cloned().map_or_else(|| ConfigFile::read(&target.new_file), Ok)
}

pub(super) fn existing(paths: &[PathBuf]) -> Result<Vec<ConfigFile>, Error> {
    paths.iter().filter(|path| path.exists()).map(|path| ConfigFile::read(path)).collect()
}

fn name(file: &ConfigFile) -> String {
    file.path.to_string_lossy().into_owned()
}
