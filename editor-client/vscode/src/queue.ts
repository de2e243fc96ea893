/** Follows each review from its arrival to its outcome, and keeps the screen in step. */

import * as vscode from "vscode";
import type { WorkspaceEdit } from "vscode-languageclient/node";
import { findDocument } from "./documents";
import type { Drafts } from "./drafts";
import { hint, warn } from "./messages";
import type { Decision, Proposal, ReviewAnswer, Settled } from "./protocol";
import { clearOrphans, rescue } from "./rescue";
import { Review } from "./review";
import type { Stage } from "./stage";
import type { Steps } from "./steps";
import { diffTabOf } from "./tabs";

/** What is needed of an accepted review until the server says how the write went. */
export interface Accepted {
  proposal: Proposal;
  editedText?: string;
  language?: string;
}

export class Queue {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly unsettled = new Map<string, Accepted>();

  constructor(
    private readonly drafts: Drafts,
    private readonly stage: Stage,
    private readonly steps: Steps,
  ) {}

  register(): vscode.Disposable {
    this.update();
    return vscode.Disposable.from(
      vscode.window.tabGroups.onDidChangeTabs(() => this.update()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.update()),
    );
  }

  get pending(): Review[] {
    return this.drafts.all().filter((review) => review.isPending);
  }

  accepted(id: string): Accepted | undefined {
    return this.unsettled.get(id);
  }

  add(proposal: Proposal, edit: WorkspaceEdit): Promise<ReviewAnswer> {
    return new Promise((answer) => {
      this.drafts.add(new Review(proposal, edit, answer));
      this.update();
    });
  }

  decide(reviews: Review[], decision: Decision, comment?: string): void {
    for (const review of reviews.filter(({ isPending }) => isPending)) {
      if (decision === "accepted") {
        const { proposal, editedText, draftUri } = review;
        this.unsettled.set(proposal.id, { proposal, editedText, language: findDocument(draftUri)?.languageId });
      }
      review.decide(decision, comment);
    }
    this.stage.noteEnding();
    this.update();
  }

  withdraw(id: string, cause: string): void {
    const review = this.drafts.get(id);
    if (!review?.isPending) return;
    review.withdraw();
    const message = `${cause} Nothing was written to ${review.name}.`;
    if (review.editedText === undefined) hint(message);
    else void warn(`${message} Your edits stay open.`);
    this.stage.noteEnding();
    this.update();
  }

  settle({ id, status, message }: Settled): void {
    const accepted = this.unsettled.get(id);
    this.unsettled.delete(id);
    if (!accepted || ["written", "unchanged", "rejected"].includes(status)) return;
    const { editedText, language } = accepted;
    if (editedText === undefined) void warn(message);
    else this.steps.start(() => rescue(editedText, language, message));
  }

  serverStopped(): void {
    for (const { proposal } of this.pending) this.withdraw(proposal.id, "The writegate server stopped.");
    for (const [id, { proposal }] of this.unsettled) {
      const message = `The writegate server stopped before it confirmed the write to ${proposal.path}.`;
      this.settle({ id, status: "cancelled", message });
    }
  }

  /** Shows a review because the person asked for it. */
  async focus(review: Review, line?: number): Promise<void> {
    await this.steps.run(async () => {
      if (review.isPending) await this.stage.focus(review, line);
    });
  }

  async showOverview(): Promise<void> {
    await this.steps.run(async () => {
      if (this.pending.length > 0) await this.stage.showOverview(this.pending);
    });
    this.update();
  }

  private update(): void {
    this.steps.start(async () => {
      await this.takeClosedTabs();
      const [next] = this.pending;
      if (next && this.stage.isEmpty) {
        // The next diff opens before the decided one closes, so that their editor group stays.
        const decided = this.drafts.all().find((review) => review.isDecided && diffTabOf(review));
        await this.stage.present(next, decided);
      }
      await this.clearEnded();
      await clearOrphans(this.drafts);
      this.changed.fire();
    });
  }

  private async takeClosedTabs(): Promise<void> {
    for (const review of this.stage.takeClosed()) {
      if (review.isPending) {
        const kept = review.editedText === undefined ? "" : " Your edits are in writegate's history.";
        hint(`Rejected the proposal for ${review.name}.${kept}`);
        this.decide([review], "rejected");
      } else if (review.state === "withdrawn") {
        await this.drafts.discard(review.draftUri);
      }
    }
  }

  /** Removes ended reviews from the screen, apart from text that the person typed and no one else has. */
  private async clearEnded(): Promise<void> {
    const isOverviewDone = !this.stage.overview.some(({ isPending }) => isPending);
    for (const review of this.drafts.all()) {
      if (review.isPending || (!isOverviewDone && this.stage.overview.includes(review))) continue;
      const text = review.state === "withdrawn" ? review.editedText : undefined;
      if (text !== undefined) {
        if (diffTabOf(review)) continue;
        const reason = `The proposal for ${review.name} was withdrawn.`;
        await rescue(text, findDocument(review.draftUri)?.languageId, reason);
      }
      await this.drafts.discard(review.draftUri);
    }
    if (isOverviewDone) await this.stage.closeOverview();
  }
}
