//! Changes to the file itself. A rename would part a hard-linked file from its other names, another user's file
//! from its owner, and a log from the program that has it open.

use std::fs::File;
use std::io::{self, Seek, Write};

use cap_std::fs::{Metadata, OpenOptions};

use super::folders::Folders;
use super::stamp::{Stamp, ensure_same_bytes, ensure_same_marks, reopen};
use super::{NewFile, Stored, WriteError, attributes, sync};
use crate::change::Mode;

pub fn change(folders: &Folders, before: &Stored, after: &NewFile) -> Result<(), WriteError> {
    let has_new_bytes = before.bytes != *after.bytes;
    if let Some(tail) = after.tail_after(before) {
        append(folders, before, tail)?;
    } else if has_new_bytes {
        rewrite(folders, before, &after.bytes)?;
    }
    if before.mode == after.mode {
        return Ok(());
    }
    match change_mode(folders, before, after.mode) {
        Err(error) if has_new_bytes => Err(WriteError::Torn(io::Error::other(error))),
        result => result,
    }
}

fn change_mode(folders: &Folders, before: &Stored, mode: Mode) -> Result<(), WriteError> {
    let file = reopen(folders.existing()?, folders.file_name, before, OpenOptions::new().read(true))?;
    attributes::set_mode(&file, mode)?;
    sync(&file).map_err(WriteError::Torn)
}

/// One `O_APPEND` write, so it goes after whatever another program has added meanwhile.
fn append(folders: &Folders, before: &Stored, tail: &[u8]) -> Result<(), WriteError> {
    let mut file = reopen(folders.existing()?, folders.file_name, before, OpenOptions::new().append(true))?;
    let metadata = Metadata::from_file(&file)?;
    if !Stamp::of(&metadata).is_of_same_file(&before.stamp) {
        return Err(WriteError::ChangedMeanwhile);
    }
    let Err(error) = file.write_all(tail).and_then(|()| sync(&file)) else { return Ok(()) };
    let is_untouched = file.metadata().is_ok_and(|now| now.len() == metadata.len());
    Err(if is_untouched { WriteError::Failed(error) } else { WriteError::Torn(error) })
}

/// A file that only loses its end is cut short, and not written again.
fn rewrite(folders: &Folders, before: &Stored, after: &[u8]) -> Result<(), WriteError> {
    let folder = folders.existing()?;
    let mut file = reopen(folder, folders.file_name, before, OpenOptions::new().write(true))?;
    ensure_same_bytes(folder, folders.file_name, before)?;
    ensure_same_marks(folder, folders.file_name, Some(before))?;
    if before.bytes.starts_with(after) {
        file.set_len(after.len() as u64)?;
        return sync(&file).map_err(WriteError::Torn);
    }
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
    sync(file)
}
