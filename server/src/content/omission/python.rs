//! Python's own uses of `...`, which leave nothing out.

use memchr::memmem;

/// How far above the dots their `def`, and its `class`, are looked for.
const REACH: usize = 60;

/// Whether the line at `offset` continues a doctest.
pub fn continues_a_doctest(new: &str, offset: usize) -> bool {
    let mut lines = lines_up_from(new, offset).map(str::trim_ascii);
    lines.find(|line| !line.starts_with("...")).is_some_and(|line| line.starts_with(">>>"))
}

pub fn is_under_a_colon(new: &str, offset: usize) -> bool {
    let above = lines_up_from(new, offset).nth(1).and_then(|line| line.split(" #").next());
    above.is_some_and(|code| code.trim_ascii_end().ends_with(':'))
}

/// Whether the dots at `offset` are all the body that their definition is meant to have.
pub fn is_a_declaration(old: &str, new: &str, offset: usize) -> bool {
    let head_of = |line: &str| {
        let line = line.trim_ascii().trim_start_matches("async ");
        (line.starts_with("def ") || line.starts_with("class "))
            .then(|| line.split(['(', ':', '[']).next().map(str::to_owned))?
    };
    let mut above = lines_up_from(new, offset).skip_while(|line| head_of(line).is_none()).peekable();
    let Some((definition, head)) = above.peek().and_then(|&line| Some((line, head_of(line)?))) else { return false };
    let mut decorators = above.clone().skip(1).take_while(|line| line.trim_ascii().starts_with('@'));
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    let class = above.find(|line| {
        line.trim_ascii().starts_with("class ") && (*line == definition || indent(line) < indent(definition))
    });
    let is_whole_name = |at: usize| old[at + head.len()..].starts_with(['(', ':', '[']);
    decorators.any(|decorator| decorator.ends_with("overload") || decorator.contains("abstract"))
        || class.is_some_and(|class| class.contains("Protocol"))
        || !memmem::find_iter(old.as_bytes(), &head).any(is_whole_name)
}

/// The line that holds `offset`, and those above it.
fn lines_up_from(text: &str, offset: usize) -> impl Iterator<Item = &str> + Clone {
    let end = text[offset..].find('\n').map_or(text.len(), |length| offset + length);
    text[..end].rsplit('\n').take(REACH)
}
