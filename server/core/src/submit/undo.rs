//! Decides which files an undo takes back, and which it leaves and names.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use writegate_text::outcome::{Reason, Refusal};
use writegate_text::text;

use crate::buffers::{NoBuffers, OpenBuffers};
use crate::change::{LeftFile, Origin, Place, Resolution, Undone};
use crate::checkout::Checkout;
use crate::git::History;
use crate::guard::Scope;
use crate::host::Host;
use crate::intake::{self, Proposed, Stop};
use crate::ledger::Part;
use crate::policy::Covers;
use crate::review::ReviewerKind;
use crate::snapshot::Context;
use crate::standing::chain::Role;
use crate::standing::{Extent, Obstacle, Standing, StandingFile};
use crate::target::{self, Subject, Target, Unsure};
use crate::unread::Unread;
use crate::{grants, report};

#[derive(Clone, serde::Serialize)]
pub enum Undo {
    /// It is put to a person, who is told of the files that it has to leave.
    Reviewed(Target),
    /// By `--yes`. One conflict stops it all.
    Confirmed(Target),
    /// Unread hunks, by their ids. A person is looking at them in this reviewer, so it needs no review.
    Hunks(Vec<String>, ReviewerKind),
}

/// Fills in `origin`. The outer error is one that leaves no entry: there was nothing to propose.
pub fn propose(
    host: &Host,
    editors: &dyn OpenBuffers,
    origin: &mut Origin,
    undo: &Undo,
    workspace: &[PathBuf],
) -> Result<Result<Proposed, Stop>, Refusal> {
    let mut standing = match undo {
        Undo::Reviewed(target) => target::find(host, target, workspace, Unsure::Counts)?,
        Undo::Confirmed(target) => target::find(host, target, workspace, Unsure::IsOnlyNamed)?,
        Undo::Hunks(ids, reviewer) => {
            let buffers = if *reviewer == ReviewerKind::Terminal { &NoBuffers } else { editors };
            Unread { host, workspace, buffers }.for_undo(ids)?
        }
    };
    name_from(workspace, &mut standing);
    let config = host.config()?;
    origin.caller.scope = standing.scope.clone();
    origin.is_set = standing.files.len() > 1 || own_origins(&standing).any(|origin| origin.is_set);
    origin.undoes = Some(undone(host, &standing)?);
    if let Undo::Reviewed(target) | Undo::Confirmed(target) = undo
        && matches!(target.subject, Subject::Task(_))
    {
        origin.summary = Some(format!("Undo {}", standing.name));
    }

    let mut set = match intake::from_standing(&Context { host, config: &config, editors, origin }, &mut standing) {
        Ok(set) => set,
        Err(stop) => return Ok(Err(stop)),
    };
    let is_all_or_nothing = set.files.is_empty() || matches!(undo, Undo::Confirmed(_));
    let can_go_on = !set.files.is_empty() || own_origins(&standing).any(|origin| origin.command.is_some());
    // A file that could not be read may be why another seems to be in conflict, so its error comes first.
    let stops = standing.files.iter().filter(|_| is_all_or_nothing).filter_map(|file| stop_for(file, can_go_on));
    if let Some(stop) = stops.min_by_key(|stop| matches!(stop.resolution, Resolution::Conflict { .. })) {
        if let Some(undone) = &mut origin.undoes {
            undone.has_other_files = !set.files.is_empty();
        }
        return Ok(Err(stop));
    }
    if let Some(undone) = &mut set.origin.undoes {
        undone.left = standing.files.iter().filter_map(left_file).collect();
        if !undone.is_redo {
            undone.notes = kept_by_git(&standing);
        }
    }
    set.origin.is_set |= set.files.len() > 1;
    Ok(Ok(Proposed { set, private_miss: None }))
}

/// Writes that were made from a sub-folder have its names. An undo from higher up in that checkout uses its own.
fn name_from(workspace: &[PathBuf], standing: &mut Standing) {
    if let ([own], [theirs]) = (workspace, &standing.scope.real_folders()[..])
        && theirs != own
        && theirs.starts_with(own)
        && Checkout::around(theirs) == Checkout::around(own)
    {
        standing.scope = Scope { base: own.clone(), folders: vec![own.clone()] };
    }
    let folders = standing.scope.real_folders();
    for place in standing.files.iter_mut().map(|file| &mut file.facts.place).filter(|it| !folders.contains(&it.path)) {
        place.name = report::name_within(place, &folders);
    }
}

