//! Reads `<write_to_file>` as models send it. It is not well-formed XML: prose surrounds it, and the content is
//! raw text that may hold any tag, or a whole example call.

use serde_json::{Map, Value};

use super::call::{Call, Tool, malformed, several_calls};
use crate::outcome::Refusal;
use crate::text::normalize;

const OPEN: &str = "write_to_file";
const CLOSE: &str = "/write_to_file";

type Fields<'a> = Vec<(&'a str, &'a str)>;

pub fn read(input: &str) -> Result<Call, Refusal> {
    let cut_off = || malformed("The <write_to_file> call is cut off, or one of its tags is not closed.");
    let Some(body) = tag_starts(input).find_map(opening) else {
        if tag_starts(input).any(|at| after_tag(at, OPEN).is_some()) {
            return Err(cut_off());
        }
        return Err(malformed("The input holds no call: it has no <write_to_file>, and does not start as JSON."));
    };
    let (mut fields, rest) = simple_fields(body);
    let (content, trailer) = match after_tag(rest, "content") {
        None => (None, after_tag(rest, CLOSE).ok_or_else(cut_off)?),
        Some(start) => {
            let (text, later_fields, trailer) = content_and_rest(start)?.ok_or_else(cut_off)?;
            fields.extend(later_fields);
            let indent = rest[..rest.len() - rest.trim_start().len()].rsplit('\n').next().unwrap_or_default();
            (Some(without_layout(text, indent)), trailer)
        }
    };
    if trailer.lines().any(|line| after_tag(line, OPEN).is_some())
        || tag_starts(trailer).any(|at| opening(at).is_some())
    {
        return Err(several_calls());
    }

    let mut arguments = Map::new();
    for (name, value) in fields {
        if arguments.insert(name.to_lowercase(), value.trim().into()).is_some() {
            return Err(malformed(&format!("The call has <{name}> twice.")));
        }
    }
    if let Some(content) = content {
        // CRLF or CR between the tags too means that the call was saved that way, not that the file should be.
        let is_saved_with_cr = body.trim_start_matches([' ', '\t']).starts_with('\r');
        let is_verbatim =
            arguments.get("verbatim").and_then(Value::as_str).is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        let content = if is_saved_with_cr && !is_verbatim { normalize(content.to_owned()) } else { content.to_owned() };
        arguments.insert("content".to_owned(), content.into());
    }
    Ok(Call { name: Tool::WriteToFile.to_string(), arguments: arguments.into() })
}

/// Splits the text after `<content>` at the last `</content>` that ends a call, counting calls quoted inside it.
fn content_and_rest(text: &str) -> Result<Option<(&str, Fields<'_>, &str)>, Refusal> {
    let mut quoted_calls = 0;
    let mut end = None;
    for at in tag_starts(text) {
        if opening(at).is_some() {
            if end.is_some() {
                return Err(several_calls());
            }
            quoted_calls += 1;
        } else if let Some((fields, rest)) = after_tag(at, "/content").map(simple_fields)
            && let Some(trailer) = after_tag(rest, CLOSE)
        {
            if quoted_calls > 0 {
                quoted_calls -= 1;
            } else {
                end = Some((&text[..text.len() - at.len()], fields, trailer));
            }
        }
    }
    Ok(end)
}

/// Drops the line break after `<content>`, and the indent of a `</content>` that is lined up with it.
fn without_layout<'a>(text: &'a str, indent: &str) -> &'a str {
    let after_spaces = text.trim_start_matches([' ', '\t']);
    let text = after_spaces.strip_prefix("\r\n").or(after_spaces.strip_prefix(['\n', '\r'])).unwrap_or(text);
    text.strip_suffix(indent).filter(|lines| lines.is_empty() || lines.ends_with('\n')).unwrap_or(text)
}

/// What follows `<write_to_file>`, if a call with content or an end starts here. Prose may mention the tag alone.
fn opening(text: &str) -> Option<&str> {
    let body = after_tag(text, OPEN)?;
    let (fields, rest) = simple_fields(body);
    (after_tag(rest, "content").is_some() || (!fields.is_empty() && after_tag(rest, CLOSE).is_some())).then_some(body)
}

/// The `<name>value</name>` pairs that the text starts with, up to `<content>`, and the rest.
fn simple_fields(mut text: &str) -> (Fields<'_>, &str) {
    let field = |text| {
        let (name, rest) = tag(text).filter(|(name, _)| !name.eq_ignore_ascii_case("content"))?;
        let (value, rest) = rest.split_at(rest.find('<')?);
        Some((name, value, after_tag(rest, &format!("/{name}"))?))
    };
    let mut fields = Vec::new();
    while let Some((name, value, rest)) = field(text) {
        fields.push((name, value));
        text = rest;
    }
    (fields, text)
}

/// The text from each `<` on.
fn tag_starts(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('<').map(|(at, _)| &text[at..])
}

fn after_tag<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    tag(text).filter(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, rest)| rest)
}

/// The name of the tag that the text starts with, after any space, and what follows it.
fn tag(text: &str) -> Option<(&str, &str)> {
    let inside = text.trim_start().strip_prefix('<')?;
    let (name, rest) = inside.split_at(inside.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '/'))?);
    Some((name, rest.trim_start_matches(' ').strip_prefix('>')?))
}
