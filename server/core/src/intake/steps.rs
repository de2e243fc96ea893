//! Applies a call's steps to the tree, in order.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use writegate_text::outcome::{Operation, Reason, Refusal};
use writegate_text::text::{FileText, printable};
use writegate_text::tools::{self, Current, Draft, Intent, Proposal, ProposalKind, Step};

use super::assess;
use super::patch_paths::PathReading;
use super::stop::Stop;
use super::tree::{Lookup, Tracked, Tree};
use crate::change::{ChangeSet, Concern, Content, Facts, Fate, FileState, Kind, Mode, Place, Resolution};
use crate::guard::{CheckedPath, Guard, Scope, lists, not_a_file};
use crate::ledger::Part;
use crate::snapshot::{Context, Snapshot, as_text, storable, unified_diff};

/// A path in a message is cut to this many bytes.
const MAX_SHOWN_PATH: usize = 1024;

pub struct Proposed {
    pub set: ChangeSet,
    /// Set if the call matched its text against a private file: the refusal that a failed match would get. A call that
    /// matched gets it too, unless the set is written or shown to a person.
    pub private_miss: Option<Stop>,
}

pub fn from_proposal(context: &Context, proposal: &Proposal) -> Result<Proposed, Stop> {
    let mut walk = Walk {
        tree: Tree::new(context),
        reading: PathReading::of(context, proposal),
        kind: proposal.kind,
        guessed_at: Vec::new(),
        has_missed: false,
    };
    let is_unified = matches!(proposal.kind, ProposalKind::UnifiedPatch { .. });
    let lifted = if is_unified { walk.lift_sources(&proposal.steps)? } else { BTreeMap::new() };
    for (position, step) in proposal.steps.iter().enumerate() {
        if let Err(stop) = walk.take(step, lifted.get(&position).copied()) {
            // The size of the set so far depends on the guesses.
            let is_too_large = matches!(&stop.resolution, Resolution::Refused(it) if it.reason == Reason::TooLarge);
            let private_miss = walk.private_miss().filter(|_| is_too_large);
            return Err(private_miss.unwrap_or_else(|| walk.blame(stop, position, step)));
        }
    }
    if let Some(miss) = walk.private_miss() {
        if walk.has_missed || walk.guessed_at.iter().any(|&index| walk.tree.files[index].keeps_its_content()) {
            return Err(miss);
        }
        let Ok(set) = assess::into_set(walk.tree) else { return Err(miss) };
        return Ok(Proposed { set, private_miss: Some(miss) });
    }
    let set = assess::into_set(walk.tree)?;
    let needs_confirm = |step: &Step| matches!(step.intent, Some(Intent::Overwrite { confirm: false, .. }));
    match &set.files[..] {
        [file] if proposal.steps.iter().any(needs_confirm) && file.change.old_version().is_some() => {
            let diff = unified_diff(&file.facts.place.name, &file.base, &file.proposed());
            Err(Stop::from(Resolution::Preview).with_excerpt(Part::Diff, Some(diff)).about(|| file.facts.clone()))
        }
        _ => Ok(Proposed { set, private_miss: None }),
    }
}

struct Walk<'a> {
    tree: Tree<'a>,
    kind: ProposalKind,
    reading: PathReading,
    /// The private files that the call matched its own text against.
    guessed_at: Vec<usize>,
    /// Whether any of that failed. It is said only at the end, and in the same words whatever the cause, since
    /// otherwise a caller could read a private file by guessing, with no review to show for it.
    has_missed: bool,
}

