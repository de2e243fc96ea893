//! Offers code actions, and carries out the one that the person chooses.

use tower_lsp::lsp_types::{self, Url};
use writegate_core::guard::real_path;
use writegate_core::review::{Decision, Rest};

use super::commands::{Command, Invocation};
use super::menu::Menu;
use super::presenter::{Cursor, GONE};
use super::session::{Ending, Session};
use crate::lsp::file_path;
use crate::reviewer::{OpenReview, Version};

/// The most reviews that one menu offers to show, of those here and of those elsewhere.
const MAX_LISTED: usize = 10;

const NONE_WAITS: &str = "No proposal is waiting.";

/// What to do on screen once a command has been answered.
pub enum FollowUp {
    Nothing,
    Show(String, Cursor),
    MoveOn(String, Ending),
}

impl Session {
    /// The server can't see whether a diff is hidden, so where it can be decided in its diff, it is decided only there.
    pub(super) fn menu(&mut self, uri: Url, line: u32) -> Vec<lsp_types::Command> {
        let this_diff = file_path(&uri).filter(|_| self.presenter.is_diff(&uri)).map(|path| real_path(&path));
        self.person.acting_in = None;
        if this_diff.is_none() {
            self.person.works_in(uri);
        }
        let (mut menu, mut others) = (Menu::default(), Vec::new());
        for review in &self.queue.reviews {
            match (self.presenter.current_diff_of(review.id()), &this_diff) {
                (Some(diff), Some(path)) if diff.file.path == *path => {
                    menu.add_decisions(review, true, diff.page.file_at(line));
                    self.person.acting_in = Some((review.id().to_owned(), diff.page.is_in_list(line)));
                }
                (Some(_), None) if !self.presenter.are_actions_in_diffs => menu.add_decisions(review, false, None),
                _ => others.push(review),
            }
        }
        self.person.is_in_a_diff = self.person.acting_in.is_some();
        others.into_iter().take(MAX_LISTED).for_each(|review| menu.add_show(review));
        self.queue.elsewhere().take(MAX_LISTED).for_each(|pending| menu.add_open(pending));
        self.queue.status.grants.iter().for_each(|grant| menu.add_revoke(grant));
        menu.0
    }

    /// The error is for the person.
    pub(super) fn execute(&mut self, Invocation { command, id, words }: Invocation) -> Result<FollowUp, String> {
        let (id, words) = (id.as_deref(), words.as_deref());
        match command {
            Command::Show => self.show_on_request(id),
            Command::Revoke => {
                self.queue.revoke(id.map(str::to_owned));
                Ok(FollowUp::Nothing)
            }
            Command::Comment => self.comment(id, words.unwrap_or_default()),
            Command::LeaveOut | Command::PutBack | Command::UseText => self.change_file(command, id, words),
            Command::Later => {
                let id = self.meant(id)?.0.id().to_owned();
                self.remove(&id, Ending::Later);
                Ok(FollowUp::MoveOn(id, Ending::Later))
            }
            Command::Reject => self.decide(id, Decision::Rejected, None, words),
            Command::RejectRest => self.decide(id, Decision::Rejected, Some(Rest::RejectTask), words),
            Command::Accept => self.decide(id, Decision::Accepted, None, words),
            Command::AcceptTask => self.decide(id, Decision::Accepted, Some(Rest::AllowTask), words),
            Command::AcceptConversation if !self.meant(id)?.0.set.can_allow_conversation => {
                Err("This proposal belongs to no conversation.".to_owned())
            }
            Command::AcceptConversation => self.decide(id, Decision::Accepted, Some(Rest::AllowConversation), words),
            Command::ReviewAfterwards => {
                self.decide(id, Decision::Accepted, Some(Rest::AllowGlob("**".to_owned())), words)
            }
            Command::AcceptFolder => {
                let glob =
                    self.meant(id)?.0.set.folder_glob.clone().ok_or("No one folder's grant could cover this.")?;
                self.decide(id, Decision::Accepted, Some(Rest::AllowGlob(glob)), words)
            }
        }
    }

    pub(super) async fn follow_up(&mut self, follow_up: FollowUp) {
        match follow_up {
            FollowUp::Nothing => {}
            FollowUp::Show(id, cursor) => self.show(&id, cursor).await,
            FollowUp::MoveOn(id, ending) => self.move_on(&id, ending).await,
        }
    }

    /// The id of the review that has this id or has a file with it, and that file's index.
    fn locate(&self, id: &str) -> Option<(String, Option<usize>)> {
        self.queue.reviews.iter().find_map(|review| {
            let file = review.files.iter().position(|file| file.review.id == id);
            (file.is_some() || review.id() == id).then(|| (review.id().to_owned(), file))
        })
    }

