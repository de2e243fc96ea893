//! Checks an approved set once more, under the write lock: the guard again, each file again, and the merge.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use writegate_text::outcome::Refusal;
use writegate_text::text::{self, Encoding};

use super::folders;
use super::merge::Merged;
use super::paths::{by_path, check_empty_folders};
use super::reconcile::{Clash, reconcile};
use crate::change::{ChangeSet, Concern, Conflict, Fate, FileChange, Kind, Place, ProposedFile, Resolution, has_below};
use crate::guard::{CheckedPath, Pass};
use crate::snapshot::{Context, Snapshot};
use crate::store::{self, NewFile, Plan, Step, Stored};

/// A set that fits the files as they are now.
pub struct Recheck {
    pub set: ChangeSet,
    /// The positions of the files whose merge a person has to see.
    pub unseen: Vec<usize>,
    paths: BTreeMap<PathBuf, (CheckedPath, Option<Stored>)>,
    empty_folders: Vec<CheckedPath>,
}

impl Recheck {
    pub fn take(pass: &Pass, context: &Context, approved: &ChangeSet) -> Result<Self, Clash> {
        let old_paths = |fate| {
            let leaving = folders::changes(approved, fate).filter(|it| !matches!(it, FileChange::Modify { .. }));
            leaving.filter_map(FileChange::old_version)
        };
        for old in old_paths(Fate::Accepted).filter(|old| old.state.content.kind() == Kind::Link) {
            pass.stop_at_link(&old.place.path);
        }
        let removals = approved.folders.iter().filter(|folder| folder.new_state().is_none());
        let mut checker = FileChecker {
            pass,
            context,
            freed: old_paths(Fate::Accepted).map(|old| old.place.path.as_path()).collect(),
            still_taken: old_paths(Fate::Rejected).map(|old| old.place.path.as_path()).collect(),
            removed_folders: removals.map(|folder| folder.path().as_path()).collect(),
            paths: BTreeMap::new(),
        };
        let (mut set, mut unseen) = (approved.clone(), Vec::new());
        for (position, file) in approved.accepted() {
            let reconciled = checker.check(file).map_err(|clash| Clash { position, ..clash })?;
            unseen.extend(reconciled.is_close.then_some(position));
            set.files[position] = reconciled.file;
        }
        let paths = checker.paths;
        set.folders = folders::as_they_are_now(pass, &set, |real| &paths[real].0)?;
        folders::ensure_emptied(pass, &set)?;
        let files = paths.keys().map(PathBuf::as_path).collect();
        let empty_folders = check_empty_folders(pass, &set.folders, &files)?;
        Ok(Self { set, unseen, paths, empty_folders })
    }

    /// Whether a file has become sensitive since the set was proposed.
    pub fn has_sensitive_path(&self, pass: &Pass) -> bool {
        self.paths.values().any(|(path, _)| pass.sensitivity(path).is_some())
    }

    /// Whether a file has changed since `approved` was made. Growth under an append does not count.
    pub fn differs_from(&self, approved: &ChangeSet) -> bool {
        self.set.files.iter().zip(&approved.files).any(|(now, then)| {
            now.base != then.base && !now.facts.writing.is_at_tail
                || now.facts.writing.unsaved_from != then.facts.writing.unsaved_from
        })
    }

    /// The approved set, with the merged text in place of each file whose merge nobody has seen.
    pub fn to_show_again(&self, approved: &ChangeSet) -> ChangeSet {
        let mut set = approved.clone();
        for &position in &self.unseen {
            let (then, mut file) = (&approved.files[position], self.set.files[position].clone());
            // What the person changed is told to the agent apart from what changed in the file.
            let rebased = file.agents_text.as_ref().and_then(|text| text::merge(&then.base, &file.base, text).text());
            file.agents_text = rebased.map(Into::into).or(file.agents_text).filter(|_| file.facts.work.is_edited);
            (file.typed, file.as_sent, file.facts.fate) = (None, None, Fate::Undecided);
            file.facts.add_concern(Concern::CloseMerge);
            file.facts.notes.warnings.iter_mut().for_each(|warning| warning.line = None);
            set.files[position] = file;
        }
        set
    }

