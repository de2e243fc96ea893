//! What the tests share.

#![allow(dead_code, unused_imports)]

mod editor;
mod pty;
mod sandbox;

use std::time::{Duration, Instant};

pub use editor::{Editor, Shown, accept, accept_edited, client_capabilities, reject, write_params};
pub use pty::Pty;
pub use sandbox::{BINARY, Running, Sandbox, Tree};

/// Long enough for a loaded machine. A passing test never waits this long.
pub const DEADLINE: Duration = Duration::from_secs(90);

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < DEADLINE, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
