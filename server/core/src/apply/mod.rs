//! The one place where files change: lock, check and merge every file, record, write.

mod abandoned;
mod agents_work;
mod commit;
mod ending;
mod folders;
pub mod handover;
mod locking;
mod merge;
mod paths;
mod progress;
mod put_back;
mod recheck;
mod reconcile;
mod recovery;
mod unrecorded;
mod user_edits;

pub use abandoned::recover;
pub use agents_work::is_same_text;
pub use commit::{Applied, Applier, Settled};
pub use ending::{end, warn_if_failed};
pub use merge::Merged;
pub(crate) use merge::carry_over;
pub use progress::files_hold;
pub(crate) use reconcile::{Clash, staleness};
pub(crate) use unrecorded::write_notes;
