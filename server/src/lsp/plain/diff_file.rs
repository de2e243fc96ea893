//! The private file that the editor is asked to open. It is removed when dropped.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use writegate_core::guard::real_path;
use writegate_core::host::Host;
use writegate_core::places::create_private_folder;
use writegate_core::presence::random_id;

use super::editor_quirks::EditorKind;

#[derive(Debug)]
pub struct DiffFile {
    folder: PathBuf,
    pub path: PathBuf,
    kind: EditorKind,
}

impl DiffFile {
    pub fn create(host: &Host, kind: EditorKind, text: &str) -> io::Result<Self> {
        // The name starts with this process's id, so others remove it if this one is killed.
        let folder = host.places.run.join(format!("{}.{}", host.presence()?.id, random_id()));
        create_private_folder(&folder)?;
        // Emacs reads no variables from the first line of a `.diff` file.
        let name = if kind == EditorKind::Eglot { "writegate.review" } else { "writegate.diff" };
        let file = Self { path: real_path(&folder).join(name), folder, kind };
        file.write(text)?;
        Ok(file)
    }

    /// Replaces it in one step, since the editor may read it at any moment.
    pub fn write(&self, text: &str) -> io::Result<()> {
        let fresh = self.folder.join("fresh");
        let mut file = File::create(&fresh)?;
        file.write_all(text.as_bytes())?;
        if self.kind == EditorKind::Helix {
            // Helix gets each text as an edit too. Its `:write-all` fails on a file that is read-only or newer.
            if let Ok(time) = fs::metadata(&self.path).and_then(|old| old.modified()) {
                file.set_modified(time)?;
            }
        } else {
            #[cfg(unix)]
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o400))?;
        }
        drop(file);
        fs::rename(fresh, &self.path)
    }
}

impl Drop for DiffFile {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}
