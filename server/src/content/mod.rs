//! Repairs what models mangle and warns of what they leave out. Everything here is pure.

mod entities;
mod fence;
mod hidden;
mod kind;
mod line_numbers;
mod loss;
mod omission;
#[cfg(test)]
mod tests;
mod votes;

use kind::Kind;
pub use loss::truncation;

use crate::outcome::{Cleanup, Note, Warning, WarningCode};
use crate::text::Hunk;

/// The most warnings of one code on one proposal. The last of them counts the rest.
const MOST_WARNINGS: usize = 5;

/// What is known of a write, beside its text.
pub struct Evidence<'a> {
    /// The file's path, with `/`.
    pub name: &'a str,
    /// The file as it is, with `\n` line ends.
    pub old: Option<&'a str>,
    pub model: Option<&'a str>,
}

type Repair = fn(&str, &Evidence) -> Option<String>;

/// Entities come last, as their evidence is easiest to read on bare lines.
const STEPS: [(Cleanup, Repair, &str); 3] = [
    (Cleanup::CodeFence, fence::unwrap, "Removed the code fence around the whole file."),
    (Cleanup::LineNumbers, line_numbers::strip, "Removed the line number from the start of each line."),
    (Cleanup::HtmlEntities, entities::unescape, "Decoded HTML entities, as the whole text was escaped."),
];

/// Undoes each artefact at most once, however they are stacked. `sent` has no BOM, and keeps its line ends.
pub fn clean(sent: String, evidence: &Evidence) -> (String, Vec<Note<Cleanup>>) {
    let evidence = Evidence { old: evidence.old.filter(|old| !old.trim_start().is_empty()), ..*evidence };
    let mut text = sent;
    let mut notes: Vec<Note<Cleanup>> = Vec::new();
    loop {
        let mut untried = STEPS.iter().filter(|(code, ..)| notes.iter().all(|note| note.code != *code));
        let repair = untried.find_map(|&(code, repair, message)| Some((code, repair(&text, &evidence)?, message)));
        let Some((code, repaired, message)) = repair else { return (text, notes) };
        let line = if code == Cleanup::HtmlEntities { entities::first_line(&text) } else { 1 };
        notes.push(Note { code, message: message.to_owned(), line: Some(line) });
        text = repaired;
    }
}

/// The warnings that any change can earn. `old` is empty for a new file, and `hunks` is `text::diff(old, new)`.
pub fn warnings(name: &str, old: &str, new: &str, hunks: &[Hunk]) -> Vec<Warning> {
    let kind = Kind::of(name);
    let mut warnings = omission::find(kind, old, new, hunks);
    warnings.extend(loss::large_deletion(old, new, hunks));
    warnings.extend(hidden::find(kind, old, new, hunks));
    warnings
}

/// Whether a person must see these clean-ups. Each is a guess, but for a fence where the file's syntax has none.
pub fn cleanups_need_person(name: &str, cleanups: &[Note<Cleanup>]) -> bool {
    let is_code = matches!(Kind::of(name), Kind::Code | Kind::Config | Kind::Markup);
    cleanups.iter().any(|cleanup| cleanup.code != Cleanup::CodeFence || !is_code)
}

/// Warns if an edit's `new_string` is escaped. `file` is the text that the edit applies to.
pub fn edit_warnings(name: &str, file: &str, old_string: &str, new_string: &str) -> Option<Warning> {
    let evidence = Evidence { name, old: Some(old_string), model: None };
    if Kind::of(name) != Kind::Code || entities::unescape(new_string, &evidence).is_none() {
        return None;
    }
    let line = file.find(old_string).map(|at| crate::text::line_at(file, at));
    let message = "The new text has HTML entities where code has operators or quotes.".to_owned();
    Some(Warning { code: WarningCode::Escaped, message, line })
}

/// Words the first few findings, and counts the others.
fn capped<T>(mut findings: impl Iterator<Item = T>, word: impl Fn(T) -> Warning) -> Vec<Warning> {
    let mut warnings: Vec<_> = findings.by_ref().take(MOST_WARNINGS).map(word).collect();
    if let (Some(last), more @ 1..) = (warnings.last_mut(), findings.count()) {
        last.message += &format!(" The same goes for {} further down.", lines(more));
    }
    warnings
}

/// "1 line", "2 lines".
fn lines(count: usize) -> String {
    format!("{count} line{}", if count == 1 { "" } else { "s" })
}