    pub fn plan(&self) -> Plan<'_> {
        let changes = self.set.accepted().map(|(_, file)| (&file.change, file.facts.writing.is_at_tail));
        let mut steps = Vec::new();
        for (position, (real, change)) in by_path(changes).into_iter().enumerate() {
            let (path, stored) = &self.paths[real];
            let after = change.new.map(|new| NewFile {
                kind: new.state.content.kind(),
                bytes: new.state.content.bytes(),
                mode: new.state.mode,
                attributes: new.state.attributes.as_ref(),
                source: change.comes_from.and_then(|from| Some((&self.paths[from].0, self.paths[from].1.as_ref()?))),
                is_at_tail: change.is_at_tail,
            });
            let temporary = store::temporary_name(&self.set.origin.id, position);
            steps.push(Step { path, temporary, before: stored.as_ref(), after });
        }
        let handles = self.paths.values().map(|(path, _)| path).chain(&self.empty_folders).collect();
        let must_go = folders::named_for_removal(&self.set).map(|(_, place)| place.path.as_path()).collect();
        Plan { steps, folders: &self.set.folders, must_go, handles }
    }
}

struct FileChecker<'a> {
    pass: &'a Pass<'a>,
    context: &'a Context<'a>,
    /// The paths that accepted changes leave.
    freed: BTreeSet<&'a Path>,
    /// The paths that rejected changes would have left.
    still_taken: BTreeSet<&'a Path>,
    removed_folders: BTreeSet<&'a Path>,
    paths: BTreeMap<PathBuf, (CheckedPath, Option<Stored>)>,
}

impl FileChecker<'_> {
    fn check(&mut self, file: &ProposedFile) -> Result<Merged<ProposedFile>, Clash> {
        let mut now = Snapshot::default();
        if let Some(old) = file.change.old_version() {
            now = self.read(file, &old.place)?;
        }
        if let FileChange::Create { new } | FileChange::Rename { new, .. } = &file.change {
            let there = self.read(file, &new.place)?;
            let conflict = |conflict| Resolution::Conflict { name: new.place.name.clone(), conflict }.into();
            let path = new.place.path.as_path();
            if has_below(&self.still_taken, path) || path.ancestors().any(|above| self.still_taken.contains(above)) {
                return Err(conflict(Conflict::NeedsRejected));
            }
            if store::missing_folders(&self.paths[path].0)? > file.facts.writing.missing_folders {
                return Err(conflict(Conflict::FolderVanished));
            }
            let is_folder = there.state.as_ref().is_some_and(|state| state.content.kind() == Kind::Folder);
            let is_freed = self.freed.contains(path) || (is_folder && self.removed_folders.contains(path));
            match &file.change {
                _ if is_freed => {}
                FileChange::Create { .. } => now = there,
                _ if there.state.is_some() || there.unsaved.is_some() => return Err(conflict(Conflict::Appeared)),
                _ => {}
            }
        }
        reconcile(file, &now, self.context.config.max_file_size)
    }

    fn read(&mut self, file: &ProposedFile, place: &Place) -> Result<Snapshot, Clash> {
        let is_through_freed_link = |path: &Path| path.ancestors().any(|above| self.freed.contains(above));
        let requested =
            file.facts.requested.as_ref().filter(|path| *place == file.facts.place && !is_through_freed_link(path));
        let path = match requested {
            Some(requested) => self.pass.check(requested)?,
            None => self.pass.check_entry(&place.path)?,
        };
        let known = file.change.old_version().filter(|old| old.place == *place).map(|old| &old.state.content);
        let encoding = file.facts.writing.stated_encoding.as_deref().and_then(Encoding::for_label);
        let has_moved =
            |name| Refusal::io(format!("write {name}"), "a link in its path changed, and it now leads to another file");
        if path.target().real != place.path {
            return Err(has_moved(&place.name).into());
        }
        let (snapshot, stored) = self.context.read(&path, encoding, known)?;
        let is_link = stored.as_ref().is_some_and(|stored| stored.kind == Kind::Link);
        if is_link && known.is_none_or(|known| known.kind() != Kind::Link) && !self.freed.contains(place.path.as_path())
        {
            // Where it leads may be forbidden, which is the better thing to say.
            self.pass.check(&place.path)?;
            return Err(has_moved(&place.name).into());
        }
        // A path that one file leaves and another takes is read twice. Keep the read that the merge used.
        if known.is_some() || !self.paths.contains_key(&place.path) {
            self.paths.insert(place.path.clone(), (path, stored));
        }
        Ok(snapshot)
    }
}
