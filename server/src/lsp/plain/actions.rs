//! The person's means of deciding: code actions, commands, and a message with buttons.

use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::request::ShowMessageRequest;
use tower_lsp::lsp_types::{
    CodeActionParams, CodeActionResponse, Command, ExecuteCommandParams, MessageActionItem, MessageType,
    ShowMessageRequestParams,
};

use super::document::size;
use super::{PlainEditor, inert};
use crate::lsp::messages::request;
use crate::review::{Answer, Decision, Draft, Review};

const SHOW: &str = "writegate.show";
const REJECT: &str = "writegate.reject";
const ACCEPT: &str = "writegate.accept";

/// Menus start at their first item, so Accept is last, here and in every list below.
pub const COMMANDS: [&str; 3] = [SHOW, REJECT, ACCEPT];

/// The most proposals that one menu offers to show.
const LONGEST_MENU: usize = 10;

impl PlainEditor {
    /// Only a proposal whose diff was shown can be decided, and in a diff only that diff's own.
    pub fn code_actions(&self, params: &CodeActionParams) -> CodeActionResponse {
        // A request for certain kinds comes from a script, such as "fix all on save".
        if params.context.only.as_ref().is_some_and(|kinds| !kinds.is_empty()) {
            return Vec::new();
        }
        let here = self.review_of(&params.text_document.uri);
        let mut state = self.state();
        let (decidable, others): (Vec<_>, Vec<_>) = state
            .queue
            .all()
            .iter()
            .partition(|waiting| waiting.is_shown() && here.as_ref().is_none_or(|id| *id == waiting.review.id));
        let first = if here.is_some() { "Decide later" } else { "Show diff" };
        let choices = [(first, SHOW), ("Reject", REJECT), ("Accept", ACCEPT)];
        let decisions = decidable.iter().flat_map(|waiting| choices.map(|choice| action(&waiting.review, choice)));
        let shows = others.iter().take(LONGEST_MENU).map(|waiting| action(&waiting.review, ("Show diff", SHOW)));
        let actions = decisions.chain(shows).map(Into::into).collect();

        if here.is_none() {
            state.last_file = Some(params.text_document.uri.clone());
        }
        state.acting_in = here;
        actions
    }

    /// The arguments are the review's id and a comment, both optional.
    pub async fn execute(&self, params: ExecuteCommandParams) -> Result<()> {
        let decision = match params.command.as_str() {
            SHOW => None,
            REJECT => Some(Decision::Rejected),
            ACCEPT => Some(Decision::Accepted),
            _ => return Err(Error::invalid_params(format!("The commands are {}.", COMMANDS.join(", ")))),
        };
        let done = match (self.meant(params.arguments.first(), decision.is_some()), decision) {
            (Err(why), _) => Err(why),
            (Ok(id), None) => self.show(&id).await,
            (Ok(id), Some(decision)) => {
                let comment = params.arguments.get(1).and_then(Value::as_str).map(str::to_owned);
                self.decide(&id, Answer { decision, draft: Draft { comment, ..Draft::default() } })
            }
        };
        // Helix only logs a command's error.
        if let Err(why) = &done {
            self.tell(MessageType::WARNING, why).await;
        }
        done.map_err(Error::invalid_params)
    }

    fn meant(&self, argument: Option<&Value>, is_deciding: bool) -> std::result::Result<String, String> {
        let state = self.state();
        let id = match (argument, state.queue.all().first()) {
            (Some(id), _) => id.as_str().ok_or("The first argument must be a review's id, as a string.")?,
            (None, None) => return Err("No proposal is waiting.".to_owned()),
            (None, Some(oldest)) if !is_deciding => &oldest.review.id,
            (None, Some(_)) => state.queue.only_one_seen().ok_or("Which proposal? Decide by its code action.")?,
        };
        Ok(id.to_owned())
    }

    /// `None` if the person puts it off or dismisses the message, or the editor has no such messages.
    pub(super) async fn ask(&self, review: &Review) -> Option<Decision> {
        let button = |title: &str| MessageActionItem { title: title.to_owned(), properties: Default::default() };
        let question = ShowMessageRequestParams {
            typ: if review.warnings.is_empty() { MessageType::INFO } else { MessageType::WARNING },
            message: inert(&format!("{} ({}).", review.title(), size(review))),
            actions: Some(["Later", "Reject", "Accept"].map(button).into()),
        };
        match request::<ShowMessageRequest>(&self.client, question).await.ok()??.title.as_str() {
            "Accept" => Some(Decision::Accepted),
            "Reject" => Some(Decision::Rejected),
            _ => None,
        }
    }
}

/// The id keeps titles apart, since Eglot finds the chosen action by its title.
fn action(review: &Review, (verb, command): (&str, &str)) -> Command {
    let title = inert(&format!("{verb}: {} ({}) #{}", review.name, size(review), review.id));
    Command::new(title, command.to_owned(), Some(vec![review.id.as_str().into()]))
}
