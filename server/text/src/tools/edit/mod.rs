//! `edit_file`: replacements, in order, all or nothing.

mod doubts;
mod forgiving;
mod indentation;
mod loose_search;
mod miss;
mod nearest;
mod origins;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::BTreeSet;

use forgiving::Slip;
use memchr::memmem::Finder;
use miss::{Attempt, COPY_EXACTLY};

use crate::outcome::Refusal;
use crate::patch::{Miss, Patched, list_numbers};
use crate::proposal::Edit;

/// `name` is for messages.
pub fn apply(name: &str, edits: &[Edit], original: &str, size_limit: u64) -> Result<Patched, Miss> {
    let too_large = || Refusal::too_large(format!("{name} after these edits"), size_limit);
    let mut text = original.to_owned();
    let (mut forgiven, mut slips) = (Vec::new(), BTreeSet::new());
    for (index, edit) in edits.iter().enumerate() {
        let which = if edits.len() > 1 { format!("old_string of edit {}", index + 1) } else { "old_string".to_owned() };
        let attempt = Attempt { name, text: &text, edit, which };
        let finder = Finder::new(&edit.old);
        if let Some(first) = finder.find(text.as_bytes()) {
            match finder.find(&text.as_bytes()[first + 1..]) {
                None => text.replace_range(first..first + edit.old.len(), &edit.new),
                Some(distance) if !edit.replace_all => return Err(attempt.ambiguous(&finder, first + 1 + distance)),
                Some(_) => text = replace_all(&text, &finder, edit, size_limit).ok_or_else(too_large)?,
            }
            continue;
        }
        let replacement = match &loose_search::find(&text, &edit.old)[..] {
            [] => None,
            [place] => forgiving::replacement(&text, place.clone(), edit, size_limit),
            [first, second, ..] => return Err(attempt.loosely_ambiguous([first.start, second.start])),
        };
        let replacement = replacement.ok_or_else(|| attempt.explain(original))?;
        if let Some(doubt) = replacement.doubt {
            return Err(attempt.miss_at(replacement.range.start, doubt, COPY_EXACTLY));
        }
        text.replace_range(replacement.range, &replacement.text);
        forgiven.push(index + 1);
        slips.extend(replacement.slips);
    }
    Ok(Patched { text, remarks: Vec::from_iter(remark(edits.len(), &forgiven, &slips)) })
}

/// `None` if the result would be over the limit.
fn replace_all(text: &str, finder: &Finder, edit: &Edit, size_limit: u64) -> Option<String> {
    let count = finder.find_iter(text.as_bytes()).count();
    let size = (text.len() - count * edit.old.len()).saturating_add(count.saturating_mul(edit.new.len()));
    if size as u64 > size_limit {
        return None;
    }
    let (mut replaced, mut done) = (String::with_capacity(size), 0);
    for start in finder.find_iter(text.as_bytes()) {
        replaced.extend([&text[done..start], &edit.new]);
        done = start + edit.old.len();
    }
    Some(replaced + &text[done..])
}

fn remark(edit_count: usize, forgiven: &[usize], slips: &BTreeSet<Slip>) -> Option<String> {
    let subject = match forgiven {
        [] => return None,
        _ if edit_count == 1 => "old_string".to_owned(),
        [only] => format!("Edit {only}"),
        _ => format!("Edits {}", list_numbers(forgiven.iter().copied(), forgiven.len())),
    };
    let slips: Vec<_> = slips.iter().map(Slip::to_string).collect();
    Some(format!("{subject} matched apart from {}. The file keeps its own characters.", slips.join(" and ")))
}
