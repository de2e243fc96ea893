//! The temporary files. All are written and synced before any path changes, so a full disk stops a set while
//! nothing has to be put back.

use std::ffi::OsStr;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use cap_std::fs::OpenOptions;

use super::folders::Folders;
use super::plan::{Failure, Method, NewFile, Step};
use super::stamp::{ensure_same_bytes, ensure_same_stamp, reopen};
use super::{WriteError, attributes, open, sync};
use crate::change::{Kind, Mode};
use crate::guard::CheckedPath;

/// A file system commits the syncs that wait at one time together, so more threads than cores still help.
const MAX_THREADS: usize = 16;
const MIN_FILES_PER_THREAD: usize = 8;

/// A step, and the depth of the folder that its temporary file goes in. The step's own folder may not exist yet.
pub struct Staged<'a> {
    pub step: &'a Step<'a>,
    pub depth: usize,
}

/// Makes every temporary file, and looks at the old files once more.
pub fn stage(steps: &[Staged]) -> Result<(), Failure> {
    let (mut copies, mut moves) = (Vec::new(), Vec::new());
    for staged in steps {
        match staged.step.method() {
            Method::Replace(file) => copies.push((staged, file)),
            Method::Move(source, file) => moves.push((staged, source, file)),
            Method::Remove | Method::InPlace(..) => {}
        }
    }
    write_all(&copies)?;
    // This comes before the links, which alter the stamps.
    for Staged { step, .. } in steps {
        ensure_unchanged(step).map_err(|error| step.failure(error))?;
    }
    for (staged, source, file) in moves {
        link(staged, source, file).map_err(|error| staged.step.failure(error))?;
    }
    Ok(())
}

fn write_all(files: &[(&Staged, &NewFile)]) -> Result<(), Failure> {
    let threads = (files.len() / MIN_FILES_PER_THREAD).clamp(1, MAX_THREADS);
    // Neighbours share a folder, whose lock the threads would wait for. So they take files that lie far apart.
    let stride = files.len().div_ceil(threads);
    let order: Vec<_> = (0..stride).flat_map(|first| files[first..].iter().step_by(stride)).collect();
    let (next, first_failure) = (AtomicUsize::new(0), OnceLock::new());
    let work = || {
        while let Some((staged, file)) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
            if let Err(error) = write(staged, file) {
                next.store(files.len(), Ordering::Relaxed);
                first_failure.get_or_init(|| staged.step.failure(error));
            }
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system has no more threads to give, this one does it all.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    first_failure.into_inner().map_or(Ok(()), Err)
}

/// An append is exempt: it is meant to follow whatever has been added.
fn ensure_unchanged(step: &Step) -> Result<(), WriteError> {
    let is_append = matches!(step.method(), Method::InPlace(before, after) if after.tail_after(before).is_some());
    let Some(before) = step.old_file().filter(|_| !is_append) else { return Ok(()) };
    let folders = Folders::open(step.path)?;
    let folder = folders.innermost().ok_or(WriteError::ChangedMeanwhile)?;
    ensure_same_bytes(folder, folders.file_name, before)?;
    ensure_same_stamp(folder, folders.file_name, before)
}

/// Stages a moved file as a second name of itself. Across file systems, or on one with no hard links, it is copied.
fn link(staged: &Staged, source: &CheckedPath, file: &NewFile) -> Result<(), WriteError> {
    let (from, to) = (Folders::open(source)?, Folders::open(staged.step.path)?);
    let (folder, temporary) = (to.at_depth(staged.depth)?, OsStr::new(&staged.step.temporary));
    from.existing()?.hard_link(from.file_name, folder, temporary).or_else(|_| write(staged, file))
}

fn write(staged: &Staged, new: &NewFile) -> Result<(), WriteError> {
    let folders = Folders::open(staged.step.path)?;
    let (folder, temporary) = (folders.at_depth(staged.depth)?, &staged.step.temporary);
    if new.kind == Kind::Link {
        return Ok(folder.create_link(temporary.as_ref(), &new.bytes)?);
    }
    let source = new.source.filter(|(_, source)| source.kind == Kind::File);
    let mut options = OpenOptions::new();
    // The old file may be private, so the new one is until it has its mode.
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::mode(
        &mut options,
        match new.mode {
            Mode::Default if source.is_none() => 0o666,
            Mode::DefaultExecutable if source.is_none() => 0o777,
            _ => 0o600,
        },
    );
    let mut file = open(folder, temporary.as_ref(), options.write(true).create_new(true))?;
    if let Some((path, stored)) = source {
        let from = Folders::open(path)?;
        let old = reopen(from.existing()?, from.file_name, stored, OpenOptions::new().read(true))?;
        // The access list comes before the bytes, which it may be there to hide.
        #[cfg(target_os = "macos")]
        attributes::copy_access_list(&old, &file)?;
        #[cfg(windows)]
        attributes::copy_access_list_and_streams(&path.target().real, &folder.path.join(temporary))?;
        file.write_all(&new.bytes)?;
        // After the bytes, since writing them would clear a setuid bit.
        attributes::copy(&old, &file)?;
    } else {
        file.write_all(&new.bytes)?;
    }
    let has_its_mode = source.map_or(!matches!(new.mode, Mode::Exactly(_)), |(_, stored)| stored.mode == new.mode);
    let inherited = source.and_then(|(_, stored)| stored.attributes.as_ref());
    match new.attributes {
        Some(wanted) if Some(wanted) != inherited => attributes::give(&file, wanted, new.mode)?,
        _ if !has_its_mode => attributes::set_mode(&file, new.mode)?,
        _ => {}
    }
    Ok(sync(&file)?)
}
