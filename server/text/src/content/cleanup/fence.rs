//! Takes off a code fence that wraps the whole file.

use crate::content::evidence::kind::{FileType, extension, file_name, is_listed, is_template};
use crate::content::evidence::{Evidence, first_line};

/// Types of text that may hold a sample of code, a prompt or a model's reply.
const MAY_HOLD_A_BLOCK: &str = "txt text snap golden expected out stdout log rst adoc org";

/// A line of three or more backticks or tildes.
struct Fence<'a> {
    marks: &'a str,
    /// What follows the marks: a language, a file name, or nothing.
    label: &'a str,
}

impl<'a> Fence<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let label = line.trim_start_matches(mark);
        let marks = &line[..line.len() - label.len()];
        (marks.len() >= 3 && !label.contains(['`', mark])).then(|| Self { marks, label: label.trim() })
    }

    fn closes(&self, opening: &Fence) -> bool {
        self.label.is_empty() && self.marks.starts_with(opening.marks)
    }

    fn language(&self) -> String {
        self.label.split([' ', ':', '{', ',']).next().unwrap_or_default().to_ascii_lowercase()
    }
}

pub fn unwrap(text: &str, kind: FileType, evidence: &Evidence) -> Option<String> {
    let text = text.trim_start();
    if !text.starts_with(['`', '~']) {
        return None;
    }
    let (first, rest) = text.split_once('\n')?;
    let opening = Fence::parse(first)?;
    let body = before_closing(rest, &opening, kind)?;
    let is_wrapper = match evidence.old {
        // The file begins with a fence of its own, so a wrapper would be a second one.
        Some(old) if Fence::parse(first_line(old)).is_some() => first_line(body) == first_line(old),
        _ => fits_a_wrapper(&opening, body, kind, evidence),
    };
    (is_wrapper && !closes_early(&opening, body, kind)).then(|| with_its_own_ending(body, evidence.old).to_owned())
}

/// The text before the fence that ends it.
fn before_closing<'a>(text: &'a str, opening: &Fence, kind: FileType) -> Option<&'a str> {
    let text = text.trim_end();
    let last_line = text.rfind('\n').map_or(0, |newline| newline + 1);
    if Fence::parse(&text[last_line..]).is_some_and(|fence| fence.closes(opening)) {
        return Some(&text[..last_line]);
    }
    // Source with no final newline has the fence on its last line.
    text.strip_suffix(opening.marks).filter(|_| !matches!(kind, FileType::Markdown | FileType::Text))
}

/// Whether the file's type rules out that the fence is content.
fn fits_a_wrapper(opening: &Fence, body: &str, kind: FileType, evidence: &Evidence) -> bool {
    let language = opening.language();
    // Fencing what the file held may be the point of the write.
    let only_adds_the_fence = evidence.is_the_old_text(body);
    match kind {
        FileType::Markdown if language.is_empty() => {
            let keeps_its_title = evidence.old.is_some_and(|old| first_line(old) == first_line(body))
                && first_line(body).starts_with(['#', '<', '[', '!', '-']);
            reads_as_markdown(body) || keeps_its_title && !only_adds_the_fence
        }
        FileType::Markdown => FileType::of(&language) == FileType::Markdown,
        // A row of tildes is also a rule, or the frame of a title.
        FileType::Text if language.is_empty() => opening.marks.starts_with('`') && !only_adds_the_fence,
        FileType::Text => {
            let may_hold_a_block = is_listed(MAY_HOLD_A_BLOCK, &extension(evidence.name)) || is_template(evidence.name);
            let names_the_file = file_name(evidence.name).split('.').any(|part| part == language);
            !may_hold_a_block || names_the_file || is_listed("text plain plaintext", &language)
        }
        // A template with no tag in it may be one for Markdown.
        FileType::Markup if is_template(evidence.name) => body.contains('<') || body.contains("&lt;"),
        _ => true,
    }
}

/// Two kinds of Markdown syntax, which a script that opens with a comment does not have.
fn reads_as_markdown(body: &str) -> bool {
    let starts =
        ["# ", "## ", "### ", "```"].into_iter().filter(|start| body.lines().any(|line| line.starts_with(start)));
    let has_a_subheading_or_link = body.contains("\n## ") || body.contains("](") || body.contains("\n```");
    has_a_subheading_or_link && starts.count() + usize::from(body.contains("](")) >= 2
}

/// Whether a fence inside ends the first block, so that the text only begins and ends with blocks.
fn closes_early(opening: &Fence, body: &str, kind: FileType) -> bool {
    let mut inner: Option<Fence> = None;
    let mut could_close = false;
    let mut lines = body.lines().peekable();
    let mut previous = "";
    while let Some(line) = lines.next() {
        let is_in_reach = kind == FileType::Markdown || !line.starts_with([' ', '\t']);
        if let Some(fence) = Fence::parse(line).filter(|_| is_in_reach) {
            // A fence right under text, with a blank line after it, ends a block and does not start one.
            let looks_like_an_end = !previous.is_empty() && lines.peek().is_some_and(|next| next.is_empty());
            if inner.is_none() && !could_close && fence.closes(opening) && looks_like_an_end && kind != FileType::Code {
                return true;
            }
            could_close |= fence.closes(opening);
            inner = match inner {
                Some(open) if fence.closes(&open) => None,
                Some(open) => Some(open),
                None => Some(fence),
            };
        }
        previous = line;
    }
    could_close && inner.is_some()
}

/// Drops the line end before the closing fence, if keeping it would give the file more final line ends than it had.
fn with_its_own_ending<'a>(body: &'a str, old: Option<&str>) -> &'a str {
    let line_ends = |text: &str| text[text.trim_end_matches(['\r', '\n']).len()..].matches('\n').count();
    match body.strip_suffix('\n') {
        Some(shorter) if line_ends(body) > old.map_or(1, line_ends) => shorter.strip_suffix('\r').unwrap_or(shorter),
        _ => body,
    }
}
