//! Follows an agent's prompts, commands and turns. No reply from here allows, denies or holds up anything.

use writegate_core::apply::handover::{self, When};
use writegate_core::change::Writer;
use writegate_core::commands::Event as Heard;
use writegate_core::grants;
use writegate_core::ledger::Record;
use writegate_text::outcome::Refusal;

use super::adapters::Quirk;
use super::conversation::Conversation;
use super::event::{Moment, Reply, Side};

/// Without it, a model that edits with `sed` would never meet the review that the person has asked for.
const USE_WRITE_TOOLS: &str = "The user reviews each edit before it is written, so create and change files with your \
                               file editing tools, not with shell commands.";

pub async fn follow(conversation: &mut Conversation<'_>) -> Reply {
    let event = conversation.event;
    let sub_agent = event.sub_agent.as_deref();
    let is_own = |record: &Record| record.origin.writer.is_agent(sub_agent);
    match &event.moment {
        Moment::Prompt(text) => {
            close_writes(conversation, is_own).await;
            let alarms = conversation.record(Heard::Prompt).await;
            conversation.begin_task(text).await;
            return greet(conversation, alarms);
        }
        Moment::SubAgentStart => return greet(conversation, Vec::new()),
        Moment::BackgroundResult(ids) => {
            let calls: Vec<_> = ids.iter().filter_map(|id| conversation.take_background_command(id)).collect();
            if calls.is_empty() {
                conversation.record(Heard::Other).await;
            }
            let mut alarms = Vec::new();
            for call in calls {
                alarms.extend(conversation.record(Heard::Ended { call }).await);
            }
            return conversation.tell(alarms);
        }
        Moment::Stop => {
            close_writes(conversation, is_own).await;
            // The main agent's commands may still be running when a sub-agent stops.
            conversation.record(if sub_agent.is_some() { Heard::Other } else { Heard::TurnEnded }).await;
        }
        Moment::ConversationEnd => {
            close_writes(conversation, |record| record.origin.writer != Writer::Writegate).await;
            // It comes first, since some agents give this hook only a moment.
            conversation.end().await;
            conversation.record(Heard::ConversationEnded).await;
        }
        Moment::BatchEnd(calls) => {
            let is_over = |record: &Record| calls.iter().any(|call| record.origin.writer.batch() == Some(call));
            close_writes(conversation, is_over).await;
            for call in calls {
                conversation.record(Heard::Settled { call: call.clone() }).await;
            }
        }
        Moment::Command { call, command, side: Side::Before } => {
            conversation.record(Heard::Started { call: call.clone(), command: command.clone() }).await;
        }
        Moment::Command { call, side: Side::After, .. } => {
            return conversation.tell(conversation.record(Heard::Ended { call: call.clone() }).await);
        }
        Moment::Command { call, side: Side::InBackground(id), .. } => {
            conversation.note_background_command(id.as_ref().unwrap_or(call), call);
            return conversation.tell(conversation.record(Heard::RunsOn { call: call.clone() }).await);
        }
        Moment::OwnTool => return conversation.tell(Vec::new()),
        Moment::Write(_) => unreachable!("the gate answers for a write"),
    }
    Reply::Pass
}

fn greet(conversation: &Conversation, mut news: Vec<String>) -> Reply {
    if grants::is_review_needed(conversation.host(), conversation.caller.clone()).unwrap_or(false) {
        news.push(USE_WRITE_TOOLS.to_owned());
    }
    conversation.tell(news)
}

/// Ends the reviews, and records the writes, of calls that the agent has left behind.
async fn close_writes(conversation: &Conversation<'_>, is_over: impl Fn(&Record) -> bool) {
    let Conversation { broker, caller, adapter, .. } = conversation;
    let close = async {
        if adapter.quirks.contains(&Quirk::LeavesHooksRunning) {
            broker.withdraw_all_of(caller, &is_over).await?;
        }
        for record in handover::of_caller(conversation.host(), &caller.id)?.into_iter().filter(&is_over) {
            broker.confirm(&record, When::AgentHasGoneOn).await?;
        }
        Ok::<_, Refusal>(())
    };
    if let Err(refusal) = close.await {
        tracing::warn!("{}", refusal.cause);
    }
}
