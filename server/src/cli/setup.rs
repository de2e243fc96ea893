//! `writegate setup`: shows what would change in an agent's config, and changes it on a person's yes.

use std::path::Path;
use std::process::ExitCode;

use serde_json::json;
use writegate_text::outcome::Status;
use writegate_text::text::{self, printable};

use super::output::{self, BOLD};
use super::{Context, Result};
use crate::setup::{self, Agent, Change, Machine, Plan, Scope, Way};
use crate::terminal;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  writegate setup kilo                  For this repository
  writegate setup claude --user         For all projects
  writegate setup codex --print         Only show the change
  writegate setup kilo --remove         Take it back
  writegate setup kilo --remove --all   Take it back everywhere, before you uninstall

Exit status: 0 done or nothing to do, 1 declined, 2 error.")]
pub struct Args {
    /// The agent to set up
    #[arg(ignore_case = true)]
    agent: Agent,
    /// Act on all projects, not just this one
    #[arg(long)]
    user: bool,
    /// Show the change, and write nothing
    #[arg(long)]
    print: bool,
    /// Take out what setup added
    #[arg(long)]
    remove: bool,
    /// With --remove: take out the set-up of each project, and the one for all projects
    #[arg(long, requires = "remove", conflicts_with = "user")]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result {
    let machine = machine(context)?;
    let (agent, title) = (args.agent, args.agent.title());
    let scope = if args.user || args.all || !agent.has_project_settings() { Scope::User } else { Scope::Project };
    let reach = match scope {
        Scope::User if args.all => "any project".to_owned(),
        Scope::User => "all projects".to_owned(),
        Scope::Project if agent.way() == Way::Mcp => machine.short(&machine.folder),
        Scope::Project => machine.short(machine.project()),
    };
    let (plan, question) = match (args.remove, args.all) {
        (false, _) => (Plan::add(agent, scope, &machine)?, format!("Set up {title} for {reach}?")),
        (true, false) => (Plan::remove(agent, scope, &machine)?, format!("Take writegate out of {title} for {reach}?")),
        (true, true) => (Plan::remove_all(agent, &machine)?, format!("Take writegate out of {title} everywhere?")),
    };
    if !args.print {
        plan.changes.iter().try_for_each(|change| change.file.check_writable())?;
    }

    let mut shown: String = plan.changes.iter().map(|change| show(change, &machine)).collect();
    if let Some(copy) = &plan.changes.new_copy {
        let copy = printable(&machine.short(copy));
        shown += &format!("{BOLD}Copy this program to {copy}{BOLD:#}, a path that stays valid across updates\n");
    }
    if scope == Scope::User && !args.user && !args.all {
        shown += &format!("{title} has no settings per project, so this is for all projects.\n");
    }
    let (status, said) = if plan.changes.iter().next().is_none() && plan.changes.new_copy.is_none() {
        let state = if args.remove { "is not set up" } else { "is already set up" };
        (Status::Unchanged, format!("{title} {state} for {reach}. Nothing was changed."))
    } else if args.print {
        (Status::Preview, "Nothing was changed. Run this without --print to apply it.".to_owned())
    } else if terminal::confirm(&shown, &printable(&question)).map_err(no_terminal)? {
        plan.changes.apply()?;
        let state = if args.remove { "no longer has writegate" } else { "is set up" };
        (Status::Written, format!("{title} {state} for {reach}. {}", agent.next_step()))
    } else {
        (Status::Rejected, "Nothing was changed.".to_owned())
    };

    let mut lines = vec![said];
    lines.extend(match (status, args.remove) {
        (Status::Rejected, _) | (Status::Preview, true) => Vec::new(),
        (Status::Preview, false) => vec![limits(agent)],
        (_, true) => after_removal(agent, &plan, &machine),
        (_, false) => after_adding(agent, &plan, &machine),
    });

