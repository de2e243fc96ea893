//! Printing, prompting and reading keys, such that only a key pressed in answer to a prompt counts.

use std::io::{self, Write};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anstream::adapter::strip_str;
use anstream::{AutoStream, ColorChoice};
use unicode_width::UnicodeWidthStr;

use super::device::Device;
use super::diff::Palette;
use super::inbox::{Event, Inbox, Stop, Wake};
use super::keys::{Burst, Key};
use super::style::{BOLD, DIM, styled};
use crate::text::printable;

/// Longer than the usual wait before a held key repeats, which is at most X11's 660 ms.
pub const KEY_REPEAT: Duration = Duration::from_millis(700);
/// Longer than the gaps within a paste.
const PASTE_GAP: Duration = Duration::from_millis(100);
/// A terminal that states no size wraps and scrolls by itself. These only bound one page's work.
const UNKNOWN_SIZE: (usize, usize) = (500, 500);

pub struct Console {
    pub device: Device,
    pub inbox: Inbox,
    /// Asks the reading thread for one burst. It reads only when asked, so that it never takes an editor's keys.
    read_requests: Option<Sender<()>>,
    is_reading: bool,
    is_taken: bool,
    last_key: Option<Instant>,
    /// Keys from before this were not meant for what is on show.
    shown_at: Instant,
    /// The prompt that the cursor is at the end of.
    prompt: String,
    palette: Option<Palette>,
}

impl Console {
    pub fn open() -> io::Result<Self> {
        Ok(Self {
            device: Device::open()?,
            inbox: Inbox::new(),
            read_requests: None,
            is_reading: false,
            is_taken: false,
            last_key: None,
            shown_at: Instant::now(),
            prompt: String::new(),
            palette: None,
        })
    }

    /// Starts to take keys one by one.
    pub fn take(&mut self) -> io::Result<()> {
        if self.read_requests.is_none() {
            self.device.watch_signals(self.inbox.sender())?;
            self.read_requests = Some(self.start_reader()?);
        }
        if !self.is_taken {
            self.device.enter_raw_mode()?;
            self.is_taken = true;
            self.last_key = self.device.has_input().then(Instant::now).or(self.last_key);
            self.palette();
            self.mark_pastes(true);
        }
        Ok(())
    }

    /// Leaves the terminal as it was found.
    pub fn release(&mut self) {
        if std::mem::take(&mut self.is_taken) {
            self.set_prompt(String::new());
            self.mark_pastes(false);
            self.device.leave_raw_mode();
        }
    }

    /// The first call asks the terminal, so it comes before any key is read.
    pub fn palette(&mut self) -> Palette {
        let has_colour = self.has_colour();
        *self.palette.get_or_insert_with(|| if has_colour { Palette::detect() } else { Palette::BASIC })
    }

    fn has_colour(&self) -> bool {
        self.device.understands_escapes() && AutoStream::choice(&self.device.output) != ColorChoice::Never
    }

