//! The command line.

mod allow;
mod check;
mod diff;
mod doctor;
mod hook;
mod log;
mod memory;
mod output;
mod propose;
mod run;
mod serve;
mod setup;
mod show;
mod status;
mod undo;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::Runtime;
use writegate_core::change::{Caller, Way};
use writegate_core::commands;
use writegate_core::guard::Scope;
use writegate_core::host::Host;
use writegate_core::places::Places;
use writegate_core::roster::Roster;
use writegate_core::submit::with_workspace;
use writegate_core::target;

use crate::broker::Broker;

type Result<T = ExitCode, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Refused, or a wrong call.
const FAILED: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  writegate setup kilo                  Send an agent's writes through writegate
  writegate review                      Review them in this terminal, with no editor
  echo hello | writegate write a.txt    Propose a file yourself
  writegate log                         See what was written
  writegate undo                        Take back the last write
  writegate undo --task                 Take back the whole last task

Exit status: 0 written, unchanged or preview; 1 partial, rejected, conflict or cancelled; 2 refused or a wrong call; 3 pending.";

/// Review an AI agent's changes in your editor, before or after they land, and undo them.
#[derive(Debug, Parser)]
#[command(name = "writegate", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The caller's workspace; may be repeated [default: the editor's, else the working directory]
    #[arg(long, global = true, value_name = "DIR")]
    workspace: Vec<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

// Only the chosen command's options are built, for a quicker start.
#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum Command {
    /// Send an agent's writes through writegate
    ///
    /// Installs hooks or a plugin that gate the agent's own write tools, or else the MCP server, and upgrades an earlier
    /// set-up. One set-up covers the repository, with its worktrees and sub-folders. It shows the change and asks at the
    /// terminal first.
    Setup(setup::Args),
    /// Review this workspace's proposals in the terminal
    Review,
    /// Say what waits or is unread in this workspace, who reviews, and which grants hold
    Status(status::Args),
    /// Accept writes to some files of this workspace without review, or end that
    Allow(allow::Args),
    /// Propose standard input as a file's content
    Write(propose::WriteArgs),
    /// Propose a patch: a unified diff, with git's renames, deletes and modes, or Codex's form
    Apply(propose::ApplyArgs),
    /// Run one tool call: <write_to_file> XML, or JSON with "name" and "arguments"
    Call(propose::CallArgs),
    /// Run a command or an agent, and record what it changes in the workspace
    ///
    /// Its streams, signals and exit status are passed through. Its changes can then be read with `diff --task`, and taken
    /// back with `undo --task`.
    Run(run::Args),
    /// Say whether a path may be written, and which rule decides
    Check(check::Args),
    /// List proposals and what became of them, by task, newest first
    Log(log::LogArgs),
    /// Show one proposal, with its diff
    Show(show::Args),
    /// Print what still stands of a write, a task or a grant, as a patch that `git apply` takes
    Diff(diff::Args),
    /// Take back a write or a whole task, keeping later changes to other lines
    Undo(undo::Args),
    /// Erase the history of every workspace
    Forget(log::ForgetArgs),
    /// Check the config, the editor and the agents, and say how to fix each problem
    #[command(after_help = "Exit status: 0 no problems, 1 problems.")]
    Doctor,
    /// Run the language server; an editor starts this
    Lsp {
        /// Use standard input and output, as it always does
        #[arg(long)]
        stdio: bool,
    },
    /// Run the MCP server; an agent starts this
    Mcp(serve::McpArgs),
    /// Gate an agent's write, or record its prompt or command; the agent starts this
    ///
    /// It reads the agent's event from standard input, and prints the reply. `writegate setup` installs it.
    Hook(hook::Args),
    /// Print shell completions
    #[command(
        after_help = "Example:\n  writegate completions bash > ~/.local/share/bash-completion/completions/writegate"
    )]
    Completions { shell: clap_complete::Shell },
}

/// What every command is given.
struct Context {
    host: Arc<Host>,
    workspace: Vec<PathBuf>,
    json: bool,
}

impl Context {
    /// The working directory, and the workspace if one was named.
    fn scope(&self) -> Result<Scope> {
        let mut folders = Vec::new();
        for folder in &self.workspace {
            let folder = std::path::absolute(folder)?;
            if !folder.is_dir() {
                return Err(format!("the workspace {} is not a folder", folder.display()).into());
            }
            folders.push(folder);
        }
        Ok(Scope { base: std::env::current_dir()?, folders })
    }

    /// A script in one folder is one caller, however many processes it starts.
    fn caller(&self, name: &str) -> Result<Caller> {
        let scope = self.scope()?;
        Ok(Caller::new(Way::Command, scope.base.to_string_lossy().into_owned(), name, scope))
    }

    /// The real folders of the caller's workspace, if it has one.
    fn own_workspace(&self) -> Result<Vec<PathBuf>> {
        let caller = with_workspace(&self.host, &Roster::read(&self.host.places), self.caller("writegate")?, None);
        Ok(caller.scope.real_folders())
    }

