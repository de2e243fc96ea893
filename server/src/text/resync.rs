//! Finds the nearest place where two texts that have diverged share a run of lines again.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

/// Every run is remembered up to this many lines from the start. Beyond it they are sampled by their hash,
/// ever more thinly, which keeps the tables small on a rewrite.
const DENSE_LINES: usize = 2048;

/// Holds the tables between searches, to spare their allocation.
#[derive(Default)]
pub struct Resync {
    seen: [HashMap<u64, usize>; 2],
}

impl Resync {
    /// The byte offsets in `old` and `new` at which `run` equal lines start.
    pub fn find(&mut self, old: &str, new: &str, run: usize) -> Option<(usize, usize)> {
        for table in &mut self.seen {
            table.clear();
            table.shrink_to(64);
        }
        let texts = [old.as_bytes(), new.as_bytes()];
        let mut windows = texts.map(|text| Window::new(text, run));
        let mut distance = 0;
        while !windows.iter().all(Window::is_at_end) {
            distance += 1;
            let sampling_mask = (distance / DENSE_LINES + 1).next_power_of_two() as u64 - 1;
            for (side, other) in [(0, 1), (1, 0)] {
                let Some((hash, start, lines)) = windows[side].advance() else { continue };
                if hash & sampling_mask != 0 {
                    continue;
                }
                match self.seen[other].get(&hash) {
                    Some(&there) if starts_with_lines(&texts[other][there..], lines) => {
                        return Some(if side == 0 { (start, there) } else { (there, start) });
                    }
                    _ => self.seen[side].entry(hash).or_insert(start),
                };
            }
        }
        None
    }
}

fn starts_with_lines(text: &[u8], lines: &[u8]) -> bool {
    text.starts_with(lines) && (lines.ends_with(b"\n") || text.len() == lines.len())
}

/// A rolling hash of the last `run` lines read.
struct Window<'a> {
    text: &'a [u8],
    run: usize,
    end: usize,
    /// Each line's start and hash.
    lines: VecDeque<(usize, u64)>,
    hash: u64,
}

impl<'a> Window<'a> {
    fn new(text: &'a [u8], run: usize) -> Self {
        Self { text, run, end: 0, lines: VecDeque::with_capacity(run), hash: 0 }
    }

    fn is_at_end(&self) -> bool {
        self.end == self.text.len()
    }

    /// Reads one more line. Once the window is full, gives its hash, start and text.
    fn advance(&mut self) -> Option<(u64, usize, &'a [u8])> {
        if self.is_at_end() {
            return None;
        }
        let rest = &self.text[self.end..];
        let line = memchr::memchr(b'\n', rest).map_or(rest, |newline| &rest[..=newline]);
        let line_hash = FixedState::default().hash_one(line);
        self.lines.push_back((self.end, line_hash));
        self.end += line.len();
        self.hash = self.hash.rotate_left(1) ^ line_hash;
        if self.lines.len() < self.run {
            return None;
        }
        let (start, oldest) = self.lines.pop_front()?;
        let hash = self.hash;
        self.hash ^= oldest.rotate_left(self.run as u32 - 1);
        Some((hash, start, &self.text[start..self.end]))
    }
}
