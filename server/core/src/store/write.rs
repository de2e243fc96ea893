//! Carries out a plan: stage every file, look at the old ones once more, change every path, and sync the folders.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::ops::Bound;
use std::path::Path;
use std::time::Duration;

use super::folders::{self, Folders};
use super::plan::{Failure, Method, Plan};
use super::stage::{Staged, stage};
use super::stamp::ensure_same_marks;
use super::{Overtaken, WriteError, in_place, late_save};
use crate::approval::Permit;
use crate::change::{FolderChange, Kind};
use crate::guard::CheckedPath;

pub fn write(_permit: &Permit, plan: &Plan) -> Result<(), Failure> {
    let mut steps = Vec::with_capacity(plan.steps.len());
    for step in &plan.steps {
        let folders = Folders::open(step.path).map_err(|error| step.failure(error.into()))?;
        steps.push(Staged { step, depth: folders.opened.len() - 1 });
    }
    let handles = plan.handles.iter().map(|&path| (path.target().real.as_path(), path)).collect();
    let (done, made_folders) = Default::default();
    let mut writer = Writer { plan, steps: &steps, handles, done, has_changed_a_folder: false, made_folders };

    if let Err((name, error)) = stage(&steps).and_then(|()| writer.change_paths()) {
        let is_torn = !writer.clear_up() || writer.has_changed_a_folder || !writer.done.changed.is_empty();
        return Err(match error {
            WriteError::Failed(error) if is_torn => (name, WriteError::Torn(error)),
            WriteError::ChangedMeanwhile if is_torn => (name, WriteError::Overtaken(writer.done)),
            error => (name, error),
        });
    }
    writer.sync_folders();
    Ok(())
}

/// Removes what a killed write left behind, and gives whether there was any. It may be in any folder on the way to
/// the path.
pub fn remove_temporary(_permit: &Permit, path: &CheckedPath, temporary: &str) -> io::Result<bool> {
    let mut was_there = false;
    for folder in &Folders::open(path)?.opened {
        if folder.symlink_metadata(temporary).is_ok() {
            folder.remove_file(OsStr::new(temporary))?;
            was_there = true;
        }
    }
    Ok(was_there)
}

struct Writer<'a> {
    plan: &'a Plan<'a>,
    steps: &'a [Staged<'a>],
    handles: BTreeMap<&'a Path, &'a CheckedPath>,
    done: Overtaken,
    /// Whether a folder that was there before has been changed or removed.
    has_changed_a_folder: bool,
    made_folders: Vec<&'a Path>,
}

impl<'a> Writer<'a> {
    /// Removals come last, since they are the hardest to put back, unless they are in the way.
    fn change_paths(&mut self) -> Result<(), Failure> {
        let (removals, puts): (Vec<_>, Vec<_>) = self.steps.iter().partition(|staged| staged.step.after.is_none());
        let new_files: BTreeSet<_> = puts.iter().map(|staged| staged.step.path.target().real.as_path()).collect();
        let made = self.plan.folders.iter().filter(|folder| matches!(folder, FolderChange::Create { .. }));
        let new_folders: BTreeSet<_> = made.map(|folder| folder.path().as_path()).collect();
        let is_below_a_new_file = |path: &Path| path.ancestors().any(|above| new_files.contains(above));
        let is_in_the_way = |path: &Path| is_below_a_new_file(path) || new_folders.contains(path);
        let (first, last): (Vec<_>, Vec<_>) =
            removals.into_iter().partition(|staged| is_in_the_way(&staged.step.path.target().real));

        self.take_steps(&first)?;
        self.remove_folders(is_below_a_new_file)?;
        self.create_folders()?;
        self.take_steps(&puts)?;
        self.take_steps(&last)?;
        self.remove_folders(|path| !is_below_a_new_file(path))
    }

    fn take_steps(&mut self, steps: &[&Staged]) -> Result<(), Failure> {
        late_save::with_closer(steps.len(), |close| {
            for staged in steps {
                let late_save = take_step(staged, close).map_err(|error| staged.step.failure(error))?;
                let real = &staged.step.path.target().real;
                self.done.changed.insert(real.clone());
                if let Some(bytes) = late_save {
                    self.done.late_save = Some((real.clone(), bytes));
                    return Err(staged.step.failure(WriteError::ChangedMeanwhile));
                }
            }
            Ok(())
        })
    }

    /// Makes the new folders, and gives those that change their new state. Parents come first.
    fn create_folders(&mut self) -> Result<(), Failure> {
        let changes: BTreeMap<_, _> = self.plan.folders.iter().map(|change| (change.path(), change)).collect();
        for (path, change) in changes {
            let result = match change {
                FolderChange::Create { state, .. } => {
                    self.made_folders.push(path);
                    self.open_above(path).and_then(|folders| folders.create_folder(state))
                }
                FolderChange::Modify { new, .. } => {
                    self.has_changed_a_folder = true;
                    self.open_above(path).and_then(|folders| folders.set_state_of_folder(new))
                }
                FolderChange::Remove { .. } => continue,
            };
            result.map_err(|error| (path.display().to_string(), error.into()))?;
        }
        Ok(())
    }

