//! Which words of a hunk changed, in bounded time.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

use crate::text::line_count;

/// The most bytes, of both sides together, that are compared word by word.
const MAX_EXACT_BYTES: usize = 6000;
/// The most bytes that are compared line with line, where both sides have as many lines.
const MAX_PAIRED_BYTES: usize = 64_000;

/// Byte ranges, in order.
pub type Marks = Vec<Range<usize>>;

/// The changed parts of each side. There are none if so much changed that marks would only be noise.
pub fn changed_words(old: &str, new: &str) -> [Marks; 2] {
    let size = old.len() + new.len();
    let is_paired = || line_count(old) > 1 && line_count(old) == line_count(new);
    let marks = match size {
        ..=MAX_EXACT_BYTES => compare(old, new),
        _ if size <= MAX_PAIRED_BYTES && is_paired() => return line_with_line(old, new),
        _ => between_common_ends(old, new),
    };
    let weight = |text: &str, marks: &Marks| marks.iter().map(|mark| text[mark.clone()].trim().len()).sum::<usize>();
    let is_mostly_changed = |text: &str, marks| weight(text, marks) * 3 > text.trim().len() * 2;
    let is_noise = is_mostly_changed(old, &marks[0]) && is_mostly_changed(new, &marks[1]);
    if is_noise || old.is_empty() || new.is_empty() { Default::default() } else { marks }
}

pub fn differ_only_in_whitespace(old: &str, new: &str) -> bool {
    let is_visible = |byte: &&u8| !byte.is_ascii_whitespace();
    let start = common_start(old.as_bytes(), new.as_bytes());
    old.as_bytes()[start..].iter().filter(is_visible).eq(new.as_bytes()[start..].iter().filter(is_visible))
}

fn compare(old: &str, new: &str) -> [Marks; 2] {
    let words = [old, new].map(words);
    let (mut marks, mut done) = ([Marks::new(), Marks::new()], [0, 0]);
    for op in similar::capture_diff_slices(Algorithm::Myers, &words[0], &words[1]) {
        for (side, (text, range)) in [(old, op.old_range()), (new, op.new_range())].into_iter().enumerate() {
            let start = done[side];
            done[side] += words[side][range].iter().map(|word| word.len()).sum::<usize>();
            match marks[side].last_mut() {
                _ if op.tag() == DiffTag::Equal || start == done[side] => {}
                // Changed words in a row read better as one mark.
                Some(last) if matches!(&text[last.end..start], "" | " ") => last.end = done[side],
                _ => marks[side].push(start..done[side]),
            }
        }
    }
    marks
}

fn line_with_line(old: &str, new: &str) -> [Marks; 2] {
    let (mut marks, mut done) = ([Marks::new(), Marks::new()], [0, 0]);
    for (old, new) in old.split_inclusive('\n').zip(new.split_inclusive('\n')) {
        for (side, of_line) in changed_words(old, new).into_iter().enumerate() {
            marks[side].extend(of_line.into_iter().map(|mark| done[side] + mark.start..done[side] + mark.end));
        }
        done = [done[0] + old.len(), done[1] + new.len()];
    }
    marks
}

/// Names, numbers and runs of blanks; any other character stands alone.
fn words(text: &str) -> Vec<&str> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let is_blank = |c: char| c == ' ' || c == '\t';
    let mut rest = text;
    let next = || {
        let first = rest.chars().next()?;
        let joins = |c| is_name(first) && is_name(c) || is_blank(first) && is_blank(c);
        let word;
        (word, rest) = rest.split_at(rest.find(|c| !joins(c)).unwrap_or(rest.len()).max(first.len_utf8()));
        Some(word)
    };
    std::iter::from_fn(next).collect()
}

fn between_common_ends(old: &str, new: &str) -> [Marks; 2] {
    let (a, b) = (old.as_bytes(), new.as_bytes());
    let start = old.floor_char_boundary(common_start(a, b));
    let from_end = |text: &[u8], part: &Range<usize>| text.len() - part.end..text.len() - part.start;
    let end = common_size(a.len().min(b.len()) - start, |part| a[from_end(a, &part)] == b[from_end(b, &part)]);
    [old, new].map(|text| std::iter::once(start..text.ceil_char_boundary(text.len() - end)).collect())
}

fn common_start(a: &[u8], b: &[u8]) -> usize {
    common_size(a.len().min(b.len()), |part| a[part.clone()] == b[part])
}

/// How far two texts agree. It halves the stretch in doubt, since slices compare far quicker than a loop over bytes.
fn common_size(mut max: usize, agree: impl Fn(Range<usize>) -> bool) -> usize {
    let mut min = 0;
    while min < max {
        let middle = (min + max).div_ceil(2);
        (min, max) = if agree(min..middle) { (middle, max) } else { (min, middle - 1) };
    }
    min
}