fn own_origins(standing: &Standing) -> impl Iterator<Item = &Origin> {
    standing.writes.iter().filter(|write| write.role == Role::Own).map(|write| &write.entry.record.origin)
}

fn undone(host: &Host, standing: &Standing) -> Result<Undone, Refusal> {
    let agents: BTreeSet<_> = own_origins(standing).flat_map(Origin::agents_to_tell).collect();
    let is_whole = matches!(standing.extent, Extent::Whole);
    let tasks: BTreeSet<_> = own_origins(standing).filter(|_| is_whole).map(Origin::task_key).collect();
    Ok(Undone {
        name: standing.name.clone(),
        ids: own_origins(standing).map(|origin| origin.id.to_string()).collect(),
        is_redo: own_origins(standing).all(|origin| origin.undoes.as_ref().is_some_and(|undone| !undone.is_redo)),
        agents: agents.into_iter().collect(),
        ends_grant: grants::live(host)?
            .iter()
            .any(|grant| matches!(&grant.covers, Covers::Task { key, .. } if tasks.contains(key))),
        has_lost_writes: standing.has_lost_writes,
        ..Undone::default()
    })
}

/// An undo changes files only, so it says which of its changes git still has.
fn kept_by_git(standing: &Standing) -> Vec<String> {
    let mut histories = HashMap::new();
    let (mut committed, mut staged) = (Vec::new(), Vec::new());
    for file in standing.files.iter().filter(|file| file.obstacle.is_none()) {
        let Place { path, name } = &file.facts.place;
        let Some(checkout) = path.parent().and_then(Checkout::around) else { continue };
        let Some(history) = histories.entry(checkout.top.clone()).or_insert_with(|| History::of(checkout)) else {
            continue;
        };
        if has_change(history.committed(path), file) {
            committed.push(name.as_str());
        } else if has_change(history.staged(path), file) {
            staged.push(name.as_str());
        }
    }
    report::still_in_git(&committed, &staged)
}

/// `blob` is what git has at the file's path. That it lacks a deleted file proves nothing: it may never have had it.
fn has_change(blob: Option<Vec<u8>>, file: &StandingFile) -> bool {
    let (Some(blob), Some(now)) = (blob, &file.now) else { return false };
    let Some(old) = file.baseline.as_ref().filter(|old| old.place.path == now.place.path) else { return true };
    let (old, new) = (&old.state.content, &now.state.content);
    match (old.text(), new.text()) {
        (Some(old), Some(new)) if old.text.lf != new.text.lf => {
            let blob = text::normalize(text::decode_lossy(&blob, Some(new.charset.encoding)).into_owned());
            text::has_change(&blob, &old.text.lf, &new.text.lf)
        }
        _ => old != new && blob == *new.bytes(),
    }
}

/// `None` for a file that is undone, or that no undo could take back and so is only named.
fn stop_for(file: &StandingFile, can_go_on: bool) -> Option<Stop> {
    let stop = match file.obstacle.as_ref()? {
        Obstacle::Conflict(conflict, diff) => {
            Stop::conflict(&file.facts.place.name, *conflict).with_excerpt(Part::Diff, diff.clone())
        }
        Obstacle::Refused(refusal) if can_go_on && matches!(refusal.reason, Reason::Protected | Reason::TooLarge) => {
            return None;
        }
        Obstacle::Refused(refusal) => refusal.clone().into(),
        Obstacle::NotKept | Obstacle::Unsure => return None,
    };
    Some(stop.about(|| file.facts.clone()))
}

fn left_file(file: &StandingFile) -> Option<LeftFile> {
    let is_conflict = matches!(file.obstacle, Some(Obstacle::Conflict(..)));
    Some(LeftFile { name: file.facts.place.name.clone(), why: report::why_left(file)?, is_conflict })
}
