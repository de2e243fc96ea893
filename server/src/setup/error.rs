//! What can be wrong with a set-up.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Serialize;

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

#[derive(Debug, Serialize)]
pub struct Finding {
    pub problem: String,
    pub fix: String,
}

impl Error {
    pub(super) fn unusable(file: &Path, problem: impl Display) -> Self {
        Self::Unusable { file: file.to_owned(), problem: problem.to_string() }
    }

    pub(super) fn unwritable(file: &Path, problem: impl Display) -> Self {
        Self::Unwritable { file: file.to_owned(), problem: problem.to_string() }
    }
}

impl Finding {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { problem: problem.into(), fix: fix.into() }
    }
}
