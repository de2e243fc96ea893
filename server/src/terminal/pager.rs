//! Shows rows a page at a time, with a question under each page. Only the rows on show are ever laid out.

use std::iter::Peekable;
use std::time::Duration;

use super::console::Console;
use super::inbox::Stop;
use super::keys::Key;
use super::style::{DIM, NOTICE, Row, styled};

pub struct Pager<Rows: Iterator> {
    rows: Peekable<Rows>,
    lines: usize,
    lines_shown: usize,
}

impl<Rows: Iterator<Item = Row>> Pager<Rows> {
    /// `rows` hold a diff of so many `lines`.
    pub fn new(rows: Rows, lines: usize) -> Self {
        Self { rows: rows.peekable(), lines, lines_shown: 0 }
    }

    /// Shows the first page, once no key has come for `quiet`.
    pub fn open(&mut self, console: &mut Console, quiet: Duration, question: &str) -> Result<(), Stop> {
        let page = self.take(page_size(console, question));
        console.wait_for_quiet(quiet)?;
        console.print(&format!("\n{page}"));
        Ok(())
    }

    /// Turns pages until some other key is pressed. The question may depend on the number of reviews that wait.
    pub fn ask(&mut self, console: &mut Console, question: impl Fn(usize) -> String) -> Result<Key, Stop> {
        loop {
            let has_more = self.rows.peek().is_some();
            let count = match console.ask(|waiting| self.status(has_more, waiting) + &question(waiting))? {
                Key::Char(' ') | Key::PageDown => page_size(console, &question(console.inbox.queue.len())),
                Key::Enter | Key::Down => 1,
                key => return Ok(key),
            };
            if has_more {
                console.print(&self.take(count));
            }
        }
    }

    fn take(&mut self, count: usize) -> String {
        let rows = self.rows.by_ref().take(count).inspect(|row| self.lines_shown += usize::from(row.ends_item));
        rows.map(|row| row.text).collect::<Vec<_>>().join("\n")
    }

    fn status(&self, has_more: bool, waiting: usize) -> String {
        let (shown, lines) = (self.lines_shown, self.lines);
        let more = has_more.then(|| styled(NOTICE, &format!(" {shown} of {lines} lines shown. Space shows more. ")));
        let queue = (waiting > 0).then(|| styled(DIM, &format!("{waiting} more waiting (l lists them)")));
        let status = [more, queue].into_iter().flatten().collect::<Vec<_>>().join(" ");
        if status.is_empty() { status } else { status + "\n" }
    }
}

/// Leaves room for the question, its status line, and one line of what came before.
fn page_size(console: &Console, question: &str) -> usize {
    const WIDEST_STATUS: usize = 80;
    let (columns, rows) = console.size();
    rows.saturating_sub(console.height(question) + WIDEST_STATUS.div_ceil(columns) + 1).max(1)
}
