//! Undoes a second round of JSON escaping: line breaks sent as `\n`, or quotes as `\"`.

use std::fmt::Write;

use crate::content::evidence::kind::{FileType, forbids_bare_backslashes};
use crate::content::evidence::parsers::Format;
use crate::content::evidence::places::{Place, Places};
use crate::content::evidence::{Evidence, backslashes};
use crate::text::line_count;

const LINE_BREAK: &str = "\\n";
const QUOTE: &str = "\\\"";

pub fn unescape(text: &str, kind: FileType, evidence: &Evidence) -> Option<String> {
    memchr::memchr(b'\\', text.as_bytes())?;
    let looks_escaped = |text: &str| !text.trim_end().contains('\n') && text.contains(LINE_BREAK);
    let (decoded, escape) = if looks_escaped(text) {
        // If the old file was one such line too, as minified code is, the escapes are meant.
        if evidence.old.is_some_and(looks_escaped) {
            return None;
        }
        (decode_line_breaks(text, kind, evidence.line_count), LINE_BREAK)
    } else {
        (decode_quotes(text)?, QUOTE)
    };
    (decoded != text && is_an_artefact(text, &decoded, escape, kind, evidence)).then_some(decoded)
}

fn decode_line_breaks(text: &str, kind: FileType, announced: Option<usize>) -> String {
    let line = text.trim_end_matches(['\r', '\n']);
    // Without an escaped quote or backslash, a `\n` in a string is as likely to be the program's own.
    let is_fully_escaped = kind.is_prose() || line.contains(QUOTE) || line.contains("\\\\");
    let mut decoded = match as_json_string(line) {
        Some(decoded) if is_fully_escaped || announced == Some(line_count(&decoded)) => decoded,
        _ => decode_outside_strings(line, kind),
    };
    if !decoded.ends_with('\n') {
        decoded.push_str(&text[line.len()..]);
    }
    decoded
}

/// Decodes line breaks and tabs alone, and leaves those in a program's one-line strings.
fn decode_outside_strings(text: &str, kind: FileType) -> String {
    let mut places = Places::new(text, kind).with_escaped_line_ends();
    let mut decoded = String::with_capacity(text.len());
    let mut done = 0;
    for at in backslashes::offsets(text) {
        places.at(at);
        let character = match text.as_bytes().get(at + 1) {
            _ if places.is_in_a_short_string() => continue,
            Some(b'n') => '\n',
            Some(b'r') if text[at..].starts_with("\\r\\n") => '\r',
            Some(b't') => '\t',
            Some(b'"') => '"',
            _ => continue,
        };
        decoded.push_str(&text[done..at]);
        decoded.push(character);
        done = at + 2;
    }
    decoded + &text[done..]
}

/// The text with its quotes restored, if every one of them is escaped.
fn decode_quotes(text: &str) -> Option<String> {
    let first = memchr::memchr(b'"', text.as_bytes())?;
    if !text[..first].ends_with('\\') {
        return None;
    }
    let quote_count = text.matches('"').count();
    if quote_count < 2 || text.matches(QUOTE).count() < quote_count {
        return None;
    }
    // Either the backslashes were all doubled too, or none was.
    let are_doubled = backslashes::offsets(text).all(|at| text[at + 1..].starts_with(['"', '\\']));
    let doubled = if are_doubled { as_json_string(text) } else { None };
    doubled.or_else(|| Some(text.replace(QUOTE, "\"")))
}

/// What the text means between the quotes of a JSON string.
fn as_json_string(text: &str) -> Option<String> {
    let mut json = String::from('"');
    for character in text.chars() {
        match character {
            '\0'..' ' => write!(json, "\\u{:04x}", u32::from(character)).ok()?,
            _ => json.push(character),
        }
    }
    json.push('"');
    serde_json::from_str(&json).ok()
}

fn is_an_artefact(text: &str, decoded: &str, escape: &str, kind: FileType, evidence: &Evidence) -> bool {
    let known = evidence.known_lines(text, decoded);
    if known.as_sent > 0 && !known.favour_the_repair() {
        return false;
    }
    match Format::of(evidence.name) {
        Some(format) if !format.accepts(text) => return format.accepts(decoded),
        // One line of these may be all string or all comment.
        Some(Format::Yaml | Format::Toml) | None => {}
        Some(_) => return false,
    }
    if kind == FileType::Code && stands_in_code(text, escape, evidence.name) {
        return true;
    }
    let is_known = known.favour_the_repair() && !evidence.is_the_old_text(decoded);
    if escape == QUOTE {
        // A script, a string or a text may need its quotes escaped, and one such line may be the fix.
        let has_tags = matches!(kind, FileType::Markup | FileType::Markdown);
        return is_known && known.repaired >= 2 || has_tags && has_escaped_attribute(text, kind);
    }
    let lines = line_count(decoded);
    let is_announced = evidence.line_count.is_some_and(|count| count > 1 && count.abs_diff(lines) <= 1 + lines / 5);
    // A heading that speaks of `\n` sets it off as a word.
    let ends_a_line = text.match_indices(LINE_BREAK).any(|(at, _)| !text[..at].ends_with([' ', '`', '(', '\'', '"']));
    let starts_a_document =
        text.starts_with("#!") || kind == FileType::Markdown && text.starts_with("# ") && ends_a_line;
    let has_paragraphs = starts_a_document && lines > 2 || kind == FileType::Markup && text.contains(">\\n<");
    lines > 1 && (is_known || is_announced || has_paragraphs)
}

/// Whether the escape stands in code, and not only in strings and comments.
fn stands_in_code(text: &str, escape: &str, name: &str) -> bool {
    let is_strict = forbids_bare_backslashes(name);
    let mut places = Places::new(text, FileType::Code);
    if escape == LINE_BREAK {
        places = places.with_escaped_line_ends();
    }
    let (mut in_code, mut all) = (0, 0);
    for at in backslashes::offsets(text).filter(|&at| text[at..].starts_with(escape)) {
        in_code += usize::from(backslashes::breaks_code(text, at, &mut places, is_strict));
        all += 1;
    }
    // Telling code from strings is inexact, so a few escapes among many, as in minified code, prove nothing.
    in_code > 0 && in_code * 10 >= all
}

/// Whether the first escaped quote opens an attribute of a real tag.
fn has_escaped_attribute(text: &str, kind: FileType) -> bool {
    let Some((before, _)) = text.split_once("=\\\"") else { return false };
    before.rfind('<') > before.rfind('>') && Places::new(text, kind).at(before.len()) == Place::Bare
}
