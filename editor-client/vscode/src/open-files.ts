/** Hands the server's writes to open buffers, and keeps a write and a save of one file from crossing. */

import * as vscode from "vscode";
import { findDocument, nextEvent, within } from "./documents";
import type { Draft } from "./draft";
import type { DidWriteParams } from "./protocol";
import type { Server } from "./server";
import { StaleBuffer } from "./stale-buffer";

/** VS Code drops an extension that holds up saves for 1.5 s. */
const MAX_SAVE_DELAY_MS = 1200;
/** Nothing reports a save that fails, nor a write that the server did not live to make. */
const MAX_WAIT_MS = 5000;

export class OpenFiles {
  private readonly stale = new Map<vscode.TextDocument, StaleBuffer>();
  /** Each document's last save, and its last accepted write. They resolve when these are over. */
  private readonly saves = new WeakMap<vscode.TextDocument, Promise<unknown>>();
  private readonly writes = new WeakMap<vscode.TextDocument, Promise<unknown>>();
  /** Fires with a review's id. */
  private readonly writeEnded = new vscode.EventEmitter<string>();

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable {
    return vscode.workspace.onWillSaveTextDocument((save) => {
      const { document } = save;
      if (document.uri.scheme !== "file") return;
      const isOurs = (saved: vscode.TextDocument): boolean => saved === document;
      this.saves.set(document, nextEvent(vscode.workspace.onDidSaveTextDocument, isOurs, MAX_WAIT_MS));
      save.waitUntil(within(MAX_SAVE_DELAY_MS, this.prepareSave(document)));
    });
  }

  /** A save that finds the file newer fails, and stops auto-save. So one under way ends first, and the next waits. */
  async prepareWrite(drafts: Draft[]): Promise<void> {
    for (const { review } of drafts) {
      const document = findDocument(vscode.Uri.parse(review.uri));
      if (!document) continue;
      let save: Promise<unknown> | undefined;
      while (save !== this.saves.get(document)) {
        save = this.saves.get(document);
        await save;
      }
      const isOurs = (id: string): boolean => id === review.id;
      this.writes.set(document, nextEvent(this.writeEnded.event, isOurs, MAX_WAIT_MS));
    }
  }

  /** Resolves once the file's buffer has the write, or has had its time. */
  async takeWrite({ id, uri, removed, buffer }: DidWriteParams): Promise<void> {
    const document = findDocument(vscode.Uri.parse(uri));
    if (!document || !buffer || removed) return;
    this.stale.get(document)?.dispose();
    const stale = new StaleBuffer(this.server, document, buffer.before, buffer.after, () =>
      this.stale.delete(document),
    );
    this.stale.set(document, stale);
    this.writeEnded.fire(id);
    await stale.catchUp();
  }

  /** The review has ended, whether or not its file was written. */
  forget(id: string): void {
    this.writeEnded.fire(id);
  }

  private async prepareSave(document: vscode.TextDocument): Promise<void> {
    await this.writes.get(document);
    await this.stale.get(document)?.prepareSave();
  }
}
