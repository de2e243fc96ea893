//! The temporary files. All are written and synced before any path changes, so a full disk stops a set while
//! nothing has to be put back.

use std::ffi::OsStr;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use cap_std::fs::OpenOptions;

use super::folders::Folders;
use super::plan::{NewFile, Step};
use super::stamp::reopen;
use super::{WriteError, attributes, open, sync};
use crate::change::{Kind, Mode};

/// A file system commits the syncs that wait at one time together, so more threads than cores still help.
const MAX_THREADS: usize = 16;
const MIN_FILES_PER_THREAD: usize = 8;

/// A step, and how many folders above its own its temporary file goes: that one may not exist yet.
pub struct Staged<'a> {
    pub step: &'a Step<'a>,
    pub levels_up: usize,
}

/// On failure it gives the position of the step at fault.
pub fn write_all(files: &[(&Staged, &NewFile)]) -> Result<(), (usize, WriteError)> {
    let threads = (files.len() / MIN_FILES_PER_THREAD).clamp(1, MAX_THREADS);
    // Neighbours share a folder, whose lock the threads would wait for. So they take files that lie far apart.
    let stride = files.len().div_ceil(threads);
    let order: Vec<_> = (0..stride).flat_map(|first| (first..files.len()).step_by(stride)).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(&position) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
            let (staged, file) = files[position];
            if let Err(error) = write(staged, file) {
                next.store(files.len(), Ordering::Relaxed);
                return Err((position, error));
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        // If the system has no more threads to give, this one does it all.
        let others: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let mut result = work();
        for other in others {
            result = result.and(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        result
    })
}

/// Stages a moved file as a second name of itself. Across file systems, or on one with no hard links, it is copied.
pub fn link(staged: &Staged, file: &NewFile) -> Result<(), WriteError> {
    let Some((source, _)) = file.source else { return write(staged, file) };
    let (from, to) = (Folders::open(source)?, Folders::open(staged.step.path)?);
    let (folder, temporary) = (to.above(staged.levels_up)?, OsStr::new(&staged.step.temporary));
    from.existing()?.hard_link(from.file_name, folder, temporary).or_else(|_| write(staged, file))
}

fn write(staged: &Staged, new: &NewFile) -> Result<(), WriteError> {
    let folders = Folders::open(staged.step.path)?;
    let (folder, temporary) = (folders.above(staged.levels_up)?, &staged.step.temporary);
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
