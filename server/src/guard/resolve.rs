//! Follows a path as the system would, through links that may dangle and folders that may not exist yet.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

const MOST_LINKS: usize = 40;

/// The real path first, and then every spelling met on the way: one for each link.
pub fn resolve(path: &Path) -> io::Result<Vec<PathBuf>> {
    let mut spellings = Vec::new();
    let mut real = PathBuf::new();
    let mut rest = path.to_owned();
    'restart: loop {
        let mut components = rest.components();
        while let Some(component) = components.next() {
            step(&mut real, component);
            if !matches!(component, Component::Normal(_)) || !is_link(&real)? {
                continue;
            }
            if spellings.len() == MOST_LINKS {
                return Err(io::Error::other("its links form a loop"));
            }
            let mut spelling = real.clone();
            components.clone().for_each(|component| step(&mut spelling, component));
            spellings.push(spelling);
            let target = fs::read_link(&real)?;
            real.pop();
            rest = dunce::simplified(&target).components().chain(components).collect();
            continue 'restart;
        }
        spellings.insert(0, as_stored(real));
        return Ok(spellings);
    }
}

/// The real path, or the path itself where it can't be followed.
pub fn real_path(path: &Path) -> PathBuf {
    resolve(path).map_or_else(|_| path.to_owned(), |mut spellings| spellings.swap_remove(0))
}

/// Whether a path of one list holds, or is, a path of the other.
pub fn overlap(some: &[PathBuf], others: &[PathBuf]) -> bool {
    let others: Vec<_> = others.iter().map(|path| real_path(path)).collect();
    let mut some = some.iter().map(|path| real_path(path));
    some.any(|one| others.iter().any(|other| one.starts_with(other) || other.starts_with(&one)))
}

fn step(path: &mut PathBuf, component: Component) {
    match component {
        Component::CurDir => {}
        Component::ParentDir => drop(path.pop()),
        _ => path.push(component),
    }
}

fn is_link(path: &Path) -> io::Result<bool> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        metadata => Ok(metadata?.is_symlink()),
    }
}

/// Windows and macOS accept other spellings of a name, and can say which one is stored.
fn as_stored(path: PathBuf) -> PathBuf {
    if cfg!(target_os = "linux") {
        return path;
    }
    let stored = path.ancestors().find_map(|known| {
        let missing = path.components().skip(known.components().count());
        Some(dunce::canonicalize(known).ok()?.components().chain(missing).collect())
    });
    stored.unwrap_or(path)
}

/// Whether the path is on a network share that no root is on. Merely looking at it would send credentials there.
pub fn is_foreign_share<'a>(path: &Path, mut roots: impl Iterator<Item = &'a PathBuf>) -> bool {
    let share = |path: &Path| match path.components().next() {
        Some(Component::Prefix(prefix)) if !matches!(prefix.kind(), std::path::Prefix::Disk(_)) => {
            Some(prefix.as_os_str().to_string_lossy().to_lowercase().replace('/', "\\").replace(r"\\?\unc\", r"\\"))
        }
        _ => None,
    };
    share(path).is_some_and(|wanted| !roots.any(|root| share(&real_path(root)).as_ref() == Some(&wanted)))
}
