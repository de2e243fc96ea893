//! Records what an agent's commands change. A command can't be held back, so the workspace is looked at before and
//! after it, and the difference becomes an entry of its task. `docs/commands.md` has the rules.
//!
//! Nothing here fails. What goes wrong is recorded as a gap, so that no later undo claims to be whole.

mod entries;
mod findings;
mod formatted;
mod harmless;
mod hearing;
mod own_lines;
mod owner;
mod saves;
mod watch;
mod writes;

use std::path::{Path, PathBuf};
use std::{fs, io};

use hearing::Hearing;
pub use saves::{Loaded, note_save};
use watch::Watch;

use crate::change::{Caller, NotKept};
use crate::checkout::Checkout;
use crate::guard::{Scope, is_no_workspace, overlap, real_path};
use crate::host::Host;
use crate::ledger::{Entry, Filter, Selection, WrittenFile};
use crate::places::Places;
use crate::roster::Roster;

/// `writegate run` gives its program the id of its call in this variable, so that the hooks of an agent that it runs
/// don't count as a second agent's.
pub const RUN_VARIABLE: &str = "WRITEGATE_RUN";

/// What an agent's hook reports. `call` pairs a command's events. Two open commands may have the same.
#[derive(Clone, Debug)]
pub enum Event {
    /// `command` is its whole text, or the name of another server's tool.
    Started {
        call: String,
        command: String,
    },
    Ended {
        call: String,
    },
    /// Its after-hook has come, but it goes on in the background.
    RunsOn {
        call: String,
    },
    /// The agent is done with the call, which may never have run. That does not end one in the background.
    Settled {
        call: String,
    },
    TurnEnded,
    /// A new prompt of the person's.
    Prompt,
    ConversationEnded,
    /// The agent's own tool has written these.
    Wrote {
        files: Vec<WrittenFile>,
    },
    Other,
}

#[derive(Default)]
pub struct Heard {
    /// What has just been added to history, of whichever agent.
    pub entries: Vec<Entry>,
    /// The workspaces in which an unsure change has become sure.
    pub confirmed: Vec<PathBuf>,
    /// Whole sentences for the caller's model. Each is given once.
    pub alarms: Vec<String>,
}

/// It only reads one small file, unless a command starts or is open.
pub fn hear(host: &Host, caller: &Caller, event: &Event) -> Heard {
    let caller = settled(host, caller);
    let mut heard = Heard::default();
    let roots = roots_of(&host.places, &caller);
    for root in &roots {
        let watch = Watch::of(&host.places, root);
        if matches!(event, Event::Started { .. } | Event::Wrote { .. })
            || watch.is_active()
            || watch.involves(&caller, event)
        {
            Hearing::run(host, root, Some((&caller, event)), &mut heard);
        }
    }
    // A command can take its agent to another workspace, as into a worktree.
    if matches!(event, Event::Ended { .. } | Event::RunsOn { .. } | Event::Prompt | Event::ConversationEnded) {
        for watch in Watch::all(&host.places) {
            if !roots.contains(&watch.root) && watch.involves(&caller, event) {
                Hearing::run(host, &watch.root, Some((&caller, event)), &mut heard);
            }
        }
    }
    heard
}

/// Records what the open commands in or around these real folders have changed so far, or those everywhere if there are
/// no folders. The caller must not hold a write lock.
pub fn look_again(host: &Host, folders: &[PathBuf]) -> Heard {
    let mut heard = Heard::default();
    for root in watched(&host.places, folders) {
        Hearing::run(host, &root, None, &mut heard);
    }
    heard
}

/// The workspaces that `look_again` would look at.
pub fn watched(places: &Places, folders: &[PathBuf]) -> Vec<PathBuf> {
    let is_near = |root: &PathBuf| folders.is_empty() || overlap(std::slice::from_ref(root), folders);
    Watch::all(places).into_iter().filter(Watch::is_active).map(|watch| watch.root).filter(is_near).collect()
}

/// Notes in the caller's task, once, that its set-up reports no commands.
pub fn note_not_recorded(host: &Host, caller: &Caller) {
    let caller = settled(host, caller);
    let (Some(root), Some(task), Ok(ledger)) = (roots_of(&host.places, &caller).pop(), caller.task_id(), host.ledger())
    else {
        return;
    };
    let records = ledger.list(&Filter::All, Selection { task: Some(&task), ..Selection::default() }, usize::MAX);
    if records
        .is_ok_and(|records| records.iter().all(|record| record.origin.command.as_deref() != Some(UNKNOWN_COMMANDS)))
    {
        hearing::record_gap(host, &root, &caller, UNKNOWN_COMMANDS, NotKept::CommandsNotRecorded);
    }
}

const UNKNOWN_COMMANDS: &str = "commands that were not recorded";

/// Erases every workspace's stamps and copies, and the texts of open commands.
pub fn erase(places: &Places) -> io::Result<()> {
    for mut watch in Watch::all(places) {
        let _lock = hearing::lock(places, &watch.root, hearing::LOCK_TIMEOUT).map_err(io::Error::other)?;
        watch = Watch::of(places, &watch.root);
        watch.commands.iter_mut().for_each(|command| command.text = "a command".to_owned());
        watch.written.clear();
        watch.untold.clear();
        watch.erase(places)?;
        watch.save(places, crate::look::now())?;
    }
    match fs::remove_dir_all(crate::look::all_stored(places)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// The caller with the folders that are looked at. A command such as `git reset --hard` reaches its whole checkout from
/// any folder in it, so that is all looked at, unless the caller has named its workspace.
fn settled(host: &Host, caller: &Caller) -> Caller {
    let mut caller = caller.clone();
    let has_own_workspace = caller.scope.folders.iter().any(|folder| !is_no_workspace(folder, &host.places));
    let roster = if has_own_workspace { Roster::default() } else { Roster::read(&host.places) };
    roster.settle_workspace(&host.places, &mut caller, |_| None);
    if has_own_workspace {
        return caller;
    }
    let widen = |folder: &PathBuf| top_above(host, folder).unwrap_or_else(|| folder.clone());
    let mut tops: Vec<_> = caller.scope.folders.iter().map(widen).collect();
    if tops != caller.scope.folders {
        tops.sort();
        tops.dedup();
        caller.widened_from = Some(std::mem::replace(&mut caller.scope.folders, tops));
    }
    caller
}

/// The top of the checkout that this real folder lies below. `None` if that holds the home folder, or if it ignores the
/// folder, which a look from there would skip.
fn top_above(host: &Host, folder: &Path) -> Option<PathBuf> {
    let top = Checkout::around(folder)?.top;
    if top == folder || is_no_workspace(&top, &host.places) {
        return None;
    }
    let (scope, config) = (Scope { base: top.clone(), folders: vec![top.clone()] }, host.config().ok()?);
    let pass = host.guard.pass(&scope, &config);
    let is_ignored = folder.ancestors().take_while(|it| *it != top).any(|it| pass.git_ignores(it, true, &top));
    (!is_ignored).then_some(top)
}

/// The real paths of the workspace's outermost folders.
fn roots_of(places: &Places, caller: &Caller) -> Vec<PathBuf> {
    let is_usable = |folder: &Path| folder.to_str().is_some() && !is_no_workspace(folder, places);
    let mut roots: Vec<_> =
        caller.scope.folders.iter().map(|folder| real_path(folder)).filter(|it| is_usable(it)).collect();
    roots.sort();
    roots.dedup_by(|inner, outer| inner.starts_with(outer));
    roots
}
