//! `writegate doctor`: what is in force here, what is wrong, and how to fix it.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use strum::IntoEnumIterator;
use writegate_core::change::Caller;
use writegate_core::guard::real_path;
use writegate_core::host::Host;
use writegate_core::places::create_private_folder;
use writegate_core::review::ReviewerKind;
use writegate_core::roster::{Announcement, Roster, Running};
use writegate_core::submit::with_workspace;
use writegate_text::text::{list_names, printable};

use super::output::{self, BOLD};
use super::{Context, Result};
use crate::blocking::blocking;
use crate::editors::{Editors, ancestors};
use crate::setup::{self, Agent, Finding, Machine, Registration, Scope, Way};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const WRONG: Style = AnsiColor::Red.on_default().bold();

#[derive(Serialize)]
struct Report {
    version: &'static str,
    program: String,
    folder: PathBuf,
    config_file: PathBuf,
    /// `None` if the file can't be used.
    config: Option<Settings>,
    history_file: PathBuf,
    /// Who would review a write in this folder.
    reviewer: Option<Announcement>,
    other_reviewers: Vec<Announcement>,
    agents: Vec<Registration>,
    problems: Vec<Finding>,
}

#[derive(Serialize)]
struct Settings {
    fs_allowed_roots: Vec<PathBuf>,
    auto_approve: Vec<String>,
    max_file_size: u64,
    history_max_days: u32,
    history_max_size: u64,
    follow_agent_mode: bool,
}

pub async fn run(context: &Context) -> Result {
    let machine = super::setup::machine(context)?;
    let report = examine(context, &machine).await?;
    output::print_either(context.json, &report, report.lines(&machine).join("\n"))?;
    Ok(ExitCode::from(u8::from(!report.problems.is_empty())))
}

async fn examine(context: &Context, machine: &Machine) -> Result<Report> {
    let places = &machine.places;
    let mut problems = Vec::new();
    let config = context.host.config().map_err(|refusal| {
        problems.push(Finding::new(refusal.cause, "Correct it. Until then every write is refused."));
    });
    let config = config.ok().map(|config| Settings {
        fs_allowed_roots: config.fs_allowed_roots.clone(),
        auto_approve: config.auto_approve.rules.iter().map(|rule| rule.glob.clone()).collect(),
        max_file_size: config.max_file_size,
        history_max_days: config.history_max_days,
        history_max_size: config.history_max_size,
        follow_agent_mode: config.follow_agent_mode,
    });
    problems.extend(own_files(&context.host));

    let mut caller = context.caller("writegate doctor")?;
    caller.scope.base.clone_from(&machine.folder);
    let (host, roster) = (context.host.clone(), Roster::read(places));
    let (chosen, is_expected, findings) = blocking(move || examine_reviewers(&host, caller)).await;
    problems.extend(findings);
    let is_unattended = config.as_ref().is_some_and(|config| config.auto_approve.iter().any(|glob| glob == "**"));
    if chosen.is_none() && !is_unattended {
        problems.push(if machine.has_project() {
            let fate = if is_expected { "wait until one does" } else { "are refused" };
            Finding::new(
                format!("No editor reviews this folder, so an agent's writes that need a review {fate}."),
                "Open it in an editor that has writegate, or run `writegate review` here.",
            )
        } else {
            let problem = format!("{} is not a project, so no editor reviews it.", machine.folder.display());
            Finding::new(problem, "Run this in your project's folder.")
        });
    }
    let is_other = |running: &&Running| chosen.as_ref().is_none_or(|it| it.process != running.process);
    let other_reviewers = roster.reviewers.iter().filter(is_other).map(|it| it.about.clone()).collect();

    let agents: Vec<_> = Agent::iter().flat_map(|agent| setup::registrations(agent, machine, &mut problems)).collect();
    if agents.is_empty() {
        let names = Agent::iter().map(|agent| agent.to_string()).collect::<Vec<_>>().join(", ");
        let fix = format!("Run `writegate setup AGENT`, with one of: {names}.");
        problems.push(Finding::new("No agent is set up for this folder.", fix));
    }
    Ok(Report {
        version: VERSION,
        program: machine.launch.command.clone(),
        folder: machine.folder.clone(),
        config_file: places.config_file.clone(),
        config,
        history_file: places.history_file(),
        reviewer: chosen.map(|it| it.about),
        other_reviewers,
        agents,
        problems,
    })
}

fn own_files(host: &Host) -> impl Iterator<Item = Finding> + use<> {
    let places = &host.places;
    let usable = writegate_core::ledger::Ledger::open(places, host.peer_timeout).and_then(|ledger| {
        ledger.check_writable()?;
        ledger.damaged_entries()
    });
    let damaged = list_names(usable.iter().flatten().map(|id| id.as_str()), 10).map(|ids| {
        Finding::new(
            format!("History has damaged texts, so these entries can't be shown or undone: {ids}."),
            "New writes are not affected. Check the disk; `writegate forget` erases history, and the damage with it.",
        )
    });
    let history = usable.err().map(|error| {
        Finding::new(
            format!("The history {} can't be opened and written: {error}.", places.history_file().display()),
            "Correct that, or move the file away to start a new history. Until then every write is refused.",
        )
    });
    let sockets = create_private_folder(&places.run).err().map(|error| {
        Finding::new(
            format!("The sockets' folder {} can't be used: {error}.", places.run.display()),
            "Make it a folder of your own, or set WRITEGATE_HOME to one. Until then no agent can reach an editor.",
        )
    });
    history.into_iter().chain(damaged).chain(sockets)
}

