//! `writegate log`, `show` and `forget`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use strum::VariantNames;
use unicode_width::UnicodeWidthStr;

use super::output::{self, BOLD, DIM, printable_lines, status_style};
use super::{Context, Result};
use crate::broker::Texts;
use crate::guard::real_path;
use crate::history::{Entry, Filter, Part};
use crate::outcome::{Operation, Status};
use crate::socket::Probe;
use crate::socket::route::Route;
use crate::terminal;
use crate::text::printable;

/// List proposals and what became of them, newest first
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  writegate log -n 5\n  writegate log src/main.rs")]
pub struct LogArgs {
    /// Only this file, or those in this folder [default: all made in this workspace]
    path: Option<PathBuf>,
    /// Those of every workspace
    #[arg(long, conflicts_with = "path")]
    all: bool,
    /// At most this many [default: 50, or all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

/// Show one proposal, with its diff
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  writegate show k3x9q2mf7a\n  writegate show k3x9q2mf7a --part typed > rescued.txt"
)]
pub struct ShowArgs {
    /// The outcome's review_id, as `log` lists it
    id: String,
    /// Print only this text, byte for byte
    #[arg(long, value_parser = PossibleValuesParser::new(Part::VARIANTS).try_map(|name| name.parse::<Part>()))]
    part: Option<Part>,
}

/// Erase the history of every workspace
#[derive(Debug, clap::Args)]
pub struct ForgetArgs {
    /// Don't ask
    #[arg(short, long)]
    yes: bool,
}

/// The entries of the caller's workspace, or all if it has none.
pub async fn workspace_filter(context: &Context) -> Result<Filter> {
    let scope = Route::find(&context.gate.places, context.caller("writegate")?, &Probe::default()).await.caller.scope;
    Ok(if scope.folders.is_empty() {
        Filter::All
    } else {
        Filter::Workspace(scope.folders.iter().map(|folder| real_path(folder)).collect())
    })
}

