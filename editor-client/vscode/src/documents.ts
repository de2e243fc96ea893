/** Finds text documents, reads and changes them as the protocol's text, and waits for their events. */

import { diffLines } from "diff";
import * as vscode from "vscode";

const DIFF_TIMEOUT_MS = 500;

export function sameUri(a: vscode.Uri, b: vscode.Uri): boolean {
  return a.toString() === b.toString();
}

export function findDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => sameUri(document.uri, uri));
}

export function withNewlines(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

export function textOf(document: vscode.TextDocument): string {
  return withNewlines(document.getText());
}

/** Changes only the lines that differ, so the cursor stays. Returns false if a keystroke got there first. */
export async function changeText(document: vscode.TextDocument, text: string): Promise<boolean> {
  const edits = lineEdits(document, text);
  const editor = vscode.window.visibleTextEditors.find((visible) => visible.document === document);
  // An editor checks the version as it edits. A workspace edit checks earlier, and can undo a keystroke.
  if (editor) {
    return editor.edit((builder) => {
      for (const { range, newText } of edits) builder.replace(range, newText);
    });
  }
  const edit = new vscode.WorkspaceEdit();
  edit.set(document.uri, edits);
  return vscode.workspace.applyEdit(edit);
}

function lineEdits(document: vscode.TextDocument, text: string): vscode.TextEdit[] {
  const lines = (start: number, end: number): vscode.Range => new vscode.Range(start, 0, end, 0);
  const parts = diffLines(textOf(document), text, { timeout: DIFF_TIMEOUT_MS });
  if (!parts) return [vscode.TextEdit.replace(lines(0, document.lineCount), text)];
  let line = 0;
  return parts.flatMap(({ added, removed, count, value }) => {
    const start = line;
    if (!added) line += count;
    return added || removed ? [vscode.TextEdit.replace(lines(start, line), added ? value : "")] : [];
  });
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
