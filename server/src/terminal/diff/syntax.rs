//! Which parts of a line are keywords, strings and the like, by `syntect` and the grammars that `bat` uses.
//!
//! A grammar can't be interrupted, so it runs on another thread. A line whose colours are late goes without.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

/// The longest that one page waits for its colours. TypeScript's grammar takes about a second to compile.
const MAX_WAIT: Duration = Duration::from_secs(2);
const MIN_WAIT: Duration = Duration::from_millis(20);
/// Grammars are slow on longer lines, which are data or minified code.
const MAX_LINE_BYTES: usize = 1000;
/// How far above a line its parsing may start. A string or comment that began earlier is taken for code.
const MAX_LEAD_IN_LINES: usize = 100;

/// Loaded for the first diff, so that a process that paints none never touches them.
static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first of these that matches a scope counts. `None` ends the search with no colour.
const SCOPE_NAMES: &[(Option<Token>, &[&str])] = &[
    (Some(Token::Comment), &["comment"]),
    (Some(Token::String), &["string", "markup.raw.inline"]),
    (Some(Token::Keyword), &["keyword.operator.word"]),
    (None, &["keyword.operator", "meta.interpolation", "meta.template.expression"]),
    (Some(Token::Keyword), &["keyword", "storage", "markup.heading"]),
    (Some(Token::Constant), &["constant", "variable.language"]),
    (Some(Token::Function), &["entity.name.function", "entity.name.tag", "variable.function"]),
    (Some(Token::Function), &["support.function", "support.macro", "markup.underline.link"]),
    (Some(Token::Type), &["entity", "support.type", "support.class"]),
];

