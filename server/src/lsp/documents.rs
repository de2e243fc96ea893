//! The editor's open documents, and how much of each is unsaved.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use ropey::Rope;
use tower_lsp::lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Url};
use writegate_core::guard::real_path;
use writegate_core::host::Host;
use writegate_core::review::{Buffer, OpenFile, Written};
use writegate_text::text::{self, Encoding, normalize};

use super::file_path;
use super::positions::Units;
use super::protocol::BufferStateParams;
use crate::reviewer::Buffers;

/// Noticing that a write was merged into a buffer takes a diff, so it is tried for only so many changes, in a
/// buffer of up to so many bytes. Beyond that the next proposal works it out.
const CHANGES_BEFORE_MERGE: usize = 16;
const MAX_WATCHED_SIZE: usize = 1 << 20;
/// A file up to this size is read at once when it is opened or saved. That takes less time than handing it to a thread.
const MAX_SIZE_READ_AT_ONCE: u64 = 1 << 16;
/// More keystrokes than fit into one save.
const MAX_EARLIER_TEXTS: usize = 256;

pub struct Documents {
    pub units: Units,
    host: Arc<Host>,
    /// By the path in the URI, which editors spell in several ways.
    open: Mutex<HashMap<PathBuf, Document>>,
}

/// Ropes share their text, so a clone is cheap.
#[derive(Clone)]
pub struct Document {
    pub uri: Url,
    pub version: i32,
    pub text: Rope,
    real: PathBuf,
    encoding: Option<Encoding>,
    /// The text when it last matched the file.
    saved: SavedText,
    /// The texts since the last save, oldest first. If the person types on during a save, the editor reports the save
    /// late. The file then tells which of these was saved.
    earlier: Arc<VecDeque<Rope>>,
    /// What `saved` was before the client called this version unmodified, in case it takes that back.
    retractable: Option<(i32, SavedText)>,
    /// What writegate last wrote, until the buffer has taken it in.
    written: Option<Arc<String>>,
    changes_since_write: usize,
    /// The editor has said nothing of it since it was opened.
    is_as_opened: bool,
}

/// A document's text when it last matched its file. Finding that out may take a large read or a diff, so it is put
/// off until a proposal needs it, which is never on the thread that answers messages.
#[derive(Clone)]
struct SavedText(Arc<LazyLock<Rope, Box<dyn FnOnce() -> Rope + Send>>>);

