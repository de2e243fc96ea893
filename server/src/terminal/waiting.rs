//! What the person should know beside the diff: notices, grants, and the other reviews that wait.

use std::collections::BTreeSet;

use writegate_text::text::{counted, printable};

use super::console::Console;
use super::inbox::{Inbox, Stop};
use super::line_input::read_line;
use super::style::{DIM, INFO, WARNING, paragraph, shortened, styled};
use crate::reviewer::OpenReview;

/// The most lines that notices of files, and grants, may each take from the diff.
const MAX_LINES: usize = 3;

/// Whole lines, to stand above a prompt.
pub fn status_lines(inbox: &Inbox, columns: usize) -> String {
    let mut lines = Vec::new();
    let grants = &inbox.queue.status.grants;
    for grant in grants.iter().take(MAX_LINES) {
        let key = if grants.len() == 1 { " (v revokes)" } else { " (v revokes all)" };
        lines.push(styled(INFO, &shortened(&grant.description, columns.saturating_sub(key.len()))) + &styled(DIM, key));
    }
    if grants.len() > MAX_LINES {
        lines.push(styled(INFO, &format!("{} grants hold in all (l lists them)", grants.len())));
    }
    let (queued, elsewhere) = (inbox.queue.reviews.len(), inbox.queue.elsewhere().count());
    if queued > 0 {
        lines.push(styled(DIM, &format!("{queued} more waiting (l lists them)")));
    }
    if elsewhere > 0 {
        let reviews = counted(elsewhere, "review");
        lines.push(styled(DIM, &format!("{reviews} left for later or held elsewhere (l lists, o opens)")));
    }
    for notice in inbox.on_show.as_ref().map(notices).unwrap_or_default() {
        lines.extend(paragraph(WARNING, &notice, columns).into_iter().map(|row| row.text));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

fn notices(review: &OpenReview) -> Vec<String> {
    let mut lines = review.set.notes(&review.notices);
    let changed: Vec<_> =
        review.kept().filter_map(|file| Some((file, review.notices.of_files.get(&file.review.id)?))).collect();
    for (file, notice) in changed.iter().take(MAX_LINES) {
        let name = if review.has_several_files() { format!("{}: ", file.review.name) } else { String::new() };
        lines.push(format!("{name}{notice}"));
    }
    if changed.len() > MAX_LINES {
        lines.push(format!("{} files have changed in all.", changed.len()));
    }
    lines
}

/// Returns the ids, in the order of their numbers.
fn print_reviews(console: &mut Console) -> Vec<String> {
    let (mut ids, mut lines) = (Vec::new(), Vec::new());
    let mut add = |id: &str, title: &str, marks: String, summary: Option<&str>| {
        let summary = summary.map(|summary| styled(DIM, &format!("  {summary}"))).unwrap_or_default();
        ids.push(id.to_owned());
        lines.push(format!("{:>3}. {}{marks}{summary}", ids.len(), printable(title)));
    };
    for review in &console.inbox.queue.reviews {
        let set = &review.set;
        let warnings = set.files.iter().flat_map(|file| &file.warnings);
        let codes: BTreeSet<_> = warnings.map(|warning| warning.code.to_string()).collect();
        let marks = codes.iter().map(|code| styled(WARNING, &format!("  {code}"))).collect();
        add(&set.id, &format!("{}  {}", set.title(), review.counts()), marks, set.summary.as_deref());
    }
    for pending in console.inbox.queue.elsewhere() {
        let place = pending.held_by.as_ref().map_or("left for later".into(), |holder| format!("held by {holder}"));
        add(&pending.id, &pending.title, styled(INFO, &format!("  {place}")), pending.summary.as_deref());
    }
    console.print(&if lines.is_empty() { styled(DIM, "No other proposal is waiting.") } else { lines.join("\n") });
    ids
}

pub fn print_list(console: &mut Console) {
    print_reviews(console);
    let grants: Vec<_> = console.inbox.queue.status.grants.iter().map(|it| styled(INFO, &it.description)).collect();
    if grants.len() > MAX_LINES {
        console.print(&grants.join("\n"));
    }
}

/// Lets the person choose the review to see next. Returns its id.
pub fn choose_review(console: &mut Console) -> Result<Option<String>, Stop> {
    let mut ids = print_reviews(console);
    if ids.len() <= 1 {
        return Ok(ids.pop());
    }
    let Some(typed) = read_line(console, "Open (its number, then Enter):")? else { return Ok(None) };
    let chosen = typed.trim().parse::<usize>().ok().and_then(|number| ids.get(number.checked_sub(1)?));
    if chosen.is_none() {
        console.print(&styled(WARNING, &format!("The numbers go from 1 to {}.", ids.len())));
    }
    Ok(chosen.cloned())
}

pub fn revoke_grants(console: &mut Console) {
    let revoked = |description| styled(DIM, &format!("Revoked: {description}"));
    let lines: Vec<_> = console.inbox.queue.status.grants.iter().map(|grant| revoked(&grant.description)).collect();
    if lines.is_empty() {
        return console.print(&styled(DIM, "No grant holds."));
    }
    console.inbox.queue.revoke(None);
    console.print(&lines.join("\n"));
}
