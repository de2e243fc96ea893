/** Follows each proposal from its arrival to its end, and keeps the screen in step. */

import * as vscode from "vscode";
import type { TextEdit } from "vscode-languageclient/node";
import { type Draft, proposedText, type Respond } from "./draft";
import type { DraftSaver } from "./draft-saver";
import { carryOverLateTyping, noteCursors } from "./late-typing";
import { hint, reportError, warn, warnWithCommand } from "./messages";
import type { OpenFiles } from "./open-files";
import type { ProblemCheck } from "./problems";
import { Proposal } from "./proposal";
import type { Proposals } from "./proposals";
import type { CloseReviewParams, DidSettleParams, Review, ReviewAnswer, WorkspaceStatus } from "./protocol";
import type { Spot, Stage } from "./stage";
import { tabSteps } from "./tabs";

/** The files of a set are sent together. If no more come for this long, the rest need no second look. */
const SET_GAP_MS = 3000;

export type Decision = Pick<ReviewAnswer, "allow" | "reject"> & { decision: "accepted" | "rejected" };

export class Queue {
  /** After the person closes a proposal, the others wait too, until one is asked for or arrives. */
  private isPaused = false;
  private isUpdateQueued = false;
  /** Tests for proposals that the person has asked for, and that have yet to arrive. */
  private readonly wanted = new Set<(proposal: Proposal) => boolean>();
  /** By review id, until the server says how each went: whether the person had worked on it. */
  private readonly unsettled = new Map<string, { hasWork: boolean }>();

  constructor(
    readonly proposals: Proposals,
    readonly stage: Stage,
    readonly saver: DraftSaver,
    private readonly problems: ProblemCheck,
    private readonly openFiles: OpenFiles,
  ) {}

  register(): vscode.Disposable {
    this.update();
    return vscode.Disposable.from(
      vscode.window.tabGroups.onDidChangeTabs(() => this.update()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.update()),
    );
  }

  add(review: Review, edits: TextEdit[], respond: Respond): void {
    const hasUnsentWork = this.saver.restoreUnsentWork(review);
    if (this.reattach(review, edits, respond)) return;
    const id = review.set?.id ?? review.id;
    const known = this.proposals.find(id);
    const draft =
      known?.state === "arriving" ? known.add(review, edits, respond) : new Proposal(id, review, edits, respond).first;
    const { proposal } = draft;
    this.proposals.byKey.set(proposal.key, proposal);
    if (hasUnsentWork) this.saver.schedule(draft);

    const arrived = proposal.drafts.length;
    if (arrived >= (review.set?.count ?? 1)) this.admit(proposal);
    else setTimeout(() => proposal.drafts.length === arrived && this.admit(proposal), SET_GAP_MS);
  }

  /** A new server shows again what the last one had open. The tab stays as it is, with what was typed meanwhile. */
  private reattach(review: Review, edits: TextEdit[], respond: Respond): boolean {
    const draft = this.proposals.findDraft(review.id);
    if (!draft?.proposal.isPending) return false;
    if (draft.proposed !== proposedText(review, edits) || draft.review.base !== review.base) {
      this.end(draft.proposal, "closed", "The file has changed, so the proposal is shown again.");
      return false;
    }
    draft.respond = respond;
    draft.review.notes = review.notes;
    if (draft.hasWork || draft.isLeftOut) this.saver.schedule(draft);
    this.update();
    return true;
  }

  private admit(proposal: Proposal): void {
    if (proposal.hasEnded) return;
    proposal.state = "pending";
    this.isPaused = false;
    const wish = [...this.wanted].find((fits) => fits(proposal));
    if (wish) {
      this.wanted.delete(wish);
      this.focus(proposal).catch(reportError);
    }
    this.update();
  }

  /** The first proposal that fits goes ahead of the queue and takes the focus, unless this is disposed first. */
  expect(fits: (proposal: Proposal) => boolean): vscode.Disposable {
    this.wanted.add(fits);
    return new vscode.Disposable(() => this.wanted.delete(fits));
  }

  async decide(proposal: Proposal, { decision, allow, reject }: Decision): Promise<void> {
    if (!proposal.isPending) return;
    const kept = decision === "accepted" ? proposal.drafts.filter(({ isLeftOut }) => !isLeftOut) : [];
    const answers = new Map<Draft, ReviewAnswer>();
    for (const draft of proposal.drafts) {
      // The text is fixed here: a key pressed after the decision is not part of it.
      draft.answeredText = draft.text;
      answers.set(draft, { text: draft.work.text, decision: "rejected", reject });
      this.unsettled.set(draft.review.id, { hasWork: draft.hasWork });
    }
    for (const draft of kept) {
      answers.set(draft, { text: draft.work.text, decision: "accepted", allow: draft === kept[0] ? allow : undefined });
    }
    this.end(proposal, decision, `This proposal was ${decision}.`);
    try {
      await this.problems.prepare(kept);
      await this.openFiles.prepareWrite(kept);
    } finally {
      for (const [draft, answer] of answers) draft.answer(answer);
    }
  }

