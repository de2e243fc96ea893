//! Choosing hunks one by one, as in `git add -p`.

use std::time::Duration;

use super::console::Console;
use super::dialog::print_queue;
use super::diff::{CONTEXT, Diff, Remark};
use super::inbox::Stop;
use super::keys::Key;
use super::pager::Pager;
use super::style::{ADDED, BOLD, REMOVED, offer, paragraph, styled};
use crate::text::Hunk;

/// The hunks to keep, or `None` if the person went back.
pub fn pick<'a>(
    console: &mut Console,
    name: &str,
    [old, new]: [&str; 2],
    hunks: &'a [Hunk],
    remarks: &[Remark],
) -> Result<Option<Vec<&'a Hunk>>, Stop> {
    let choices = [('a', "keep the rest"), ('d', "drop the rest"), ('q', "back")];
    let question = offer("Keep this hunk?", &choices);
    let mut kept = Vec::new();
    for (index, hunk) in hunks.iter().enumerate() {
        let columns = console.size().0;
        let diff = Diff::new(name, [old, new], &hunks[index..=index], context(hunks, index));
        let title = paragraph(BOLD, &format!("Hunk {} of {}", index + 1, hunks.len()), columns);
        let mut pager =
            Pager::new(title.into_iter().chain(diff.rows(columns, console.palette(), remarks.to_vec())), diff.lines());
        // A doubled key does no harm here: the result is shown before anything is written.
        pager.open(console, Duration::ZERO, &question)?;
        loop {
            match pager.ask(console, |_| question.clone())? {
                Key::Char('y') => {
                    kept.push(hunk);
                    break console.print(&styled(ADDED, "Kept."));
                }
                Key::Char('n') => break console.print(&styled(REMOVED, "Dropped.")),
                Key::Char('a') => return Ok(Some(kept.into_iter().chain(&hunks[index..]).collect())),
                Key::Char('d') => return Ok(Some(kept)),
                Key::Char('q') | Key::Escape => return Ok(None),
                Key::Char('l') => print_queue(console),
                _ => {}
            }
        }
    }
    Ok(Some(kept))
}

/// As much context as stays clear of the neighbouring hunks.
fn context(hunks: &[Hunk], index: usize) -> usize {
    let neighbours = &hunks[index.saturating_sub(1)..hunks.len().min(index + 2)];
    neighbours.windows(2).map(|pair| pair[1].old.lines.start - pair[0].old.lines.end).fold(CONTEXT, usize::min)
}
