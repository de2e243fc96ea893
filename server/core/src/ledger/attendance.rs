//! When each folder last had a reviewer. That is the time of a small file, so that an editor can start without
//! opening the database. The file names the reviewer's program.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs, io};

use crate::checkout::worktree_around;
use crate::places::{Places, create_private_folder};

/// A proposal waits for a reviewer that was there this recently.
const EXPECTED_BACK_WITHIN: Duration = Duration::from_secs(24 * 60 * 60);

/// It is read once, since the system gives another name after an update has replaced the file.
static PROGRAM: LazyLock<String> =
    LazyLock::new(|| env::current_exe().ok().and_then(|path| path.to_str().map(str::to_owned)).unwrap_or_default());

/// `folders` are real paths.
pub fn note_reviewer(places: &Places, folders: &[PathBuf]) -> io::Result<()> {
    create_private_folder(&places.state.join("reviewed"))?;
    for folder in folders {
        let mut file = fs::File::create(marker(places, folder))?;
        io::Write::write_all(&mut file, PROGRAM.as_bytes())?;
        file.set_modified(std::time::SystemTime::now())?;
    }
    Ok(())
}

/// Whether a reviewer has lately had a folder that holds one of these real paths, or its main checkout.
pub fn is_reviewer_expected(places: &Places, paths: &[PathBuf]) -> bool {
    let mains: Vec<_> = paths.iter().filter_map(|path| Some(worktree_around(path)?.main().to_owned())).collect();
    paths.iter().chain(&mains).flat_map(|path| path.ancestors()).any(|folder| {
        let marker = marker(places, folder);
        let Ok(seen) = fs::metadata(&marker).and_then(|metadata| metadata.modified()) else { return false };
        seen.elapsed().unwrap_or_default() < EXPECTED_BACK_WITHIN && !is_uninstalled(&marker)
    })
}

/// Agents have a copy of their own, which outlasts the editor's.
fn is_uninstalled(marker: &Path) -> bool {
    fs::read_to_string(marker).is_ok_and(|program| !program.is_empty() && !Path::new(&program).exists())
}

fn marker(places: &Places, folder: &Path) -> PathBuf {
    places.state.join("reviewed").join(&blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex()[..32])
}
