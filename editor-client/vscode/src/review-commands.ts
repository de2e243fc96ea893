/** The commands that open proposals, move through them and work on them, and decide nothing. */

import * as vscode from "vscode";
import { changeText, nextEvent } from "./documents";
import type { Draft } from "./draft";
import { hint, inert } from "./messages";
import { openReview, revokeGrant } from "./methods";
import type { Proposal } from "./proposal";
import type { Queue } from "./queue";
import type { Server } from "./server";
import type { Spot } from "./stage";
import { MAX_FILES_IN_DIFF } from "./tabs";

/** A review that has not come by then no longer takes the focus, since the person has moved on. */
const TAKE_OVER_MS = 10_000;

export function registerReviewCommands(queue: Queue, server: Server): vscode.Disposable {
  const { proposals, stage, saver } = queue;

  /** `target` is a tab's URI, or the id of a proposal or of one of its files. */
  async function show(target?: unknown, line?: number): Promise<void> {
    if (typeof target === "string") {
      const draft = proposals.findDraft(target);
      const proposal = proposals.find(target) ?? draft?.proposal;
      if (proposal?.isPending) await queue.focus(proposal, draft && { draft, line });
      else await takeOver(target);
      return;
    }
    const named = target instanceof vscode.Uri ? proposals.proposalOf(target) : undefined;
    const proposal = named ?? stage.visible ?? proposals.pending[0];
    const [parked] = proposals.parked;
    if (proposal) await queue.focus(proposal);
    else if (parked) await takeOver(parked.id);
  }

  /** Those that were left for later are opened again first. */
  async function showAll(): Promise<void> {
    const ids = proposals.parked.filter(({ held_by }) => !held_by).map(({ id }) => id);
    const haveCome = (): boolean => ids.every((id) => proposals.find(id)?.isPending);
    await Promise.all(ids.map((id) => server.request(openReview, { id })));
    if (!haveCome()) await nextEvent(proposals.onDidChange, haveCome, TAKE_OVER_MS);
    await queue.showOverview();
  }

  /** With no `grantId`, the person picks one. */
  async function revoke(grantId: string | undefined): Promise<void> {
    const items = proposals.status.grants.map(({ id, description }) => ({ id, label: inert(description) }));
    const id = grantId ?? (await vscode.window.showQuickPick(items, { placeHolder: "Revoke which grant?" }))?.id;
    if (id === undefined) return;
    await server.request(revokeGrant, { id });
    hint("Revoked. Those writes are shown for review again.");
  }

  async function takeOver(id: string): Promise<void> {
    const wish = queue.expect((proposal) => proposal.id === id);
    setTimeout(() => void wish.dispose(), TAKE_OVER_MS);
    await server.request(openReview, { id });
  }

  async function goToChange(direction: 1 | -1): Promise<void> {
    const proposal = stage.active ?? stage.visible;
    if (!proposal) return;
    // A file with no changed line, such as a renamed one, is a stop too.
    const spots = proposal.drafts.flatMap((draft) => {
      const lastLine = draft.text.split("\n").length;
      const lines = draft.hunks.map(({ newStart }) => Math.min(newStart + 1, lastLine));
      return (lines.length > 0 ? lines : [1]).map((line) => ({ draft, line }));
    });
    await goToNext(proposal, spots, direction);
  }

  async function goToWarning(): Promise<void> {
    const proposal = [stage.visible, ...proposals.pending].find((other) => other?.warnings.length);
    if (!proposal) {
      hint("No proposal has a warning.");
      return;
    }
    const spots = proposal.warnings.map(({ draft, line }) => ({ draft, line: line ?? draft.firstChangedLine }));
    await goToNext(proposal, spots, 1);
  }

  /** The nearest spot beyond the cursor, starting over at the end. */
  async function goToNext(proposal: Proposal, spots: Required<Spot>[], direction: 1 | -1): Promise<void> {
    const order = (a: Required<Spot>, b: Required<Spot>): number =>
      direction * (proposal.drafts.indexOf(a.draft) - proposal.drafts.indexOf(b.draft) || a.line - b.line);
    const editor = vscode.window.activeTextEditor;
    const draft = proposals.draftOf(editor?.document.uri);
    const cursor = editor && draft && { draft, line: editor.selection.active.line + 1 };
    spots.sort(order);
    await queue.focus(proposal, spots.find((spot) => !cursor || order(spot, cursor) > 0) ?? spots[0]);
  }

  /** The file that a menu, a link or the cursor points at. */
  function draftAt(target: unknown): Draft | undefined {
    if (typeof target === "string") return proposals.findDraft(target);
    const named = target instanceof vscode.Uri ? proposals.draftOf(target) : undefined;
    return named ?? proposals.draftOf(vscode.window.activeTextEditor?.document.uri);
  }

  function toggleFile(target: unknown): void {
    const draft = draftAt(target);
    if (draft?.proposal.isSet && draft.proposal.isPending) proposals.setLeftOut([[draft, !draft.isLeftOut]]);
    else hint("Put the cursor in one file of a set first.");
  }

  async function chooseFiles(): Promise<void> {
    const proposal = stage.active ?? stage.visible;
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
    proposals.setLeftOut(proposal.drafts.map((draft) => [draft, !kept.has(draft)]));
  }

  async function takeAsSent(target: unknown): Promise<void> {
    const draft = draftAt(target) ?? stage.visible?.first;
    const text = draft?.review.as_sent;
    if (draft && typeof text === "string") await changeText(await vscode.workspace.openTextDocument(draft.uri), text);
    else hint("Nothing was cleaned up in this file.");
  }

  const command = vscode.commands.registerCommand;
  return vscode.Disposable.from(
    command("writegate.show", (target?: unknown, line?: number) => show(target, line)),
    command("writegate.showAll", () => showAll()),
    command("writegate.showWhole", (target?: unknown) => show(target)),
    command("writegate.nextChange", () => goToChange(1)),
    command("writegate.previousChange", () => goToChange(-1)),
    command("writegate.showWarning", () => goToWarning()),
    command("writegate.leaveOut", (uri?: unknown) => toggleFile(uri)),
    command("writegate.chooseFiles", () => chooseFiles()),
    command("writegate.takeAsSent", (target?: unknown) => takeAsSent(target)),
    command("writegate.saveDraft", async () => {
      await saver.flush();
      hint("Draft saved. The file is written only when you accept.");
    }),
    command("writegate.revokeGrant", (row?: { grantId?: string }) => revoke(row?.grantId)),
    command("writegate.revokePassingGrants", async () => {
      for (const { id, glob } of proposals.status.grants) if (!glob) await revoke(id);
    }),
  );
}
