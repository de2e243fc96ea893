//! Choosing hunks one by one, as in `git add -p`, and cutting them into smaller ones.

use std::time::Duration;

use writegate_text::text::{self, Hunk, Span, apply};

use super::console::Console;
use super::diff::{CONTEXT, Diff, Remark, are_alike, changed_context};
use super::inbox::Stop;
use super::keys::Key;
use super::pager::Pager;
use super::style::{ADDED, BOLD, REMOVED, offer, paragraph, styled};
use crate::reviewer::FileInReview;

pub fn can_pick(file: &FileInReview) -> bool {
    file.review.is_editable && (file.hunks().len() > 1 || file.hunks().iter().any(can_split))
}

/// The file's text with the hunks that the person keeps, or `None` if they went back.
pub fn pick(console: &mut Console, file: &FileInReview, remarks: &[Remark]) -> Result<Option<String>, Stop> {
    let (old, new) = (file.review.base.as_str(), file.text().as_str());
    let mut hunks = file.hunks().to_vec();
    let mut kept = Vec::new();
    let (mut index, mut context) = (0, CONTEXT);
    while let Some(hunk) = hunks.get(index).cloned() {
        // The hunk is shown in the file as the choices so far leave it.
        let (before, after) = (apply(old, new, &kept), apply(old, new, kept.iter().chain([&hunk])));
        let change = text::diff(&before, &after);
        let diff = Diff::new(&file.review.name, [&before, &after], &change, context);

        let columns = console.screen.columns();
        let mut choices = vec![('a', "take the rest"), ('d', "leave out the rest")];
        choices.extend(can_split(&hunk).then_some(('s', "split")));
        choices.extend([('+', "context"), ('q', "back")]);
        let question = offer("Take this hunk?", &choices, columns);
        let title = paragraph(BOLD, &format!("Hunk {} of {}", index + 1, hunks.len()), columns);
        let rows = diff.rows(columns, console.screen.palette(), remarks_in(&hunk, &kept, remarks));
        let mut pager = Pager::new(title.into_iter().chain(rows), diff.lines(), "lines");
        // A doubled key does no harm here: the result is shown before anything is written.
        pager.open(console, Duration::ZERO, &question)?;
        loop {
            match pager.ask(console, &question)? {
                Key::Char('y') => {
                    console.print(&styled(ADDED, "Taken."));
                    kept.push(hunk);
                    index += 1;
                }
                Key::Char('n') => {
                    console.print(&styled(REMOVED, "Left out."));
                    index += 1;
                }
                Key::Char('a') => kept.extend(hunks.drain(index..)),
                Key::Char('d') => hunks.truncate(index),
                Key::Char('s') if can_split(&hunk) => drop(hunks.splice(index..=index, split(old, new, &hunk))),
                Key::Char(key @ ('+' | '=' | '-')) => context = changed_context(context, key != '-'),
                Key::Char('q') | Key::Escape => return Ok(None),
                _ => continue,
            }
            break;
        }
    }
    Ok(Some(apply(old, new, &kept)))
}

/// The remarks on the hunk's lines, at the numbers that those have if only the `kept` hunks come before it.
fn remarks_in(hunk: &Hunk, kept: &[Hunk], remarks: &[Remark]) -> Vec<Remark> {
    let (removed, added) = text::changed_lines(kept);
    let start = hunk.old.lines.start + added - removed;
    let mut moved = Vec::new();
    for remark in remarks {
        if let Some(line) = remark.line.filter(|&line| line > hunk.new.lines.start && line <= hunk.new.lines.end) {
            moved.push(Remark { line: Some(line - hunk.new.lines.start + start), ..remark.clone() });
        }
    }
    moved
}

fn can_split(hunk: &Hunk) -> bool {
    hunk.old.lines.len() > 1 || hunk.new.lines.len() > 1
}

