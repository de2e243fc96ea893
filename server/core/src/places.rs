//! Where writegate keeps its own files.

use std::path::{Component, Path, PathBuf, Prefix};
use std::{env, fs, io};

const NAME: &str = "writegate";
/// macOS allows 104 bytes in a socket's path; the file's name needs the rest.
const MAX_SOCKET_FOLDER_BYTES: usize = 84;

#[derive(Clone, Debug)]
pub struct Places {
    pub home: PathBuf,
    pub config_file: PathBuf,
    /// Holds the history.
    pub state: PathBuf,
    /// Holds sockets, and other files that last as long as their process.
    pub run: PathBuf,
}

impl Places {
    pub fn from_env() -> io::Result<Self> {
        let home = env::home_dir().ok_or_else(|| io::Error::other("there is no home folder; set HOME"))?;
        Ok(match env::var_os("WRITEGATE_HOME").filter(|folder| !folder.is_empty()) {
            Some(folder) => Self::under(home, &std::path::absolute(folder)?),
            None => Self::standard(home),
        })
    }

    /// Everything in one folder, as with `WRITEGATE_HOME`.
    pub fn under(home: PathBuf, folder: &Path) -> Self {
        Self { home, config_file: folder.join("config.toml"), state: folder.to_owned(), run: run_folder(folder) }
    }

    /// Agents start servers without `XDG_*`, and must still share the editor's sockets and history. So those
    /// follow from the home folder alone.
    pub fn standard(home: PathBuf) -> Self {
        let state = home.join(if cfg!(windows) {
            r"AppData\Local\writegate"
        } else if cfg!(target_os = "macos") {
            "Library/Application Support/writegate"
        } else {
            ".local/state/writegate"
        });
        let config = dirs::config_dir().unwrap_or_else(|| home.join(".config"));
        Self { config_file: config.join(NAME).join("config.toml"), run: run_folder(&state), state, home }
    }

    pub fn history_file(&self) -> PathBuf {
        self.state.join("history.db")
    }
}

fn run_folder(state: &Path) -> PathBuf {
    let folder = state.join("run");
    if cfg!(windows) || folder.as_os_str().len() <= MAX_SOCKET_FOLDER_BYTES {
        return folder;
    }
    // Every version of writegate must arrive at the same name.
    let hash = blake3::hash(state.as_os_str().as_encoded_bytes()).to_hex();
    format!("/tmp/{NAME}-{}", &hash[..16]).into()
}

/// The real path of something that exists, in the form that [`without_verbatim_prefix`] gives.
pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).map(without_verbatim_prefix)
}

/// `C:\a` for `\\?\C:\a`, and `\\host\a` for `\\?\UNC\host\a`, so that a file always starts with its folder's path.
/// `dunce` keeps the prefix on a long path, but the standard library puts it back where Windows needs it.
pub(crate) fn without_verbatim_prefix(path: PathBuf) -> PathBuf {
    let Some(Component::Prefix(prefix)) = path.components().next() else { return path };
    let mut plain = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => PathBuf::from(format!("{}:\\", char::from(letter))),
        Prefix::VerbatimUNC(host, share) => PathBuf::from(format!(r"\\{}\{}\", host.display(), share.display())),
        _ => return path,
    };
    for name in path.components().skip(1).filter(|component| *component != Component::RootDir) {
        // Without the prefix, Windows would read such a name as another.
        if matches!(name.as_os_str().as_encoded_bytes().last(), Some(b'.' | b' ')) {
            return path;
        }
        plain.push(name);
    }
    plain
}

/// Makes a folder that only this user can enter, and refuses one that belongs to someone else.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
        if !folder.is_dir() {
            fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        if own_folder(folder)?.permissions().mode() & 0o077 != 0 {
            fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
        }
        Ok(())
    }
    // A folder in the user's profile inherits an access list for that user alone.
    #[cfg(windows)]
    fs::create_dir_all(folder)
}

/// The folder's metadata, unless it, or a link that stands in its place, is another user's.
pub fn own_folder(folder: &Path) -> io::Result<fs::Metadata> {
    let metadata = fs::metadata(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let me = rustix::process::geteuid().as_raw();
        if metadata.uid() != me || fs::symlink_metadata(folder)?.uid() != me {
            return Err(io::Error::other(format!("{} belongs to another user", folder.display())));
        }
    }
    Ok(metadata)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_fallback_socket_folder_never_changes() {
        assert_eq!(run_folder(Path::new(&"/long".repeat(20))), Path::new("/tmp/writegate-a4bcc4bd2dfb2467"));
    }
}
