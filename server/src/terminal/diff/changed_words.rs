//! Which words of a hunk changed, in bounded time.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag};
use writegate_text::text::{common_prefix, common_suffix};

/// The most bytes, of both sides together, that are compared word by word.
const MAX_EXACT_BYTES: usize = 6000;
/// The most bytes in which lines are paired.
const MAX_PAIRED_BYTES: usize = 64_000;
/// How many new lines are tried as the partner of an old one.
const MAX_CANDIDATES: usize = 12;
/// Longer lines are compared by their first words only.
const MAX_LIKENED_WORDS: usize = 50;

/// Byte ranges, in order.
pub type Marks = Vec<Range<usize>>;

/// What stands out in one line of a diff.
#[derive(Default)]
pub struct Emphasis {
    pub changed_words: Marks,
    /// The parts whose whitespace is made visible.
    pub shown_blanks: Marks,
}

/// One for each line of a hunk's old text, and then one for each line of its new text.
pub fn emphasis_by_line<'a>(old: &'a str, new: &'a str) -> impl Iterator<Item = Emphasis> {
    let marks = changed_words(old, new);
    let marks_words = |text: &str, marks: &Marks| marks.iter().any(|mark| !text[mark.clone()].trim().is_empty());
    let has_marks = marks.iter().any(|marks| !marks.is_empty());
    let marks_only_blanks = has_marks && !marks_words(old, &marks[0]) && !marks_words(new, &marks[1]);
    // Only whitespace has changed, and the hunk is too large for marks to say where.
    let shows_all_blanks = !marks_only_blanks && differ_only_in_whitespace(old, new);

    [old, new].into_iter().zip(marks).flat_map(move |(text, marks)| {
        lines_with_starts(text).map(move |(start, line)| {
            let line = line.strip_suffix('\n').unwrap_or(line);
            let in_line = |offset: usize| offset.saturating_sub(start).min(line.len());
            let marks = marks.iter().map(|mark| in_line(mark.start)..in_line(mark.end));
            let changed_words: Marks = marks.filter(|mark| !mark.is_empty()).collect();
            let mut shown_blanks: Marks = changed_words.iter().flat_map(|mark| blanks_at_ends(line, mark)).collect();
            shown_blanks.push(if shows_all_blanks { 0 } else { line.trim_end().len() }..line.len());
            Emphasis { changed_words, shown_blanks }
        })
    })
}

/// The whitespace at either end of a change, but for the one space that comes with an added word.
fn blanks_at_ends(line: &str, mark: &Range<usize>) -> Marks {
    let text = &line[mark.clone()];
    let mut blanks = vec![mark.start..mark.end - text.trim_start().len(), mark.start + text.trim_end().len()..mark.end];
    blanks.retain(|blank| blank.start == 0 || blank == mark || line[blank.clone()] != *" ");
    blanks
}

/// The changed parts of each side. There are none if so much changed that marks would only be noise.
fn changed_words(old: &str, new: &str) -> [Marks; 2] {
    let size = old.len() + new.len();
    if size > MAX_PAIRED_BYTES || size <= MAX_EXACT_BYTES && differ_only_in_whitespace(old, new) {
        return compare_whole(old, new);
    }
    compare_paired_lines(old, new).unwrap_or_else(|| compare_whole(old, new))
}

/// Whether one line looks like an edit of the other.
pub fn are_alike(old: &str, new: &str) -> bool {
    likeness(&names(old), &names(new)).is_some()
}

fn names(line: &str) -> HashSet<&str> {
    line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(MAX_LIKENED_WORDS).collect()
}

/// The percentage of their words that two lines share, if it is half or more.
fn likeness(old: &HashSet<&str>, new: &HashSet<&str>) -> Option<usize> {
    let percent = (old.intersection(new).count() * 200).checked_div(old.len() + new.len())?;
    (percent >= 50).then_some(percent)
}

/// Compares each old line with the new line that is most like it. `None` if no two are alike.
fn compare_paired_lines(old: &str, new: &str) -> Option<[Marks; 2]> {
    let new_lines: Vec<_> = lines_with_starts(new).map(|(start, line)| (start, line, names(line))).collect();
    let mut marks = [Marks::new(), Marks::new()];
    let mut unpaired = 0;
    for (old_start, old_line) in lines_with_starts(old) {
        let old_names = names(old_line);
        let candidates = unpaired..new_lines.len().min(unpaired + MAX_CANDIDATES);
        let alike = candidates.filter_map(|index| Some((index, likeness(&old_names, &new_lines[index].2)?)));
        let Some((index, _)) = alike.min_by_key(|&(_, percent)| Reverse(percent)) else { continue };
        let (new_start, new_line, _) = new_lines[index];
        let [in_old, in_new] = compare_whole(old_line, new_line);
        marks[0].extend(in_old.into_iter().map(|mark| old_start + mark.start..old_start + mark.end));
        marks[1].extend(in_new.into_iter().map(|mark| new_start + mark.start..new_start + mark.end));
        unpaired = index + 1;
    }
    (unpaired > 0).then_some(marks)
}

fn lines_with_starts(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line)))
}

fn compare_whole(old: &str, new: &str) -> [Marks; 2] {
    if old.is_empty() || new.is_empty() {
        return Default::default();
    }
    let marks =
        if old.len() + new.len() <= MAX_EXACT_BYTES { compare(old, new) } else { between_common_ends(old, new) };
    let weight = |text: &str, marks: &Marks| marks.iter().map(|mark| text[mark.clone()].trim().len()).sum::<usize>();
    let is_mostly_changed = |text: &str, marks| weight(text, marks) * 3 > text.trim().len() * 2;
    if is_mostly_changed(old, &marks[0]) && is_mostly_changed(new, &marks[1]) { Default::default() } else { marks }
}

fn differ_only_in_whitespace(old: &str, new: &str) -> bool {
    let is_visible = |byte: &&u8| !byte.is_ascii_whitespace();
    let start = common_prefix(old.as_bytes(), new.as_bytes());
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
    let start = old.floor_char_boundary(common_prefix(a, b));
    let end = common_suffix(&a[start..], &b[start..]);
    [old, new].map(|text| std::iter::once(start..text.ceil_char_boundary(text.len() - end)).collect())
}
