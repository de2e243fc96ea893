/** Shows what a diff alone does not: the summary, warnings and the server's notes, in boxes between the lines. */

import * as vscode from "vscode";
import { sameUri } from "./documents";
import type { Draft } from "./draft";
import type { Proposal } from "./proposal";
import type { Proposals } from "./proposals";
import { warningsOf } from "./warnings";

const REDRAW_DELAY_MS = 200;

interface Box {
  /** Counted from 1. */
  line: number;
  title: string;
  texts: string[];
  /** A link to one of our commands, in Markdown. */
  link?: string;
}

function boxesOf(proposal: Proposal, draft: Draft): Box[] {
  const { review } = draft;
  const line = Math.max(1, review.first_line);
  if (proposal.hasEnded) {
    const fate = draft.hasWork && proposal.state === "closed" ? "What you type here is kept in History." : "";
    return [{ line, title: "Ended", texts: [proposal.ending ?? "", fate] }];
  }
  if (draft.isLeftOut) return [];

  const boxes: Box[] = [];
  if (review.summary && !proposal.isSet) boxes.push({ line, title: `From ${review.caller}`, texts: [review.summary] });
  for (const warning of warningsOf(draft)) {
    boxes.push({ line: warning.line ?? line, title: "⚠ Warning", texts: [warning.message] });
  }
  // A set's diff shows a rename in the file's header, so a note that ends in the old name adds nothing.
  const notes = draft.notes.filter((note) => !(proposal.isSet && review.from && note.endsWith(review.from)));
  if (notes.length > 0) {
    const command = `command:writegate.takeAsSent?${encodeURIComponent(JSON.stringify([review.id]))}`;
    const isCleanedUp = typeof review.as_sent === "string" && review.as_sent !== draft.text;
    const link = isCleanedUp ? `[Take the text as sent](${command})` : undefined;
    boxes.push({ line, title: "Note", texts: notes, link });
  }
  if (draft.comment.trim()) boxes.push({ line, title: "Your comment", texts: [draft.comment] });
  return boxes;
}

function commentFor({ title, texts, link }: Box): vscode.Comment {
  const body = new vscode.MarkdownString().appendText(texts.join("\n").trim());
  // Markdown text has its spaces turned into ones that don't break, and these must wrap.
  body.value = body.value.replaceAll("&nbsp;", " ");
  if (link) {
    body.appendMarkdown(`\n\n${link}`);
    body.isTrusted = { enabledCommands: ["writegate.takeAsSent"] };
  }
  return { author: { name: title }, body, mode: vscode.CommentMode.Preview };
}

/** The lines that differ only in the spaces around them, for a person whose settings hide that from the diff. */
function hiddenWhitespaceChanges(draft: Draft, document: vscode.TextDocument): vscode.Range[] {
  if (!vscode.workspace.getConfiguration("diffEditor", document).get("ignoreTrimWhitespace")) return [];
  const unmatched = new Map<string, number>();
  for (const line of draft.review.base.split("\n")) unmatched.set(line, (unmatched.get(line) ?? 0) + 1);
  const added: [number, string][] = [];
  for (const [index, line] of draft.text.split("\n").entries()) {
    const left = unmatched.get(line) ?? 0;
    unmatched.set(line, left - 1);
    if (left <= 0) added.push([index, line]);
  }
  const gone = new Set<string>();
  for (const [line, left] of unmatched) if (left > 0) gone.add(line.trim());
  const changed = added.filter(([, line]) => gone.has(line.trim()));
  return changed.map(([index, line]) => new vscode.Range(index, 0, index, line.length));
}

export class Notes {
  /** Comment threads are the one thing that an extension can put between lines, and their text wraps. */
  private readonly controller = vscode.comments.createCommentController("writegate.notes", "writegate");
  private readonly drawn = new Map<Draft, { state: string; threads: vscode.CommentThread[] }>();
  private readonly dimmed = vscode.window.createTextEditorDecorationType({ opacity: "0.4", isWholeLine: true });
  private readonly leftOut = vscode.window.createTextEditorDecorationType({ textDecoration: "line-through" });
  private readonly whitespace = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("diffEditor.insertedLineBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorInfo.foreground"),
    after: {
      contentText: "ℹ Whitespace changed",
      color: new vscode.ThemeColor("editorInfo.foreground"),
      margin: "2ch",
    },
  });
  private readonly decorated = new WeakSet<vscode.TextEditor>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly proposals: Proposals) {}

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      this.controller,
      this.dimmed,
      this.leftOut,
      this.whitespace,
      vscode.window.onDidChangeVisibleTextEditors(() => this.redraw()),
      this.proposals.onDidChange(() => this.redraw()),
      this.proposals.onDidEdit(() => {
        clearTimeout(this.timer);
        this.timer = setTimeout(() => this.proposals.noteChange(), REDRAW_DELAY_MS);
      }),
    );
  }

  private redraw(): void {
    for (const [draft, { threads }] of this.drawn) {
      if (this.proposals.draftOf(draft.uri)) continue;
      for (const thread of threads) thread.dispose();
      this.drawn.delete(draft);
    }
    for (const editor of vscode.window.visibleTextEditors) {
      const { uri } = editor.document;
      const [proposal, draft] = [this.proposals.proposalOf(uri), this.proposals.draftOf(uri)];
      if (!proposal || !draft) continue;
      this.decorate(editor, proposal, draft);
      if (sameUri(uri, draft.annotatedUri)) this.drawBoxes(editor.document, proposal, draft);
    }
  }

  private decorate(editor: vscode.TextEditor, proposal: Proposal, draft: Draft): void {
    const { document } = editor;
    const isDimmed = proposal.hasEnded || draft.isLeftOut;
    const isDraft = sameUri(document.uri, draft.uri);
    const whitespace = isDraft && !isDimmed ? hiddenWhitespaceChanges(draft, document) : [];
    if (!isDimmed && whitespace.length === 0 && !this.decorated.has(editor)) return;
    this.decorated.add(editor);
    const everything = [new vscode.Range(0, 0, document.lineCount, 0)];
    editor.setDecorations(this.dimmed, isDimmed ? everything : []);
    editor.setDecorations(this.leftOut, isDraft && draft.isLeftOut ? everything : []);
    editor.setDecorations(this.whitespace, whitespace);
  }

  /** Boxes on one line share a thread. */
  private drawBoxes(document: vscode.TextDocument, proposal: Proposal, draft: Draft): void {
    const boxes = boxesOf(proposal, draft);
    const state = JSON.stringify(boxes);
    const last = this.drawn.get(draft);
    if (last?.state === state) return;
    for (const thread of last?.threads ?? []) thread.dispose();

    const threads = new Map<number, vscode.CommentThread>();
    for (const box of boxes) {
      const line = Math.min(box.line, document.lineCount) - 1;
      const range = new vscode.Range(line, 0, line, 0);
      const thread = threads.get(line) ?? this.controller.createCommentThread(document.uri, range, []);
      thread.comments = [...thread.comments, commentFor(box)];
      thread.label = "writegate";
      thread.canReply = false;
      thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
      threads.set(line, thread);
    }
    this.drawn.set(draft, { state, threads: [...threads.values()] });
  }
}
