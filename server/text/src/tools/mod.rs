//! The tools: parameters in, a [`Proposal`] out, and the text that it makes of a file. Nothing here does I/O.

mod call;
mod draft;
mod edit;
mod json;
pub mod parameter_names;
mod parameters;
mod validate;
mod xml;

pub use call::{Call, Tool, read_call};
pub use draft::{Current, Draft, draft};
pub use json::prepare_json;

pub use crate::proposal::{Edit, Intent, Proposal, ProposalKind, Request, Step};
