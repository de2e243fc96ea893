//! Finds replacements that any agent's tool reads in one way only: whole lines that occur once.

use std::ops::Range;

use memchr::memmem;
use writegate_text::text;

/// Each takes a search of the whole text, so more than this become one.
const MAX_REPLACEMENTS: usize = 32;

/// Bytes of the old text, and those of the new text that take their place.
#[derive(Debug, PartialEq, Eq)]
pub struct Replacement {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// One replacement that makes all the changes. `None` if there are none.
pub fn single(old: &str, new: &str) -> Option<Replacement> {
    covering(old, &text::diff(old, new))
}

/// The changes in order, and apart from each other.
pub fn several(old: &str, new: &str) -> Vec<Replacement> {
    let hunks = text::diff(old, new);
    let mut found: Vec<Replacement> = Vec::new();
    for next in hunks.chunks(1).take(MAX_REPLACEMENTS).filter_map(|hunk| covering(old, hunk)) {
        if found.last().is_some_and(|last| last.old.end > next.old.start) {
            break;
        }
        found.push(next);
    }
    if found.len() == hunks.len() { found } else { Vec::from_iter(covering(old, &hunks)) }
}

pub fn occurs_once(text: &str, part: &str) -> bool {
    let (text, part) = (text.as_bytes(), part.as_bytes());
    memmem::find(text, part).is_some_and(|first| memmem::rfind(text, part) == Some(first))
}

/// One replacement for all these hunks. It takes in unchanged lines on both sides, until the old lines are unique and
/// neither side is empty.
fn covering(text: &str, hunks: &[text::Hunk]) -> Option<Replacement> {
    let (first, last) = (hunks.first()?, hunks.last()?);
    let (old, new) = (first.old.bytes.start..last.old.bytes.end, first.new.bytes.start..last.new.bytes.end);
    let mut lines = 0;
    loop {
        let before: usize = text[..old.start].split_inclusive('\n').rev().take(lines).map(str::len).sum();
        let after: usize = text[old.end..].split_inclusive('\n').take(lines).map(str::len).sum();
        // Where this reaches into another change, `several` gives up on it.
        let wider = Replacement {
            old: old.start - before..old.end + after,
            new: new.start.saturating_sub(before)..new.end + after,
        };
        let part = &text[wider.old.clone()];
        if part.len() == text.len() || (!part.trim().is_empty() && !wider.new.is_empty() && occurs_once(text, part)) {
            return Some(wider);
        }
        lines = (lines * 2).max(1);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn replacements_occur_once_and_give_the_new_text(old in "([a-f]?\n){0,14}a?", new in "([a-f]?\n){0,14}a?") {
            for replacements in [Vec::from_iter(single(&old, &new)), several(&old, &new)] {
                let mut result = old.clone();
                for replacement in replacements.into_iter().rev() {
                    prop_assert!(occurs_once(&old, &old[replacement.old.clone()]));
                    result.replace_range(replacement.old, &new[replacement.new]);
                }
                prop_assert_eq!(&result, &new);
            }
        }
    }
}
