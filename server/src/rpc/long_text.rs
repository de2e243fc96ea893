//! Writes a whole file's text as a JSON string with a faster escaper than `serde_json`'s, which took a fifth of the
//! time from a request to its diff.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

/// The escaper reserves six times its input. For a whole file, that would be fresh pages from the system each time.
const PIECE_SIZE: usize = 8 << 10;

/// For `serialize_with`, in a message that goes through [`to_json`]. A formatter sees only bytes unescaped.
pub fn long_text<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(text.as_bytes())
}

pub fn to_json(message: impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut json = Vec::new();
    message.serialize(&mut serde_json::Serializer::with_formatter(&mut json, BytesAsText))?;
    Ok(json)
}

struct BytesAsText;

impl Formatter for BytesAsText {
    fn write_byte_array<W: ?Sized + Write>(&mut self, json: &mut W, text: &[u8]) -> io::Result<()> {
        let mut rest = str::from_utf8(text).map_err(io::Error::other)?;
        let mut quoted = Vec::new();
        json.write_all(b"\"")?;
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_SIZE));
            quoted.clear();
            json_escape_simd::escape_into(piece, &mut quoted);
            json.write_all(&quoted[1..quoted.len() - 1])?;
        }
        json.write_all(b"\"")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize)]
    struct Long<'a>(#[serde(serialize_with = "long_text")] &'a str);

    #[test]
    fn pieces_join_into_one_string() {
        for text in [String::new(), "😀\"\n\u{1}".repeat(PIECE_SIZE)] {
            assert_eq!(to_json(Long(&text)).unwrap(), serde_json::to_vec(&text).unwrap());
        }
    }
}
