/** Finds, opens and closes the tabs that show proposals. */

import * as vscode from "vscode";
import { sameUri, virtualUri } from "./documents";
import type { Draft } from "./draft";
import type { Proposal } from "./proposal";
import { REVIEW_SCHEMES } from "./proposals";
import { Steps } from "./steps";

const OVERVIEW_SCHEME = "writegate-all";
const OVERVIEW_TITLE = "All writegate proposals";
const SET_TITLE = "Proposal from ";

/** A multi-file diff loads all of its files at once. Those beyond this many open one by one, from the list. */
export const MAX_FILES_IN_DIFF = 500;

/** Each change to tabs and focus for a proposal goes through this, so that two never overlap. */
export const tabSteps = new Steps();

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

export function isSetTab(tab: vscode.Tab): boolean {
  return isMultiDiff(tab) && tab.label.startsWith(SET_TITLE);
}

/** Commands that start with `_` are VS Code's own, and a fork may lack them. */
let privateCommands: Thenable<string[]> | undefined;

async function hasCommand(name: string): Promise<boolean> {
  privateCommands ??= vscode.commands.getCommands();
  return (await privateCommands).includes(name);
}

export function isActiveTextTab(uri: vscode.Uri): boolean {
  const input = activeTab()?.input;
  return input instanceof vscode.TabInputText && sameUri(input.uri, uri);
}

/** Saves a file that is in the active tab, with no formatting. The person can't click on another within one batch. */
export async function saveActiveTab(uri: vscode.Uri): Promise<void> {
  // This is the command behind `vscode.open`, which itself does not wait for the editor when batched.
  const options = [vscode.ViewColumn.Active, { override: "default", preserveFocus: true }];
  const open = (await hasCommand("_workbench.open")) ? [{ command: "_workbench.open", args: [uri, options] }] : [];
  const commands = [...open, "workbench.action.files.saveWithoutFormatting"];
  if (isActiveTextTab(uri)) await vscode.commands.executeCommand("runCommands", { commands });
}

/**
 * Where something can open without covering the editor that the person may be typing in. A column's number won't do:
 * it makes that group the active one even if the focus stays elsewhere, and then Ctrl+S would save the draft.
 */
export function aside(): vscode.ViewColumn {
  const isEmpty = vscode.window.tabGroups.activeTabGroup.tabs.length === 0;
  return isEmpty ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
}

/** `line` counts from 1. */
export async function openDiff(draft: Draft, place: vscode.TextDocumentShowOptions, line?: number): Promise<void> {
  const selection = line === undefined ? undefined : new vscode.Range(line - 1, 0, line - 1, 0);
  // A preview tab would be replaced by the next file opened.
  const options = { ...place, preview: false, selection };
  await vscode.commands.executeCommand("vscode.diff", draft.baseUri, draft.uri, draft.proposal.titleOf(draft), options);
  draft.proposal.seen.add(draft);
  placeHunkArrows(draft);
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

/** VS Code marks a file as added or deleted if it lacks a side, and as renamed if the sides' paths differ. */
export interface Sides {
  originalUri?: vscode.Uri;
  modifiedUri?: vscode.Uri;
}

/** A multi-file diff always opens in the active group and takes the focus, so it is only opened on request. */
export async function openChanges(
  uri: vscode.Uri,
  title: string,
  resources: Sides[],
  reveal?: vscode.Uri,
): Promise<void> {
  // This is what Git's extension calls. Unlike `vscode.changes`, it gives the tab a URI for our buttons.
  if (await hasCommand("_workbench.openMultiDiffEditor")) {
    const options = { multiDiffSourceUri: uri, title, resources, reveal: reveal && { modifiedUri: reveal } };
    await vscode.commands.executeCommand("_workbench.openMultiDiffEditor", options);
  } else {
    const changes = resources.map(({ originalUri, modifiedUri }) => [
      modifiedUri ?? originalUri,
      originalUri,
      modifiedUri,
    ]);
    await vscode.commands.executeCommand("vscode.changes", title, changes);
  }
  await vscode.commands.executeCommand("workbench.action.keepEditor");
}

async function openMultiDiff(uri: vscode.Uri, title: string, proposals: Proposal[], reveal?: Draft): Promise<void> {
  const drafts = proposals.flatMap((proposal) => proposal.drafts.slice(0, MAX_FILES_IN_DIFF));
  const resources = drafts.map((draft) => ({
    originalUri: draft.review.operation === "created" ? undefined : draft.baseUri,
    modifiedUri: draft.isRemoval ? undefined : draft.uri,
  }));
  await openChanges(uri, title, resources, reveal?.uri);
  for (const proposal of proposals) for (const draft of proposal.drafts) proposal.seen.add(draft);
}

export async function openSet(proposal: Proposal, reveal?: Draft): Promise<void> {
  // VS Code ends the title with the number of files in the diff.
  const share = proposal.drafts.length > MAX_FILES_IN_DIFF ? `, the start of ${proposal.name}` : "";
  await openMultiDiff(proposal.setUri, SET_TITLE + proposal.first.review.caller + share, [proposal], reveal);
}

export async function openOverview(proposals: Proposal[]): Promise<void> {
  const uri = virtualUri(OVERVIEW_SCHEME, "all", proposals.map(({ key }) => key).join());
  await openMultiDiff(uri, OVERVIEW_TITLE, proposals);
}

/** Leaves the focus where it is. If it is in a tab that closes, it goes to the editor that takes that tab's place. */
export async function closeTabs(tabs: vscode.Tab[]): Promise<void> {
  if (tabs.length === 0) return;
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const isEmptied = (group: vscode.TabGroup): boolean => group.tabs.every((tab) => tabs.includes(tab));
  // Removing a group can rebuild split editors. Told to preserve the focus, VS Code would not give it back to them.
  const movesFocus = isEmptied(activeTabGroup) || (all.length > 2 && tabs.every(({ group }) => isEmptied(group)));
  const mayDropFocus = !movesFocus && tabs.some(({ isActive, group }) => isActive && group.isActive);
  await vscode.window.tabGroups.close(tabs, !movesFocus);
  if (!mayDropFocus) return;
  // Setting the layout focuses the active editor, unless a view such as the terminal has the focus.
  const layout: unknown = await vscode.commands.executeCommand("vscode.getEditorLayout");
  await vscode.commands.executeCommand("vscode.setEditorLayout", layout);
}
