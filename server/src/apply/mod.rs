//! The one place where files change: lock, check and merge every file, record, write.

mod commit;
pub mod handover;
mod locking;
mod look;
mod paths;
mod reconcile;
mod recovery;

pub use commit::{Applied, Applier, Settled, end};
pub use reconcile::staleness;
pub use recovery::recover;
