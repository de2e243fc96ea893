/** Holds the proposals that this window has, and the server's status. Views draw themselves from it. */

import * as vscode from "vscode";
import { BASE_SCHEME, DRAFT_SCHEME, type Draft } from "./draft";
import type { DraftSaver } from "./draft-saver";
import { type Proposal, SET_SCHEME } from "./proposal";
import type { PendingReview, WorkspaceStatus } from "./protocol";

const REDRAW_DELAY_MS = 200;

export const REVIEW_SCHEMES = [DRAFT_SCHEME, BASE_SCHEME, SET_SCHEME];

export class Proposals {
  status: WorkspaceStatus = { pending: [], grants: [] };
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private redraw: NodeJS.Timeout | undefined;
  readonly byKey = new Map<string, Proposal>();

  constructor(private readonly saver: DraftSaver) {}

  /** Oldest first, with those that have ended and are still on screen. */
  get all(): Proposal[] {
    return [...this.byKey.values()];
  }

  get pending(): Proposal[] {
    return this.all.filter(({ isPending }) => isPending);
  }

  /** The reviews that wait and are not open here: left for later, or held by another reviewer. */
  get parked(): PendingReview[] {
    const open = new Set(this.all.filter(({ hasEnded }) => !hasEnded).map(({ id }) => id));
    return this.status.pending.filter(({ id, is_shown_here }) => !is_shown_here && !open.has(id));
  }

  /** The proposal with the server's `id`, unless it has ended. */
  find(id: string): Proposal | undefined {
    return this.all.find((proposal) => proposal.id === id && !proposal.hasEnded);
  }

  /** The latest showing of the review with the server's `id`. */
  findDraft(id: string): Draft | undefined {
    return this.all.findLast(({ draftsById }) => draftsById.has(id))?.draftsById.get(id);
  }

  proposalOf(uri: vscode.Uri | undefined): Proposal | undefined {
    if (!uri || !REVIEW_SCHEMES.includes(uri.scheme)) return undefined;
    const [key = ""] = uri.query.split("-");
    return this.byKey.get(key);
  }

  draftOf(uri: vscode.Uri | undefined): Draft | undefined {
    const index = Number(uri?.query.split("-")[1]);
    return this.proposalOf(uri)?.drafts[index];
  }

  noteChange(): void {
    this.changed.fire();
  }

  setLeftOut(choices: [Draft, boolean][]): void {
    for (const [draft, isLeftOut] of choices) {
      if (draft.isLeftOut !== isLeftOut) this.saver.schedule(draft);
      draft.isLeftOut = isLeftOut;
    }
    // At once, since a grant must not write a file that is left out.
    void this.saver.flush();
    this.changed.fire();
  }

  /** The person has changed a draft's text or comments. */
  noteEdit(draft: Draft): void {
    draft.isTouched = true;
    this.saver.schedule(draft);
    clearTimeout(this.redraw);
    this.redraw = setTimeout(() => this.noteChange(), REDRAW_DELAY_MS);
  }
}
