//! What is sent to the terminal: lines of the transcript, the prompt under them, the title and the bell.

use std::io::Write;

use anstream::adapter::strip_str;
use anstream::{AutoStream, ColorChoice};
use unicode_width::UnicodeWidthStr;

use super::device::Device;
use super::diff::Palette;
use super::style::shortened;

/// A terminal that states no size wraps and scrolls by itself. These only bound one page's work.
const UNKNOWN_SIZE: (usize, usize) = (500, 500);
const MAX_TITLE_COLUMNS: usize = 100;
const SAVE_TITLE: &str = "\x1b[22;2t";
/// It is cleared first, for a terminal that can't save one.
const RESTORE_TITLE: &str = "\x1b]2;\x1b\\\x1b[23;2t";

pub struct Screen {
    pub device: Device,
    /// Whether something could not be shown.
    pub has_failed: bool,
    /// The prompt that the cursor is at the end of.
    prompt: String,
    title: Option<String>,
    palette: Option<Palette>,
}

impl Screen {
    pub fn new(device: Device) -> Self {
        Self { device, has_failed: false, prompt: String::new(), title: None, palette: None }
    }

    /// Columns and rows.
    pub fn size(&self) -> (usize, usize) {
        match self.device.size() {
            (0, _) | (_, 0) => UNKNOWN_SIZE,
            (columns, rows) => (columns.into(), rows.into()),
        }
    }

    pub fn columns(&self) -> usize {
        self.size().0
    }

    /// The number of rows that styled text takes.
    pub fn height(&self, text: &str) -> usize {
        let columns = self.columns();
        strip_str(text).to_string().split('\n').map(|line| line.width().div_ceil(columns).max(1)).sum()
    }

    /// The first call asks the terminal, so it must come before any key is read.
    pub fn palette(&mut self) -> Palette {
        let has_colour = self.has_colour();
        *self.palette.get_or_insert_with(|| if has_colour { Palette::detect() } else { Palette::BASIC })
    }

    /// Prints styled lines in place of the prompt.
    pub fn print(&mut self, lines: &str) {
        self.set_prompt(String::new());
        self.send_styled(&format!("{lines}\n"));
    }

    pub fn set_prompt(&mut self, prompt: String) {
        let old = std::mem::replace(&mut self.prompt, prompt.clone());
        if let Some(added) = prompt.strip_prefix(&old) {
            return self.send_styled(added);
        }
        match self.height(&old) - 1 {
            _ if !self.device.understands_escapes() => self.send("\n"),
            0 => self.send("\r\x1b[0J"),
            above => self.send(&format!("\x1b[{above}F\x1b[0J")),
        }
        self.send_styled(&prompt);
    }

    /// `None` gives the terminal its own title back.
    pub fn set_title(&mut self, title: Option<String>) {
        if title == self.title || !self.device.understands_escapes() {
            return;
        }
        if self.title.is_none() {
            self.send(SAVE_TITLE);
        }
        match &title {
            Some(title) => self.send(&format!("\x1b]2;{}\x1b\\", shortened(title, MAX_TITLE_COLUMNS))),
            None => self.send(RESTORE_TITLE),
        }
        self.title = title;
    }

    pub fn ring_bell(&mut self) {
        self.send("\x07");
    }

    pub fn mark_pastes(&mut self, is_on: bool) {
        if cfg!(unix) && self.device.understands_escapes() {
            self.send(if is_on { "\x1b[?2004h" } else { "\x1b[?2004l" });
        }
    }

    fn has_colour(&self) -> bool {
        self.device.understands_escapes() && AutoStream::choice(&self.device.output) != ColorChoice::Never
    }

    fn send_styled(&mut self, text: &str) {
        if self.has_colour() {
            self.send(text);
        } else {
            self.send(&strip_str(text).to_string());
        }
    }

    fn send(&mut self, text: &str) {
        self.has_failed |= self.device.output.write_all(text.as_bytes()).is_err();
    }
}
