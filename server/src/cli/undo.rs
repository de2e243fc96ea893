//! `writegate undo`. It writes from this process, since the socket has no way to approve, and then has the
//! editors update their buffers.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::{Context, Result, log, output};
use crate::broker::{Broker, Patience};
use crate::history::Entry;
use crate::outcome::{Operation, Outcome, Reason, Refusal, Status};
use crate::review::{Answer, Decision, Review, Reviewer, ReviewerKind};
use crate::socket::{Probe, Remote};
use crate::terminal::Terminal;

/// Take back a write, keeping later changes to other lines
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  writegate undo\n  writegate undo k3x9q2mf7a --yes")]
pub struct Args {
    /// The write, as `log` lists it; an undo's own ID redoes it [default: this workspace's last write that still stands]
    id: Option<String>,
    /// Don't show the diff and ask
    #[arg(short, long)]
    yes: bool,
}

struct UndoReviewer {
    /// `None` after `--yes`.
    terminal: Option<Terminal>,
    editors: Vec<Remote>,
    overlaps_unsaved_text: AtomicBool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let outcome =
        undo(args, context).await.or_else(|error| error.downcast::<Refusal>().map(|refusal| (*refusal).into()))?;
    output::report(&outcome, context.json)
}

async fn undo(args: Args, context: &Context) -> Result<Outcome> {
    let gate = &context.gate;
    let entry = match args.id {
        Some(id) => gate.entry(&id)?,
        None => {
            let filter = log::workspace_filter(context).await?;
            let nothing = Refusal::new(
                Reason::InvalidParameter,
                "There is no write to undo here.",
                "`writegate log` lists the IDs.",
            );
            gate.history()?.last_undoable(&filter).map_err(Refusal::from)?.ok_or(nothing)?
        }
    };
    let no_terminal = |_| {
        Refusal::new(
            Reason::NoReviewer,
            "There is no terminal to show the undo on.",
            "Pass --yes to undo without asking.",
        )
    };
    let reviewer = Arc::new(UndoReviewer {
        terminal: (!args.yes).then(Terminal::for_one_call).transpose().map_err(no_terminal)?,
        editors: editors_of(context, &entry.path).await,
        overlaps_unsaved_text: AtomicBool::new(false),
    });
    let broker = Broker::new(gate.clone(), Some(reviewer.clone()));
    let mut outcome = broker.undo(entry.id.clone(), &context.caller("writegate undo")?, &Patience::default()).await;
    broker.shut_down().await;

    if let Some(id) = outcome.review_id.as_ref().filter(|_| outcome.status == Status::Written) {
        futures::future::join_all(reviewer.editors.iter().map(|editor| editor.refresh(id))).await;
    } else if reviewer.overlaps_unsaved_text.load(Ordering::Relaxed) {
        let name = outcome.path.as_deref().unwrap_or_default();
        outcome.status = Status::Conflict;
        outcome.message = format!(
            "{} can't be undone: {name} has unsaved text in an editor that would be lost. Nothing was written.",
            entry.id
        );
        // The broker took it for a review that was left undecided.
        if let Some(id) = &outcome.review_id {
            gate.history()?.save(&Entry { outcome: outcome.clone(), ..gate.entry(id)? }, &[])?;
        }
    }
    Ok(outcome)
}

async fn editors_of(context: &Context, file: &Path) -> Vec<Remote> {
    let mut editors =
        Remote::all(&context.gate.places, &Probe { file: Some(file.to_owned()), ..Probe::default() }).await;
    editors.retain(|editor| {
        editor.description.has_unsaved_text || editor.description.folders.iter().any(|folder| file.starts_with(folder))
    });
    editors
}

#[async_trait]
impl Reviewer for UndoReviewer {
    fn kind(&self) -> ReviewerKind {
        ReviewerKind::Terminal
    }

    async fn review(&self, review: Arc<Review>, withdrawn: CancellationToken) -> Answer {
        for editor in self.editors.iter().filter(|editor| editor.description.has_unsaved_text) {
            if review.operation == Operation::Removed
                || !editor.keeps_unsaved_text(&review.file, &review.proposed).await
            {
                self.overlaps_unsaved_text.store(true, Ordering::Relaxed);
                return Decision::Undecided.into();
            }
        }
        match &self.terminal {
            Some(terminal) => terminal.review(review, withdrawn).await,
            None => Decision::Accepted.into(),
        }
    }
}
