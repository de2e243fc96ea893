//! Reads back how an agent is set up for a folder, from the files that it reads there, and finds what keeps that
//! from working.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;
use writegate_core::places::Places;

use super::agents::{Agent, Scope, Way};
use super::error::{Error, Finding};
use super::hooks::{self, Start};
use super::json::Json;
use super::last_call::last_call;
use super::machine::{Launch, Machine, PASSED_ON};
use super::obstacles::{codex_distrust, obstacles};
use super::part::{Part, Retired};
use super::program::is_this_program;
use super::projects::Projects;
use super::receipt::Receipt;
use super::server::{self, ServerEntry};
use super::targets::{Target, for_project, for_user};
use super::{codex, earlier, launcher};

/// One set-up of an agent.
#[derive(Debug, Serialize)]
pub struct Registration {
    pub agent: Agent,
    pub scope: Scope,
    /// An agent that version 0.1 set up has `Mcp`.
    pub way: Way,
    pub file: PathBuf,
    pub command: String,
    pub own_writes_off: bool,
    /// Whether its own write tools go through writegate.
    pub own_writes_gated: bool,
    /// Whether its own tools write nothing when writegate is missing or crashes.
    pub fails_closed: bool,
    pub records_commands: bool,
    /// When its hook or plugin last called from this checkout.
    pub last_call: Option<Timestamp>,
}

/// What an agent's files hold of a set-up, each with its file.
#[derive(Default)]
pub(super) struct Installed {
    pub gate: Option<(PathBuf, Start)>,
    pub server: Option<(PathBuf, ServerEntry)>,
    /// The program that the script or the plugin starts.
    program: Option<String>,
    /// The file that denies all edits unless the plugin loads.
    denial: Option<PathBuf>,
    /// Whether the agent's own write tools are turned off.
    is_switched: bool,
}

impl Installed {
    pub fn read(targets: &[Target]) -> Result<Self, Error> {
        let mut installed = Self::default();
        for target in targets {
            let file = target.choose()?;
            installed
                .look_at(target, &file.path, file.text())
                .map_err(|problem| Error::unusable(&file.path, problem))?;
        }
        Ok(installed)
    }

    /// Version 0.1 set an agent up with the server alone.
    pub fn is_server_alone(&self) -> bool {
        self.gate.is_none() && self.server.is_some()
    }

    fn look_at(&mut self, target: &Target, path: &Path, text: &str) -> Result<(), String> {
        let (mut gate, mut entry) = (None, None);
        for part in &target.parts {
            match part {
                Part::Server(server) => entry = server.entry(&Json::parse(text)?),
                Part::Hooks(_) => gate = hooks::find(&Json::parse(text)?).into_iter().next().map(|found| found.start),
                Part::OwnFile(_) => {
                    gate = match Json::parse(text) {
                        Ok(copilots) => copilots.get(&["hooks", "preToolUse", "0"]).as_ref().and_then(hooks::start_of),
                        Err(_) => launcher::plugin_start(text),
                    };
                    self.program = launcher::program(text).or(self.program.take());
                }
                Part::DenyWithoutPlugin if part.is_in(text)? => self.denial = Some(path.to_owned()),
                Part::Denied(_) => self.is_switched |= part.is_in(text)?,
                _ => {}
            }
        }
        for retired in &target.retired {
            self.is_switched |= retired.is_switch_in(text)?;
            if matches!(retired, Retired::CodexServer) {
                entry = codex::server_entry(text)?;
            }
        }
        self.gate = gate.map(|start| (path.to_owned(), start)).or(self.gate.take());
        self.server = entry.map(|entry| (path.to_owned(), entry)).or(self.server.take());
        Ok(())
    }
}

/// Whether the agent has only an older set-up, which reports no commands.
pub fn is_older_set_up(places: &Places, agent: Agent, folder: &Path) -> bool {
    let Ok(machine) = Machine::new(places.clone(), folder) else { return false };
    let found = registrations(agent, &machine, &mut Vec::new());
    found.iter().any(|it| it.way != Way::Mcp) && !found.iter().any(|it| it.records_commands)
}

