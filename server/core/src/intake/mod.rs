//! Makes a `ChangeSet` of a call or an undo. It reads files, and changes none.

mod assess;
mod concerns;
mod folders;
mod patch_paths;
mod steps;
mod stop;
mod tree;
mod undo;

pub(crate) use assess::assess_path;
pub use steps::Proposed;
pub(crate) use steps::from_proposal;
pub use stop::Stop;
pub(crate) use undo::from_standing;