impl Documents {
    pub fn new(units: Units, host: Arc<Host>) -> Self {
        Self { units, host, open: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<PathBuf, Document>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update<T>(&self, uri: &Url, change: impl FnOnce(&mut Document) -> T) -> Option<T> {
        self.lock().get_mut(&file_path(uri)?).map(change)
    }

    pub fn open(&self, item: TextDocumentItem) {
        let Some(path) = file_path(&item.uri) else { return };
        let text = Rope::from_str(&item.text);
        // A document may be opened with unsaved text, as after a restart.
        let opened = text.clone();
        let saved = self.look_at_file(&path, None, move |on_disk| {
            on_disk.filter(|on_disk| *on_disk != item.text).map_or(opened, |on_disk| Rope::from_str(&on_disk))
        });
        let document = Document {
            uri: item.uri,
            version: item.version,
            text,
            real: real_path(&path),
            encoding: None,
            saved,
            earlier: Arc::default(),
            retractable: None,
            written: None,
            changes_since_write: 0,
            is_as_opened: true,
        };
        self.lock().insert(path, document);
    }

    pub fn change(&self, params: DidChangeTextDocumentParams) -> Result<(), String> {
        let apply = |document: &mut Document| {
            (document.version, document.is_as_opened) = (params.text_document.version, false);
            let earlier = Arc::make_mut(&mut document.earlier);
            if params.content_changes.iter().any(|change| change.range.is_none()) {
                // The next text will share no memory with these.
                earlier.clear();
            } else if earlier.len() == MAX_EARLIER_TEXTS {
                earlier.pop_front();
            }
            earlier.push_back(document.text.clone());
            for change in params.content_changes {
                let Some(range) = change.range else {
                    document.text = Rope::from_str(&change.text);
                    continue;
                };
                let [start, end] =
                    [range.start, range.end].map(|position| self.units.char_index(&document.text, position));
                if start > end {
                    return Err(format!("A change to {} ends before it starts, and is left out.", document.uri));
                }
                document.text.remove(start..end);
                document.text.insert(start, &change.text);
            }
            document.changes_since_write += 1;
            document.notice_reload();
            Ok(())
        };
        self.update(&params.text_document.uri, apply).unwrap_or(Ok(()))
    }

    pub fn save(&self, uri: &Url) {
        self.update(uri, |document| {
            (document.saved, document.retractable, document.written) = (self.as_just_saved(document), None, None);
            document.earlier = Arc::default();
        });
    }

    pub fn saved_text(&self, uri: &Url) -> Option<String> {
        let saved = self.update(uri, |document| document.saved.clone())?;
        Some(Arc::unwrap_or_clone(plain(saved.get())))
    }

    pub fn text_if_as_on_disk(&self, uri: &Url) -> Option<String> {
        let document = self.update(uri, |document| document.clone())?;
        let on_disk = normalize(text_on_disk(&self.host, &document.real, document.encoding)?);
        (on_disk == *plain(&document.text)).then_some(on_disk)
    }

    /// Which text the editor has saved, when it says that it has.
    fn as_just_saved(&self, document: &Document) -> SavedText {
        let (text, earlier) = (document.text.clone(), document.earlier.clone());
        if earlier.is_empty() {
            return SavedText::known(text);
        }
        self.look_at_file(&document.real, document.encoding, move |on_disk| {
            let Some(on_disk) = on_disk.filter(|on_disk| text != *on_disk) else { return text };
            earlier.iter().rfind(|earlier| **earlier == on_disk).cloned().unwrap_or(text)
        })
    }

    /// Reads the file before it can change again: a small one at once, and a large one on another thread.
    fn look_at_file(
        &self,
        file: &Path,
        encoding: Option<Encoding>,
        conclude: impl FnOnce(Option<String>) -> Rope + Send + 'static,
    ) -> SavedText {
        let is_small = fs::metadata(file).map_or(0, |metadata| metadata.len()) <= MAX_SIZE_READ_AT_ONCE;
        let (host, file) = (self.host.clone(), file.to_owned());
        let saved = SavedText::later(move || conclude(text_on_disk(&host, &file, encoding)));
        if is_small {
            saved.get();
        } else {
            let reading = saved.clone();
            tokio::task::spawn_blocking(move || _ = reading.get());
        }
        saved
    }

    pub fn close(&self, uri: &Url) {
        file_path(uri).map(|path| self.lock().remove(&path));
    }

    pub fn set_state(&self, state: &BufferStateParams) {
        self.update(&state.uri, |document| {
            document.encoding = state.encoding.as_deref().and_then(Encoding::for_label);
            document.is_as_opened = false;
            let claimed = document.retractable.take().filter(|(version, _)| *version == state.version);
            if state.modified {
                document.saved = claimed.map_or_else(|| document.saved.clone(), |(_, saved)| saved);
            } else if state.version == document.version {
                let saved = self.as_just_saved(document);
                let saved_before = std::mem::replace(&mut document.saved, saved);
                document.retractable = claimed.or(Some((state.version, saved_before)));
            }
        });
    }

    /// The document of a real path. If it is open under several names, one with unsaved text wins.
    pub fn find(&self, file: &Path) -> Option<Document> {
        let mut same_file: Vec<_> = self.lock().values().filter(|document| document.real == file).cloned().collect();
        if same_file.len() == 1 {
            return same_file.pop();
        }
        same_file.into_iter().max_by_key(|document| !document.is_as_saved())
    }

    /// As `note_write`, for a change that writegate did not make. Returns whether the editor has yet to be told.
    pub fn note_missed(&self, change: &Written) -> bool {
        let is_new = self.find(&change.file).is_some_and(|document| document.written.as_ref() != Some(&change.text));
        if is_new {
            self.note_write(change);
        }
        is_new
    }
}

impl Buffers for Documents {
    fn open_files(&self) -> Vec<OpenFile> {
        let mut documents: Vec<_> = self.lock().values().cloned().collect();
        // If a file is open under several names, the last one counts.
        documents.sort_by_cached_key(|document| !document.is_as_saved());
        let open_file = |document: Document| OpenFile {
            has_unsaved_text: !document.is_as_saved(),
            encoding: document.encoding.map(|encoding| encoding.name().to_owned()),
            file: document.real,
        };
        documents.into_iter().map(open_file).collect()
    }

    fn buffer(&self, file: &Path) -> Option<Buffer> {
        let mut document = self.find(file)?;
        // A save may have reached the file, while word of it has not.
        if !document.is_as_saved()
            && let Some(on_disk) = text_on_disk(&self.host, file, document.encoding)
            && let Some(saved) = document.earlier.iter().rfind(|earlier| **earlier == on_disk)
        {
            document.saved = SavedText::known(saved.clone());
        }
        let text = plain(&document.text);
        let saved = if document.is_as_saved() { text.clone() } else { plain(document.saved.get()) };
        Some(Buffer { text, saved, may_be_stale: document.is_as_opened })
    }

    /// What the write took from the buffer is in the file now, so it no longer counts as unsaved.
    fn note_write(&self, written: &Written) {
        let Some((found, taken)) = self.find(&written.file).zip(written.buffer.as_ref()) else { return };
        let is_untouched = plain(&found.text) == *taken;
        let saved = SavedText::known(if is_untouched { found.text } else { Rope::from_str(taken) });
        self.update(&found.uri, |document| {
            (document.saved, document.retractable, document.written) = (saved, None, Some(written.text.clone()));
            (document.earlier, document.changes_since_write) = (Arc::default(), 0);
            document.notice_reload();
        });
    }
}

impl Document {
    fn is_as_saved(&self) -> bool {
        self.text.is_instance(self.saved.get()) || self.text == *self.saved.get()
    }

    /// An editor takes in a write by reloading or, if the person was typing just then, by merging.
    fn notice_reload(&mut self) {
        let Some(written) = self.written.clone() else { return };
        // The sizes rule a reload out for nearly every keystroke, so typing stays cheap in a huge buffer.
        let (size, line_ends) = (self.text.len_bytes(), self.text.len_lines() - 1);
        if (size == written.len() || size == written.len() + line_ends) && plain(&self.text) == written {
            (self.saved, self.written) = (SavedText::known(self.text.clone()), None);
        } else if self.changes_since_write <= CHANGES_BEFORE_MERGE && size <= MAX_WATCHED_SIZE {
            let (earlier, text) = (self.saved.clone(), self.text.clone());
            self.saved = SavedText::later(move || {
                let (saved, text) = (plain(earlier.get()), plain(&text));
                let has_the_write =
                    saved != text && text::with_unsaved_text(&written, &saved, &text).as_ref() == Some(&text);
                if has_the_write { Rope::from_str(&written) } else { earlier.get().clone() }
            });
        }
    }
}

impl SavedText {
    fn known(text: Rope) -> Self {
        Self::later(|| text)
    }

    fn later(work: impl FnOnce() -> Rope + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(work))))
    }

    fn get(&self) -> &Rope {
        &self.0
    }
}

/// Only ever compared with the buffer; the guard decides whether any of it is shown.
fn text_on_disk(host: &Host, path: &Path, encoding: Option<Encoding>) -> Option<String> {
    let Ok(metadata) = fs::metadata(path) else { return Some(String::new()) };
    if !metadata.is_file() || metadata.len() > host.config().ok()?.max_file_size {
        return None;
    }
    Some(text::decode_lossy(&fs::read(path).ok()?, encoding).into_owned())
}

/// With `\n` line ends and no BOM.
fn plain(rope: &Rope) -> Arc<String> {
    Arc::new(normalize(String::from(rope.slice(usize::from(rope.get_char(0) == Some('\u{feff}'))..))))
}
