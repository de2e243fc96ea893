//! A terminal's input bytes as keys. No part of an escape sequence is taken for a letter.

use anstyle_parse::{Params, Parser, Perform};

use crate::terminal::keys::Key;

#[derive(Default)]
pub struct Decoder {
    parser: Parser,
    collector: Collector,
}

impl Decoder {
    pub fn decode(&mut self, bytes: &[u8]) -> Vec<Key> {
        if bytes.iter().all(|&byte| byte == 0x1b) && !self.collector.is_pasting {
            return vec![Key::Escape];
        }
        for &byte in bytes {
            self.parser.advance(&mut self.collector, byte);
        }
        // A sequence that never ends, such as Alt-], must not swallow the keys that follow it.
        if !self.collector.is_pasting && bytes.last().is_some_and(u8::is_ascii) {
            self.parser = Parser::default();
            self.collector.is_function_key = false;
        }
        std::mem::take(&mut self.collector.keys)
    }
}

/// The arrow key whose sequence ends with this letter.
fn arrow(letter: u8) -> Option<Key> {
    match letter {
        b'A' => Some(Key::Up),
        b'B' => Some(Key::Down),
        _ => None,
    }
}

#[derive(Default)]
struct Collector {
    keys: Vec<Key>,
    is_pasting: bool,
    /// After `ESC O`, whose next letter names a key.
    is_function_key: bool,
}

impl Perform for Collector {
    fn print(&mut self, c: char) {
        if std::mem::take(&mut self.is_function_key) {
            self.keys.extend(u8::try_from(c).ok().and_then(arrow));
        } else if c.is_ascii_control() {
            self.execute(c as u8);
        } else {
            self.keys.push(if self.is_pasting { Key::Pasted(c) } else { Key::Char(c) });
        }
    }

    fn execute(&mut self, code: u8) {
        match Key::from_control(code) {
            key if !self.is_pasting || key == Some(Key::Leave) => self.keys.extend(key),
            _ => self.keys.push(Key::Pasted(' ')),
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _intermediates: &[u8], _ignore: bool, action: u8) {
        match (params.iter().next(), action) {
            (Some([200]), b'~') => self.is_pasting = true,
            (Some([201]), b'~') => self.is_pasting = false,
            (Some([5]), b'~') => self.keys.push(Key::PageUp),
            (Some([6]), b'~') => self.keys.push(Key::PageDown),
            _ => self.keys.extend(arrow(action)),
        }
    }

    fn esc_dispatch(&mut self, _intermediates: &[u8], _ignore: bool, byte: u8) {
        self.is_function_key = byte == b'O';
    }
}