  /** The server has ended a file's review, or given it to another reviewer. */
  close({ id, message }: CloseReviewParams): void {
    const draft = this.proposals.findDraft(id);
    if (!draft) return;
    const { proposal } = draft;
    void this.saver.flush();
    draft.answer();
    if (proposal.hasEnded || proposal.drafts.some(({ respond }) => respond)) return;
    hint(message);
    this.end(proposal, "closed", message);
  }

  settle({ id, status, message, set }: DidSettleParams): void {
    const decided = this.unsettled.get(id);
    this.unsettled.delete(id);
    const hasWork = decided?.hasWork ?? this.proposals.findDraft(id)?.hasWork;
    if (["written", "unchanged", "rejected"].includes(status)) hint(set?.message ?? message);
    else if (hasWork) warnWithCommand(message, "Open My Draft", "writegate.openDraft", { id });
    else if (decided) void warn(set?.message ?? message);
  }

  /** Reviews outlive the server, so they stay on screen. */
  serverStopped(): void {
    for (const proposal of this.proposals.all) {
      for (const draft of proposal.drafts) {
        draft.respond = undefined;
        if ((draft.hasWork || draft.isLeftOut) && proposal.isPending) this.saver.schedule(draft);
      }
      if (proposal.state === "arriving") this.end(proposal, "closed", "The writegate server stopped.");
    }
    this.proposals.status = { pending: [], grants: [] };
    this.update();
  }

  /** A window that `wasAway` leaves to other reviewers what they have taken over meanwhile. */
  setStatus(status: WorkspaceStatus, wasAway = false): void {
    this.proposals.status = status;
    for (const proposal of this.proposals.pending.filter(({ isDetached }) => isDetached)) {
      const review = status.pending.find(({ id }) => id === proposal.id);
      if (!review) this.end(proposal, "closed", "This review ended while the writegate server was down.");
      else if (wasAway && review.held_by) this.end(proposal, "closed", `It was taken over by ${review.held_by}.`);
    }
    this.update();
  }

  /** Shows a proposal because the person asked for it. */
  async focus(proposal: Proposal, spot?: Spot): Promise<void> {
    this.isPaused = false;
    await tabSteps.run(() => this.stage.focus(proposal, spot));
    this.update();
  }

  async showOverview(): Promise<void> {
    await tabSteps.run(() => this.stage.showOverview());
    this.update();
  }

  private end(proposal: Proposal, state: Proposal["state"], ending: string): void {
    void this.saver.flush();
    proposal.state = state;
    proposal.ending = ending;
    this.stage.lastEnded = performance.now();
    this.update();
  }

  private update(): void {
    if (this.isUpdateQueued) return;
    this.isUpdateQueued = true;
    tabSteps.start(async () => {
      this.isUpdateQueued = false;
      this.takeClosedTabs();
      await this.advance();
      await this.stage.tidy();
      this.proposals.noteChange();
    });
  }

  private takeClosedTabs(): void {
    if (this.stage.takeClosedOverview()) this.isPaused = true;
    for (const proposal of this.stage.takeClosed()) {
      if (!proposal.isPending) continue;
      this.isPaused = true;
      // Only this window has what was typed since the server stopped, so the proposal stays in the list.
      if (proposal.isDetached) continue;
      this.end(proposal, "later", "This proposal was left for later.");
      for (const draft of proposal.drafts) draft.answer({ decision: "later" });
      hint(`Left for later: ${proposal.name}. It waits in the Proposals list.`);
    }
  }

  /** Clears away the proposals that have ended, and shows the next if there is room. */
  private async advance(): Promise<void> {
    const ended = this.proposals.all.filter((proposal) => proposal.hasEnded && !this.staysOnScreen(proposal));
    const next = this.isPaused || !this.stage.isEmpty ? undefined : this.proposals.pending[0];
    // A decided draft can stay in the overview for long, and what is typed there was meant for it.
    const cursors = ended.length > 0 && this.stage.overview.length === 0 ? noteCursors() : [];
    await this.stage.advance(ended, next);
    if (next) this.problems.wakeChecker(next.first);
    await carryOverLateTyping(ended, cursors);
    for (const proposal of ended) this.proposals.byKey.delete(proposal.key);
  }

  private staysOnScreen(proposal: Proposal): boolean {
    const { overview } = this.stage;
    if (overview.includes(proposal) && overview.some(({ isPending }) => isPending)) return true;
    // The person may be typing in it. The server keeps that text too.
    const isShown = overview.includes(proposal) ? this.stage.isOverviewVisible : this.stage.tabsOf(proposal).length > 0;
    const isShownAgain = this.proposals.find(proposal.id) !== undefined;
    const isTouched = proposal.drafts.some((draft) => draft.isTouched);
    return proposal.state === "closed" && isShown && !isShownAgain && isTouched;
  }
}
