//! The gate between an AI agent and a person's files. `docs/architecture.md` describes the parts.

pub mod approval;
pub mod broker;
pub mod cli;
pub mod config;
pub mod content;
pub mod guard;
pub mod history;
pub mod lsp;
pub mod mcp;
pub mod outcome;
pub mod patch;
pub mod places;
pub mod presence;
pub mod review;
pub mod rpc;
pub mod setup;
pub mod socket;
pub mod store;
pub mod terminal;
pub mod text;
pub mod tools;
