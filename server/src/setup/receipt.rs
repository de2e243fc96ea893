//! A record of what set-up changed, so that removal can tell its settings from the person's own.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use writegate_core::places::{Places, create_private_folder};
use writegate_text::text;

use super::error::Error;
use super::file::{self, ConfigFile};
use super::json::Undo;

/// What set-up did to one file. It holds only the lines that changed, since a config may hold keys and tokens.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// The outermost file or folder that set-up made.
    pub created: Option<PathBuf>,
    pub undo: Vec<Undo>,
    /// Lines added to a file that is not JSON.
    pub lines: Option<String>,
    /// Restores the file byte for byte. An edit can change the spacing around it, which `undo` does not take back.
    pub exact: Option<Patch>,
}

/// Turns the text that set-up left back into the one that it found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Patch {
    length: usize,
    /// An offset, the lines there, and the lines that they replaced.
    splices: Vec<(usize, String, String)>,
}

/// The receipts of one agent in one project or for the user, by file.
pub type Receipts = BTreeMap<String, Receipt>;

impl Receipt {
    pub fn remember(&mut self, original: &str, written: &str) {
        let splice = |text::Hunk { old, new }| (new.bytes.start, written[new.bytes].into(), original[old.bytes].into());
        let splices = text::diff(original, written).into_iter().map(splice).collect();
        self.exact = Some(Patch { length: written.len(), splices });
    }

    /// The text from before set-up, if the lines that set-up wrote are all still in their places.
    pub fn original(&self, text: &str) -> Option<String> {
        let patch = self.exact.as_ref().filter(|patch| patch.length == text.len())?;
        patch.splices.iter().rev().try_fold(text.to_owned(), |text, (start, wrote, was)| {
            Some([text.get(..*start)?, was, text.get(*start..)?.strip_prefix(wrote)?].concat())
        })
    }
}

/// The receipts of every set-up, by its name.
pub fn load(file: &ConfigFile) -> Result<BTreeMap<String, Receipts>, Error> {
    let Some(bytes) = &file.bytes else { return Ok(BTreeMap::new()) };
    serde_json::from_slice(bytes).map_err(|error| Error::unusable(&file.path, error))
}

pub fn save(places: &Places, mut all: BTreeMap<String, Receipts>) -> Result<(), Error> {
    let path = path(places);
    all.retain(|_, receipts| !receipts.is_empty());
    let write = || {
        create_private_folder(&places.state)?;
        file::stage(&path, &serde_json::to_vec_pretty(&all)?, true)?.persist(&path)?;
        io::Result::Ok(())
    };
    write().map_err(|error| Error::unwritable(&path, error))
}

pub fn path(places: &Places) -> PathBuf {
    places.state.join("setup.json")
}
