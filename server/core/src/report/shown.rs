//! A set as a reviewer shows it.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use writegate_text::text::{self, FileText, printable};

use crate::change::{ChangeSet, Concern, Content, Fate, Place, ProposedFile, Version};
use crate::review::{Review, ReviewSet};

/// `positions` picks the files, and `folders` is the reviewer's workspace, as real paths.
pub fn review_set(set: &ChangeSet, positions: &[usize], folders: &[PathBuf]) -> ReviewSet {
    let origin = &set.origin;
    let review = |&position: &usize| {
        let file = &set.files[position];
        let facts = &file.facts;
        let mut review = Review {
            id: origin.file_id(position),
            caller: origin.caller.name.clone(),
            name: name_within(&facts.place, folders),
            from: facts.from.as_ref().map(|from| name_within(from, folders)),
            file: facts.place.path.clone(),
            operation: facts.operation.unwrap_or_else(|| file.change.operation()),
            base: file.base.clone(),
            proposed: file.proposed(),
            hunks: file.hunks.clone(),
            is_editable: file.is_editable(),
            draft: file.draft(),
            as_sent: file.as_sent.clone(),
            warnings: facts.notes.warnings.clone(),
            cleanups: facts.notes.cleanups.clone(),
            form_change: form_change(file, folders),
            remarks: remarks(set, file),
            is_outside_workspace: facts.access.is_outside_workspace == Some(true),
        };
        if let Some(cells) = file.notebook_view() {
            review.hunks = text::diff(&cells.base, &cells.proposed);
            (review.base, review.proposed) = (cells.base.into(), cells.proposed.into());
            review.remarks.push(cells.note);
            // The warnings' line numbers count the notebook's JSON, which is not shown.
            review.warnings.iter_mut().for_each(|warning| warning.line = None);
        }
        Arc::new(review)
    };
    ReviewSet {
        id: origin.id.to_string(),
        caller: origin.caller.name.clone(),
        task: origin.task.to_string(),
        task_title: origin.task_title.to_string(),
        summary: origin.summary.clone(),
        remarks: origin.undoes.as_ref().map(super::undo::left_files).unwrap_or_default(),
        is_set: origin.is_set,
        can_allow_task: origin.can_allow_task(),
        can_allow_conversation: origin.can_allow_conversation(),
        folder_glob: covering_glob(set, folders),
        files: positions.iter().map(review).collect(),
    }
}

fn remarks(set: &ChangeSet, file: &ProposedFile) -> Vec<String> {
    let mut remarks = Vec::new();
    if file.facts.result.is_unsure {
        remarks.push("Some of what this takes back may be your own work.".to_owned());
    }
    if file.facts.access.concerns.contains(&Concern::CloseMerge) {
        remarks.push("The file has other changes close to this one. This is the two together.".to_owned());
        if set.files.iter().any(|other| other.facts.fate == Fate::Accepted) {
            remarks.push("The files that you accepted with it are written even if you reject this one.".to_owned());
        }
    }
    if file.facts.access.concerns.contains(&Concern::Declined) {
        remarks.push("You said no to a change to this file earlier in this task.".to_owned());
    }
    remarks
}

