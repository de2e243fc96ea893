//! The file that the person's editor works on, in a private folder that agents may not write to.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::places::{Places, create_private_folder};
use crate::text;

pub struct Draft {
    folder: TempDir,
    pub file: PathBuf,
    /// The bytes last written or read. Any others are work that only this file holds.
    known: Vec<u8>,
    lacks_final_newline: bool,
}

impl Draft {
    /// It has the name of `target`, so that the editor knows the language.
    pub fn new(target: &Path) -> io::Result<Self> {
        let parent = Places::from_env()?.run;
        create_private_folder(&parent)?;
        let folder = TempDir::with_prefix_in("draft-", parent)?;
        create_private_folder(folder.path())?;
        let name = target.file_name().unwrap_or("draft".as_ref()).to_string_lossy();
        let file = folder.path().join(name.replace(|c: char| !c.is_alphanumeric() && !".-".contains(c), "_"));
        Ok(Self { folder, file, known: Vec::new(), lacks_final_newline: false })
    }

    /// Puts `text` in the file, unless that would overwrite the person's work.
    pub fn write(&mut self, text: &str) -> io::Result<()> {
        if !self.is_unread() {
            fs::write(&self.file, text)?;
            self.known = text.into();
            self.lacks_final_newline = !text.is_empty() && !text.ends_with('\n');
        }
        Ok(())
    }

    /// The text, less what editors add unasked: a BOM, CRLF and a final newline.
    pub fn read(&mut self) -> io::Result<String> {
        let bytes = fs::read(&self.file)?;
        let (text, _) = text::decode(&bytes, None).map_err(|_| io::Error::other("it is not UTF-8 text"))?;
        let mut text = text::normalize(text.into_owned());
        if self.lacks_final_newline && text.ends_with('\n') {
            text.pop();
        }
        self.known = bytes;
        Ok(text)
    }

    pub fn keep_if_unread(mut self) -> Option<PathBuf> {
        let is_unread = self.is_unread();
        self.folder.disable_cleanup(is_unread);
        is_unread.then_some(self.file)
    }

    fn is_unread(&self) -> bool {
        fs::read(&self.file).is_ok_and(|bytes| bytes != self.known)
    }
}
