//! LSP positions, in whichever unit the editor counts.

use ropey::Rope;
use tower_lsp::lsp_types::{ClientCapabilities, Position, Range, TextEdit};
use writegate_text::text::Hunk;

#[derive(Clone, Copy, Debug, strum::Display, strum::EnumString)]
pub enum Units {
    #[strum(serialize = "utf-8")]
    Utf8,
    #[strum(serialize = "utf-16")]
    Utf16,
    #[strum(serialize = "utf-32")]
    Utf32,
}

impl Units {
    /// The editor's first choice, or LSP's default.
    pub fn negotiate(capabilities: &ClientCapabilities) -> Self {
        let mut offered = capabilities.general.iter().flat_map(|general| general.position_encodings.iter().flatten());
        offered.find_map(|kind| kind.as_str().parse().ok()).unwrap_or(Self::Utf16)
    }

    /// As LSP says, a position past the end of a line, or of the text, stands for that end.
    pub fn char_index(self, rope: &Rope, position: Position) -> usize {
        let Some(line) = rope.get_line(position.line as usize) else { return rope.len_chars() };
        let line_end = line.chars_at(line.len_chars()).reversed().take_while(|c| matches!(c, '\n' | '\r')).count();
        let (line, column) = (line.slice(..line.len_chars() - line_end), position.character as usize);
        rope.line_to_char(position.line as usize)
            + match self {
                Self::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
                Self::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
                Self::Utf32 => column.min(line.len_chars()),
            }
    }

    /// The edits that turn `old` into `new`, given their diff.
    pub fn edits(self, old: &str, new: &str, hunks: &[Hunk]) -> Vec<TextEdit> {
        let position = |line: usize, byte: usize| match old[..byte].rsplit('\n').next() {
            // Only the last line can lack its line end, and then there is no next line to point at.
            Some(last) if !last.is_empty() => Position::new(line as u32 - 1, self.length(last) as u32),
            _ => Position::new(line as u32, 0),
        };
        let edit = |Hunk { old, new: replacement }: &Hunk| {
            let range = Range::new(position(old.lines.start, old.bytes.start), position(old.lines.end, old.bytes.end));
            TextEdit::new(range, new[replacement.bytes.clone()].to_owned())
        };
        hunks.iter().map(edit).collect()
    }

    fn length(self, text: &str) -> usize {
        match self {
            Self::Utf8 => text.len(),
            Self::Utf16 => text.encode_utf16().count(),
            Self::Utf32 => text.chars().count(),
        }
    }
}
