//! Registers writegate with an agent and turns off the agent's own write tools, or takes that back.
//!
//! `agents` says what each agent wants in which file, `part`, `json` and `toml` edit text, and `plan` does the I/O.

mod agents;
mod file;
mod json;
mod machine;
mod part;
mod plan;
mod receipt;
mod status;
#[cfg(test)]
mod tests;
mod toml;

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub use agents::{Agent, Scope};
pub use machine::{Launch, Machine};
pub use plan::{Change, Plan};
pub use status::{Finding, Registration, overridden, registrations};

/// The server's name in every agent's config.
const SERVER: &str = "writegate";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} can't be used: {problem}. Nothing was changed. Correct it, then run this again.", file.display())]
    Unusable { file: PathBuf, problem: String },
    #[error("{} changed while the question was open. Nothing was changed. Run this again.", .0.display())]
    Changed(PathBuf),
    #[error("{} can't be written: {problem}. Correct that, then run this again to finish.", file.display())]
    Unwritable { file: PathBuf, problem: String },
    #[error("{} is not a project. Run this in your project's folder, or add --user for all projects.", .0.display())]
    NoProject(PathBuf),
}

impl Error {
    fn unusable(file: &Path, problem: impl Display) -> Self {
        Self::Unusable { file: file.to_owned(), problem: problem.to_string() }
    }

    fn unwritable(file: &Path, problem: impl Display) -> Self {
        Self::Unwritable { file: file.to_owned(), problem: problem.to_string() }
    }
}
