//! A set of files. It is decided at its overview; going through the files only keeps them or leaves them out.

use std::time::Duration;

use super::console::{Console, KEY_REPEAT};
use super::deciding::{self, Ending};
use super::diff::{CONTEXT, Diff, Palette};
use super::file_view::{FileView, comment_line, edit_comment, remarks};
use super::inbox::Stop;
use super::keys::Key;
use super::line_input::read_line;
use super::overview;
use super::pager::{Pager, page_size};
use super::style::{ADDED, BOLD, Row, WARNING, offer, paragraph, shortened, styled};
use crate::reviewer::{FileInReview, OpenReview};

const MAX_NAME_COLUMNS: usize = 30;

const FILE_HELP: &str = "\
y, n      take this change; leave it out. Nothing is written until you accept the set
Space, b  next page, then next file; page back, then the file before
g, q      go to a file; back to the overview, to accept or reject
e, p      edit in $VISUAL or $EDITOR; pick the hunks to take, or split them
t, u      take the text as sent, with no clean-up; undo the last e, p or t
c         comment on this file for the agent
+, -, r   more context, less context; show it again from the top";

pub fn show(console: &mut Console, review: &mut OpenReview) -> Result<Ending, Stop> {
    let decisions = deciding::choices(&review.set, console.inbox.mode);
    let mut quiet = KEY_REPEAT;
    loop {
        // The pager lays rows out as they are reached, so it reads a copy while the keys change the files.
        let shown = review.clone();
        let (files, columns) = (&mut review.files, console.screen.columns());
        let question = question(files, &decisions, columns);
        let room = page_size(console, &question).saturating_sub(overview::rows(&shown, columns).take(500).count());
        let diffs = all_diffs_within(room, files, columns, console.screen.palette()).unwrap_or_default();
        let mut pager = Pager::new(overview::rows(&shown, columns).chain(diffs), files.len(), "files");
        pager.open(console, std::mem::take(&mut quiet), &question)?;

        // Only a `continue` keeps the pager's place. After any other key, the overview is shown anew.
        loop {
            match pager.ask(console, &question)? {
                Key::Char('r') => {}
                Key::Char('c') => edit_comment(console, &mut files[0])?,
                key @ (Key::PageDown | Key::Char('p' | 'e' | '+' | '=' | 'g')) => {
                    let chosen = if key == Key::Char('g') { choose_files(console, files, "Go to")? } else { vec![0] };
                    let Some(&first) = chosen.first() else { continue };
                    read_files(console, files, first)?;
                    // A y that was meant for one more file must not accept them all.
                    quiet = KEY_REPEAT;
                }
                Key::Char('x') => {
                    let chosen = choose_files(console, files, "Leave out, or put back")?;
                    if chosen.is_empty() {
                        continue;
                    }
                    let leave_out = chosen.iter().any(|&index| !files[index].is_left_out);
                    for index in chosen {
                        files[index].set_left_out(leave_out);
                    }
                }
                key if let Some(ending) = deciding::handle(console, &shown.set, key)? => return Ok(ending),
                _ => continue,
            }
            break;
        }
    }
}

fn question(files: &[FileInReview], decisions: &[(char, String)], columns: usize) -> String {
    let mut choices = vec![('p', "read file by file"), ('g', "go to one"), ('x', "leave out"), ('c', "comment")];
    choices.extend(decisions.iter().map(|(key, action)| (*key, action.as_str())));
    let left_out: Vec<_> = files.iter().filter(|file| file.is_left_out).map(|file| file.review.name.as_str()).collect();
    let mut lines = comment_line(&files[0]);
    if left_out.is_empty() {
        return lines + &offer(&format!("Accept all {} files?", files.len()), &choices, columns);
    }
    lines += &styled(WARNING, &shortened(&format!("Left out: {}", left_out.join(", ")), columns));
    let question = format!("Accept {} of {} files?", files.len() - left_out.len(), files.len());
    format!("{lines}\n{}", offer(&question, &choices, columns))
}

