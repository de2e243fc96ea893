//! `writegate check`.

use std::process::ExitCode;

use serde_json::json;

use super::output::{self, printable_lines};
use super::{Context, FAILED, Result};
use crate::broker::Verdict;
use crate::outcome::Status;
use crate::socket::route::Route;
use crate::tools::{Call, Tool};

/// Say whether a path may be written, and which rule decides
#[derive(Debug, clap::Args)]
#[command(
    after_help = "It prints allowed (written without review), asked (put to a person) or refused.\n\nExample:\n  writegate check .vscode/tasks.json"
)]
pub struct Args {
    /// The path, spelled as an agent would
    path: String,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let call = Call { name: Tool::WriteToFile.to_string(), arguments: json!({"path": args.path}) };
    let caller = Route::for_call(&context.gate, context.caller("writegate check")?, Some(&call)).await.caller;
    let (verdict, like, message, reason) = match context.gate.verdict(&args.path, &caller.scope, caller.is_guest) {
        Verdict::Allowed(message) => ("allowed", Status::Written, message, None),
        Verdict::Asked(message) => ("asked", Status::Pending, message, None),
        Verdict::Refused(refusal) => ("refused", Status::Refused, refusal.cause, Some(refusal.reason)),
    };
    if context.json {
        output::print_json(&json!({"path": args.path, "verdict": verdict, "reason": reason, "message": message}))?;
    } else {
        let (style, reason) =
            (output::status_style(like).bold(), reason.map(|reason| format!(" ({reason})")).unwrap_or_default());
        output::print(format!("{style}{verdict}{reason}:{style:#} {}", printable_lines(&message)))?;
    }
    Ok(if reason.is_some() { FAILED.into() } else { ExitCode::SUCCESS })
}
