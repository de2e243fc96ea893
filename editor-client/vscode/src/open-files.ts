/** Hands the server's writes to open buffers, and keeps a write and a save of one file from crossing. */

import * as vscode from "vscode";
import { eventsDelivered, findDocument, nextChange, nextEvent, within } from "./documents";
import type { Draft } from "./draft";
import { reportError, setContext } from "./messages";
import type { DidWriteParams } from "./protocol";
import type { Server } from "./server";
import { noteSaveTime, StaleBuffer } from "./stale-buffer";
import { isActiveTextTab, saveActiveTab } from "./tabs";

/** VS Code drops for good an extension that holds up four saves for 1.5 s, so nothing is awaited after this time. */
const MAX_SAVE_DELAY_MS = 1200;
/** Nothing reports a save that fails, nor a write that the server did not live to make. */
const MAX_WAIT_MS = 5000;
const AUTO_SAVE_DELAY_MS = 1000;

export class OpenFiles {
  private readonly stale = new WeakMap<vscode.TextDocument, StaleBuffer>();
  /** Each document's last save, and its last accepted write. They resolve when these are over. */
  private readonly saves = new WeakMap<vscode.TextDocument, Promise<unknown>>();
  private readonly writes = new WeakMap<vscode.TextDocument, Promise<unknown>>();
  /** Fires with a review's id. */
  private readonly writeEnded = new vscode.EventEmitter<string>();
  private writesUnderWay = 0;

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.onDidSaveTextDocument(noteSaveTime),
      vscode.workspace.onWillSaveTextDocument((save) => {
        if (save.document.uri.scheme === "file") save.waitUntil(this.prepareSave(save));
      }),
      vscode.commands.registerCommand("writegate.saveAfterWrite", async () => {
        const document = vscode.window.activeTextEditor?.document;
        if (document) await this.makeReadyToSave(document).then(() => document.save());
      }),
    );
  }

  /** A save can be held up only briefly, so until the buffer has the write, the Save key runs a command that can wait. */
  private async holdSaveKey(document: vscode.TextDocument): Promise<void> {
    setContext("isWriting", ++this.writesUnderWay > 0);
    await this.awaitWrites(document);
    setContext("isWriting", --this.writesUnderWay > 0);
  }

  /** A save that finds the file newer fails, and stops auto-save. So one under way ends first, and the next waits. */
  async prepareWrite(drafts: Draft[]): Promise<void> {
    const preparations = drafts.map(async ({ review }) => {
      const document = findDocument(vscode.Uri.parse(review.uri));
      if (!document) return;
      let save: Promise<unknown> | undefined;
      while (save !== this.saves.get(document)) {
        save = this.saves.get(document);
        await save;
      }
      const isOurs = (id: string): boolean => id === review.id;
      this.writes.set(document, nextEvent(this.writeEnded.event, isOurs, 2 * MAX_WAIT_MS));
      void this.holdSaveKey(document);
      // A slow window takes a while to hear of that. A save that it starts meanwhile goes before the write.
      await within(MAX_WAIT_MS, eventsDelivered());
      await this.saves.get(document);
    });
    await Promise.all(preparations);
  }

  /** Resolves once the file's buffer has the write, or has had its time. */
  async takeWrite({ id, uri, removed, buffer }: DidWriteParams): Promise<void> {
    const document = findDocument(vscode.Uri.parse(uri));
    if (!document || !buffer || removed) return;
    const save = (): Promise<void> => {
      const saving = saveActiveTab(document.uri);
      this.saves.set(document, Promise.allSettled([saving]));
      return saving;
    };
    const holdSaveKey = (): void => void this.holdSaveKey(document);
    const stale = new StaleBuffer(
      this.server,
      document,
      buffer.before,
      buffer.after,
      save,
      holdSaveKey,
      this.stale.get(document),
    );
    this.stale.set(document, stale);
    const wasAcceptedHere = this.writesUnderWay > 0;
    this.writeEnded.fire(id);
    await stale.catchUp(wasAcceptedHere);
  }

  /** The review has ended, whether or not its file was written. */
  forget(id: string): void {
    this.writeEnded.fire(id);
  }

  /** Resolves to whether the save went through. */
  private watchSave(document: vscode.TextDocument): Promise<boolean> {
    const isSaved = nextEvent(vscode.workspace.onDidSaveTextDocument, (saved) => saved === document, MAX_WAIT_MS);
    this.saves.set(document, isSaved);
    return isSaved;
  }

  private async prepareSave({ document, reason }: vscode.TextDocumentWillSaveEvent): Promise<void> {
    const isSaved = this.watchSave(document);
    const isInTime = await within(MAX_SAVE_DELAY_MS, this.makeReadyToSave(document));
    const isAutomatic = reason !== vscode.TextDocumentSaveReason.Manual;
    if (isAutomatic || !isInTime) this.repeatIfFailed(document, isSaved, isAutomatic).catch(reportError);
  }

  private async awaitWrites(document: vscode.TextDocument): Promise<void> {
    for (;;) {
      const [write, stale] = [this.writes.get(document), this.stale.get(document)];
      await write;
      await stale?.awaitWrite();
      if (write === this.writes.get(document) && stale === this.stale.get(document)) return;
    }
  }

  /** Resolves to whether the buffer has a write that VS Code would take for a conflict. */
  private async makeReadyToSave(document: vscode.TextDocument): Promise<boolean | undefined> {
    await this.awaitWrites(document);
    return this.stale.get(document)?.allowSave();
  }

  /** A save that could not wait for the write meets a conflict, and only another save ends that. */
  private async repeatIfFailed(
    document: vscode.TextDocument,
    isSaved: Promise<boolean>,
    isAutomatic: boolean,
  ): Promise<void> {
    if (await isSaved) return;
    if (!(await this.makeReadyToSave(document))) return;
    // Auto-save stays off until a save ends with no key pressed meanwhile.
    while (!document.isClosed) {
      const { version } = document;
      if (!(await this.save(document)) || !isAutomatic || document.version === version) return;
      let isTyping = true;
      while (isTyping) isTyping = await nextChange(document, AUTO_SAVE_DELAY_MS);
    }
  }

  private async save(document: vscode.TextDocument): Promise<boolean> {
    await this.awaitWrites(document);
    const isSaved = this.watchSave(document);
    await this.stale.get(document)?.allowSave();
    // Save actions would trim the space that the person has just typed.
    if (isActiveTextTab(document.uri)) await saveActiveTab(document.uri);
    else await document.save();
    return isSaved;
  }
}
