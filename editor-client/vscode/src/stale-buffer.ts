/** Brings one open buffer up to date after the server has written its file, and keeps the cursor and every key. */

import * as fs from "node:fs/promises";
import * as vscode from "vscode";
import {
  changeText,
  eventsDelivered,
  isByHand,
  nameOf,
  nextChange,
  textOf,
  within,
  withLineEnds,
  withNewlines,
} from "./documents";
import { hunksBetween } from "./lines";
import { reportError, warn } from "./messages";
import { merge } from "./methods";
import type { Server } from "./server";
import { Steps } from "./steps";
import { allTabs, isActiveTextTab, tabsOf } from "./tabs";

const WATCHER_TIMEOUT_MS = 1000;
const SAVE_TIMEOUT_MS = 10_000;
const LONG_AGO = new Date(1000);

/**
 * `behind`: the buffer lacks the write. VS Code reloads a clean one by itself, and we merge into a dirty one.
 * `merged`: it has the write, but VS Code still takes it for a change to the older file.
 */
type State = "behind" | "merged" | "done";

const lastSaves = new WeakMap<vscode.TextDocument, number>();

/** A save can end before the news of the write that it replaced arrives. */
export function noteSaveTime(document: vscode.TextDocument): void {
  lastSaves.set(document, performance.now());
}

function wasJustSaved(document: vscode.TextDocument): boolean {
  return performance.now() - (lastSaves.get(document) ?? -Infinity) < SAVE_TIMEOUT_MS;
}

