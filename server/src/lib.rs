//! The gate between an AI agent and a person's files. `docs/architecture.md` describes the parts.

pub mod config;
pub mod content;
pub mod outcome;
pub mod places;
pub mod review;
pub mod setup;
pub mod terminal;
pub mod text;
