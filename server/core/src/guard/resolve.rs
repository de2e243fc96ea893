//! Follows a path as the system would, through links that may dangle and folders that may not exist yet.

use std::path::{Component, Path, PathBuf, Prefix};
use std::{fs, io, mem};

use super::disk::{Disk, DiskKind};
use crate::places::{canonicalize, without_verbatim_prefix};

const MAX_LINKS: usize = 40;

/// First the real path, which is absolute and has no link in it. Then the path as spelled at each link on the way.
pub type Spellings = Vec<PathBuf>;

pub fn resolve(path: &Path, disk: &Disk) -> io::Result<Spellings> {
    let mut via_links = Vec::new();
    let mut real = PathBuf::new();
    let mut rest = without_verbatim_prefix(path.to_owned());
    'restart: loop {
        let mut components = rest.components();
        while let Some(component) = components.next() {
            if component == Component::ParentDir && disk.kind(&real)? == DiskKind::BelowFile {
                return Err(io::ErrorKind::NotADirectory.into());
            }
            step(&mut real, component);
            if !matches!(component, Component::Normal(_)) || disk.kind(&real)? != DiskKind::Link {
                continue;
            }
            if via_links.len() == MAX_LINKS {
                return Err(io::Error::other("its links form a loop"));
            }
            let mut spelling = real.clone();
            components.clone().for_each(|component| step(&mut spelling, component));
            via_links.push(spelling);
            let target = fs::read_link(&real)?;
            real.pop();
            rest = without_verbatim_prefix(target).components().chain(components).collect();
            continue 'restart;
        }
        return Ok([as_stored(real)].into_iter().chain(via_links).collect());
    }
}

/// Like [`resolve`], but a link as the last name is not followed.
pub fn resolve_entry(path: &Path, disk: &Disk) -> io::Result<Spellings> {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return resolve(path, disk) };
    let mut spellings = resolve(folder, disk)?;
    for spelling in &mut spellings {
        spelling.push(name);
    }
    if disk.kind(&spellings[0])? != DiskKind::Link {
        spellings[0] = as_stored(mem::take(&mut spellings[0]));
    }
    Ok(spellings)
}

/// The real path, or the path itself where it can't be followed.
pub fn real_path(path: &Path) -> PathBuf {
    #[cfg(target_os = "linux")]
    if is_real_already(path) {
        return path.components().collect();
    }
    real_path_on(path, &Disk::default())
}

/// Linux can tell in one call, where a walk takes one for each name. A write asks a dozen times.
#[cfg(target_os = "linux")]
fn is_real_already(path: &Path) -> bool {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    path.is_absolute()
        && !path.components().any(|component| component == Component::ParentDir)
        && openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS).is_ok()
}

pub fn real_path_on(path: &Path, disk: &Disk) -> PathBuf {
    resolve(path, disk).map_or_else(|_| path.to_owned(), |mut spellings| spellings.remove(0))
}

/// Whether a path of one list holds, or is, a path of the other.
pub fn overlap(some: &[PathBuf], others: &[PathBuf]) -> bool {
    let real = |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|path| real_path(path)));
    nest(&real(some), &real(others))
}

/// Like [`overlap`], for paths that are real already.
pub fn nest(some: &[PathBuf], others: &[PathBuf]) -> bool {
    some.iter().any(|one| others.iter().any(|other| one.starts_with(other) || other.starts_with(one)))
}

fn step(path: &mut PathBuf, component: Component) {
    match component {
        Component::CurDir => {}
        Component::ParentDir => drop(path.pop()),
        _ => path.push(component),
    }
}

/// Windows and macOS accept other spellings of a name, and can say which one is stored.
fn as_stored(path: PathBuf) -> PathBuf {
    if cfg!(target_os = "linux") {
        return path;
    }
    let stored = path.ancestors().find_map(|known| {
        let missing = path.components().skip(known.components().count());
        Some(canonicalize(known).ok()?.components().chain(missing).collect())
    });
    stored.unwrap_or(path)
}

/// Whether the path is on a network share that no root is on. Merely looking at it would send credentials there.
pub fn is_foreign_share<'a>(path: &Path, mut roots: impl Iterator<Item = &'a PathBuf>) -> bool {
    let share = |path: &Path| match path.components().next() {
        Some(Component::Prefix(prefix)) if !matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)) => {
            Some(prefix.as_os_str().to_string_lossy().to_lowercase().replace('/', "\\").replace(r"\\?\unc\", r"\\"))
        }
        _ => None,
    };
    share(path).is_some_and(|wanted| !roots.any(|root| share(&real_path(root)).as_ref() == Some(&wanted)))
}
