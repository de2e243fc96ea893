//! Editing a proposal in `$VISUAL` or `$EDITOR`.

use std::ffi::{OsStr, OsString};
use std::process::ExitStatus;
use std::{env, io, thread};

use super::console::Console;
use super::device::Device;
use super::draft::Draft;
use super::inbox::{Event, Stop, Wake};
use super::session::Mode;
use super::style::{DIM, WARNING, styled};
use super::ticket::Decision;
use super::ticket::Ticket;

/// Hands the terminal to the person's editor. Returns whether the text changed.
pub fn edit(console: &mut Console, mode: Mode, ticket: &mut Ticket) -> Result<bool, Stop> {
    let named = ["VISUAL", "EDITOR"].into_iter().filter_map(env::var_os).find(|editor| !editor.is_empty());
    let editor = named.unwrap_or_else(|| OsString::from(Device::DEFAULT_EDITOR));
    console.release();
    console.inbox.is_editing = true;
    let status = run_editor(console, mode, ticket, &editor);

    // Even an editor that failed may have saved first. After an early answer the draft stays unread, and so is kept.
    let is_answered = mode == Mode::Serving && console.inbox.check().is_err();
    let changed = if is_answered { Ok(false) } else { read_draft(ticket) };
    let resumed = console.take_back();
    console.inbox.is_editing = false;
    resumed?;
    let name = editor.display();
    let problem = match (status, &changed) {
        (Err(error), _) => Some(format!("Could not start {name}: {error}.")),
        (_, Err(error)) => Some(format!("Could not read your draft: {error}. Press e to mend it.")),
        (Ok(status), _) if !status.success() => {
            Some(format!("{name} failed ({status}). $VISUAL or $EDITOR names the editor."))
        }
        (_, Ok(false)) => {
            Some("The editor changed nothing. One with its own window must wait, as `code --wait` does.".into())
        }
        (_, Ok(true)) => None,
    };
    if let Some(problem) = problem {
        console.print(&styled(WARNING, &problem));
    }
    Ok(changed.unwrap_or(false))
}

fn run_editor(console: &mut Console, mode: Mode, ticket: &mut Ticket, editor: &OsStr) -> io::Result<ExitStatus> {
    let draft = match &mut ticket.draft {
        Some(draft) => draft,
        None => ticket.draft.insert(Draft::new(&ticket.review.file)?),
    };
    draft.write(&ticket.text)?;
    let (mut command, events) = (console.device.editor_command(editor, &draft.file)?, console.inbox.sender());
    console.print(&styled(DIM, "Save the draft and close your editor to come back."));
    thread::Builder::new().spawn(move || events.send(Event::EditorExited(command.status())))?;
    // The editor is never killed, since it may hold unsaved text. A server answers for a withdrawn review
    // meanwhile; a single call can't, because its process would end and take the editor's terminal away.
    let mut may_answer = mode == Mode::Serving;
    loop {
        if let Wake::EditorExited(status) = console.inbox.wait(None) {
            return status;
        }
        if may_answer && console.inbox.check().is_err() {
            may_answer = false;
            let _ = read_draft(ticket);
            ticket.answer(Decision::Undecided);
        }
    }
}

fn read_draft(ticket: &mut Ticket) -> io::Result<bool> {
    let text = ticket.draft.as_mut().map(Draft::read).transpose()?;
    Ok(text.is_some_and(|text| ticket.revise(text)))
}
