//! Which path agents are given for writegate. It must still work after an update.
//!
//! A package manager's link on `PATH` does. Any other path may have a version in it, or go with a cache or an
//! extension, so agents get a copy in writegate's own folder, which each reviewer replaces with itself when it starts.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use writegate_core::places::{Places, create_private_folder};

const FILE_NAME: &str = if cfg!(windows) { "writegate.exe" } else { "writegate" };

pub fn for_agents(places: &Places) -> io::Result<PathBuf> {
    let running = running()?;
    for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        let candidate = folder.join(FILE_NAME);
        if is_lasting(&folder) && candidate.exists() && dunce::canonicalize(&candidate)? == running {
            return Ok(candidate);
        }
    }
    Ok(copy_path(places))
}

/// mise, asdf and Nix put a version's own folder on `PATH`. VS Code deletes an extension's storage with it.
fn is_lasting(folder: &Path) -> bool {
    let has_version = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b'.', b'0'..=b'9']);
    let is_passing = |name: &std::ffi::OsStr| {
        name.as_encoded_bytes().windows(3).any(has_version)
            || ["installs", "globalStorage", "node_modules"].iter().any(|passing| name == *passing)
    };
    folder.is_absolute() && !folder.iter().any(is_passing)
}

pub fn copy_path(places: &Places) -> PathBuf {
    places.state.join("bin").join(FILE_NAME)
}

/// Whether the path leads to this program, or to a copy of it that `make_copy` made.
pub fn is_this_program(path: &Path) -> bool {
    let stamp = |path: &Path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok();
    running().is_ok_and(|running| stamp(path).is_some() && stamp(path) == stamp(&running))
}

/// Brings the agents' copy up to date, if there is one.
pub fn refresh_copy(places: &Places) {
    if copy_path(places).exists()
        && let Err(error) = make_copy(places)
    {
        tracing::warn!("agents still start an older writegate, {}: {error}", copy_path(places).display());
    }
}

pub fn make_copy(places: &Places) -> io::Result<()> {
    let (running, copy) = (running()?, copy_path(places));
    if is_this_program(&copy) {
        return Ok(());
    }
    let folder = copy.with_file_name("");
    create_private_folder(&places.state)?;
    create_private_folder(&folder)?;
    let staged = tempfile::Builder::new().prefix(".writegate-").make_in(&folder, |staged| {
        if fs::hard_link(&running, staged).is_ok() {
            return Ok(());
        }
        let (mut source, mut file) = (fs::File::open(&running)?, fs::File::create_new(staged)?);
        io::copy(&mut source, &mut file)?;
        file.set_modified(source.metadata()?.modified()?)?;
        file.set_permissions(source.metadata()?.permissions())?;
        file.sync_all()
    })?;
    // Windows lets a running program be renamed, but not replaced.
    let old = copy.with_extension("old");
    let is_set_aside = cfg!(windows) && fs::rename(&copy, &old).is_ok();
    let placed = staged.persist(&copy);
    if is_set_aside {
        let _ = if placed.is_ok() { fs::remove_file(&old) } else { fs::rename(&old, &copy) };
    }
    Ok(placed?)
}

fn running() -> io::Result<PathBuf> {
    dunce::canonicalize(env::current_exe()?)
}
