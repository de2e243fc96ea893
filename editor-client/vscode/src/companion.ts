/**
 * The companion extension. It runs on the machine that has the window, so no connection slows its edits, and they fit
 * between two keys.
 */

import * as vscode from "vscode";
import { EDIT_WHILE_TYPING, editText, type Edit } from "./edits";

const MAX_REMEMBERED = 1000;

/** A document's last changes, by the version that each started from. */
const recent = new WeakMap<vscode.TextDocument, Map<number, readonly vscode.TextDocumentContentChangeEvent[]>>();

export function activate({ subscriptions }: vscode.ExtensionContext): void {
  subscriptions.push(
    vscode.workspace.onDidChangeTextDocument(remember),
    vscode.commands.registerCommand(EDIT_WHILE_TYPING, editWhileTyping),
  );
}

function remember({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
  // A reload may bring the very change that the edits would make. It looks like a first key, until no unsaved mark follows.
  if (!document.isDirty) recent.delete(document);
  if (contentChanges.length === 0) return;
  const changes = recent.get(document) ?? new Map<number, typeof contentChanges>();
  recent.set(document, changes.set(document.version - 1, contentChanges));
  changes.delete(document.version - 1 - MAX_REMEMBERED);
}

/** Moves edits past all that was typed since `version`, and makes them. Returns false if a key touched one of them. */
async function editWhileTyping(uri: vscode.Uri, version: number, edits: Edit[]): Promise<boolean> {
  const editor = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri.toString());
  while (editor?.document.isDirty && version < editor.document.version) {
    const changes = recent.get(editor.document)?.get(version++);
    if (!changes) return false;
    for (const { rangeOffset, rangeLength, text } of changes) {
      for (const edit of edits) {
        if (edit.offset > rangeOffset + rangeLength) edit.offset += text.length - rangeLength;
        else if (edit.offset + edit.length >= rangeOffset) return false;
      }
    }
    if (version === editor.document.version && (await editText(editor, edits))) return true;
  }
  return false;
}