    /// Children come first.
    fn remove_folders(&mut self, is_due: impl Fn(&Path) -> bool) -> Result<(), Failure> {
        let removals = self.plan.folders.iter().filter(|change| change.new_state().is_none());
        let due: BTreeSet<_> = removals.map(|change| change.path().as_path()).filter(|path| is_due(path)).collect();
        for path in due.into_iter().rev() {
            match self.open_above(path).and_then(|folders| folders.remove_empty_folder()) {
                Ok(()) => self.has_changed_a_folder = true,
                Err(error) if error.kind() != io::ErrorKind::NotFound && self.plan.must_go.contains(&path) => {
                    return Err((path.display().to_string(), error.into()));
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// The change is already visible, so a failure here can't be reported as "nothing was written".
    fn sync_folders(&self) {
        let renamed = self.steps.iter().filter(|staged| !matches!(staged.step.method(), Method::InPlace(..)));
        let changed = renamed
            .map(|staged| &staged.step.path.target().real)
            .chain(self.plan.folders.iter().map(FolderChange::path));
        let mut synced = BTreeSet::new();
        for path in changed {
            if synced.insert(path.parent())
                && let Err(error) = self.open_above(path).and_then(|above| folders::sync(above.deepest()))
            {
                tracing::warn!("{} is written, but its folder could not be synced: {error}", path.display());
            }
        }
    }

    /// Gives whether every temporary file is gone.
    fn clear_up(&self) -> bool {
        let mut is_clear = true;
        for Staged { step, depth } in self.steps {
            if step.after.is_some()
                && let Ok(folders) = Folders::open(step.path)
                && let Ok(folder) = folders.at_depth(*depth)
                && folder.remove_file(OsStr::new(&step.temporary)).is_err()
            {
                is_clear &= folder.symlink_metadata(&step.temporary).is_err();
            }
        }
        for path in self.made_folders.iter().rev() {
            let _ = self.open_above(path).and_then(|folders| folders.remove_empty_folder());
        }
        is_clear
    }

    fn open_above(&self, path: &Path) -> io::Result<Folders<'a>> {
        let next = self.handles.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).next();
        let (_, handle) = next.filter(|(real, _)| real.starts_with(path)).ok_or(io::ErrorKind::PermissionDenied)?;
        Folders::open_above(handle, path)
    }
}

/// Gives what another program saved to the old file at the last moment, if it did.
fn take_step(staged: &Staged, close: &dyn Fn(File)) -> Result<Option<Vec<u8>>, WriteError> {
    let (step, old_file) = (staged.step, staged.step.old_file());
    let folders = Folders::open(step.path)?;
    let (folder, name) = (folders.existing()?, folders.file_name);
    let change_entry = |change: &dyn Fn() -> io::Result<()>| {
        late_save::around(&folders, old_file, close, || {
            retry_while_blocked(cfg!(windows), || {
                ensure_same_marks(folder, name, old_file)?;
                Ok(change()?)
            })
        })
    };
    let after = match step.method() {
        Method::InPlace(before, after) => return in_place::change(&folders, before, after).map(|()| None),
        Method::Remove => return change_entry(&|| folder.remove_file(name)),
        Method::Replace(after) | Method::Move(_, after) => after,
    };
    let (staging, temporary) = (folders.at_depth(staged.depth)?, OsStr::new(&step.temporary));
    let Some(before) = old_file else {
        return change_entry(&|| staging.rename_to_free_name(temporary, folder, name)).map_err(|error| match error {
            WriteError::Failed(error) if error.kind() == io::ErrorKind::AlreadyExists => WriteError::ChangedMeanwhile,
            error => error,
        });
    };
    match change_entry(&|| staging.rename(temporary, folder, name)) {
        // On an older Linux, this is the first sign of a bind-mounted file.
        Err(WriteError::Failed(error))
            if error.kind() == io::ErrorKind::ResourceBusy && (before.kind, after.kind) == (Kind::File, Kind::File) =>
        {
            staging.remove_file(temporary)?;
            in_place::change(&folders, before, after).map(|()| None)
        }
        renamed => renamed,
    }
}

/// On Windows, scanners and indexers open a new file for a moment, which blocks the rename.
fn retry_while_blocked(on_windows: bool, mut rename: impl FnMut() -> Result<(), WriteError>) -> Result<(), WriteError> {
    const SHARING_VIOLATION: i32 = 32;
    let is_blocked = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    for pause in (0..11).map(|attempt| Duration::from_millis(1 << attempt)) {
        match rename() {
            Err(WriteError::Failed(error)) if on_windows && is_blocked(&error) => std::thread::sleep(pause),
            result => return result,
        }
    }
    rename()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_briefly_blocked_rename_is_retried_on_windows_only() {
        for on_windows in [true, false] {
            let mut results =
                vec![Ok(()), Err(io::ErrorKind::PermissionDenied.into()), Err(io::Error::from_raw_os_error(32))];
            let result = retry_while_blocked(on_windows, || Ok(results.pop().unwrap()?));
            assert_eq!((result.is_ok(), results.len()), if on_windows { (true, 0) } else { (false, 2) });
        }
    }
}
