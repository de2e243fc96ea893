//! Undoes what a model did to a whole text by mistake, where the evidence says that it can't be meant.

mod call_tags;
mod cdata;
mod entities;
mod escapes;
mod fence;
mod line_numbers;

use super::evidence::Evidence;
use super::evidence::kind::FileType;
use crate::outcome::{Cleanup, Note};
use crate::text::{common_prefix, line_at, line_count};

type Repair = fn(&str, FileType, &Evidence) -> Option<String>;

/// From the outside in. Entities come last, as their evidence is easiest to read on bare lines.
const STEPS: [(Cleanup, Repair, &str); 6] = [
    (Cleanup::CallTags, call_tags::strip, "Removed the tool call's own closing tags from the end of the file."),
    (Cleanup::Cdata, cdata::unwrap, "Removed the CDATA wrapper around the whole file."),
    (Cleanup::CodeFence, fence::unwrap, "Removed the code fence around the whole file."),
    (Cleanup::Escapes, escapes::unescape, "Decoded backslash escapes, as the whole text was escaped twice."),
    (Cleanup::LineNumbers, line_numbers::strip, "Removed the line number from the start of each line."),
    (Cleanup::HtmlEntities, entities::unescape, "Decoded HTML entities, as the whole text was escaped."),
];

/// Undoes each artefact at most once, however they are stacked. `sent` has no BOM, and keeps its line ends.
pub fn clean(sent: String, evidence: &Evidence) -> (String, Vec<Note<Cleanup>>) {
    let evidence = Evidence { old: evidence.old.filter(|old| !old.trim_start().is_empty()), ..*evidence };
    // If the file already has these lines, they are not this call's mistake.
    if evidence.is_the_old_text(&sent) {
        return (sent, Vec::new());
    }
    let mut text = sent;
    let mut notes = Vec::new();
    while let Some((repaired, note)) = next_repair(&text, &evidence, &notes) {
        text = repaired;
        notes.push(note);
    }
    // A later step may have taken lines away.
    for note in &mut notes {
        note.line = note.line.min(Some(line_count(&text).max(1)));
    }
    (text, notes)
}

/// Whether a person must see these clean-ups. Each is a guess, except for removing a fence from a type of file that
/// can't have one.
pub fn cleanups_need_person(name: &str, cleanups: &[Note<Cleanup>]) -> bool {
    let is_code = matches!(FileType::of(name), FileType::Code | FileType::Config | FileType::Markup);
    cleanups.iter().any(|cleanup| cleanup.code != Cleanup::CodeFence || !is_code)
}

fn next_repair(text: &str, evidence: &Evidence, done: &[Note<Cleanup>]) -> Option<(String, Note<Cleanup>)> {
    let kind = FileType::of(evidence.name);
    for (code, repair, message) in STEPS {
        if done.iter().all(|note| note.code != code)
            && let Some(repaired) = repair(text, kind, evidence)
        {
            let first_change = repaired.floor_char_boundary(common_prefix(text.as_bytes(), repaired.as_bytes()));
            let note = Note { code, message: message.to_owned(), line: Some(line_at(&repaired, first_change)) };
            return Some((repaired, note));
        }
    }
    None
}
