//! Places at which two long texts are in step, as a patience diff finds them. Myers' search looks only some
//! hundred lines ahead, so by itself it loses its way after a large block has moved.

use foldhash::HashMap;

/// How many lines in a row make a place recognisable.
const RUN_LINES: usize = 5;
/// One run in this many is looked at. Its hash decides, so both sides choose the same ones.
const SAMPLE_RATE: u32 = 16;
const MAX_LINES_PER_ANCHOR: usize = 600;
const ANCHOR_SPACING: usize = 500;
/// By this many lines the two sides can get out of step without the search losing its way.
const MAX_DRIFT: usize = 100;

/// The hash of each run of lines, from the hashes of the lines.
pub fn run_hashes(lines: &[u32]) -> impl ExactSizeIterator<Item = u32> {
    lines.array_windows().map(|&[a, b, c, d, e]: &[u32; RUN_LINES]| {
        a ^ b.rotate_left(5) ^ c.rotate_left(11) ^ d.rotate_left(18) ^ e.rotate_left(26)
    })
}

/// Positions in `old` and `new`, rising in both, of runs that each side has once.
pub fn anchors(old: &[u32], new: &[u32]) -> Vec<(usize, usize)> {
    #[derive(Clone, Copy, Default)]
    struct Seen {
        count: u32,
        position: u32,
    }
    let mut runs: HashMap<u32, [Seen; 2]> = HashMap::default();
    for (side, lines) in [old, new].into_iter().enumerate() {
        for (position, hash) in run_hashes(lines).enumerate() {
            if hash % SAMPLE_RATE == 0 {
                let seen = &mut runs.entry(hash).or_default()[side];
                *seen = Seen { count: seen.count + 1, position: position as u32 };
            }
        }
    }
    let mut unique = Vec::new();
    let mut repeated = 0;
    for [in_old, in_new] in runs.into_values() {
        if in_old.count == 1 && in_new.count == 1 {
            unique.push((in_old.position as usize, in_new.position as usize));
        } else {
            repeated += in_old.count.min(in_new.count) as usize;
        }
    }
    // In a text that mostly repeats itself, the few unique runs may be the very ones that moved.
    if unique.len() < repeated {
        return Vec::new();
    }
    unique.sort_unstable();
    let chain = longest_rising_chain(&unique);
    // A chain this thin comes about by chance.
    if chain.len() * MAX_LINES_PER_ANCHOR < old.len().min(new.len()) { Vec::new() } else { thinned(&chain) }
}

/// An anchor may sit in the smaller of two blocks that changed places, so only those are kept that the search needs:
/// on both sides of a long jump, and otherwise far apart.
fn thinned(chain: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let is_jump = |from: (usize, usize), to: (usize, usize)| (to.0 - from.0).abs_diff(to.1 - from.1) > MAX_DRIFT;
    let mut kept: Vec<(usize, usize)> = Vec::new();
    for (index, &anchor) in chain.iter().enumerate() {
        let (Some(&last), Some(&next)) = (kept.last(), chain.get(index + 1)) else {
            kept.push(anchor);
            continue;
        };
        if anchor.0 - last.0 >= ANCHOR_SPACING || is_jump(last, anchor) || is_jump(anchor, next) {
            kept.push(anchor);
        }
    }
    kept
}

/// The longest increasing subsequence, by the second of each pair.
pub fn longest_rising_chain(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    // For each length of chain, the lowest pair that ends such a chain.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, pair) in pairs.iter().enumerate() {
        let is_lower = |&end: &usize| pairs[end].1 < pair.1;
        // Most pairs are in order, and need no search.
        let length = if ends.last().is_some_and(is_lower) { ends.len() } else { ends.partition_point(is_lower) };
        previous.push(ends[..length].last().copied());
        if length == ends.len() {
            ends.push(index);
        } else {
            ends[length] = index;
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut chain: Vec<_> = backwards.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}
