/** The edits that the extension and its companion make in a buffer. */

import * as vscode from "vscode";

/** The companion's one command. */
export const EDIT_WHILE_TYPING = "writegate.companion.editWhileTyping";

/** Not `start` and `end`: in a command's arguments, VS Code takes that for a notebook's range, and drops the text. */
export interface Edit {
  offset: number;
  length: number;
  text: string;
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
