//! Asks the old file which reading of a text it knows: as sent, or as repaired.

use foldhash::HashMap;

/// How many repaired lines get a vote. They are enough to tell, and keep the table small.
const VOTERS: usize = 2000;

/// Lines of the old file that only one of the two readings has.
#[derive(Clone, Copy, Default)]
pub struct Votes {
    pub as_sent: usize,
    pub repaired: usize,
}

impl Votes {
    /// `sent` and `repaired` match line for line.
    pub fn count(old: Option<&str>, sent: &str, repaired: &str) -> Self {
        let Some(old) = old else { return Self::default() };
        let pairs = sent.lines().zip(repaired.lines()).filter(|(sent, repaired)| sent != repaired);
        let mut readings: HashMap<&str, (bool, bool)> = HashMap::default();
        for (sent, repaired) in pairs.take(VOTERS) {
            readings.entry(sent.trim()).or_default().0 = true;
            readings.entry(repaired.trim()).or_default().1 = true;
        }
        let mut votes = Self::default();
        for line in old.lines().map(str::trim).filter(|line| !line.is_empty()) {
            match readings.get(line) {
                Some((true, false)) => votes.as_sent += 1,
                Some((false, true)) => votes.repaired += 1,
                _ => {}
            }
        }
        votes
    }
}

/// Whether the repair would undo the whole change, in which case what it undoes may be the point of the write.
pub fn undoes_the_change(old: Option<&str>, repaired: &str) -> bool {
    old.is_some_and(|old| old.lines().eq(repaired.lines()))
}
