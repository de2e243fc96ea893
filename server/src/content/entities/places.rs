//! Tells roughly, in any language, whether an entity stands in code, in a string or in a comment.

use super::entity;
use crate::content::kind::Kind;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// In the code or the prose itself.
    Bare,
    /// In a string or a regular expression.
    Quoted,
    Comment,
    /// In a comment that tools render as HTML.
    Documentation,
    /// In a code block or span of Markdown, where entities are not decoded.
    Sample,
}

/// What opens a place, and what closes it. Longer openers come first.
type Delimiters = [(&'static str, &'static str, Place)];

const SOURCE: &Delimiters = &[
    ("\"\"\"", "\"\"\"", Place::Quoted),
    ("'''", "'''", Place::Quoted),
    ("\"", "\"", Place::Quoted),
    ("'", "'", Place::Quoted),
    ("`", "`", Place::Quoted),
    ("[[", "]]", Place::Quoted),
    ("/**", "*/", Place::Documentation),
    ("///", "\n", Place::Documentation),
    ("//!", "\n", Place::Documentation),
    ("/*", "*/", Place::Comment),
    ("//", "\n", Place::Comment),
    ("# ", "\n", Place::Comment),
    ("-- ", "\n", Place::Comment),
    ("(/", "/", Place::Quoted),
    ("= /", "/", Place::Quoted),
    ("~ /", "/", Place::Quoted),
    ("s/", "\n", Place::Quoted),
];
const MARKDOWN: &Delimiters = &[("```", "```", Place::Sample), ("`", "`", Place::Sample)];

/// An entity, and the text on each side of it.
pub struct Placed<'a> {
    pub place: Place,
    character: char,
    before: &'a str,
    after: &'a str,
}

pub fn entities(text: &str, kind: Kind) -> impl Iterator<Item = Placed<'_>> {
    let delimiters = match kind {
        Kind::Code | Kind::Config => SOURCE,
        Kind::Markdown => MARKDOWN,
        _ => &[],
    };
    let (mut at, mut place, mut closer) = (0, Place::Bare, "");
    std::iter::from_fn(move || {
        while let Some(rest) = text.as_bytes().get(at..).filter(|rest| !rest.is_empty()) {
            let mut step = 1;
            if let Some((character, length)) = (rest[0] == b'&').then(|| entity(&text[at..])).flatten() {
                at += length;
                return Some(Placed { place, character, before: &text[..at - length], after: &text[at..] });
            } else if place == Place::Bare {
                let opens = |opener: &str| opener.as_bytes()[0] == rest[0] && rest.starts_with(opener.as_bytes());
                if let Some(&(opener, closing, inside)) = delimiters.iter().find(|(opener, ..)| opens(opener)) {
                    (step, closer, place) = (opener.len(), closing, inside);
                }
            } else if rest.starts_with(closer.as_bytes()) {
                (step, place) = (closer.len(), Place::Bare);
            } else if rest[0] == b'\n' && matches!(closer, "'" | "/") {
                // It was a lifetime, an apostrophe or a division.
                place = Place::Bare;
            } else if rest[0] == b'\\' && place == Place::Quoted && rest.get(1) != Some(&b'&') {
                step = 2;
            }
            at += step;
        }
        None
    })
}

impl Placed<'_> {
    /// Part of `&&`, `->`, `=>`, `>=`, `<=`, `>>` or `(?P<`.
    pub fn is_an_operator(&self) -> bool {
        let is_doubled = entity(self.after).is_some_and(|(next, _)| next == self.character);
        match self.character {
            '&' => is_doubled,
            '>' => is_doubled || self.after.starts_with('=') || self.before.ends_with(['-', '=']),
            '<' => self.after.starts_with('=') || self.before.ends_with("?P"),
            _ => false,
        }
    }

    /// A quote that starts a key, a value or an argument.
    pub fn opens_a_value(&self) -> bool {
        let before = self.before.trim_end();
        self.is_a_quote() && (before.ends_with([':', '=', '[', '{', '(']) || before.ends_with(" -"))
    }

    /// The start of a tag with attributes, or of a comment, on a line of its own.
    pub fn opens_an_element(&self) -> bool {
        let starts_a_line = self.before.is_empty() || self.before.ends_with('\n');
        let tag = || self.after.split(['&', '\n']).next().unwrap_or_default();
        self.character == '<' && starts_a_line && (tag().contains('=') || tag().starts_with("!--"))
    }

    /// An operator, or a quote where code has one. Inside a string, a quote may be escaped for a page.
    pub fn is_code(&self) -> bool {
        self.is_an_operator() || self.opens_a_value() && self.place != Place::Quoted
    }

    /// Nobody escapes a quote in prose, or anything in a code sample.
    pub fn is_needless_in_prose(&self) -> bool {
        self.is_a_quote() || self.place == Place::Sample
    }

    /// Not even a comment that is rendered as HTML needs that.
    pub fn is_a_quote_in_a_comment(&self) -> bool {
        self.is_a_quote() && matches!(self.place, Place::Comment | Place::Documentation)
    }

    /// As in a table of entities.
    pub fn is_a_whole_string(&self) -> bool {
        self.before.ends_with(['"', '\'', '`']) && self.after.starts_with(['"', '\'', '`'])
    }

    fn is_a_quote(&self) -> bool {
        matches!(self.character, '"' | '\'')
    }
}
