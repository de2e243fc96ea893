//! Which changes a set-up, an upgrade or a removal takes.
//!
//! What gates the agent is added before anything is taken out, so that no step lets it write without review.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::agents::{Agent, Scope, Way};
use super::changes::{Changes, Denials};
use super::error::Error;
use super::hooks::Start;
use super::machine::Machine;
use super::projects::Projects;
use super::status::Installed;
use super::targets::{self, for_project, for_user};
use super::{earlier, obstacles, program};

#[derive(Debug)]
pub struct Plan<'a> {
    agent: Agent,
    machine: &'a Machine,
    pub changes: Changes<'a>,
    /// Codex's hooks in the project stay, since it trusts them and not yet the new ones.
    pub keeps_trusted_hooks: bool,
}

impl<'a> Plan<'a> {
    pub fn add(agent: Agent, scope: Scope, machine: &'a Machine) -> Result<Self, Error> {
        let mut plan = Self::empty(agent, scope, machine)?;
        let copy = program::copy_path(&machine.places);
        if copy == Path::new(&machine.launch.command) && !program::is_this_program(&copy) {
            plan.changes.new_copy = Some(copy);
        }
        let mut projects = plan.projects(scope)?;
        let is_new_here = !projects.covers(agent, machine);
        let before = projects.clone();
        match scope {
            Scope::User => projects.is_everywhere = true,
            Scope::Project => projects.add(agent, machine),
        }
        plan.remove_from_old_places(&before, &projects)?;
        if scope == Scope::User || agent.way() != Way::Mcp {
            let (key, targets) = (agent.to_string(), for_user(agent, &projects, machine));
            if agent.way() != Way::Mcp && Installed::read(&targets)?.is_server_alone() {
                plan.changes.take_out(&key, &targets, Denials::Remove)?;
            }
            plan.changes.put(&key, &targets)?;
        }
        if scope == Scope::Project {
            plan.changes.put(&project_key(agent, machine), &for_project(agent, machine))?;
            plan.upgrade_project(is_new_here)?;
        }
        Ok(plan)
    }

    pub fn remove(agent: Agent, scope: Scope, machine: &'a Machine) -> Result<Self, Error> {
        let mut plan = Self::empty(agent, scope, machine)?;
        let before = plan.projects(scope)?;
        let (key, mut projects) = (agent.to_string(), before.clone());
        if scope == Scope::Project {
            projects.remove(agent, machine);
            plan.remove_from_project(machine)?;
            plan.remove_from_old_places(&before, &projects)?;
            if projects != before && projects.is_empty() {
                plan.changes.take_out(&key, &for_user(agent, &projects, machine), Denials::Keep)?;
            } else if projects != before {
                plan.changes.put(&key, &[targets::list(agent, &projects, machine)])?;
            }
            return Ok(plan);
        }
        projects.is_everywhere = false;
        // Codex has nothing that is only for all projects, and its hooks must keep their places.
        if projects.is_empty() || before.is_everywhere && agent != Agent::Codex {
            plan.remove_from_user()?;
        }
        if !projects.is_empty() && before.is_everywhere {
            plan.changes.put(&key, &for_user(agent, &projects, machine))?;
        }
        Ok(plan)
    }

    /// Takes out every set-up of the agent on this machine.
    pub fn remove_all(agent: Agent, machine: &'a Machine) -> Result<Self, Error> {
        let mut plan = Self::empty(agent, Scope::User, machine)?;
        let here = machine.has_project().then(|| machine.folder.clone());
        for folder in plan.recorded_folders().into_iter().chain(Projects::read(agent, machine)?.folders).chain(here) {
            plan.remove_from_project(&machine.at(&folder))?;
        }
        plan.remove_from_user()?;
        Ok(plan)
    }

    fn empty(agent: Agent, scope: Scope, machine: &'a Machine) -> Result<Self, Error> {
        if scope == Scope::Project && !machine.has_project() {
            return Err(Error::NoProject(machine.folder.clone()));
        }
        if scope == Scope::Project && machine.project().to_str().is_none_or(|path| path.contains(['\n', '\r'])) {
            return Err(Error::unusable(machine.project(), "its path has a line break, or is not Unicode"));
        }
        Ok(Self { agent, machine, changes: Changes::new(machine)?, keeps_trusted_hooks: false })
    }

