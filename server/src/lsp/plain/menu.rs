//! The code actions: what the person can do about a review, or a grant.

use tower_lsp::lsp_types;
use writegate_core::review::{PendingReview, ShownGrant};
use writegate_text::text::printable;

use super::commands::Command;
use super::page::with_size;
use crate::reviewer::{OpenReview, Version};

const VERSIONS: [(Version, &str); 3] = [
    (Version::AsSent, "Take the text as sent"),
    (Version::Edited, "Take the text with my edits"),
    (Version::Proposed, "Take the text as proposed"),
];

#[derive(Default)]
pub struct Menu(pub Vec<lsp_types::Command>);

impl Menu {
    /// The id keeps titles apart, since Eglot finds the chosen action by its title.
    fn add(&mut self, title: &str, command: Command, arguments: &[&str]) {
        let title = inert(&format!("{title} #{}", arguments[0]));
        let arguments = arguments.iter().map(|&argument| argument.into()).collect();
        self.0.push(lsp_types::Command::new(title, command.to_string(), Some(arguments)));
    }

    /// For a review that is on show. `file_at_cursor` matters in a set.
    pub fn add_decisions(&mut self, proposal: &OpenReview, is_in_its_diff: bool, file_at_cursor: Option<usize>) {
        let (id, subject) = (proposal.set.id.as_str(), with_size(&proposal.subject(), proposal));
        // A menu starts at its first item, so that one decides nothing.
        if is_in_its_diff {
            self.add(&format!("Decide later: {subject}"), Command::Later, &[id]);
        } else {
            self.add_show(proposal);
        }
        let whole =
            if proposal.has_several_files() { format!("all {} files", proposal.files.len()) } else { subject.clone() };
        self.add(&format!("Reject: {whole}"), Command::Reject, &[id]);
        self.add(&format!("Accept: {subject}"), Command::Accept, &[id]);

        let index = if proposal.has_several_files() { file_at_cursor } else { Some(0) };
        let file = index.and_then(|index| proposal.files.get(index));
        if let Some(file) = file {
            let (file_id, name) = (file.review.id.as_str(), &file.review.name);
            if file.is_left_out {
                self.add(&format!("Put back: {name}"), Command::PutBack, &[file_id]);
            } else if proposal.has_several_files() {
                self.add(&format!("Leave out: {name}"), Command::LeaveOut, &[file_id]);
            }
            for (version, label) in VERSIONS {
                if version != file.version() && file.text_of(version).is_some() && !file.is_left_out {
                    self.add(&format!("{label}: {name}"), Command::UseText, &[file_id, &version.to_string()]);
                }
            }
        }
        if proposal.set.can_allow_task {
            self.add(&format!("Accept, and the rest of this task: {subject}"), Command::AcceptTask, &[id]);
        }
        if proposal.set.can_allow_conversation {
            self.add(
                &format!("Accept, and the rest of this conversation: {subject}"),
                Command::AcceptConversation,
                &[id],
            );
        }
        if let Some(glob) = &proposal.set.folder_glob {
            self.add(&format!("Always accept this folder in this project: {glob}"), Command::AcceptFolder, &[id]);
            self.add("Review afterwards in this project: accept this and the rest", Command::ReviewAfterwards, &[id]);
        }
        if proposal.set.can_allow_task {
            self.add(&format!("Reject the rest: {subject}"), Command::RejectRest, &[id]);
        }
    }

    pub fn add_show(&mut self, proposal: &OpenReview) {
        let title = format!("Show diff: {}", with_size(&proposal.subject(), proposal));
        self.add(&title, Command::Show, &[&proposal.set.id]);
    }

    /// For a review that was left for later, or that another reviewer holds.
    pub fn add_open(&mut self, pending: &PendingReview) {
        let subject = if pending.files == 1 { pending.path.clone() } else { format!("{} files", pending.files) };
        let title = match &pending.held_by {
            Some(holder) => format!("Take over: {subject} (open in {holder})"),
            None => format!("Show diff: {subject} (left for later)"),
        };
        self.add(&title, Command::Show, &[&pending.id]);
    }

    pub fn add_revoke(&mut self, grant: &ShownGrant) {
        self.add(&format!("Revoke: {}", grant.description), Command::Revoke, &[&grant.id]);
    }
}

/// An agent's words, made unable to steer a message. Some editors turn `[text](command:…)` into a link.
pub fn inert(text: &str) -> String {
    printable(text).replace("](", "] (")
}
