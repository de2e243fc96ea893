//! `writegate show`.

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use writegate_core::change::{Facts, Fate};
use writegate_core::ledger::{Entry, FileRecord, Part};
use writegate_core::report::{self, Archive, Audience};
use writegate_core::standing::{self, FileStanding};
use writegate_text::outcome::{Operation, Status};
use writegate_text::text::printable;

use super::output::{self, BOLD, DIM, local_time, printable_lines, status_style};
use super::{Context, Result, log};
use crate::terminal;

const PARTS: [&str; 6] = ["before", "after", "proposed", "typed", "unsaved", "late_draft"];

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  writegate show k3x9q2mf7a\n  writegate show k3x9q2mf7a --part typed > rescued.txt"
)]
pub struct Args {
    /// The outcome's review_id, as `log` lists it; with -N at its end, the Nth file of a set
    id: String,
    /// Print only this text, byte for byte
    #[arg(long, value_parser = PossibleValuesParser::new(PARTS).try_map(|name| name.parse::<Part>()))]
    part: Option<Part>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let archive = Archive::open(&context.host)?;
    let (entry, position) = archive.find(&args.id)?;
    let only = position.or((entry.files.len() == 1).then_some(0));
    if let Some(part) = args.part {
        let id = entry.record.id();
        let position =
            only.ok_or_else(|| format!("entry {id} has {} files; name one, such as {id}-1", entry.files.len()))?;
        let bytes = archive
            .part(&entry, position, part)?
            .ok_or_else(|| format!("entry {} has no {part} text", args.id.trim()))?;
        return output::print_bytes(&bytes).map(|()| ExitCode::SUCCESS);
    }
    if context.json {
        let texts = only.map(|position| archive.texts(&entry, position)).transpose()?;
        // A file that has come to be forbidden is refused, even if all that is kept of it is a preview.
        only.map(|position| archive.part(&entry, position, Part::Diff)).transpose()?;
        let mut shown = log::as_json(&context.host, &entry, Some(Audience::Person));
        shown["texts"] = serde_json::to_value(texts)?;
        return output::print_json(&shown).map(|()| ExitCode::SUCCESS);
    }

    let branch = context.host.ledger()?.task(&entry.record.origin)?.and_then(|task| task.branch);
    let entry = std::sync::Arc::new(entry);
    let standings = standing::of_entries(&context.host, std::slice::from_ref(&entry), usize::MAX, true)?.remove(0);
    let standing = |position| standings.get(&position).copied();
    let mut text = heading(&entry, only, branch, only.and_then(standing));
    if let Some(position) = only {
        text += &changes(&archive, &entry, position)?;
    } else {
        for (position, file) in entry.files.iter().enumerate() {
            let (id, name) = (entry.record.origin.file_id(position), printable(&file.facts.place.name));
            let outcome = printable(&report::describe_file(&entry.record, file, standing(position)));
            text += &format!("\n{BOLD}{id}  {name}{BOLD:#}  {DIM}{outcome}{DIM:#}\n");
            text += &labelled(&notes(&file.facts));
            // One file that has come to be forbidden does not hide the others.
            let shown = changes(&archive, &entry, position);
            text += &shown.unwrap_or_else(|error| printable_lines(&output::explain(&*error)) + "\n");
        }
    }
    output::print(text.trim_end()).map(|()| ExitCode::SUCCESS)
}

fn heading(entry: &Entry, only: Option<usize>, branch: Option<String>, standing: Option<FileStanding>) -> String {
    let (record, origin) = (&entry.record, &entry.record.origin);
    let file = only.map(|position| &entry.files[position]);
    let mut facts = Vec::from_iter(file.map(|file| ("File", file.facts.place.path.display().to_string())));
    facts.extend(origin.summary.iter().map(|summary| ("Summary", summary.clone())));
    facts.extend(origin.command.iter().map(|command| ("Command", command.clone())));
    facts.push(("When", local_time(origin.time)));
    facts.push(("Caller", format!("{} ({})", origin.caller.name, origin.tool)));
    if origin.task_title.as_str() == origin.task.as_str() {
        facts.push(("Task", origin.task.to_string()));
    } else if origin.has_lasting_task() {
        facts.push(("Task", format!("{} ({})", origin.task_title, origin.task)));
    }
    facts.extend(branch.map(|branch| ("Branch", branch)));
    facts.extend(origin.undoes.iter().map(|undone| ("Undoes", undone.name.clone())));
    facts.extend(origin.undoes.iter().flat_map(|undone| &undone.left).map(|file| ("Not undone", file.why.clone())));
    facts.extend(record.decided_by.iter().map(|by| ("Decided by", by.clone())));
    facts.push(("Outcome", outcome_in_brief(entry, file, standing)));
    facts.extend(file.into_iter().flat_map(|file| notes(&file.facts)));

    let status = file.map_or(report::status_of(record), |file| report::status_of_file(record, file));
    let (id, style) = (only.map_or(origin.id.to_string(), |position| origin.file_id(position)), status_style(status));
    format!("{BOLD}{id}{BOLD:#}  {style}{status}{style:#}\n{}", labelled(&facts))
}

