//! Tells roughly, in any language, whether a byte stands in code, in a string or in a comment.

use super::kind::FileType;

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
    ("; ", "\n", Place::Comment),
    ("% ", "\n", Place::Comment),
    ("REM ", "\n", Place::Comment),
    ("s/", "\n", Place::Quoted),
];
const MARKDOWN: &Delimiters =
    &[("```", "```", Place::Sample), ("~~~", "~~~", Place::Sample), ("`", "`", Place::Sample)];

/// A bit for each opener, and one for the escape.
type OpenerSet = u32;
const _: () = assert!(SOURCE.len() < OpenerSet::BITS as usize && MARKDOWN.len() < OpenerSet::BITS as usize);

/// How far the end of an expression in a string is looked for.
const MAX_EXPRESSION_LENGTH: usize = 200;

/// How far the start of the line is looked for, before an opener that must stand first on it.
const MAX_INDENT: usize = 80;

/// Reads a text once, from its start.
pub struct Places<'a> {
    text: &'a [u8],
    delimiters: &'static Delimiters,
    /// By byte, the openers that start with it, and those that may have it next.
    by_first_byte: [OpenerSet; 256],
    by_second_byte: [OpenerSet; 256],
    /// What ends a line, and so a line comment.
    line_end: &'static str,
    offset: usize,
    place: Place,
    closer: &'static str,
    /// The byte before the last opener, such as the `f` of a format string.
    prefix: u8,
}

impl<'a> Places<'a> {
    pub fn new(text: &'a str, kind: FileType) -> Self {
        let delimiters = match kind {
            FileType::Code | FileType::Config => SOURCE,
            FileType::Markdown => MARKDOWN,
            _ => &[],
        };
        let (mut by_first_byte, mut by_second_byte) = ([0; 256], [0; 256]);
        for (number, opener) in delimiters.iter().map(|(opener, ..)| opener.as_bytes()).chain([&b"\\"[..]]).enumerate()
        {
            by_first_byte[usize::from(opener[0])] |= 1 << number;
            match opener.get(1) {
                Some(&second) => by_second_byte[usize::from(second)] |= 1 << number,
                None => by_second_byte.iter_mut().for_each(|openers| *openers |= 1 << number),
            }
        }
        Self {
            text: text.as_bytes(),
            delimiters,
            by_first_byte,
            by_second_byte,
            line_end: "\n",
            offset: 0,
            place: Place::Bare,
            closer: "",
            prefix: 0,
        }
    }

    /// For a text that spells its line breaks as `\n`.
    pub(crate) fn with_escaped_line_ends(self) -> Self {
        Self { line_end: "\\n", ..self }
    }

    /// The place of the byte at `offset`, which is no lower than the last one asked for.
    pub fn at(&mut self, offset: usize) -> Place {
        while self.offset < offset {
            self.step();
        }
        self.place
    }

    /// Each run of bytes that `at` puts in a string or a comment.
    pub(crate) fn strings_and_comments(mut self) -> impl Iterator<Item = &'a [u8]> {
        let is_code = |place| matches!(place, Place::Bare | Place::Sample);
        std::iter::from_fn(move || {
            let start = self.pass_over(is_code)?;
            let end = self.pass_over(|place| !is_code(place)).unwrap_or(self.text.len());
            Some(&self.text[start..end])
        })
    }

    /// Reads on to the first place that fails `test`, and gives the offset at which that begins.
    fn pass_over(&mut self, test: impl Fn(Place) -> bool) -> Option<usize> {
        while self.offset < self.text.len() {
            let delimiter = self.offset;
            self.step();
            if !test(self.place) {
                return Some(delimiter + 1);
            }
        }
        None
    }

    fn step(&mut self) {
        self.offset += if self.place == Place::Bare { self.step_outside() } else { self.step_inside() };
    }

    /// Whether the last place asked for is a string of the kind that keeps to one line.
    pub(crate) fn is_in_a_short_string(&self) -> bool {
        self.place == Place::Quoted && matches!(self.closer, "\"" | "'" | "/")
    }

    fn step_outside(&mut self) -> usize {
        let rest = &self.text[self.offset..];
        let may_open =
            |pair: &[u8]| self.by_first_byte[usize::from(pair[0])] & self.by_second_byte[usize::from(pair[1])] != 0;
        let plain_length = rest.windows(2).position(may_open).unwrap_or(rest.len() - 1);
        if plain_length > 0 {
            return plain_length;
        }
        if rest[0] == b'\\' {
            return 2;
        }
        let first_opener = self.by_first_byte[usize::from(rest[0])].trailing_zeros() as usize;
        for &(opener, closer, place) in self.delimiters.iter().skip(first_opener) {
            if opener.as_bytes()[0] == rest[0] && rest.starts_with(opener.as_bytes()) && self.can_open(opener) {
                self.place = place;
                self.prefix = self.text[..self.offset].last().copied().unwrap_or_default();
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
            "'" => {
                let is_a_bound = before.ends_with(b"+ ") && self.text[self.offset..].starts_with(b"'static");
                !is_a_bound && !before.ends_with(b"&") && !before.ends_with(b"<")
            }
            "; " | "% " | "REM " => {
                let mut line = before.iter().rev().take(MAX_INDENT).take_while(|&&byte| byte != b'\n');
                line.all(|byte| b" \t;%".contains(byte))
            }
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
        if self.place != Place::Quoted {
            let next_closer = memchr::memchr(self.closer.as_bytes()[0], &rest[1..]);
            return if self.place == Place::Bare { 1 } else { next_closer.map_or(rest.len(), |at| at + 1) };
        }
        let may_matter = |byte: &u8| *byte == self.closer.as_bytes()[0] || b"\n\\$#{".contains(byte);
        if !may_matter(&rest[0]) {
            return rest.iter().position(may_matter).unwrap_or(rest.len());
        }
        // An expression in a string may hold strings of its own.
        let expression = match rest {
            [b'$' | b'#', b'{', ..] | [b'$' | b'\\', b'(', ..] if self.closer != "/" => bracketed_length(rest),
            [b'{', ..] if matches!(self.prefix, b'f' | b'$') => bracketed_length(rest),
            _ => None,
        };
        expression.unwrap_or(if rest[0] == b'\\' && self.prefix != b'@' { 2 } else { 1 })
    }
}

/// The length up to where the first bracket closes, if that is on this line and takes no odd quote along.
fn bracketed_length(text: &[u8]) -> Option<usize> {
    let (mut depth, mut quotes) = (0, 0);
    for (index, byte) in text.iter().take(MAX_EXPRESSION_LENGTH).enumerate() {
        match byte {
            b'\n' => return None,
            b'"' | b'\'' | b'`' => quotes += 1,
            b'{' | b'(' => depth += 1,
            b'}' | b')' if depth == 1 => return (quotes % 2 == 0).then_some(index + 1),
            b'}' | b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strings_and_comments_are_the_bytes_that_are_not_in_code() {
        for text in ["f(\"(\") // [\n[[a]] /* { */ g('a', b)", "a /* (", "\"", "x\\", "\"\"''", ""] {
            let mut places = Places::new(text, FileType::Code);
            let expected = (0..).zip(text.bytes()).filter(|&(offset, _)| places.at(offset) != Place::Bare);
            let found = Places::new(text, FileType::Code).strings_and_comments().flatten().copied();
            assert_eq!(Vec::from_iter(found), Vec::from_iter(expected.map(|(_, byte)| byte)), "{text}");
        }
    }
}
