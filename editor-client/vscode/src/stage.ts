/** Decides which proposals are on screen: one at a time, or all of them in the overview. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { DRAFT_SCHEME, type Draft } from "./draft";
import { markSaved } from "./draft-files";
import type { Proposal } from "./proposal";
import type { Proposals } from "./proposals";
import * as tabs from "./tabs";

/** As long as a double click: a press this soon after the next proposal appears was meant for the last one. */
const GLANCE_MS = 500;

/** A file of a proposal to go to. With a `line`, counted from 1, that file opens on its own. */
export interface Spot {
  draft: Draft;
  line?: number;
}

export class Stage {
  /** The proposals in the overview, which does not change once it is open. */
  overview: Proposal[] = [];
  /** The proposals that were given a tab. If it is gone, the person closed it. */
  private readonly opened = new Set<Proposal>();
  /** The set that is open as one diff. Only one is at a time. */
  private whole: Proposal | undefined;
  /** When a proposal last ended, by `performance.now()`. */
  lastEnded = -Infinity;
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

  isInMultiDiff(proposal: Proposal): boolean {
    return this.whole === proposal || this.overview.includes(proposal);
  }

  isOnShow(proposal: Proposal): boolean {
    if (this.isOverviewVisible && this.overview.includes(proposal)) return true;
    return this.tabsOf(proposal).some((tab) => tab.isActive);
  }

  get isEmpty(): boolean {
    return ![...this.opened, ...this.overview].some(({ isPending }) => isPending);
  }

  /** Starts a moment in which decisions are ignored, since what is under the pointer has just changed. */
  private noteSwap(): void {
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
    const isInActiveGroup = closing.some(({ isActive, group }) => isActive && group.isActive);
    const hasFocus = isInActiveGroup && ended.some(({ wasDecidedInEditor }) => wasDecidedInEditor);
    const follows = ended.length > 0 || performance.now() - this.lastEnded < GLANCE_MS;
    const clear = async (): Promise<void> => {
      if (closesOverview) await this.closeOverview();
      await this.close(ended);
    };
    if (follows) this.deafUntil = Infinity;
    try {
      // The focus may be in the tab or in a view. Closing first leaves it to VS Code, which knows.
      if (isInActiveGroup && !hasFocus) await clear();
      // Otherwise the focus leaves first. A key pressed in a tab as it closes would have VS Code ask whether to save it.
      if (next) {
        const viewColumn = hasFocus ? vscode.ViewColumn.Active : tabs.aside();
        await tabs.openDiff(next.first, { viewColumn, preserveFocus: !hasFocus });
        this.opened.add(next);
      } else if (hasFocus) {
        await vscode.commands.executeCommand("workbench.action.openPreviousRecentlyUsedEditor");
      }
      await clear();
    } finally {
      if (follows) this.noteSwap();
    }
  }

  /** Shows and focuses a proposal that the person asked for, instead of the one on show. */
  async focus(proposal: Proposal, spot?: Spot): Promise<void> {
    if (!proposal.isPending) return;
    const others = [...this.opened].filter((other) => other !== proposal && other.isPending);
    const { draft = proposal.first, line } = spot ?? {};
    const wasOnShow = this.isOnShow(proposal) && proposal.isSeenWhole;
    if (!proposal.isSet || line !== undefined || proposal.drafts.indexOf(draft) >= tabs.MAX_FILES_IN_DIFF) {
      const [tab] = [proposal, ...others].flatMap((shown) => this.tabsOf(shown));
      await tabs.openDiff(draft, { viewColumn: tab?.group.viewColumn ?? tabs.aside(), preserveFocus: false }, line);
      await this.closeFiles(proposal, draft);
      await this.close(others);
    } else {
      // A group that is left empty closes, which gives the set the most room.
      await this.close([...others, ...(this.whole && this.whole !== proposal ? [this.whole] : [])]);
      await this.closeFiles(proposal);
      this.whole = proposal;
      await tabs.openSet(proposal, draft.isRemoval ? undefined : spot?.draft);
    }
    this.opened.add(proposal);
    if (!wasOnShow) this.noteSwap();
  }

  /** Closes the tabs that show one file of a set. */
  private async closeFiles(proposal: Proposal, except?: Draft): Promise<void> {
    const closing = this.tabsOf(proposal).filter((tab) => {
      const draft = this.proposals.draftOf(tabs.reviewUriIn(tab));
      return draft !== undefined && draft !== except;
    });
    for (const uri of closing.flatMap(tabs.urisIn)) await markSaved(uri);
    await tabs.closeTabs(closing);
  }

  async showOverview(): Promise<void> {
    const { pending } = this.proposals;
    if (pending.length === 0) return;
    await this.closeOverview();
    await this.close([...this.opened].filter(({ isPending }) => isPending));
    await tabs.openOverview(pending);
    this.overview = pending;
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
    if (!tabs.allTabs().some(tabs.isSetTab)) this.whole = undefined;
    return closed;
  }

  /** Closes tabs that have no proposal, as after a reload, and those that show a draft as if it were the file. */
  async tidy(): Promise<void> {
    for (const tab of tabs.allTabs()) {
      if (!tabs.allTabs().includes(tab)) continue;
      const uri = tabs.reviewUriIn(tab);
      const isOrphan = (uri !== undefined || tabs.isSetTab(tab)) && !this.proposalIn(tab);
      const isStaleOverview = tabs.isOverviewTab(tab) && this.overview.length === 0;
      if ((isOrphan || isStaleOverview) && !tab.isDirty) await tabs.closeTabs([tab]);
      const draft = this.proposals.draftOf(uri);
      if (draft && uri?.scheme === DRAFT_SCHEME && tab.input instanceof vscode.TabInputText) {
        await this.replacePlainTab(tab, draft);
      }
    }
  }

  /** VS Code opens one for Open File, and by itself for unsaved text in a multi-file diff. */
  private async replacePlainTab({ isActive, group }: vscode.Tab, draft: Draft): Promise<void> {
    await markSaved(draft.uri);
    if (isActive) await tabs.openDiff(draft, { viewColumn: group.viewColumn, preserveFocus: !group.isActive });
    await tabs.closeTabs(tabs.tabsOf(draft.uri).filter(({ input }) => input instanceof vscode.TabInputText));
  }

  private proposalIn(tab: vscode.Tab): Proposal | undefined {
    return tabs.isSetTab(tab) ? this.whole : this.proposals.proposalOf(tabs.reviewUriIn(tab));
  }

  /** Takes proposals off the screen, which decides nothing. */
  private async close(proposals: Proposal[]): Promise<void> {
    for (const proposal of proposals) {
      for (const { uri } of proposal.drafts) await markSaved(uri);
      await tabs.closeTabs(this.tabsOf(proposal));
      this.opened.delete(proposal);
      if (this.whole === proposal) this.whole = undefined;
    }
  }
}
