/** Sends the person's edits and comments to the server as they type, so that they outlive this window. */

import type { Draft } from "./draft";
import { saveDraft } from "./methods";
import type { Server } from "./server";

const SAVE_DELAY_MS = 300;

export class DraftSaver {
  private readonly unsaved = new Set<Draft>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly server: Server) {}

  /** The delay does not start again with each key, or someone who types without pause would never be saved. */
  schedule(draft: Draft): void {
    this.unsaved.add(draft);
    this.timer ??= setTimeout(() => void this.flush(), SAVE_DELAY_MS);
  }

  /** While the server is down, drafts wait here for the next one. */
  async flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.server.client.isRunning()) return;
    const drafts = [...this.unsaved];
    this.unsaved.clear();
    await Promise.all(drafts.map((draft) => this.server.notify(saveDraft, { id: draft.review.id, ...draft.work })));
  }
}
