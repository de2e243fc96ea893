//! Whether two sides' changes, which do not overlap, are far enough apart to be merged unseen.
//!
//! A diff is only one reading of a change. Among repeated lines, or where blocks have moved, another reading would
//! put the change elsewhere, so distance alone proves nothing there.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::lines_with_ends;

const MIN_LINES_BETWEEN: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Ours,
    Theirs,
    /// Both sides made this same change.
    Both,
}

pub struct Change<'a> {
    pub side: Side,
    /// Bytes of the base.
    pub replaced: Range<usize>,
    pub text: &'a str,
}

/// `texts` are the base, ours and theirs. `changes` are in the order of the base.
pub fn needs_a_look(texts: [&str; 3], changes: &[Change]) -> bool {
    let base = texts[0];
    let counts = LineCounts::of(texts);
    let moves = moves(base, changes, &counts);
    // One side moved what the other removed or moved elsewhere, so it would come back or be there twice.
    if moves.iter().any(|&(from, to)| from == Side::Both && to != Side::Both) {
        return true;
    }
    // If one side has all the other's changes, the result is that side's own text.
    let has_own_change = |side| changes.iter().any(|change| change.side == side);
    if !has_own_change(Side::Ours) || !has_own_change(Side::Theirs) {
        return false;
    }
    if inserts_the_same_twice(changes, &counts) {
        return true;
    }
    for [first, second] in changes.array_windows() {
        if first.side == second.side {
            continue;
        }
        let between = base.get(first.replaced.end..second.replaced.start).unwrap_or_default();
        if lines_with_ends(between).take(MIN_LINES_BETWEEN).count() < MIN_LINES_BETWEEN {
            return true;
        }
        // No other diff could move a change past a line that each text has once.
        if lines_with_ends(between).any(|line| counts.of_line(line) == [1, 1, 1]) {
            continue;
        }
        if !moves.is_empty() || could_slide_together(base, first, second, between) {
            return true;
        }
    }
    false
}

/// For the lines that one change removes and another adds: whose changes they are. Common lines come and go by
/// chance, so only those count that the base has once.
fn moves(base: &str, changes: &[Change], counts: &LineCounts) -> HashSet<(Side, Side)> {
    let mut removed_by = HashMap::default();
    for change in changes {
        for line in lines_with_ends(&base[change.replaced.clone()]) {
            if counts.of_line(line)[0] == 1 {
                removed_by.insert(line, change.side);
            }
        }
    }
    let mut moves = HashSet::default();
    for change in changes {
        for line in lines_with_ends(change.text) {
            if let Some(&side) = removed_by.get(line) {
                moves.insert((side, change.side));
            }
        }
    }
    moves
}

/// Whether each side adds the same new text, such as an import or a function, in a place of its own.
fn inserts_the_same_twice(changes: &[Change], counts: &LineCounts) -> bool {
    let mut inserted_by = HashMap::default();
    for change in changes {
        if change.side == Side::Both || !change.replaced.is_empty() {
            continue;
        }
        let is_new = lines_with_ends(change.text)
            .any(|line| line.contains(char::is_alphanumeric) && counts.of_line(line)[0] == 0);
        if is_new && *inserted_by.entry(change.text.trim()).or_insert(change.side) != change.side {
            return true;
        }
    }
    false
}

/// A change can slide only over lines that it removes or adds itself.
fn could_slide_together(base: &str, first: &Change, second: &Change, between: &str) -> bool {
    let mut changed = HashSet::default();
    for change in [first, second] {
        changed.extend(lines_with_ends(&base[change.replaced.clone()]).chain(lines_with_ends(change.text)));
    }
    lines_with_ends(between).all(|line| changed.contains(line))
}

/// How often the base, ours and theirs have each line of the base, up to 255.
struct LineCounts<'a>(HashMap<&'a str, [u8; 3]>);

impl<'a> LineCounts<'a> {
    fn of(texts: [&'a str; 3]) -> Self {
        let mut counts: HashMap<_, _> = lines_with_ends(texts[0]).map(|line| (line, [0u8; 3])).collect();
        for (index, text) in texts.into_iter().enumerate() {
            for line in lines_with_ends(text) {
                if let Some(count) = counts.get_mut(line) {
                    count[index] = count[index].saturating_add(1);
                }
            }
        }
        Self(counts)
    }

    /// All 0 for a line that the base lacks.
    fn of_line(&self, line: &str) -> [u8; 3] {
        self.0.get(line).copied().unwrap_or_default()
    }
}
