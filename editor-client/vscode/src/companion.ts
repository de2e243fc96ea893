/**
 * The companion extension. It runs on the machine that has the window, so no connection slows its edits, and they fit
 * between two keys. The main extension makes its own edits with the same `editText`.
 */

import * as vscode from "vscode";

/** The companion's one command. */
export const EDIT_WHILE_TYPING = "writegate.companion.editWhileTyping";
const MAX_REMEMBERED = 1000;

/** Not `start` and `end`: in a command's arguments, VS Code takes that for a notebook's range, and drops the text. */
export interface Edit {
  offset: number;
  length: number;
  text: string;
}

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

export function rangeOf(document: vscode.TextDocument, { offset, length }: Edit): vscode.Range {
  return new vscode.Range(document.positionAt(offset), document.positionAt(offset + length));
}

/** Resolves to false if a key got in first. */
export function editText(editor: vscode.TextEditor, edits: Edit[]): Thenable<boolean> {
  return editor.edit((builder) => {
    for (const edit of edits) {
      const range = rangeOf(editor.document, edit);
      // Replacing nothing at the cursor would select the new text.
      if (range.isEmpty) builder.insert(range.start, edit.text);
      else builder.replace(range, edit.text);
    }
  });
}
