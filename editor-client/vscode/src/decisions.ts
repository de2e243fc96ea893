/** The commands with which the person opens, accepts and rejects proposals. */

import * as vscode from "vscode";
import { type Drafts, saveActiveDraft } from "./drafts";
import { count, hint, inert, warn } from "./messages";
import type { Decision } from "./protocol";
import type { Queue } from "./queue";
import { Review } from "./review";
import type { Stage } from "./stage";
import { activeTab, allTabs, draftIn, isOverview } from "./tabs";

export function registerDecisions(queue: Queue, stage: Stage, drafts: Drafts): vscode.Disposable {
  /** A button passes its draft, and the list its row. A key or the palette means what is on screen. */
  function named(argument: unknown): Review | undefined {
    if (argument instanceof Review) return argument;
    if (argument instanceof vscode.Uri) return drafts.reviewOf(argument);
    const tab = activeTab();
    const focused = isOverview(tab) ? vscode.window.activeTextEditor?.document.uri : tab && draftIn(tab);
    return drafts.reviewOf(focused) ?? stage.visible;
  }

  async function show(id?: unknown, line?: number): Promise<void> {
    const review = typeof id === "string" ? drafts.get(id) : (stage.visible ?? queue.pending[0]);
    if (review) await queue.focus(review, line);
  }

  async function decideOne(decision: Decision, argument: unknown, withComment = false): Promise<void> {
    if (stage.isEcho()) {
      hint("This is the next proposal. Look it over, then decide.");
      return;
    }
    const review = named(argument);
    if (!review) return show();
    if (!review.isPending) return;
    if (!withComment) {
      queue.decide([review], decision);
      return;
    }
    const comment = await vscode.window.showInputBox({
      title: `${decision === "accepted" ? "Accept" : "Reject"} ${review.name}`,
      prompt: inert(`Your comment goes to ${review.proposal.caller}.`),
      ignoreFocusOut: true,
    });
    if (comment === undefined) return;
    if (review.state === "withdrawn") void warn(`The proposal was withdrawn, so this comment was not sent: ${comment}`);
    queue.decide([review], decision, comment.trim() || undefined);
  }

  async function decideAll(decision: Decision): Promise<void> {
    if (!allTabs().some((tab) => isOverview(tab) && tab.isActive)) {
      await queue.showOverview();
      hint("These are all the proposals. Look them over, then decide.");
      return;
    }
    const shown = stage.overview.filter(({ isPending }) => isPending);
    queue.decide(decision === "accepted" ? await confirmWarnings(shown) : shown, decision);
  }

  async function saveDraft(): Promise<void> {
    await saveActiveDraft();
    hint("Draft saved. The file is written only when you accept.");
  }

  const command = vscode.commands.registerCommand;
  return vscode.Disposable.from(
    command("writegate.accept", (argument) => decideOne("accepted", argument)),
    command("writegate.reject", (argument) => decideOne("rejected", argument)),
    command("writegate.acceptWithComment", (argument) => decideOne("accepted", argument, true)),
    command("writegate.rejectWithComment", (argument) => decideOne("rejected", argument, true)),
    command("writegate.acceptAll", () => decideAll("accepted")),
    command("writegate.rejectAll", () => decideAll("rejected")),
    command("writegate.show", show),
    command("writegate.showAll", () => queue.showOverview()),
    command("writegate.saveDraft", saveDraft),
  );
}

/** Asks again about each review that has a warning, and returns those to accept. Cancelling accepts none. */
async function confirmWarnings(reviews: Review[]): Promise<Review[]> {
  const confirmed: Review[] = [];
  for (const review of reviews) {
    const { warnings } = review.proposal;
    if (warnings.length > 0) {
      const choice = await vscode.window.showWarningMessage(
        `${review.name} has ${count(warnings.length, "warning")}. Accept it too?`,
        { modal: true, detail: warnings.map(({ message }) => message).join("\n\n") },
        // The first button is the default, which a stray Enter presses.
        "Leave Pending",
        "Accept Anyway",
      );
      if (choice === undefined) return [];
      if (choice === "Leave Pending") continue;
    }
    confirmed.push(review);
  }
  return confirmed;
}
