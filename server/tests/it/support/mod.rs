//! What the tests share.

// Some of it serves tests that run on Linux only.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

mod agent;
mod editor;
mod pty;
mod sandbox;

use std::time::{Duration, Instant};

pub use agent::Agent;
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

/// Runs a property on the same cases every time.
#[track_caller]
pub fn check_property<S: proptest::strategy::Strategy>(cases: u32, inputs: S, property: impl Fn(S::Value)) {
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    };
    let holds = |input| {
        property(input);
        Ok(())
    };
    if let Err(failure) = TestRunner::new(config).run(&inputs, holds) {
        panic!("{failure}");
    }
}
