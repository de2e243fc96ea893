//! Bytes to text and back, exactly or not at all. No encoding is guessed.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// How a file stores its characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charset {
    pub encoding: &'static Encoding,
    pub has_bom: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    Binary,
    Malformed(&'static Encoding),
    /// The encoding has two spellings of a character, and writing the file back would swap them.
    NotReversible(&'static Encoding),
}

/// Decodes by the BOM, else the stated encoding, else UTF-8.
pub fn decode<'a>(bytes: &'a [u8], stated: Option<&'static Encoding>) -> Result<(Cow<'a, str>, Charset), DecodeError> {
    let (text, encoding, is_malformed) = stated.unwrap_or(UTF_8).decode(bytes);
    let charset = Charset { encoding, has_bom: Encoding::for_bom(bytes).is_some() };
    if memchr::memchr(0, text.as_bytes()).is_some() {
        Err(DecodeError::Binary)
    } else if is_malformed {
        Err(DecodeError::Malformed(encoding))
    } else if encoding != UTF_8 && charset.encode(&text).as_deref() != Ok(bytes) {
        Err(DecodeError::NotReversible(encoding))
    } else {
        Ok((text, charset))
    }
}

/// For display only.
pub fn decode_lossy<'a>(bytes: &'a [u8], stated: Option<&'static Encoding>) -> Cow<'a, str> {
    stated.unwrap_or(UTF_8).decode(bytes).0
}

impl Charset {
    /// Fails with the byte offset of the first character that the encoding lacks.
    pub fn encode(self, text: &str) -> Result<Cow<'_, [u8]>, usize> {
        let bom = if self.has_bom { "\u{feff}" } else { "" };
        let units = || bom.encode_utf16().chain(text.encode_utf16());
        if self.encoding == UTF_8 {
            Ok(if self.has_bom { [bom, text].concat().into_bytes().into() } else { text.as_bytes().into() })
        } else if self.encoding == UTF_16LE {
            Ok(units().flat_map(u16::to_le_bytes).collect())
        } else if self.encoding == UTF_16BE {
            Ok(units().flat_map(u16::to_be_bytes).collect())
        } else {
            // Reading it back also catches look-alikes, such as Shift_JIS storing a yen sign as a backslash.
            let bytes = self.encoding.encode(text).0;
            let read_back = self.encoding.decode_without_bom_handling(&bytes).0;
            let mut read_back = read_back.chars();
            match text.char_indices().find(|&(_, c)| read_back.next() != Some(c)) {
                Some((offset, _)) => Err(offset),
                None => Ok(bytes),
            }
        }
    }
}
