//! Asking the person, such that only a key pressed in answer to a prompt counts.

use std::collections::HashMap;
use std::io;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::device::Device;
use super::editor::EditorFile;
use super::inbox::{Event, Inbox, Stop, Wake};
use super::keys::{Burst, Key};
use super::screen::Screen;
use super::style::{BOLD, DIM, NOTICE, styled};

/// Longer than the usual wait before a held key repeats, which is at most X11's 660 ms.
pub const KEY_REPEAT: Duration = Duration::from_millis(700);
/// Longer than the gaps within a paste.
pub const PASTE_GAP: Duration = Duration::from_millis(100);
/// Longer than the gaps between the letters of a word that is being typed.
pub const WORD_GAP: Duration = Duration::from_millis(250);

pub struct Console {
    pub screen: Screen,
    pub inbox: Inbox,
    /// What the person's editor has worked on in the review on show, by the file's id.
    pub editor_files: HashMap<String, EditorFile>,
    /// Asks the reading thread for one burst. It reads only when asked, so that it never takes an editor's keys.
    read_requests: Option<Sender<()>>,
    is_reading: bool,
    is_taken: bool,
    last_key: Option<Instant>,
    /// Keys from before this were not meant for what is on show.
    shown_at: Instant,
}

impl Console {
    pub fn open(inbox: Inbox) -> io::Result<Self> {
        Ok(Self {
            screen: Screen::new(Device::open()?),
            inbox,
            editor_files: HashMap::new(),
            read_requests: None,
            is_reading: false,
            is_taken: false,
            last_key: None,
            shown_at: Instant::now(),
        })
    }

    /// Starts to take keys one by one.
    pub fn take(&mut self) -> io::Result<()> {
        if self.read_requests.is_none() {
            self.screen.device.watch_signals(self.inbox.sender.clone())?;
            self.read_requests = Some(self.start_reader()?);
        }
        if !self.is_taken {
            self.screen.device.enter_raw_mode()?;
            self.is_taken = true;
            // The query for the palette swallows keys, and one that is held must still be noticed.
            if self.screen.device.has_input() {
                self.last_key = Some(Instant::now());
            }
            self.screen.palette();
            self.screen.mark_pastes(true);
        }
        Ok(())
    }

    /// Leaves the terminal as it was found.
    pub fn release(&mut self) {
        if std::mem::take(&mut self.is_taken) {
            self.screen.set_prompt(String::new());
            self.screen.set_title(None);
            self.screen.mark_pastes(false);
            self.screen.device.leave_raw_mode();
        }
    }

    /// Takes the terminal back from a program whose last keys, such as the y of "Save?", may still be coming.
    pub fn take_back(&mut self) -> Result<(), Stop> {
        self.take().map_err(|_| Stop::Closed)?;
        self.last_key = Some(Instant::now());
        self.wait_for_quiet(KEY_REPEAT)
    }

