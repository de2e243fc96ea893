//! Settings that let an agent write around its set-up in a folder. A file that can't be read has none.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;
use writegate_core::guard::real_path;

use super::agents::Agent;
use super::error::Finding;
use super::file::ConfigFile;
use super::json::Json;
use super::machine::{Machine, folder_variable};
use super::{codex, earlier, hooks, permission};

/// `gate` is the file that has the hooks or the plugin.
pub fn obstacles(agent: Agent, gate: &Path, machine: &Machine) -> Vec<Finding> {
    let turned_off = hooks_turned_off(agent, machine);
    let others = match agent {
        Agent::Kilo | Agent::Opencode => return later_rules(agent, machine),
        Agent::Codex if codex_trust(gate, machine).first() == Some(&false) => [codex_distrust(gate, machine), None],
        Agent::Claude => [claude_discards(gate, machine), None],
        Agent::Gemini => [gemini_distrust(machine), gemini_sandbox(machine)],
        _ => [None, None],
    };
    turned_off.into_iter().chain(others.into_iter().flatten()).collect()
}

fn read_json(path: &Path) -> Option<Json> {
    Json::parse(ConfigFile::read(path).ok()?.text()).ok()
}

fn read_settings(path: &Path) -> Value {
    let settings = match path.extension().is_some_and(|extension| extension == "toml") {
        true => ConfigFile::read(path).ok().and_then(|file| codex::as_json(file.text()).ok()),
        false => read_json(path).and_then(|json| json.get(&[])),
    };
    settings.unwrap_or_default()
}

/// The agent's files of settings for this folder. An earlier one wins over a later one.
fn layers(agent: Agent, machine: &Machine) -> Vec<PathBuf> {
    let (folders, config, names): (Vec<_>, _, &[_]) = match agent {
        Agent::Claude => (earlier::folders_read(agent, machine), ".claude", &["settings.local.json", "settings.json"]),
        Agent::Copilot => (vec![machine.top()], ".github/copilot", &["settings.local.json", "settings.json"]),
        Agent::Gemini => (vec![machine.folder.as_path()], ".gemini", &["settings.json"]),
        Agent::Codex => (machine.enclosing().collect(), ".codex", &["config.toml"]),
        _ => return Vec::new(),
    };
    let in_project = |name| folders.iter().map(move |folder| folder.join(format!("{config}/{name}")));
    let of_user = names.last().map(|name| machine.user_folder(agent).join(name));
    names.iter().flat_map(in_project).chain(of_user).collect()
}

/// The values at a JSON pointer, each with its file. The first is in force.
fn values(agent: Agent, pointer: &str, machine: &Machine) -> impl Iterator<Item = (PathBuf, Value)> {
    let value_in = move |file: PathBuf| Some((file.clone(), read_settings(&file).pointer(pointer)?.clone()));
    layers(agent, machine).into_iter().filter_map(value_in)
}

fn hooks_turned_off(agent: Agent, machine: &Machine) -> Option<Finding> {
    let (mut pointer, off) = match agent {
        Agent::Gemini => ("/hooksConfig/enabled", false),
        Agent::Codex => ("/features/hooks", false),
        _ => ("/disableAllHooks", true),
    };
    let mut found = values(agent, pointer, machine).next().filter(|(_, value)| *value == off);
    // Gemini lists single hooks by their names or commands.
    if found.is_none() && agent == Agent::Gemini {
        pointer = "/hooksConfig/disabled";
        found = values(agent, pointer, machine).find(|(_, list)| list.to_string().contains("writegate"));
    }
    let (key, file, title) = (pointer[1..].replace('/', "."), machine.short(&found?.0), agent.title());
    Some(Finding::new(
        format!("\"{key}\" in {file} turns the hooks off, so {title} writes without review."),
        "Remove it.",
    ))
}

fn claude_discards(file: &Path, machine: &Machine) -> Option<Finding> {
    let line = serde_json::from_str::<Value>(ConfigFile::read(file).ok()?.text()).err()?.line();
    Some(Finding::new(
        format!(
            "{} has a comment or a trailing comma near line {line}, so Claude Code skips the whole file and writes \
             without review.",
            machine.short(file)
        ),
        "Make it plain JSON.",
    ))
}

