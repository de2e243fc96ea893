//! Reads the JSON that an agent sends to a hook, in bounded memory whatever its size.

use std::io::{self, BufRead, Read};

use serde_json::Value;
use writegate_core::config::SMALL_MESSAGE;

/// In input that is over the limit, a longer string is cut. A path or an id is shorter.
const MAX_STRING_BYTES: usize = 4096;

pub struct Input {
    /// Always an object.
    pub value: Value,
    /// Why it is not just what was sent. That must stop a write, but no hook that has no use for the lost text.
    pub damage: Option<Damage>,
}

#[derive(Clone, Copy)]
pub enum Damage {
    /// JavaScript may send half of a surrogate pair.
    NotUnicode,
    TooLarge {
        limit: u64,
    },
}

impl Input {
    /// `limit` is asked only about large input.
    pub fn read(mut source: impl BufRead, limit: impl FnOnce() -> u64) -> io::Result<Self> {
        let mut bytes = Vec::new();
        source.by_ref().take(SMALL_MESSAGE).read_to_end(&mut bytes)?;
        if !source.fill_buf()?.is_empty() {
            let limit = limit();
            source.by_ref().take(limit.saturating_sub(SMALL_MESSAGE)).read_to_end(&mut bytes)?;
            if !source.fill_buf()?.is_empty() {
                let outline = outline(bytes.chain(source))?;
                return Ok(Self { damage: Some(Damage::TooLarge { limit }), ..Self::parse(&outline) });
            }
        }
        Ok(Self::parse(&bytes))
    }

    fn parse(bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        if let Ok(object) = serde_json::from_slice(bytes) {
            return Self { value: Value::Object(object), damage: None };
        }
        let repaired = String::from_utf8_lossy(bytes).replace("\\ud", "\\u0").replace("\\uD", "\\u0");
        let value = Value::Object(serde_json::from_str(&repaired).unwrap_or_default());
        Self { value, damage: Some(Damage::NotUnicode) }
    }
}

/// The JSON with its long strings cut and its arrays emptied. That still says which event and tool it is about.
fn outline(mut source: impl BufRead) -> io::Result<Vec<u8>> {
    let (mut outline, mut open_arrays) = (Vec::new(), 0_usize);
    while let Some(byte) = next_byte(&mut source)? {
        let piece = if byte == b'"' { start_of_string(&mut source)? } else { vec![byte] };
        open_arrays = open_arrays.saturating_sub(usize::from(byte == b']'));
        if open_arrays == 0 && (outline.len() as u64) < SMALL_MESSAGE {
            outline.extend(piece);
        }
        open_arrays += usize::from(byte == b'[');
    }
    Ok(outline)
}

/// Reads on from a string's opening quote to its end, and gives its start, in quotes.
fn start_of_string(source: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut kept = vec![b'"'];
    loop {
        let buffer = source.fill_buf()?;
        let plain = memchr::memchr2(b'"', b'\\', buffer).unwrap_or(buffer.len());
        kept.extend(&buffer[..plain.min(MAX_STRING_BYTES.saturating_sub(kept.len()))]);
        source.consume(plain);
        if plain > 0 {
            continue;
        }
        if next_byte(source)? != Some(b'\\') {
            break;
        }
        let escaped = next_byte(source)?;
        if kept.len() < MAX_STRING_BYTES {
            kept.extend([b'\\'].into_iter().chain(escaped));
        }
    }
    // The cut may have fallen inside an escape.
    if kept.len() >= MAX_STRING_BYTES {
        kept.truncate(memchr::memchr(b'\\', &kept).unwrap_or(kept.len()));
    }
    kept.push(b'"');
    Ok(kept)
}

fn next_byte(source: &mut impl BufRead) -> io::Result<Option<u8>> {
    source.bytes().next().transpose()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_outline_keeps_the_short_fields_on_both_sides_of_a_long_one() {
        let long = format!("first line\n{}", "\"é\u{1}\\]".repeat(MAX_STRING_BYTES));
        let sent = json!({"a": "C:\\x \"y\"", "b": {"long": long, "list": [[1], "]", {"c": 2}]}, "z": true});
        let read = outline(io::BufReader::with_capacity(7, sent.to_string().as_bytes())).unwrap();
        let expected = json!({"a": "C:\\x \"y\"", "b": {"long": "first line", "list": []}, "z": true});
        assert_eq!(Input::parse(&read).value, expected);
    }
}
