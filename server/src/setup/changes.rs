//! Changes to an agent's files: worked out without making any, and then made together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::file::ConfigFile;
use super::machine::Machine;
use super::part::{self, Part, Retired};
use super::receipt::{self, Receipt, Receipts};
use super::targets::Target;
use super::{json, program};

#[derive(Debug)]
pub struct Changes<'a> {
    machine: &'a Machine,
    /// In the order in which they are made. A file is there once, however many steps change it.
    all: Vec<Change>,
    /// By set-up, as they will be afterwards.
    pub(super) receipts: BTreeMap<String, Receipts>,
    /// The file of all agents' receipts. It is checked again before the write, since another set-up may have changed
    /// it.
    receipts_file: ConfigFile,
    /// Where this program is to be copied for the agent.
    pub new_copy: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Change {
    pub file: ConfigFile,
    text: String,
    /// Set if the file is to be deleted. Its folders up to this one are deleted too, if they are empty.
    deleted_up_to: Option<PathBuf>,
    /// Whether the text still turns off the agent's own write tools.
    is_switched: bool,
}

/// What becomes of a rule that turns off the agent's write tools, if no receipt says who added it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Denials {
    Keep,
    /// Version 0.1 made this set-up, so it added the rule.
    Remove,
}

impl<'a> Changes<'a> {
    pub fn new(machine: &'a Machine) -> Result<Self, Error> {
        let receipts_file = ConfigFile::read(&receipt::path(&machine.places))?;
        let receipts = receipt::load(&receipts_file)?;
        Ok(Self { machine, all: Vec::new(), receipts, receipts_file, new_copy: None })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Change> {
        self.all.iter().filter(|change| change.old_text() != change.new_text())
    }

    /// Files that still turn off the agent's own write tools.
    pub fn switches_left(&self) -> impl Iterator<Item = &Path> {
        self.all.iter().filter(|change| change.is_switched).map(Change::path)
    }

    pub fn has_receipt(&self, key: &str, targets: &[Target]) -> bool {
        let mut files = targets.iter().flat_map(|target| &target.files);
        self.receipts.get(key).is_some_and(|receipts| files.any(|file| receipts.contains_key(&name(file))))
    }

    /// Adds each target's parts, for the set-up that `key` names.
    pub fn put(&mut self, key: &str, targets: &[Target]) -> Result<(), Error> {
        for target in targets {
            let change = change_to(&mut self.all, target.choose()?);
            let receipts = self.receipts.entry(key.to_owned()).or_default();
            let (old, path) = (change.text.clone(), change.file.path.clone());
            // With the set-up gone from the file, an old receipt no longer says whose the other settings are.
            let receipt = receipts.remove(&name(&path)).filter(|_| target.is_in(&old));
            let starts_writegate =
                |part: &Part| matches!(part, Part::Server(_) | Part::Hooks(_)) && part.is_in(&old) == Ok(true);
            let original = match &receipt {
                Some(receipt) => receipt.original(&old),
                // A server or a hook that was there before is removed all the same.
                None => (!target.parts.iter().any(starts_writegate)).then(|| old.clone()),
            };
            let mut receipt = receipt.unwrap_or_default();
            for part in &target.parts {
                let added = part.add(&change.text, &self.machine.launch, &mut receipt);
                change.text = added.map_err(|problem| Error::unusable(&path, problem))?;
            }
            if old.is_empty() && !change.text.ends_with('\n') {
                change.text.push('\n');
            }
            if change.text != old {
                match original.filter(|_| !target.is_own_file()) {
                    Some(original) => receipt.remember(&original, &change.text),
                    None => receipt.exact = None,
                }
                receipt.created = change.deleted_up_to.take().or(change.file.outermost_missing()).or(receipt.created);
            }
            receipts.insert(name(&path), receipt);
            change.is_switched = target.retired.iter().any(|retired| retired.is_switch_in(&change.text) == Ok(true));
        }
        Ok(())
    }

    /// Takes each target's parts out, and whatever else its receipt records.
    pub fn take_out(&mut self, key: &str, targets: &[Target], denials: Denials) -> Result<(), Error> {
        for target in targets.iter().rev() {
            for path in &target.files {
                let receipt = self.receipts.get_mut(key).and_then(|receipts| receipts.remove(&name(path)));
                if path.exists() {
                    change_to(&mut self.all, ConfigFile::read(path)?).take_out(target, receipt.as_ref(), denials)?;
                }
            }
        }
        Ok(())
    }

    /// Takes back all else that a set-up's receipts record.
    pub fn take_out_rest(&mut self, key: &str) -> Result<(), Error> {
        let files = self.receipts.get(key).into_iter().flat_map(Receipts::keys).map(PathBuf::from).collect();
        self.take_out(key, &[Target { files, ..Target::default() }], Denials::Keep)
    }

    /// Makes the changes, unless a file is no longer as it was read.
    pub fn apply(&self) -> Result<(), Error> {
        let check_unchanged = || self.iter().try_for_each(|change| change.file.check_unchanged());
        self.receipts_file.check_unchanged()?;
        check_unchanged()?;
        let stage = |change: &Change| {
            let is_private = !self.machine.has_project() || !change.path().starts_with(self.machine.top());
            let staged = change.new_text().map(|text| change.file.stage(text, is_private));
            staged.transpose().map_err(|error| Error::unwritable(change.path(), error))
        };
        let staged = self.iter().map(stage).collect::<Result<Vec<_>, _>>()?;
        if let Some(copy) = &self.new_copy {
            program::make_copy(&self.machine.places).map_err(|error| Error::unwritable(copy, error))?;
        }

        // A receipt must exist for as long as any change that it records, so the old ones go last.
        let mut meanwhile = receipt::load(&ConfigFile::read(&self.receipts_file.path)?)?;
        for (key, receipts) in &self.receipts {
            meanwhile.entry(key.clone()).or_default().extend(receipts.clone());
        }
        receipt::save(&self.machine.places, meanwhile)?;
        check_unchanged()?;
        for (Change { file, deleted_up_to, .. }, staged) in self.iter().zip(staged) {
            let done = match staged {
                Some(staged) => staged.persist(&file.target).map(drop).map_err(Into::into),
                None => file.delete(deleted_up_to.as_ref().unwrap_or(&file.target)),
            };
            done.map_err(|error| Error::unwritable(&file.path, error))?;
        }
        receipt::save(&self.machine.places, self.receipts.clone())
    }
}

impl Change {
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The text now, if the file exists.
    pub fn old_text(&self) -> Option<&str> {
        self.file.bytes.is_some().then(|| self.file.text())
    }

