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

pub use adapters::Agent;
use adapters::Fields;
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
pub async fn answer(agent: Agent, input: &Input, broker: &Arc<Broker>, cancel: CancellationToken) -> Value {
    let (adapter, host) = (agent.adapter(), broker.host());
    let (traits, fields) = (adapter.traits(&host.places.home), Fields::new(&input.value, ""));
    let unreadable = |problem: &dyn std::fmt::Display| {
        let cause = format!("writegate can't read this call from {}: it {problem}.", traits.title);
        Refusal::new(Reason::MalformedCall, cause, "Correct the call, or ask the user to update writegate.")
    };
    let needs_whole_call =
        |moment: &Moment| matches!(moment, Moment::Write(write) if !matches!(write.stage, Stage::After { .. }));
    let event = match (adapter.read(&fields, &host.places.home), input.damage) {
        (Ok(None), _) => return adapter.reply(&input.value, Reply::Pass),
        (Ok(Some(event)), damage) if damage.is_none() || !needs_whole_call(&event.moment) => event,
        (_, Some(Damage::TooLarge { limit })) => return refuse(agent, input, &Refusal::too_large("The call", limit)),
        (Ok(Some(_)), _) => return refuse(agent, input, &unreadable(&"is not valid Unicode")),
        (Err(problem), _) => return refuse(agent, input, &unreadable(&problem)),
    };

    let mut conversation = Conversation::of(broker, agent, &traits, &event);
    let begins_work = match &event.moment {
        Moment::Write(write) => write.is_proposal(),
        moment => matches!(moment, Moment::Prompt(_) | Moment::SubAgentStart),
    };
    if begins_work {
        // It only serves `doctor`.
        let _ = setup::note_call(&host.places, &agent.to_string(), &conversation.caller.scope.base);
        let follows_mode = host.config().is_ok_and(|config| config.follow_agent_mode);
        conversation.caller.is_in_auto_mode = follows_mode && adapter.accepts_edits(&fields);
    }
    let reply = match &event.moment {
        Moment::Write(write) => {
            let answered = Gate::new(&conversation, write, cancel).answer().await;
            answered.unwrap_or_else(|refusal| failure(agent, input, &refusal))
        }
        _ => turn::follow(&mut conversation).await,
    };
    adapter.reply(&input.value, reply)
}

/// Whether the input names a write tool.
pub fn is_about_write(agent: Agent, input: &Input) -> bool {
    let names_tool = ["tool_name", "toolName", "tool"].iter().any(|field| input.value[field].is_string());
    names_tool && agent.adapter().may_be_write(&input.value)
}

/// The reply when writegate can't do its work. It denies what may be a write, and lets all else go on.
fn refuse(agent: Agent, input: &Input, refusal: &Refusal) -> Value {
    let adapter = agent.adapter();
    let reply = if adapter.may_be_write(&input.value) { failure(agent, input, refusal) } else { Reply::Pass };
    adapter.reply(&input.value, reply)
}

/// Once the tool has run, a refusal's "Nothing was written" may be false, and its advice would repeat the write.
fn failure(agent: Agent, input: &Input, refusal: &Refusal) -> Reply {
    if !agent.adapter().is_after_call(&input.value) {
        return Reply::Deny(refusal.to_string());
    }
    Reply::Tell(format!(
        "writegate could not check or record what this call wrote. {} Tell the user. Your tool's own result still holds.",
        refusal.cause
    ))
}
