//! Which folders an approved set is to change, and which it did change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use writegate_text::outcome::Refusal;

use super::reconcile::Clash;
use crate::change::{
    ChangeSet, Conflict, Content, Fate, FileChange, FolderChange, FolderState, Kind, Place, Resolution, has_below,
};
use crate::guard::{CheckedPath, Pass};
use crate::store;

/// The folders to make, change or remove, starting from what is on disk now. `checked` has each accepted file's path.
pub fn as_they_are_now<'a>(
    pass: &Pass,
    set: &ChangeSet,
    checked: impl Fn(&Path) -> &'a CheckedPath,
) -> Result<Vec<FolderChange>, Refusal> {
    let mut missing = BTreeSet::new();
    for new in changes(set, Fate::Accepted).filter_map(FileChange::new_version) {
        let count = store::missing_folders(checked(&new.place.path))?;
        missing.extend(new.place.path.ancestors().skip(1).take(count));
    }
    let mut folders = Vec::new();
    for change in still_wanted(&set.folders, &paths(set, Fate::Accepted), &paths(set, Fate::Rejected)) {
        let path = change.path();
        let state_now = || pass.check_entry(path).and_then(|path| store::folder_state(&path));
        let (old, new) = match change {
            _ if change.new_state().is_some() && missing.remove(path.as_path()) => (None, change.new_state()),
            FolderChange::Create { state, .. } if !path.is_dir() => (None, Some(state)),
            FolderChange::Create { .. } => continue,
            // One that is forbidden by now, or can't be read, stays.
            FolderChange::Remove { .. } => (state_now().unwrap_or_default(), None),
            FolderChange::Modify { new, .. } => match state_now()? {
                Some(old) => (Some(old), Some(new)),
                None => continue,
            },
        };
        folders.extend(FolderChange::between(path.clone(), old, new.cloned()));
    }
    let by_default = |path: &Path| FolderChange::Create { path: path.to_owned(), state: FolderState::default() };
    folders.extend(missing.into_iter().map(by_default));
    Ok(folders)
}

/// The empty folders whose removal the review showed, with their positions.
pub fn named_for_removal(set: &ChangeSet) -> impl Iterator<Item = (usize, &Place)> {
    set.accepted().filter_map(|(position, file)| match &file.change {
        FileChange::Delete { old } if old.state.content == Content::Folder => Some((position, &old.place)),
        _ => None,
    })
}

/// An empty folder that has gained something during the review is no longer the one whose removal was approved.
pub fn ensure_emptied(pass: &Pass, set: &ChangeSet) -> Result<(), Clash> {
    let removals = set.folders.iter().filter(|change| change.new_state().is_none());
    let removed: BTreeSet<_> = removals.map(FolderChange::path).collect();
    for (position, place) in named_for_removal(set) {
        let refused = |refusal: Refusal| Clash { position, ..refusal.into() };
        for folder in removed.iter().filter(|folder| folder.starts_with(&place.path)) {
            let names = store::list(&pass.check_entry(folder).map_err(refused)?, removed.len() + 1)
                .map_err(|error| refused(Refusal::io(format!("list {}", place.name), error)))?;
            if names.iter().any(|name| !removed.contains(&folder.join(name))) {
                let conflict = Resolution::Conflict { name: place.name.clone(), conflict: Conflict::FolderFilled };
                return Err(Clash { position, ..conflict.into() });
            }
        }
    }
    Ok(())
}

/// After a write: leaves only the changes that took place, and gives each new folder the mode that it really has.
pub fn keep_those_made(folders: &mut Vec<FolderChange>) {
    folders.retain_mut(|change| match change {
        FolderChange::Create { path, state } => {
            state.mode = store::mode_at(path, Kind::Folder).unwrap_or(state.mode);
            path.try_exists().unwrap_or(true)
        }
        FolderChange::Remove { path, .. } => store::mode_at(path, Kind::Folder).is_none(),
        FolderChange::Modify { .. } => true,
    });
}

pub fn changes(set: &ChangeSet, fate: Fate) -> impl Iterator<Item = &FileChange> {
    set.files.iter().filter(move |file| file.facts.fate == fate).map(|file| &file.change)
}

fn paths(set: &ChangeSet, fate: Fate) -> BTreeSet<&Path> {
    changes(set, fate).flat_map(FileChange::versions).map(|version| version.place.path.as_path()).collect()
}

/// The folder changes to make. If a file in a folder is rejected, only the folders above accepted files change.
fn still_wanted<'a>(
    folders: &'a [FolderChange],
    accepted: &BTreeSet<&Path>,
    rejected: &BTreeSet<&Path>,
) -> Vec<&'a FolderChange> {
    let all: BTreeSet<_> = folders.iter().map(FolderChange::path).map(PathBuf::as_path).collect();
    let is_wanted = |folder: &&FolderChange| {
        let mut around = folder.path().ancestors().filter(|above| all.contains(above));
        has_below(accepted, folder.path()) || !around.any(|above| has_below(rejected, above))
    };
    folders.iter().filter(is_wanted).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rejected_file_keeps_the_empty_folders_beside_it_as_they_are_in_any_order() {
        let mut folders = ["d", "d/empty", "d/sub", "other"]
            .map(|path| FolderChange::Remove { path: path.into(), state: FolderState::default() });
        let (accepted, rejected) = ([Path::new("d/sub/a")].into(), [Path::new("d/b")].into());
        for _ in 0..folders.len() {
            folders.rotate_left(1);
            let mut wanted: Vec<_> = still_wanted(&folders, &accepted, &rejected).iter().map(|it| it.path()).collect();
            wanted.sort();
            assert_eq!(wanted, ["d", "d/sub", "other"].map(Path::new));
        }
    }
}
