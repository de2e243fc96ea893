//! The keys that end a review, be it of one file or of a set.

use std::sync::Arc;

use writegate_core::review::{Decision, Rest, ReviewSet};

use super::console::{Console, WORD_GAP};
use super::inbox::{Mode, Stop};
use super::keys::Key;
use super::style::{DIM, shortened, styled};
use super::waiting;
use crate::reviewer::OpenReview;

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

/// What can be decided of one review.
pub struct Decisions {
    mode: Mode,
    set: Arc<ReviewSet>,
    folder_label: String,
}

impl Decisions {
    pub fn of(review: &OpenReview, mode: Mode) -> Self {
        let folder = shortened(review.set.folder_glob.as_deref().unwrap_or_default(), MAX_GLOB_COLUMNS);
        Self { mode, set: review.set.clone(), folder_label: format!("always accept {folder}") }
    }

    /// For the prompt, after y and n.
    pub fn choices(&self) -> Vec<(char, &str)> {
        let mut choices = Vec::new();
        if self.mode == Mode::Serving {
            choices.push(('s', "skip"));
        }
        if self.set.can_allow_task {
            choices.extend([('a', "accept the rest of this task"), ('d', "reject the rest")]);
        }
        if self.set.can_allow_conversation {
            choices.push(('w', "accept the whole conversation"));
        }
        if self.set.folder_glob.is_some() {
            choices.extend([('f', self.folder_label.as_str()), ('z', "review afterwards")]);
        }
        choices.push(('?', "help"));
        choices
    }

    pub fn handle(&self, console: &mut Console, key: Key) -> Result<Option<Ending>, Stop> {
        let Key::Char(key) = key else { return Ok(None) };
        let ReviewSet { caller, can_allow_task, can_allow_conversation, folder_glob, .. } = &*self.set;
        let decision = if matches!(key, 'n' | 'd') { Decision::Rejected } else { Decision::Accepted };
        let (question, rest) = match key {
            'y' | 'n' if console.is_typing_on()? => return Ok(None),
            'y' | 'n' => return Ok(Some(Ending::Decided(decision, None))),
            'q' => return Err(Stop::Closed),
            's' if self.mode == Mode::Serving => return Ok(Some(Ending::Skipped)),
            'o' if self.mode == Mode::Serving => return Ok(waiting::choose_review(console)?.map(Ending::Switched)),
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
