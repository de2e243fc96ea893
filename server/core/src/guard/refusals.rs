//! The wording of refusals that several checks share.

use writegate_text::outcome::{Reason, Refusal};

use super::checked_path::Scope;

pub fn through_a_file(shown: &str) -> Refusal {
    let cause = format!("{shown} leads through a file as if it were a folder.");
    Refusal::new(Reason::NotAFile, cause, "Choose another path.")
}

pub fn not_a_file(name: &str) -> Refusal {
    let cause = format!("{name} is a folder, pipe or device, not a file.");
    Refusal::new(Reason::NotAFile, cause, "Give the path of a file.")
}

pub fn protected(cause: String) -> Refusal {
    Refusal::new(Reason::Protected, cause, "No setting allows this; the user must change it by hand.")
}

pub fn outside(shown: &str, scope: &Scope, could_be_allowed: bool) -> Refusal {
    let folders: Vec<_> = scope.folders.iter().map(|folder| folder.to_string_lossy()).collect();
    let (cause, advice) = if folders.is_empty() {
        let cause = format!("{shown} is in no workspace: the caller has none, and no editor has that folder open.");
        (cause, "Give an absolute path in a folder that is open in an editor, or pass --workspace")
    } else {
        (format!("{shown} leads outside the workspace ({}).", folders.join(", ")), "Choose a path inside it")
    };
    let other_way = if could_be_allowed { ", or ask the user to add its folder to fs_allowed_roots" } else { "" };
    Refusal::new(Reason::OutsideWorkspace, cause, format!("{advice}{other_way}."))
}