    /// The text afterwards, unless the file is deleted.
    pub fn new_text(&self) -> Option<&str> {
        self.deleted_up_to.is_none().then_some(&self.text)
    }

    fn take_out(&mut self, target: &Target, receipt: Option<&Receipt>, denials: Denials) -> Result<(), Error> {
        let unusable = |problem| Error::unusable(&self.file.path, problem);
        let mut new = part::remove(&target.parts, &self.text, receipt).map_err(unusable)?;
        for retired in &target.retired {
            let is_ours = match retired {
                Retired::Policy | Retired::CodexServer => true,
                // With the hooks gone, this would let the agent write unasked.
                Retired::Allowed(_) => receipt.is_none() && target.parts[0].is_in(&self.text) == Ok(true),
                Retired::Denied(_) | Retired::DenyEdit => receipt.is_none() && denials == Denials::Remove,
            };
            if is_ours {
                new = retired.remove(&new).map_err(unusable)?;
            }
        }
        let original = receipt.and_then(|receipt| receipt.original(&self.text));
        self.text = original.filter(|_| !target.is_own_file()).unwrap_or(new);

        // A file that is left with nothing in it goes, if set-up made it.
        let created = receipt.and_then(|receipt| receipt.created.clone()).or(self.deleted_up_to.take());
        let created = created.or_else(|| target.is_own_file().then(|| self.file.target.clone()));
        self.deleted_up_to = created.filter(|_| json::is_bare(&self.text));

        let is_left = |part: &Part| matches!(part, Part::Denied(_)) && part.is_in(&self.text) == Ok(true);
        self.is_switched = target.parts.iter().any(is_left)
            || target.retired.iter().any(|retired| retired.is_switch_in(&self.text) == Ok(true));
        Ok(())
    }
}

/// The change that an earlier step has begun in this file, or else a new one.
fn change_to(all: &mut Vec<Change>, file: ConfigFile) -> &mut Change {
    match all.iter().position(|change| change.file.path == file.path) {
        Some(index) => &mut all[index],
        None => all.push_mut(Change { text: file.text().to_owned(), file, deleted_up_to: None, is_switched: false }),
    }
}

fn name(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
