//! An agent's config file on disk: read as text, and replaced whole in the form that it had.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use tempfile::NamedTempFile;
use writegate_text::text::FileText;

use super::error::Error;

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug)]
pub struct ConfigFile {
    pub path: PathBuf,
    /// Where the bytes are. It differs from `path` if that is a link, which then stays one.
    pub target: PathBuf,
    /// `None` if there is no such file.
    pub bytes: Option<Vec<u8>>,
    content: FileText,
}

impl ConfigFile {
    /// A missing file reads as empty.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        let target = iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default();
        let bytes = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Ok(metadata) if !metadata.is_file() => return Err(Error::unusable(path, "it is not a file")),
            _ => Some(fs::read(path).map_err(|error| Error::unusable(path, error))?),
        };
        let content = FileText::decode(bytes.as_deref().unwrap_or_default(), None)
            .map_err(|_| Error::unusable(path, "it is not UTF-8 text"))?;
        Ok(Self { path: path.to_owned(), target, bytes, content })
    }

    /// The text, with `\n` line ends and no BOM.
    pub fn text(&self) -> &str {
        &self.content.text.lf
    }

    /// The file, or else the outermost of its folders, that writing it would make.
    pub fn outermost_missing(&self) -> Option<PathBuf> {
        self.target.ancestors().take_while(|path| !path.exists()).last().map(Path::to_owned)
    }

    pub fn check_writable(&self) -> Result<(), Error> {
        if fs::metadata(&self.target).is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(Error::unusable(
                &self.path,
                "it is read-only (--print shows the change, to make where the file comes from)",
            ));
        }
        Ok(())
    }

    pub fn check_unchanged(&self) -> Result<(), Error> {
        let is_same = Self::read(&self.path).is_ok_and(|now| now.bytes == self.bytes && now.target == self.target);
        if is_same { Ok(()) } else { Err(Error::Changed(self.path.clone())) }
    }

    /// The new text in a file beside this one, ready to take its place.
    pub fn stage(&self, lf: &str, is_private: bool) -> io::Result<NamedTempFile> {
        let text = self.content.text.revised(lf.to_owned().into());
        let raw = text.raw();
        let bytes = self.content.charset.encode(&raw);
        stage(&self.target, &bytes.map_err(|_| io::Error::other("its encoding lacks a character"))?, is_private)
    }

    /// Removes the file, and those of its folders that are within `created` and now empty.
    pub fn delete(&self, created: &Path) -> io::Result<()> {
        fs::remove_file(&self.target)?;
        let mut folders = self.target.ancestors().skip(1).take_while(|folder| folder.starts_with(created));
        // The first folder that still holds something ends it.
        let _ = folders.try_for_each(fs::remove_dir);
        Ok(())
    }
}

/// The bytes in a synced file beside `target`, with its mode. `is_private` decides the mode of a new file.
pub fn stage(target: &Path, bytes: &[u8], is_private: bool) -> io::Result<NamedTempFile> {
    let folder = target.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let old = fs::metadata(target).ok();
    let mut builder = tempfile::Builder::new();
    let mut staged = if is_private || old.is_some() {
        builder.prefix(".writegate-").tempfile_in(folder)?
    } else {
        builder.prefix(".writegate-").make_in(folder, |path| fs::File::create_new(path))?
    };
    staged.write_all(bytes)?;
    if let Some(old) = old {
        // Only root may give a file away, and only root would otherwise take it.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(staged.as_file(), Some(old.uid()), Some(old.gid()));
        }
        staged.as_file().set_permissions(old.permissions())?;
    }
    staged.as_file().sync_all()?;
    Ok(staged)
}