/// The diffs of a small set, so that it can be read and decided on one screen. `None` if they take more rows.
fn all_diffs_within(room: usize, files: &[FileInReview], columns: usize, palette: Palette) -> Option<Vec<Row>> {
    let mut diffs = Vec::new();
    let mut lines = 0;
    for file in files.iter().filter(|file| !file.is_left_out && !file.hunks().is_empty()) {
        let diff = Diff::new(&file.review.name, [&file.review.base, file.text()], file.hunks(), CONTEXT);
        lines += diff.lines() + 2;
        if lines > room {
            return None;
        }
        diffs.push((file, diff));
    }
    let mut rows = Vec::new();
    for (file, diff) in &diffs {
        rows.extend(paragraph(BOLD, "", columns));
        rows.extend(paragraph(BOLD, &overview::names(file), columns));
        rows.extend(diff.rows(columns, palette, remarks(file)).take(room));
    }
    (rows.len() <= room).then_some(rows)
}

/// Goes through the files until the person is past the last, or goes back to the overview.
fn read_files(console: &mut Console, files: &mut [FileInReview], mut index: usize) -> Result<(), Stop> {
    let count = files.len();
    while let Some(file) = files.get_mut(index) {
        let title = format!("File {} of {count}, {}: {}", index + 1, overview::kind(file).0, overview::names(file));
        // The title scrolls away, so the question names the file too.
        let name = shortened(file.review.name.rsplit('/').next().unwrap_or_default(), MAX_NAME_COLUMNS);
        let state = if file.is_left_out { "left out" } else { overview::kind(file).0 };
        let question = format!("Take the change to {name} ({} of {count}, {state})?", index + 1);
        let view = FileView {
            title: &title,
            summary: None,
            question: &question,
            choices: &[('g', "go to".into()), ('q', "overview".into()), ('?', "help".into())],
            quiet: Duration::ZERO,
        };
        match view.show(console, file, |console, key| Ok(leaves_file(console, key).then_some(key)))? {
            Key::Char('y') => {
                file.set_left_out(false);
                console.print(&styled(ADDED, &format!("Took the change to {}.", file.review.name)));
                index += 1;
            }
            Key::Char('n' | 'x') => {
                file.set_left_out(true);
                console.print(&styled(WARNING, &format!("Left out {}.", file.review.name)));
                index += 1;
            }
            Key::PageDown => index += 1,
            Key::PageUp if index > 0 => index -= 1,
            Key::Char('g') => index = choose_files(console, files, "Go to")?.first().copied().unwrap_or(index),
            _ => break,
        }
    }
    Ok(())
}

/// Whether the key leads to another file, or to the overview. Help is given in place.
fn leaves_file(console: &mut Console, key: Key) -> bool {
    if let Key::Char('?' | 'h') = key {
        console.print(FILE_HELP);
    }
    matches!(key, Key::Char('y' | 'n' | 'x' | 'g' | 'q') | Key::PageDown | Key::PageUp | Key::Escape)
}

/// The places of the files that the person names. There are none if they cancel, or if a word fits no file.
fn choose_files(console: &mut Console, files: &[FileInReview], action: &str) -> Result<Vec<usize>, Stop> {
    let typed = read_line(console, &format!("{action} (numbers as in 3 7-9, or part of a name):"))?.unwrap_or_default();
    let typed = typed.trim();
    // A name may have spaces in it.
    if let Some(index) = files.iter().position(|file| file.review.name == typed) {
        return Ok(vec![index]);
    }
    let mut chosen = Vec::new();
    for word in typed.split([' ', ',']).filter(|word| !word.is_empty()) {
        let matches = matching_files(files, word);
        if matches.is_empty() {
            console.print(&styled(WARNING, &format!("No file fits {word}. The numbers go from 1 to {}.", files.len())));
            return Ok(Vec::new());
        }
        chosen.extend(matches);
    }
    Ok(chosen)
}

fn matching_files(files: &[FileInReview], word: &str) -> Vec<usize> {
    let (first, last) = word.split_once('-').unwrap_or((word, word));
    if let (Ok(first), Ok(last)) = (first.parse::<usize>(), last.parse::<usize>()) {
        return if first >= 1 && last <= files.len() { (first - 1..last).collect() } else { Vec::new() };
    }
    let word = word.to_lowercase();
    (0..files.len()).filter(|&index| overview::names(&files[index]).to_lowercase().contains(&word)).collect()
}