static SCOPES: LazyLock<Vec<(Scope, Option<Token>)>> = LazyLock::new(|| {
    let named = SCOPE_NAMES.iter().flat_map(|&(token, names)| names.iter().map(move |name| (name, token)));
    named.filter_map(|(name, token)| Some((Scope::new(name).ok()?, token))).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Comment,
    String,
    Keyword,
    Constant,
    Function,
    Type,
}

/// Byte ranges of one line, in order.
pub type Tokens = Vec<(Range<usize>, Token)>;

/// The colours of one file's old and new text. The lines of each are asked for from top to bottom.
pub struct SyntaxColours<'a> {
    grammar: &'static SyntaxReference,
    texts: [&'a str; 2],
    /// For each text, its parser between two lines.
    parsers: [Option<Parser>; 2],
    /// Work that was not waited for. No more starts until it ends.
    overdue: Option<Receiver<(Parser, Tokens)>>,
    /// How much longer it may wait for colours. This grows back while the person reads.
    time_left: Duration,
    last_used: Instant,
}

impl<'a> SyntaxColours<'a> {
    /// `None` if neither the file's name nor its `#!` line names a known language.
    pub fn for_file(name: &str, texts: [&'a str; 2]) -> Option<Self> {
        let path = Path::new(name);
        let by_name = |part: Option<&std::ffi::OsStr>| match part?.to_str()? {
            // The grammar that lists these needs a C regex engine.
            "mjs" | "cjs" => GRAMMARS.find_syntax_by_extension("js"),
            // A notebook is shown as its cells, unless only its JSON can show the change.
            "ipynb" if texts[1].starts_with("# %%") => GRAMMARS.find_syntax_by_extension("py"),
            "jsx" => GRAMMARS.find_syntax_by_extension("tsx"),
            part => GRAMMARS.find_syntax_by_extension(part),
        };
        let mut grammar = by_name(path.file_name()).or_else(|| by_name(path.extension()));
        if grammar.is_none() {
            let script = texts.into_iter().rfind(|text| text.starts_with("#!"))?;
            let first_line = script[..script.floor_char_boundary(MAX_LINE_BYTES)].lines().next()?;
            grammar = GRAMMARS.find_syntax_by_first_line(first_line);
        }
        let grammar = grammar.filter(|grammar| grammar.name != "Plain Text")?;
        let parsers = [None, None];
        Some(Self { grammar, texts, parsers, overdue: None, time_left: MAX_WAIT, last_used: Instant::now() })
    }

    /// `line` is a range of bytes in `texts[side]`.
    pub fn of_line(&mut self, side: usize, line: Range<usize>) -> Tokens {
        let started = Instant::now();
        self.time_left = MAX_WAIT.min(self.time_left + (started - self.last_used));
        self.overdue.take_if(|work| !matches!(work.try_recv(), Err(TryRecvError::Empty)));
        let can_parse = self.overdue.is_none() && line.len() <= MAX_LINE_BYTES && self.time_left >= MIN_WAIT;
        let tokens = if can_parse { self.parse(side, line) } else { None };
        self.time_left = self.time_left.saturating_sub(started.elapsed());
        self.last_used = Instant::now();
        tokens.unwrap_or_default()
    }

    fn parse(&mut self, side: usize, line: Range<usize>) -> Option<Tokens> {
        let text = self.texts[side];
        let mut parser = match self.parsers[side].take() {
            Some(parser) if parser.offset == line.start => parser,
            earlier => {
                let start = lead_in_start(&text[..line.start]);
                let is_near = |parser: &Parser| (start..line.start).contains(&parser.offset);
                earlier.filter(is_near).unwrap_or_else(|| Parser::new(self.grammar, start))
            }
        };
        let lines = text[parser.offset..line.end].to_owned();
        let (sender, work) = mpsc::channel();
        let parse_lines = move || {
            let mut tokens = Tokens::new();
            for line in lines.split_inclusive('\n') {
                tokens = parser.parse_line(line).unwrap_or_default();
            }
            let _ = sender.send((parser, tokens));
        };
        thread::Builder::new().name("syntax".into()).spawn(parse_lines).ok()?;
        let Ok((parser, tokens)) = work.recv_timeout(self.time_left) else {
            self.overdue = Some(work);
            return None;
        };
        self.parsers[side] = Some(parser);
        Some(tokens)
    }
}

/// Where to start parsing for the line after `above`: the top of the text if that is near, else the farthest line
/// in reach that follows a blank one and is not indented, as the start of a definition is.
fn lead_in_start(above: &str) -> usize {
    let out_of_reach = above.floor_char_boundary(above.len().saturating_sub(MAX_LEAD_IN_LINES * MAX_LINE_BYTES));
    let mut start = above.len();
    let mut definition = None;
    for line in above[out_of_reach..].split_inclusive('\n').rev().take(MAX_LEAD_IN_LINES) {
        if line == "\n" && above[start..].starts_with(|c: char| !c.is_whitespace()) {
            definition = Some(start);
        }
        start -= line.len();
    }
    if start == 0 { 0 } else { definition.unwrap_or(above.len()) }
}

struct Parser {
    state: ParseState,
    scopes: ScopeStack,
    /// Where its next line starts.
    offset: usize,
}

impl Parser {
    fn new(grammar: &SyntaxReference, offset: usize) -> Self {
        Self { state: ParseState::new(grammar), scopes: ScopeStack::new(), offset }
    }

    fn parse_line(&mut self, line: &str) -> Option<Tokens> {
        self.offset += line.len();
        if line.len() > MAX_LINE_BYTES {
            return None;
        }
        let changes = self.state.parse_line(line, &GRAMMARS).ok()?;
        let mut tokens = Tokens::new();
        for (range, change) in ScopeRangeIterator::new(&changes, line) {
            self.scopes.apply(change).ok()?;
            if let Some(token) = token_of(&self.scopes).filter(|_| !range.is_empty()) {
                tokens.push((range, token));
            }
        }
        Some(tokens)
    }
}

/// The innermost scope that is listed decides.
fn token_of(scopes: &ScopeStack) -> Option<Token> {
    let listing = |&scope| SCOPES.iter().find(|(listed, _)| listed.is_prefix_of(scope));
    scopes.as_slice().iter().rev().find_map(listing).and_then(|&(_, token)| token)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens<'a>(name: &str, line: &'a str) -> Vec<(&'a str, Token)> {
        let grammar = SyntaxColours::for_file(name, ["", line]).unwrap().grammar;
        let tokens = Parser::new(grammar, 0).parse_line(line).unwrap();
        tokens.into_iter().map(|(range, token)| (&line[range], token)).collect()
    }

    #[test]
    fn the_name_or_the_first_line_chooses_the_language() {
        assert!(tokens("src/A.RS", "fn total() {}\n").contains(&("total", Token::Function)));
        assert!(tokens("Cargo.toml", "size = 12\n").contains(&("12", Token::Constant)));
        let script = ("run", "#!/usr/bin/env python3\n", "Python");
        for (name, text, language) in [("Dockerfile", "", "Dockerfile"), script, ("a.ipynb", "# %%\n", "Python")] {
            assert_eq!(SyntaxColours::for_file(name, ["", text]).unwrap().grammar.name, language);
        }
        for extension in
            "js mjs cjs jsx ts mts tsx go java kt swift c cpp cs rb php sh yml json md html css vue sql".split(' ')
        {
            assert!(SyntaxColours::for_file(&format!("a.{extension}"), ["", ""]).is_some(), "{extension}");
        }
        assert!(SyntaxColours::for_file("notes.txt", ["", "if\n"]).is_none());
    }

    #[test]
    fn parsing_starts_within_reach_of_the_line() {
        assert_eq!(lead_in_start("a\n\nb\n"), 0);
        let far = "    body\n".repeat(1000);
        assert_eq!(lead_in_start(&far), far.len());
        assert_eq!(lead_in_start(&format!("{far}\nfn a() {{\n\n    body\n\nfn b() {{\n")), far.len() + 1);
    }
}
