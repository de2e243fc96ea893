/** One file under review: its two sides, the person's work on it, and the answer that the server waits for. */

import * as path from "node:path";
import * as vscode from "vscode";
import { TextDocumentEdit, TextEdit, type WorkspaceEdit } from "vscode-languageclient/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { virtualUri, withNewlines } from "./documents";
import { EditLog } from "./edit-log";
import { followLine, hunksBetween } from "./lines";
import type { ApplyEditResult } from "./methods";
import type { LineComment, Review, ReviewAnswer, SaveDraftParams } from "./protocol";

export const DRAFT_SCHEME = "writegate-draft";
export const BASE_SCHEME = "writegate-base";

export type Respond = (result: ApplyEditResult) => void;

/** A comment, with the draft's text at the time, from which its line can be followed. */
export interface AnchoredComment extends LineComment {
  anchor: string;
}

export function proposedText({ uri, base }: Review, edit: WorkspaceEdit): string {
  const edits: TextEdit[] = [];
  for (const change of edit.documentChanges ?? []) {
    if (!TextDocumentEdit.is(change)) continue;
    for (const textEdit of change.edits) if (TextEdit.is(textEdit)) edits.push(textEdit);
  }
  return withNewlines(TextDocument.applyEdits(TextDocument.create(uri, "", 0, base), edits));
}

/** VS Code would open a notebook's name in its notebook editor. The server sends its cells, or else its JSON. */
function asTextFile(name: string, proposed: string): string {
  if (!/\.ipynb$/i.test(name)) return name;
  return name + (proposed.startsWith("# %%") ? ".py" : ".json");
}

export class Draft {
  /** The path as VS Code shows it. */
  readonly name: string;
  readonly uri: vscode.Uri;
  readonly baseUri: vscode.Uri;
  readonly edits: EditLog;
  notes: string[];
  isLeftOut: boolean;
  comment: string;
  lineComments: AnchoredComment[];
  /** What is typed in comment boxes and not yet added, by the box's URI. */
  readonly unsentComments = new Map<string, string>();
  /** The text that went with the answer. Anything beyond it was typed too late. */
  answeredText: string | undefined;

  constructor(
    readonly review: Review,
    readonly proposed: string,
    key: string,
    /** Missing once it is used, and while the server that asked is gone. */
    public respond: Respond | undefined,
  ) {
    this.name = vscode.workspace.asRelativePath(vscode.Uri.parse(review.uri));
    this.uri = virtualUri(DRAFT_SCHEME, asTextFile(this.name, proposed), key);
    this.baseUri = virtualUri(BASE_SCHEME, asTextFile(this.oldName ?? this.name, proposed), key);
    const text = review.draft ?? proposed;
    this.edits = new EditLog(text, review.base);
    this.notes = review.notes;
    this.isLeftOut = review.draft_left_out;
    this.comment = review.draft_comment ?? "";
    this.lineComments = (review.draft_line_comments ?? []).map((comment) => ({ ...comment, anchor: text }));
  }

  /** A renamed file's old name. With several workspace folders, the server's names are absolute. */
  get oldName(): string | undefined {
    const { from } = this.review;
    if (!from) return undefined;
    return path.isAbsolute(from) ? vscode.workspace.asRelativePath(vscode.Uri.file(from)) : from;
  }

  get isRemoval(): boolean {
    return this.review.operation === "removed";
  }

  /** The side that notes and comments go on. A file that is to be deleted has only its old text. */
  get annotatedUri(): vscode.Uri {
    return this.isRemoval ? this.baseUri : this.uri;
  }

  get text(): string {
    return this.edits.ownText;
  }

  get hasWork(): boolean {
    const { text, comment, line_comments } = this.work;
    return text !== undefined || comment !== undefined || line_comments !== undefined;
  }

  /** Everything that the person has typed or chosen here. */
  get work(): Omit<SaveDraftParams, "id"> {
    const lineComments = this.lineComments.map((comment) => ({ line: this.lineOf(comment), text: comment.text }));
    const comments = new Set([this.comment, ...this.unsentComments.values()].map((text) => text.trim()));
    for (const { text } of lineComments) comments.delete(text);
    comments.delete("");
    return {
      text: this.text === this.proposed ? undefined : this.text,
      comment: comments.size > 0 ? [...comments].join("\n") : undefined,
      line_comments: lineComments.length > 0 ? lineComments : undefined,
      left_out: this.isLeftOut,
    };
  }

  /** Where a comment's line is now, counted from 1. */
  lineOf(comment: AnchoredComment): number {
    return followLine(hunksBetween(comment.anchor, this.text), comment.line - 1) + 1;
  }

  /** Answers the server, once. With no `answer`, this only confirms that the server has closed the review. */
  answer(answer?: ReviewAnswer): void {
    const { respond } = this;
    this.respond = undefined;
    this.answeredText ??= this.text;
    respond?.({ applied: answer?.decision === "accepted", review: answer && { ...this.work, ...answer } });
  }
}