    let changes: Vec<_> = plan.changes.iter().map(|change| describe(change, &machine)).collect();
    let as_json = json!({"status": status, "scope": scope, "changes": changes, "message": lines.join("\n")});
    let preview = if status == Status::Preview { &shown } else { "" };
    let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
    output::print_either(context.json, &as_json, format!("{preview}{}", lines.join("\n")))?;
    Ok(ExitCode::from(u8::from(status == Status::Rejected)))
}

/// This machine, with the project that the command is about.
pub fn machine(context: &Context) -> Result<Machine> {
    let project = match context.workspace.as_slice() {
        [] => &std::env::current_dir()?,
        [project] => project,
        _ => return Err("this command is about one project, so give --workspace once".into()),
    };
    Ok(Machine::new(context.host.places.clone(), project)?)
}

fn describe(change: &Change, machine: &Machine) -> serde_json::Value {
    let (old, new) = (change.old_text().unwrap_or_default(), change.new_text().unwrap_or_default());
    let diff = text::unified(&machine.short(change.path()), &text::sections(old, new, &text::diff(old, new), 3));
    json!({"path": change.path().to_string_lossy(), "diff": diff})
}

fn show(change: &Change, machine: &Machine) -> String {
    let (old, new) = (change.old_text(), change.new_text());
    let verb = match (old, new) {
        (None, _) => "Create",
        (_, None) => "Delete",
        _ => "Change",
    };
    let target = &change.file.target;
    let link = if target == change.path() { String::new() } else { format!(" (a link to {})", target.display()) };
    let heading = printable(&format!("{verb} {}{link}", machine.short(change.path())));
    let diff = terminal::paint_diff(&change.path().to_string_lossy(), old.unwrap_or_default(), new.unwrap_or_default());
    format!("{BOLD}{heading}{BOLD:#}\n{diff}\n")
}

fn limits(agent: Agent) -> String {
    format!("{} {}", agent.on_failure(), agent.other_means())
}

fn after_adding(agent: Agent, plan: &Plan, machine: &Machine) -> Vec<String> {
    let mut lines = vec![limits(agent)];
    if plan.keeps_trusted_hooks {
        lines.push(
            "Its older hooks in this project stay, and review its writes. Trust the new ones with /hooks, and then run \
             this again to take the older ones out."
                .to_owned(),
        );
    } else {
        let mut findings = Vec::new();
        setup::registrations(agent, machine, &mut findings);
        lines.extend(findings.iter().map(|finding| format!("{} {}", finding.problem, finding.fix)));
    }
    for file in plan.changes.switches_left() {
        let file = machine.short(file);
        lines.push(format!(
            "A rule of yours in {file} turns off write tools of its own. Remove it to have them reviewed."
        ));
    }
    let is_shared = |change: &&Change| change.path().ends_with(".roo/mcp.json") && change.old_text().is_some();
    if let Some(change) = plan.changes.iter().find(is_shared) {
        let file = machine.short(change.path());
        lines.push(format!("{file} now names a path on this machine. If git tracks it, don't commit that change."));
    }
    lines
}

fn after_removal(agent: Agent, plan: &Plan, machine: &Machine) -> Vec<String> {
    let left = |file: &Path| {
        let file = machine.short(file);
        format!("{file} still turns off its own write tools. There is no record that setup did that, so it stays.")
    };
    let others = setup::registrations(agent, machine, &mut Vec::new());
    let other = others.first().map(|other| match other.scope {
        Scope::User => format!("It is set up for all projects; `writegate setup {agent} --user --remove` ends that."),
        Scope::Project => format!(
            "It is set up for this project or for one that holds it; `writegate setup {agent} --remove` there ends that."
        ),
    });
    plan.changes.switches_left().map(left).chain(other).collect()
}

fn no_terminal(error: std::io::Error) -> String {
    format!(
        "setup changes an agent's config only on a person's yes, and there is no terminal to ask at ({error}). Nothing \
         was changed. Run it in a terminal, or add --print to see the change."
    )
}