export class StaleBuffer {
  private state: State = "behind";
  /** Shared with the last write, so that no edit is still on its way when the next is worked out. */
  private readonly steps: Steps;
  /** The text that the buffer descends from, apart from the person's typing. */
  private base: string;
  /** The file's bytes, if they are the write's. Decoding takes a round trip, for which a save has no time. */
  private readonly bytes: Promise<Buffer | undefined>;
  private hasCursor = false;
  /** Our own edit is reported before the unsaved mark that it sets, and so looks like a reload. */
  private isMerging = false;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly document: vscode.TextDocument,
    private readonly before: string,
    private readonly after: string,
    private readonly save: () => Promise<void>,
    private readonly holdSaveKey: () => void,
    last: StaleBuffer | undefined,
  ) {
    this.steps = last?.steps ?? new Steps();
    this.base = before;
    // The server has yet to see the last write reach the buffer, where it would then pass for typing.
    if (last?.state !== "done" && last?.before === before) this.steps.start(() => void (this.base = last.base));
    last?.dispose();
    this.bytes = this.readIfAsWritten().catch(() => undefined);
    const { workspace, window } = vscode;
    this.listeners = vscode.Disposable.from(
      workspace.onDidChangeTextDocument((change) => change.document === document && this.noteChange()),
      workspace.onDidSaveTextDocument((saved) => saved === document && this.noteSave()),
      workspace.onDidCloseTextDocument((closed) => closed === document && this.dispose()),
      window.onDidChangeActiveTextEditor(() => {
        this.hasCursor = false;
        void this.sync();
      }),
      window.onDidChangeTextEditorSelection((change) => {
        if (change.textEditor.document !== document || !isByHand(change)) return;
        this.hasCursor = true;
        void this.sync();
      }),
    );
  }

  /** Resolves once the buffer has the write, or has had its time. The work goes on after that. */
  async catchUp(wasAcceptedHere: boolean): Promise<void> {
    const { document, after } = this;
    const load = (): Promise<void> => this.steps.run(() => this.loadByEdits()).catch(reportError);
    // A reload would move the cursor just as the person types on, so the buffer gets the write first.
    if (wasAcceptedHere && this.isCursorBetweenChanges()) await within(WATCHER_TIMEOUT_MS, load());
    if (!document.isDirty && textOf(document) !== after) await nextChange(document, WATCHER_TIMEOUT_MS);
    void this.sync();
    // VS Code's watcher misses some writes, as in a new folder. A tab that is out of sight reloads when it is shown.
    await within(WATCHER_TIMEOUT_MS, load());
  }

  private isCursorBetweenChanges(): boolean {
    const line = vscode.window.activeTextEditor?.selection.active.line ?? -1;
    const hunks = hunksBetween(this.base, this.after);
    return hunks.some(({ end }) => end <= line) && hunks.some(({ start }) => start > line);
  }

  /** Does the work of a reload, for a buffer that has no unsaved text. */
  private async loadByEdits(): Promise<void> {
    if (this.state !== "behind" || this.document.isDirty || !(await this.canSaveUnchanged())) return;
    await this.mergeWrite();
    await this.dropUnsavedMark();
  }

  dispose(): void {
    this.state = "done";
    this.listeners.dispose();
  }

  private noteChange(): void {
    const mayBeReload = this.state === "behind" && !this.isMerging && !this.document.isDirty;
    if (mayBeReload && textOf(this.document) === this.after) this.dispose();
    else void this.sync();
  }

  /** A save that was under way as the server wrote can replace the write, which the buffer then has to bring back. */
  private noteSave(): void {
    if (this.state === "merged") this.dispose();
    else void this.sync();
  }

  /** Resolves once the buffer has the write, or never will. Without the companion, keys can hold that up. */
  async awaitWrite(): Promise<void> {
    if (this.state === "behind") await this.sync();
  }

  private sync(): Promise<void> {
    return this.steps.run(() => this.step()).catch(reportError);
  }

  private async step(): Promise<void> {
    if (this.state === "done") return;
    const { document } = this;
    // A first keystroke is reported before the unsaved mark that it sets.
    if (!document.isDirty) await eventsDelivered();
    if (!document.isDirty) {
      const text = textOf(document);
      // It may have loaded an earlier write, with this one still to come, or have been saved over this one.
      if (text === this.after) this.dispose();
      else if (await this.fileHolds(this.bytes)) this.base = wasJustSaved(document) ? this.base : text;
      else if (this.state === "behind" && wasJustSaved(document)) await this.mergeWrite();
      else this.dispose();
    } else if (this.state === "behind") {
      await this.mergeWrite();
    }
    await this.dropUnsavedMark();
  }

  private async mergeWrite(): Promise<void> {
    this.holdSaveKey();
    this.isMerging = true;
    const isMerged = await this.mergeIn().finally(() => (this.isMerging = false));
    if (isMerged) this.base = this.after;
    if (this.state === "done") return;
    if (isMerged) {
      this.state = "merged";
      return;
    }
    this.dispose();
    const name = nameOf(this.document.uri);
    void warn(`${name} was written while you typed in the same lines. Your text is untouched, and differs from it.`);
  }

  /** Makes the write's change in the buffer. Returns false if it overlaps the person's own. */
  private async mergeIn(): Promise<boolean> {
    const { document, base, after: theirs } = this;
    while (!document.isClosed && this.state !== "done") {
      const from = { version: document.version, text: document.getText() };
      const ours = withNewlines(from.text);
      const isPlain = ours === base || ours === theirs;
      const merged = isPlain ? { text: theirs } : await this.server.client.sendRequest(merge, { base, ours, theirs });
      if (!merged) return false;
      if (await changeText(document, merged.text, from)) return true;
      // A key got in first. Without the companion the next try needs a gap between keys, so it starts at once.
      if (document.version === from.version) await eventsDelivered();
      if (document.version === from.version) return false;
    }
    return false;
  }

  private async readIfAsWritten(): Promise<Buffer | undefined> {
    const { uri, encoding } = this.document;
    const bytes = await fs.readFile(uri.fsPath);
    return withNewlines(await vscode.workspace.decode(bytes, { encoding })) === this.after ? bytes : undefined;
  }

  private async fileHolds(expected: Thenable<Uint8Array | undefined>): Promise<boolean> {
    const bytes = await expected;
    const now = await fs.readFile(this.document.uri.fsPath).catch(() => undefined);
    return bytes !== undefined && now?.equals(bytes) === true;
  }

  /**
   * VS Code refuses to save over a file that is newer than the one it loaded. This buffer has all that the file has,
   * so the file is made to look old, just before the save replaces it and its time.
   */
  async allowSave(): Promise<boolean> {
    const file = this.document.uri.fsPath;
    const stat = await fs.stat(file).catch(() => undefined);
    if (!stat || this.state !== "merged" || !(await this.fileHolds(this.bytes))) return false;
    // If this fails, VS Code asks the person what to do, which loses nothing.
    await fs.utimes(file, stat.atime, LONG_AGO).catch(() => undefined);
    setTimeout(() => void restoreTime(file, stat.mtime).catch(() => undefined), SAVE_TIMEOUT_MS);
    return true;
  }

  /** Whether the written text can be saved now, with no formatting, and would leave each byte of the file as it is. */
  private async canSaveUnchanged(): Promise<boolean> {
    const { uri, encoding } = this.document;
    if (!isActiveTextTab(uri)) return false;
    // With the focus in the Open Editors list, Save takes the files that are selected there.
    if (!this.hasCursor && allTabs().some((tab) => tab.isDirty && !tabsOf(uri).includes(tab))) return false;
    return this.fileHolds(vscode.workspace.encode(withLineEnds(this.document, this.after), { encoding }));
  }

  /** Saves a buffer that equals its file. Revert would drop the mark too, but with it a key pressed just then. */
  private async dropUnsavedMark(): Promise<void> {
    const { document } = this;
    const { version } = document;
    if (this.state !== "merged" || textOf(document) !== this.after || !(await this.canSaveUnchanged())) return;
    await eventsDelivered();
    if (document.isDirty && document.version === version && (await this.allowSave())) await this.save();
  }
}

/** For a save that never came. */
async function restoreTime(file: string, mtime: Date): Promise<void> {
  const stat = await fs.stat(file);
  if (stat.mtimeMs === LONG_AGO.getTime()) await fs.utimes(file, stat.atime, mtime);
}
