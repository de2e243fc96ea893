/** Decides which proposals are on screen: one at a time, or all of them in the overview. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { sameUri } from "./documents";
import { DRAFT_SCHEME, type Draft } from "./draft";
import { markSaved } from "./draft-files";
import type { Proposal } from "./proposal";
import type { Proposals } from "./proposals";
import * as tabs from "./tabs";

/** As long as a double click: a press this soon after the next proposal appears was meant for the last one. */
const GLANCE_MS = 500;

export class Stage {
  /** The proposals in the overview, which does not change once it is open. */
  overview: Proposal[] = [];
  /** The proposals that were given a tab. If it is gone, the person closed it. */
  private readonly opened = new Set<Proposal>();
  private lastEnded = -Infinity;
  private deafUntil = 0;

  constructor(private readonly proposals: Proposals) {}

  tabsOf(proposal: Proposal): vscode.Tab[] {
    return tabs.allTabs().filter((tab) => this.proposalIn(tab) === proposal);
  }

  /** The pending proposal whose tab is on screen; the one in the active group, if there are several. */
  get visible(): Proposal | undefined {
    const { all, activeTabGroup } = vscode.window.tabGroups;
    for (const { activeTab } of [activeTabGroup, ...all]) {
      const proposal = activeTab && this.proposalIn(activeTab);
      if (proposal?.isPending) return proposal;
    }
    return undefined;
  }

  /** The proposal in the active tab, even if it has ended. In the overview, the one that has the cursor. */
  get active(): Proposal | undefined {
    const tab = tabs.activeTab();
    if (tab && tabs.isOverviewTab(tab)) return this.proposals.proposalOf(vscode.window.activeTextEditor?.document.uri);
    return tab && this.proposalIn(tab);
  }

  get isOverviewVisible(): boolean {
    return tabs.allTabs().some((tab) => tab.isActive && tabs.isOverviewTab(tab));
  }

  /** Whether the person can see the whole of a proposal, and so decide it. A set's cover is not enough. */
  isOnShow(proposal: Proposal): boolean {
    if (this.isOverviewVisible && this.overview.includes(proposal)) return true;
    return this.tabsOf(proposal).some((tab) => tab.isActive && (!proposal.isSet || tabs.isSetTab(tab)));
  }

  get isEmpty(): boolean {
    return ![...this.opened, ...this.overview].some(({ isPending }) => isPending);
  }

  noteEnding(): void {
    this.lastEnded = performance.now();
  }

  /** Starts a moment in which decisions are ignored, since what is under the pointer has just changed. */
  noteSwap(): void {
    this.deafUntil = performance.now() + GLANCE_MS;
  }

  /** Whether a decision made now is the echo of the last one. A key that is held down stays an echo. */
  isEcho(): boolean {
    if (performance.now() >= this.deafUntil) return false;
    this.deafUntil = Math.max(this.deafUntil, performance.now() + GLANCE_MS);
    return true;
  }

  /** Resolves once a decision is no longer taken for an echo. */
  async awaitGlance(): Promise<void> {
    while (performance.now() < this.deafUntil) await sleep(Math.min(GLANCE_MS, this.deafUntil - performance.now()));
  }

  /** Clears away `ended`, and shows `next`, which the person did not ask for. It gets the focus only from `ended`. */
  async advance(ended: Proposal[], next: Proposal | undefined): Promise<void> {
    const closesOverview = this.overview.every((proposal) => ended.includes(proposal));
    const closing = ended.flatMap((proposal) => this.tabsOf(proposal));
    if (closesOverview) closing.push(...tabs.allTabs().filter(tabs.isOverviewTab));
    const group = closing.find(({ isActive }) => isActive)?.group;
    const takesFocus = group?.isActive === true && ended.some(({ wasDecidedInItsTab }) => wasDecidedInItsTab);
    const follows = ended.length > 0 || performance.now() - this.lastEnded < GLANCE_MS;
    if (follows) this.deafUntil = Infinity;
    try {
      // The focus leaves first. A key pressed in a tab as it closes would have VS Code ask whether to save it.
      if (next) {
        const place = group ? { column: group.viewColumn, takesFocus } : tabs.aside();
        await (next.isSet ? tabs.openCover(next, place) : tabs.openDiff(next.first, place));
        this.opened.add(next);
      } else if (takesFocus) {
        await vscode.commands.executeCommand("workbench.action.openPreviousRecentlyUsedEditor");
      }
      if (closesOverview) await this.closeOverview();
      await this.close(ended);
    } finally {
      if (follows) this.noteSwap();
    }
  }

