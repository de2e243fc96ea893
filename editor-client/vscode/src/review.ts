/** One proposal under review: its two sides, the person's edits, and the answer that the server waits for. */

import * as vscode from "vscode";
import { TextDocumentEdit, TextEdit, type WorkspaceEdit } from "vscode-languageclient/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { findDocument, textOf, withNewlines } from "./documents";
import type { Decision, Proposal, ReviewAnswer } from "./protocol";

export const DRAFT_SCHEME = "writegate-draft";
export const BASE_SCHEME = "writegate-base";

/** A URI that ends in the file's name, from which VS Code picks the language. */
export function virtualUri(scheme: string, path: string, query: string): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `/${path}`.replace(/[\\/]+/g, "/"), query });
}

export function fileName(path: string): string {
  return path.replace(/^.*[\\/]/, "");
}

export class Review {
  /** The path as VS Code shows it. */
  readonly name: string;
  readonly draftUri: vscode.Uri;
  readonly baseUri: vscode.Uri;
  readonly proposed: string;
  /** The draft as last saved, which stands in for its document while that is closed. */
  saved: string;
  state: "pending" | "withdrawn" | Decision = "pending";

  constructor(
    readonly proposal: Proposal,
    edit: WorkspaceEdit,
    private readonly answer: (answer: ReviewAnswer) => void,
  ) {
    this.name = vscode.workspace.asRelativePath(vscode.Uri.parse(proposal.uri));
    this.draftUri = virtualUri(DRAFT_SCHEME, this.name, proposal.id);
    this.baseUri = virtualUri(BASE_SCHEME, this.name, proposal.id);
    const edits = (edit.documentChanges ?? [])
      .flatMap((change) => (TextDocumentEdit.is(change) ? change.edits : []))
      .filter((change) => TextEdit.is(change));
    this.proposed = TextDocument.applyEdits(TextDocument.create(proposal.uri, "", 0, proposal.base), edits);
    this.saved = this.proposed;
  }

  get isPending(): boolean {
    return this.state === "pending";
  }

  get isDecided(): boolean {
    return this.state === "accepted" || this.state === "rejected";
  }

  get title(): string {
    const { caller, operation, warnings, form_change } = this.proposal;
    const kind = { created: "new, from", modified: "from", appended: "appended by", removed: "removed by" }[operation];
    const form = form_change ? `, ${form_change}` : "";
    return `${warnings.length > 0 ? "⚠ " : ""}${fileName(this.name)} (${kind} ${caller}${form})`;
  }

  /** The draft's text, if the person has changed it. */
  get editedText(): string | undefined {
    const document = findDocument(this.draftUri);
    const text = document ? textOf(document) : withNewlines(this.saved);
    return text === withNewlines(this.proposed) ? undefined : text;
  }

  decide(decision: Decision, comment?: string): void {
    this.state = decision;
    this.answer({ applied: decision === "accepted", review: { decision, text: this.editedText, comment } });
  }

  withdraw(): void {
    this.state = "withdrawn";
    this.answer({ applied: false });
  }
}