/// The reviewer that a write of this caller's would go to, whether one is expected back, and what is wrong with those
/// near it. It blocks.
fn examine_reviewers(host: &Host, caller: Caller) -> (Option<Running>, bool, Vec<Finding>) {
    let roster = Roster::read(&host.places);
    let scope = with_workspace(host, &roster, caller, None).scope;
    let anchors: Vec<_> = [&scope.base].into_iter().chain(&scope.folders).map(|path| real_path(path)).collect();
    let editors = Editors::new(host, roster, &anchors, None);

    let mut findings = Vec::new();
    for folders in &editors.roster.incompatible {
        let folders: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
        findings.push(Finding::new(
            format!(
                "The editor on {} runs another version of writegate than this {VERSION}, so it gets no reviews, and can't write.",
                folders.join(", ")
            ),
            "Update it, and restart the editor. VS Code's extension carries its own writegate, so install the new .vsix.",
        ));
    }
    let pending = host.ledger().ok().and_then(|ledger| ledger.pending().ok()).unwrap_or_default();
    for reviewer in editors.roster.near(&anchors) {
        let (name, pid) = (&reviewer.about.name, reviewer.about.pid);
        if !editors.is_answering(&reviewer.process) || is_editor_stopped(pid) {
            let held = pending.iter().filter(|record| record.holder() == Some(&reviewer.process)).count();
            findings.push(Finding::new(
                format!("{name} (process {pid}) is suspended. Reviews that wait there: {held}."),
                "Resume it, or run `writegate review` here, which takes them over.",
            ));
        }
    }
    (editors.reviewer(&anchors, None).cloned(), editors.roster.expects_reviewer(&host.places, &anchors), findings)
}

/// Ctrl-Z stops an editor, but not the server that it started.
fn is_editor_stopped(server: u32) -> bool {
    let is_stopped = |process: &u32| {
        let state = Command::new("ps").args(["-o", "state=", "-p", &process.to_string()]).output();
        state.is_ok_and(|state| state.stdout.trim_ascii_start().starts_with(b"T"))
    };
    // Neovim's server is the child of a process of its own, below the one that has the terminal.
    ancestors(server).iter().take(2).any(is_stopped)
}

fn reviewer_line(reviewer: &Announcement, machine: &Machine) -> String {
    let Announcement { name, kind, pid, version, folders, .. } = reviewer;
    let folders: Vec<_> = folders.iter().map(|folder| machine.short(folder)).collect();
    let folders = if folders.is_empty() { "no folder".to_owned() } else { folders.join(", ") };
    let version = if version == VERSION { String::new() } else { format!(", writegate {version}") };
    let plain = if *kind == ReviewerKind::PlainEditor { ", over plain LSP" } else { "" };
    format!("{name} (process {pid}{version}{plain}) on {folders}")
}

fn agent_lines(set_up: &Registration, machine: &Machine) -> Vec<String> {
    let Registration { agent, scope, way, .. } = *set_up;
    let reach = if scope == Scope::User { "all projects" } else { "this project" };
    let own_tools = match way {
        Way::Hooks if set_up.own_writes_gated => "gated by hooks",
        Way::Plugin => "gated by a plugin",
        _ if set_up.own_writes_off => "off",
        _ => "not gated",
    };
    let file = machine.short(&set_up.file);
    let heading = format!("{}, for {reach}, in {file}; its own write tools are {own_tools}", agent.title());
    let on_failure =
        if set_up.fails_closed { agent.on_failure() } else { "It does not fail closed: it may write without review." };
    let commands = if set_up.records_commands { "are recorded" } else { "are not recorded" };
    let last_call = match (way, set_up.last_call) {
        (Way::Mcp, _) => String::new(),
        (_, Some(time)) => {
            format!(" Its hook last called from here, for a prompt or a write, at {}.", output::local_time(time))
        }
        (_, None) => " Its hook has not yet called from here.".to_owned(),
    };
    vec![heading, format!("  {on_failure}"), format!("  Its commands {commands}.{last_call}")]
}

impl Report {
    fn lines(&self, machine: &Machine) -> Vec<String> {
        let short = |path: &Path| machine.short(path);
        let absent = if self.config_file.exists() { "" } else { " (no such file, so these are the defaults)" };
        let mut config = vec![format!("{}{absent}", short(&self.config_file))];
        let as_written = self.config.as_ref().and_then(|settings| toml::to_string(settings).ok()).unwrap_or_default();
        config.extend(as_written.lines().map(str::to_owned));
        let or_none = |lines: Vec<String>| if lines.is_empty() { vec!["none".to_owned()] } else { lines };
        let rows = [
            ("Version", vec![format!("{} ({})", self.version, self.program)]),
            ("Folder", vec![short(&self.folder)]),
            ("Config", config),
            ("History", vec![short(&self.history_file)]),
            ("Reviewer", or_none(self.reviewer.iter().map(|it| reviewer_line(it, machine)).collect())),
            ("Others", self.other_reviewers.iter().map(|it| reviewer_line(it, machine)).collect()),
            ("Agents", or_none(self.agents.iter().flat_map(|it| agent_lines(it, machine)).collect())),
        ];

        let mut lines = Vec::new();
        for (label, values) in rows {
            let labels = [label].into_iter().chain(std::iter::repeat(""));
            lines.extend(
                labels.zip(values).map(|(label, value)| format!("{BOLD}{label:10}{BOLD:#}{}", printable(&value))),
            );
        }
        for Finding { problem, fix } in &self.problems {
            let (problem, fix) = (printable(problem), printable(fix));
            lines.push(format!("\n{WRONG}Problem{WRONG:#}   {problem}\n{BOLD}Fix{BOLD:#}       {fix}"));
        }
        lines.extend(self.problems.is_empty().then(|| "\nNo problems found.".to_owned()));
        lines
    }
}
