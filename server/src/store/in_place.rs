//! The write of a hard-linked file, which a rename would part from its other names.

use std::fs::File;
use std::io::{self, Seek, Write};

use cap_std::fs::OpenOptions;

use super::folders::Folders;
use super::stamp::{ensure_same_bytes, ensure_same_stamp, reopen};
use super::{Stored, WriteError};

pub fn write(folders: &Folders, before: &Stored, after: &[u8]) -> Result<(), WriteError> {
    let folder = folders.existing()?;
    let mut file = reopen(folder, folders.file_name, before, OpenOptions::new().write(true))?;
    ensure_same_bytes(folder, folders.file_name, Some(before))?;
    ensure_same_stamp(folder, folders.file_name, Some(before))?;
    let mut touched = 0;
    overwrite(&mut file, after, after.len(), &mut touched).map_err(|error| {
        // Only what was touched is put back: that needs no room that the file did not have.
        let touched = if touched == after.len() { before.bytes.len() } else { touched.min(before.bytes.len()) };
        match overwrite(&mut file, &before.bytes[..touched], before.bytes.len(), &mut 0) {
            Ok(()) => WriteError::Failed(error),
            Err(_) => WriteError::Torn(error),
        }
    })
}

fn overwrite(file: &mut File, start: &[u8], length: usize, touched: &mut usize) -> io::Result<()> {
    file.rewind()?;
    let written = file.write_all(start);
    *touched = file.stream_position().map_or(start.len(), |position| position as usize);
    written?;
    file.set_len(length as u64)?;
    file.sync_all()
}