/// Two pieces or more, in order, of a hunk that `can_split`.
fn split(old: &str, new: &str, hunk: &Hunk) -> Vec<Hunk> {
    let old_lines: Vec<_> = old[hunk.old.bytes.clone()].split_inclusive('\n').collect();
    let new_lines: Vec<_> = new[hunk.new.bytes.clone()].split_inclusive('\n').collect();
    let sizes = match (old_lines.len(), new_lines.len()) {
        (0, _) => paragraph_sizes(&new_lines).into_iter().map(|size| (0, size)).collect(),
        (_, 0) => paragraph_sizes(&old_lines).into_iter().map(|size| (size, 0)).collect(),
        _ => pair_sizes(&old_lines, &new_lines),
    };
    let (mut old_rest, mut new_rest) = (hunk.old.clone(), hunk.new.clone());
    let piece = |(removed, added)| Hunk {
        old: take_lines(old, &mut old_rest, removed),
        new: take_lines(new, &mut new_rest, added),
    };
    sizes.into_iter().map(piece).collect()
}

/// The number of lines in each paragraph, or in each line if there is only one paragraph.
fn paragraph_sizes(lines: &[&str]) -> Vec<usize> {
    let is_blank = |line: &str| line.trim().is_empty();
    let paragraphs: Vec<_> =
        lines.chunk_by(|above, below| !is_blank(above) || is_blank(below)).map(<[_]>::len).collect();
    if paragraphs.len() > 1 { paragraphs } else { vec![1; lines.len()] }
}

/// The lines that each piece removes and adds. Lines at either end that resemble each other are paired.
fn pair_sizes(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    if old.len() == new.len() {
        return vec![(1, 1); old.len()];
    }
    let top = old.iter().zip(new).take_while(|(old, new)| are_alike(old, new)).count();
    let from_bottom = old[top..].iter().rev().zip(new[top..].iter().rev());
    let bottom = from_bottom.take_while(|(old, new)| are_alike(old, new)).count();
    if top + bottom == 0 {
        return vec![(old.len(), 0), (0, new.len())];
    }
    let mut sizes = vec![(1, 1); top + bottom];
    sizes.insert(top, (old.len() - top - bottom, new.len() - top - bottom));
    sizes
}

/// Takes so many lines off the start of `rest`.
fn take_lines(text: &str, rest: &mut Span, count: usize) -> Span {
    let size: usize = text[rest.bytes.clone()].split_inclusive('\n').take(count).map(str::len).sum();
    let taken =
        Span { bytes: rest.bytes.start..rest.bytes.start + size, lines: rest.lines.start..rest.lines.start + count };
    rest.bytes.start = taken.bytes.end;
    rest.lines.start = taken.lines.end;
    taken
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use writegate_text::text::diff;

    use super::*;

    fn each_piece_alone(old: &str, new: &str) -> Vec<String> {
        split(old, new, &diff(old, new)[0]).iter().map(|piece| apply(old, new, [piece])).collect()
    }

    #[test]
    fn a_hunk_is_cut_between_pairs_of_lines_or_paragraphs() {
        assert_eq!(each_piece_alone("a\nb\n", "A\nB\n"), ["A\nb\n", "a\nB\n"]);
        assert_eq!(each_piece_alone("let a = 1\n", "let a = 2\nlog\n"), ["let a = 2\n", "let a = 1\nlog\n"]);
        assert_eq!(each_piece_alone("", "a\nb\n\nc\n"), ["a\nb\n\n", "c\n"]);
        assert_eq!(each_piece_alone("a", "b\nc"), ["", "a\nb\nc"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn all_the_pieces_make_the_proposal(old in "[abé \n\n]{0,30}", new in "[abé \n\n]{0,30}") {
            let mut pieces = diff(&old, &new);
            while let Some(index) = pieces.iter().position(can_split) {
                let smaller = split(&old, &new, &pieces[index]);
                prop_assert!(smaller.len() > 1);
                pieces.splice(index..=index, smaller);
            }
            prop_assert_eq!(apply(&old, &new, &pieces), new);
        }
    }
}
