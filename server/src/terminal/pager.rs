//! Shows rows a page at a time, with a question under each page. Only the rows that were reached are ever laid out.

use std::iter::Peekable;
use std::time::Duration;

use super::console::Console;
use super::inbox::Stop;
use super::keys::Key;
use super::style::{NOTICE, Row, styled};
use super::waiting;

pub struct Pager<Rows: Iterator> {
    unread: Peekable<Rows>,
    reached: Vec<Row>,
    /// The row below the last one on the screen.
    bottom: usize,
    items: usize,
    /// What the items are: "lines" or "files".
    unit: &'static str,
}

impl<Rows: Iterator<Item = Row>> Pager<Rows> {
    pub fn new(rows: Rows, items: usize, unit: &'static str) -> Self {
        Self { unread: rows.peekable(), reached: Vec::new(), bottom: 0, items, unit }
    }

    /// Shows the first page, once no key has come for `quiet`.
    pub fn open(&mut self, console: &mut Console, quiet: Duration, question: &str) -> Result<(), Stop> {
        let page = self.forward(page_size(console, question));
        console.wait_for_quiet(quiet)?;
        console.print(&format!("\n{page}"));
        Ok(())
    }

    /// Turns pages until some other key is pressed. Turning past the end returns `PageDown`, and past the start `PageUp`.
    pub fn ask(&mut self, console: &mut Console, question: &str) -> Result<Key, Stop> {
        loop {
            let has_more = self.bottom < self.reached.len() || self.unread.peek().is_some();
            let progress = if has_more { self.progress() } else { String::new() };
            let columns = console.screen.columns();
            let key = console.ask(|inbox| format!("{progress}{}{question}", waiting::status_lines(inbox, columns)))?;
            let page = page_size(console, question);
            let has_earlier = self.bottom > page;
            match key {
                Key::Char(' ') | Key::PageDown if has_more => console.print(&self.forward(page)),
                Key::Enter | Key::Down if has_more => console.print(&self.forward(1)),
                Key::Char('b') | Key::PageUp if has_earlier => console.print(&self.back(page, page)),
                Key::Up if has_earlier => console.print(&self.back(1, page)),
                Key::Char(' ') | Key::Enter => return Ok(Key::PageDown),
                Key::Char('b') => return Ok(Key::PageUp),
                Key::Char('l') => waiting::print_list(console),
                Key::Char('v') => waiting::revoke_grants(console),
                key => return Ok(key),
            }
        }
    }

    fn forward(&mut self, count: usize) -> String {
        let top = self.bottom;
        let missing = (top + count).saturating_sub(self.reached.len());
        self.reached.extend(self.unread.by_ref().take(missing));
        self.bottom = self.reached.len().min(top + count);
        self.text_from(top)
    }

    /// A transcript can't scroll down, so a whole page is printed again.
    fn back(&mut self, count: usize, page: usize) -> String {
        self.bottom = (self.bottom - count).max(page);
        format!("\n{}", self.text_from(self.bottom - page))
    }

    fn text_from(&self, top: usize) -> String {
        let rows: Vec<_> = self.reached[top..self.bottom].iter().map(|row| row.text.as_str()).collect();
        rows.join("\n")
    }

    fn progress(&self) -> String {
        let shown = self.reached[..self.bottom].iter().filter(|row| row.ends_item).count();
        styled(NOTICE, &format!(" {shown} of {} {} shown. Space shows more. ", self.items, self.unit)) + "\n"
    }
}

/// Leaves room for the question, the lines above it, and one line of what came before.
pub fn page_size(console: &Console, question: &str) -> usize {
    const WIDEST_PROGRESS: usize = 50;
    let (columns, rows) = console.screen.size();
    let prompt = waiting::status_lines(&console.inbox, columns) + question;
    rows.saturating_sub(console.screen.height(&prompt) + WIDEST_PROGRESS.div_ceil(columns) + 1).max(1)
}
