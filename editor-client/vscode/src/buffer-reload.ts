/** Brings an open buffer up to date after the server has written its file, keeping what was typed meanwhile. */

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { changeText, nextEvent, textOf } from "./documents";
import { reportError, warn } from "./messages";
import { type BufferChange, merge } from "./protocol";
import { rescue } from "./rescue";
import type { Steps } from "./steps";
import { tabsOf } from "./tabs";

const WATCHER_TIMEOUT_MS = 1000;
/** A reload moves the cursor for an instant, so it waits as long as it can: auto-save comes after a second. */
const TYPING_PAUSE_MS = 800;

export class BufferReload {
  constructor(
    private readonly client: LanguageClient,
    private readonly steps: Steps,
    private readonly document: vscode.TextDocument,
  ) {}

  async run({ before, after }: BufferChange): Promise<void> {
    const { document } = this;
    // VS Code reloads a clean buffer by itself, unless a keystroke gets there first.
    if (!document.isDirty && textOf(document) !== after) {
      const isOver = (): boolean => document.isDirty || textOf(document) === after;
      await nextEvent(vscode.workspace.onDidChangeTextDocument, isOver, WATCHER_TIMEOUT_MS);
    }
    if (!document.isDirty) return;

    const text = textOf(document);
    if (text === before || text === after) {
      await this.reload(text, after);
    } else if (await this.mergeIn(before, after)) {
      // Until it has reloaded, VS Code refuses to save over the newer file. The agent need not wait for that.
      this.pauseInTyping()
        .then(() => this.reload(after, after))
        .catch(reportError);
    } else {
      void warn(
        `${this.name} was written while you typed in the same lines. Your text is untouched, and differs from the file.`,
      );
    }
  }

  private get name(): string {
    return vscode.workspace.asRelativePath(this.document.uri);
  }

  private async pauseInTyping(): Promise<void> {
    const isTyped = ({ document }: vscode.TextDocumentChangeEvent): boolean => document === this.document;
    while (await nextEvent(vscode.workspace.onDidChangeTextDocument, isTyped, TYPING_PAUSE_MS));
  }

  /** Reloads the file's text, `after`, and puts back whatever the buffer held beyond `known`. */
  private async reload(known: string, after: string): Promise<void> {
    const { document } = this;
    const editor = vscode.window.visibleTextEditors.find((visible) => visible.document === document);
    const selections = editor?.selections;
    const displaced = await this.steps.run(async () => (document.isDirty ? revert(document, after) : known));
    if (displaced === undefined) return this.run({ before: known, after });
    if (displaced === known) return;
    if (!(await this.mergeIn(known, displaced))) {
      const reason = `${this.name} was written while you typed in the same lines.`;
      await this.steps.run(() => rescue(displaced, document.languageId, reason));
    } else if (editor && selections && textOf(document) === displaced) {
      editor.selections = selections;
    }
  }

  /** Makes the change from `base` to `theirs` in the buffer. Returns false if it overlaps the buffer's own. */
  private async mergeIn(base: string, theirs: string): Promise<boolean> {
    const { document } = this;
    while (!document.isClosed) {
      const { version } = document;
      const merged = await this.client.sendRequest(merge, { base, ours: textOf(document), theirs });
      if (!merged) return false;
      if (document.version !== version) continue;
      if (await changeText(document, merged.text)) return true;
      if (document.version === version) return false;
    }
    return false;
  }
}

/** Reverts a document, and returns the text that this replaced. A keystroke can abort it, which gives `undefined`. */
async function revert(document: vscode.TextDocument, after: string): Promise<string | undefined> {
  const texts = [textOf(document)];
  const listener = vscode.workspace.onDidChangeTextDocument((change) => {
    if (change.document === document && change.contentChanges.length > 0) texts.push(textOf(document));
  });
  try {
    await revertAsActiveEditor(document);
  } finally {
    listener.dispose();
  }
  // A clean buffer that never held `after` has loaded a still newer file.
  const reloaded = document.isDirty ? texts.lastIndexOf(after) : texts.length - 1;
  if (document.isDirty && texts.length === 1) {
    throw new Error(`${document.fileName} was written, but its editor did not reload. Use File > Revert File on it.`);
  }
  return reloaded < 0 ? undefined : texts[Math.max(0, reloaded - 1)];
}

/** Revert acts on the active editor, whatever it is given, so the file is that for a moment. */
async function revertAsActiveEditor(document: vscode.TextDocument): Promise<void> {
  const { uri } = document;
  const ownTab = (): vscode.Tab | undefined =>
    tabsOf(uri).find(({ group, input }) => group.isActive && input instanceof vscode.TabInputText);
  const tab = ownTab();
  const wasActive = tab?.isActive;
  if (!wasActive) await vscode.window.showTextDocument(document, { preview: false });
  if (!ownTab()?.isActive) return;
  // The person can click on another file while a command is on its way. Within one batch, they can't.
  // This is the command behind `vscode.open`, which itself does not wait for the editor when batched.
  const commands: unknown[] = [
    { command: "_workbench.open", args: [uri, [vscode.ViewColumn.Active, { override: "default" }]] },
  ];
  commands.push(tab ? "workbench.action.files.revert" : "workbench.action.revertAndCloseActiveEditor");
  if (tab && !wasActive) commands.push("workbench.action.openPreviousRecentlyUsedEditorInGroup");
  await vscode.commands.executeCommand("runCommands", { commands });
}