    /// Where each of these names is. A link stands for itself, and for what it leads to.
    fn real_paths(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let here = std::env::current_dir()?;
        Ok(paths.iter().flat_map(|path| target::paths_named(&here.join(path))).collect())
    }
}

impl Command {
    /// The calls that agents, editors and shell prompts make all day. The full parser would add a twentieth to their
    /// time and memory.
    fn of_frequent_call() -> Option<Self> {
        let args: Vec<_> = std::env::args_os().skip(1).collect();
        let words: Vec<_> = args.iter().map(|word| word.to_str()).collect::<Option<_>>()?;
        match words[..] {
            ["hook", agent] => hook::Args::of(agent, None).map(Self::Hook),
            ["hook", agent, event] if !event.starts_with('-') => hook::Args::of(agent, Some(event)).map(Self::Hook),
            ["lsp"] | ["lsp", "--stdio"] => Some(Self::Lsp { stdio: true }),
            ["status"] => Some(Self::Status(status::Args { short: false })),
            ["status", "--short"] => Some(Self::Status(status::Args { short: true })),
            _ => None,
        }
    }

    /// How long its calls may take, which bounds its waits for other processes too.
    fn timeout(&self) -> Option<Duration> {
        match self {
            Self::Write(args) => args.options.timeout,
            Self::Apply(args) => args.options.timeout,
            Self::Call(args) => args.options.timeout,
            Self::Mcp(args) => Some(args.timeout),
            // It runs in a shell's prompt, so it must not wait.
            Self::Status(_) => Some(Duration::ZERO),
            _ => None,
        }
    }
}

pub fn main() -> ExitCode {
    let cli = match Command::of_frequent_call() {
        Some(command) => Cli { command, workspace: Vec::new(), json: false },
        None => Cli::parse(),
    };
    if matches!(cli.command, Command::Lsp { .. } | Command::Mcp(_) | Command::Review) {
        memory::return_large_blocks();
    }
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing::Level::WARN)
        .without_time()
        .with_target(false)
        .log_internal_errors(false)
        .init();
    run(cli).unwrap_or_else(|error| {
        output::complain(&output::explain(&*error));
        FAILED.into()
    })
}

fn run(cli: Cli) -> Result {
    let host = Arc::new(Host::new(Places::from_env()?, cli.command.timeout()));
    let context = Context { host, workspace: cli.workspace, json: cli.json };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(32).build()?;
    // Past a limit on file size, the write then fails as on a full disk, where it would end the process.
    #[cfg(unix)]
    let _ = runtime.block_on(async { tokio::signal::unix::signal(rustix::process::Signal::XFSZ.as_raw().into()) })?;
    let result = match cli.command {
        Command::Hook(args) => runtime.block_on(hook::run(args, &context)),
        command => run_command(command, &context, &runtime),
    };
    runtime.shutdown_background();
    result
}

/// Its stack is large, so it is kept out of a hook's way.
#[inline(never)]
fn run_command(command: Command, context: &Context, runtime: &Runtime) -> Result {
    runtime.block_on(async {
        let shows_history =
            matches!(command, Command::Status(_) | Command::Log(_) | Command::Show(_) | Command::Diff(_));
        // A command that proposes or reviews clears up after a killed process by itself.
        if shows_history || matches!(command, Command::Check(_) | Command::Forget(_) | Command::Doctor) {
            Broker::new(context.host.clone()).recover().await;
        }
        // These answers should include what a command that is still open has changed.
        let needs_fresh_look = shows_history || matches!(command, Command::Undo(_) | Command::Review);
        if needs_fresh_look && !commands::watched(&context.host.places, &[]).is_empty() {
            Broker::new(context.host.clone()).look_again(context.own_workspace().unwrap_or_default()).await;
        }
        match command {
            Command::Setup(args) => setup::run(args, context),
            Command::Doctor => doctor::run(context).await,
            Command::Review => serve::review(context).await,
            Command::Status(args) => status::run(args, context),
            Command::Allow(args) => allow::run(args, context).await,
            Command::Apply(args) => propose::apply(args, context).await,
            Command::Diff(args) => diff::run(args, context),
            Command::Write(args) => propose::write(args, context).await,
            Command::Call(args) => propose::call(args, context).await,
            Command::Run(args) => run::run(args, context).await,
            Command::Check(args) => check::run(args, context),
            Command::Log(args) => log::log(args, context),
            Command::Show(args) => show::run(args, context),
            Command::Undo(args) => undo::run(args, context).await,
            Command::Forget(args) => log::forget(args, context),
            Command::Lsp { .. } => serve::lsp(context).await,
            Command::Hook(_) => unreachable!("`run` takes it"),
            Command::Mcp(args) => serve::mcp(args, context).await,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "writegate", &mut script);
                output::print_bytes(&script).map(|()| ExitCode::SUCCESS)
            }
        }
    })
}
