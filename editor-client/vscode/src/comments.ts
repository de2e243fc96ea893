/** Lets the person comment on a draft's lines, in VS Code's own comment threads. */

import * as vscode from "vscode";
import { sameUri } from "./documents";
import type { AnchoredComment, Draft } from "./draft";
import { hint } from "./messages";
import type { Proposals } from "./proposals";

const CONTROLLER_ID = "writegate.comments";

interface Shown {
  draft: Draft;
  thread: vscode.CommentThread;
}

export class Comments {
  private readonly controller = vscode.comments.createCommentController(CONTROLLER_ID, "Comments for the agent");
  private readonly shown = new Map<AnchoredComment, Shown>();
  /** The draft that each open comment box belongs to, by the box's URI. */
  private readonly boxes = new Map<string, Draft>();
  private lastActive: Draft | undefined;

  constructor(private readonly proposals: Proposals) {}

  register(): vscode.Disposable {
    this.controller.options = { prompt: "Comment for the agent", placeHolder: "Sent to the agent with your decision" };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) => {
        const draft = this.proposals.draftOf(uri);
        return draft && sameUri(uri, draft.annotatedUri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [];
      },
    };
    const command = vscode.commands.registerCommand;
    return vscode.Disposable.from(
      this.controller,
      command("writegate.addComment", (reply: vscode.CommentReply) => this.add(reply)),
      command("writegate.deleteComment", (thread: vscode.CommentThread) => this.delete(thread)),
      this.proposals.onDidChange(() => this.redraw()),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        this.lastActive = this.proposals.draftOf(editor?.document.uri) ?? this.lastActive;
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.noteTyping(document)),
      vscode.workspace.onDidCloseTextDocument((document) => this.noteBoxClosed(document)),
    );
  }

  private add({ thread, text }: vscode.CommentReply): void {
    const draft = this.proposals.draftOf(thread.uri);
    if (!draft) {
      hint("This review has ended.");
      return;
    }
    const comment = { line: (thread.range?.end.line ?? 0) + 1, text: text.trim(), anchor: draft.text };
    draft.lineComments.push(comment);
    for (const [box, unsent] of draft.unsentComments) if (unsent === text) draft.unsentComments.delete(box);
    this.show(draft, comment, thread);
    this.proposals.noteEdit(draft);
  }

  private delete(thread: vscode.CommentThread): void {
    for (const [comment, shown] of this.shown) {
      if (shown.thread !== thread) continue;
      shown.draft.lineComments = shown.draft.lineComments.filter((other) => other !== comment);
      this.shown.delete(comment);
      this.proposals.noteEdit(shown.draft);
    }
    thread.dispose();
  }

  /** A comment box is a document too. Its text goes with the decision, even if the person never presses Add. */
  private noteTyping(document: vscode.TextDocument): void {
    const { scheme, authority } = document.uri;
    if (scheme !== "comment" || authority !== CONTROLLER_ID) return;
    const box = document.uri.toString();
    const draft = this.boxes.get(box) ?? this.lastActive;
    if (!draft) return;
    this.boxes.set(box, draft);
    draft.unsentComments.set(box, document.getText());
    this.proposals.noteEdit(draft);
  }

  /** A box that closes while its draft stays on screen was cancelled. */
  private noteBoxClosed({ uri }: vscode.TextDocument): void {
    const box = uri.toString();
    const draft = this.boxes.get(box);
    if (!draft) return;
    this.boxes.delete(box);
    const isOnScreen = vscode.window.visibleTextEditors.some(({ document }) => sameUri(document.uri, draft.uri));
    if (!isOnScreen || !this.proposals.proposalOf(draft.uri)?.isPending) return;
    draft.unsentComments.delete(box);
    this.proposals.noteEdit(draft);
  }

  private redraw(): void {
    for (const [comment, { draft, thread }] of this.shown) {
      if (this.proposals.draftOf(draft.uri)) continue;
      thread.dispose();
      this.shown.delete(comment);
    }
    for (const draft of this.proposals.pending.flatMap(({ drafts }) => drafts)) {
      for (const comment of draft.lineComments) {
        const line = draft.lineOf(comment) - 1;
        const range = new vscode.Range(line, 0, line, 0);
        const thread = this.shown.get(comment)?.thread;
        if (!thread) this.show(draft, comment, this.controller.createCommentThread(draft.annotatedUri, range, []));
        else if (thread.range?.end.line !== line) thread.range = range;
      }
    }
  }

  private show(draft: Draft, comment: AnchoredComment, thread: vscode.CommentThread): void {
    thread.comments = [{ author: { name: "You" }, body: comment.text, mode: vscode.CommentMode.Preview }];
    thread.label = `For ${draft.review.caller}`;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    this.shown.set(comment, { draft, thread });
  }
}
