//! Whether a change is written at once, or needs a person. It is one pure function, which `check` calls too.

mod grant;

use std::path::PathBuf;

pub(crate) use grant::{CONVERSATION_IDLE, TASK_IDLE};
pub use grant::{Covers, Grant};

use crate::change::{Concern, Facts, Origin};
use crate::ids::GrantId;

/// The policy's other inputs, besides the files: grants and flags.
#[derive(Debug, Default)]
pub struct PolicyInputs<'a> {
    /// Those that hold now.
    pub grants: &'a [Grant],
    /// `None` for `check`, which asks about no proposal.
    pub origin: Option<&'a Origin>,
    /// The agent accepts its own edits, and the user's config says to follow that.
    pub follows_agent_mode: bool,
    /// With `--yes`: the real folders of the caller's own workspace.
    pub yes_within: Option<&'a [PathBuf]>,
}

/// What lets a set through, or else why it needs a person.
pub type Verdict = Result<Allowance, Doubt>;

/// What lets a change through without a review.
#[derive(Debug, PartialEq, Eq, strum::Display)]
pub enum Allowance {
    /// It holds the line of the config.
    #[strum(to_string = "{0}")]
    Rule(String),
    #[strum(to_string = "grant {id} ({description})")]
    Grant { id: GrantId, description: String },
    #[strum(to_string = "the agent's auto-accept mode, by follow_agent_mode")]
    AgentMode,
    #[strum(to_string = "--yes on the command line")]
    YesFlag,
}

/// The file that needs a person.
#[derive(Debug, PartialEq, Eq)]
pub struct Doubt {
    pub position: usize,
    /// `None` if it is only that nothing covers the file.
    pub concern: Option<Concern>,
}

/// If one file needs a person, the whole set does.
pub fn decide(files: &[&Facts], inputs: &PolicyInputs) -> Verdict {
    if let Some(workspace) = inputs.yes_within {
        return allow_by_flag(files, workspace);
    }
    for (position, file) in files.iter().enumerate() {
        // A rule in the config outranks an earlier no. A grant does not.
        let mut concerns =
            file.access.concerns.iter().filter(|it| **it != Concern::Declined || file.access.rule.is_none());
        if let Some(concern) = file.access.concerns.iter().find(|it| **it == Concern::CloseMerge).or(concerns.next()) {
            return Err(Doubt { position, concern: Some(concern.clone()) });
        }
    }
    let grants: Vec<_> = inputs.grants.iter().map(|grant| (grant, grant.matcher(inputs.origin))).collect();
    let mut allowance = None;
    for (position, file) in files.iter().enumerate() {
        if let Some(rule) = &file.access.rule {
            allowance.get_or_insert_with(|| Allowance::Rule(rule.clone()));
        } else if file.access.is_outside_workspace != Some(false) {
            return Err(Doubt { position, concern: None });
        } else if let Some((grant, _)) = grants.iter().find(|(_, covers)| covers(file)) {
            allowance = Some(Allowance::Grant { id: grant.id.clone(), description: grant.description_without_title() });
        } else if inputs.follows_agent_mode {
            allowance = Some(Allowance::AgentMode);
        } else {
            return Err(Doubt { position, concern: None });
        }
    }
    allowance.ok_or(Doubt { position: 0, concern: None })
}

/// Any program can pass `--yes`, so it covers neither a sensitive file, nor another workspace, nor unseen text.
fn allow_by_flag(files: &[&Facts], workspace: &[PathBuf]) -> Verdict {
    for (position, file) in files.iter().enumerate() {
        if !file.places().all(|place| workspace.iter().any(|folder| place.path.starts_with(folder))) {
            return Err(Doubt { position, concern: Some(Concern::Guest) });
        }
        let is_beyond_the_flag = |concern: &&Concern| matches!(concern, Concern::Sensitive(_) | Concern::CloseMerge);
        if let Some(concern) = file.access.concerns.iter().find(is_beyond_the_flag) {
            return Err(Doubt { position, concern: Some(concern.clone()) });
        }
    }
    Ok(Allowance::YesFlag)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::{Access, Caller, Place, Way};
    use crate::guard::Scope;
    use crate::review::Rest;

    fn file(path: &str) -> Facts {
        with_access(path, None, Vec::new())
    }

    fn with_access(path: &str, rule: Option<&str>, concerns: Vec<Concern>) -> Facts {
        let access =
            Access { is_outside_workspace: Some(false), is_private: false, concerns, rule: rule.map(str::to_owned) };
        Facts { access, ..Facts::of(Place { path: path.into(), name: path.into() }) }
    }

    fn grant(glob: &str) -> Grant {
        Grant::for_glob(glob, vec!["/ws".into()], None)
    }

    fn origin(conversation: &str, prompt: &str, workspace: &str) -> Origin {
        let scope = Scope { base: workspace.into(), folders: vec![workspace.into()] };
        let caller = Caller { task: Some(prompt.into()), ..Caller::new(Way::Hook, conversation, "Codex", scope) };
        Origin::new(caller, "edit")
    }

    fn is_allowed(files: &[&Facts], inputs: &PolicyInputs) -> bool {
        decide(files, inputs).is_ok()
    }

    #[test]
    fn a_glob_covers_both_paths_of_a_move_and_only_its_own_workspace() {
        let grants = [grant("tests/**")];
        let inputs = PolicyInputs { grants: &grants, ..PolicyInputs::default() };
        let moved_in = Facts { from: Some(file("/ws/src/a").place), ..file("/ws/tests/a") };
        assert!(is_allowed(&[&file("/ws/tests/a")], &inputs));
        assert!(!is_allowed(&[&moved_in], &inputs));
        assert!(!is_allowed(&[&file("/other/tests/a")], &inputs));
        assert!(!is_allowed(&[&file("/ws/tests/a"), &file("/ws/b")], &inputs));
    }

    #[test]
    fn a_task_and_a_conversation_cover_only_their_own_calls_in_their_own_workspace() {
        let granted = origin("one", "first", "/ws");
        let asking = [
            origin("one", "first", "/ws"),
            origin("one", "next", "/ws"),
            origin("two", "first", "/ws"),
            origin("one", "first", "/other"),
        ];
        let covered = |rest| {
            let grants = [Grant::for_rest(&rest, &granted, None, Vec::new()).unwrap()];
            asking.each_ref().map(|origin| {
                let inputs = PolicyInputs { grants: &grants, origin: Some(origin), ..PolicyInputs::default() };
                is_allowed(&[&file("/ws/a")], &inputs)
            })
        };
        assert_eq!(covered(Rest::AllowTask), [true, false, false, false]);
        assert_eq!(covered(Rest::AllowConversation), [true, true, false, false]);
    }

    #[test]
    fn only_a_rule_covers_a_file_that_the_person_said_no_to() {
        let grants = [grant("**")];
        let inputs = PolicyInputs { grants: &grants, follows_agent_mode: true, ..PolicyInputs::default() };
        let declined = |rule| with_access("/ws/a", rule, vec![Concern::Declined]);
        assert!(!is_allowed(&[&declined(None)], &inputs));
        assert!(is_allowed(&[&declined(Some("**"))], &inputs));
    }

    #[test]
    fn nothing_standing_covers_a_concern() {
        let grants = [grant("**")];
        let inputs = PolicyInputs { grants: &grants, follows_agent_mode: true, ..PolicyInputs::default() };
        let warned = with_access("/ws/b", Some("**"), vec![Concern::Warning]);
        let doubt = Doubt { position: 1, concern: Some(Concern::Warning) };
        assert_eq!(decide(&[&file("/ws/a"), &warned], &inputs), Err(doubt));
    }
}
