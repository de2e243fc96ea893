/** Shows what the diff alone does not: warnings, clean-ups and changes of form, each at its line. */

import * as vscode from "vscode";
import type { Drafts } from "./drafts";
import { inform, reportError, warn } from "./messages";
import type { Queue } from "./queue";
import { DRAFT_SCHEME, type Review } from "./review";

export interface LineNote {
  kind: "warning" | "info";
  message: string;
  line: number;
}

export function notesOf({ proposal }: Review): LineNote[] {
  const note = (kind: LineNote["kind"], message: string, line?: number | null): LineNote => ({
    kind,
    message,
    line: Math.max(1, line ?? proposal.first_line),
  });
  return [
    ...proposal.warnings.map(({ message, line }) => note("warning", message, line)),
    ...proposal.cleanup_notes.map(({ message, line }) => note("info", message, line)),
    ...(proposal.form_change ? [note("info", `Also changes: ${proposal.form_change}.`)] : []),
    ...(proposal.operation === "removed" ? [note("info", "Accepting deletes this file.")] : []),
  ];
}

/** The lines that differ only in the spaces around them, for a person whose settings hide that from the diff. */
function whitespaceNotes(review: Review, document: vscode.TextDocument): LineNote[] {
  if (!vscode.workspace.getConfiguration("diffEditor", document).get("ignoreTrimWhitespace")) return [];
  const unmatched = new Map<string, number>();
  for (const line of review.proposal.base.split("\n")) unmatched.set(line, (unmatched.get(line) ?? 0) + 1);
  const changed = [...review.proposed.split("\n").entries()].filter(([, line]) => {
    const left = unmatched.get(line) ?? 0;
    unmatched.set(line, left - 1);
    return left <= 0;
  });
  const gone = new Set([...unmatched].filter(([, left]) => left > 0).map(([line]) => line.trim()));
  return changed
    .filter(([, line]) => gone.has(line.trim()))
    .map(([index]) => ({ kind: "info", message: "Whitespace changed", line: index + 1 }));
}

function decorationType(color: string): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderStyle: "solid",
    borderWidth: "1px 0",
    borderColor: new vscode.ThemeColor(color),
    overviewRulerColor: new vscode.ThemeColor(color),
    overviewRulerLane: vscode.OverviewRulerLane.Full,
    after: { color: new vscode.ThemeColor(color), margin: "0 0 0 2ch", fontWeight: "bold" },
  });
}

export function registerNotes(queue: Queue, drafts: Drafts): vscode.Disposable {
  const types = { warning: decorationType("editorWarning.foreground"), info: decorationType("editorInfo.foreground") };
  // VS Code moves decorations along with edits, so an editor is drawn again only when its review's state changes.
  const drawn = new WeakMap<vscode.TextEditor, Review["state"]>();
  const announced = new WeakSet<Review>();

  function draw(editor: vscode.TextEditor, review: Review): void {
    const ended = `This proposal was ${review.state}. Edits here are not written.`;
    const notes: LineNote[] = review.isPending
      ? [...notesOf(review), ...whitespaceNotes(review, editor.document)]
      : [{ kind: "warning", message: ended, line: editor.selection.active.line + 1 }];
    if (notes.length === 0) return;
    for (const kind of ["warning", "info"] as const) {
      const decorations = notes
        .filter((note) => note.kind === kind)
        .map(({ message, line }) => ({
          range: editor.document.lineAt(Math.min(line, editor.document.lineCount) - 1).range,
          hoverMessage: new vscode.MarkdownString().appendText(message),
          renderOptions: { after: { contentText: `${kind === "warning" ? "⚠" : "ℹ"} ${message}` } },
        }));
      editor.setDecorations(types[kind], decorations);
    }
  }

  /** A note's line may be off screen, or too long to leave room for it. */
  async function announce(review: Review): Promise<void> {
    announced.add(review);
    const notes = notesOf(review);
    const [first] = notes;
    if (!first) return;
    const text = `${review.name}: ${notes.map(({ message }) => message).join(" ")}`;
    const tell = first.kind === "warning" ? warn : inform;
    if (await tell(text, `Go to Line ${first.line}`)) await queue.focus(review, first.line);
  }

  function refresh(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const review = editor.document.uri.scheme === DRAFT_SCHEME && drafts.reviewOf(editor.document.uri);
      if (!review || drawn.get(editor) === review.state) continue;
      drawn.set(editor, review.state);
      draw(editor, review);
      if (review.isPending && !announced.has(review)) announce(review).catch(reportError);
    }
  }

  return vscode.Disposable.from(
    types.warning,
    types.info,
    vscode.window.onDidChangeVisibleTextEditors(refresh),
    queue.onDidChange(refresh),
  );
}
