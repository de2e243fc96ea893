//! Where the paths of a unified diff start.

use std::path::{Path, PathBuf};

use writegate_text::tools::{Proposal, ProposalKind};

use crate::checkout::Checkout;
use crate::guard::{Scope, is_no_workspace, real_path};
use crate::snapshot::Context;

/// One way to read a call's paths.
pub struct PathReading {
    pub scope: Scope,
    /// Whether they start at the top of a checkout, where the caller does not stand.
    pub is_from_top: bool,
    drops_prefix: bool,
}

impl PathReading {
    /// git's paths start at the top of the checkout, and all others where the caller stands. A patch that was written
    /// by hand may mean otherwise, which counts only if none of the files that it changes exists, and all do that way.
    pub fn of(context: &Context, proposal: &Proposal) -> Self {
        let scope = &context.origin.caller.scope;
        let reading = |top: Option<PathBuf>, drops_prefix| Self {
            is_from_top: top.is_some(),
            scope: Scope { base: top.unwrap_or_else(|| scope.base.clone()), folders: scope.folders.clone() },
            drops_prefix,
        };
        let ProposalKind::UnifiedPatch { is_from_git, has_doubtful_prefix } = proposal.kind else {
            return reading(None, false);
        };
        let top = if is_from_git { top_above(context, &scope.base) } else { None };
        let mut others = Vec::new();
        if has_doubtful_prefix {
            others.push(reading(top.clone(), true));
        }
        if top.is_some() {
            others.push(reading(None, has_doubtful_prefix));
        }
        let usual = reading(top, false);
        let on_old_files = proposal.steps.iter().filter(|step| !step.must_be_new);
        let changed: Vec<_> = on_old_files.map(|step| step.copy_from.as_ref().unwrap_or(&step.path)).collect();
        if others.is_empty() || changed.is_empty() || changed.iter().any(|path| usual.finds(path)) {
            return usual;
        }
        others.into_iter().find(|other| changed.iter().all(|path| other.finds(path))).unwrap_or(usual)
    }

    pub fn spelling<'a>(&self, path: &'a str) -> &'a str {
        let bare = path.strip_prefix("a/").or_else(|| path.strip_prefix("b/"));
        bare.filter(|_| self.drops_prefix).unwrap_or(path)
    }

    /// Only a plain relative path is looked for: merely looking at a share would send credentials there.
    fn finds(&self, path: &str) -> bool {
        let path = Path::new(self.spelling(path));
        let is_plain = path.components().all(|part| matches!(part, std::path::Component::Normal(_)));
        is_plain && self.scope.base.join(path).symlink_metadata().is_ok()
    }
}

/// A home folder that is a repository is not the checkout of every project below it.
fn top_above(context: &Context, base: &Path) -> Option<PathBuf> {
    let top = Checkout::around(base)?.top;
    (top != real_path(base) && !is_no_workspace(&top, &context.host.places)).then_some(top)
}
