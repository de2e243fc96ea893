//! Editing a proposal in `$VISUAL` or `$EDITOR`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, io, thread};

use tempfile::TempDir;
use writegate_core::places::{Places, create_private_folder};
use writegate_core::review::Response;
use writegate_text::text;

use super::console::Console;
use super::device::Device;
use super::inbox::{Event, Mode, Stop, Wake};
use super::style::{DIM, WARNING, styled};
use crate::reviewer::FileInReview;

/// How often an open editor's file is looked at, so that each save becomes a draft.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Hands the terminal to the person's editor. Returns whether the text changed.
pub fn edit(console: &mut Console, file: &mut FileInReview) -> Result<bool, Stop> {
    let named = ["VISUAL", "EDITOR"].into_iter().filter_map(env::var_os).find(|editor| !editor.is_empty());
    let editor = named.unwrap_or_else(|| OsString::from(Device::DEFAULT_EDITOR));
    let mut editor_file = match prepare(console, file) {
        Ok(editor_file) => editor_file,
        Err(error) => {
            console.print(&styled(WARNING, &format!("Could not write a draft for your editor: {error}.")));
            return Ok(false);
        }
    };
    console.release();
    console.inbox.is_editing = true;
    let status = run_editor(console, &editor, file, &mut editor_file);

    // Even an editor that failed may have saved first.
    let (saved, is_lossy) = (editor_file.read(), editor_file.is_lossy);
    let has_changed = saved.as_ref().is_ok_and(|saved| file.revise(saved.clone()));
    console.editor_files.insert(file.review.id.clone(), editor_file);
    let resumed = console.take_back();
    console.inbox.is_editing = false;
    resumed?;

    let name = editor.display();
    let problem = match (status, saved) {
        (Err(error), _) => format!("Could not start {name}: {error}."),
        (_, Err(error)) => format!("Could not read your draft: {error}."),
        _ if is_lossy => "Your draft is not UTF-8 text, so \u{fffd} stands for some of it. Press e to mend it.".into(),
        (Ok(status), _) if !status.success() => {
            format!("{name} failed ({status}). $VISUAL or $EDITOR names the editor.")
        }
        _ if has_changed => return Ok(true),
        _ => "The editor changed nothing. One with its own window must wait, as `code --wait` does.".into(),
    };
    console.print(&styled(WARNING, &problem));
    Ok(has_changed)
}

fn prepare(console: &mut Console, file: &FileInReview) -> io::Result<EditorFile> {
    let mut editor_file = match console.editor_files.remove(&file.review.id) {
        Some(editor_file) => editor_file,
        None => EditorFile::new(&file.review.file)?,
    };
    editor_file.write(file.text())?;
    Ok(editor_file)
}

fn run_editor(
    console: &mut Console,
    editor: &OsStr,
    file: &mut FileInReview,
    editor_file: &mut EditorFile,
) -> io::Result<ExitStatus> {
    let mut command = console.screen.device.editor_command(editor, &editor_file.path)?;
    let events = console.inbox.sender.clone();
    console.print(&styled(DIM, "Save the draft and close your editor to come back."));
    thread::Builder::new().spawn(move || drop(events.send(Event::EditorExited(command.status()))))?;
    // The editor is never killed, since it may hold unsaved text. A server answers for a withdrawn review
    // meanwhile; a single call can't, because its process would end and take the editor's terminal away.
    let may_answer = console.inbox.mode == Mode::Serving;
    let mut has_saved = false;
    loop {
        if let Wake::EditorExited(status) = console.inbox.wait(Some(Instant::now() + POLL_INTERVAL)) {
            // The last save may have taken back an earlier one.
            if has_saved && editor_file.read().is_ok_and(|saved| saved == *file.text()) {
                file.save_draft(file.text());
            }
            return status;
        }
        if editor_file.has_been_saved()
            && let Ok(saved) = editor_file.read()
        {
            file.save_draft(&saved);
            has_saved = true;
        }
        if let Some(review) = console.inbox.on_show.as_ref().filter(|_| may_answer && console.inbox.check().is_err()) {
            review.responder.send(Response::Later);
        }
    }
}

/// The file that the person's editor works on, in a private folder that agents may not write to.
pub struct EditorFile {
    _folder: TempDir,
    path: PathBuf,
    /// The text that was last written or read.
    text: Option<Arc<String>>,
    /// Its size and time when that was.
    stamp: Option<(u64, SystemTime)>,
    lacks_final_newline: bool,
    /// Whether the last read replaced bytes that are not UTF-8.
    is_lossy: bool,
}

impl EditorFile {
    /// It has the name of `target`, so that the editor knows the language.
    fn new(target: &Path) -> io::Result<Self> {
        let parent = Places::from_env()?.run;
        create_private_folder(&parent)?;
        let folder = TempDir::with_prefix_in("draft-", parent)?;
        create_private_folder(folder.path())?;
        let name = target.file_name().unwrap_or("draft".as_ref()).to_string_lossy();
        let path = folder.path().join(name.replace(|c: char| !c.is_alphanumeric() && !".-".contains(c), "_"));
        Ok(Self { _folder: folder, path, text: None, stamp: None, lacks_final_newline: false, is_lossy: false })
    }

    /// If the file already stands for `text`, its bytes stay as the person saved them.
    fn write(&mut self, text: &Arc<String>) -> io::Result<()> {
        if self.text.as_ref() != Some(text) || !self.path.exists() {
            fs::write(&self.path, text.as_bytes())?;
            self.text = Some(text.clone());
            self.stamp = self.read_stamp();
            self.lacks_final_newline = !text.is_empty() && !text.ends_with('\n');
        }
        Ok(())
    }

    /// An empty file does not count, since an editor may be in the middle of saving.
    fn has_been_saved(&self) -> bool {
        let stamp = self.read_stamp();
        stamp != self.stamp && stamp.is_some_and(|(size, _)| size > 0)
    }

    /// The text, less what editors add unasked: a BOM, CRLF and a final newline.
    fn read(&mut self) -> io::Result<Arc<String>> {
        self.stamp = self.read_stamp();
        let bytes = fs::read(&self.path)?;
        let decoded = text::decode(&bytes, None);
        self.is_lossy = decoded.is_err();
        let text = decoded.map_or_else(|_| String::from_utf8_lossy(&bytes), |(text, _)| text);
        let mut text = text::normalize(text.into_owned());
        if self.lacks_final_newline && text.ends_with('\n') {
            text.pop();
        }
        Ok(self.text.insert(Arc::new(text)).clone())
    }

    fn read_stamp(&self) -> Option<(u64, SystemTime)> {
        let metadata = fs::metadata(&self.path).ok()?;
        Some((metadata.len(), metadata.modified().ok()?))
    }
}
