/** Saves keys that were pressed after a decision, and landed in the draft because its tab had yet to close. */

import * as vscode from "vscode";
import { eventsDelivered, textOf } from "./documents";
import { followLine, hunksBetween, sharedEnds } from "./lines";
import { warn } from "./messages";
import type { Proposal } from "./proposal";
import { REVIEW_SCHEMES } from "./proposals";

/** Made before the tabs close, so that it knows where the cursors were when the focus came back to them. */
export class LateTyping {
  private readonly cursors = new Map<vscode.TextEditor, { position: vscode.Position; text: string }>();

  constructor(
    private readonly ended: Proposal[],
    overview: Proposal[],
  ) {
    // A decided draft can stay in the overview for long, and what is typed there was meant for it.
    if (overview.length > 0 || ended.length === 0) return;
    for (const editor of vscode.window.visibleTextEditors) {
      if (REVIEW_SCHEMES.includes(editor.document.uri.scheme)) continue;
      this.cursors.set(editor, { position: editor.selection.start, text: textOf(editor.document) });
    }
  }

  async carryOver(): Promise<void> {
    const decided = this.ended.filter(({ state }) => state === "accepted" || state === "rejected");
    if (decided.length === 0) return;
    await eventsDelivered();
    for (const { name, text, answeredText } of decided.flatMap(({ drafts }) => drafts)) {
      if (answeredText === undefined || text === answeredText) continue;
      const { prefix, suffix } = sharedEnds(answeredText, text);
      const typed = text.slice(prefix, text.length - suffix);
      const isInsertion = prefix + suffix === answeredText.length;
      if (typed === "" || (isInsertion && (await this.insertAtCursor(typed)))) continue;
      void warn(`This was typed in the draft of ${name} after the decision, and is not in the file: ${typed}`);
    }
  }

  /** Puts the text ahead of the keys that followed it into the editor that has the focus now. */
  private async insertAtCursor(text: string): Promise<boolean> {
    const editor = vscode.window.activeTextEditor;
    const cursor = editor && this.cursors.get(editor);
    if (!editor || !cursor) return false;
    for (;;) {
      const { version } = editor.document;
      // The write that was accepted may have moved the line.
      const line = followLine(hunksBetween(cursor.text, textOf(editor.document)), cursor.position.line);
      if (await editor.edit((builder) => builder.insert(cursor.position.with(line), text))) return true;
      await eventsDelivered();
      if (editor.document.version === version) return false;
    }
  }
}
