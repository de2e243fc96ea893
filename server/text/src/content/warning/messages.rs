//! Wording that the warnings share.

use crate::content::evidence::change::AddedLine;
use crate::outcome::{Warning, WarningCode};
use crate::text::counted;

/// The most warnings of one code on one proposal. The last of them counts the rest.
const MAX_WARNINGS: usize = 5;

/// Words the first few findings, and counts the others.
pub fn capped<T>(mut findings: impl Iterator<Item = T>, word: impl Fn(T) -> Warning) -> Vec<Warning> {
    let mut warnings: Vec<_> = findings.by_ref().take(MAX_WARNINGS).map(word).collect();
    if let (Some(last), more @ 1..) = (warnings.last_mut(), findings.count()) {
        last.message += &format!(" The same goes for {} further down.", counted(more, "line"));
    }
    warnings
}

/// The same warning at each of these lines, up to the cap.
pub fn at_lines<T>(lines: &[AddedLine<T>], code: WarningCode, message: &str) -> Vec<Warning> {
    capped(lines.iter(), |line| Warning { code, message: message.to_owned(), line: Some(line.number) })
}
