//! The call with which an agent's own tool writes what was approved. Line ends, a BOM and a final newline may still
//! come out differently; the hook after the write sets those.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use writegate_core::apply::handover::Handover;
use writegate_core::apply::is_same_text;
use writegate_core::change::{Content, FileChange, Version};
use writegate_text::notebook::{self, CellChange, CellEdit};
use writegate_text::text::{Encoding, FileText};

use super::call::ToolCall;
use super::replacement::{self, occurs_once};

const BOM: &str = "\u{feff}";

/// `None` if the agent's tool can't make this change, or can't be told to without showing it private text. `paths` and
/// `is_plain` are those of the call, as it was located.
pub fn for_agent(call: &ToolCall, approved: &Handover, paths: &[PathBuf], is_plain: bool) -> Option<ToolCall> {
    // Claude Code knows which files the model has read by their spelling.
    let path = if is_plain { &paths[0] } else { &approved.changes.first()?.place().path };
    let path = path.to_str()?.to_owned();
    if !approved.changes.iter().all(is_within_reach) {
        return None;
    }
    if let ToolCall::Patch(_) = call {
        return match approved.is_private {
            true => (is_plain && approved.is_as_proposed).then(|| call.clone()),
            false => patch(&approved.changes).map(ToolCall::Patch),
        };
    }
    let [change] = &approved.changes[..] else { return None };
    let (old, new) = (lf(change.old_version()), plain_text(change.new_version()?)?);
    match call {
        ToolCall::Write { content, must_be_new, .. } => {
            let content = match approved.is_private {
                true => is_same_text(content, &new.text.lf).then(|| content.clone())?,
                false => [bom(new), &new.text.raw()].concat(),
            };
            Some(ToolCall::Write { path, content, must_be_new: *must_be_new })
        }
        ToolCall::Edit { old: from, new: to, replace_all, .. }
            if edit_gives(old, from, to, *replace_all, &new.text.lf) =>
        {
            Some(ToolCall::Edit { path, old: from.clone(), new: to.clone(), replace_all: *replace_all })
        }
        ToolCall::Edit { .. } if !approved.is_private => {
            let found = replacement::single(old, &new.text.lf)?;
            let (old, new) = (old[found.old].into(), new.text.lf[found.new].into());
            Some(ToolCall::Edit { path, old, new, replace_all: false })
        }
        ToolCall::Cell { edit, .. } => {
            Some(ToolCall::Cell { path, edit: cell_edit(edit, old, &new.text.lf, approved)? })
        }
        _ => None,
    }
}

/// The agents' tools write UTF-8 text, and can't be relied on for a change of form alone.
fn is_within_reach(change: &FileChange) -> bool {
    let is_form_only = matches!(change, FileChange::Modify { old, new } if is_same_text(lf(Some(old)), lf(Some(new))));
    !is_form_only && change.versions().all(|version| plain_text(version).is_some())
}

/// UTF-8, with no lone CR, which only writegate takes for a line end.
fn plain_text(version: &Version) -> Option<&FileText> {
    let Content::Text(file) = &version.state.content else { return None };
    let raw = file.text.raw();
    let has_lone_cr = raw.split('\r').skip(1).any(|after| !after.starts_with('\n'));
    (file.charset.encoding == Encoding::UTF_8 && !has_lone_cr).then_some(file)
}

fn lf(version: Option<&Version>) -> &str {
    version.and_then(|version| version.state.content.text()).map_or("", |file| &file.text.lf)
}

fn bom(file: &FileText) -> &'static str {
    if file.charset.has_bom { BOM } else { "" }
}

/// Whether the agent's own edit, taken literally, turns `old` into `new`.
fn edit_gives(old: &str, from: &str, to: &str, replace_all: bool, new: &str) -> bool {
    if from.is_empty() {
        return old.is_empty() && is_same_text(to, new);
    }
    // Claude Code also deletes the line end after a match that is replaced with nothing.
    let may_take_line_end = to.is_empty() && !from.ends_with('\n') && old.contains(&format!("{from}\n"));
    !may_take_line_end && (replace_all || occurs_once(old, from)) && old.replace(from, to) == new
}

/// The agent's edit with the approved source, if that is all that was approved.
fn cell_edit(edit: &CellEdit, old: &str, new: &str, approved: &Handover) -> Option<CellEdit> {
    let mut edit = edit.clone();
    let approved_source = notebook::source_after(old, &edit, new).filter(|_| !approved.is_private);
    if let (CellChange::Replace { source, .. } | CellChange::Insert { source, .. }, Some(approved_source)) =
        (&mut edit.change, approved_source)
    {
        *source = approved_source;
    }
    notebook::have_same_cells(&notebook::edit("", old, &edit).ok()?, new).then_some(edit)
}

fn patch(changes: &[FileChange]) -> Option<String> {
    let mut patch = "*** Begin Patch\n".to_owned();
    let mut paths = HashSet::new();
    for change in changes {
        // Two operations on one path fail.
        for place in change.renamed_from().into_iter().chain([change.place()]) {
            paths.insert(&place.path).then_some(())?;
        }
        let path = spelled(&change.place().path)?;
        match change {
            FileChange::Create { new } => {
                patch += &format!("*** Add File: {path}\n");
                push_lines(&mut patch, '+', bom(plain_text(new)?), lf(Some(new)));
            }
            FileChange::Delete { .. } => patch += &format!("*** Delete File: {path}\n"),
            FileChange::Modify { old, new } | FileChange::Rename { old, new } => {
                patch += &format!("*** Update File: {}\n", spelled(&old.place.path)?);
                if change.renamed_from().is_some() {
                    patch += &format!("*** Move to: {path}\n");
                }
                push_hunks(&mut patch, plain_text(old)?, plain_text(new)?)?;
            }
        }
    }
    Some(patch + "*** End Patch")
}

fn spelled(path: &Path) -> Option<&str> {
    path.to_str().filter(|path| !path.contains(['\n', '\r']) && path.trim() == *path)
}

/// Unchanged lines are removed and added too: as context, one that starts with `***` or `@@` would be misread.
fn push_hunks(patch: &mut String, old: &FileText, new: &FileText) -> Option<()> {
    let mut replacements = replacement::several(&old.text.lf, &new.text.lf);
    // Even a plain move needs a hunk.
    if replacements.is_empty() {
        let first_line = 0..old.text.lf.split_inclusive('\n').next()?.len();
        replacements.push(replacement::Replacement { old: first_line.clone(), new: first_line });
    }
    for found in replacements {
        *patch += "@@\n";
        let is_at_start = found.old.start == 0;
        push_lines(patch, '-', if is_at_start { bom(old) } else { "" }, &old.text.lf[found.old]);
        push_lines(patch, '+', if is_at_start { bom(new) } else { "" }, &new.text.lf[found.new]);
    }
    Some(())
}

fn push_lines(patch: &mut String, sign: char, bom: &str, text: &str) {
    for (index, line) in text.split_terminator('\n').enumerate() {
        patch.push(sign);
        patch.extend([if index == 0 { bom } else { "" }, line, "\n"]);
    }
}
