//! Which writes an id, a task or "the last" stands for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use writegate_text::outcome::{Reason, Refusal};
use writegate_text::text::printable;

use crate::change::{Fate, Kind};
use crate::checkout::Checkout;
use crate::guard::real_path;
use crate::host::Host;
use crate::ids::{GrantId, TaskId};
use crate::ledger::{Filter, Ledger, Record, Selection};
use crate::report::{self, Archive};
use crate::standing::chain::{Role, Write};
use crate::standing::undos::{undos_since, with_undos};
use crate::standing::{Extent, Obstacle, Standing, StandingFile, pass_for, scope_of};

#[derive(Clone, Debug, serde::Serialize)]
pub struct Target {
    pub subject: Subject,
    /// Real paths of files and folders. With none, it is all of the subject.
    pub paths: Vec<PathBuf>,
}

#[derive(Clone, Debug, serde::Serialize)]
pub enum Subject {
    /// A written set's id, or one of its files'.
    Write(String),
    /// As `Write`, or else the id of a review that waits, or of a grant.
    AnyId(String),
    /// The workspace's last write that still stands.
    LastWrite,
    /// By its id, or else the workspace's last task that still stands.
    Task(Option<String>),
}

/// What becomes of a change that may be the person's own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unsure {
    Counts,
    IsOnlyNamed,
}

struct Search<'a> {
    host: &'a Host,
    ledger: &'a Ledger,
    /// The caller's real folders. With none, every workspace counts.
    workspace: &'a [PathBuf],
    paths: &'a [PathBuf],
    unsure: Unsure,
}

/// `workspace` has the caller's real folders.
pub fn find(host: &Host, target: &Target, workspace: &[PathBuf], unsure: Unsure) -> Result<Standing, Refusal> {
    let search = Search { host, ledger: &*host.ledger()?, workspace, paths: &target.paths, unsure };
    let standing = match &target.subject {
        Subject::Write(id) => search.by_id(id, false)?,
        Subject::AnyId(id) => search.by_grant(id.trim())?.map_or_else(|| search.by_id(id, true), Ok)?,
        Subject::LastWrite => search.last(false)?,
        Subject::Task(None) => search.last(true)?,
        Subject::Task(Some(task)) => search.task(&TaskId::new(task.trim()))?,
    };
    if !search.is_at_paths(&standing.writes) {
        return Err(nothing(format!("There is no change of {}.", standing.name)));
    }
    Ok(standing)
}

/// The real paths that a person may mean by this one. A link stands for itself, and for what it leads to.
pub fn paths_named(path: &Path) -> Vec<PathBuf> {
    let entry = path.parent().zip(path.file_name()).map(|(folder, name)| real_path(folder).join(name));
    let mut paths: Vec<_> = entry.into_iter().chain([real_path(path)]).collect();
    paths.dedup();
    paths
}

/// The workspace's last task that wrote something, whether or not that stands.
pub fn last_task(host: &Host, workspace: &[PathBuf]) -> Result<Option<TaskId>, Refusal> {
    let search = Search { host, ledger: &*host.ledger()?, workspace, paths: &[], unsure: Unsure::Counts };
    search.first_of_latest(|record| Ok(Some(record.origin.task)))
}

/// Whether an entry with files in these real folders is theirs, and not that of a worktree below them.
pub(crate) fn is_from_workspace(record: &Record, workspace: &[PathBuf]) -> bool {
    let is_in_worktree_below = |folder: &PathBuf| {
        let real = real_path(folder);
        let Some(own) = workspace.iter().filter(|own| real.starts_with(own)).max() else { return false };
        real.ancestors().take_while(|above| above != own).filter_map(Checkout::at).any(|checkout| checkout.is_linked())
    };
    let folders = &record.origin.caller.scope.folders;
    folders.is_empty() || folders.iter().any(|folder| workspace.contains(folder) || !is_in_worktree_below(folder))
}

