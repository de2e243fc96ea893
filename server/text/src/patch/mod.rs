//! Reads patches, in Codex's form or as unified diffs, and applies one file's part to its text. Everything here is pure.
//!
//! Each form has a parser, and a placer that finds where its hunks go. They share the matcher and the applier.

mod applier;
mod codex;
mod lines;
mod matcher;
mod miss;
mod prose;
mod repeat;
mod unified;
mod wrapper;

pub use miss::Miss;
pub(crate) use miss::list_numbers;

use crate::outcome::Refusal;
use crate::proposal::patch::FilePatch;
use crate::proposal::{ProposalKind, Step};

pub struct Patched {
    pub text: String,
    /// Sentences for the agent on how its hunks were placed. They never quote the file.
    pub remarks: Vec<String>,
}

/// The steps are in the patch's order, and there is at least one.
pub fn parse(text: &str) -> Result<(ProposalKind, Vec<Step>), Refusal> {
    let text = text.strip_prefix(lines::BOM).unwrap_or(text);
    // Saved with CR line ends, it would read as one line.
    if !text.contains('\n') && text.contains('\r') {
        return parse(&text.replace('\r', "\n"));
    }
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    // Either form may quote the other, so the one that starts first counts.
    let mut start = 0;
    while start < lines.len() {
        if codex::starts_here(lines[start]) {
            return Ok((ProposalKind::CodexPatch, codex::parse(&lines, start)?));
        }
        if unified::starts_here(&lines[start..]) {
            wrapper::check(&lines[..start], 0)?;
            break;
        }
        start += prose::length_of_commit_message(&lines[start..]).max(1);
    }
    unified::parse(&lines)
}

/// `text` is the whole file, with its own line ends and any BOM, and so is the result. `name` is for messages.
pub fn apply(name: &str, patch: &FilePatch, text: &str) -> Result<Patched, Miss> {
    match patch {
        FilePatch::Add(content) => Ok(Patched { text: content.clone(), remarks: Vec::new() }),
        FilePatch::Codex(hunks) => Ok(Patched { text: codex::apply(name, hunks, text)?, remarks: Vec::new() }),
        FilePatch::Unified(hunks, ids) => unified::apply(name, hunks, ids, text),
    }
}
