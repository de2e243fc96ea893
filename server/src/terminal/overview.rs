//! A set at a glance: its summary, what needs care, and a row for each file.

use anstyle::Style;
use writegate_text::outcome::Operation;
use writegate_text::text;

use super::file_view::{remarks, title_rows};
use super::style::{ADDED, DIM, INFO, REMOVED, Row, WARNING, paragraph, shortened, styled};
use crate::reviewer::{FileInReview, OpenReview};

/// The most warnings that stand above the list. Each is also under its file.
const MAX_WARNINGS: usize = 3;
/// In a longer list, renames and deletes are also named above it.
const MAX_SHORT_LIST: usize = 12;
const KINDS: [&str; 4] = ["modified", "created", "renamed", "deleted"];

/// What happens to the file, in one of the `KINDS`.
pub fn kind(file: &FileInReview) -> (&'static str, Style) {
    match file.review.operation {
        Operation::Created => ("created", ADDED),
        Operation::Removed => ("deleted", REMOVED.bold()),
        Operation::Renamed => ("renamed", INFO.bold()),
        Operation::Modified | Operation::Appended => ("modified", Style::new()),
    }
}

/// "src/a.rs", or "a.rs → b.rs"
pub fn names(file: &FileInReview) -> String {
    match &file.review.from {
        Some(from) => format!("{from} → {}", file.review.name),
        None => file.review.name.clone(),
    }
}

pub fn rows(review: &OpenReview, columns: usize) -> impl Iterator<Item = Row> {
    let digits = review.files.len().to_string().len();
    let files = review.files.iter().enumerate().flat_map(move |(index, file)| {
        let rows = file_rows(file, &format!("{:>digits$}", index + 1), columns);
        let last = rows.len() - 1;
        rows.into_iter().enumerate().map(move |(index, row)| Row { ends_item: index == last, ..row })
    });
    heading(review, columns).into_iter().chain(files)
}

/// The list may be longer than a page, so whatever needs care is counted or named here.
fn heading(review: &OpenReview, columns: usize) -> Vec<Row> {
    let set = &review.set;
    let mut rows = title_rows(&format!("{}  {}", set.title(), review.counts()), set.summary.as_deref(), columns);
    let (mut tally, mut named) = (Vec::new(), Vec::new());
    for name in KINDS {
        let of_kind: Vec<_> = review.kept().filter(|file| kind(file).0 == name).collect();
        let Some(first) = of_kind.first() else { continue };
        tally.push(format!("{} {name}", of_kind.len()));
        if review.files.len() > MAX_SHORT_LIST && matches!(name, "renamed" | "deleted") {
            let listed: Vec<_> = of_kind.iter().map(|file| names(file)).collect();
            let line = shortened(&format!("{name}: {}", listed.join(", ")), columns);
            named.extend(paragraph(kind(first).1, &line, columns));
        }
    }
    rows.extend(paragraph(INFO, &tally.join(", "), columns));
    rows.extend(named);

    let mut warnings = Vec::new();
    for file in review.kept() {
        let messages = file.review.warnings.iter().map(|warning| &warning.message).chain(&file.review.remarks);
        warnings.extend(messages.map(|message| format!("{}: {message}", file.review.name)));
    }
    rows.extend(warnings.iter().take(MAX_WARNINGS).flat_map(|warning| paragraph(WARNING, warning, columns)));
    if warnings.len() > MAX_WARNINGS {
        let total = format!("{} warnings in all. Each is under its file.", warnings.len());
        rows.extend(paragraph(WARNING, &total, columns));
    }
    rows
}

fn file_rows(file: &FileInReview, number: &str, columns: usize) -> Vec<Row> {
    let (kind, kind_style) = if file.is_left_out { ("left out", WARNING) } else { kind(file) };
    let (removed, added) = text::changed_lines(file.hunks());
    let count = |style, sign, count: usize| {
        let text = if count == 0 { String::new() } else { format!("{sign}{count}") };
        styled(style, &format!("{text:>5}"))
    };
    let (kind, added, removed) =
        (styled(kind_style, &format!("{kind:8}")), count(ADDED, '+', added), count(REMOVED, '-', removed));
    let mut margin = format!("{} {kind} {added} {removed}  ", styled(DIM, number));
    let indent = anstream::adapter::strip_str(&margin).to_string().len();
    let room = columns.saturating_sub(indent).max(10);

    let name_style = if file.is_left_out { DIM.strikethrough() } else { Style::new() };
    let mut rows = paragraph(name_style, &names(file), room);
    if !file.is_left_out {
        rows.extend(remarks(file).iter().flat_map(|remark| remark.summary(room)));
    }
    if !file.comment().is_empty() {
        rows.extend(paragraph(INFO, &format!("Your comment: {}", file.comment()), room));
    }
    for row in &mut rows {
        row.text.insert_str(0, &std::mem::replace(&mut margin, " ".repeat(indent)));
    }
    rows
}
