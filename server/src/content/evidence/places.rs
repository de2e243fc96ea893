//! Tells roughly, in any language, whether a byte stands in code, in a string or in a comment.

use super::kind::Kind;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// In the code or the prose itself.
    Bare,
    /// In a string or a regular expression.
    Quoted,
    Comment,
    /// In a comment that tools render as HTML.
    Documentation,
    /// In a code block or span of Markdown.
    Sample,
}

/// What opens a place, and what closes it. Longer openers come first.
type Delimiters = [(&'static str, &'static str, Place)];

const SOURCE: &Delimiters = &[
    ("\"\"\"", "\"\"\"", Place::Quoted),
    ("'''", "'''", Place::Quoted),
    ("##\"", "\"##", Place::Quoted),
    ("#\"", "\"#", Place::Quoted),
    ("\"", "\"", Place::Quoted),
    ("'", "'", Place::Quoted),
    ("`", "`", Place::Quoted),
    ("[[", "]]", Place::Quoted),
    ("/**", "*/", Place::Documentation),
    ("///", "\n", Place::Documentation),
    ("//!", "\n", Place::Documentation),
    ("/*", "*/", Place::Comment),
    ("//", "\n", Place::Comment),
    ("/", "/", Place::Quoted),
    ("(* ", "*)", Place::Comment),
    ("# ", "\n", Place::Comment),
    ("#: ", "\n", Place::Comment),
    ("#' ", "\n", Place::Documentation),
    ("-- ", "\n", Place::Comment),
    (";; ", "\n", Place::Comment),
    ("%% ", "\n", Place::Comment),
    ("s/", "\n", Place::Quoted),
];
const MARKDOWN: &Delimiters =
    &[("```", "```", Place::Sample), ("~~~", "~~~", Place::Sample), ("`", "`", Place::Sample)];

/// Reads a text once, from its start.
pub struct Places<'a> {
    text: &'a [u8],
    delimiters: &'static Delimiters,
    /// What ends a line, and so a line comment.
    line_end: &'static str,
    offset: usize,
    place: Place,
    closer: &'static str,
}

impl<'a> Places<'a> {
    pub fn new(text: &'a str, kind: Kind) -> Self {
        let delimiters = match kind {
            Kind::Code | Kind::Config => SOURCE,
            Kind::Markdown => MARKDOWN,
            _ => &[],
        };
        Self { text: text.as_bytes(), delimiters, line_end: "\n", offset: 0, place: Place::Bare, closer: "" }
    }

    /// For a text that spells its line breaks as `\n`.
    pub fn with_escaped_line_ends(self) -> Self {
        Self { line_end: "\\n", ..self }
    }

    /// The place of the byte at `offset`, which is no lower than the last one asked for.
    pub fn at(&mut self, offset: usize) -> Place {
        while self.offset < offset {
            self.offset += if self.place == Place::Bare { self.step_outside() } else { self.step_inside() };
        }
        self.place
    }

    /// Whether the last place asked for is a string of the kind that keeps to one line.
    pub fn is_in_a_short_string(&self) -> bool {
        self.place == Place::Quoted && matches!(self.closer, "\"" | "'" | "/")
    }

    fn step_outside(&mut self) -> usize {
        let rest = &self.text[self.offset..];
        if rest[0] == b'\\' {
            return 2;
        }
        for &(opener, closer, place) in self.delimiters {
            if opener.as_bytes()[0] == rest[0] && rest.starts_with(opener.as_bytes()) && self.can_open(opener) {
                self.place = place;
                self.closer = if closer == "\n" { self.line_end } else { closer };
                return opener.len();
            }
        }
        1
    }

    /// Tells an opener from a lifetime, a division or the end of a name.
    fn can_open(&self, opener: &str) -> bool {
        let before = &self.text[..self.offset];
        match opener {
            "'" => !before.ends_with(b"&") && !before.ends_with(b"<"),
            "#\"" | "##\"" => before.ends_with(b"r"),
            "s/" => !before.last().is_some_and(u8::is_ascii_alphanumeric),
            "/" => {
                let before = before.trim_ascii_end();
                before.last().is_none_or(|last| b"(,=:[!&|?~".contains(last))
                    || before.ends_with(b"return")
                    || before.ends_with(b"=>")
            }
            _ => true,
        }
    }

    fn step_inside(&mut self) -> usize {
        let rest = &self.text[self.offset..];
        if rest[0] == self.closer.as_bytes()[0] && rest.starts_with(self.closer.as_bytes()) {
            self.place = Place::Bare;
            return self.closer.len();
        }
        if rest[0] == b'\n' && matches!(self.closer, "'" | "/") {
            // It was a lifetime, an apostrophe or a path.
            self.place = Place::Bare;
        }
        if rest[0] == b'\\' && self.place == Place::Quoted { 2 } else { 1 }
    }
}
