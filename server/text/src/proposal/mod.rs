//! What a valid call asks for.

pub mod patch;

use patch::FilePatch;

use crate::notebook::CellEdit;
use crate::text::Encoding;

/// A call with good parameters.
#[derive(Debug)]
pub enum Request {
    Propose(Proposal),
    Await { review_id: String },
}

#[derive(Debug)]
pub struct Proposal {
    pub tool: String,
    /// One short line on why.
    pub summary: Option<String>,
    pub kind: ProposalKind,
    /// In order, and never empty.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProposalKind {
    OneFile,
    ChangeFiles,
    CodexPatch,
    UnifiedPatch {
        /// It has a `diff --git` line, so its paths start at the top of the checkout.
        is_from_git: bool,
        /// Both names of a file start with `a/`, or both with `b/`, which may be a folder or a prefix.
        has_doubtful_prefix: bool,
    },
}

/// What happens to one path.
#[derive(Debug, Default)]
pub struct Step {
    /// As the caller spelled it.
    pub path: String,
    pub encoding: Option<Encoding>,
    /// The new text, if it changes. With `delete`, a patch that must leave the file empty.
    pub intent: Option<Intent>,
    pub delete: bool,
    pub move_to: Option<String>,
    /// The file that `path` starts as a copy of.
    pub copy_from: Option<String>,
    pub executable: Option<bool>,
    /// Nothing may be at `path` yet.
    pub must_be_new: bool,
    /// It is a symbolic link, and the text is its target.
    pub is_link: bool,
}

#[derive(Debug)]
pub enum Intent {
    /// The whole text, from `write_to_file` or `change_files`. It is cleaned up unless it is `verbatim`.
    Write {
        content: String,
        line_count: Option<usize>,
        model: Option<String>,
        verbatim: bool,
    },
    /// The whole text, from `file_write`.
    Overwrite {
        content: String,
        confirm: bool,
    },
    Append {
        content: String,
    },
    Edit(Vec<Edit>),
    Patch(FilePatch),
    /// A change to one cell of a notebook.
    Cell(CellEdit),
}

#[derive(Debug)]
pub struct Edit {
    pub old: String,
    pub new: String,
    pub replace_all: bool,
}
