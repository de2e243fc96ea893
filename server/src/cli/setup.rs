//! `writegate setup`: shows what would change in an agent's config, and changes it on a person's yes.

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::Style;

use crate::places::Places;
use crate::setup::{self, Agent, Change, Machine, Plan, Scope};
use crate::terminal;
use crate::text::printable;

const BOLD: Style = Style::new().bold();

/// Send an agent's writes through writegate
///
/// Registers the MCP server and, where the agent has a switch for it, turns off its own write tools. It shows the
/// change and asks at the terminal first.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  writegate setup kilo             For this project
  writegate setup claude --user    For all projects
  writegate setup codex --print    Only show the change
  writegate setup kilo --remove    Take it back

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
    /// The project's folder [default: the working directory]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
}

pub fn run(args: Args, places: Places) -> Result<ExitCode, Box<dyn Error>> {
    let machine = Machine::new(places, args.workspace.as_deref().unwrap_or(".".as_ref()))?;
    let (agent, title) = (args.agent, args.agent.title());
    let scope = if args.user || !agent.has_project_settings() { Scope::User } else { Scope::Project };
    let reach = if scope == Scope::User { "all projects" } else { "this project" };
    let plan = if args.remove { Plan::remove(agent, scope, &machine) } else { Plan::add(agent, scope, &machine) }?;

    let mut shown: String = plan.changes.iter().map(|change| show(change, &machine)).collect();
    if scope == Scope::User && !args.user {
        shown += &format!("{title} has no settings per project, so this is for all projects.\n");
    }
    let mut lines = Vec::new();
    if plan.changes.is_empty() {
        let state = if args.remove { "is not set up" } else { "is already set up" };
        lines.push(format!("{title} {state} for {reach}. Nothing was changed."));
    } else if args.print {
        write!(anstream::stdout(), "{shown}")?;
        lines.push("Nothing was changed. Run this without --print to apply it.".to_owned());
    } else {
        let question = if args.remove { "Take writegate out of" } else { "Set up" };
        if !terminal::confirm(&shown, &format!("{question} {title} for {reach}?")).map_err(no_terminal)? {
            writeln!(anstream::stdout(), "Nothing was changed.")?;
            return Ok(ExitCode::from(1));
        }
        plan.apply()?;
        let done = if args.remove { "no longer has writegate" } else { "is set up" };
        let next = agent.next_step(if args.remove { None } else { Some(scope) });
        lines.push(format!("{title} {done} for {reach}. {next}"));
    }

    if args.remove {
        lines.extend(after_removal(agent, scope, &plan, &machine));
    } else {
        lines.extend(after_adding(agent, scope, &plan, &machine, args.print));
    }
    lines.iter().try_for_each(|line| writeln!(anstream::stdout(), "{}", printable(line)))?;
    Ok(ExitCode::SUCCESS)
}

fn show(change: &Change, machine: &Machine) -> String {
    let (old, new) = (change.old_text(), change.new_text());
    let verb = match (old, new) {
        (None, _) => "Create",
        (_, None) => "Delete",
        _ => "Change",
    };
    let link = change.link_target().map(|target| format!(" (a link to {})", target.display())).unwrap_or_default();
    let heading = printable(&format!("{verb} {}{link}", machine.short(change.path())));
    format!("{BOLD}{heading}{BOLD:#}\n{}\n", terminal::paint_diff(old.unwrap_or_default(), new.unwrap_or_default()))
}

fn after_adding(agent: Agent, scope: Scope, plan: &Plan, machine: &Machine, is_preview: bool) -> Vec<String> {
    let mut lines = vec![agent.other_means().to_owned()];
    if is_preview && !plan.changes.is_empty() {
        return lines;
    }
    let overrides = setup::overridden(agent, scope, machine);
    lines.extend(overrides.iter().map(|finding| format!("{} {}", finding.problem, finding.fix)));
    if let Some(file) = &plan.shared_file {
        lines.push(format!("{} now names a path on this machine, so don't commit that change.", machine.short(file)));
    }
    lines
}

fn after_removal(agent: Agent, scope: Scope, plan: &Plan, machine: &Machine) -> Vec<String> {
    let left = |file: &PathBuf| {
        let file = machine.short(file);
        format!("{file} still turns off its own write tools. There is no record that setup did that, so it stays.")
    };
    let others = setup::registrations(agent, machine, &mut Vec::new());
    let other = others.iter().filter(|other| other.scope != scope).map(|other| match other.scope {
        Scope::User => format!("It is set up for all projects; `writegate setup {agent} --user --remove` ends that."),
        Scope::Project => format!("It is set up for this project; `writegate setup {agent} --remove` ends that."),
    });
    plan.switches_left.iter().map(left).chain(other).collect()
}

fn no_terminal(error: std::io::Error) -> String {
    format!(
        "setup changes an agent's config only on a person's yes, and there is no terminal to ask at ({error}). Nothing \
         was changed. Run it in a terminal, or add --print to see the change."
    )
}
