//! A call of an agent's own write tool, in terms that all agents share.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use writegate_core::guard::{Guard, Scope};
use writegate_core::host::Host;
use writegate_text::notebook::CellEdit;
use writegate_text::outcome::{Reason, Refusal};
use writegate_text::text::normalize;
use writegate_text::tools::{Call, Edit, Intent, Proposal, ProposalKind, Request, Step, Tool};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum ToolCall {
    Write {
        path: String,
        content: String,
        must_be_new: bool,
    },
    /// An empty `old` makes a new file, or fills an empty one.
    Edit {
        path: String,
        old: String,
        new: String,
        replace_all: bool,
    },
    Cell {
        path: String,
        edit: CellEdit,
    },
    /// In Codex's form.
    Patch(String),
}

/// A call as a proposal, with each of its paths made absolute.
pub struct Located {
    pub proposal: Proposal,
    pub paths: Vec<PathBuf>,
    /// Whether the agent takes each path for the same file as writegate does.
    pub is_plain: bool,
}

impl ToolCall {
    /// `tool` is the agent's name for it, and `cwd` is where a relative path starts.
    pub fn locate(&self, host: &Host, tool: &str, cwd: &Path) -> Result<Located, Refusal> {
        let mut proposal = self.proposal(tool)?;
        let scope = Scope { base: cwd.to_owned(), folders: Vec::new() };
        let locate = if matches!(self, Self::Patch(_)) { Guard::locate_exactly } else { Guard::locate };
        let (mut paths, mut is_plain) = (Vec::new(), true);
        for step in &mut proposal.steps {
            for spelled in [&mut step.path].into_iter().chain(&mut step.move_to) {
                let path: PathBuf = locate(&host.guard, spelled, &scope)?.components().collect();
                // Agents resolve `..` before links, and the system does it after.
                is_plain &=
                    path == scope.base.join(&spelled) && !path.components().any(|part| part == Component::ParentDir);
                *spelled = path.to_string_lossy().into_owned();
                paths.push(path);
            }
            if matches!(self, Self::Edit { .. }) && step.must_be_new {
                step.must_be_new = !fs::metadata(&step.path).is_ok_and(|file| file.len() == 0);
            }
        }
        Ok(Located { proposal, paths, is_plain })
    }

    fn proposal(&self, tool: &str) -> Result<Proposal, Refusal> {
        let write = |content: &String| Intent::Write {
            content: content.clone(),
            line_count: None,
            model: None,
            verbatim: false,
        };
        let (path, intent, must_be_new) = match self {
            Self::Patch(patch) => return patch_proposal(patch),
            Self::Write { path, content, must_be_new } => (path, write(content), *must_be_new),
            Self::Edit { path, old, new, .. } if old.is_empty() => (path, write(new), true),
            Self::Edit { path, old, new, replace_all } => {
                let edit = Edit { old: normalize(old.clone()), new: normalize(new.clone()), replace_all: *replace_all };
                (path, Intent::Edit(vec![edit]), false)
            }
            Self::Cell { path, edit } => (path, Intent::Cell(edit.clone()), false),
        };
        let step = Step { path: path.clone(), intent: Some(intent), must_be_new, ..Step::default() };
        Ok(Proposal { tool: tool.to_owned(), summary: None, kind: ProposalKind::OneFile, steps: vec![step] })
    }
}

fn patch_proposal(patch: &str) -> Result<Proposal, Refusal> {
    let call = Call { name: Tool::ApplyPatch.to_string(), arguments: json!({"patch": patch}) };
    match call.validate()? {
        Request::Propose(proposal) if proposal.kind == ProposalKind::CodexPatch => Ok(proposal),
        _ => Err(Refusal::new(
            Reason::InvalidParameter,
            "The patch is not in this tool's form.",
            "Start it with *** Begin Patch, and end it with *** End Patch.",
        )),
    }
}
