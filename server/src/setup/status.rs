//! Reads back how an agent is set up, and finds what keeps that from working.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::agents::{Agent, Scope, Way};
use super::error::{Error, Finding};
use super::machine::{Launch, Machine, PASSED_ON};
use super::obstacles::obstacles;
use super::part::Part;
use super::program::is_this_program;
use super::receipt::Receipt;
use super::server::{self, Entry};
use super::targets::{Target, targets};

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
}

/// What an agent's files hold of a set-up, each with its file.
#[derive(Default)]
pub(super) struct Installed {
    /// The program that the hooks or the plugin start.
    pub gate: Option<(PathBuf, String)>,
    pub server: Option<(PathBuf, Entry)>,
    /// Whether the agent's own write tools are turned off.
    is_switched: bool,
    /// Whether set-up would change anything but the server and the program.
    is_stale: bool,
}

impl Installed {
    pub fn read(targets: &[Target]) -> Result<Self, Error> {
        let mut installed = Self::default();
        for target in targets {
            let file = target.choose()?;
            file.with_text(|text| installed.look_at(target, &file.path, text))?;
        }
        Ok(installed)
    }

    fn look_at(&mut self, target: &Target, path: &Path, text: &str) -> Result<(), String> {
        for part in &target.parts {
            if let Some(program) = part.program(text)? {
                self.gate = Some((path.to_owned(), program));
            }
            if let Some(entry) = part.entry(text)? {
                self.server = Some((path.to_owned(), entry));
            }
            match (part, &self.gate) {
                (Part::Denied { .. }, _) => self.is_switched |= part.is_in(text)?,
                (Part::Server(_) | Part::Line(_), _) | (_, None) => {}
                (_, Some((_, program))) => {
                    let launch = Launch { command: program.clone(), env: Vec::new() };
                    self.is_stale |= part.add(text, &launch, &mut Receipt::default())? != text;
                }
            }
        }
        for retired in &target.retired {
            self.is_switched |= retired.is_switch_in(text)?;
            if let Some(entry) = retired.entry(text)? {
                self.server = Some((path.to_owned(), entry));
            }
        }
        Ok(())
    }
}

/// How the agent is set up, for this project and for the user. Adds what is wrong to `findings`.
pub fn registrations(agent: Agent, machine: &Machine, findings: &mut Vec<Finding>) -> Vec<Registration> {
    let mut look = |scope, project: &Machine| {
        registration(agent, scope, project, machine, findings).unwrap_or_else(|error| {
            let problem = match error {
                Error::Unusable { file, problem } => format!("{} can't be used: {problem}.", machine.short(&file)),
                other => other.to_string(),
            };
            findings.push(Finding { problem, fix: format!("Correct it; {} reads it too.", agent.title()) });
            None
        })
    };
    // In a sub-folder, the project's config is further up. Gemini does not look there, and these two have only one.
    let depth = if matches!(agent, Agent::Gemini | Agent::Claude | Agent::Copilot) { 1 } else { usize::MAX };
    let for_project = machine.enclosing().take(depth).find_map(|project| look(Scope::Project, &project));
    for_project.into_iter().chain(look(Scope::User, machine)).collect()
}

fn registration(
    agent: Agent,
    scope: Scope,
    machine: &Machine,
    here: &Machine,
    findings: &mut Vec<Finding>,
) -> Result<Option<Registration>, Error> {
    let installed = Installed::read(&targets(agent, scope, machine))?;
    let (way, file, command) = match (&installed.gate, &installed.server) {
        (Some((file, program)), _) => (agent.way(), file.clone(), program.clone()),
        (None, Some((file, entry))) => (Way::Mcp, file.clone(), entry.launch.command.clone()),
        (None, None) => return Ok(None),
    };

    let mut problems = Vec::from_iter(program_problem(&command));
    if let Some((_, entry)) = &installed.server {
        problems.extend(program_problem(&entry.launch.command).filter(|_| entry.launch.command != command));
        problems.extend(entry_problems(entry, machine));
    }
    if installed.is_stale {
        problems.push("has a set-up that is incomplete or out of date".to_owned());
    }
    if way == Way::Mcp && !installed.is_switched && agent != Agent::Roo {
        problems.push("still writes with its own write tools, without review".to_owned());
    }
    let flag = if scope == Scope::User { " --user" } else { "" };
    let place =
        if machine.project == here.project { String::new() } else { format!(" in {}", here.short(&machine.project)) };
    findings.extend(problems.iter().map(|problem| Finding {
        problem: format!("{} {problem} ({}).", agent.title(), here.short(&file)),
        fix: format!("Run `writegate setup {agent}{flag}`{place}."),
    }));

    let is_in_force = installed.is_switched || way != Way::Mcp;
    let obstacles = if is_in_force { obstacles(agent, scope, machine) } else { Vec::new() };
    let own_writes_off = installed.is_switched && obstacles.is_empty();
    // The plugin replaces the tools, whatever rules there are for them.
    let own_writes_gated = way == Way::Plugin || (way == Way::Hooks && obstacles.is_empty());
    let fails_closed = is_in_force && obstacles.is_empty() && !installed.is_stale;
    findings.extend(obstacles);
    Ok(Some(Registration { agent, scope, way, file, command, own_writes_off, own_writes_gated, fails_closed }))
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

fn entry_problems(Entry { launch, is_enabled }: &Entry, machine: &Machine) -> Vec<String> {
    let mut problems = Vec::new();
    if !is_enabled {
        problems.push(format!("has the {} server turned off", server::NAME));
    }
    for name in PASSED_ON.into_iter().filter(|name| launch.variable(name) != machine.launch.variable(name)) {
        problems.push(match launch.variable(name) {
            Some(folder) => format!("starts writegate with {name}={folder}, unlike this terminal"),
            None => format!("starts writegate without {name}, unlike this terminal"),
        });
    }
    problems
}
