/** What the person decides at once: a single write, or a set of files. */

import { randomBytes } from "node:crypto";
import type * as vscode from "vscode";
import type { TextEdit } from "vscode-languageclient/node";
import { fileName, virtualUri } from "./documents";
import { Draft, type Respond } from "./draft";
import type { Review } from "./protocol";
import { type Warning, warningsOf } from "./warnings";

export const SET_SCHEME = "writegate-set";

const KINDS = {
  created: "new, from",
  modified: "from",
  appended: "appended by",
  removed: "deleted by",
  renamed: "renamed by",
};

/** `arriving` is a set whose files are not all here yet. `closed` is the server's doing, and the rest the person's. */
type State = "arriving" | "pending" | "accepted" | "rejected" | "later" | "closed";

export class Proposal {
  readonly id: string;
  /** In the URIs of this showing. VS Code caches a document by its URI, and one review can be shown many times. */
  readonly key = randomBytes(6).toString("hex");
  readonly drafts: Draft[] = [];
  readonly draftsById = new Map<string, Draft>();
  /** The first file to arrive, which has all that the files share. */
  readonly first: Draft;
  state: State = "arriving";
  /** The files that have been opened. A set is accepted only once they all have. */
  readonly seen = new Set<Draft>();
  /** Whether the focus is known to have been in an editor, and not in a view, when the person decided. */
  wasDecidedInEditor = false;
  /** The server's words on how it ended. */
  ending: string | undefined;

  constructor(id: string, review: Review, edits: TextEdit[], respond: Respond) {
    this.id = id;
    this.first = this.add(review, edits, respond);
  }

  add(review: Review, edits: TextEdit[], respond: Respond): Draft {
    const draft = new Draft(this, review, edits, respond);
    this.drafts.push(draft);
    this.draftsById.set(review.id, draft);
    return draft;
  }

  get isSet(): boolean {
    return (this.first.review.set?.count ?? 1) > 1;
  }

  get isPending(): boolean {
    return this.state === "pending";
  }

  get hasEnded(): boolean {
    return this.state !== "pending" && this.state !== "arriving";
  }

  /** Whether the server that asked has stopped, and no other has asked again. */
  get isDetached(): boolean {
    return this.isPending && this.drafts.every(({ respond }) => respond === undefined);
  }

  get isSeenWhole(): boolean {
    return this.drafts.every((draft) => draft.isLeftOut || this.seen.has(draft));
  }

  /** Those that still hold. */
  get warnings(): Warning[] {
    return this.drafts.flatMap(warningsOf);
  }

  get name(): string {
    return this.isSet ? `${this.drafts.length} files` : this.first.name;
  }

  /** Names the tab that shows a set as one diff. */
  get setUri(): vscode.Uri {
    return virtualUri(SET_SCHEME, "Proposal", this.key);
  }

  titleOf(draft: Draft): string {
    const { caller, operation } = draft.review;
    const place = this.isSet ? `${this.drafts.indexOf(draft) + 1} of ${this.drafts.length}, ` : "";
    return `${fileName(draft.name)} (${place}${KINDS[operation]} ${caller})`;
  }
}
