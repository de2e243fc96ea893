/** Finds text documents, reads and changes them as the protocol's text, and waits for their events. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { EDIT_WHILE_TYPING, editText, rangeOf, type Edit } from "./companion";
import { hunksBetween, sharedEnds } from "./lines";

const AFTER_NEWLINE = /(?<=\n)/;

export function sameUri(a: vscode.Uri, b: vscode.Uri): boolean {
  return a.toString() === b.toString();
}

export function findDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => sameUri(document.uri, uri));
}

export function withNewlines(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** `text` with the document's own line ends. */
export function withLineEnds({ eol }: vscode.TextDocument, text: string): string {
  return eol === vscode.EndOfLine.CRLF ? withNewlines(text).replaceAll("\n", "\r\n") : text;
}

export function textOf(document: vscode.TextDocument): string {
  return withNewlines(document.getText());
}

/** A file's name in this window. Workspace folders of one name, as in `client/app` and `server/app`, get their parent's. */
export function nameOf(uri: vscode.Uri): string {
  const name = vscode.workspace.asRelativePath(uri);
  const own = vscode.workspace.getWorkspaceFolder(uri);
  const hasNamesake = vscode.workspace.workspaceFolders?.some((other) => other !== own && other.name === own?.name);
  return own && hasNamesake ? `${own.uri.path.split("/").at(-2) ?? ""}/${name}` : name;
}

export function fileName(path: string): string {
  return path.replace(/^.*[\\/]/, "");
}

/** The folder, as none or one of a row's details, so that two `index.ts` differ. */
export function folderOf(path: string): string[] {
  const folder = path.slice(0, -fileName(path).length - 1);
  return folder ? [folder] : [];
}

export function virtualUri(scheme: string, path: string, query: string): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `/${path}`.replace(/[\\/]+/g, "/"), query });
}

/**
 * Changes only the text that differs, so the cursor stays. `text` was worked out from the document as it was at `from`.
 * Returns false if keys kept the change out.
 */
export async function changeText(
  document: vscode.TextDocument,
  text: string,
  from = { version: document.version, text: document.getText() },
): Promise<boolean> {
  const edits = minimalEdits(from.text, withLineEnds(document, text));
  if (edits.length === 0) return true;
  const isCurrent = document.version === from.version;
  const editor = vscode.window.visibleTextEditors.find((other) => other.document === document);
  if (!editor) {
    const change = new vscode.WorkspaceEdit();
    for (const edit of edits) change.replace(document.uri, rangeOf(document, edit), edit.text);
    return isCurrent && vscode.workspace.applyEdit(change);
  }
  // An editor checks the version as it edits. A workspace edit checks earlier, and can undo a keystroke.
  const byUs = isCurrent && editText(editor, edits);
  // Asked at once, to save a round trip. It does nothing if our edit got in, and the call fails if it is not installed.
  const byCompanion = vscode.commands.executeCommand(EDIT_WHILE_TYPING, document.uri, from.version, edits);
  const hasCompanionEdited = byCompanion.then(Boolean, () => false);
  return (await byUs) || hasCompanionEdited;
}

function minimalEdits(current: string, wanted: string): Edit[] {
  const [oldLines, newLines] = [current.split(AFTER_NEWLINE), wanted.split(AFTER_NEWLINE)];
  let [line, offset] = [0, 0];
  return hunksBetween(current, wanted).map(({ start, end, newStart, newEnd }) => {
    for (; line < start; line++) offset += oldLines[line]?.length ?? 0;
    const [oldText, newText] = [oldLines.slice(start, end).join(""), newLines.slice(newStart, newEnd).join("")];
    const { prefix, suffix } = sharedEnds(oldText, newText);
    const text = newText.slice(prefix, newText.length - suffix);
    return { offset: offset + prefix, length: oldText.length - prefix - suffix, text };
  });
}

/** Waits for a round trip to the window, by which every event that it has sent so far has arrived. */
export async function eventsDelivered(): Promise<void> {
  await vscode.commands.executeCommand("noop");
}

export function isByHand({ kind }: vscode.TextEditorSelectionChangeEvent): boolean {
  return kind === vscode.TextEditorSelectionChangeKind.Keyboard || kind === vscode.TextEditorSelectionChangeKind.Mouse;
}

/** Resolves to true at the first event that fits, or to false when the time is up. */
export function nextEvent<T>(event: vscode.Event<T>, fits: (value: T) => boolean, timeoutMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (happened: boolean): void => {
      clearTimeout(timer);
      listener.dispose();
      resolve(happened);
    };
    const timer = setTimeout(finish, timeoutMs, false);
    const listener = event((value) => {
      if (fits(value)) finish(true);
    });
  });
}

export function nextChange(document: vscode.TextDocument, timeoutMs: number): Promise<boolean> {
  return nextEvent(vscode.workspace.onDidChangeTextDocument, (change) => change.document === document, timeoutMs);
}

/** Resolves to true when `work` is done, or to false when the time is up. The work goes on after that. */
export function within(timeoutMs: number, work: Promise<unknown>): Promise<boolean> {
  return Promise.race([work.then(() => true), sleep(timeoutMs, false, { ref: false })]);
}
