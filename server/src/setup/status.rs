//! Reads back how an agent is set up, and finds what keeps that from working.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::agents::{Agent, Scope};
use super::json::Json;
use super::machine::{Machine, PASSED_ON, is_same_file};
use super::part::{Entry, Part, edit_rule};
use super::plan::{choose, existing};
use super::{Error, SERVER};

/// The server's entry in an agent's config.
#[derive(Debug, Serialize)]
pub struct Registration {
    pub agent: Agent,
    pub scope: Scope,
    pub file: PathBuf,
    pub command: String,
    pub own_writes_off: bool,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub problem: String,
    pub fix: String,
}

impl Finding {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { problem: problem.into(), fix: fix.into() }
    }
}

/// Where the agent has the server registered, for this project and for the user. Adds what is wrong to `findings`.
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
    // In a sub-folder, the project's config is further up. Gemini does not look there, and Claude's is the same.
    let depth = if matches!(agent, Agent::Gemini | Agent::Claude) { 1 } else { usize::MAX };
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
    let targets = agent.targets(scope, machine);
    let Some(first) = targets.first() else { return Ok(None) };
    let file = choose(first)?;
    let Some(entry) = file.with_text(|text| first.parts[0].entry(text))? else { return Ok(None) };

    let mut is_switched = agent.has_switch();
    for target in &targets {
        for switch in target.parts.iter().filter(|part| part.is_switch()) {
            is_switched &= choose(target)?.with_text(|text| switch.is_in(text))?;
        }
    }
    let mut problems = entry_problems(&entry, machine);
    if agent.has_switch() && !is_switched {
        problems.push("still has its own write tools".to_owned());
    }
    let flag = if scope == Scope::User { " --user" } else { "" };
    let place =
        if machine.project == here.project { String::new() } else { format!(" in {}", here.short(&machine.project)) };
    findings.extend(problems.iter().map(|problem| Finding {
        problem: format!("{} {problem} ({}).", agent.title(), here.short(&file.path)),
        fix: format!("Run `writegate setup {agent}{flag}`{place}."),
    }));
    let overrides = if is_switched { overridden(agent, scope, machine) } else { Vec::new() };
    let own_writes_off = is_switched && overrides.is_empty();
    findings.extend(overrides);
    Ok(Some(Registration { agent, scope, file: file.path, command: entry.launch.command, own_writes_off }))
}

fn entry_problems(Entry { launch, is_enabled }: &Entry, machine: &Machine) -> Vec<String> {
    let mut problems = Vec::new();
    if !is_enabled {
        problems.push(format!("has the {SERVER} server turned off"));
    }
    // A bare name is for the agent to find on its own PATH.
    let command = Path::new(&launch.command);
    if launch.command.is_empty() {
        problems.push(format!("has no command for the {SERVER} server"));
    } else if command.is_absolute() && !command.is_file() {
        problems.push(format!("starts {}, which does not exist", launch.command));
    } else if command.is_absolute() && !is_same_file(command, Path::new(&machine.launch.command)) {
        problems.push(format!("starts another copy of writegate, {}", launch.command));
    }
    for name in PASSED_ON.into_iter().filter(|name| launch.variable(name) != machine.launch.variable(name)) {
        problems.push(match launch.variable(name) {
            Some(folder) => format!("starts writegate with {name}={folder}, unlike this terminal"),
            None => format!("starts writegate without {name}, unlike this terminal"),
        });
    }
    problems
}

/// Settings of the person's that give Kilo or opencode its write tools back: a rule in a file that is read after
/// set-up's, or a rule for one of its agents. A file that can't be read has none.
pub fn overridden(agent: Agent, scope: Scope, machine: &Machine) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut is_denied = false;
    for layer in scopes(machine) {
        let targets = agent.targets(layer, machine);
        let Some(target) = targets.iter().find(|target| target.parts.iter().any(|part| matches!(part, Part::DenyEdit)))
        else {
            continue;
        };
        // Files in a sub-folder are read last of all, and borrowed ones after those beside them.
        let (beside, below): (Vec<_>, Vec<_>) =
            target.files.iter().cloned().partition(|file| file.parent() == target.new_file.parent());
        for file in existing(&[below, target.borrowed.clone(), beside].concat()).unwrap_or_default() {
            let Ok(json) = Json::parse(file.text()) else { continue };
            let mut allowing = Vec::new();
            match edit_rule(&json, &[]) {
                Some(rule) if rule == "deny" => is_denied = true,
                Some(_) if !is_denied && (layer == scope || layer == Scope::Project) => {
                    allowing.push("permission".into())
                }
                _ => {}
            }
            for name in json.keys(&["agent"]) {
                if edit_rule(&json, &["agent", &name]).is_some_and(|rule| rule != "deny") {
                    allowing.push(format!("agent.{name}.permission"));
                }
            }
            findings.extend(allowing.iter().map(|key: &String| Finding {
                problem: format!("\"{key}\" in {} lets {} write by itself.", machine.short(&file.path), agent.title()),
                fix: "End it with \"edit\": \"deny\".".to_owned(),
            }));
        }
    }
    findings
}

/// The project first, since its settings win.
fn scopes(machine: &Machine) -> impl Iterator<Item = Scope> {
    machine.has_project().then_some(Scope::Project).into_iter().chain([Scope::User])
}
