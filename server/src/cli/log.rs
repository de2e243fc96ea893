//! `writegate log` and `writegate forget`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;
use writegate_core::change::{Fate, Resolution};
use writegate_core::guard::real_path;
use writegate_core::host::Host;
use writegate_core::ids::TaskId;
use writegate_core::ledger::{Entry, FileRecord, Filter, Selection, State};
use writegate_core::report::{self, Audience};
use writegate_core::standing::{self, FileStanding};
use writegate_core::target;
use writegate_text::text::{list_names, printable};

use super::output::{self, BOLD, DIM, local_time, status_style};
use super::{Context, Result};
use crate::terminal;

const DEFAULT_LIMIT: usize = 50;
/// One long path does not push every line's last column out.
const MAX_PATH_WIDTH: usize = 40;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  writegate log -n 5\n  writegate log src/main.rs\n  writegate log --task")]
pub struct LogArgs {
    /// Only this file, or those in this folder [default: all made in this workspace]
    path: Option<PathBuf>,
    /// Those of every workspace
    #[arg(long, conflicts_with = "path")]
    all: bool,
    /// Only those of one task [default: this workspace's last task that wrote something]
    #[arg(long, value_name = "TASK")]
    task: Option<Option<String>>,
    /// At most this many [default: 50, or all with --json or --task]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Debug, clap::Args)]
pub struct ForgetArgs {
    /// Don't ask
    #[arg(short, long)]
    yes: bool,
}

pub fn log(args: LogArgs, context: &Context) -> Result {
    let ledger = context.host.ledger()?;
    let needs_workspace = !args.all && (args.path.is_none() || args.task == Some(None));
    let workspace = if needs_workspace { context.own_workspace()? } else { Vec::new() };
    let filter = match args.path {
        Some(path) => Filter::Path(real_path(&std::path::absolute(path)?)),
        None if workspace.is_empty() => Filter::All,
        None => Filter::Workspace(workspace.clone()),
    };
    let task = match args.task {
        Some(None) => Some(target::last_task(&context.host, &workspace)?.ok_or("no task has written anything here")?),
        task => task.flatten().map(|task| TaskId::new(task.trim())),
    };
    let limit = args.limit.unwrap_or(if context.json || task.is_some() { usize::MAX } else { DEFAULT_LIMIT });
    let selection = Selection { task: task.as_ref(), ..Selection::default() };
    let mut records = ledger.list(&filter, selection, limit.saturating_add(1))?;
    let has_more = records.len() > limit;
    records.truncate(limit);
    let entries =
        records.into_iter().map(|record| ledger.with_files(record).map(Arc::new)).collect::<Result<Vec<_>, _>>()?;

    if context.json {
        // A file's text is for `show`.
        let listed: Vec<_> = entries.iter().map(|entry| as_json(&context.host, entry, None)).collect();
        return output::print_json(&listed).map(|()| ExitCode::SUCCESS);
    }
    let standings = standing::of_entries(&context.host, &entries, usize::MAX, true)?;
    table(&entries, &standings, &real_path(&std::env::current_dir()?)).into_iter().try_for_each(output::print)?;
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

pub fn forget(args: ForgetArgs, context: &Context) -> Result {
    let ask = || terminal::confirm("", "Erase all of writegate's history? Nothing in it can be undone afterwards.");
    if !args.yes && !ask().map_err(|_| "there is no terminal to ask on; pass --yes")? {
        return Ok(ExitCode::FAILURE);
    }
    let ledger = context.host.ledger()?;
    ledger.erase()?;
    writegate_core::commands::erase(&context.host.places)?;
    let waiting = ledger.pending()?.len();
    let kept = if waiting > 0 { format!(" The reviews that still wait ({waiting}) are kept.") } else { String::new() };
    output::print(format!("History is erased.{kept}")).map(|()| ExitCode::SUCCESS)
}

/// A line for each entry, with paths from `here`. A task of more than one call gets a heading.
fn table(entries: &[Arc<Entry>], standings: &[HashMap<usize, FileStanding>], here: &Path) -> Vec<String> {
    let name = |file: &FileRecord| {
        let path = &file.facts.place.path;
        printable(&path.strip_prefix(here).ok().filter(|it| it.file_name().is_some()).unwrap_or(path).to_string_lossy())
    };
    let subject = |entry: &Entry| match &entry.files[..] {
        [only] => name(only),
        files if entry.record.origin.command.is_some() => few_names(&Vec::from_iter(files.iter().map(name))),
        files => format!("{} files", files.len()),
    };
    let caller_width = entries.iter().map(|entry| entry.record.origin.caller.name.width()).max().unwrap_or(0);
    let subject_width = entries.iter().map(|entry| subject(entry).width()).max().unwrap_or(0).min(MAX_PATH_WIDTH);
    let padded = |text: &str, width: usize| text.to_owned() + &" ".repeat(width.saturating_sub(text.width()));

    let mut lines = Vec::new();
    let mut is_below_heading = false;
    for task in by_task(entries) {
        let origin = &entries[task[0]].record.origin;
        if (origin.has_lasting_task() || is_below_heading) && !lines.is_empty() {
            lines.push(String::new());
        }
        is_below_heading = origin.has_lasting_task();
        if is_below_heading {
            // A script's task with no summary has its id for a title.
            let title = origin.task_title.as_str();
            let title = if title == origin.task.as_str() { String::new() } else { format!(": {title}") };
            lines.push(format!("{BOLD}Task {}{BOLD:#}, by {}{title}", printable(&origin.task), origin.caller.name));
        }
        for (entry, standings) in task.into_iter().map(|index| (&entries[index], &standings[index])) {
            let (origin, status) = (&entry.record.origin, report::status_of(&entry.record));
            let (id, time, style, status) =
                (&origin.id, local_time(origin.time), status_style(status), status.to_string());
            let (caller, subject) = (padded(&origin.caller.name, caller_width), padded(&subject(entry), subject_width));
            let summary =
                report::purpose(origin).map(|purpose| format!("  {}", printable(&purpose))).unwrap_or_default();
            lines.push(format!(
                "{BOLD}{id}{BOLD:#}  {DIM}{time}{DIM:#}  {style}{status:9}{style:#}  {caller}  {subject}  {DIM}{}{DIM:#}{summary}",
                detail(entry, how_undone(entry, standings))
            ));
        }
    }
    lines
}

/// "a, b and 3 more", with as many names as fit the column.
fn few_names(names: &[String]) -> String {
    let room_for_rest = |shown| if shown < names.len() { " and 10 more".len() } else { 0 };
    let fits = |&shown: &usize| names[..shown].join(", ").width() + room_for_rest(shown) <= MAX_PATH_WIDTH;
    let shown = (2..=names.len()).take_while(fits).last().unwrap_or(1);
    list_names(names.iter().map(String::as_str), shown).unwrap_or_default()
}

/// The indices of each task's entries. A task is placed by its newest entry.
fn by_task(entries: &[Arc<Entry>]) -> Vec<Vec<usize>> {
    let (mut places, mut tasks) = (HashMap::new(), BTreeMap::<usize, Vec<usize>>::new());
    for (index, origin) in entries.iter().map(|entry| &entry.record.origin).enumerate() {
        let place = *places.entry((&origin.task, origin.caller.workspace())).or_insert(index);
        tasks.entry(place).or_default().push(index);
    }
    tasks.into_values().collect()
}

/// "+3 -1", and whatever else sets this entry apart.
fn detail(entry: &Entry, how_undone: Option<&str>) -> String {
    let record = &entry.record;
    if let State::Done(Resolution::Refused(refusal)) = record.state() {
        return refusal.reason.to_string();
    }
    if let Some(undone) = &record.origin.undoes {
        return format!("{} {}", if record.is_written() { "undoes" } else { "would undo" }, undone.name);
    }
    let mut remarks = Vec::new();
    if let [only] = &entry.files[..] {
        remarks.extend(report::size_of_change(only));
    } else {
        let (added, removed) = line_counts(entry);
        remarks.push(format!("+{added} -{removed}"));
        remarks.extend(entry.files.iter().any(|file| file.facts.work.is_edited).then(|| "edited".to_owned()));
        let marks: BTreeSet<_> = entry.files.iter().flat_map(|file| report::marks_of_command(&file.facts)).collect();
        remarks.extend(marks.into_iter().map(str::to_owned));
    }
    remarks.extend(how_undone.map(str::to_owned));
    remarks.extend(record.grant.iter().map(|grant| format!("by grant {grant}")));
    remarks.join(", ")
}

fn how_undone(entry: &Entry, files: &HashMap<usize, FileStanding>) -> Option<&'static str> {
    let first = *files.values().next()?;
    // No undo takes back a change that could only be named.
    let is_all_kept = entry.files.iter().all(|file| file.facts.result.not_kept.is_none());
    if is_all_kept && files.values().all(|standing| *standing == first) {
        return report::describe_standing(first);
    }
    let has_undone =
        files.values().any(|standing| matches!(standing, FileStanding::Undone | FileStanding::PartlyUndone));
    report::describe_standing(FileStanding::PartlyUndone).filter(|_| has_undone)
}

fn line_counts(entry: &Entry) -> (usize, usize) {
    let files = entry.files.iter().filter(|file| !entry.record.is_written() || file.facts.fate == Fate::Accepted);
    files.fold((0, 0), |(added, removed), file| (added + file.facts.added, removed + file.facts.removed))
}

/// The outcome's fields, and the entry's beside them.
pub fn as_json(host: &Host, entry: &Entry, audience: Option<Audience>) -> Value {
    let (record, origin) = (&entry.record, &entry.record.origin);
    let (added, removed) = line_counts(entry);
    let mut shown = json!(report::outcome(host, entry, audience));
    shown["id"] = json!(origin.id);
    shown["time"] = json!(origin.time);
    shown["caller"] = json!(origin.caller.name);
    shown["tool"] = json!(origin.tool);
    shown["task_title"] = json!(origin.task_title);
    shown["summary"] = json!(origin.summary);
    shown["command"] = json!(origin.command);
    shown["file"] = json!(record.headline.first.path.to_string_lossy());
    shown["decided_by"] = json!(record.decided_by);
    shown["added"] = json!(added);
    shown["removed"] = json!(removed);
    shown["undoes"] = json!(origin.undoes.as_ref().map(|undone| &undone.name));
    shown
}
