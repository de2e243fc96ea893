//! Takes the closing tags of the tool call itself off the end of the file.

use crate::content::evidence::Evidence;
use crate::content::evidence::kind::{FileType, is_listed};

/// The elements that models wrap calls and their parameters in. A prefix such as `ns:` does not count.
const ELEMENTS: &str = "content parameter invoke function function_call function_calls tool_call tool_calls tool_use \
    arguments arg_value file_text file_content write_to_file write_file";
/// How the call's other parameters start, which may follow the content's closing tag.
const PARAMETERS: [&str; 4] = ["<line_count>", "<path>", "<parameter name=", "<parameter="];
/// The most closing tags that are taken off. Each costs a search of the text.
const MAX_TAGS: usize = 8;

pub fn strip(text: &str, kind: FileType, evidence: &Evidence) -> Option<String> {
    // Only markup can start with a tag of its own.
    let text = match text.trim_start().strip_prefix("<content>") {
        Some(inside) if !kind.is_prose() => inside.trim_start_matches(['\r', '\n']),
        _ => text,
    };
    // The call's last parameter may have lost its closing tag.
    let mut rest = before_parameter(text).unwrap_or(text);
    let (mut body, mut stray_count) = (text, 0);
    for _ in 0..MAX_TAGS {
        let Some((before, name)) = split_closing_tag(rest) else { break };
        if let Some(before) = before_parameter(before) {
            rest = before;
        } else if is_stray(name, before, evidence.old) {
            (rest, body) = (before, before);
            stray_count += 1;
        } else {
            break;
        }
    }
    if stray_count == 0 || body.trim().is_empty() {
        return None;
    }
    let unindented = body.trim_end_matches([' ', '\t']);
    let is_on_its_own_line = unindented.ends_with('\n');
    // One tag may end a sentence about it, or a fragment whose start is in another file.
    let ends_a_sentence = kind.is_prose() && !is_on_its_own_line && body.ends_with(' ');
    let ends_a_fragment = kind == FileType::Markup && (!body.starts_with('<') || body.starts_with("</"));
    if stray_count == 1 && (ends_a_sentence || ends_a_fragment) {
        return None;
    }
    Some(if is_on_its_own_line { unindented } else { body }.to_owned())
}

/// What comes before the closing tag that ends the text, and the tag's name.
fn split_closing_tag(text: &str) -> Option<(&str, &str)> {
    text.trim_end().strip_suffix('>')?.rsplit_once("</")
}

/// What comes before the parameter whose short value ends the text, if that follows a closing tag.
fn before_parameter(text: &str) -> Option<&str> {
    let (before, element) = text.split_at(text.rfind('<')?);
    let is_parameter = PARAMETERS.iter().any(|start| element.starts_with(start)) && element.lines().count() <= 2;
    (is_parameter && before.trim_end().ends_with('>')).then_some(before)
}

/// Whether the tag is one of a call's, closes nothing in the text before it, and is not how the old file ends.
fn is_stray(name: &str, before: &str, old: Option<&str>) -> bool {
    if !is_listed(ELEMENTS, name.rsplit(':').next().unwrap_or(name)) {
        return false;
    }
    let (opening, closing) = (format!("<{name}"), format!("</{name}>"));
    let is_whole_name = |at: usize| before[at + opening.len()..].starts_with(['>', '=', ' ', '\t', '\r', '\n']);
    let opened = before.match_indices(&opening).filter(|&(at, _)| is_whole_name(at)).count();
    opened <= before.matches(&closing).count() && !old.is_some_and(|old| old.trim_end().ends_with(&closing))
}
