//! Undoes the HTML-escaping of a whole text, once.

use crate::content::evidence::Evidence;
use crate::content::evidence::entities::{self, Entity, NAMED};
use crate::content::evidence::kind::FileType;
use crate::content::evidence::parsers::Format;
use crate::content::evidence::places::Place;

/// Models, by a part of their name.
const NEVER_ESCAPE: [&str; 1] = ["claude"];
const OFTEN_ESCAPE: [&str; 2] = ["gemini", "deepseek"];

/// Words of a text that deals in entities on purpose.
const TOPICS: [&str; 8] = ["escap", "entit", "html", "xml", "sanitiz", "markup", "encod", "decod"];

/// Even a text about entities does not spell this many operators and values with them.
const MUCH_CODE: usize = 4;

/// Source with this many lines that has an entity on purpose nearly always has a bare `<`, `>` or `&` too.
const LONG_SOURCE: usize = 20;

pub fn unescape(text: &str, kind: FileType, evidence: &Evidence) -> Option<String> {
    let has = |byte| memchr::memchr(byte, text.as_bytes()).is_some();
    if has(b'<') || !has(b'&') || is_sent_by(&NEVER_ESCAPE, evidence) {
        return None;
    }
    let decoded = Decoded::of(text)?;
    is_an_artefact(text, &decoded, kind, evidence).then_some(decoded.text)
}

fn is_sent_by(models: &[&str], evidence: &Evidence) -> bool {
    evidence.model.is_some_and(|model| models.iter().any(|name| model.to_ascii_lowercase().contains(name)))
}

struct Decoded {
    text: String,
    /// Whether some `&` or `>` was left bare, which few escapers do.
    is_partial: bool,
}

impl Decoded {
    /// The decoded text, if it could be an escaper's input: no character is both bare and escaped.
    fn of(text: &str) -> Option<Self> {
        let mut decoded = String::with_capacity(text.len());
        let mut is_escaped = [false; 128];
        let (mut done, mut has_bare_ampersand, mut escapes_non_ascii) = (0, false, false);
        for at in memchr::memchr_iter(b'&', text.as_bytes()) {
            let Some((character, length)) = entities::parse(&text[at..]) else {
                has_bare_ampersand = true;
                continue;
            };
            *is_escaped.get_mut(character as usize).unwrap_or(&mut escapes_non_ascii) = true;
            decoded.push_str(&text[done..at]);
            decoded.push(character);
            done = at + length;
        }
        decoded.push_str(&text[done..]);

        let is_escaped = |character: char| is_escaped[character as usize];
        let is_mixed = ['>', '"', '\''].into_iter().any(|c| is_escaped(c) && text.contains(c))
            || is_escaped('&') && has_bare_ampersand
            || escapes_non_ascii && (has_bare_ampersand || !text.is_ascii());
        let is_partial = has_bare_ampersand || text.contains('>');
        (NAMED.iter().any(|&(_, c)| is_escaped(c)) && !is_mixed).then_some(Self { text: decoded, is_partial })
    }
}

fn is_an_artefact(text: &str, decoded: &Decoded, kind: FileType, evidence: &Evidence) -> bool {
    let known = evidence.known_lines(text, &decoded.text);
    let old_has_them = || evidence.old.is_some_and(|old| !old.contains('<') && Decoded::of(old).is_some());
    if !known.favour_the_repair() && (known.as_sent > 0 || old_has_them()) {
        return false;
    }
    if breaks_the_syntax(text, &decoded.text, kind, evidence.name) {
        return true;
    }
    if decoded.is_partial {
        return false;
    }
    // The text is valid as it is, so the only evidence is entities that serve no purpose.
    let needless = || entities::all(text, kind).filter(|entity| is_needless(entity, kind));
    if known.repaired > 0 && !evidence.is_the_old_text(&decoded.text) && needless().next().is_some() {
        return true;
    }
    if needless().filter(is_code).nth(MUCH_CODE - 1).is_some() {
        return true;
    }
    if is_about_entities(text) {
        return false;
    }
    let is_in_a_string = |entity: Entity| entity.place == Place::Quoted && !entity.is_alone_between_delimiters();
    match kind {
        FileType::Code if is_sent_by(&OFTEN_ESCAPE, evidence) && entities::all(text, kind).any(is_in_a_string) => true,
        FileType::Code | FileType::Config => {
            let is_long = text.lines().nth(LONG_SOURCE).is_some();
            needless().any(|entity| is_code(&entity) || entity.is_for_a_machine() || entity.is_a_quote() || is_long)
        }
        FileType::Markdown => needless().any(|entity| entity.place == Place::Sample && is_code(&entity)),
        FileType::Markup | FileType::Table | FileType::Text => false,
    }
}

/// Whether the text as sent is invalid for this type of file.
fn breaks_the_syntax(text: &str, decoded: &str, kind: FileType, name: &str) -> bool {
    let mut entities = entities::all(text, kind);
    match kind {
        FileType::Code => entities.any(|entity| entity.breaks_code()),
        FileType::Config => {
            Format::of(name).is_some_and(|format| !format.accepts(text) && format.accepts(decoded))
                || entities.any(|entity| entity.place == Place::Bare && entity.opens_a_value())
        }
        FileType::Markup => has_elements(decoded),
        FileType::Markdown => has_elements(decoded) && entities.any(|entity| entity.opens_an_element()),
        FileType::Table | FileType::Text => false,
    }
}

/// Whether the entity stands where nothing would ever decode it, or for a character that needs no escaping there.
fn is_needless(entity: &Entity, kind: FileType) -> bool {
    match entity.place {
        Place::Comment | Place::Sample => !entity.is_alone_between_delimiters(),
        Place::Documentation => entity.is_a_quote(),
        Place::Quoted => entity.is_for_a_machine(),
        Place::Bare if kind == FileType::Markdown => {
            entity.is_a_quote() || entity.character == '>' && entity.starts_a_line()
        }
        Place::Bare if kind == FileType::Config => entity.is_for_a_machine() || entity.before.ends_with(": "),
        Place::Bare => false,
    }
}

fn is_code(entity: &Entity) -> bool {
    entity.is_an_operator() || entity.opens_a_value()
}

fn is_about_entities(text: &str) -> bool {
    let is_on_topic = |line: &str| !line.contains("://") && TOPICS.iter().any(|topic| line.contains(topic));
    text.to_ascii_lowercase().lines().any(is_on_topic)
}

/// Whether the text, which had no tag before it was decoded, is now a document or several lines of elements.
fn has_elements(decoded: &str) -> bool {
    let text = decoded.trim();
    let is_declared = ["<!", "<?", "<svg"].iter().any(|start| text.starts_with(start));
    is_declared || text.contains('\n') && (text.contains("</") || text.contains("/>"))
}
