//! Warns of damage that a change does, whichever tool made it.

mod escaped;
mod hidden;
mod loss;
mod markers;
mod masks;
mod messages;
mod notices;
mod omission;
mod syntax;

use std::thread;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
pub(crate) use loss::truncation;

use super::evidence::change::Change;
use crate::outcome::{Warning, WarningCode};
use crate::text::Hunk;

const SIZE_WORTH_A_THREAD: usize = 1 << 20;

/// The warnings that any change can earn. `old` is empty for a new file, and `hunks` is `text::diff(old, new)`.
pub fn warnings(name: &str, old: &str, new: &str, hunks: &[Hunk]) -> Vec<Warning> {
    let change = Change::new(name, old, new, hunks);
    let omissions = || omission::find(&change, &notices::lines(&change));
    side_by_side(change.added_size(), omissions, || all_but_omissions(&change)).into_iter().flatten().collect()
}

/// The results of two jobs, which take a thread each if they have this many bytes to read.
fn side_by_side<T: Send>(size: usize, first: impl FnOnce() -> T, second: impl Fn() -> T + Sync) -> [T; 2] {
    thread::scope(|scope| {
        // If the system has no thread to give, this one does all the work.
        match (size >= SIZE_WORTH_A_THREAD).then(|| thread::Builder::new().spawn_scoped(scope, &second)) {
            Some(Ok(thread)) => [first(), thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))],
            _ => [first(), second()],
        }
    })
}

fn all_but_omissions(change: &Change) -> Vec<Warning> {
    let mut warnings = Vec::from_iter(loss::large_deletion(change));
    warnings.extend(markers::find(change));
    warnings.extend(masks::find(change));
    warnings.extend(escaped::find(change));
    warnings.extend(syntax::find(change));
    warnings.extend(hidden::find(change));
    warnings
}

/// Finds these few phrases in any case. A DFA would take longer to build than a hook takes to check its edit.
fn matcher<'a>(phrases: impl IntoIterator<Item = &'a str>) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::ContiguousNFA)).ascii_case_insensitive(true);
    builder.build(phrases).expect("a few phrases fit an automaton")
}

/// After the person's edit, drops the warnings about text that is gone. `current` are those of the edited text, and
/// what the person wrote themselves is not the agent's mistake.
pub fn keep_those_that_hold(warnings: &mut Vec<Warning>, mut current: Vec<Warning>) {
    use WarningCode::{HardLinked, OutsideWorkspace, SensitivePath, Truncated, UnsavedChanges};
    current.retain(|warning| warnings.iter().any(|earlier| earlier.code == warning.code));
    warnings.retain(|it| matches!(it.code, Truncated | SensitivePath | OutsideWorkspace | UnsavedChanges | HardLinked));
    warnings.extend(current);
}