impl Search<'_> {
    fn by_id(&self, id: &str, may_wait: bool) -> Result<Standing, Refusal> {
        let (entry, position) = Archive::open(self.host)?.find(id)?;
        let record = &entry.record;
        let name = position.map_or_else(|| record.id().to_string(), |position| record.origin.file_id(position));
        let is_waiting = may_wait && record.is_pending();
        let is_written = record.is_written() && position.is_none_or(|at| entry.files[at].facts.fate == Fate::Accepted);
        if !is_written && !is_waiting {
            let status =
                position.map_or(report::status_of(record), |at| report::status_of_file(record, &entry.files[at]));
            let cause = format!("Entry {name} is {status}, and wrote nothing.");
            let advice = format!("`writegate show {name}` has what was proposed.");
            return Err(Refusal::new(Reason::InvalidParameter, cause, advice));
        }
        let mut write = Write::whole(entry, Role::Own);
        if is_waiting {
            write.positions = (0..write.entry.files.len()).collect();
        }
        let Some(position) = position.filter(|_| write.positions.len() > 1) else {
            return self.standing(name, vec![write]);
        };
        write.positions = vec![position];
        let file = &write.entry.files[position];
        let is_folder = file.old.iter().chain(&file.new).any(|form| form.kind == Kind::Folder);
        let paths: Vec<_> = if is_folder { vec![file.facts.place.path.clone()] } else { Vec::new() };
        let mut standing = self.standing(name, vec![write])?;
        standing.extent = Extent::Paths(paths);
        Ok(standing)
    }

    fn by_grant(&self, id: &str) -> Result<Option<Standing>, Refusal> {
        let id = GrantId::new(id);
        let selection = Selection { grant: Some(&id), is_write: true, ..Selection::default() };
        let records = self.ledger.list(&Filter::All, selection, usize::MAX)?;
        if records.is_empty() && self.ledger.grants()?.iter().all(|grant| grant.id != id) {
            return Ok(None);
        }
        self.standing(format!("grant {id}"), self.own_writes(records)?).map(Some)
    }

    fn task(&self, task: &TaskId) -> Result<Standing, Refusal> {
        let selection = Selection { task: Some(task), is_write: true, ..Selection::default() };
        let mut records = self.ledger.list(&self.filter(), selection, usize::MAX)?;
        // A script may use one name in a checkout and in its worktree. A worktree's task can still be asked for by id.
        if records.iter().any(|record| is_from_workspace(record, self.workspace)) {
            records.retain(|record| is_from_workspace(record, self.workspace));
        }
        if records.is_empty() {
            return Err(nothing(format!("No task {} has written anything here.", printable(task))));
        }
        let writes = self.own_writes(records)?;
        let row = self.ledger.task(&writes[0].entry.record.origin)?;
        let standing = self.standing(format!("task {}", printable(task)), writes)?;
        Ok(Standing { has_lost_writes: row.is_some_and(|row| row.has_lost_writes), ..standing })
    }

    /// The last write, or the last task, of which anything stands.
    fn last(&self, is_task: bool) -> Result<Standing, Refusal> {
        let mut passed_tasks = HashSet::new();
        let found = self.first_of_latest(|record| {
            let task = record.origin.task.clone();
            if passed_tasks.contains(&task) {
                return Ok(None);
            }
            let standing = if is_task {
                passed_tasks.insert(task.clone());
                self.task(&task)?
            } else {
                self.standing(record.id().to_string(), self.own_writes(vec![record])?)?
            };
            if !self.is_worth_undoing(&standing)? {
                return Ok(None);
            }
            // Undoing a task skips two writes that cancel each other out. Each of them alone then still seems to stand.
            if !is_task && has_undos(&standing) && !self.is_worth_undoing(&self.task(&task)?)? {
                passed_tasks.insert(task);
                return Ok(None);
            }
            Ok(Some(standing))
        });
        found?.ok_or_else(|| nothing("There is no write to undo here.".to_owned()))
    }

    /// Whether anything is left to undo. A file that was not kept counts only until an undo has reported it.
    fn is_worth_undoing(&self, standing: &Standing) -> Result<bool, Refusal> {
        let is_only_named = |file: &StandingFile| matches!(file.obstacle, Some(Obstacle::NotKept));
        if !standing.files.iter().all(is_only_named) || !standing.files.is_empty() && !self.was_reported(standing)? {
            return Ok(true);
        }
        let config = self.host.config()?;
        Ok(!standing.folders(&pass_for(self.host, &standing.scope, &config, &standing.writes))?.is_empty())
    }

    /// Whether an undo of these writes has been run, even one that had nothing to write.
    fn was_reported(&self, standing: &Standing) -> Result<bool, Refusal> {
        let Some(last) = standing.writes.last().filter(|_| !has_undos(standing)) else { return Ok(true) };
        let origin = &last.entry.record.origin;
        let undos = self.ledger.empty_undos_since(origin.time)?;
        let mut undone = undos.iter().flat_map(|undo| &undo.origin.undoes).flat_map(|undone| &undone.ids);
        Ok(undone.any(|id| *id == *origin.id))
    }

    /// Goes back through the workspace's writes until `take` gives something.
    fn first_of_latest<T>(
        &self,
        mut take: impl FnMut(Record) -> Result<Option<T>, Refusal>,
    ) -> Result<Option<T>, Refusal> {
        let (mut done, mut limit) = (0, 4);
        loop {
            let records =
                self.ledger.list(&self.filter(), Selection { is_write: true, ..Selection::default() }, limit)?;
            let count = records.len();
            for record in records.into_iter().skip(done).filter(|record| is_from_workspace(record, self.workspace)) {
                if let Some(found) = take(record)? {
                    return Ok(Some(found));
                }
            }
            if count < limit {
                return Ok(None);
            }
            (done, limit) = (count, limit * 8);
        }
    }

    fn standing(&self, name: String, own: Vec<Write>) -> Result<Standing, Refusal> {
        let oldest = own.first().map(|write| write.entry.record.origin.time);
        let undos = oldest.map(|oldest| undos_since(self.ledger, oldest)).transpose()?.unwrap_or_default();
        let writes = with_undos(self.ledger, own, &undos)?;
        let paths: Vec<_> = self.paths.iter().map(|path| self.name_of(path)).collect();
        let name = if paths.is_empty() { name } else { format!("{name} at {}", paths.join(" and ")) };
        let extent = || if self.paths.is_empty() { Extent::Whole } else { Extent::Paths(self.paths.to_vec()) };
        let has_unsure = writes.iter().flat_map(Write::steps).any(|step| step.facts().result.is_unsure);
        if self.unsure == Unsure::Counts || !has_unsure {
            return Standing::of(self.host, name, writes, extent());
        }
        let unsure = Standing::of(self.host, String::new(), owning_only(&writes, true), extent())?.files;
        let mut sure = Standing::of(self.host, name, owning_only(&writes, false), extent())?;
        // A sure change that is tangled up with an unsure one stays with it.
        let unsure_paths: HashSet<_> = unsure.iter().flat_map(StandingFile::paths).map(PathBuf::from).collect();
        let is_tangled = |file: &StandingFile| file.is_close || matches!(file.obstacle, Some(Obstacle::Conflict(..)));
        sure.files.retain(|file| !is_tangled(file) || file.paths().all(|path| !unsure_paths.contains(path)));
        sure.files.extend(unsure.into_iter().map(|file| StandingFile::blocked(file.facts, Obstacle::Unsure)));
        sure.scope = scope_of(&writes);
        Ok(sure)
    }

    /// `records` has the newest first.
    fn own_writes(&self, records: Vec<Record>) -> Result<Vec<Write>, Refusal> {
        records.into_iter().rev().map(|record| Ok(Write::whole(self.ledger.with_files(record)?, Role::Own))).collect()
    }

    fn is_at_paths(&self, writes: &[Write]) -> bool {
        let is_wanted = |path: &PathBuf| self.paths.iter().any(|wanted| path.starts_with(wanted));
        let has_wanted_file =
            |write: &Write| write.steps().any(|step| step.facts().places().any(|it| is_wanted(&it.path)));
        let has_wanted_folder = |write: &Write| write.entry.record.folders.iter().any(|it| is_wanted(it.path()));
        self.paths.is_empty() || writes.iter().any(|write| has_wanted_file(write) || has_wanted_folder(write))
    }

    fn name_of(&self, path: &Path) -> String {
        let relative = self.workspace.iter().find_map(|folder| path.strip_prefix(folder).ok());
        printable(&relative.filter(|it| it.file_name().is_some()).unwrap_or(path).to_string_lossy())
    }

    fn filter(&self) -> Filter {
        if self.workspace.is_empty() { Filter::All } else { Filter::Workspace(self.workspace.to_vec()) }
    }
}

fn has_undos(standing: &Standing) -> bool {
    standing.writes.iter().any(|write| write.role == Role::Undo)
}

/// Splits the writes so that only their unsure files, or only their sure ones, have the role `Own`.
fn owning_only(writes: &[Write], is_unsure: bool) -> Vec<Write> {
    let mut split = Vec::new();
    for write in writes {
        let is_owned = |&position: &usize| {
            write.role != Role::Own || write.entry.files[position].facts.result.is_unsure == is_unsure
        };
        let (owned, others): (Vec<_>, Vec<_>) = write.positions.iter().copied().partition(is_owned);
        for (positions, role) in [(owned, write.role), (others, Role::Other)] {
            if !positions.is_empty() {
                split.push(Write { entry: write.entry.clone(), positions, role });
            }
        }
    }
    split
}

fn nothing(cause: String) -> Refusal {
    Refusal::new(Reason::InvalidParameter, cause, "`writegate log` lists the writes.")
}
