//! Tells a line that speaks to the reader from one that is code, in any language.

use crate::content::kind::Kind;

/// No placeholder is longer, in bytes.
const LONGEST: usize = 300;

/// What starts a comment.
const OPENERS: [&str; 22] = [
    "//", "/*", "{/*", "<!--", "{#", "{{!", "{{/*", "<%#", "<%--", "<#", "@*", "(*", "{-", "--", ";", "\"\"\"", "'''",
    "REM ", "rem ", "::", "%", "#",
];
/// What starts a comment only with a space after it.
const SPACED_OPENERS: [&str; 6] = ["* ", "' ", "\" ", "! ", ".. ", "dnl "];
const BRACKETS: [(char, char); 8] =
    [('[', ']'), ('(', ')'), ('<', '>'), ('{', '}'), ('（', '）'), ('【', '】'), ('«', '»'), ('［', '］')];
const DIRECTIVES: [&str; 14] = [
    "include",
    "define",
    "undef",
    "if",
    "ifdef",
    "ifndef",
    "else",
    "elif",
    "endif",
    "pragma",
    "error",
    "import",
    "region",
    "endregion",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Comment,
    /// Words in brackets, or dots that no syntax accounts for.
    Aside,
    /// Words alone.
    Sentence,
    /// A comment or dots as the whole body of a block, on the line of its head.
    Body,
    /// A comment after code, or a string.
    Inline,
}

pub struct Remark<'a> {
    pub form: Form,
    pub words: &'a str,
}

impl<'a> Remark<'a> {
    /// `line` has no white space around it.
    pub fn of(line: &'a str, kind: Kind) -> Option<Self> {
        if line.is_empty() || line.len() > LONGEST {
            return None;
        }
        let whole = |form| Some(Self { form, words: line });
        if is_comment(line, kind) {
            whole(Form::Comment)
        } else if is_aside(line) {
            whole(Form::Aside)
        } else if let Some(remark) = Self::within(line) {
            Some(remark)
        } else if is_sentence(line, kind) {
            whole(Form::Sentence)
        } else {
            None
        }
    }

    /// Whether the line adds nothing to the file's substance.
    pub fn is_whole_line(&self, kind: Kind) -> bool {
        matches!(self.form, Form::Comment | Form::Aside) || self.form == Form::Sentence && !kind.is_prose()
    }

    fn within(line: &'a str) -> Option<Self> {
        let bytes = line.as_bytes();
        let at = (0..bytes.len()).find(|&at| match bytes[at] {
            b'/' => bytes[at..].starts_with(b"/*") || bytes[at..].starts_with(b"// "),
            b'#' => bytes[at..].starts_with(b"# "),
            b'-' => bytes[at..].starts_with(b"-- "),
            b'<' => bytes[at..].starts_with(b"<!--"),
            b'.' => bytes[at..].starts_with(b"..."),
            0xe2 => bytes[at..].starts_with("…".as_bytes()),
            _ => false,
        });
        let Some(at) = at else {
            let is_a_note = line.starts_with("\"_") || line.starts_with("\"//") || line.starts_with("\"comment");
            return is_a_note.then_some(Self { form: Form::Inline, words: line });
        };
        let (head, words) = (line[..at].trim_end(), &line[at..]);
        let is_closed = |tail: &str| tail.trim_start().starts_with(['}', ']', '<']);
        let form = match words.strip_prefix("...").or(words.strip_prefix('…')) {
            Some(tail) if head.ends_with(['{', '[', '>']) && is_closed(tail) => Form::Body,
            Some("") if head.ends_with(':') => Form::Body,
            Some(_) if head.ends_with(['"', '\'', '{', '[', '>', '-']) && !is_spread(words) => Form::Inline,
            Some(_) => return None,
            None if head.ends_with('{') && words.split_once("*/").is_some_and(|(_, tail)| is_closed(tail)) => {
                Form::Body
            }
            None if head == "pass" => Form::Body,
            None => Form::Inline,
        };
        Some(Self { form, words })
    }
}

fn is_comment(line: &str, kind: Kind) -> bool {
    let starts_with = |opener: &&str| opener.as_bytes()[0] == line.as_bytes()[0] && line.starts_with(opener);
    if line.starts_with(['#', '*']) && kind == Kind::Markdown {
        return false;
    }
    if let Some(rest) = line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')) {
        let word = rest.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        return !rest.starts_with(['[', '!']) && !DIRECTIVES.contains(&word) && !rest.ends_with(['{', ';', ',']);
    }
    if line.starts_with([';', '-', ':', '%', '(']) && line.ends_with([';', '{', ',']) {
        return false;
    }
    OPENERS.iter().chain(&SPACED_OPENERS).any(starts_with)
}

fn is_aside(line: &str) -> bool {
    let line = line.trim_matches(['*', '_']);
    if line.starts_with("...") || line.starts_with(['…', '⋯', '⋮']) || line.starts_with(". . .") {
        return !is_spread(line);
    }
    let inside = BRACKETS.iter().find_map(|&(open, close)| line.strip_prefix(open)?.strip_suffix(close));
    inside.map(|inside| inside.trim_matches(['[', ']', '<', '>', '{', '}', ' '])).is_some_and(|inside| {
        is_sentence(inside, Kind::Code) || !inside.is_empty() && inside.chars().all(|c| matches!(c, '.' | '…'))
    })
}

/// `...rest,` is JavaScript; `...rest of the file` is not.
fn is_spread(text: &str) -> bool {
    let Some(operand) = text.strip_prefix("...") else { return false };
    let starts_an_operand = |c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '$' | '(' | '[' | '{');
    let is_code = !operand.contains(' ') || operand.contains([',', '=', '?', '&', ':', '}', ']', ';']);
    operand.starts_with(starts_an_operand) && !operand.ends_with("...") && is_code
}

/// Several words, with none of the punctuation of code.
fn is_sentence(line: &str, kind: Kind) -> bool {
    if kind.is_prose() {
        return true;
    }
    let is_code = |byte| matches!(byte, b'=' | b';' | b'{' | b'}' | b'(' | b'[' | b'<' | b'"' | b'_' | b':' | b'$');
    if line.bytes().any(is_code) || line.ends_with(',') {
        return false;
    }
    let first = line.split(' ').next().unwrap_or_default();
    let is_statement = matches!(first, "import" | "from" | "return" | "export" | "raise" | "assert" | "package" | "-");
    !is_statement && (line.contains(' ') || !line.is_ascii()) && line.contains(char::is_alphabetic)
}
