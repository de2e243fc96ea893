//! One file's part of a patch, as a value.

use crate::text::{LineEnd, LineKind};

/// The change to one file's text.
#[derive(Debug)]
pub enum FilePatch {
    /// The whole text, whatever was there.
    Add(String),
    Codex(Vec<CodexHunk>),
    Unified(Vec<UnifiedHunk>, BlobIds),
}

/// The start of git's ids for a file's old and new content, from an `index` line. Models make them up, so only a match
/// says anything.
#[derive(Debug, Default)]
pub struct BlobIds {
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Debug, Default)]
pub struct CodexHunk {
    /// Lines that come before the hunk, in order, such as a class and then its method.
    pub anchors: Vec<String>,
    pub lines: Vec<HunkLine>,
    pub is_at_end: bool,
}

#[derive(Clone, Debug, Default)]
pub struct UnifiedHunk {
    /// The old side's first line, from 1. With no old lines, the line that the new ones follow.
    pub line_hint: Option<usize>,
    /// What follows the second `@@`: usually the line that opens the enclosing function.
    pub heading: String,
    pub lines: Vec<HunkLine>,
    /// What follows, up to a line such as `- item`. That is a list in prose, unless the file has these lines there.
    pub doubtful: Vec<HunkLine>,
    /// Codex's form can mark a numbered hunk as the end of the file.
    pub is_at_end: bool,
}

#[derive(Clone, Debug)]
pub struct HunkLine {
    pub kind: LineKind,
    pub text: Box<str>,
    pub end: Option<LineEnd>,
}

impl FilePatch {
    /// Whether it can make a file from nothing. `diff -N` marks a new file only by a hunk at line 0.
    pub(crate) fn can_create(&self) -> bool {
        match self {
            Self::Add(_) => true,
            Self::Codex(_) => false,
            Self::Unified(hunks, _) => {
                matches!(&hunks[..], [hunk] if hunk.line_hint == Some(0) && old_side(&hunk.lines).is_empty())
            }
        }
    }
}

impl HunkLine {
    /// Reads a line that starts with a space, `-` or `+`. An empty line is context that has lost its space.
    pub fn read(text: &str, end: Option<LineEnd>) -> Option<Self> {
        let kind = match text.as_bytes().first() {
            None | Some(b' ') => LineKind::Context,
            Some(b'-') => LineKind::Removed,
            Some(b'+') => LineKind::Added,
            Some(_) => return None,
        };
        Some(Self { kind, text: text.get(1..).unwrap_or_default().into(), end })
    }

    pub fn is_old(&self) -> bool {
        self.kind != LineKind::Added
    }

    pub fn is_new(&self) -> bool {
        self.kind != LineKind::Removed
    }
}

/// The lines that the file must have.
pub fn old_side(lines: &[HunkLine]) -> Vec<&str> {
    lines.iter().filter(|line| line.is_old()).map(|line| &*line.text).collect()
}

/// The lines that it has afterwards.
pub fn new_side(lines: &[HunkLine]) -> Vec<&str> {
    lines.iter().filter(|line| line.is_new()).map(|line| &*line.text).collect()
}