    fn start_reader(&self) -> io::Result<Sender<()>> {
        let (mut read_keys, events) = (self.device.key_reader()?, self.inbox.sender());
        let (requests, requested) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            for () in requested {
                let event = read_keys().map_or(Event::Closed, |keys| Event::Keys(Burst { keys, at: Instant::now() }));
                let _ = events.send(event);
            }
        })?;
        Ok(requests)
    }

    fn mark_pastes(&mut self, is_on: bool) {
        if cfg!(unix) && self.device.understands_escapes() {
            self.send(if is_on { "\x1b[?2004h" } else { "\x1b[?2004l" });
        }
    }

    /// Columns and rows.
    pub fn size(&self) -> (usize, usize) {
        match self.device.size() {
            (0, _) | (_, 0) => UNKNOWN_SIZE,
            (columns, rows) => (columns.into(), rows.into()),
        }
    }

    /// The number of rows that styled text takes.
    pub fn height(&self, text: &str) -> usize {
        let columns = self.size().0;
        strip_str(text).to_string().split('\n').map(|line| line.width().div_ceil(columns).max(1)).sum()
    }

    /// Prints styled lines in place of the prompt.
    pub fn print(&mut self, lines: &str) {
        self.set_prompt(String::new());
        self.send_styled(&format!("{lines}\n"));
    }

    pub fn print_notices(&mut self) {
        for notice in std::mem::take(&mut self.inbox.notices) {
            self.print(&notice);
        }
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

    fn send_styled(&mut self, text: &str) {
        if self.has_colour() {
            self.send(text);
        } else {
            self.send(&strip_str(text).to_string());
        }
    }

    fn send(&mut self, text: &str) {
        // A diff that could not be shown must not be decided.
        if self.device.output.write_all(text.as_bytes()).is_err() {
            self.inbox.close();
        }
    }

    /// Waits for anything to happen, keys included.
    pub fn wait(&mut self, deadline: Option<Instant>) -> Result<Wake, Stop> {
        self.inbox.check()?;
        if let Some(requests) = self.read_requests.as_ref().filter(|_| self.is_taken && !self.is_reading) {
            self.is_reading = requests.send(()).is_ok();
        }
        let wake = self.inbox.wait(deadline);
        if let Wake::Keys(burst) = &wake {
            self.is_reading = false;
            // Windows also reports the release of the Enter that started this process.
            self.last_key = (!burst.keys.is_empty()).then_some(burst.at).or(self.last_key);
        }
        self.inbox.check().map(|()| wake)
    }

    /// Takes the terminal back from a program whose last keys, such as the y of "Save?", may still be coming.
    pub fn take_back(&mut self) -> Result<(), Stop> {
        self.take().map_err(|_| Stop::Closed)?;
        self.last_key = Some(Instant::now());
        self.wait_for_quiet(KEY_REPEAT)
    }

    /// The time at which no key will have come for `quiet`, unless another does.
    pub fn quiet_at(&self, quiet: Duration) -> Instant {
        self.last_key.map_or_else(Instant::now, |last_key| last_key + quiet)
    }

    /// Drops keys until none has come for `quiet`. What is shown next therefore needs no grace period: the first
    /// key after it counts.
    pub fn wait_for_quiet(&mut self, quiet: Duration) -> Result<(), Stop> {
        loop {
            let has_input = self.device.has_input();
            let deadline = if has_input { Instant::now() + PASTE_GAP } else { self.quiet_at(quiet) };
            if matches!(self.wait(Some(deadline))?, Wake::TimedOut) && !has_input && !self.device.has_input() {
                self.shown_at = Instant::now();
                return Ok(());
            }
        }
    }

    /// Shows the prompt, which may depend on the number of reviews that wait, until a key is pressed.
    pub fn ask(&mut self, prompt: impl Fn(usize) -> String) -> Result<Key, Stop> {
        loop {
            self.set_prompt(prompt(self.inbox.queue.len()));
            let Wake::Keys(burst) = self.wait(None)? else { continue };
            match burst.pressed() {
                _ if burst.at < self.shown_at || burst.keys.is_empty() => {}
                Some(key) => return Ok(key),
                None => {
                    self.wait_for_quiet(PASTE_GAP)?;
                    self.print(&styled(DIM, "Pasted text decides nothing. Press one key."));
                }
            }
        }
    }

    /// Lets the person edit `line` until Enter. Escape puts it back as it was.
    pub fn edit_line(&mut self, label: &str, line: &mut String) -> Result<(), Stop> {
        let original = line.clone();
        loop {
            self.set_prompt(format!("{} {}", styled(BOLD, label), printable(line)));
            let Wake::Keys(burst) = self.wait(None)? else { continue };
            let typed = burst.keys.iter().rposition(|&key| key != Key::Enter).map_or(0, |last| last + 1);
            for &key in &burst.keys[..typed] {
                match key {
                    Key::Char(c) | Key::Pasted(c) => line.push(c),
                    // More came with it, so it is part of a paste.
                    Key::Enter => line.push(' '),
                    Key::Backspace => drop(line.pop()),
                    Key::EraseWord => line.truncate(line.trim_end().rfind(' ').map_or(0, |space| space + 1)),
                    Key::EraseLine => line.clear(),
                    Key::Escape => {
                        *line = original;
                        return Ok(());
                    }
                    Key::Down | Key::PageDown | Key::Leave => {}
                }
            }
            if typed < burst.keys.len() {
                return self.wait_for_quiet(PASTE_GAP);
            }
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.release();
    }
}
