/** The commands that accept and reject proposals. Each decides only what is on show. */

import * as vscode from "vscode";
import type { Focus } from "./focus";
import { count, hint, inert, warnWithCommand } from "./messages";
import type { Proposal } from "./proposal";
import type { Proposals } from "./proposals";
import type { Decision, Queue } from "./queue";
import type { Server } from "./server";
import type { Stage } from "./stage";
import { registerWarm } from "./warm-command";

const ACCEPT: Decision = { decision: "accepted" };
const REJECT: Decision = { decision: "rejected" };

/** What our keys pass. They work only with the focus in a review. */
const FROM_KEY = "key";

/** What the status bar's buttons pass. */
interface StatusButton {
  uri?: vscode.Uri;
}

export class Decisions {
  constructor(
    private readonly proposals: Proposals,
    private readonly queue: Queue,
    private readonly stage: Stage,
    private readonly server: Server,
    private readonly focus: Focus,
  ) {}

  register(): vscode.Disposable {
    const onProposal = (name: string, action: (proposal: Proposal) => Promise<void>): vscode.Disposable =>
      registerWarm(`writegate.${name}`, async (argument) => {
        if (argument instanceof vscode.Uri || argument === FROM_KEY) this.focus.isInReview = true;
        await this.actOnShown(argument, action);
      });
    return vscode.Disposable.from(
      onProposal("accept", (proposal) => this.decide(proposal, ACCEPT)),
      onProposal("reject", (proposal) => this.decide(proposal, REJECT)),
      onProposal("acceptWithComment", (proposal) => this.decideWithComment(proposal, ACCEPT)),
      onProposal("rejectWithComment", (proposal) => this.decideWithComment(proposal, REJECT)),
      onProposal("acceptTask", (proposal) => this.acceptTask(proposal)),
      onProposal("acceptFolder", (proposal) => this.acceptFolder(proposal)),
      onProposal("rejectTask", (proposal) => this.decide(proposal, { ...REJECT, reject: "task" })),
      registerWarm("writegate.acceptAll", () => this.decideAll(ACCEPT)),
      registerWarm("writegate.rejectAll", () => this.decideAll(REJECT)),
    );
  }

  /**
   * A button names its proposal. A key or the palette means what is on screen. One that is not is shown instead.
   * Nothing is awaited on the way to a decision, or keys typed after it could reach the draft first.
   */
  private async actOnShown(argument: unknown, action: (proposal: Proposal) => Promise<void>): Promise<void> {
    if (this.stage.isEcho()) {
      if (this.proposals.pending.length > 0) hint("This is the next proposal. Look it over, then decide.");
      return;
    }
    const uri = argument instanceof vscode.Uri ? argument : (argument as StatusButton | undefined)?.uri;
    const proposal = uri ? this.proposals.proposalOf(uri) : (this.stage.active ?? this.stage.visible);
    if (!proposal) {
      if (!uri) await vscode.commands.executeCommand("writegate.show");
    } else if (!proposal.isPending) {
      hint(proposal.ending ?? "");
    } else if (this.stage.isOnShow(proposal)) {
      await action(proposal);
    } else {
      await this.queue.focus(proposal);
      hint("Look it over, then decide.");
    }
  }

  private async decide(proposal: Proposal, decision: Decision): Promise<void> {
    if (!proposal.isDetached) {
      proposal.wasDecidedInItsTab = this.focus.isInReview;
      await this.queue.decide(proposal, decision);
    } else if (this.server.client.isRunning()) {
      hint("The writegate server has restarted, and is opening this review again. Then decide once more.");
      await vscode.commands.executeCommand("writegate.takeOver", proposal.id);
    } else {
      const message = `The writegate server is not running, so ${proposal.name} is not decided. Your draft stays.`;
      warnWithCommand(message, "Restart Server", "writegate.restart");
    }
  }

  /** The comment is the draft's from its first letter, so it goes with whichever decision follows. */
  private async decideWithComment(proposal: Proposal, decision: Decision): Promise<void> {
    const draft = proposal.first;
    const box = vscode.window.createInputBox();
    box.title = inert(`${decision === ACCEPT ? "Accept" : "Reject"} ${proposal.name}`);
    box.prompt = inert(`Your comment goes to ${draft.review.caller}.`);
    box.value = draft.comment;
    box.ignoreFocusOut = true;
    box.onDidChangeValue((value) => {
      draft.comment = value;
      this.proposals.noteEdit(draft);
    });
    const decidedElsewhere = this.proposals.onDidChange(() => {
      if (proposal.hasEnded && proposal.state !== "closed") box.hide();
    });
    const isConfirmed = await new Promise<boolean>((resolve) => {
      box.onDidAccept(() => resolve(true));
      box.onDidHide(() => resolve(false));
      box.show();
    });
    decidedElsewhere.dispose();
    box.dispose();
    if (!isConfirmed) return;
    if (proposal.isPending) await this.decide(proposal, decision);
    else hint(`${proposal.ending ?? ""} Your comment is in History.`);
  }

  private async acceptTask(proposal: Proposal): Promise<void> {
    if (proposal.first.review.can_allow_task) await this.decide(proposal, { ...ACCEPT, allow: "task" });
    else hint("This proposal has no task that can be accepted ahead, so nothing was decided.");
  }

  private async acceptFolder(proposal: Proposal): Promise<void> {
    const glob = proposal.first.review.folder_glob;
    if (glob) await this.decide(proposal, { ...ACCEPT, allow: { glob } });
    else hint("Writes to this folder can't be accepted ahead, so nothing was decided.");
  }

  private async decideAll(decision: Decision): Promise<void> {
    if (!this.stage.isOverviewVisible) {
      await this.queue.showOverview();
      hint("These are all the proposals. Look them over, then decide.");
      return;
    }
    if (this.stage.isEcho()) return;
    this.focus.isInReview = true;
    const shown = this.stage.overview.filter(({ isPending }) => isPending);
    const needsAsking = decision === ACCEPT && shown.some(({ warningCount }) => warningCount > 0);
    const chosen = needsAsking ? await confirmWarnings(shown) : shown;
    await Promise.all(chosen.map((proposal) => this.decide(proposal, decision)));
  }
}

/** Asks again about each proposal that has a warning, and returns those to accept. Cancelling accepts none. */
async function confirmWarnings(proposals: Proposal[]): Promise<Proposal[]> {
  const confirmed: Proposal[] = [];
  for (const proposal of proposals) {
    const warnings = proposal.drafts.flatMap(({ review }) => review.warnings);
    if (warnings.length > 0) {
      const choice = await vscode.window.showWarningMessage(
        `The proposal for ${proposal.name} has ${count(warnings.length, "warning")}. Accept it too?`,
        { modal: true, detail: warnings.map(({ message }) => message).join("\n\n") },
        // The first button is the default, which a stray Enter presses.
        "Leave Pending",
        "Accept Anyway",
      );
      if (choice === undefined) return [];
      if (choice === "Leave Pending") continue;
    }
    confirmed.push(proposal);
  }
  return confirmed;
}
