//! What is going on in one workspace folder that calls for a look: commands that have not ended, and files that an
//! agent has just written. It is a small file, which exists only while there is something in it, so that a hook with
//! nothing to do never opens the database.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::Event;
use crate::change::Caller;
use crate::ids::ReviewId;
use crate::ledger::WrittenFile;
use crate::look::{SECOND, key_of};
use crate::places::{Places, create_private_folder};

/// A command whose end is never heard counts this long after its agent's last hook.
pub const UNHEARD_COUNTS_FOR: i64 = 3600 * SECOND;
/// One that has stopped counting is remembered this long, in case its end is heard after all.
const REMEMBERED_FOR: i64 = 24 * 3600 * SECOND;
const MAX_COMMANDS: usize = 64;
/// The extension of an empty file that is not in use.
const SPARE: &str = "spare";

/// Times are nanoseconds since 1970.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Watch {
    pub root: PathBuf,
    /// Oldest first.
    pub commands: Vec<Command>,
    pub written: Vec<JustWritten>,
    pub untold: Vec<Untold>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Command {
    #[serde(with = "crate::ledger::StoredCaller")]
    pub caller: Caller,
    pub call: String,
    /// Shortened, and with likely keys masked.
    pub text: String,
    /// The call of the `writegate run` that its agent runs in.
    pub within: Option<String>,
    pub started: i64,
    /// The time of its agent's last hook.
    pub last_heard: i64,
    pub phase: Phase,
    pub coverage: Coverage,
    /// Its entries that are unsure only because its end has not been heard yet.
    pub provisional: Vec<ReviewId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Its end is expected. It may also have been interrupted, which not every agent reports.
    Running,
    Background,
    /// Its end was not heard in time, so changes are no longer put down to it.
    Lapsed,
}

/// Whether the looks have seen all that it changed.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    Whole,
    /// A look has failed or has not finished, and history does not say so yet.
    Gap,
    RecordedGap,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct JustWritten {
    #[serde(with = "crate::ledger::StoredCaller")]
    pub caller: Caller,
    pub files: Vec<WrittenFile>,
    pub time: i64,
}

/// An alarm that its agent's model has not heard yet.
#[derive(Clone, Serialize, Deserialize)]
pub struct Untold {
    pub caller_id: String,
    pub sentence: String,
    pub time: i64,
}

impl Command {
    pub fn counts(&self) -> bool {
        self.phase != Phase::Lapsed
    }

    pub(crate) fn note_gap(&mut self) {
        if self.coverage == Coverage::Whole {
            self.coverage = Coverage::Gap;
        }
    }
}

impl Watch {
    pub fn of(places: &Places, root: &Path) -> Self {
        read(&file_for(places, root)).unwrap_or_else(|| Self { root: root.to_owned(), ..Self::default() })
    }

    /// Of every workspace.
    pub fn all(places: &Places) -> Vec<Self> {
        let files = fs::read_dir(folder(places)).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|file| file.extension().is_some_and(|it| it == "json")).filter_map(|file| read(&file)).collect()
    }

    /// Whether a change on disk could be an agent's.
    pub fn is_active(&self) -> bool {
        !self.written.is_empty() || self.commands.iter().any(Command::counts)
    }

    /// Whether the event bears on one of the caller's commands, or can carry an alarm that it has not heard.
    pub fn involves(&self, caller: &Caller, event: &Event) -> bool {
        let is_its_end = |command: &Command| matches!(event, Event::Ended { call } if *call == command.call);
        self.commands.iter().any(|command| command.caller.id == caller.id && (command.counts() || is_its_end(command)))
            || self.untold.iter().any(|untold| untold.caller_id == caller.id)
    }

    /// The caller holds the workspace's write lock.
    pub fn save(&mut self, places: &Places, now: i64) -> io::Result<()> {
        self.untold.retain(|untold| now - untold.time < REMEMBERED_FOR);
        self.commands.retain(|command| command.counts() || now - command.last_heard < REMEMBERED_FOR);
        while self.commands.len() > MAX_COMMANDS {
            self.commands.remove(self.commands.iter().position(|command| !command.counts()).unwrap_or(0));
        }
        let is_empty = self.commands.is_empty() && self.written.is_empty() && self.untold.is_empty();
        if is_empty { self.erase(places) } else { self.store(places) }
    }

    /// The emptied file is put aside for the next time, since making one can take a millisecond.
    pub fn erase(&self, places: &Places) -> io::Result<()> {
        let file = file_for(places, &self.root);
        match fs::File::options().write(true).truncate(true).open(&file).map(drop) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            emptied => emptied.and_then(|()| fs::rename(&file, file.with_extension(SPARE))),
        }
    }

    /// Saves it just as it is.
    pub fn store(&self, places: &Places) -> io::Result<()> {
        let file = file_for(places, &self.root);
        // Each state is a new last line. Replacing the file would make some file systems wait for the disk.
        let line = [b"\n", &serde_json::to_vec(self)?[..]].concat();
        match fs::metadata(&file) {
            Ok(old) if old.len() > 16 * line.len() as u64 => {
                let temporary = file.with_extension("new");
                fs::write(&temporary, line)?;
                return fs::rename(temporary, file);
            }
            Ok(_) => {}
            Err(_) => {
                fs::rename(file.with_extension(SPARE), &file).or_else(|_| create_private_folder(&folder(places)))?
            }
        }
        io::Write::write_all(&mut fs::File::options().create(true).append(true).open(file)?, &line)
    }
}

/// A line that a kill has cut short is passed over.
fn read(file: &Path) -> Option<Watch> {
    fs::read(file).ok()?.rsplit(|byte| *byte == b'\n').find_map(|line| serde_json::from_slice(line).ok())
}

fn folder(places: &Places) -> PathBuf {
    places.state.join("commands")
}

fn file_for(places: &Places, root: &Path) -> PathBuf {
    folder(places).join(key_of(root)).with_extension("json")
}
