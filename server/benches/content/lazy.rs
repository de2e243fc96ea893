//! Makes a lazy rewrite of a real change, by swapping kept lines for placeholders.

use std::collections::HashMap;
use std::ops::Range;

use fastrand::Rng;
use writegate::text::{diff, line_count};

const FEWEST_LINES: usize = 12;
const MOST_LINES: usize = 80;

/// What opens and closes a comment, in the files that count as source.
pub fn comment_syntax(extension: &str) -> Option<(&'static str, &'static str)> {
    Some(match extension {
        "js" | "mjs" | "cjs" | "jsx" | "ts" | "tsx" | "rs" | "c" | "h" | "cpp" | "m" | "mm" | "java" | "kt"
        | "swift" | "gradle" | "sol" | "scss" | "json" => ("// ", ""),
        "py" | "pyi" | "sh" | "rb" | "toml" | "yml" | "yaml" => ("# ", ""),
        "css" => ("/* ", " */"),
        "html" | "xml" | "md" => ("<!-- ", " -->"),
        _ => return None,
    })
}

/// `new` with one to three stretches swapped, and the line of each placeholder. None if it keeps no long stretch.
///
/// A wording is put in a comment, unless it starts with `!`. Half the stretches touch a real edit. Each has a line
/// that is nowhere else in `new`, since dropping one copy of a block that the change repeats loses nothing.
pub fn rewrite(
    old: &str,
    new: &str,
    (open, close): (&str, &str),
    wordings: &[&str],
    rng: &mut Rng,
) -> Option<(String, Vec<usize>)> {
    let mut kept = kept_stretches(old, new);
    rng.shuffle(&mut kept);
    kept.truncate(rng.choice([1, 1, 2, 3])?);
    kept.sort_by_key(|stretch| stretch.start);

    let lines: Vec<_> = new.split_inclusive('\n').collect();
    let mut occurrences: HashMap<&str, usize> = HashMap::new();
    lines.iter().for_each(|line| *occurrences.entry(line).or_default() += 1);
    let (mut lazy, mut placeholders, mut done) = (String::new(), Vec::new(), 0);
    for stretch in kept {
        let length = rng.usize(FEWEST_LINES..=stretch.len().min(MOST_LINES));
        let start = match rng.usize(..4) {
            0 => stretch.start,
            1 => stretch.end - length,
            _ => rng.usize(stretch.start..=stretch.end - length),
        };
        if !lines[start..start + length].iter().any(|line| occurrences[line] == 1) {
            continue;
        }
        lazy.extend(lines[done..start].iter().copied());
        placeholders.push(line_count(&lazy) + 1);
        lazy.extend(lines[start].chars().take_while(|c| matches!(c, ' ' | '\t')));
        let wording = rng.choice(wordings)?;
        lazy += &wording.strip_prefix('!').map_or(format!("{open}{wording}{close}\n"), |bare| format!("{bare}\n"));
        done = start + length;
    }
    lazy.extend(lines[done..].iter().copied());
    (!placeholders.is_empty()).then_some((lazy, placeholders))
}

fn kept_stretches(old: &str, new: &str) -> Vec<Range<usize>> {
    let hunks = diff(old, new);
    let starts = [0].into_iter().chain(hunks.iter().map(|hunk| hunk.new.lines.end));
    let ends = hunks.iter().map(|hunk| hunk.new.lines.start).chain([line_count(new)]);
    starts.zip(ends).map(|(start, end)| start..end).filter(|stretch| stretch.len() >= FEWEST_LINES).collect()
}
