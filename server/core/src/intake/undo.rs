//! An undo gives each file its baseline again.

use std::rc::Rc;

use writegate_text::outcome::Refusal;

use super::assess;
use super::stop::Stop;
use super::tree::{Lookup, Tree};
use crate::apply::carry_over;
use crate::change::{ChangeSet, Concern, Conflict, Facts, Resolution, Version};
use crate::guard::CheckedPath;
use crate::snapshot::{Context, storable};
use crate::standing::{Obstacle, Standing, StandingFile};

/// Leaves out the files that have an obstacle. A file that turns out to be in the way gets one, and the others are
/// tried again.
pub fn from_standing(context: &Context, standing: &mut Standing) -> Result<ChangeSet, Stop> {
    loop {
        let mut tree = Tree::new(context);
        let mut failures = take_back(&mut tree, standing)?;
        if failures.is_empty() {
            let stop = match assess::into_set(tree) {
                Ok(set) => return Ok(set),
                Err(stop) => stop,
            };
            let places = || stop.file.iter().flat_map(|facts| facts.places());
            let is_at_fault = |file: &StandingFile| {
                file.obstacle.is_none() && places().any(|place| place.path == file.facts.place.path)
            };
            let Some(index) = standing.files.iter().position(is_at_fault) else { return Err(stop) };
            failures.push((index, stop));
        }
        for (index, stop) in failures {
            standing.files[index].obstacle = Some(match stop.resolution {
                Resolution::Conflict { conflict, .. } => Obstacle::Conflict(conflict, None),
                Resolution::Refused(refusal) => Obstacle::Refused(refusal),
                _ => return Err(stop),
            });
        }
    }
}

/// Gives the files that are in the way, by their indexes.
fn take_back(tree: &mut Tree, standing: &Standing) -> Result<Vec<(usize, Stop)>, Refusal> {
    standing.stop_at_links(&tree.pass);
    let mut failures = Vec::new();

    // Every file is taken up before any is put back, since one may return to where another is now.
    let mut lifted = Vec::new();
    for (index, file) in standing.files.iter().enumerate().filter(|(_, file)| file.obstacle.is_none()) {
        match lift(tree, file) {
            Ok(tracked) => lifted.push((index, file, tracked)),
            Err(stop) => failures.push((index, stop)),
        }
    }
    if failures.is_empty() {
        for folder in standing.folders(&tree.pass)? {
            tree.named_folders.insert(folder.path().clone());
            tree.change_folder(folder.path().clone(), folder.new_state().cloned(), folder.old_state().cloned());
        }
        for (index, file, tracked) in lifted {
            failures.extend(put_back(tree, file, tracked).err().map(|stop| (index, stop)));
        }
    }
    Ok(failures)
}

/// Takes up the file as it is now, if there is one, and gives it its baseline's content and mode.
fn lift(tree: &mut Tree, file: &StandingFile) -> Result<Option<usize>, Stop> {
    let Some(now) = &file.now else { return Ok(None) };
    let (path, found) = find(tree, now)?;
    let name = &path.target().name;
    let Lookup::File(index) = found else { return Err(Stop::conflict(name, Conflict::Vanished)) };
    let tracked = &mut tree.files[index];
    pass_on(file, &mut tracked.facts);
    if tracked.snapshot.is_hard_linked && !file.was_hard_linked {
        let why = "has got another hard link since it was written, which would change too";
        tracked.facts.add_concern(Concern::Sensitive(why.to_owned()));
    }
    // It differs by unsaved text, or by a save since it was read.
    let (found, text) = (tracked.state.content.clone(), tracked.snapshot.base.clone());
    let is_as_read = match now.state.content.text() {
        Some(file) => file.text.lf == text,
        None => found == now.state.content,
    };
    let overtaken = || Stop::conflict(name, Conflict::Overlap);

    let Some(baseline) = &file.baseline else {
        tracked.snapshot.ensure_writable(name)?;
        tree.delete(index);
        return if is_as_read { Ok(Some(index)) } else { Err(overtaken()) };
    };
    tracked.state.mode = baseline.state.mode;
    if baseline.state.content != now.state.content {
        tracked.snapshot.ensure_writable(name)?;
        (tracked.has_new_text, tracked.facts.writing.has_own_line_ends, tracked.facts.writing.is_at_tail) =
            (true, true, file.is_at_tail);
        let content = match (now.state.content.text(), baseline.state.content.text(), found.text()) {
            _ if is_as_read => baseline.state.content.clone(),
            (Some(from), Some(to), Some(onto)) => {
                let merged = carry_over(from, to, onto, &text, file.is_at_tail).ok_or_else(overtaken)?;
                if merged.is_close {
                    tracked.facts.add_concern(Concern::CloseMerge);
                }
                storable(name, merged.file, tree.context.config.max_file_size)?
            }
            _ => return Err(overtaken()),
        };
        tree.set_content(index, content)?;
    }
    tree.lift(index);
    Ok(Some(index))
}

fn put_back(tree: &mut Tree, file: &StandingFile, lifted: Option<usize>) -> Result<(), Stop> {
    let Some(baseline) = &file.baseline else { return Ok(()) };
    match (find(tree, baseline)?, lifted) {
        ((path, Lookup::Nothing(_)), Some(index)) => tree.move_to(index, &path),
        ((path, Lookup::Nothing(snapshot)), None) if snapshot.unsaved.is_none() => {
            let index = tree.create(&path, *snapshot, baseline.state.clone())?;
            let tracked = &mut tree.files[index];
            (tracked.state, tracked.has_new_text) = (baseline.state.clone(), true);
            pass_on(file, &mut tracked.facts);
            Ok(())
        }
        ((path, _), _) => Err(Stop::conflict(&path.target().name, Conflict::Appeared)),
    }
}

/// What is at the version's place by now.
fn find(tree: &mut Tree, version: &Version) -> Result<(Rc<CheckedPath>, Lookup), Stop> {
    let path = Rc::new(tree.pass.check_entry(&version.place.path)?);
    if path.target().real != version.place.path {
        return Err(Stop::conflict(&version.place.name, Conflict::FolderVanished));
    }
    let found = tree.find(&path, version.state.content.text().map(|file| file.charset.encoding))?;
    Ok((path, found))
}

/// Gives the facts of the undo what was known of the writes.
fn pass_on(file: &StandingFile, facts: &mut Facts) {
    facts.access.is_private |= file.facts.access.is_private;
    facts.result.is_unsure |= file.facts.result.is_unsure;
    for concern in file.facts.access.concerns.iter().cloned().chain(file.is_close.then_some(Concern::CloseMerge)) {
        facts.add_concern(concern);
    }
}
