//! Warns of added code that is escaped, with HTML entities or with backslashes. No clean-up mends a part of a file.

use super::messages::at_lines;
use crate::content::evidence::backslashes;
use crate::content::evidence::change::Change;
use crate::content::evidence::entities::{self, Entity};
use crate::content::evidence::kind::{FileType, extension, forbids_bare_backslashes, is_listed};
use crate::content::evidence::places::{Place, Places};
use crate::outcome::{Warning, WarningCode};

const MESSAGE: &str = "This code is escaped: it has HTML entities or backslashes in place of operators, quotes or \
    line breaks.";

/// A longer line is minified or generated, and its places can't be told.
const MAX_LINE_LENGTH: usize = 20_000;

pub fn find(change: &Change) -> Vec<Warning> {
    let is_strict = forbids_bare_backslashes(change.name);
    let is_a_component = is_listed("vue svelte astro", &extension(change.name));
    let first_escape = |line: &str| {
        memchr::memchr2(b'&', b'\\', line.as_bytes()).filter(|_| line.len() <= MAX_LINE_LENGTH)?;
        let bare_entity = || entity_outside_markup(line, FileType::Code, |entity| entity.breaks_code());
        match change.kind {
            FileType::Code => bare_entity().or_else(|| bare_backslash(line, is_strict)),
            FileType::Config => entity_outside_markup(line, FileType::Config, |entity| entity.is_for_a_machine()),
            FileType::Markup if line.starts_with('<') => bare_backslash(line, true),
            FileType::Markup if is_a_component => bare_entity(),
            FileType::Markdown => escaped_paragraph(line),
            FileType::Markup | FileType::Table | FileType::Text => None,
        }
    };
    let mut lines = change.added_lines(first_escape);
    if lines.is_empty() || change.kind == FileType::Config && change.old.contains("&amp;") {
        return Vec::new();
    }
    // In JSX or a here-document, text for a page stands bare among the code.
    let has_tags = change.new.contains("</") || !is_strict && change.new.contains("<<");
    let mut places = change.places();
    lines.retain(|line| {
        let may_be_page_text = has_tags && line.text[line.found..].starts_with('&') && !is_a_statement(line.text);
        // The line alone can't tell whether a long string or comment surrounds it.
        change.kind == FileType::Config || !may_be_page_text && places.at(line.offset + line.found) == Place::Bare
    });
    at_lines(&lines, WarningCode::Escaped, MESSAGE)
}

/// The offset of the first entity that passes `test`, on a line with no real tag.
fn entity_outside_markup(line: &str, kind: FileType, test: fn(&Entity) -> bool) -> Option<usize> {
    let entity = entities::all(line, kind).find(test)?;
    (!line.contains('<')).then_some(entity.before.len())
}

/// The offset of an escaped line break or quote that stands in code.
fn bare_backslash(line: &str, is_strict: bool) -> Option<usize> {
    let mut places = Places::new(line, FileType::Code);
    backslashes::offsets(line).find(|&at| backslashes::breaks_code(line, at, &mut places, is_strict))
}

/// The offset of a `\n` that starts a paragraph, a heading or an item of Markdown.
fn escaped_paragraph(line: &str) -> Option<usize> {
    // A sentence about the escape has a space before it.
    let is_attached = |&at: &usize| !line[..at].ends_with([' ', '"', '\'']);
    ["\\n\\n", "\\n#", "\\n- "].iter().filter_map(|escape| line.find(escape)).min().filter(is_attached)
}

fn is_a_statement(line: &str) -> bool {
    let ends_with_an_entity = line.rfind('&').is_some_and(|at| !line[at..].contains([' ', ')', ']', '}']));
    let is_for_code_alone = |entity: Entity| entity.is_for_a_machine() || entity.before.ends_with(") =");
    line.ends_with([';', '{', '(']) && !ends_with_an_entity
        || entities::all(line, FileType::Code).any(is_for_code_alone)
}
