/** Finds, opens and closes the tabs that show proposals. */

import * as vscode from "vscode";
import { sameUri, virtualUri } from "./documents";
import type { Draft } from "./draft";
import { type Proposal, titleOf } from "./proposal";
import { REVIEW_SCHEMES, SET_SCHEME } from "./proposals";

const OVERVIEW_SCHEME = "writegate-all";
const OVERVIEW_TITLE = "All writegate proposals";
const SET_TITLE = /^Proposal \S+ from /;

/** `EditorActivation.PRESERVE` in VS Code's source. */
const KEEP_ACTIVE_GROUP = 3;

/** A multi-file diff loads all of its files at once. Those beyond this many open one by one, from the list. */
export const MAX_FILES_IN_DIFF = 500;

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

export function activeTab(): vscode.Tab | undefined {
  return vscode.window.tabGroups.activeTabGroup.activeTab;
}

export function urisIn({ input }: vscode.Tab): vscode.Uri[] {
  if (input instanceof vscode.TabInputTextDiff) return [input.modified, input.original];
  return input instanceof vscode.TabInputText ? [input.uri] : [];
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return allTabs().filter((tab) => urisIn(tab).some((shown) => sameUri(shown, uri)));
}

export function reviewUriIn(tab: vscode.Tab): vscode.Uri | undefined {
  return urisIn(tab).find(({ scheme }) => REVIEW_SCHEMES.includes(scheme));
}

/** The stable API does not describe a multi-file diff's tab, so it is known by its title. */
function isMultiDiff({ input }: vscode.Tab): boolean {
  return typeof input === "object" && input !== null && "textDiffs" in input;
}

export function isOverviewTab(tab: vscode.Tab): boolean {
  return isMultiDiff(tab) && tab.label.startsWith(OVERVIEW_TITLE);
}

export function isSetTab(tab: vscode.Tab, proposal?: Proposal): boolean {
  if (!isMultiDiff(tab)) return false;
  return proposal ? tab.label.startsWith(setTitle(proposal)) : SET_TITLE.test(tab.label);
}

function setTitle({ id }: Proposal): string {
  return `Proposal ${id} from `;
}

export function isActiveTextTab(uri: vscode.Uri): boolean {
  const input = activeTab()?.input;
  return input instanceof vscode.TabInputText && sameUri(input.uri, uri);
}

/** Runs a command that acts on the active editor. The person can't click on another file within one batch. */
export async function runInActiveTab(uri: vscode.Uri, command: string): Promise<void> {
  // This is the command behind `vscode.open`, which itself does not wait for the editor when batched.
  const options = [vscode.ViewColumn.Active, { override: "default", preserveFocus: true }];
  const commands = [{ command: "_workbench.open", args: [uri, options] }, command];
  await vscode.commands.executeCommand("runCommands", { commands });
}

export interface Place {
  column: vscode.ViewColumn;
  takesFocus: boolean;
  /** Counted from 1. */
  line?: number;
}

/** Where something can open without covering the editor that the person may be typing in. */
export function aside(): Place {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const free = activeTabGroup.tabs.length === 0 ? activeTabGroup : all.findLast((group) => !group.isActive);
  return { column: free?.viewColumn ?? vscode.ViewColumn.Beside, takesFocus: false };
}

/**
 * The options of the commands behind `vscode.diff` and `vscode.open`. Those two make an existing group the active
 * one even if the focus stays elsewhere, and then `aside` would take the person's own group for a free one.
 */
function optionsFor({ column, takesFocus, line }: Place): unknown {
  const options = {
    // A preview tab would be replaced by the next file opened.
    pinned: true,
    preserveFocus: !takesFocus,
    activation: takesFocus ? undefined : KEEP_ACTIVE_GROUP,
    selection: line === undefined ? undefined : { startLineNumber: line, startColumn: 1 },
  };
  return [column > vscode.ViewColumn.Active ? column - 1 : column, options];
}

export async function openDiff(draft: Draft, place: Place): Promise<void> {
  await vscode.commands.executeCommand("_workbench.diff", draft.baseUri, draft.uri, titleOf(draft), optionsFor(place));
  placeHunkArrows(draft);
}

export async function openCover(proposal: Proposal, place: Place): Promise<void> {
  await vscode.commands.executeCommand("_workbench.open", proposal.coverUri, optionsFor(place), proposal.title);
}

/**
 * VS Code reuses the diff editor, whose revert arrows keep the last diff's scroll offset, and so stay out of sight,
 * until it scrolls or its layout changes. A diff that starts on its first screen does neither by itself.
 */
function placeHunkArrows({ uri, review }: Draft): void {
  const editor = vscode.window.visibleTextEditors.find(({ document }) => sameUri(document.uri, uri));
  if (!editor?.visibleRanges.some(({ end }) => end.line + 1 >= review.first_line)) return;
  const { lineNumbers } = editor.options;
  const { On, Off } = vscode.TextEditorLineNumbersStyle;
  editor.options = { lineNumbers: lineNumbers === Off ? On : Off };
  editor.options = { lineNumbers };
}

interface Sides {
  originalUri?: vscode.Uri;
  modifiedUri?: vscode.Uri;
}

/** VS Code marks a file as added or deleted if it lacks a side, and as renamed if the sides' paths differ. */
function sidesOf(proposal: Proposal): Sides[] {
  const files: Sides[] = proposal.isSet ? [{ modifiedUri: proposal.summaryUri }] : [];
  for (const draft of proposal.drafts.slice(0, MAX_FILES_IN_DIFF)) {
    files.push({
      originalUri: draft.review.operation === "created" ? undefined : draft.baseUri,
      modifiedUri: draft.isRemoval ? undefined : draft.uri,
    });
  }
  return files;
}

/** This is what Git's extension calls. Unlike `vscode.changes`, it gives the tab a URI, and can scroll to a file. */
async function openMultiDiff(uri: vscode.Uri, title: string, resources: Sides[], reveal?: Draft): Promise<void> {
  await vscode.commands.executeCommand("_workbench.openMultiDiffEditor", {
    multiDiffSourceUri: uri,
    title,
    resources,
    reveal: reveal && { modifiedUri: reveal.uri },
  });
  await vscode.commands.executeCommand("workbench.action.keepEditor");
}

/** A multi-file diff always opens in the active group and takes the focus, so it is only opened on request. */
export async function openSet(proposal: Proposal, reveal?: Draft): Promise<void> {
  const uri = virtualUri(SET_SCHEME, proposal.id, proposal.key);
  // VS Code ends the title with a count of files, which includes the summary.
  const title = `${setTitle(proposal)}${proposal.first.review.caller}, with summary`;
  await openMultiDiff(uri, title, sidesOf(proposal), reveal);
}

export async function openOverview(proposals: Proposal[]): Promise<void> {
  const uri = virtualUri(OVERVIEW_SCHEME, "all", proposals.map(({ key }) => key).join());
  await openMultiDiff(uri, OVERVIEW_TITLE, proposals.flatMap(sidesOf));
}

/** Leaves the focus where it is. If it is in a group that this leaves empty, VS Code hands it to the next group. */
export async function closeTabs(tabs: vscode.Tab[]): Promise<void> {
  if (tabs.length === 0) return;
  const emptiesActiveGroup = vscode.window.tabGroups.activeTabGroup.tabs.every((tab) => tabs.includes(tab));
  await vscode.window.tabGroups.close(tabs, !emptiesActiveGroup);
}
