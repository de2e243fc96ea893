//! Rewrites a line of git's ignore syntax for the `ignore` crate, which reads braces, classes and runs of stars
//! differently. Pure.

use std::collections::BTreeSet;
use std::str::Chars;

use super::spelling::fold;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Case {
    Exact,
    /// The pattern is folded, to be matched against folded paths.
    Folded,
}

pub struct Pattern {
    pub glob: String,
    /// Text that every path that it matches has.
    pub longest_literal: String,
}

/// `None` for a comment, a blank line, or a pattern that git never matches.
pub fn translate(line: &str, case: Case) -> Option<Pattern> {
    let line = without_trailing_spaces(line);
    if line.starts_with('#') {
        return None;
    }
    let (negation, pattern) = line.strip_prefix('!').map_or(("", line), |rest| ("!", rest));
    let (pattern, folders_only) = pattern.strip_suffix('/').map_or((pattern, ""), |rest| (rest, "/"));
    let is_anchored = pattern.contains('/');
    let pattern = pattern.strip_prefix('/').unwrap_or(pattern);
    // An empty name matches nothing.
    if pattern.is_empty() || pattern.starts_with('/') || pattern.ends_with('/') {
        return None;
    }

    let mut glob = String::new();
    let mut literal = String::new();
    let mut longest_literal = String::new();
    let mut end_literal = |glob: &mut String, literal: &mut String| {
        let text = if case == Case::Folded { fold(literal) } else { literal.clone() };
        literal.clear();
        glob.push_str(&globset::escape(&text).replace('\\', r"[\]").replace(' ', "[ ]"));
        for part in text.split('/') {
            if part.len() > longest_literal.len() {
                longest_literal = part.to_owned();
            }
        }
    };
    let mut rest = pattern.chars();
    while let Some(c) = rest.next() {
        if matches!(c, '*' | '?' | '[') {
            end_literal(&mut glob, &mut literal);
        }
        match c {
            '\\' => literal.push(rest.next()?),
            '?' => glob.push('?'),
            '[' => glob.push_str(&class(&mut rest, case)?),
            '*' => {
                let is_run = rest.as_str().starts_with('*');
                rest = rest.as_str().trim_start_matches('*').chars();
                let is_whole_name =
                    (glob.is_empty() || glob.ends_with('/')) && matches!(rest.clone().next(), None | Some('/'));
                glob.push_str(if is_run && is_whole_name && is_anchored { "**" } else { "*" });
            }
            _ => literal.push(c),
        }
    }
    end_literal(&mut glob, &mut literal);
    Some(Pattern {
        glob: format!("{negation}{}{glob}{folders_only}", if is_anchored { "/" } else { "**/" }),
        longest_literal,
    })
}

fn without_trailing_spaces(line: &str) -> &str {
    let trimmed = line.trim_end_matches(' ');
    let is_escaped = trimmed.chars().rev().take_while(|&c| c == '\\').count() % 2 == 1;
    &line[..line.len().min(trimmed.len() + usize::from(is_escaped))]
}

/// Reads a class, after its `[`, and spells out its members.
fn class(rest: &mut Chars, case: Case) -> Option<String> {
    let is_negated = rest.as_str().starts_with(['!', '^']) && rest.next().is_some();
    let mut members = BTreeSet::new();
    let mut range_start = None;
    let mut is_first = true;
    loop {
        let c = rest.next()?;
        let posix_name = rest.as_str().strip_prefix(':').and_then(|rest| rest.split_once(']')?.0.strip_suffix(':'));
        match (c, range_start.take(), posix_name) {
            (']', ..) if !is_first => break,
            ('-', Some(start), _) if !rest.as_str().starts_with(']') => {
                let end = rest.next().and_then(|end| if end == '\\' { rest.next() } else { Some(end) })?;
                members.extend((start..=end).take_while(char::is_ascii));
                members.extend((start <= end).then_some(end));
            }
            ('[', _, Some(name)) => {
                let is_member = posix_class(name)?;
                members.extend((' '..='~').filter(is_member));
                *rest = rest.as_str()[name.len() + "::]".len()..].chars();
            }
            _ => {
                let c = if c == '\\' { rest.next()? } else { c };
                members.insert(c);
                range_start = Some(c);
            }
        }
        is_first = false;
    }

    if case == Case::Folded {
        members = members.into_iter().flat_map(char::to_lowercase).collect();
    }
    // No class matches a slash.
    if is_negated {
        members.insert('/')
    } else {
        members.remove(&'/')
    };
    // Only first place makes `]` a member. A character that no name has keeps `!` and `^` out of that place.
    let first = if members.remove(&']') { ']' } else { '\u{1}' };
    let last = if members.remove(&'-') { "-" } else { "" };
    Some(format!("[{}{first}{}{last}]", if is_negated { "!" } else { "" }, String::from_iter(members)))
}

fn posix_class(name: &str) -> Option<fn(&char) -> bool> {
    Some(match name {
        "alnum" => char::is_ascii_alphanumeric,
        "alpha" | "lower" | "upper" => char::is_ascii_alphabetic,
        "blank" | "space" => char::is_ascii_whitespace,
        "cntrl" => char::is_ascii_control,
        "digit" => char::is_ascii_digit,
        "graph" => char::is_ascii_graphic,
        "print" => char::is_ascii,
        "punct" => char::is_ascii_punctuation,
        "xdigit" => char::is_ascii_hexdigit,
        _ => return None,
    })
}