/// The set-ups of the agent that hold in the machine's folder. Adds what is wrong to `findings`.
pub fn registrations(agent: Agent, machine: &Machine, findings: &mut Vec<Finding>) -> Vec<Registration> {
    let mut check = Check { agent, machine, found: Vec::new(), findings: Vec::new() };
    for outcome in [check.user_config(), check.project_files()] {
        let Err(error) = outcome else { continue };
        let problem = match error {
            Error::Unusable { file, problem } => format!("{} can't be used: {problem}.", machine.short(&file)),
            other => other.to_string(),
        };
        check.findings.push(Finding { problem, fix: format!("Correct it; {} reads it too.", agent.title()) });
    }
    for finding in check.findings {
        if findings.iter().all(|known| known.problem != finding.problem) {
            findings.push(finding);
        }
    }
    check.found
}

struct Check<'a> {
    agent: Agent,
    machine: &'a Machine,
    found: Vec<Registration>,
    findings: Vec<Finding>,
}

impl Check<'_> {
    fn user_config(&mut self) -> Result<(), Error> {
        let (agent, machine) = (self.agent, self.machine);
        let projects = Projects::read(agent, machine)?;
        let is_for_project = !projects.is_everywhere && !projects.is_empty();
        let mut targets = for_user(agent, &Projects { is_everywhere: !is_for_project, folders: Vec::new() }, machine);
        if is_for_project {
            targets.extend(for_project(agent, machine));
        }
        let installed = Installed::read(&targets)?;
        let is_listed = projects.is_everywhere || projects.covers(agent, machine);
        let scope = if is_for_project { Scope::Project } else { Scope::User };
        match &installed.gate {
            Some((_, Start::Direct(_))) if !projects.is_everywhere => self.register(Scope::User, &installed, None),
            Some(_) if is_listed => self.register(scope, &installed, Some(&projects)),
            None if is_listed => {
                self.complain(scope, "writes without review: its set-up is incomplete", &machine.user_folder(agent));
            }
            None if !is_for_project => self.register(scope, &installed, None),
            _ => {}
        }
        Ok(())
    }

    fn project_files(&mut self) -> Result<(), Error> {
        let (agent, machine) = (self.agent, self.machine);
        if agent == Agent::Roo && machine.has_project() {
            self.register(Scope::Project, &Installed::read(&for_project(agent, machine))?, None);
        }
        for folder in earlier::folders_read(agent, machine) {
            let mut targets = earlier::targets(agent, &machine.at(folder));
            let is_gated = self.found.iter().any(|it| it.way != Way::Mcp);
            if agent == Agent::Claude && folder == machine.project() && !is_gated {
                targets.extend(for_project(agent, machine));
            } else if !earlier::has_trace(&targets) {
                continue;
            }
            let installed = Installed::read(&targets)?;
            match (&installed.gate, &installed.denial, &installed.server) {
                (None, Some(file), _) if !is_gated => {
                    self.complain(Scope::Project, "denies every edit, since writegate's plugin is not here", file);
                }
                (None, _, Some((file, _))) if is_gated => {
                    self.complain(Scope::Project, "still has a part of an older set-up", file);
                }
                _ => self.register(Scope::Project, &installed, None),
            }
        }
        Ok(())
    }

    /// Only a set-up of this version has `projects`.
    fn register(&mut self, scope: Scope, installed: &Installed, projects: Option<&Projects>) {
        let (agent, machine) = (self.agent, self.machine);
        let (way, file, command) = match (&installed.gate, &installed.server) {
            (Some((file, Start::Direct(program))), _) => (agent.way(), file, program.clone()),
            (Some((file, Start::Listed)), _) => (agent.way(), file, installed.program.clone().unwrap_or_default()),
            (None, Some((file, entry))) => (Way::Mcp, file, entry.launch.command.clone()),
            (None, None) => return,
        };
        if way != Way::Mcp && command.is_empty() {
            return self.complain(scope, "writes without review: writegate's script is gone", file);
        }

        let mut problems = Vec::from_iter(program_problem(&command));
        if let Some((_, entry)) = &installed.server {
            problems.extend(program_problem(&entry.launch.command).filter(|_| entry.launch.command != command));
            problems.extend(entry_problems(entry, machine));
        }
        let is_stale = projects.is_some_and(|projects| self.is_stale(projects, &command));
        if is_stale {
            problems.push("has a set-up that is incomplete or out of date".to_owned());
        }
        if way == Way::Mcp && !installed.is_switched && agent != Agent::Roo {
            problems.push("still writes with its own write tools, without review".to_owned());
        } else if agent.way() != Way::Mcp && projects.is_none() {
            problems.push(match (self.found.iter().any(|it| it.records_commands), scope) {
                (true, _) => "still has an older set-up too".to_owned(),
                (false, Scope::User) => "has an older set-up, which records no commands".to_owned(),
                (false, Scope::Project) => {
                    "has an older set-up, which records no commands and may miss worktrees and sub-folders".to_owned()
                }
            });
        }
        problems.iter().for_each(|problem| self.complain(scope, problem, file));

        let is_in_force = installed.is_switched || way != Way::Mcp;
        let mut in_the_way = Vec::new();
        // A plugin that was set up for a project has no denial that a later rule could undo.
        if is_in_force && (way != Way::Plugin || installed.denial.is_some()) {
            in_the_way = obstacles(agent, file, machine);
        }
        // The plugin replaces the tools, whatever rules there are for them.
        let own_writes_gated = way == Way::Plugin || (way == Way::Hooks && in_the_way.is_empty());
        let mut records_commands = projects.is_some() && own_writes_gated;
        if let Some(finding) = codex_distrust(file, machine).filter(|_| agent == Agent::Codex && own_writes_gated) {
            self.findings.push(finding);
            records_commands = false;
        }
        self.found.push(Registration {
            agent,
            scope,
            way,
            file: file.clone(),
            command,
            own_writes_off: installed.is_switched && in_the_way.is_empty(),
            own_writes_gated,
            fails_closed: is_in_force && in_the_way.is_empty() && !is_stale,
            records_commands,
            last_call: last_call(agent, machine),
        });
        self.findings.extend(in_the_way);
    }

    /// Whether set-up would change anything but the server, the list and the program.
    fn is_stale(&self, projects: &Projects, program: &str) -> bool {
        let launch = Launch { command: program.to_owned(), env: Default::default() };
        let machine = Machine { launch, ..self.machine.clone() };
        for_user(self.agent, projects, &machine).iter().any(|target| {
            let Ok(file) = target.choose() else { return true };
            let is_missing = |part: &Part| {
                part.add(file.text(), &machine.launch, &mut Receipt::default()).as_deref() != Ok(file.text())
            };
            file.path != super::projects::path(self.agent, &machine)
                && target.parts.iter().filter(|part| !matches!(part, Part::Server(_))).any(is_missing)
        })
    }

    fn complain(&mut self, scope: Scope, problem: &str, file: &Path) {
        let flag = if scope == Scope::User && self.agent.has_project_settings() { " --user" } else { "" };
        self.findings.push(Finding {
            problem: format!("{} {problem} ({}).", self.agent.title(), self.machine.short(file)),
            fix: format!("Run `writegate setup {}{flag}`.", self.agent),
        });
    }
}

/// A bare name is for the agent to find on its own PATH.
fn program_problem(command: &str) -> Option<String> {
    let path = Path::new(command);
    if command.is_empty() {
        Some(format!("has no command for the {} server", server::NAME))
    } else if path.is_absolute() && !path.is_file() {
        Some(format!("starts {command}, which does not exist"))
    } else if path.is_absolute() && !is_this_program(path) {
        Some(format!("starts another copy of writegate, {command}"))
    } else {
        None
    }
}

fn entry_problems(ServerEntry { launch, is_enabled }: &ServerEntry, machine: &Machine) -> Vec<String> {
    let mut problems = Vec::new();
    if !is_enabled {
        problems.push(format!("has the {} server turned off", server::NAME));
    }
    for name in PASSED_ON.into_iter().filter(|name| launch.env.get(name) != machine.launch.env.get(name)) {
        problems.push(match launch.env.get(name) {
            Some(folder) => format!("starts writegate with {name}={folder}, unlike this terminal"),
            None => format!("starts writegate without {name}, unlike this terminal"),
        });
    }
    problems
}