  /** Shows and focuses a proposal that the person asked for, instead of the one on show. */
  async focus(proposal: Proposal, draft?: Draft, line?: number): Promise<void> {
    const others = [...this.opened].filter((other) => other !== proposal && other.isPending);
    const [tab] = [proposal, ...others].flatMap((shown) => this.tabsOf(shown));
    const file = proposal.isSet ? draft : proposal.first;
    const isInSetDiff = proposal.isSet && (!draft || proposal.drafts.indexOf(draft) < tabs.MAX_FILES_IN_DIFF);
    if (file && (!isInSetDiff || line !== undefined)) {
      const wasOnShow = this.isOnShow(proposal);
      await tabs.openDiff(file, { column: tab?.group.viewColumn ?? vscode.ViewColumn.Active, takesFocus: true, line });
      await this.close(others);
      // In the status bar, Accept appears just where the person has clicked the count.
      if (!wasOnShow) this.noteSwap();
    } else {
      // A group that is left empty closes, which gives the set the most room.
      await this.close(others);
      await tabs.closeTabs(tabs.tabsOf(proposal.coverUri));
      await tabs.openSet(proposal, draft?.isRemoval ? undefined : draft);
      this.noteSwap();
    }
    this.opened.add(proposal);
  }

  async showOverview(proposals: Proposal[]): Promise<void> {
    await this.closeOverview();
    await this.close([...this.opened].filter(({ isPending }) => isPending));
    await tabs.openOverview(proposals);
    this.overview = proposals;
    this.noteSwap();
  }

  private async closeOverview(): Promise<void> {
    for (const { uri } of this.overview.flatMap(({ drafts }) => drafts)) await markSaved(uri);
    this.overview = [];
    await tabs.closeTabs(tabs.allTabs().filter(tabs.isOverviewTab));
  }

  /** Whether the person has closed the overview since the last call. */
  takeClosedOverview(): boolean {
    if (this.overview.length === 0 || tabs.allTabs().some(tabs.isOverviewTab)) return false;
    this.overview = [];
    return true;
  }

  /** The proposals whose last tab the person has closed since the last call. A moved tab reopens before it closes. */
  takeClosed(): Proposal[] {
    const closed = [...this.opened].filter((proposal) => this.tabsOf(proposal).length === 0);
    for (const proposal of closed) this.opened.delete(proposal);
    return closed;
  }

  /** Closes tabs that have no proposal, as after a reload, and those that show a draft as if it were the file. */
  async tidy(): Promise<void> {
    for (const tab of tabs.allTabs()) {
      if (!tabs.allTabs().includes(tab)) continue;
      const uri = tabs.reviewUriIn(tab);
      const isOrphan = (uri !== undefined || tabs.isSetTab(tab)) && !this.proposalIn(tab);
      if (isOrphan && !tab.isDirty) await tabs.closeTabs([tab]);
      const draft = this.proposals.draftOf(uri);
      if (draft && uri?.scheme === DRAFT_SCHEME && tab.input instanceof vscode.TabInputText) {
        await this.replacePlainTab(tab, draft);
      }
    }
  }

  /** VS Code opens one for Open File, and by itself for unsaved text in a multi-file diff. */
  private async replacePlainTab({ isActive, group }: vscode.Tab, draft: Draft): Promise<void> {
    await markSaved(draft.uri);
    if (isActive) await tabs.openDiff(draft, { column: group.viewColumn, takesFocus: group.isActive });
    const isPlain = ({ input }: vscode.Tab): boolean =>
      input instanceof vscode.TabInputText && sameUri(input.uri, draft.uri);
    await tabs.closeTabs(tabs.allTabs().filter(isPlain));
  }

  private proposalIn(tab: vscode.Tab): Proposal | undefined {
    if (!tabs.isSetTab(tab)) return this.proposals.proposalOf(tabs.reviewUriIn(tab));
    return [...this.opened].find((proposal) => tabs.isSetTab(tab, proposal));
  }

  /** Takes proposals off the screen, which decides nothing. */
  private async close(proposals: Proposal[]): Promise<void> {
    for (const proposal of proposals) {
      for (const { uri } of proposal.drafts) await markSaved(uri);
      await tabs.closeTabs(this.tabsOf(proposal));
      this.opened.delete(proposal);
    }
  }
}