impl Walk<'_> {
    /// git's renames and deletes all start from the old tree, whatever order they are listed in. Gives each lifted
    /// file by the position of its step.
    fn lift_sources(&mut self, steps: &[Step]) -> Result<BTreeMap<usize, usize>, Stop> {
        let (mut lifted, mut changed_earlier) = (BTreeMap::new(), HashSet::new());
        for (position, step) in steps.iter().enumerate() {
            let is_first = step.must_be_new || changed_earlier.insert(&step.path);
            if !is_first || !(step.delete || step.move_to.is_some()) {
                continue;
            }
            let path = self.entry(&step.path).map_err(|stop| self.blame(stop, position, step))?;
            let found = self.tree.find(&path, step.encoding).map_err(|stop| self.blame(stop, position, step))?;
            if let Lookup::File(index) = found {
                self.tree.lift(index);
                self.tree.remove_folders_above(&path);
                lifted.insert(position, index);
            }
        }
        Ok(lifted)
    }

    fn take(&mut self, step: &Step, lifted: Option<usize>) -> Result<(), Stop> {
        let is_about_the_entry = step.delete || step.move_to.is_some() || step.is_link;
        let (path, requested) = match lifted {
            Some(index) => (self.tree.files[index].origin.clone(), None),
            None if is_about_the_entry => (self.entry(&step.path)?, None),
            None => self.file(&step.path)?,
        };
        let found = match lifted {
            Some(index) => Ok(Lookup::File(index)),
            None => self.tree.find(&path, step.encoding),
        };
        let taken = found.and_then(|found| match found {
            Lookup::Folder => self.take_on_folder(step, &path),
            Lookup::File(_) if step.must_be_new => self.tree.ensure_absent(&path),
            Lookup::File(index) => self.take_on_file(step, index, requested),
            Lookup::Nothing(snapshot) => self.take_on_nothing(step, &path, *snapshot, requested),
        });
        taken.map_err(|stop| stop.about(|| assess::facts_with_privacy(&self.tree, &path)))
    }

    fn take_on_folder(&mut self, step: &Step, folder: &Rc<CheckedPath>) -> Result<(), Stop> {
        // A patch lists its files, so there a folder is a mistake.
        if self.kind != ProposalKind::ChangeFiles || step.intent.is_some() || step.executable.is_some() {
            return Err(not_a_file(&folder.target().name).into());
        }
        let Some(to) = &step.move_to else { return self.tree.delete_folder(folder) };
        let to = self.entry(to)?;
        self.tree.move_folder(folder, &to)
    }

    fn take_on_nothing(
        &mut self,
        step: &Step,
        path: &Rc<CheckedPath>,
        snapshot: Snapshot,
        requested: Option<PathBuf>,
    ) -> Result<(), Stop> {
        self.tree.ensure_no_look_alike(path, None)?;
        if let Some(source) = &step.copy_from {
            let index = self.copy(source, path, snapshot)?;
            return self.take_on_file(step, index, requested);
        }
        let name = &path.target().name;
        let Some(intent) = step.intent.as_ref().filter(|_| !step.delete && step.move_to.is_none()) else {
            let advice = "Check the path. Changes apply in order, so an earlier one may have moved it.";
            return Err(Refusal::new(Reason::NotFound, format!("{name} does not exist."), advice).into());
        };
        let size_limit = self.tree.context.config.max_file_size;
        let current = Current { name, file: None, base: &snapshot.base, encoding: snapshot.encoding, size_limit };
        let draft = tools::draft(intent, &current)?;
        let content = self.content_of(name, draft.file.as_ref().ok_or(Resolution::Unchanged)?, step.is_link)?;
        let mode = Mode::Default.with_executable(step.executable == Some(true) && !step.is_link);
        let index = self.tree.create(path, snapshot, FileState::new(content, mode))?;
        self.tree.files[index].facts.requested = requested;
        self.note_draft(index, intent, draft);
        Ok(())
    }

    fn take_on_file(&mut self, step: &Step, index: usize, requested: Option<PathBuf>) -> Result<(), Stop> {
        let file = &mut self.tree.files[index];
        file.facts.requested = requested.or(file.facts.requested.take());
        if step.intent.is_some() || step.delete || step.executable.is_some() {
            file.snapshot.ensure_writable(file.name())?;
        }
        if let Some(is_executable) = step.executable.filter(|_| file.state.content.kind() == Kind::File) {
            file.state.mode = file.state.mode.with_executable(is_executable);
        }
        if let Some(intent) = &step.intent {
            self.rewrite(index, intent, step.is_link)?;
        }
        if step.delete {
            return self.delete(index, step.intent.is_some());
        }
        let Some(to) = &step.move_to else { return Ok(()) };
        // A file's new name can't end in a slash: that would mean "into this folder".
        self.locate(to, Guard::locate)?;
        let to = self.entry(to)?;
        self.tree.lift(index);
        self.tree.files[index].facts.requested = None;
        // Codex moves over whatever is there.
        if self.kind == ProposalKind::CodexPatch
            && let Lookup::File(replaced) = self.tree.find(&to, None)?
        {
            self.tree.files[replaced].snapshot.ensure_writable(&to.target().name)?;
            self.tree.delete(replaced);
        }
        self.tree.ensure_absent(&to)?;
        self.tree.ensure_no_look_alike(&to, None)?;
        self.tree.move_to(index, &to)
    }

    /// A patch that deletes a file lists its lines, and must leave none.
    fn delete(&mut self, index: usize, is_patched: bool) -> Result<(), Stop> {
        let file = &self.tree.files[index];
        if is_patched && file.state.content.size() > 0 && file.snapshot.taken_in().is_none() {
            if self.guessed_at.contains(&index) {
                self.has_missed = true;
            } else {
                let cause = format!("The patch deletes {}, but the file has lines that it does not list.", file.name());
                return Err(Refusal::new(Reason::NoMatch, cause, "Read the file, and send the patch again.").into());
            }
        }
        self.tree.delete(index);
        Ok(())
    }

    fn rewrite(&mut self, index: usize, intent: &Intent, is_link: bool) -> Result<(), Stop> {
        let file = &self.tree.files[index];
        let (name, encoding) = (file.name().to_owned(), file.snapshot.encoding);
        let content = match &file.state.content {
            Content::Link(target) if is_link => Content::of(Kind::File, target, None),
            content => content.clone(),
        };
        let old = as_text(&name, &content, encoding)?;
        let base =
            if file.has_new_text || file.snapshot.taken_in().is_none() { &old.text.lf } else { &file.snapshot.base };
        let size_limit = self.tree.context.config.max_file_size;
        let drafted = tools::draft(intent, &Current { name: &name, file: Some(old), base, encoding, size_limit });

        let is_guess = matches!(intent, Intent::Edit(_) | Intent::Patch(_) | Intent::Cell(_))
            && assess::is_private(&self.tree, file);
        if is_guess && !self.guessed_at.contains(&index) {
            self.guessed_at.push(index);
        }
        let taken = match drafted {
            Ok(Draft { file: None, cleanups, remarks, .. }) if !is_guess => {
                let facts = &mut self.tree.files[index].facts;
                facts.notes.cleanups.extend(cleanups);
                facts.notes.remarks.extend(remarks);
                Ok(())
            }
            Ok(draft) => self.take_draft(index, intent, draft, is_link),
            Err(miss) => Err(miss.into()),
        };
        if taken.is_err() && self.guessed_at.contains(&index) {
            self.has_missed = true;
            return Ok(());
        }
        taken
    }

    fn take_draft(&mut self, index: usize, intent: &Intent, draft: Draft, is_link: bool) -> Result<(), Stop> {
        let new = draft.file.as_ref().ok_or(Resolution::Unchanged)?;
        let content = self.content_of(self.tree.files[index].name(), new, is_link)?;
        self.tree.set_content(index, content)?;
        self.note_draft(index, intent, draft);
        Ok(())
    }

    fn content_of(&self, name: &str, file: &FileText, is_link: bool) -> Result<Content, Refusal> {
        let content = storable(name, file.clone(), self.tree.context.config.max_file_size)?;
        Ok(if is_link { Content::Link(content.bytes().into_owned().into()) } else { content })
    }

    fn note_draft(&mut self, index: usize, intent: &Intent, draft: Draft) {
        let file = &mut self.tree.files[index];
        file.as_sent = draft.as_sent;
        file.has_new_text = true;
        file.replaces_unsaved_text |= draft.replaces_unsaved_text;
        let is_append = matches!(intent, Intent::Append { .. });
        file.facts.writing.is_at_tail = is_append;
        file.facts.operation = (is_append && file.snapshot.state.is_some()).then_some(Operation::Appended);
        file.facts.writing.has_own_line_ends |= draft.has_own_line_ends;
        file.facts.notes.cleanups.extend(draft.cleanups);
        file.facts.notes.warnings.extend(draft.warnings);
        file.facts.notes.remarks.extend(draft.remarks);
    }

    /// git's copies start from the old tree too.
    fn copy(&mut self, source: &str, path: &Rc<CheckedPath>, snapshot: Snapshot) -> Result<usize, Stop> {
        let source = self.entry(source)?;
        self.tree.find(&source, None)?;
        let original = self.tree.original(&source.target().real);
        let Some((original, state)) = original.and_then(|file| Some((file, file.snapshot.state.clone()?))) else {
            let cause = format!("{} does not exist, so it can't be copied.", source.target().name);
            return Err(Refusal::new(Reason::NotFound, cause, "Check the path.").into());
        };
        let is_private = assess::is_private(&self.tree, original);
        let index = self.tree.create(path, snapshot, state)?;
        if is_private {
            self.tree.files[index].facts.access.is_private = true;
            self.tree.files[index].facts.add_concern(Concern::PrivateMove);
        }
        Ok(index)
    }

    /// The entry of this name, be it a file, a link or a folder.
    fn entry(&self, spelled: &str) -> Result<Rc<CheckedPath>, Stop> {
        let requested = self.locate(spelled, Guard::locate_entry)?;
        let path =
            self.tree.pass.check_entry(&requested).map_err(|refusal| self.refused(refusal, spelled, &requested))?;
        Ok(Rc::new(path))
    }

    /// The file that this name leads to, and the path asked for if that is another.
    fn file(&self, spelled: &str) -> Result<(Rc<CheckedPath>, Option<PathBuf>), Stop> {
        let requested = self.locate(spelled, Guard::locate)?;
        let checked = self.tree.pass.check(&requested);
        let is_plain = checked.as_ref().is_ok_and(|path| path.target().real == requested);
        // The guard goes by the disk, where an earlier step's delete or move has not happened yet.
        if !is_plain
            && !self.tree.files.is_empty()
            && let Ok(entry) = self.entry(spelled)
            && self.tree.has_touched(&entry.target().real)
            && !lists::is_office_file(&entry.target().real)
        {
            return Ok((entry, None));
        }
        let path = checked.map_err(|refusal| self.refused(refusal, spelled, &requested))?;
        Ok((Rc::new(path), (!is_plain).then_some(requested)))
    }

    fn locate(
        &self,
        spelled: &str,
        locate: fn(&Guard, &str, &Scope) -> Result<PathBuf, Refusal>,
    ) -> Result<PathBuf, Stop> {
        let scope = &self.reading.scope;
        let is_patch = matches!(self.kind, ProposalKind::UnifiedPatch { .. } | ProposalKind::CodexPatch);
        let locate = if is_patch { Guard::locate_exactly } else { locate };
        let located = locate(&self.tree.context.host.guard, self.reading.spelling(spelled), scope);
        located.map_err(|refusal| self.refused(refusal, spelled, &scope.base.join(shown(spelled))))
    }

    fn refused(&self, mut refusal: Refusal, spelled: &str, requested: &Path) -> Stop {
        if self.reading.is_from_top && refusal.reason == Reason::OutsideWorkspace {
            refusal.cause += " The paths of a git patch start at the top of the checkout.";
        }
        // `log` finds a refused path by its plain form.
        Stop::from(refusal).about(|| Facts::of(Place { path: requested.components().collect(), name: shown(spelled) }))
    }

    /// In a list of changes, a refusal says which one is at fault.
    fn blame(&self, mut stop: Stop, position: usize, step: &Step) -> Stop {
        if let (Resolution::Refused(refusal), ProposalKind::ChangeFiles) = (&mut stop.resolution, self.kind) {
            refusal.cause = format!("Change {} ({}): {}", position + 1, shown(&step.path), refusal.cause);
        }
        stop
    }

    /// `None` if the call has made no guess.
    fn private_miss(&self) -> Option<Stop> {
        let files: Vec<_> = self.guessed_at.iter().map(|&index| &self.tree.files[index]).collect();
        let first = files.first()?;
        let describe = |file: &&Tracked| {
            format!("{} ({} lines)", file.origin.target().name, writegate_text::text::line_count(&file.snapshot.base))
        };
        let names: Vec<_> = files.iter().take(10).map(describe).collect();
        let cause = format!(
            "The edits to {} do not each match in exactly one place, change nothing, or give a text that can't be \
             written. Which one is withheld, since the text is private.",
            names.join(", ")
        );
        let stop = Stop::from(Refusal::new(Reason::NoMatch, cause, "Read the file, and send all the edits again."));
        let facts = Facts { fate: Fate::Undecided, ..assess::facts_without_draft(&self.tree, first) };
        Some(Stop { is_private_miss: true, ..stop.about(|| facts) })
    }
}

fn shown(spelled: &str) -> String {
    printable(&spelled[..spelled.floor_char_boundary(MAX_SHOWN_PATH)])
}