fn outcome_in_brief(entry: &Entry, only: Option<&FileRecord>, standing: Option<FileStanding>) -> String {
    let Some(file) = only.filter(|_| entry.record.is_written()) else { return report::news(entry, &[]) };
    let Facts { operation, added, removed, result, .. } = &file.facts;
    if result.not_kept.is_none() && *operation == Some(Operation::Modified) && added + removed == 0 {
        return "No line's text changed; its line ends or its mode may have.".to_owned();
    }
    report::describe_file(&entry.record, file, standing)
}

fn notes(facts: &Facts) -> Vec<(&'static str, String)> {
    let mut notes = Vec::new();
    notes.extend(facts.comments().map(|comments| ("Comment", comments)));
    notes.extend(report::why_not_kept(facts, &facts.place.name).map(|why| ("Not kept", why)));
    notes.extend(facts.notes.cleanups.iter().map(|cleanup| ("Cleaned up", cleanup.code.to_string())));
    notes.extend(facts.notes.warnings.iter().map(|warning| ("Warning", warning.message.clone())));
    notes
}

fn labelled(facts: &[(&str, String)]) -> String {
    let indented = |value: &str| printable_lines(value).replace('\n', &format!("\n{:12}", ""));
    facts.iter().map(|(label, value)| format!("{DIM}{label:10}{DIM:#}  {}\n", indented(value))).collect()
}

fn changes(archive: &Archive, entry: &Entry, position: usize) -> Result<String> {
    let (file, id) = (&entry.files[position], entry.record.origin.file_id(position));
    let texts = archive.texts(entry, position)?;
    if file.facts.result.not_kept.is_some() {
        let old = texts.before.map(|old| format!("\n{BOLD}Its old text{BOLD:#}\n{}\n", printable_lines(&old)));
        return Ok(old.unwrap_or_default());
    }
    let is_written = entry.record.is_written() && file.facts.fate == Fate::Accepted;
    let unsaved = texts.unsaved.as_deref().map(|unsaved| (texts.before.as_deref().unwrap_or_default(), unsaved));
    let diffs = [
        (if is_written { "The change" } else { "The change, which was not written" }, Some(texts.sides(is_written))),
        ("The user's edits to the proposal", texts.proposed.as_deref().zip(texts.typed.as_deref())),
        ("Unsaved text in the editor at the time", unsaved),
    ];
    let mut text = String::new();
    for (title, sides) in diffs {
        if let Some((old, new)) = sides.filter(|(old, new)| old != new) {
            text += &format!("\n{BOLD}{title}{BOLD:#}\n{}", terminal::paint_diff(&file.facts.place.name, old, new));
        }
    }
    let title =
        if report::status_of(&entry.record) == Status::Preview { "The preview" } else { "What it clashed with" };
    for (part, title) in [(Part::Diff, title), (Part::LateComment, "A comment from after it had moved on")] {
        if let Some(bytes) = archive.part(entry, position, part)? {
            text += &format!("\n{BOLD}{title}{BOLD:#}\n{}\n", printable_lines(&String::from_utf8_lossy(&bytes)));
        }
    }
    if texts.typed.is_some() && !is_written {
        text += &format!("\n{DIM}`writegate show {id} --part typed` prints the edited text.{DIM:#}\n");
    }
    let typed = texts.typed.as_deref().map(str::as_bytes);
    if archive.part(entry, position, Part::LateDraft)?.is_some_and(|late| Some(&late[..]) != typed) {
        text += &format!(
            "\n{DIM}`writegate show {id} --part late_draft` prints what was typed after it had moved on.{DIM:#}\n"
        );
    }
    Ok(text)
}
