/** The commands that accept and reject proposals. Each decides only what is on show. */

import * as vscode from "vscode";
import type { Focus } from "./focus";
import { count, hint, inert, warnWithCommand } from "./messages";
import type { Proposal } from "./proposal";
import type { Proposals } from "./proposals";
import type { Decision, Queue } from "./queue";
import type { Server } from "./server";
import type { Stage } from "./stage";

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
      vscode.commands.registerCommand(`writegate.${name}`, async (argument: unknown) => {
        if (argument instanceof vscode.Uri || argument === FROM_KEY) this.focus.isInReview = true;
        const proposal = await this.findOnShow(argument);
        if (proposal) await action(proposal);
      });
    return vscode.Disposable.from(
      onProposal("accept", (proposal) => this.decide(proposal, ACCEPT)),
      onProposal("reject", (proposal) => this.decide(proposal, REJECT)),
      onProposal("acceptWithComment", (proposal) => this.decideWithComment(proposal, ACCEPT)),
      onProposal("rejectWithComment", (proposal) => this.decideWithComment(proposal, REJECT)),
      onProposal("acceptTask", (proposal) => this.acceptTask(proposal)),
      onProposal("acceptFolder", (proposal) => this.acceptFolder(proposal)),
      onProposal("rejectTask", (proposal) => this.decide(proposal, { ...REJECT, reject: "task" })),
      vscode.commands.registerCommand("writegate.acceptAll", () => this.decideAll(ACCEPT)),
      vscode.commands.registerCommand("writegate.rejectAll", () => this.decideAll(REJECT)),
    );
  }

  /** A button names its proposal. A key or the palette means what is on screen. One that is not is shown instead. */
  private async findOnShow(argument: unknown): Promise<Proposal | undefined> {
    if (this.stage.isEcho()) {
      if (this.proposals.pending.length > 0) hint("This is the next proposal. Look it over, then decide.");
      return undefined;
    }
    const uri = argument instanceof vscode.Uri ? argument : (argument as StatusButton | undefined)?.uri;
    const proposal = uri ? this.proposals.proposalOf(uri) : (this.stage.active ?? this.stage.visible);
    if (!proposal) {
      if (!uri) await vscode.commands.executeCommand("writegate.show");
      return undefined;
    }
    if (!proposal.isPending) {
      hint(proposal.ending ?? "");
      return undefined;
    }
    if (this.stage.isOnShow(proposal)) return proposal;
    await this.queue.focus(proposal);
    hint("Look it over, then decide.");
    return undefined;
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
    const kept = proposal.drafts.filter(({ isLeftOut }) => !isLeftOut);
    const globs = [...new Set(kept.flatMap(({ review }) => review.folder_glob ?? []))];
    if (globs.length === 0) {
      hint("Writes to this folder can't be accepted ahead, so nothing was decided.");
      return;
    }
    const items = globs.map((glob) => ({ label: inert(glob), glob }));
    const placeHolder = "Accept this proposal, and from now on every write to…";
    const choice = items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { placeHolder });
    if (choice) await this.decide(proposal, { ...ACCEPT, allow: { glob: choice.glob } });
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
    const chosen = decision === ACCEPT ? await confirmWarnings(shown) : shown;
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