/// Whether Codex runs each of writegate's hooks in the file. The gate comes first.
pub fn codex_trust(file: &Path, machine: &Machine) -> Vec<bool> {
    let Some(json) = read_json(file) else { return Vec::new() };
    let config = read_settings(&machine.user_folder(Agent::Codex).join("config.toml"));
    let is_trusted = |hook: &hooks::InstalledHook| {
        let groups = json.get(&["hooks", &hook.event]).unwrap_or_default();
        let is_trusted_as = |name: &PathBuf| {
            codex::is_trusted(&config, &name.to_string_lossy(), &hook.event, &groups, hook.group, hook.position)
        };
        [real_path(file), file.to_owned()].iter().any(is_trusted_as)
    };
    hooks::find(&json).iter().map(is_trusted).collect()
}

pub fn codex_distrust(file: &Path, machine: &Machine) -> Option<Finding> {
    let (which, result) = match codex_trust(file, machine).iter().position(|is_trusted| !is_trusted)? {
        0 => ("writegate's hooks", "writes without review"),
        _ => ("some of writegate's hooks", "may record no commands"),
    };
    Some(Finding::new(
        format!("Codex has not trusted {which} in {}, so it skips them and {result}.", machine.short(file)),
        "Start Codex, and trust each of them with /hooks.",
    ))
}

fn gemini_distrust(machine: &Machine) -> Option<Finding> {
    let user = machine.user_folder(Agent::Gemini);
    let is_off = read_settings(&user.join("settings.json"))["security"]["folderTrust"]["enabled"] == false;
    let file = folder_variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").unwrap_or_else(|| user.join("trustedFolders.json"));
    let rules = read_settings(&file);
    let holds_here = |(path, level): &(&String, &Value)| {
        let path = Path::new(path);
        machine.folder.starts_with(real_path(path.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(path)))
    };
    let rule = rules.as_object().into_iter().flatten().filter(holds_here).max_by_key(|(path, _)| path.len());
    let is_trusted = match env::var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() {
        Ok("true") => true,
        Ok("false") => false,
        _ => is_off || rule.is_some_and(|(_, level)| level != "DO_NOT_TRUST"),
    };
    (!is_trusted && machine.has_project()).then(|| {
        Finding::new(
            "Gemini CLI has not been told to trust this folder. Until then it runs no hooks here, and asks by itself.",
            "Start it here and trust the folder, or use /permissions trust.",
        )
    })
}

/// Letting the sandbox write in writegate's folder would let the agent's commands approve their own writes.
fn gemini_sandbox(machine: &Machine) -> Option<Finding> {
    let (source, is_on) = match env::var("GEMINI_SANDBOX").ok().filter(|value| !value.is_empty()) {
        Some(value) => ("GEMINI_SANDBOX".to_owned(), !matches!(value.as_str(), "0" | "false")),
        None => {
            let (file, value) = values(Agent::Gemini, "/tools/sandbox", machine).next()?;
            (format!("\"tools.sandbox\" in {}", machine.short(&file)), value != false && value["enabled"] != false)
        }
    };
    is_on.then(|| {
        Finding::new(
            format!("{source} puts Gemini CLI and its hooks in a sandbox, from which they can't reach writegate."),
            "Turn it off, and use \"security.toolSandboxing\", which confines only Gemini's tools.",
        )
    })
}

/// Rules that win over set-up's denial: in a file that is read after it, or for one of the agent's agents.
fn later_rules(agent: Agent, machine: &Machine) -> Vec<Finding> {
    let mut files = Vec::new();
    for folder in machine.enclosing() {
        // Kilo reads opencode's files too.
        let configs = [Agent::Opencode, agent].map(|agent| earlier::targets(agent, &machine.at(folder)).pop());
        files.extend(configs.into_iter().flatten().flat_map(|config| config.files));
    }
    files.retain(|file| agent == Agent::Opencode || !file.parent().is_some_and(|it| it.ends_with(".opencode")));
    files.extend(["jsonc", "json"].map(|extension| machine.user_folder(agent).join(format!("{agent}.{extension}"))));

    let (mut findings, mut is_denied) = (Vec::new(), false);
    for file in files {
        let Some(json) = read_json(&file) else { continue };
        let denies_edits = permission::denies_edits(&json, &[]);
        let mut allowing = Vec::from_iter((denies_edits == Some(false) && !is_denied).then(|| "permission".to_owned()));
        is_denied |= denies_edits == Some(true);
        for name in json.keys(&["agent"]) {
            if permission::denies_edits(&json, &["agent", &name]) == Some(false) {
                allowing.push(format!("agent.{name}.permission"));
            }
        }
        for key in allowing {
            let (file, title) = (machine.short(&file), agent.title());
            findings.push(Finding::new(
                format!("\"{key}\" in {file} lets {title} write by itself whenever the plugin is not loaded."),
                "End its \"edit\" rules with \"***\": \"deny\", which the plugin lifts.",
            ));
        }
    }
    findings
}
