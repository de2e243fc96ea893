/** Shows what a diff alone does not: the summary, warnings, notes and comments, each in one line above the code. */

import * as vscode from "vscode";
import { sameUri } from "./documents";
import { BASE_SCHEME, DRAFT_SCHEME, type Draft } from "./draft";
import { count, inert } from "./messages";
import type { Proposals } from "./proposals";
import type { Stage } from "./stage";
import { warningsOf } from "./warnings";

/** The heading goes this far above the first change, which is within the lines that a diff leaves unfolded. */
const HEADING_OFFSET = 2;
const WARNING_COLOR = new vscode.ThemeColor("editorWarning.foreground");

export function button(title: string, command: string, ...args: unknown[]): vscode.Command {
  return { title, command: `writegate.${command}`, arguments: args };
}

/** A narrow editor cuts the line off, so its tooltip and a click give the whole text. */
export function sentence(icon: string, text: string): vscode.Command {
  return { ...button(`$(${icon})\u00a0${inert(text).replace(/\s+/g, " ")}`, "showNote", text), tooltip: text };
}

function commentOf(text: string, command: string, target: unknown): vscode.Command {
  return { ...button(`$(comment)\u00a0You: ${inert(text)}`, command, target), tooltip: `${text}\nClick to edit.` };
}

/** The lines at the top of a file's changes. */
function headingOf(draft: Draft, isInMultiDiff: boolean): vscode.Command[][] {
  const { proposal } = draft;
  const { id, summary, as_sent, from } = draft.review;
  if (proposal.hasEnded) {
    const fate = proposal.state === "closed" ? "What you type here goes only to History. " : "";
    return [[sentence("circle-slash", `Ended. ${fate}${proposal.ending ?? ""}`)]];
  }
  if (draft.isLeftOut) return [[button("$(circle-slash)\u00a0Left out. Put it back", "leaveOut", id)]];

  const top: vscode.Command[] = [];
  const isFirstInSight = draft === proposal.first || !isInMultiDiff;
  if (proposal.isSet && !isInMultiDiff) top.push(button(`Show all ${proposal.name}`, "showWhole", proposal.setUri));
  const warnings = isFirstInSight ? proposal.warnings : [];
  const isOnlyOneHere = warnings.length === 1 && warnings[0]?.draft === draft && !warnings[0].line;
  if (warnings.length > 0 && !isOnlyOneHere)
    top.push(button(`$(warning)\u00a0${count(warnings.length, "warning")}`, "showWarning"));
  if (summary && isFirstInSight) top.push(sentence("sparkle", summary));

  const rows = [top];
  for (const { message, line } of warningsOf(draft)) if (!line) rows.push([sentence("warning", message)]);
  if (typeof as_sent === "string" && as_sent !== draft.text)
    top.unshift(button("Take the text as sent", "takeAsSent", id));
  // A multi-file diff shows a rename in the file's header, so a note that ends in the old name adds nothing.
  const notes = draft.review.notes.filter((note) => !(isInMultiDiff && from && note.endsWith(from)));
  rows.push(...notes.map((note) => [sentence("info", note)]));
  if (draft.comment.trim()) rows.push([commentOf(draft.comment, "editComment", draft.uri)]);
  return rows.filter((row) => row.length > 0);
}

export function registerNotes(proposals: Proposals, stage: Stage): vscode.Disposable {
  const badgesChanged = new vscode.EventEmitter<vscode.Uri[]>();
  let warned: vscode.Uri[] = [];
  const dimmed = vscode.window.createTextEditorDecorationType({ opacity: "0.4", isWholeLine: true });
  const warning = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("inputValidation.warningBackground"),
    borderColor: WARNING_COLOR,
    borderStyle: "solid",
    borderWidth: "1px 0",
    overviewRulerColor: WARNING_COLOR,
    after: {
      contentText: "\u00a0⚠\u00a0",
      margin: "0 0 0 1ch",
      color: new vscode.ThemeColor("statusBarItem.warningForeground"),
      backgroundColor: new vscode.ThemeColor("statusBarItem.warningBackground"),
    },
  });

  function lensesOf({ uri, lineCount }: vscode.TextDocument): vscode.CodeLens[] {
    const draft = proposals.draftOf(uri);
    if (!draft) return [];
    const isInMultiDiff = stage.isInMultiDiff(draft.proposal);
    const lenses: vscode.CodeLens[] = [];
    const add = (line: number, command: vscode.Command): void => {
      const start = new vscode.Position(Math.min(line, lineCount) - 1, 0);
      lenses.push(new vscode.CodeLens(new vscode.Range(start, start), command));
    };
    if (sameUri(uri, draft.annotatedUri)) {
      for (const comment of draft.lineComments.filter(({ text }) => text.trim())) {
        add(draft.lineOf(comment), commentOf(comment.text.trim(), "comment", { uri, comment }));
      }
    }
    // A deleted file has only its old side in a multi-file diff, and only its new one in a narrow diff.
    if (!sameUri(uri, isInMultiDiff ? draft.annotatedUri : draft.uri)) return lenses;
    const top = Math.max(1, draft.firstChangedLine - HEADING_OFFSET);
    for (const [index, row] of headingOf(draft, isInMultiDiff).entries()) {
      for (const command of row) add(top + index, command);
    }
    for (const { line, message } of warningsOf(draft)) if (line) add(line, sentence("warning", message));
    return lenses;
  }

  function redrawBadges(): void {
    const now = proposals.pending.flatMap(({ warnings }) => warnings.map(({ draft }) => draft.uri));
    if (String(now) !== String(warned)) badgesChanged.fire([...now, ...warned]);
    warned = now;
  }

  function decorate(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { uri, lineCount } = editor.document;
      const draft = proposals.draftOf(uri);
      if (!draft) continue;
      const isDimmed = draft.proposal.hasEnded || draft.isLeftOut;
      editor.setDecorations(dimmed, isDimmed ? [new vscode.Range(0, 0, lineCount, 0)] : []);
      const marks: vscode.DecorationOptions[] = [];
      for (const { line, message } of sameUri(uri, draft.uri) ? warningsOf(draft) : []) {
        if (!line) continue;
        const { range } = editor.document.lineAt(Math.min(line, lineCount) - 1);
        marks.push({ range, hoverMessage: new vscode.MarkdownString().appendCodeblock(message, "plaintext") });
      }
      editor.setDecorations(warning, marks);
    }
  }

  return vscode.Disposable.from(
    dimmed,
    warning,
    vscode.languages.registerCodeLensProvider([{ scheme: DRAFT_SCHEME }, { scheme: BASE_SCHEME }], {
      onDidChangeCodeLenses: proposals.onDidChange,
      provideCodeLenses: (document) => lensesOf(document),
    }),
    // A tab's title is fixed once it is open, and a badge is not.
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: badgesChanged.event,
      provideFileDecoration: (uri) => {
        const draft = proposals.draftOf(uri);
        return draft && warningsOf(draft).length > 0 ? new vscode.FileDecoration("⚠", "Warning", WARNING_COLOR) : null;
      },
    }),
    vscode.commands.registerCommand("writegate.showNote", (text: string) => {
      void vscode.window.showInformationMessage(inert(text), "OK");
    }),
    vscode.window.onDidChangeVisibleTextEditors(() => decorate()),
    proposals.onDidChange(() => {
      redrawBadges();
      decorate();
    }),
  );
}
