/** Finds, opens and closes the tabs that show proposals. */

import * as vscode from "vscode";
import { findDocument, sameUri } from "./documents";
import { DRAFT_SCHEME, type Review } from "./review";

const OVERVIEW_TITLE = "All writegate proposals";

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

export function draftIn(tab: vscode.Tab): vscode.Uri | undefined {
  return urisIn(tab).find((uri) => uri.scheme === DRAFT_SCHEME);
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return allTabs().filter((tab) => urisIn(tab).some((shown) => sameUri(shown, uri)));
}

export function diffTabOf(review: Review): vscode.Tab | undefined {
  return tabsOf(review.draftUri).find((tab) => tab.input instanceof vscode.TabInputTextDiff);
}

/** The stable API does not describe a multi-file diff's tab, so it is known by its title. */
export function isOverview(tab: vscode.Tab | undefined): boolean {
  return tab !== undefined && urisIn(tab).length === 0 && tab.label.startsWith(OVERVIEW_TITLE);
}

/** Where something can open without covering the editor that the person may be typing in. */
export function aside(): vscode.TextDocumentShowOptions {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const free = activeTabGroup.tabs.length === 0 ? activeTabGroup : all.findLast((group) => !group.isActive);
  return { viewColumn: free?.viewColumn ?? vscode.ViewColumn.Beside, preserveFocus: true, preview: false };
}

export async function openDiff(review: Review, options: vscode.TextDocumentShowOptions): Promise<void> {
  // A preview tab would be replaced by the next file opened, and so reject the proposal.
  const pinned = { ...options, preview: false };
  await vscode.commands.executeCommand("vscode.diff", review.baseUri, review.draftUri, review.title, pinned);
  placeHunkArrows(review);
}

/**
 * VS Code reuses the diff editor, whose revert arrows keep the last diff's scroll offset, and so stay out of sight,
 * until it scrolls or its layout changes. A diff that starts on its first screen does neither by itself.
 */
function placeHunkArrows({ draftUri, proposal }: Review): void {
  const editor = vscode.window.visibleTextEditors.find(({ document }) => sameUri(document.uri, draftUri));
  if (!editor?.visibleRanges.some(({ end }) => end.line + 1 >= proposal.first_line)) return;
  const { lineNumbers } = editor.options;
  const { On, Off } = vscode.TextEditorLineNumbersStyle;
  editor.options = { lineNumbers: lineNumbers === Off ? On : Off };
  editor.options = { lineNumbers };
}

export async function openOverview(reviews: Review[]): Promise<void> {
  const files = reviews.map((review) => [review.draftUri, review.baseUri, review.draftUri]);
  await vscode.commands.executeCommand("vscode.changes", OVERVIEW_TITLE, files);
}

export async function closeTabs(tabs: vscode.Tab[], preserveFocus = true): Promise<void> {
  if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, preserveFocus);
}

/** Drops a draft's unsaved state, so that closing its tab asks nothing. */
export async function dropUnsaved(draft: vscode.Uri): Promise<void> {
  if (!findDocument(draft)?.isDirty) return;
  // Deleting is the only way to do this by URI: the revert command acts on whichever editor is active.
  const edit = new vscode.WorkspaceEdit();
  edit.deleteFile(draft);
  await vscode.workspace.applyEdit(edit);
}
