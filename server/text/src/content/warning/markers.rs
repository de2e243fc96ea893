//! Warns of the markers of a merge conflict or of an edit format that a change leaves in the file.

use super::messages::at_lines;
use crate::content::evidence::change::Change;
use crate::content::evidence::places::Place;
use crate::outcome::{Warning, WarningCode};

/// The length of git's markers. Models miscount those that SEARCH or REPLACE follows.
const LENGTH: usize = 7;

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    Start,
    Divider,
    End,
}

pub fn find(change: &Change) -> Vec<Warning> {
    let mut lines = change.added_lines(marker);
    let has = |wanted| lines.iter().any(|line| line.found == wanted);
    let is_whole_block = has(Marker::Start) && has(Marker::End);
    let mut places = change.places();
    lines.retain(|line| {
        let is_bare = places.at(line.offset) == Place::Bare;
        let is_above_old_text = line.number == line.hunk.new.lines.end && !change.old.is_empty();
        match line.found {
            // Prose underlines its headings so, and a block is reported at its ends.
            Marker::Divider => is_bare && !change.kind.is_prose() && !is_whole_block,
            // A whole block in a string or a code sample is an example, unless it wraps text that was there.
            Marker::Start => is_bare || !is_whole_block || is_above_old_text,
            Marker::End => is_bare || !is_whole_block,
        }
    });
    let message = "This is a marker of a merge conflict or of an edit format such as SEARCH/REPLACE, not file content.";
    at_lines(&lines, WarningCode::ConflictMarkers, message)
}

fn marker(line: &str) -> Option<Marker> {
    let mark = *line.as_bytes().first().filter(|mark| b"<>=-+*".contains(mark))?;
    let label = line.trim_start_matches(char::from(mark));
    let length = line.len() - label.len();
    let is_gits = length == LENGTH && (label.is_empty() || label.starts_with(' ') && !label.ends_with(['<', '>']));
    match (mark, label.trim_start()) {
        (b'<' | b'-', "SEARCH" | "SEARCH>") if length >= 4 => Some(Marker::Start),
        (b'>' | b'+', "REPLACE") if length >= 4 => Some(Marker::End),
        (b'*', "Begin Patch") => Some(Marker::Start),
        (b'*', "End Patch") => Some(Marker::End),
        (b'<', _) if is_gits => Some(Marker::Start),
        (b'>', _) if is_gits => Some(Marker::End),
        (b'=', "") if is_gits => Some(Marker::Divider),
        _ => None,
    }
}
