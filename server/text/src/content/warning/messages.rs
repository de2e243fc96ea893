//! Wording that the warnings share.

use crate::content::evidence::change::AddedLine;
use crate::outcome::{Warning, WarningCode};

/// The most warnings of one code on one proposal. The last of them counts the rest.
const MAX_WARNINGS: usize = 5;

/// Words the first few findings, and counts the others.
pub fn capped<T>(mut findings: impl Iterator<Item = T>, word: impl Fn(T) -> Warning) -> Vec<Warning> {
    let mut warnings: Vec<_> = findings.by_ref().take(MAX_WARNINGS).map(word).collect();
    if let (Some(last), more @ 1..) = (warnings.last_mut(), findings.count()) {
        last.message += &format!(" The same goes for {} further down.", lines(more));
    }
    warnings
}

/// The same warning at each of these lines, up to the cap.
pub fn at_lines<T>(lines: &[AddedLine<T>], code: WarningCode, message: &str) -> Vec<Warning> {
    capped(lines.iter(), |line| Warning { code, message: message.to_owned(), line: Some(line.number) })
}

/// "1 line", "2 lines".
pub fn lines(count: usize) -> String {
    format!("{count} line{}", if count == 1 { "" } else { "s" })
}
