//! Printing. Colour follows the terminal and `NO_COLOR`, and a closed pipe is no error.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use writegate_core::report;
use writegate_text::outcome::{Outcome, Reason, Refusal, Status};
use writegate_text::text::printable;

use super::{FAILED, Result};

pub use crate::terminal::{BOLD, DIM};

/// Prints a line that may hold styles.
pub fn print(line: impl Display) -> Result<()> {
    quietly(writeln!(anstream::stdout(), "{line}"))
}

pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    quietly(io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()))
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print_bytes(format!("{}\n", serde_json::to_string(value)?).as_bytes())
}

/// The result of a command that has succeeded, for a program or for a person.
pub fn print_either(json: bool, value: &impl Serialize, text: impl Display) -> Result {
    if json { print_json(value) } else { print(text) }.map(|()| ExitCode::SUCCESS)
}

fn quietly(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// A refusal goes without its "Nothing was written", since the command may not be one that writes.
pub fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    error
        .downcast_ref::<Refusal>()
        .map_or_else(|| error.to_string(), |refusal| format!("{} {}", refusal.cause, refusal.advice))
}

pub fn local_time(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "writegate: {}", printable_lines(message));
}

pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Written => AnsiColor::Green.on_default(),
        Status::Refused | Status::Conflict => AnsiColor::Red.on_default(),
        Status::Partial | Status::Rejected | Status::Cancelled | Status::Pending => AnsiColor::Yellow.on_default(),
        Status::Unchanged | Status::Preview => Style::new(),
    }
}

/// "refused (protected): …", with the verdict in the colour of the status.
pub fn verdict_line(verdict: impl Display, status: Status, reason: Option<Reason>, message: &str) -> String {
    let (style, reason) = (status_style(status).bold(), reason.map(|it| format!(" ({it})")).unwrap_or_default());
    format!("{style}{verdict}{reason}:{style:#} {}", printable_lines(message))
}

/// Prints the outcome, and gives its exit status.
pub fn report(outcome: &Outcome, json: bool) -> Result {
    if json {
        print_json(outcome)?;
    } else {
        print(verdict_line(outcome.status, outcome.status, outcome.reason, &report::summary(outcome)))?;
    }
    Ok(ExitCode::from(match outcome.status {
        Status::Written | Status::Unchanged | Status::Preview => 0,
        Status::Partial | Status::Rejected | Status::Conflict | Status::Cancelled => 1,
        Status::Refused => FAILED,
        Status::Pending => 3,
    }))
}
