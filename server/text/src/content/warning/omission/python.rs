//! Python's own uses of `...`, which leave nothing out.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::remark::{Form, Remark};

/// How far above the dots their `def`, and its `class`, are looked for.
const REACH: usize = 60;

pub struct Python<'a> {
    old: &'a str,
    new: &'a str,
    /// The heads, such as `def load`, of all that the old text defines. They are read once, if at all.
    old_definitions: OnceCell<HashSet<&'a str>>,
}

impl<'a> Python<'a> {
    pub fn new(old: &'a str, new: &'a str) -> Self {
        Self { old, new, old_definitions: OnceCell::new() }
    }

    /// Whether the remark, which is at `offset` of the new text, is a declaration's body or a line of an example.
    pub(crate) fn owns_the_dots(&self, remark: &Remark, offset: usize) -> bool {
        if !remark.words.starts_with("...") {
            return false;
        }
        if continues_a_doctest(self.new, offset)
            || is_in_a_session(remark, self.new, offset)
            || is_in_a_type(self.new, offset)
        {
            return true;
        }
        let is_a_body = remark.words == "..." && (remark.form == Form::Body || starts_a_body(self.new, offset));
        let old_definitions = || self.old.lines().filter_map(head_of).collect();
        is_a_body && is_a_declaration(self.old_definitions.get_or_init(old_definitions), self.new, offset)
    }
}

/// Whether the line at `offset` continues a doctest.
fn continues_a_doctest(new: &str, offset: usize) -> bool {
    let mut lines = lines_up_from(new, offset).map(str::trim_ascii);
    lines.find(|line| !line.starts_with("...")).is_some_and(|line| line.starts_with(">>>"))
}

/// Whether bare dots shorten the output of an example, or are IPython's prompt for a further line.
fn is_in_a_session(remark: &Remark, new: &str, offset: usize) -> bool {
    let mut paragraph = lines_up_from(new, offset).map(str::trim_ascii).take_while(|line| !line.is_empty());
    let starts_a_session =
        |line: &str| line.starts_with(">>> ") || line.starts_with("In [") || line.contains("Traceback (");
    (remark.words == "..." || remark.words.starts_with("...:")) && paragraph.any(starts_a_session)
}

/// Whether the dots stand for any arguments, in a type that is spread over several lines.
fn is_in_a_type(new: &str, offset: usize) -> bool {
    lines_up_from(new, offset).nth(1).is_some_and(|above| above.trim_ascii_end().ends_with("Callable["))
}

/// Whether the line above opens a block, or ends its docstring.
fn starts_a_body(new: &str, offset: usize) -> bool {
    let above = lines_up_from(new, offset).nth(1).and_then(|line| line.split(" #").next()).map(str::trim_ascii_end);
    above.is_some_and(|code| code.ends_with(':') || code.ends_with("\"\"\""))
}

/// Whether the dots at `offset` are all the body that their definition is meant to have.
fn is_a_declaration(old_definitions: &HashSet<&str>, new: &str, offset: usize) -> bool {
    let mut above = lines_up_from(new, offset).skip_while(|line| head_of(line).is_none());
    let Some(definition) = above.next() else { return false };
    if head_of(definition).is_some_and(|head| !old_definitions.contains(head)) {
        return true;
    }
    let mut decorators = above.clone().take_while(|line| line.trim_ascii().starts_with('@'));
    if decorators.any(|decorator| decorator.ends_with("overload") || decorator.contains("abstract")) {
        return true;
    }
    let is_a_class = |line: &str| line.trim_ascii().starts_with("class ");
    if is_a_class(definition) {
        return definition.contains("Protocol");
    }
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    let class = above.find(|line| is_a_class(line) && indent(line) < indent(definition));
    class.is_some_and(|class| class.contains("Protocol"))
}

fn head_of(line: &str) -> Option<&str> {
    let line = line.trim_ascii().trim_start_matches("async ");
    if !line.starts_with("def ") && !line.starts_with("class ") {
        return None;
    }
    line.split(['(', ':', '[']).next()
}

/// The line that holds `offset`, and those above it.
fn lines_up_from(text: &str, offset: usize) -> impl Iterator<Item = &str> + Clone {
    let end = text[offset..].find('\n').map_or(text.len(), |length| offset + length);
    text[..end].rsplit('\n').take(REACH)
}
