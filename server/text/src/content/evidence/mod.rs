//! What the rules go by: the file's type, the old file, the changed lines, a place in the syntax, and real parsers.

pub mod backslashes;
pub mod change;
pub mod entities;
pub mod kind;
pub mod parsers;
pub mod places;

use foldhash::HashMap;

/// How many lines of each reading are looked up. They are enough to tell, and keep the table small.
const MAX_COMPARED_LINES: usize = 2000;

/// What is known of a write, beside its text.
pub struct Evidence<'a> {
    /// The file's path, with `/`.
    pub name: &'a str,
    /// The file as it is, with `\n` line ends.
    pub old: Option<&'a str>,
    pub model: Option<&'a str>,
    /// How many lines the call says that it sends.
    pub line_count: Option<usize>,
}

/// How many lines of the old file only one of the two readings has: the text that was sent, or the repaired one.
#[derive(Default)]
pub(crate) struct KnownLines {
    pub as_sent: usize,
    pub repaired: usize,
}

impl KnownLines {
    pub fn favour_the_repair(&self) -> bool {
        self.repaired > self.as_sent
    }
}

impl Evidence<'_> {
    pub(crate) fn known_lines(&self, sent: &str, repaired: &str) -> KnownLines {
        let Some(old) = self.old else { return KnownLines::default() };
        // Whether the text as sent has the line, and whether the repaired one has.
        let mut readings: HashMap<&str, (bool, bool)> = HashMap::default();
        let mut sent_lines = sent.lines();
        for repaired_line in repaired.lines() {
            let sent_line = sent_lines.next().unwrap_or_default();
            if sent_line == repaired_line {
                continue;
            }
            readings.entry(sent_line.trim()).or_default().0 = true;
            readings.entry(repaired_line.trim()).or_default().1 = true;
            if readings.len() >= 2 * MAX_COMPARED_LINES {
                break;
            }
        }
        let mut known = KnownLines::default();
        for line in old.lines().map(str::trim).filter(|line| !line.is_empty()) {
            match readings.get(line) {
                Some((true, false)) => known.as_sent += 1,
                Some((false, true)) => known.repaired += 1,
                _ => {}
            }
        }
        known
    }

    /// Whether the old file has exactly these lines. A repair that gives them would undo the whole change, so what it
    /// undoes may be the point of the write.
    pub(crate) fn is_the_old_text(&self, text: &str) -> bool {
        self.old.is_some_and(|old| old.lines().eq(text.lines()))
    }
}

/// The first line that is not blank, without the white space around it.
pub fn first_line(text: &str) -> &str {
    text.trim_start().lines().next().unwrap_or_default().trim_end()
}
