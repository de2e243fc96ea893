/** The commands that open proposals and work on them, and decide nothing. */

import * as vscode from "vscode";
import { isByHand, sameUri } from "./documents";
import type { Draft } from "./draft";
import type { DraftFiles } from "./draft-files";
import type { DraftSaver } from "./draft-saver";
import { hint, inert, reportError } from "./messages";
import { openReview, revokeGrant } from "./methods";
import type { Proposals } from "./proposals";
import type { Queue } from "./queue";
import type { Server } from "./server";
import type { Stage } from "./stage";
import { MAX_FILES_IN_DIFF } from "./tabs";

/** A review that has not come by then no longer takes the focus, since the person has moved on. */
const TAKE_OVER_MS = 10_000;

export class ReviewCommands {
  constructor(
    private readonly proposals: Proposals,
    private readonly queue: Queue,
    private readonly stage: Stage,
    private readonly server: Server,
    private readonly files: DraftFiles,
    private readonly saver: DraftSaver,
  ) {}

  register(): vscode.Disposable {
    const command = vscode.commands.registerCommand;
    return vscode.Disposable.from(
      command("writegate.show", (target?: unknown, line?: number) => this.show(target, line)),
      command("writegate.showAll", () => this.queue.showOverview()),
      command("writegate.takeOver", (id: string) => this.takeOver(id)),
      command("writegate.leaveOut", (uri?: unknown) => this.toggleFile(uri)),
      command("writegate.chooseFiles", () => this.chooseFiles()),
      command("writegate.takeAsSent", (target?: unknown) => this.takeAsSent(target)),
      command("writegate.saveDraft", async () => {
        await this.saver.flush();
        hint("Draft saved. The file is written only when you accept.");
      }),
      command("writegate.revokeGrant", async (row?: { grantId?: string }) => {
        await (await this.server.ready()).sendRequest(revokeGrant, { id: row?.grantId });
        hint("Revoked. Those writes are shown for review again.");
      }),
      vscode.window.onDidChangeTextEditorSelection((change) => {
        const { uri } = change.textEditor.document;
        const proposal = this.proposals.proposalOf(uri);
        if (proposal && sameUri(uri, proposal.coverUri) && isByHand(change)) this.show(uri).catch(reportError);
      }),
    );
  }

  /** `target` is a tab's URI, or the id of a proposal or of one of its files. */
  private async show(target?: unknown, line?: number): Promise<void> {
    if (typeof target === "string") {
      const draft = this.proposals.findDraft(target);
      const proposal = this.proposals.find(target) ?? this.proposals.proposalOf(draft?.uri);
      if (proposal?.isPending) await this.queue.focus(proposal, draft, line);
      else await this.takeOver(target);
      return;
    }
    const named = target instanceof vscode.Uri ? this.proposals.proposalOf(target) : undefined;
    const proposal = named ?? this.stage.visible ?? this.proposals.pending[0];
    const [parked] = this.proposals.parked;
    if (proposal) await this.queue.focus(proposal);
    else if (parked) await this.takeOver(parked.id);
  }

  private async takeOver(id: string): Promise<void> {
    const wish = this.queue.expect((proposal) => proposal.id === id);
    setTimeout(() => void wish.dispose(), TAKE_OVER_MS);
    await (await this.server.ready()).sendRequest(openReview, { id });
  }

  /** The file that a menu, a link or the cursor points at. */
  private draftAt(target: unknown): Draft | undefined {
    if (typeof target === "string") return this.proposals.findDraft(target);
    const named = target instanceof vscode.Uri ? this.proposals.draftOf(target) : undefined;
    return named ?? this.proposals.draftOf(vscode.window.activeTextEditor?.document.uri);
  }

  private toggleFile(target: unknown): void {
    const draft = this.draftAt(target);
    const proposal = this.proposals.proposalOf(draft?.uri);
    if (!draft || !proposal?.isSet || !proposal.isPending) {
      hint("Put the cursor in one file of a set first.");
      return;
    }
    this.proposals.setLeftOut([[draft, !draft.isLeftOut]]);
  }

  private async chooseFiles(): Promise<void> {
    const proposal = this.stage.active ?? this.stage.visible;
    if (!proposal?.isSet) return;
    const items = proposal.drafts.map((draft, index) => ({
      label: inert(draft.name),
      description: draft.review.operation + (index < MAX_FILES_IN_DIFF ? "" : ", not in the diff"),
      picked: !draft.isLeftOut,
      draft,
    }));
    const placeHolder = "Untick the files to leave out";
    const picked = await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder });
    if (!picked || !proposal.isPending) return;
    const kept = new Set(picked.map(({ draft }) => draft));
    this.proposals.setLeftOut(proposal.drafts.map((draft) => [draft, !kept.has(draft)]));
  }

  private async takeAsSent(target: unknown): Promise<void> {
    const draft = this.draftAt(target) ?? this.stage.visible?.first;
    const text = draft?.review.as_sent;
    if (draft && typeof text === "string") await this.files.setText(draft, text);
    else hint("Nothing was cleaned up in this file.");
  }
}
