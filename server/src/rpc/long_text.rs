//! Writes a whole file's text as a JSON string. `serde_json` looks at each byte in turn, which took a fifth of the
//! time from a request to its diff.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

/// For `serialize_with`, in a message that goes through [`to_json`]. A formatter sees only bytes unescaped.
pub fn long_text<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(text.as_bytes())
}

pub fn to_json(message: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut json = Vec::new();
    message.serialize(&mut serde_json::Serializer::with_formatter(&mut json, BytesAsText))?;
    Ok(json)
}

struct BytesAsText;

impl Formatter for BytesAsText {
    fn write_byte_array<W: ?Sized + Write>(&mut self, json: &mut W, mut text: &[u8]) -> io::Result<()> {
        json.write_all(b"\"")?;
        while let Some(at) = first_to_escape(text) {
            json.write_all(&text[..at])?;
            match text[at] {
                b'\n' => json.write_all(br"\n")?,
                b'\t' => json.write_all(br"\t")?,
                byte @ (b'"' | b'\\') => json.write_all(&[b'\\', byte])?,
                control => write!(json, "\\u{control:04x}")?,
            }
            text = &text[at + 1..];
        }
        json.write_all(text)?;
        json.write_all(b"\"")
    }
}

/// A control character, a quote or a backslash. It tests eight bytes at a time.
fn first_to_escape(text: &[u8]) -> Option<usize> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    // Sets the top bit of the first byte that is under the limit, and of none before it.
    let under = |word: u64, limit: u64| word.wrapping_sub(EACH * limit) & !word & (EACH << 7);
    let (words, rest) = text.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let equal = |byte: u8| under(word ^ (EACH * u64::from(byte)), 1);
        let found = under(word, 0x20) | equal(b'"') | equal(b'\\');
        if found != 0 {
            return Some(index * 8 + found.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|byte| matches!(byte, ..0x20 | b'"' | b'\\')).map(|at| words.len() * 8 + at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize)]
    struct Message(#[serde(serialize_with = "long_text")] String);

    #[test]
    fn any_text_reads_back_as_it_was() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<_> = ('\0'..='\u{ff}').chain(['😀', '\u{2028}']).collect();
        for _ in 0..5000 {
            let text: String = (0..random.usize(..40)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            assert_eq!(serde_json::from_slice::<String>(&to_json(&Message(text.clone())).unwrap()).unwrap(), text);
        }
    }
}