/// The name by which someone in this workspace knows the file. The caller's name for it might pass a worktree's
/// file off as the person's own.
pub fn name_within(place: &Place, folders: &[PathBuf]) -> String {
    let path = match folders {
        [] => return place.name.clone(),
        [only] if *only != place.path => place.path.strip_prefix(only).unwrap_or(&place.path),
        _ => &place.path,
    };
    printable(&with_slashes(path))
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The glob of the one folder that holds every file. Granting it accepts the whole set, so it must cover each file.
fn covering_glob(set: &ChangeSet, folders: &[PathBuf]) -> Option<String> {
    let globs: Vec<_> = set.files.iter().map(|file| folder_glob(file, folders)).collect::<Option<_>>()?;
    let outermost = globs.iter().min_by_key(|glob| glob.len())?;
    let is_covered = |glob: &String| {
        glob == outermost || outermost.strip_suffix("**").is_some_and(|folder| glob.starts_with(folder))
    };
    globs.iter().all(is_covered).then(|| outermost.clone())
}

/// The glob of the file's folder. At the top of the workspace that is `*`, since `**` would be the whole project.
fn folder_glob(file: &ProposedFile, folders: &[PathBuf]) -> Option<String> {
    let is_never_covered = |concern: &Concern| {
        matches!(concern, Concern::Sensitive(_) | Concern::Exception(_) | Concern::Guest | Concern::Undo)
    };
    if file.facts.access.concerns.iter().any(is_never_covered) || file.facts.access.is_outside_workspace != Some(false)
    {
        return None;
    }
    let folder = folders.iter().find_map(|root| file.facts.place.path.strip_prefix(root).ok())?.parent()?;
    let folder = with_slashes(folder);
    if folder.is_empty() {
        return Some("*".to_owned());
    }
    // At the start of a glob, these have a meaning of their own.
    let start = if folder.starts_with(|first: char| first.is_whitespace() || "!~".contains(first)) { "./" } else { "" };
    // In a glob a backslash is a separator, so such a folder can't be named.
    (!folder.contains('\\')).then(|| format!("{start}{}/**", globset::escape(&folder)))
}

/// Describes what the diff can't show, such as a rename, a new mode or other line ends.
fn form_change(file: &ProposedFile, folders: &[PathBuf]) -> Option<String> {
    let (old, new) = (file.change.old_version(), file.change.new_version());
    let mut changes = Vec::new();
    changes.extend(file.change.renamed_from().map(|from| format!("renamed from {}", name_within(from, folders))));
    let described = |version: Option<&Version>| version.and_then(|version| describe(&version.state.content));
    match (described(old), described(new)) {
        (Some(old), Some(new)) if old != new => changes.push(format!("from {old} to {new}")),
        (_, Some(new)) => changes.push(new),
        (Some(old), None) if new.is_some() => changes.push(format!("in place of {old}")),
        (Some(old), None) => changes.push(format!("deletes {old}")),
        (None, None) => {}
    }
    let is_executable = |version: Option<&Version>| {
        version.is_some_and(|version| version.state.content != Content::Folder && version.state.mode.is_executable())
    };
    match (is_executable(old), is_executable(new)) {
        (false, true) => changes.push("made executable".to_owned()),
        (true, false) if new.is_some() => changes.push("no longer executable".to_owned()),
        _ => {}
    }
    if let Some(new) = new.and_then(|new| new.state.content.text()) {
        let old = old.and_then(|old| old.state.content.text());
        changes.extend(line_end_change(old, new));
        changes.extend(
            old.filter(|old| old.charset.has_bom != new.charset.has_bom)
                .map(|old| if old.charset.has_bom { "the BOM is removed" } else { "a BOM is added" }.to_owned()),
        );
    }
    (!changes.is_empty()).then(|| changes.join("; "))
}

fn describe(content: &Content) -> Option<String> {
    match content {
        Content::Text(_) => None,
        Content::Binary(bytes) => Some(format!("a binary file of {} bytes", bytes.len())),
        Content::Link(target) => Some(format!("a link to {}", printable(&String::from_utf8_lossy(target)))),
        Content::Folder => Some("a folder with no files".to_owned()),
    }
}

fn line_end_change(old: Option<&FileText>, new: &FileText) -> Option<String> {
    let (new, ends) = (&new.text, new.text.ends.describe());
    match old.map(|old| &old.text).filter(|old| old.has_line_end()) {
        _ if !new.has_line_end() => None,
        Some(old) => {
            (old.revised(new.lf.clone()).ends != new.ends).then(|| format!("{} to {ends}", old.ends.describe()))
        }
        // The diff shows a lone CR as a line end, and most programs don't take it for one.
        None => ends.ends_with("CR").then(|| format!("{ends} line ends")),
    }
}
