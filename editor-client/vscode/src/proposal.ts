/** What the person decides at once: a single write, or a set of files. */

import { randomBytes } from "node:crypto";
import type * as vscode from "vscode";
import { fileName, virtualUri } from "./documents";
import { Draft, type Respond } from "./draft";
import type { Review } from "./protocol";

export const SUMMARY_SCHEME = "writegate-summary";

const KINDS = {
  created: "new, from",
  modified: "from",
  appended: "appended by",
  removed: "deleted by",
  renamed: "renamed by",
};

export function proposalIdOf(review: Review): string {
  return review.set?.id ?? review.id;
}

/** `arriving` is a set whose files are not all here yet. `closed` is the server's doing, and the rest the person's. */
export type State = "arriving" | "pending" | "accepted" | "rejected" | "later" | "closed";

export class Proposal {
  readonly id: string;
  /** In the URIs of this showing. VS Code caches a document by its URI, and one review can be shown many times. */
  readonly key = randomBytes(6).toString("hex");
  readonly drafts: Draft[] = [];
  /** The first file to arrive, which has all that the files share. */
  readonly first: Draft;
  state: State = "arriving";
  /** Whether the focus was in its tab when the person decided, and so has to go somewhere when that closes. */
  wasDecidedInItsTab = false;
  /** The server's words on how it ended. */
  ending: string | undefined;

  constructor(review: Review, proposed: string, respond: Respond) {
    this.id = proposalIdOf(review);
    this.first = this.add(review, proposed, respond);
  }

  add(review: Review, proposed: string, respond: Respond): Draft {
    const draft = new Draft(review, proposed, `${this.key}-${this.drafts.length}`, respond);
    this.drafts.push(draft);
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

  get warningCount(): number {
    return this.drafts.reduce((sum, { review }) => sum + review.warnings.length, 0);
  }

  get name(): string {
    return this.isSet ? `${this.drafts.length} files` : this.first.name;
  }

  /** The page that stands for a set until the person opens it. */
  get coverUri(): vscode.Uri {
    return virtualUri(SUMMARY_SCHEME, "Summary", `${this.key}-cover`);
  }

  /** The page at the top of a set's diff. */
  get summaryUri(): vscode.Uri {
    return virtualUri(SUMMARY_SCHEME, "Summary", `${this.key}-top`);
  }

  get title(): string {
    if (!this.isSet) return titleOf(this.first);
    return `${this.warningCount > 0 ? "⚠ " : ""}${this.name} (from ${this.first.review.caller})`;
  }
}

export function titleOf({ name, review }: Draft): string {
  const { caller, operation, warnings, form_change } = review;
  const form = form_change ? `, ${form_change}` : "";
  return `${warnings.length > 0 ? "⚠ " : ""}${fileName(name)} (${KINDS[operation]} ${caller}${form})`;
}
