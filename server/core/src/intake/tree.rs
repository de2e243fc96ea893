//! The workspace as it would be after the changes so far. Each file is followed from where it is on disk to
//! where it ends up, so that a call's steps add up to one change per file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use writegate_text::outcome::{Operation, Reason, Refusal};
use writegate_text::text::{Encoding, printable};

use super::stop::Stop;
use crate::change::{Content, Facts, FileState, FolderChange, Kind, MAX_FILES, Mode, Place};
use crate::guard::{CheckedPath, Pass, through_a_file};
use crate::snapshot::{Context, Snapshot};
use crate::store;

pub struct Tree<'a> {
    pub context: &'a Context<'a>,
    pub pass: Pass<'a>,
    pub files: Vec<Tracked>,
    pub folders: BTreeMap<PathBuf, FolderChange>,
    /// The folders that the call names itself. Those that only lie above a file are not among them.
    pub named_folders: BTreeSet<PathBuf>,
    /// Each path that has been looked at, and the file that is there now. `None` is a path that is free.
    paths: BTreeMap<PathBuf, Option<usize>>,
    /// The file that each path holds on disk.
    origins: BTreeMap<PathBuf, usize>,
    size: u64,
}

pub struct Tracked {
    /// Where it is on disk, or for a new file where it is first made.
    pub origin: Rc<CheckedPath>,
    pub snapshot: Snapshot,
    /// Where it is by now. `None` once it is deleted, and while it is being moved.
    pub path: Option<Rc<CheckedPath>>,
    pub state: FileState,
    /// Whether `state` has a new text, into which any unsaved text has gone.
    pub has_new_text: bool,
    pub replaces_unsaved_text: bool,
    pub as_sent: Option<Arc<String>>,
    /// What is known so far.
    pub facts: Facts,
}

/// What a path holds by now.
pub enum Lookup {
    File(usize),
    Folder,
    /// An editor may still have unsaved text under that name.
    Nothing(Box<Snapshot>),
}

