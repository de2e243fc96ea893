//! Deleting or moving a folder does so to each file in it, and the guard checks each of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use writegate_text::outcome::{Reason, Refusal};

use super::stop::Stop;
use super::tree::{Lookup, Tree, facts_of, place_of};
use crate::change::{Content, FileChange, FileState, FolderChange, FolderState, MAX_FILES, Version, has_below};
use crate::guard::CheckedPath;
use crate::store;

impl Tree<'_> {
    pub(crate) fn delete_folder(&mut self, folder: &Rc<CheckedPath>) -> Result<(), Stop> {
        let folders = self.read_folder(folder)?;
        self.named_folders.insert(folder.target().real.clone());
        for index in self.files_below(&folder.target().real) {
            self.delete(index);
        }
        for (path, state) in folders {
            self.change_folder(path, Some(state), None);
        }
        Ok(())
    }

    pub(crate) fn move_folder(&mut self, folder: &Rc<CheckedPath>, to: &Rc<CheckedPath>) -> Result<(), Stop> {
        let (from, name) = (&folder.target().real, &folder.target().name);
        if to.target().real.starts_with(from) {
            let cause = format!("The folder {name} can't be moved into itself, to {}.", to.target().name);
            return Err(Refusal::new(Reason::InvalidParameter, cause, "Choose a place outside it.").into());
        }
        self.ensure_absent(to)?;
        self.ensure_no_look_alike(to, Some(from))?;
        self.ensure_room(to)?;
        let folders = self.read_folder(folder)?;
        let destination = |tree: &Self, path: &Path| {
            let below = path.strip_prefix(from).unwrap_or(path);
            let moved: PathBuf = to.target().real.components().chain(below.components()).collect();
            tree.pass.check_entry(&moved).map(Rc::new)
        };
        self.named_folders.extend([from.clone(), to.target().real.clone()]);
        for index in self.files_below(from) {
            let Some(path) = self.files[index].path.clone() else { continue };
            let moved = destination(self, &path.target().real)?;
            self.lift(index);
            self.move_to(index, &moved)?;
        }
        for (path, state) in folders {
            let made = destination(self, &path)?.target().real.clone();
            self.change_folder(path, Some(state.clone()), None);
            self.change_folder(made, None, Some(state));
        }
        Ok(())
    }

    /// The folders above a file that has gone are removed if that leaves them empty, as git does.
    pub(crate) fn remove_folders_above(&mut self, file: &CheckedPath) {
        let target = file.target();
        for folder in target.real.ancestors().skip(1).take_while(|folder| *folder != target.root) {
            // One that can't be read, or is a workspace itself, simply stays.
            if !self.folders.contains_key(folder)
                && let Ok(Some(state)) = self.pass.check_entry(folder).and_then(|path| store::folder_state(&path))
            {
                self.change_folder(folder.to_owned(), Some(state), None);
            }
        }
    }

    /// `None` stands for no folder. The change adds up with any earlier one, so removing a folder cancels its pending
    /// creation, and creating one cancels its pending removal. The one on disk then gets the `new` state.
    pub(crate) fn change_folder(&mut self, path: PathBuf, old: Option<FolderState>, new: Option<FolderState>) {
        let on_disk = self.folders.remove(&path).map_or(old, |earlier| earlier.old_state().cloned());
        self.folders.extend(FolderChange::between(path.clone(), on_disk, new).map(|change| (path, change)));
    }

    /// Whether this folder on disk is to go, along with all that is in it.
    pub(crate) fn is_emptied(&self, folder: &CheckedPath) -> Result<bool, Stop> {
        if !matches!(self.folders.get(&folder.target().real), Some(FolderChange::Remove { .. })) {
            return Ok(false);
        }
        for child in self.children(folder)? {
            let is_emptied_folder =
                self.folders.contains_key(&child) && self.is_emptied(&self.pass.check_entry(&child)?)?;
            if !self.is_free(&child) && !is_emptied_folder {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes every file in the folder into the tree, however deep. Gives the folders that are in it by now, and itself.
    fn read_folder(&mut self, folder: &Rc<CheckedPath>) -> Result<Vec<(PathBuf, FolderState)>, Stop> {
        let mut folders = Vec::new();
        let mut on_disk = Vec::new();
        let mut to_visit = vec![folder.clone()];
        // Names come first, so that a folder with too many files is refused before any is read.
        while let Some(folder) = to_visit.pop() {
            let Some(state) = store::folder_state(&folder)? else { continue };
            folders.push((folder.target().real.clone(), state));
            for child in self.children(&folder)? {
                let child = Rc::new(self.pass.check_entry(&child)?);
                if store::folder_state(&child)?.is_some() {
                    to_visit.push(child);
                } else if self.original(&child.target().real).is_none() {
                    on_disk.push(child);
                }
                self.ensure_few_enough(on_disk.len().max(folders.len() + to_visit.len()))?;
            }
        }
        for file in on_disk {
            self.find(&file, None).map_err(|stop| stop.about(|| facts_of(&file)))?;
        }
        let real = &folder.target().real;
        // Earlier steps of the call may have made folders here, or removed some.
        folders.retain(|(path, _)| self.folders.get(path).is_none_or(|it| path == real && it.new_state().is_none()));
        for change in self.folders.values() {
            if let Some(state) = change.new_state()
                && change.path().starts_with(real)
            {
                folders.push((change.path().clone(), state.clone()));
            }
        }
        Ok(folders)
    }

    fn children(&self, folder: &CheckedPath) -> Result<Vec<PathBuf>, Refusal> {
        let target = folder.target();
        let names =
            store::list(folder, MAX_FILES + 1).map_err(|error| Refusal::io(format!("list {}", target.name), error))?;
        Ok(names.into_iter().map(|name| target.real.join(name)).collect())
    }

    /// Makes a change to show for each named folder that has no changed file in it. `changed` has the changed files'
    /// paths.
    pub(crate) fn stand_ins(&self, changed: &BTreeSet<&Path>) -> Result<Vec<(CheckedPath, FileChange)>, Stop> {
        let mut stand_ins = Vec::new();
        for change in self.named_folders.iter().filter_map(|path| self.folders.get(path)) {
            if has_below(changed, change.path()) {
                continue;
            }
            let path = self.pass.check_entry(change.path())?;
            let version = |state: &FolderState| Version {
                place: place_of(&path),
                state: FileState::new(Content::Folder, state.mode),
            };
            let stand_in = match change {
                FolderChange::Create { state, .. } => FileChange::Create { new: version(state) },
                FolderChange::Modify { old, new, .. } if old.mode != new.mode => {
                    FileChange::Modify { old: version(old), new: version(new) }
                }
                FolderChange::Remove { state, .. } if change.path().is_dir() && self.is_emptied(&path)? => {
                    FileChange::Delete { old: version(state) }
                }
                FolderChange::Modify { .. } | FolderChange::Remove { .. } => continue,
            };
            stand_ins.push((path, stand_in));
        }
        Ok(stand_ins)
    }

    /// Fails unless the path is free for a move.
    pub(crate) fn ensure_absent(&mut self, path: &Rc<CheckedPath>) -> Result<(), Stop> {
        match self.find(path, None)? {
            Lookup::Nothing(snapshot) if snapshot.unsaved.is_none() => Ok(()),
            _ => {
                let cause = format!("{} exists already.", path.target().name);
                let advice = "Choose another name, or delete it first in the same call.";
                Err(Refusal::new(Reason::AlreadyExists, cause, advice).into())
            }
        }
    }
}