pub async fn log(args: LogArgs, context: &Context) -> Result {
    let filter = match args.path {
        Some(path) => Filter::Path(real_path(&std::path::absolute(path)?)),
        None if args.all => Filter::All,
        None => workspace_filter(context).await?,
    };
    let limit = args.limit.unwrap_or(if context.json { usize::MAX } else { 50 });
    let mut entries = context.gate.history()?.list(&filter, limit.saturating_add(1))?;
    let has_more = entries.len() > limit;
    entries.truncate(limit);
    if context.json {
        // A file's text is for `show`, which asks the guard first.
        entries.iter_mut().for_each(|entry| (entry.outcome.diff, entry.outcome.user_edits) = (None, None));
        return output::print_json(&entries.iter().map(as_json).collect::<Vec<_>>()).map(|()| ExitCode::SUCCESS);
    }
    table(&entries, &real_path(&std::env::current_dir()?)).try_for_each(output::print)?;
    if entries.is_empty() && !has_more {
        output::print(match filter {
            Filter::All => "History is empty.",
            _ => "No proposals here yet. `writegate log --all` lists those of every workspace.",
        })?;
    } else if has_more && args.limit.is_none() {
        output::print(format!("{DIM}There are older ones; -n shows more.{DIM:#}"))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn show(args: ShowArgs, context: &Context) -> Result {
    let entry = context.gate.entry(&args.id)?;
    if let Some(part) = args.part {
        let bytes = context.gate.part(&entry, part)?.ok_or_else(|| format!("entry {} has no {part} text", entry.id))?;
        return output::print_bytes(&bytes).map(|()| ExitCode::SUCCESS);
    }
    let texts = context.gate.texts(&entry)?;
    if context.json {
        let mut shown = as_json(&entry);
        shown["texts"] = serde_json::to_value(&texts)?;
        output::print_json(&shown)?;
    } else {
        output::print(described(&entry, &texts).trim_end())?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn forget(args: ForgetArgs, context: &Context) -> Result {
    let ask = || terminal::confirm("", "Erase all of writegate's history? Nothing in it can be undone afterwards.");
    if !args.yes && !ask().map_err(|_| "there is no terminal to ask on; pass --yes")? {
        return Ok(ExitCode::FAILURE);
    }
    context.gate.history()?.erase()?;
    output::print("History is erased.").map(|()| ExitCode::SUCCESS)
}

/// A line for each entry, with paths from `here`.
fn table(entries: &[Entry], here: &Path) -> impl Iterator<Item = String> {
    /// One long path does not push every line's last column out.
    const WIDEST_COLUMN: usize = 40;
    let path = move |entry: &Entry| printable(&entry.path.strip_prefix(here).unwrap_or(&entry.path).to_string_lossy());
    let caller_width = entries.iter().map(|entry| entry.caller.width()).max().unwrap_or(0);
    let path_width = entries.iter().map(|entry| path(entry).width()).max().unwrap_or(0).min(WIDEST_COLUMN);
    let padded = |text: &str, width: usize| text.to_owned() + &" ".repeat(width.saturating_sub(text.width()));
    entries.iter().map(move |entry| {
        let (status, style) = (entry.outcome.status.to_string(), status_style(entry.outcome.status));
        let detail = match (&entry.outcome.reason, &entry.undoes) {
            (Some(reason), _) => reason.to_string(),
            (None, Some(undone)) => format!("{} {undone}", if entry.is_written() { "undoes" } else { "would undo" }),
            (None, None) => size_of_change(entry),
        };
        let (id, time) = (&entry.id, local_time(entry));
        let (caller, path) = (padded(&entry.caller, caller_width), padded(&path(entry), path_width));
        format!(
            "{BOLD}{id}{BOLD:#}  {DIM}{time}{DIM:#}  {style}{status:9}{style:#}  {caller}  {path}  {DIM}{detail}{DIM:#}"
        )
    })
}

/// "+3 -1", and whatever else sets this change apart.
fn size_of_change(entry: &Entry) -> String {
    let outcome = &entry.outcome;
    let remarks = [
        (entry.added + entry.removed > 0).then(|| format!("+{} -{}", entry.added, entry.removed)),
        (outcome.operation == Some(Operation::Created)).then(|| "new file".to_owned()),
        (outcome.operation == Some(Operation::Appended)).then(|| "appended".to_owned()),
        outcome.user_edits.is_some().then(|| "edited".to_owned()),
        outcome.merged.then(|| "merged".to_owned()),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn described(entry: &Entry, texts: &Texts) -> String {
    let outcome = &entry.outcome;
    let mut facts = vec![
        ("File", entry.path.display().to_string()),
        ("When", local_time(entry)),
        ("Caller", format!("{} ({})", entry.caller, entry.tool)),
    ];
    facts.extend(entry.undoes.iter().map(|undone| ("Undoes", undone.clone())));
    facts.extend(entry.decided_by.iter().map(|by| ("Decided by", by.clone())));
    facts.push(("Outcome", outcome_in_brief(entry)));
    facts.extend(outcome.comment.iter().map(|comment| ("Comment", comment.clone())));
    facts.extend(outcome.cleanups.iter().map(|cleanup| ("Cleaned up", cleanup.to_string())));
    facts.extend(outcome.warnings.iter().map(|warning| ("Warning", warning.message.clone())));

    let indented = |value: &str| printable_lines(value).replace('\n', &format!("\n{:12}", ""));
    let style = status_style(outcome.status);
    let mut text = format!("{BOLD}{}{BOLD:#}  {style}{}{style:#}\n", entry.id, outcome.status);
    text.extend(facts.iter().map(|(label, value)| format!("{DIM}{label:10}{DIM:#}  {}\n", indented(value))));
    let unsaved = texts.unsaved.as_deref().map(|unsaved| (texts.before.as_deref().unwrap_or_default(), unsaved));
    let diffs = [
        (if entry.is_written() { "The change" } else { "The change, which was not written" }, Some(texts.sides(entry))),
        ("The user's edits to the proposal", texts.proposed.as_deref().zip(texts.typed.as_deref())),
        ("Unsaved text in the editor at the time", unsaved),
    ];
    for (title, sides) in diffs {
        if let Some((old, new)) = sides.filter(|(old, new)| old != new) {
            text.push_str(&format!(
                "\n{BOLD}{title}{BOLD:#}\n{}",
                terminal::paint_diff(&entry.path.to_string_lossy(), old, new)
            ));
        }
    }
    if let Some(diff) = &outcome.diff {
        let title = if outcome.status == Status::Preview { "The preview" } else { "What it clashed with" };
        text.push_str(&format!("\n{BOLD}{title}{BOLD:#}\n{}\n", printable_lines(diff)));
    }
    if texts.typed.is_some() && !entry.is_written() {
        text.push_str(&format!("\n{DIM}`writegate show {} --part typed` prints the edited text.{DIM:#}\n", entry.id));
    }
    text
}

/// The outcome's message ends in advice for the model, which a person has no use for.
fn outcome_in_brief(entry: &Entry) -> String {
    let outcome = &entry.outcome;
    match (outcome.status, outcome.operation, outcome.message.split_once(" Nothing was written.")) {
        (Status::Pending, ..) => "Not decided yet.".to_owned(),
        _ if entry.undoes.is_some() => outcome.message.clone(),
        (Status::Written, Some(Operation::Modified), _) if entry.added + entry.removed == 0 => {
            "No line's text changed; its line ends may have.".to_owned()
        }
        (Status::Written, ..) => size_of_change(entry),
        (.., Some((cause, _))) => cause.to_owned(),
        _ => outcome.message.clone(),
    }
}

/// The outcome's fields, and the entry's beside them.
fn as_json(entry: &Entry) -> Value {
    let mut shown = json!(entry.outcome);
    let facts = [
        ("id", json!(entry.id)),
        ("time", json!(entry.time)),
        ("caller", json!(entry.caller)),
        ("tool", json!(entry.tool)),
        ("file", json!(entry.path.to_string_lossy())),
        ("decided_by", json!(entry.decided_by)),
        ("added", json!(entry.added)),
        ("removed", json!(entry.removed)),
        ("undoes", json!(entry.undoes)),
    ];
    facts.into_iter().for_each(|(name, value)| shown[name] = value);
    shown
}

fn local_time(entry: &Entry) -> String {
    entry.time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
