//! What is to be written: for each path, what it holds now and what it is to hold.

use std::borrow::Cow;
use std::path::Path;

use super::{Stored, WriteError};
use crate::change::{Attributes, FolderChange, Kind, Mode};
use crate::guard::CheckedPath;

#[derive(Default)]
pub struct Plan<'a> {
    /// No two have the same path.
    pub steps: Vec<Step<'a>>,
    /// Every folder to make, those above new files included, and those to remove.
    pub folders: &'a [FolderChange],
    /// The write fails if one of these folders can't be removed. Any other folder that can't be removed stays.
    pub must_go: Vec<&'a Path>,
    /// Each of `folders` is one of these paths, or lies on the way to one.
    pub handles: Vec<&'a CheckedPath>,
}

/// `None` stands for nothing at that path.
pub struct Step<'a> {
    pub path: &'a CheckedPath,
    /// From `temporary_name`.
    pub temporary: String,
    pub before: Option<&'a Stored>,
    pub after: Option<NewFile<'a>>,
}

pub struct NewFile<'a> {
    pub kind: Kind,
    pub bytes: Cow<'a, [u8]>,
    pub mode: Mode,
    /// `None` for those of `source`, or else what the system gives.
    pub attributes: Option<&'a Attributes>,
    /// The file that it is a new version of, at this path or another.
    pub source: Option<(&'a CheckedPath, &'a Stored)>,
    /// If it only adds to the end of the file, or only takes from it, that is done in place.
    pub is_at_tail: bool,
}

/// The name of the path at fault, and what went wrong.
pub type Failure = (String, WriteError);

pub(super) enum Method<'a> {
    Remove,
    /// A temporary file is renamed to the path.
    Replace(&'a NewFile<'a>),
    /// A hard link to this source is renamed to the path, so it stays the same file.
    Move(&'a CheckedPath, &'a NewFile<'a>),
    /// The file itself is changed, from this to that.
    InPlace(&'a Stored, &'a NewFile<'a>),
}

/// Named after the review and the path's place in it, so that it can be found after a kill.
pub fn temporary_name(id: &str, position: usize) -> String {
    if position == 0 { format!(".writegate-{id}.tmp") } else { format!(".writegate-{id}-{position}.tmp") }
}

impl NewFile<'_> {
    /// What is to be appended, if this is an append.
    pub(super) fn tail_after(&self, before: &Stored) -> Option<&[u8]> {
        self.bytes.strip_prefix(&before.bytes[..]).filter(|tail| self.is_at_tail && !tail.is_empty())
    }
}

impl Step<'_> {
    pub(super) fn method(&self) -> Method<'_> {
        let Some(after) = &self.after else { return Method::Remove };
        let Some((path, source)) =
            after.source.filter(|(_, source)| source.kind == Kind::File && after.kind == Kind::File)
        else {
            return Method::Replace(after);
        };
        let has_same_bytes = source.bytes == *after.bytes;
        if path.target().real != self.path.target().real {
            let only_moves = has_same_bytes && source.mode == after.mode;
            return if only_moves { Method::Move(path, after) } else { Method::Replace(after) };
        }
        let is_tail =
            after.is_at_tail && (after.bytes.starts_with(&source.bytes) || source.bytes.starts_with(&after.bytes));
        let is_mode_alone = has_same_bytes && source.mode != after.mode;
        let must_stay = source.is_hard_linked || source.is_another_users || source.is_mount_point;
        if is_mode_alone || is_tail || must_stay { Method::InPlace(source, after) } else { Method::Replace(after) }
    }

    pub(super) fn failure(&self, error: WriteError) -> Failure {
        (self.path.target().name.clone(), error)
    }

    /// What the path holds, unless that is a folder, which goes before the step is taken.
    pub(super) fn old_file(&self) -> Option<&Stored> {
        self.before.filter(|before| before.kind != Kind::Folder)
    }
}
