//! The keys that end a review, be it of one file or of a set.

use writegate_core::review::{Decision, Rest, ReviewSet};

use super::console::{Console, WORD_GAP};
use super::inbox::{Mode, Stop};
use super::keys::Key;
use super::style::{DIM, shortened, styled};
use super::waiting;

const MAX_GLOB_COLUMNS: usize = 30;

const HELP: &str = "\
y, n      accept: write the file as shown, or the set; reject: write nothing
a, d      accept, and the rest of this task; reject, and the rest of it
w         accept, and the rest of this whole conversation
f         accept, and always accept this folder in this project
z         accept, and review afterwards in this project: writes no longer wait
v         revoke what a, w, f and z granted
e, p      edit in $VISUAL or $EDITOR; pick the hunks to take, or split them
t, u      take the text as sent, with no clean-up; undo the last e, p or t
c         comment for the agent, sent with your decision
Space, b  next page, page back; Enter or Down, and Up: a line
+, -, r   more context, less context; show it again from the top
s, l, o   skip it for now; list those that wait; open one of them
q         quit: write nothing
In a set, Space or p goes through the files, g goes to one, x leaves one out.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Decided(Decision, Option<Rest>),
    /// To the back of the queue, or left for later if there is none.
    Skipped,
    /// The person wants the review with this id first.
    Switched(String),
}

/// The keys that this review offers, for the prompt, after y and n.
pub fn choices(set: &ReviewSet, mode: Mode) -> Vec<(char, String)> {
    let folder = shortened(set.folder_glob.as_deref().unwrap_or_default(), MAX_GLOB_COLUMNS);
    let all = [
        (mode == Mode::Serving, 's', "skip"),
        (set.can_allow_task, 'a', "accept the rest of this task"),
        (set.can_allow_task, 'd', "reject the rest"),
        (set.can_allow_conversation, 'w', "accept the whole conversation"),
        (set.folder_glob.is_some(), 'f', &format!("always accept {folder}")),
        (set.folder_glob.is_some(), 'z', "review afterwards"),
        (true, '?', "help"),
    ];
    all.into_iter().filter(|(is_offered, ..)| *is_offered).map(|(_, key, action)| (key, action.to_owned())).collect()
}

pub fn handle(console: &mut Console, set: &ReviewSet, key: Key) -> Result<Option<Ending>, Stop> {
    let Key::Char(key) = key else { return Ok(None) };
    let ReviewSet { caller, can_allow_task, can_allow_conversation, folder_glob, .. } = set;
    let is_serving = console.inbox.mode == Mode::Serving;
    let decision = if matches!(key, 'n' | 'd') { Decision::Rejected } else { Decision::Accepted };
    let (question, rest) = match key {
        'y' | 'n' if console.is_typing_on()? => return Ok(None),
        'y' | 'n' => return Ok(Some(Ending::Decided(decision, None))),
        'q' => return Err(Stop::Closed),
        's' if is_serving => return Ok(Some(Ending::Skipped)),
        'o' if is_serving => return Ok(waiting::choose_review(console)?.map(Ending::Switched)),
        'a' if *can_allow_task => (format!("Accept, and the rest of this task by {caller}?"), Rest::AllowTask),
        'd' if *can_allow_task => (format!("Reject, and the rest of this task by {caller}?"), Rest::RejectTask),
        'w' if *can_allow_conversation => {
            (format!("Accept, and the rest of this conversation with {caller}?"), Rest::AllowConversation)
        }
        'z' if folder_glob.is_some() => {
            ("Accept, and review afterwards in this project?".to_owned(), Rest::AllowGlob("**".to_owned()))
        }
        'f' if let Some(glob) = folder_glob => {
            (format!("Accept, and always accept {glob} in this project?"), Rest::AllowGlob(glob.clone()))
        }
        _ => {
            explain(console, key);
            // A word that was meant for another window may end in y or n.
            if key.is_alphabetic() {
                console.wait_for_quiet(WORD_GAP)?;
            }
            return Ok(None);
        }
    };
    Ok(console.confirm(&question)?.then_some(Ending::Decided(decision, Some(rest))))
}

fn explain(console: &mut Console, key: char) {
    match key {
        '?' | 'h' => console.print(HELP),
        'a' | 'd' => console.print(&styled(DIM, "Nothing more can come in this task.")),
        'w' => console.print(&styled(DIM, "This proposal belongs to no conversation.")),
        'f' => console.print(&styled(DIM, "No one folder's grant could cover this.")),
        _ => {}
    }
}
