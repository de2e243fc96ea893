//! Undoes the HTML-escaping of a whole text, once.

mod places;

use places::{Place, Placed};

use super::Evidence;
use super::kind::Kind;
use super::votes::{Votes, undoes_the_change};
use crate::text::line_at;

#[derive(Clone, Copy, PartialEq)]
enum Habit {
    NeverEscapes,
    OftenEscapes,
}

/// Models, by a part of their name.
const MODELS: [(&str, Habit); 3] =
    [("claude", Habit::NeverEscapes), ("gemini", Habit::OftenEscapes), ("deepseek", Habit::OftenEscapes)];

const NAMED: [(&str, char); 5] = [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')];

/// Words of a text that deals in entities on purpose.
const TOPICS: [&str; 7] = ["escap", "entit", "html", "xml", "sanitiz", "markup", "encod"];

/// Source this long nearly always has a bare `<`, `>` or `&` if it has an entity on purpose.
const LONG_SOURCE: usize = 20;

/// A count of escaped operators and values.
const MUCH_CODE: usize = 4;

pub fn unescape(text: &str, evidence: &Evidence) -> Option<String> {
    if memchr::memchr(b'<', text.as_bytes()).is_some() || memchr::memchr(b'&', text.as_bytes()).is_none() {
        return None;
    }
    let model = evidence.model.unwrap_or_default().to_ascii_lowercase();
    let habit = MODELS.iter().find(|(name, _)| model.contains(name)).map(|&(_, habit)| habit);
    if habit == Some(Habit::NeverEscapes) {
        return None;
    }
    let decoded = Decoded::of(text)?;
    is_an_artefact(text, &decoded, evidence, habit).then_some(decoded.text)
}

/// The line of the first entity.
pub fn first_line(text: &str) -> usize {
    let first = text.match_indices('&').find(|&(at, _)| entity(&text[at..]).is_some());
    first.map_or(1, |(at, _)| line_at(text, at))
}

/// The character that the entity at the start of `text` stands for, and the entity's length.
fn entity(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take(12).position(|byte| byte == b';')?;
    let name = text[..end].strip_prefix('&')?;
    let character = match name.strip_prefix('#') {
        Some(number) => {
            let code = number.strip_prefix(['x', 'X']).map_or(number.parse(), |hex| u32::from_str_radix(hex, 16));
            char::from_u32(code.ok()?).filter(|c| !c.is_control())?
        }
        None => NAMED.iter().find(|(known, _)| *known == name)?.1,
    };
    Some((character, end + 1))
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
            let Some((character, length)) = entity(&text[at..]) else {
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

fn is_an_artefact(text: &str, decoded: &Decoded, evidence: &Evidence, habit: Option<Habit>) -> bool {
    let kind = Kind::of(evidence.name);
    let votes = Votes::count(evidence.old, text, &decoded.text);
    let old_has_them = || evidence.old.is_some_and(|old| !old.contains('<') && Decoded::of(old).is_some());
    if votes.repaired <= votes.as_sent && (votes.as_sent > 0 || old_has_them()) {
        return false;
    }
    let entities = || places::entities(text, kind);
    let breaks_the_syntax = match kind {
        Kind::Code => entities().any(|entity| entity.place == Place::Bare),
        Kind::Config => entities().any(|entity| entity.place == Place::Bare && entity.opens_a_value()),
        Kind::Markup => has_elements(&decoded.text),
        Kind::Markdown => has_elements(&decoded.text) && entities().any(|entity| entity.opens_an_element()),
        _ => false,
    };
    if breaks_the_syntax || decoded.is_partial {
        return breaks_the_syntax;
    }
    // Lines that were fine have been escaped in passing. In prose, a few of those may be a fix.
    let enough_votes = if kind.is_prose() { 3 } else { 1 };
    let is_in_passing = votes.repaired > 0 && !undoes_the_change(evidence.old, &decoded.text);
    if is_in_passing && (votes.repaired >= enough_votes || entities().any(|entity| entity.is_needless_in_prose())) {
        return true;
    }
    // Even a text about entities does not spell this much code with them.
    if kind != Kind::Table && entities().filter(Placed::is_code).nth(MUCH_CODE - 1).is_some() {
        return true;
    }
    let is_long = text.lines().nth(LONG_SOURCE).is_some();
    if kind == Kind::Code && is_long && entities().any(|entity| entity.is_a_quote_in_a_comment()) {
        return true;
    }
    let lowercase = text.to_ascii_lowercase();
    let is_on_topic = |line: &str| !line.contains("://") && TOPICS.iter().any(|topic| line.contains(topic));
    if lowercase.lines().any(is_on_topic) {
        return false;
    }
    match kind {
        Kind::Code => {
            let is_likely = habit == Some(Habit::OftenEscapes) || is_long;
            let tells = |entity: Placed| match entity.place {
                Place::Comment => true,
                Place::Quoted => entity.is_an_operator() || is_likely && !entity.is_a_whole_string(),
                _ => false,
            };
            entities().any(tells)
        }
        Kind::Config => entities().any(|entity| entity.is_an_operator()),
        Kind::Markdown => entities().any(|entity| entity.place == Place::Sample && entity.is_code()),
        Kind::Markup | Kind::Table | Kind::Text => false,
    }
}

/// Whether the text, which had no tag before it was decoded, is now a document or several lines of elements.
fn has_elements(decoded: &str) -> bool {
    let text = decoded.trim();
    let is_declared = ["<!", "<?", "<svg"].iter().any(|start| text.starts_with(start));
    is_declared || text.contains('\n') && (text.contains("</") || text.contains("/>"))
}
