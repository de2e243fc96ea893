//! writegate's pure parts: encodings, diff, merge, patches, edits, notebooks, clean-ups and warnings. It does no I/O.

pub mod content;
pub mod notebook;
pub mod outcome;
pub mod patch;
mod proposal;
pub mod text;
pub mod tools;
pub mod weave;
