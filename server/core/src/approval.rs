//! The proof that a change was approved. It holds the very changes, and applying them uses it up.

use std::sync::Arc;

use writegate_text::notebook;

use crate::change::{ChangeSet, Fate};
use crate::policy::Allowance;
use crate::review::{Answer, Decision, ReviewerKind};

/// Only a person's answers, or the policy's allowance, make one:
///
/// ```compile_fail,E0451
/// use writegate_core::approval::{Approval, Approver};
/// fn forge(set: writegate_core::change::ChangeSet) -> Approval {
///     Approval { set, by: Approver::Policy(writegate_core::policy::Allowance::YesFlag) }
/// }
/// ```
///
/// Another crate can't turn an allowance into one. It hands a call to `submit`, which asks the policy:
///
/// ```compile_fail,E0624
/// let _ = writegate_core::approval::Approval::by_policy;
/// ```
///
/// A person's answers go to `decide::Decided::carry_out`, which makes the approval and uses it up:
///
/// ```compile_fail,E0624
/// let _ = writegate_core::approval::Approval::by_person;
/// ```
#[derive(Debug)]
pub struct Approval {
    set: ChangeSet,
    by: Approver,
}

#[derive(Debug)]
pub enum Approver {
    Person(ReviewerKind),
    Policy(Allowance),
}

/// What the store demands before it changes anything. No other crate can make one:
///
/// ```compile_fail,E0603
/// let _ = writegate_core::approval::Permit(());
/// ```
///
/// ```compile_fail,E0624
/// let _ = writegate_core::approval::Permit::for_recovery;
/// ```
///
/// ```compile_fail,E0624
/// let _ = writegate_core::approval::Approval::redeem;
/// ```
#[derive(Debug)]
pub struct Permit(());

impl Approval {
    /// `answers` has the position of each file that was shown. A file with no answer is not approved.
    pub(crate) fn by_person(mut set: ChangeSet, answers: Vec<(usize, Answer)>, reviewer: ReviewerKind) -> Self {
        for (position, Answer { decision, draft }) in answers {
            let file = &mut set.files[position];
            file.facts.fate = if decision == Decision::Accepted { Fate::Accepted } else { Fate::Rejected };
            file.facts.work.comment = draft.comment.filter(|comment| !comment.trim().is_empty());
            file.facts.work.line_comments = draft.line_comments;
            file.facts.work.is_left_out = false;
            let mut typed = draft.text.map(without_form);
            if let Some(cells) = typed.as_ref().filter(|_| file.notebook_view().is_some()) {
                typed = notebook::with_cells(&file.proposed(), cells).map(Arc::new);
            }
            let typed = typed.filter(|typed| *typed != file.proposed());
            // Text can't be written in place of a link or a binary file, and the change without it was not approved.
            if typed.is_some() && file.change.versions().all(|version| version.state.content.text().is_none()) {
                file.facts.fate = Fate::Rejected;
            }
            file.facts.work.is_edited |= typed.is_some();
            file.typed = typed;
        }
        Self { set, by: Approver::Person(reviewer) }
    }

    pub(crate) fn by_policy(mut set: ChangeSet, allowance: Allowance) -> Self {
        for file in &mut set.files {
            file.facts.fate = Fate::Accepted;
        }
        Self { set, by: Approver::Policy(allowance) }
    }

    pub(crate) fn redeem(self) -> (ChangeSet, Approver, Permit) {
        (self.set, self.by, Permit(()))
    }
}

impl Permit {
    /// For finishing, or taking back, an approved write that the ledger has as under way.
    pub(crate) fn for_recovery() -> Self {
        Self(())
    }

    /// For an agent's own notes, outside every workspace, which its own tool may write unasked too.
    pub(crate) fn for_notes() -> Self {
        Self(())
    }
}

/// The file keeps its own BOM and line ends, whatever the editor made of the draft's.
pub fn without_form(text: Arc<String>) -> Arc<String> {
    if !text.starts_with('\u{feff}') && !text.contains('\r') {
        return text;
    }
    writegate_text::text::normalize(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned()).into()
}
