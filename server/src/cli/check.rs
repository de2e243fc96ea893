//! `writegate check`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;
use writegate_core::change::{Caller, Facts};
use writegate_core::roster::Roster;
use writegate_core::submit::with_workspace;
use writegate_core::{grants, report};
use writegate_text::outcome::{Refusal, Status};

use super::{Context, FAILED, Result, output};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "It prints allowed (written without review), asked (put to a person) or refused.\n\nExample:\n  writegate check .vscode/tasks.json"
)]
pub struct Args {
    /// The path, spelled as an agent would
    path: String,
}

pub fn run(args: Args, context: &Context) -> Result {
    let host = &context.host;
    let caller =
        with_workspace(host, &Roster::read(&host.places), context.caller("writegate check")?, Some(&args.path));
    let (verdict, like, message, reason) = match judge(context, caller, &args.path) {
        Ok((true, message)) => ("allowed", Status::Written, message, None),
        Ok((false, message)) => ("asked", Status::Pending, message, None),
        Err(refusal) => ("refused", Status::Refused, refusal.cause, Some(refusal.reason)),
    };
    let as_json = json!({"path": args.path, "verdict": verdict, "reason": reason, "message": message});
    output::print_either(context.json, &as_json, output::verdict_line(verdict, like, reason, &message))?;
    Ok(if reason.is_some() { FAILED.into() } else { ExitCode::SUCCESS })
}

/// Whether the write needs no review, and a sentence that names the deciding rule.
fn judge(context: &Context, caller: Caller, spelled: &str) -> Result<(bool, String), Refusal> {
    let (host, path) = (&context.host, context.host.guard.locate(spelled, &caller.scope)?);
    let (facts, verdict) = grants::judge_path(host, caller.clone(), &path)?;
    let subject = match facts.access.is_outside_workspace {
        Some(true) => format!("{}, outside the workspace but in fs_allowed_roots,", facts.place.name),
        _ => facts.place.name.clone(),
    };
    let doubt = match verdict {
        Ok(by) => return Ok((true, format!("{subject} is written without review, by {by}."))),
        Err(doubt) => doubt,
    };
    if doubt.concern.is_some() {
        let why = report::explain(&facts, doubt.concern.as_ref());
        return Ok((false, format!("{subject} {why}. Every write to it is put to a person.")));
    }
    // A relative rule starts at the agent's own workspace, and an agent in a worktree has that as its workspace.
    if let Some(checkout) = nested_checkout(&caller, &facts).filter(|_| context.workspace.is_empty()) {
        let mut inside = caller;
        inside.scope.folders = vec![checkout.clone()];
        if let Ok((_, Ok(by))) = grants::judge_path(host, inside, &path) {
            let checkout = checkout.display();
            return Ok((
                true,
                format!(
                    "{subject} is written without review for an agent that works in {checkout}, by {by}. For one that works above that, it is put to a person."
                ),
            ));
        }
    }
    Ok((false, format!("{subject} is allowed after review: no auto_approve rule or grant covers it.")))
}

/// The innermost git checkout that holds the file, if that lies below the caller's workspace.
fn nested_checkout(caller: &Caller, facts: &Facts) -> Option<PathBuf> {
    let folders = caller.scope.real_folders();
    let is_below_workspace = |path: &&Path| folders.iter().any(|folder| path.starts_with(folder) && path != folder);
    let mut between = facts.place.path.ancestors().skip(1).take_while(is_below_workspace);
    between.find(|folder| folder.join(".git").exists()).map(Into::into)
}
