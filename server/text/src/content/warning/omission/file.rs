//! What only the whole file can tell about a remark. It is read once, and only if a remark is about to be flagged.

use std::cell::OnceCell;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::likeness::telling_words;
use crate::content::evidence::change::Change;
use crate::content::evidence::places::{Place, Places};
use crate::content::warning::side_by_side;
use crate::text::lines_with_ends;

pub struct File<'a> {
    new: &'a str,
    /// How often the new text has each of its longer words, in lower case.
    word_counts: OnceCell<HashMap<String, usize>>,
    places: Places<'a>,
}

impl<'a> File<'a> {
    pub fn new(change: &Change<'a>) -> Self {
        Self { new: change.new, word_counts: OnceCell::new(), places: change.places() }
    }

    /// How many of a remark's longer words the new text has in another place too.
    pub fn count_shared_words(&self, remark: &str) -> usize {
        let counts = self.word_counts.get_or_init(|| {
            // Copies of a placeholder must not vouch for each other.
            let distinct_lines: HashSet<_> = lines_with_ends(self.new).map(str::trim_ascii).collect();
            let count_as_spelled = |start| {
                let mut counts = HashMap::<_, usize>::new();
                for word in distinct_lines.iter().skip(start).step_by(2).copied().flat_map(telling_words) {
                    *counts.entry(word).or_default() += 1;
                }
                counts
            };
            let halves = side_by_side(self.new.len(), || count_as_spelled(0), || count_as_spelled(1));
            let mut counts = HashMap::new();
            for (word, count) in halves.into_iter().flatten() {
                *counts.entry(word.to_lowercase()).or_default() += count;
            }
            counts
        });
        telling_words(remark).filter(|word| counts.get(&word.to_lowercase()).is_some_and(|&count| count > 1)).count()
    }

    /// Whether `offset` of the new text is in a string or a code sample. It is no lower than the last one asked for.
    pub fn quotes(&mut self, offset: usize) -> bool {
        matches!(self.places.at(offset), Place::Quoted | Place::Sample)
    }
}

/// Whether the code's brackets, outside strings and comments, add up differently after the change.
pub fn unbalances_brackets(change: &Change) -> bool {
    let depth = |text: &str| depth_of(text.as_bytes());
    let in_all: isize = change.hunks.iter().map(|hunk| depth(change.added(hunk)) - depth(change.removed(hunk))).sum();
    // Telling strings and comments from code takes a slow read of both whole texts.
    let outside_code = |text| Places::new(text, change.kind).strings_and_comments().map(depth_of).sum::<isize>();
    in_all != 0 && {
        let [old, new] = side_by_side(change.new.len(), || outside_code(change.old), || outside_code(change.new));
        in_all != new - old
    }
}

/// How many more brackets the text opens than it closes.
pub fn depth_of(text: &[u8]) -> isize {
    // A table, since a branch for each bracket is slow.
    static STEPS: [i8; 256] = {
        let mut steps = [0; 256];
        (steps[b'{' as usize], steps[b'(' as usize], steps[b'[' as usize]) = (1, 1, 1);
        (steps[b'}' as usize], steps[b')' as usize], steps[b']' as usize]) = (-1, -1, -1);
        steps
    };
    text.iter().map(|&byte| isize::from(STEPS[usize::from(byte)])).sum()
}
