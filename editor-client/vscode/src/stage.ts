/** Decides which proposals are on screen: one diff at a time, or all of them in the overview. */

import * as vscode from "vscode";
import type { Drafts } from "./drafts";
import type { Review } from "./review";
import { allTabs, aside, closeTabs, diffTabOf, dropUnsaved, isOverview, openDiff, openOverview } from "./tabs";

/** As long as a double click: a press this soon after the next diff appears was meant for the last one. */
const GLANCE_MS = 500;

export class Stage {
  /** The reviews in the multi-file diff, which does not change once it is open. */
  overview: Review[] = [];
  /** The reviews that were given a diff tab. If it is gone, the person closed it. */
  private readonly opened = new Set<Review>();
  private lastEnded = -Infinity;
  private deafUntil = 0;

  constructor(private readonly drafts: Drafts) {}

  /** The pending review whose diff is on screen; the focused one, if there are several. */
  get visible(): Review | undefined {
    const shown = this.drafts.all().filter((review) => review.isPending && diffTabOf(review)?.isActive);
    return shown.find((review) => diffTabOf(review)?.group.isActive) ?? shown[0];
  }

  get isEmpty(): boolean {
    return ![...this.opened, ...this.overview].some((review) => review.isPending);
  }

  noteEnding(): void {
    this.lastEnded = performance.now();
  }

  /** Whether a decision made now is the echo of the last one. A key that is held down stays an echo. */
  isEcho(): boolean {
    if (performance.now() >= this.deafUntil) return false;
    this.deafUntil = Math.max(this.deafUntil, performance.now() + GLANCE_MS);
    return true;
  }

  /** Shows a proposal that the person did not ask for, in the place of `previous` if that is on screen. */
  async present(review: Review, previous?: Review): Promise<void> {
    const group = previous && diffTabOf(previous)?.group;
    const follows = group !== undefined || performance.now() - this.lastEnded < GLANCE_MS;
    if (follows) this.deafUntil = Infinity;
    try {
      await this.open(review, group ? { viewColumn: group.viewColumn, preserveFocus: !group.isActive } : aside());
    } finally {
      if (follows) this.deafUntil = performance.now() + GLANCE_MS;
    }
  }

  /** Shows and focuses a proposal that the person asked for, instead of the one on show. */
  async focus(review: Review, line?: number): Promise<void> {
    const others = [...this.opened].filter((other) => other !== review);
    const tab = [review, ...others].map(diffTabOf).find((found) => found !== undefined);
    const selection = line === undefined ? undefined : new vscode.Range(line - 1, 0, line - 1, 0);
    await this.open(review, { viewColumn: tab?.group.viewColumn, selection });
    await this.putAway(others);
  }

  async showOverview(reviews: Review[]): Promise<void> {
    await this.closeOverview();
    // The overview opens in the active group, and a group left empty closes, so this leaves it the most room.
    await this.putAway([...this.opened]);
    await openOverview(reviews);
    this.overview = reviews;
  }

  async closeOverview(): Promise<void> {
    for (const review of this.overview) if (!review.isPending) await dropUnsaved(review.draftUri);
    this.overview = [];
    await closeTabs(allTabs().filter(isOverview));
  }

  /** The reviews whose diff the person has closed since the last call. A moved tab reopens before it closes. */
  takeClosed(): Review[] {
    if (!allTabs().some(isOverview)) this.overview = [];
    const closed = [...this.opened].filter((review) => !diffTabOf(review));
    for (const review of closed) this.opened.delete(review);
    return closed;
  }

  private async open(review: Review, options: vscode.TextDocumentShowOptions): Promise<void> {
    await openDiff(review, options);
    this.opened.add(review);
  }

  /** Closes diffs without rejecting them. One with unsaved edits stays open. */
  private async putAway(reviews: Review[]): Promise<void> {
    for (const review of reviews) {
      const tab = diffTabOf(review);
      if (!tab || tab.isDirty || !review.isPending) continue;
      this.opened.delete(review);
      await closeTabs([tab]);
    }
  }
}
