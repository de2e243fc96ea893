//! Settings of the person's that let an agent write around its set-up. A file that can't be read has none.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::agents::{Agent, Scope};
use super::error::Finding;
use super::file::ConfigFile;
use super::json::Json;
use super::machine::Machine;
use super::part::Part;
use super::targets::{codex_folder, gemini_folder, targets};
use super::{codex, hooks, permission};

pub fn obstacles(agent: Agent, scope: Scope, machine: &Machine) -> Vec<Finding> {
    match agent {
        Agent::Kilo | Agent::Opencode => later_rules(agent, scope, machine),
        Agent::Codex => codex_obstacles(scope, machine),
        Agent::Claude | Agent::Gemini | Agent::Copilot => Vec::from_iter(hooks_turned_off(agent, machine)),
        Agent::Roo | Agent::Cline => Vec::new(),
    }
}

/// The project first, since its settings win.
fn scopes(machine: &Machine) -> impl Iterator<Item = Scope> {
    machine.has_project().then_some(Scope::Project).into_iter().chain([Scope::User])
}

fn read_json(path: &Path) -> Option<Json> {
    Json::parse(ConfigFile::read(path).ok()?.text()).ok()
}

fn hooks_turned_off(agent: Agent, machine: &Machine) -> Option<Finding> {
    let layers = |project: PathBuf, user: PathBuf| {
        vec![project.join("settings.local.json"), project.join("settings.json"), user.join("settings.json")]
    };
    let (files, key, off): (_, &[_], _) = match agent {
        Agent::Claude => {
            let user = machine.folder("CLAUDE_CONFIG_DIR", ".claude");
            (layers(machine.main_checkout().join(".claude"), user), &["disableAllHooks"], true)
        }
        Agent::Copilot => {
            let user = machine.folder("COPILOT_HOME", ".copilot");
            (layers(machine.checkout().join(".github").join("copilot"), user), &["disableAllHooks"], true)
        }
        _ => {
            let files = scopes(machine).map(|scope| gemini_folder(scope, machine).join("settings.json")).collect();
            (files, &["hooksConfig", "enabled"], false)
        }
    };
    let mut is_decided = false;
    for file in files {
        let Some(json) = read_json(&file) else { continue };
        let setting = json.get(key);
        if !is_decided && setting == Some(off.into()) {
            return Some(turned_off(agent, &key.join("."), &file, machine));
        }
        is_decided |= setting.is_some();
        // Gemini lists single hooks by their commands.
        if json.get(&["hooksConfig", "disabled"]).is_some_and(|list| list.to_string().contains(" hook gemini")) {
            return Some(turned_off(agent, "hooksConfig.disabled", &file, machine));
        }
    }
    None
}

fn turned_off(agent: Agent, key: &str, file: &Path, machine: &Machine) -> Finding {
    let (file, title) = (machine.short(file), agent.title());
    Finding::new(format!("\"{key}\" in {file} turns the hooks off, so {title} writes without review."), "Remove it.")
}

fn codex_obstacles(scope: Scope, machine: &Machine) -> Vec<Finding> {
    let config_file = |scope| codex_folder(scope, machine).join("config.toml");
    let config = |scope| {
        let file = ConfigFile::read(&config_file(scope)).ok();
        file.and_then(|file| codex::as_json(file.text()).ok()).unwrap_or_default()
    };
    let mut findings = Vec::new();
    let switch = scopes(machine).find_map(|scope| Some((scope, config(scope)["features"]["hooks"].as_bool()?)));
    if let Some((scope, false)) = switch {
        findings.push(turned_off(Agent::Codex, "features.hooks", &config_file(scope), machine));
    }

    let file = codex_folder(scope, machine).join("hooks.json");
    let Some(json) = read_json(&file) else { return findings };
    let user = config(Scope::User);
    let names = [dunce::canonicalize(&file).unwrap_or_else(|_| file.clone()), file.clone()];
    let is_trusted = |hook: &hooks::Found| {
        let groups: Value = json.get(&["hooks", hook.event]).unwrap_or_default();
        let is_trusted_as = |name: &PathBuf| {
            codex::is_trusted(&user, &name.to_string_lossy(), hook.event, &groups, hook.group, hook.position)
        };
        names.iter().any(is_trusted_as)
    };
    if !hooks::find(Agent::Codex, &json).iter().all(is_trusted) {
        let file = machine.short(&file);
        findings.push(Finding::new(
            format!("Codex has not trusted writegate's hooks in {file}, so it skips them and writes without review."),
            "Start Codex here, and trust each of them with /hooks.",
        ));
    }
    findings
}

/// Rules that win over set-up's denial: in a file that is read after set-up's, or for one of the agent's agents.
fn later_rules(agent: Agent, scope: Scope, machine: &Machine) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut is_denied = false;
    for layer in scopes(machine) {
        let targets = targets(agent, layer, machine);
        let has_rule = |parts: &[Part]| parts.iter().any(|part| matches!(part, Part::DenyWithoutPlugin));
        let Some(target) = targets.iter().find(|target| has_rule(&target.parts)) else { continue };
        // Files in a sub-folder are read last of all, and borrowed ones after those beside them.
        let (beside, below): (Vec<_>, Vec<_>) =
            target.files.iter().partition(|file| file.parent() == target.new_file.parent());
        for file in below.into_iter().chain(&target.borrowed).chain(beside) {
            let Some(json) = read_json(file) else { continue };
            let mut allowing = Vec::new();
            match permission::denies_edits(&json, &[]) {
                Some(true) => is_denied = true,
                Some(false) if !is_denied && (layer == scope || layer == Scope::Project) => {
                    allowing.push("permission".to_owned());
                }
                _ => {}
            }
            for name in json.keys(&["agent"]) {
                if permission::denies_edits(&json, &["agent", &name]) == Some(false) {
                    allowing.push(format!("agent.{name}.permission"));
                }
            }
            for key in allowing {
                let (file, title) = (machine.short(file), agent.title());
                findings.push(Finding::new(
                    format!("\"{key}\" in {file} lets {title} write by itself whenever the plugin is not loaded."),
                    "End its \"edit\" rules with \"***\": \"deny\", which the plugin lifts.",
                ));
            }
        }
    }
    findings
}
