//! Unified diffs, from git, from `diff -u`, or written by a model that can't count lines.

mod file_header;
mod hunk_reader;
mod names;
mod parser;
mod placer;

pub(crate) use file_header::starts_here;
pub(crate) use hunk_reader::read_ranges;
pub use parser::parse;
pub use placer::apply;
