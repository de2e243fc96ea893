//! An agent's hooks, and writegate's plugin: they gate its own write tools, and follow its prompts and commands.
//!
//! An adapter turns the agent's JSON into an `Event`, and words the `Reply`. `conversation` finds the event's task.
//! `gate` answers for a write tool, and denies the write if anything goes wrong. `turn` takes every other event, and
//! never stops the agent.

mod adapters;
mod call;
mod conversation;
mod event;
mod gate;
mod input;
mod replacement;
mod rewrite;
mod transcript;
mod turn;

use std::sync::Arc;

pub use adapters::Adapter;
use adapters::{Fields, Unreadable};
use conversation::Conversation;
use event::{Moment, Reply, Stage};
use gate::Gate;
use input::Damage;
pub use input::Input;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use writegate_text::outcome::{Reason, Refusal};

use crate::broker::Broker;
use crate::setup;

/// The reply to one run of a hook.
pub async fn answer(adapter: &Adapter, input: &Input, broker: &Arc<Broker>, cancel: CancellationToken) -> Value {
    let reply = match act(adapter, input, broker, cancel).await {
        Ok(reply) => reply,
        // Once the tool has run, a refusal's "Nothing was written" may be false, and its advice would repeat the write.
        Err(Refusal { cause, .. }) if (adapter.is_after_call)(&input.value) => Reply::Tell(format!(
            "writegate could not check or record what this call wrote. {cause} Tell the user. Your tool's own result \
             still holds."
        )),
        Err(refusal) => Reply::Deny(refusal.to_string()),
    };
    (adapter.reply)(&input.value, reply)
}

async fn act(
    adapter: &Adapter,
    input: &Input,
    broker: &Arc<Broker>,
    cancel: CancellationToken,
) -> Result<Reply, Refusal> {
    let (host, fields) = (broker.host(), Fields::new(&input.value, ""));
    let unreadable = |problem: &str| {
        let cause = format!("writegate can't read this call from {}: it {problem}.", adapter.agent.title());
        Refusal::new(Reason::MalformedCall, cause, "Correct the call, or ask the user to update writegate.")
    };
    let needs_whole_call =
        |moment: &Moment| matches!(moment, Moment::Write(write) if !matches!(write.stage, Stage::After { .. }));
    let event = match ((adapter.read)(&fields, &host.places.home), input.damage) {
        (Ok(None), _) => return Ok(Reply::Pass),
        (Ok(Some(event)), damage) if damage.is_none() || !needs_whole_call(&event.moment) => event,
        // Input that can't be read is refused only if it may be a write.
        _ if !adapter.may_be_write(&input.value) => return Ok(Reply::Pass),
        (_, Some(Damage::TooLarge { limit })) => return Err(Refusal::too_large("The call", limit)),
        (Ok(Some(_)), _) => return Err(unreadable("is not valid Unicode")),
        (Err(Unreadable(problem)), _) => return Err(unreadable(&problem)),
    };

    let mut conversation = Conversation::of(broker, adapter, &event);
    let begins_work = match &event.moment {
        Moment::Write(write) => write.is_proposal(),
        moment => matches!(moment, Moment::Prompt(_) | Moment::SubAgentStart),
    };
    if begins_work {
        // It only serves `doctor`.
        let _ = setup::note_call(&host.places, adapter.agent, &conversation.caller.scope.base);
        let follows_mode = host.config().is_ok_and(|config| config.follow_agent_mode);
        conversation.caller.is_in_auto_mode = follows_mode && (adapter.accepts_edits)(&fields);
    }
    match &event.moment {
        Moment::Write(write) => Gate::new(&conversation, write, cancel).answer().await,
        _ => Ok(turn::follow(&mut conversation).await),
    }
}

/// Whether the input names a write tool.
pub fn is_about_write(adapter: &Adapter, input: &Input) -> bool {
    let names_tool = ["tool_name", "toolName", "tool"].iter().any(|field| input.value[field].is_string());
    names_tool && adapter.may_be_write(&input.value)
}