    /// The id of the review that a command without one means, if there can be no doubt.
    fn only_one_on_show(&self) -> Option<String> {
        let mut shown = self.presenter.diffs.keys();
        shown.next().filter(|_| shown.next().is_none()).cloned()
    }

    /// The review on show that a command is about, and the index of the file if it names one.
    fn meant(&mut self, id: Option<&str>) -> Result<(&mut OpenReview, Option<usize>), String> {
        let (id, file) = match id {
            Some(id) => self.locate(id).ok_or(GONE)?,
            None if self.queue.reviews.is_empty() => return Err(NONE_WAITS.to_owned()),
            None => {
                let seen = self.only_one_on_show().filter(|id| self.presenter.has_been_seen(id));
                (seen.ok_or("Which proposal? Show its diff, or use its code action.")?, None)
            }
        };
        if self.presenter.current_diff_of(&id).is_none() {
            return Err("That proposal is not on show. Show its diff first.".to_owned());
        }
        if self.last_decided.as_ref() == Some(&id) && !self.presenter.has_been_seen(&id) {
            return Err("That proposal has come back. Look at it again, then decide.".to_owned());
        }
        let review = self.queue.get(&id).ok_or(GONE)?;
        let only_file = (!review.has_several_files()).then_some(0);
        Ok((review, file.or(only_file)))
    }

    fn show_on_request(&mut self, id: Option<&str>) -> Result<FollowUp, String> {
        let here = match id {
            Some(id) => self.locate(id).map(|(id, _)| id),
            None => self.queue.reviews.front().map(|review| review.id().to_owned()),
        };
        if let Some(id) = here {
            return Ok(FollowUp::Show(id, Cursor::Asked));
        }
        let elsewhere = self.queue.elsewhere().find(|pending| id.is_none_or(|id| id == pending.id));
        let id = elsewhere.ok_or(if id.is_some() { GONE } else { NONE_WAITS })?.id.clone();
        self.queue.open(id);
        Ok(FollowUp::Nothing)
    }

    /// The first file holds the comment on the whole proposal.
    fn comment(&mut self, id: Option<&str>, words: &str) -> Result<FollowUp, String> {
        // A comment decides nothing, so it need not wait until the diff has been seen.
        let on_show = self.only_one_on_show();
        // It may have been taken over or withdrawn while the words were typed.
        if let (None, None, Some(file)) = (id, &on_show, &mut self.last_left) {
            file.set_comment(words);
            let id = &file.review.id;
            return Err(format!("That proposal is no longer on show. Your comment is kept: writegate show {id}"));
        }
        let (review, _) = self.meant(id.or(on_show.as_deref()))?;
        review.files[0].set_comment(words);
        Ok(FollowUp::Show(review.id().to_owned(), Cursor::Start))
    }

    fn change_file(&mut self, command: Command, id: Option<&str>, version: Option<&str>) -> Result<FollowUp, String> {
        let in_list = self.person.acting_in.as_ref().is_some_and(|(_, in_list)| *in_list);
        let (review, index) = self.meant(id)?;
        let index = index.ok_or("Which file? Put the cursor on it in the diff, and use its code action.")?;
        let is_only_file = !review.has_several_files();
        let file = &mut review.files[index];
        if command == Command::UseText {
            let version = version.map_or(Some(Version::AsSent), |name| name.parse().ok());
            let text = version.and_then(|version| file.text_of(version)).cloned();
            file.show(text.ok_or_else(|| format!("{} has no such text.", file.review.name))?);
        } else if is_only_file {
            return Err("It is the only file. Accept or reject it.".to_owned());
        } else {
            file.set_left_out(command == Command::LeaveOut);
        }
        Ok(FollowUp::Show(review.id().to_owned(), Cursor::AtFile { index, in_list }))
    }

    /// `words` are added to the comment.
    pub(super) fn decide(
        &mut self,
        named: Option<&str>,
        decision: Decision,
        rest: Option<Rest>,
        words: Option<&str>,
    ) -> Result<FollowUp, String> {
        let id = self.meant(named)?.0.id().to_owned();
        if self.moved_up.as_ref() == Some(&id) && !self.presenter.has_been_seen(&id) {
            return Err("This is another proposal. Look at it, then decide.".to_owned());
        }
        let may_be_hidden = self.presenter.are_actions_in_diffs && !self.person.is_in_a_diff;
        if decision == Decision::Accepted && named.is_none() && may_be_hidden {
            return Err(format!("Its diff may be hidden. Show it with {} first.", self.quirks.code_actions()));
        }
        let ending = if rest.is_some() { Ending::DecidedWithRest } else { Ending::Decided };
        let mut review = self.remove(&id, ending).ok_or(GONE)?;
        if let Some(words) = words {
            let first = &mut review.files[0];
            first.set_comment(&format!("{}\n{words}", first.comment()));
        }
        review.decide(decision, rest);
        Ok(FollowUp::MoveOn(id, ending))
    }
}
