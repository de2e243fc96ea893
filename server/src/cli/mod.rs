//! The command line.

mod check;
mod doctor;
mod log;
mod output;
mod propose;
mod serve;
mod setup;
mod undo;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};

use crate::broker::{Caller, Gate};
use crate::outcome::Refusal;
use crate::places::Places;
use crate::socket::route::own_scope;

type Result<T = ExitCode> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Refused, or a wrong call.
const FAILED: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  writegate setup kilo                  Send an agent's writes through writegate
  writegate review                      Review them in this terminal, with no editor
  echo hello | writegate write a.txt    Propose a file yourself
  writegate log                         See what was written
  writegate undo                        Take back the last write

Exit status: 0 written, unchanged or preview; 1 rejected, conflict or cancelled; 2 refused or a wrong call; 3 pending.";

/// Shows an AI agent's writes as editable diffs in your editor, and writes only what you accept.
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

#[derive(Debug, Subcommand)]
enum Command {
    Setup(setup::Args),
    /// Review this workspace's proposals in the terminal
    Review,
    Write(propose::WriteArgs),
    Call(propose::CallArgs),
    Check(check::Args),
    Log(log::LogArgs),
    Show(log::ShowArgs),
    Undo(undo::Args),
    Forget(log::ForgetArgs),
    Doctor(doctor::Args),
    /// Run the language server; an editor starts this
    Lsp {
        /// Use standard input and output, as it always does
        #[arg(long)]
        stdio: bool,
    },
    Mcp(serve::McpArgs),
    /// Print shell completions
    #[command(
        after_help = "Example:\n  writegate completions bash > ~/.local/share/bash-completion/completions/writegate"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// What every command is given.
struct Context {
    gate: Arc<Gate>,
    workspace: Vec<PathBuf>,
    json: bool,
}

impl Context {
    /// A script in one folder is one caller, however many processes it starts.
    fn caller(&self, name: &str) -> Result<Caller> {
        let scope = own_scope(&self.workspace)?;
        Ok(Caller::new(format!("cli:{scope:?}"), name, scope))
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing::Level::WARN)
        .without_time()
        .with_target(false)
        .log_internal_errors(false)
        .init();
    run(cli).unwrap_or_else(|error| {
        let message = error
            .downcast_ref::<Refusal>()
            .map_or_else(|| error.to_string(), |refusal| format!("{} {}", refusal.cause, refusal.advice));
        output::complain(&message);
        FAILED.into()
    })
}

fn run(cli: Cli) -> Result {
    let context = Context { gate: Arc::new(Gate::new(Places::from_env()?)), workspace: cli.workspace, json: cli.json };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(32).build()?;
    let result = runtime.block_on(async {
        // Past a limit on file size, the write then fails as on a full disk, where it would end the process.
        #[cfg(unix)]
        let _ = tokio::signal::unix::signal(rustix::process::Signal::XFSZ.as_raw().into())?;
        match cli.command {
            Command::Setup(args) => setup::run(args, &context),
            Command::Doctor(_) => doctor::run(&context).await,
            Command::Review => serve::review(&context).await,
            Command::Write(args) => propose::write(args, &context).await,
            Command::Call(args) => propose::call(args, &context).await,
            Command::Check(args) => check::run(args, &context).await,
            Command::Log(args) => log::log(args, &context).await,
            Command::Show(args) => log::show(args, &context),
            Command::Undo(args) => undo::run(args, &context).await,
            Command::Forget(args) => log::forget(args, &context),
            Command::Lsp { .. } => serve::lsp(&context).await,
            Command::Mcp(args) => serve::mcp(args, &context).await,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "writegate", &mut script);
                output::print_bytes(&script).map(|()| ExitCode::SUCCESS)
            }
        }
    });
    runtime.shutdown_background();
    result
}