    /// The agent's list of projects. An earlier version's `--user` counts as all projects.
    fn projects(&self, scope: Scope) -> Result<Projects, Error> {
        let (agent, machine) = (self.agent, self.machine);
        if agent.way() == Way::Mcp {
            return Ok(Projects::default());
        }
        let mut projects = Projects::read(agent, machine)?;
        // A file that only `--user` edits need not be sound for a project's set-up.
        let has_receipts = self.changes.receipts.contains_key(&agent.to_string());
        let is_everywhere = scope == Scope::User || has_receipts && projects.is_empty();
        let installed = Installed::read(&for_user(agent, &Projects { is_everywhere, folders: Vec::new() }, machine))?;
        projects.is_everywhere |=
            matches!(installed.gate, Some((_, Start::Direct(_)))) || has_receipts && installed.is_server_alone();
        Ok(projects)
    }

    fn remove_from_user(&mut self) -> Result<(), Error> {
        let everywhere = Projects { is_everywhere: true, folders: Vec::new() };
        self.changes.take_out(&self.agent.to_string(), &for_user(self.agent, &everywhere, self.machine), Denials::Keep)
    }

    /// Takes out what earlier versions put in the project. Their lines in `.git/info/exclude` stay, since the
    /// agent may have put other settings in those files by now.
    fn upgrade_project(&mut self, is_new_here: bool) -> Result<(), Error> {
        let agent = self.agent;
        for place in self.earlier_places(self.machine) {
            let (key, mut targets) = (key(agent, &place.folder), earlier::targets(agent, &place));
            // Claude's server is in the user's file, where it is for this version too.
            let own = if agent == Agent::Claude && is_new_here { for_project(agent, &place) } else { Vec::new() };
            let has_own_server = place.folder == place.project() && Installed::read(&own)?.server.is_some();
            if !(has_own_server || earlier::has_trace(&targets) || self.changes.has_receipt(&key, &targets)) {
                continue;
            }
            let installed = Installed::read(&targets)?;
            if agent == Agent::Codex && self.needs_trusted_hooks(&installed) {
                self.keeps_trusted_hooks = true;
                targets.clear();
            }
            let is_version_0_1 = installed.gate.is_none() && (has_own_server || installed.server.is_some());
            self.changes.take_out(&key, &targets, if is_version_0_1 { Denials::Remove } else { Denials::Keep })?;
        }
        Ok(())
    }

    fn needs_trusted_hooks(&self, earlier: &Installed) -> bool {
        let new_hooks = self.machine.user_folder(Agent::Codex).join("hooks.json");
        let is_trusted = |file: &Path| obstacles::codex_trust(file, self.machine).first() == Some(&true);
        let will_be_trusted = is_trusted(&new_hooks) && self.changes.iter().all(|change| change.path() != new_hooks);
        !will_be_trusted && earlier.gate.as_ref().is_some_and(|(file, _)| is_trusted(file))
    }

    fn remove_from_project(&mut self, machine: &Machine) -> Result<(), Error> {
        let agent = self.agent;
        self.changes.take_out(&project_key(agent, machine), &for_project(agent, machine), Denials::Keep)?;
        for place in self.earlier_places(machine).into_iter().filter(|_| agent != Agent::Roo) {
            let (key, targets) = (key(agent, &place.folder), earlier::targets(agent, &place));
            if earlier::has_trace(&targets) || self.changes.has_receipt(&key, &targets) {
                self.changes.take_out(&key, &targets, Denials::Keep)?;
            }
            self.changes.take_out_rest(&key)?;
        }
        Ok(())
    }

    /// Takes out what was set up for a repository under the path that it has been moved from.
    fn remove_from_old_places(&mut self, before: &Projects, after: &Projects) -> Result<(), Error> {
        for folder in before.folders.iter().filter(|folder| !after.folders.contains(folder) && !folder.exists()) {
            self.remove_from_project(&self.machine.at(folder))?;
        }
        Ok(())
    }

    /// Where in the project an earlier version may have been set up.
    fn earlier_places(&self, machine: &Machine) -> Vec<Machine> {
        let mut folders: BTreeSet<_> = machine.enclosing().map(Path::to_owned).collect();
        folders.retain(|folder| folder.starts_with(machine.top()));
        folders.insert(machine.project().to_owned());
        folders.extend(self.recorded_folders().into_iter().filter(|folder| machine.is_same_project(folder)));
        folders.iter().map(|folder| machine.at(folder)).collect()
    }

    fn recorded_folders(&self) -> Vec<PathBuf> {
        let prefix = key(self.agent, Path::new(""));
        self.changes.receipts.keys().filter_map(|key| key.strip_prefix(&prefix)).map(PathBuf::from).collect()
    }
}

/// Names a project's set-up among all those on this machine.
fn project_key(agent: Agent, machine: &Machine) -> String {
    key(agent, if agent == Agent::Roo { &machine.folder } else { machine.project() })
}

fn key(agent: Agent, folder: &Path) -> String {
    format!("{agent} in {}", folder.display())
}