    fn start_reader(&self) -> io::Result<Sender<()>> {
        let (mut read_keys, events) = (self.screen.device.key_reader()?, self.inbox.sender.clone());
        let (requests, requested) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            for () in requested {
                let event = read_keys().map_or(Event::Closed, |keys| Event::Keys(Burst { keys, at: Instant::now() }));
                let _ = events.send(event);
            }
        })?;
        Ok(requests)
    }

    pub fn print(&mut self, lines: &str) {
        self.screen.print(lines);
    }

    /// Waits for anything to happen, keys included.
    pub fn wait(&mut self, deadline: Option<Instant>) -> Result<Wake, Stop> {
        if self.is_taken {
            self.screen.set_title(self.inbox.title());
            if std::mem::take(&mut self.inbox.is_bell_due) {
                self.screen.ring_bell();
            }
        }
        // A diff that could not be shown must not be decided.
        self.inbox.is_closed |= self.screen.has_failed;
        self.inbox.check()?;
        if let Some(requests) = self.read_requests.as_ref().filter(|_| self.is_taken && !self.is_reading) {
            self.is_reading = requests.send(()).is_ok();
        }
        let wake = self.inbox.wait(deadline);
        if let Wake::Keys(burst) = &wake {
            self.is_reading = false;
            // Windows also reports the release of the Enter that started this process.
            if !burst.keys.is_empty() {
                self.last_key = Some(burst.at);
            }
        }
        self.inbox.check().map(|()| wake)
    }

    /// The time at which no key will have come for `quiet`, unless another does.
    pub fn quiet_at(&self, quiet: Duration) -> Instant {
        self.last_key.map_or_else(Instant::now, |last_key| last_key + quiet)
    }

    /// Drops keys until none has come for `quiet`. What is shown next therefore needs no grace period: the first
    /// key after it counts.
    pub fn wait_for_quiet(&mut self, quiet: Duration) -> Result<(), Stop> {
        self.screen.set_prompt(String::new());
        loop {
            let had_input = self.screen.device.has_input();
            let deadline = if had_input { Instant::now() + PASTE_GAP } else { self.quiet_at(quiet) };
            match self.wait(Some(deadline))? {
                Wake::TimedOut if !had_input && !self.screen.device.has_input() => break,
                Wake::Keys(burst) if quiet >= KEY_REPEAT && !burst.keys.is_empty() => self.explain_ignored_keys(),
                _ => {}
            }
        }
        self.shown_at = Instant::now();
        Ok(())
    }

    pub fn explain_ignored_keys(&mut self) {
        let why = " Pause for a second to go on. Until then keys are ignored, so that none decides unseen. ";
        self.screen.set_prompt(styled(NOTICE, why));
    }

    /// Shows the prompt, and keeps it up to date, until a key is pressed.
    pub fn ask(&mut self, prompt: impl Fn(&Inbox) -> String) -> Result<Key, Stop> {
        loop {
            self.screen.set_prompt(prompt(&self.inbox));
            let Wake::Keys(burst) = self.wait(None)? else { continue };
            if burst.at < self.shown_at || burst.keys.is_empty() {
                continue;
            }
            if let Some(key) = burst.pressed() {
                return Ok(key);
            }
            self.wait_for_quiet(PASTE_GAP)?;
            self.print(&styled(DIM, "Pasted text decides nothing. Press one key."));
        }
    }

    /// Whether the key just pressed goes on into a word, such as "yarn" typed in the wrong window. If so, the rest
    /// of that is dropped. Another answer, or q, is no sign of a word.
    pub fn is_typing_on(&mut self) -> Result<bool, Stop> {
        let mut deadline = self.quiet_at(WORD_GAP);
        let is_of_a_word = |key: &Key| matches!(key, Key::Char(c) if c.is_alphabetic() && !"ynqYNQ".contains(*c));
        loop {
            match self.wait(Some(deadline)) {
                Ok(Wake::Keys(burst)) if burst.keys.iter().any(is_of_a_word) => break,
                Ok(Wake::TimedOut) if self.screen.device.has_input() => deadline = Instant::now() + PASTE_GAP,
                // The key counts even if the terminal is closed right after it.
                Ok(Wake::TimedOut) | Err(_) => return Ok(false),
                Ok(_) => {}
            }
        }
        self.wait_for_quiet(KEY_REPEAT)?;
        self.print(&styled(DIM, "A typed word decides nothing. Press one key."));
        Ok(true)
    }

    /// Asks before a step that reaches beyond what is on show. Any key but y is a no.
    pub fn confirm(&mut self, question: &str) -> Result<bool, Stop> {
        let key = self.ask(|_| styled(BOLD, &format!("{question} [y/n] ")))?;
        if key == Key::Char('y') {
            return Ok(!self.is_typing_on()?);
        }
        // The keys may be a word that was meant for another window.
        self.wait_for_quiet(KEY_REPEAT)?;
        Ok(false)
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.release();
    }
}