impl<'a> Tree<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        let pass = context.host.guard.pass(&context.origin.caller.scope, context.config);
        let (files, folders, named_folders, paths, origins) = Default::default();
        Self { context, pass, files, folders, named_folders, paths, origins, size: 0 }
    }

    pub fn find(&mut self, path: &Rc<CheckedPath>, stated: Option<Encoding>) -> Result<Lookup, Stop> {
        let real = &path.target().real;
        if let Some(&Some(index)) = self.paths.get(real) {
            return Ok(Lookup::File(index));
        }
        if !self.files_below(real).is_empty() || matches!(self.folders.get(real), Some(FolderChange::Create { .. })) {
            return Ok(Lookup::Folder);
        }
        if self.is_free(real) {
            return Ok(Lookup::Nothing(Box::new(Snapshot { encoding: stated, ..Snapshot::default() })));
        }
        let (snapshot, _) = self.context.read(path, stated, None)?;
        match snapshot.state.clone() {
            None => Ok(Lookup::Nothing(Box::new(snapshot))),
            Some(state) if state.content != Content::Folder => self.track(path, snapshot, state).map(Lookup::File),
            Some(_) if self.is_emptied(path)? => Ok(Lookup::Nothing(Box::default())),
            Some(_) => Ok(Lookup::Folder),
        }
    }

    /// Makes a file where `find` found nothing. If the call deleted a file there, this becomes a new version of it.
    pub fn create(&mut self, path: &Rc<CheckedPath>, snapshot: Snapshot, mut state: FileState) -> Result<usize, Stop> {
        self.ensure_room(path)?;
        let deleted = self.origins.get(&path.target().real).copied().filter(|&index| self.files[index].is_deleted());
        let Some(index) = deleted else { return self.track(path, snapshot, state) };
        // The new version keeps the old mode, so a file that only its owner could read stays so.
        let old = &self.files[index].state;
        if !matches!(state.mode, Mode::Exactly(_)) && state.content.kind() == old.content.kind() {
            state.mode = old.mode.with_executable(state.mode.is_executable());
        }
        self.count_size(state.content.size())?;
        self.files[index].state = state;
        self.files[index].facts.operation = None;
        self.put(index, path);
        Ok(index)
    }

    /// Takes the file away from its path. It is put somewhere again, or deleted.
    pub(crate) fn lift(&mut self, index: usize) {
        let file = &mut self.files[index];
        let Some(path) = file.path.take() else { return };
        self.paths.insert(path.target().real.clone(), None);
        if file.snapshot.state.as_ref().is_some_and(|state| state.content.kind() == Kind::Link) {
            self.pass.stop_at_link(&file.origin.target().real);
        }
    }

    pub fn delete(&mut self, index: usize) {
        self.lift(index);
        self.files[index].facts.operation = Some(Operation::Removed);
    }

    /// Puts a lifted file where `find` found nothing.
    pub fn move_to(&mut self, index: usize, path: &Rc<CheckedPath>) -> Result<(), Stop> {
        self.ensure_room(path)?;
        self.put(index, path);
        Ok(())
    }

    pub(crate) fn set_content(&mut self, index: usize, content: Content) -> Result<(), Stop> {
        self.count_size(content.size().saturating_sub(self.files[index].state.content.size()))?;
        self.files[index].state.content = content;
        Ok(())
    }

    /// The file that was at this path on disk, wherever it is by now.
    pub fn original(&self, real: &Path) -> Option<&Tracked> {
        self.origins.get(real).map(|&index| &self.files[index])
    }

    /// Whether the changes so far have put something at the path or above it, or taken something away.
    pub(crate) fn has_touched(&self, real: &Path) -> bool {
        let is_changed = |path: &Path| match self.paths.get(path) {
            Some(&Some(index)) => {
                self.files[index].origin.target().real != path || self.files[index].snapshot.state.is_none()
            }
            Some(None) => true,
            None => false,
        };
        self.folders.contains_key(real) || real.ancestors().any(is_changed)
    }

    /// The files that the changes so far have below this path.
    pub fn files_below(&self, real: &Path) -> Vec<usize> {
        let after = self.paths.range::<Path, _>((Bound::Excluded(real), Bound::Unbounded));
        after.take_while(|(path, _)| path.starts_with(real)).filter_map(|(_, index)| *index).collect()
    }

    pub fn is_free(&self, real: &Path) -> bool {
        self.paths.get(real) == Some(&None)
    }

    pub(crate) fn ensure_few_enough(&self, more: usize) -> Result<(), Refusal> {
        if self.files.len() + more > MAX_FILES {
            let cause = format!("The change is over the limit of {MAX_FILES} files.");
            return Err(Refusal::new(Reason::TooLarge, cause, "Send it in smaller parts."));
        }
        Ok(())
    }

    fn track(&mut self, path: &Rc<CheckedPath>, snapshot: Snapshot, state: FileState) -> Result<usize, Stop> {
        self.ensure_few_enough(1)?;
        self.count_size(state.content.size())?;
        let index = self.files.len();
        if snapshot.state.is_some() {
            self.origins.insert(path.target().real.clone(), index);
        }
        let mut facts = facts_of(path);
        facts.writing.stated_encoding = snapshot.encoding.map(|it| it.name().to_owned());
        self.files.push(Tracked {
            origin: path.clone(),
            facts,
            snapshot,
            path: None,
            state,
            has_new_text: false,
            replaces_unsaved_text: false,
            as_sent: None,
        });
        self.put(index, path);
        Ok(index)
    }

    fn put(&mut self, index: usize, path: &Rc<CheckedPath>) {
        self.paths.insert(path.target().real.clone(), Some(index));
        self.files[index].path = Some(path.clone());
    }

    /// No file may stand where one of the path's folders has to be.
    pub(crate) fn ensure_room(&self, path: &CheckedPath) -> Result<(), Refusal> {
        let (real, name) = (&path.target().real, &path.target().name);
        let missing = store::missing_folders(path)?;
        let outermost = real.ancestors().nth(missing).filter(|_| missing > 0);
        let has_file_on_disk =
            outermost.is_some_and(|folder| !self.is_free(folder) && folder.symlink_metadata().is_ok());
        if has_file_on_disk || real.ancestors().skip(1).any(|above| matches!(self.paths.get(above), Some(Some(_)))) {
            return Err(through_a_file(name));
        }
        Ok(())
    }

    /// A second name that looks like the first would leave the caller working on a file that nobody else uses.
    pub(crate) fn ensure_no_look_alike(&self, path: &CheckedPath, moved: Option<&Path>) -> Result<(), Refusal> {
        let is_there = |other: &PathBuf| {
            let is_leaving =
                self.is_free(other) || matches!(self.folders.get(other), Some(FolderChange::Remove { .. }));
            !is_leaving && Some(&**other) != moved
        };
        let Some(other) = self.pass.look_alikes(path).into_iter().find(is_there) else { return Ok(()) };
        let name = other.file_name().unwrap_or_default().to_string_lossy();
        let escape = |unit| match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        let cause = format!(
            "{} does not exist, but {} does. That name looks the same, and is spelled \"{}\" in JSON.",
            path.target().name,
            printable(&name),
            name.encode_utf16().map(escape).collect::<String>()
        );
        Err(Refusal::new(Reason::AlreadyExists, cause, "Use that spelling, or a name that looks different."))
    }

    fn count_size(&mut self, more: usize) -> Result<(), Refusal> {
        self.size += more as u64;
        let limit = self.context.config.max_message_size();
        if self.size > limit {
            let cause = format!("The files of this change are over the limit of {limit} bytes in all.");
            return Err(Refusal::new(Reason::TooLarge, cause, "Send it in smaller parts."));
        }
        Ok(())
    }
}

impl Tracked {
    pub fn is_deleted(&self) -> bool {
        self.path.is_none() && self.facts.operation == Some(Operation::Removed)
    }

    pub fn keeps_its_content(&self) -> bool {
        self.path.is_some() && self.snapshot.state.as_ref().is_some_and(|old| old.content == self.state.content)
    }

    /// Its name by now.
    pub fn name(&self) -> &str {
        &self.path.as_ref().unwrap_or(&self.origin).target().name
    }
}

pub fn place_of(path: &CheckedPath) -> Place {
    Place { path: path.target().real.clone(), name: path.target().name.clone() }
}

pub fn facts_of(path: &CheckedPath) -> Facts {
    let mut facts = Facts::of(place_of(path));
    facts.access.is_outside_workspace = Some(path.target().is_outside_workspace);
    facts
}
