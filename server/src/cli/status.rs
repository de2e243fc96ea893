//! `writegate status`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;
use writegate_core::buffers::NoBuffers;
use writegate_core::grants;
use writegate_core::guard::{nest, overlap};
use writegate_core::report;
use writegate_core::review::WorkspaceStatus;
use writegate_core::roster::{Announcement, Roster};
use writegate_core::unread::{Unread, UnreadFile};
use writegate_text::outcome::Operation;
use writegate_text::text::{counted, printable};

use super::output::{self, BOLD, DIM, local_time};
use super::{Context, Result};

/// The first line says how many there are in all.
const MAX_LISTED: usize = 20;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example, for a prompt or a tmux status line:\n  writegate status --short")]
pub struct Args {
    /// Print only the counts, and nothing if all are zero
    #[arg(long)]
    pub short: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    status: WorkspaceStatus,
    unread: Vec<UnreadRow>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    unread_in_worktrees: BTreeMap<PathBuf, usize>,
    reviewers: Vec<&'a Announcement>,
}

#[derive(Serialize)]
struct UnreadRow {
    path: String,
    operation: Operation,
    hunks: usize,
    added: usize,
    removed: usize,
    is_unsure: bool,
    /// Why history has no text of it, if so. Its lines can't be counted then.
    #[serde(skip)]
    why_only_named: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let (host, folders) = (&context.host, context.own_workspace()?);
    // Outside any workspace, it speaks of them all.
    let is_here = |theirs: &[PathBuf]| folders.is_empty() || theirs == folders || nest(&folders, theirs);
    let (roster, mut pending) = (Roster::read(&host.places), Vec::new());
    if let Some(ledger) = host.existing_ledger()? {
        ledger.for_each_listing(|listing| {
            if is_here(&listing.workspace) {
                pending.push(report::pending_review(listing, &folders, &roster, None));
            }
        })?;
    }
    let mut grants = grants::live(host)?;
    grants.retain(|grant| folders.is_empty() || overlap(&grant.workspace, &folders));
    let status = WorkspaceStatus { pending, grants: grants.iter().map(report::shown_grant).collect() };
    let reviewers = if folders.is_empty() {
        roster.reviewers.iter().map(|it| &it.about).collect()
    } else {
        roster.near(&folders).map(|it| &it.about).collect()
    };

    let unread = Unread { host, workspace: &folders, buffers: &NoBuffers };
    let rows = unread.files()?.into_iter().map(UnreadRow::of).collect();
    let is_only_counts = args.short && !context.json;
    let unread_in_worktrees = if is_only_counts { BTreeMap::new() } else { unread.counts_in_worktrees()? };
    let report = Report { status, unread: rows, unread_in_worktrees, reviewers };
    if context.json {
        output::print_json(&report)?;
    } else if !args.short {
        output::print(report.lines().join("\n"))?;
    } else if let Some(counts) = report.counts() {
        output::print(counts)?;
    }
    Ok(ExitCode::SUCCESS)
}

impl UnreadRow {
    fn of(file: UnreadFile) -> Self {
        let ((added, removed), is_unsure) = (file.line_counts(), file.is_unsure());
        let why_only_named = file.obstacle.filter(|_| file.baseline.is_none() && file.now.is_none());
        let (path, operation, hunks) = (file.place.name, file.operation, file.hunks.len());
        Self { path, operation, hunks, added, removed, is_unsure, why_only_named }
    }
}

impl Report<'_> {
    /// "2 waiting, 5 unread, 1 grant"
    fn counts(&self) -> Option<String> {
        let (waiting, grants) = (self.status.pending.len(), self.status.grants.len());
        let mut counts = Vec::new();
        counts.extend((waiting > 0).then(|| format!("{waiting} waiting")));
        counts.extend((!self.unread.is_empty()).then(|| format!("{} unread", self.unread.len())));
        counts.extend((grants > 0).then(|| counted(grants, "grant")));
        (!counts.is_empty()).then(|| counts.join(", "))
    }

    fn lines(&self) -> Vec<String> {
        let nothing = if self.unread_in_worktrees.is_empty() { "Nothing waits" } else { "Nothing waits here" };
        let mut lines = vec![self.counts().unwrap_or_else(|| nothing.to_owned())];
        for review in self.status.pending.iter().take(MAX_LISTED) {
            let summary = review.summary.as_ref().map(|summary| format!(": {summary}")).unwrap_or_default();
            let holder = review.held_by.as_ref().map(|name| format!("  {DIM}in {name}{DIM:#}")).unwrap_or_default();
            lines.push(format!(
                "{BOLD}{}{BOLD:#}  {}{holder}",
                review.id,
                printable(&format!("{}{summary}", review.title))
            ));
        }
        for row @ UnreadRow { path, operation, added, removed, .. } in self.unread.iter().take(MAX_LISTED) {
            let change = match (row.why_only_named.as_deref().map(printable), row.is_unsure) {
                (Some(why), true) => format!("{why} This may be yours."),
                (Some(why), false) => why,
                (None, true) => format!("{operation}, +{added} -{removed}, may be yours"),
                (None, false) => format!("{operation}, +{added} -{removed}"),
            };
            lines.push(format!("{BOLD}{:10}{BOLD:#}  {path}  {DIM}{change}{DIM:#}", "unread"));
        }
        for (worktree, files) in &self.unread_in_worktrees {
            let (files, worktree) = (counted(*files, "unread file"), printable(&worktree.to_string_lossy()));
            lines.push(format!("{BOLD}{:10}{BOLD:#}  {worktree}  {DIM}{files}{DIM:#}", "worktree"));
        }
        for grant in &self.status.grants {
            let until = grant.expires.map(|time| format!(", until {}", local_time(time))).unwrap_or_default();
            lines.push(format!("{BOLD}{}{BOLD:#}  {}{until}", grant.id, printable(&grant.description)));
        }
        lines.extend(self.reviewers.iter().map(|it| format!("{DIM}Reviewer: {} (process {}){DIM:#}", it.name, it.pid)));
        if self.reviewers.is_empty() {
            lines.push(format!("{DIM}No reviewer is open. `writegate review` starts one here.{DIM:#}"));
        }
        lines
    }
}
