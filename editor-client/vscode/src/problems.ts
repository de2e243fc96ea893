/** Collects a file's errors before and after a write. The server works out which are new, and tells the agent. */

import * as vscode from "vscode";
import { findDocument, isByHand, nextEvent, sameUri, textOf } from "./documents";
import type { Draft } from "./draft";
import type { DidWriteParams, DidWriteResult } from "./protocol";
import type { Steps } from "./steps";
import { closeTabs, reviewUriIn, tabsOf } from "./tabs";

/** Checkers report in rounds, such as syntax and then types. This long without one means that they are done. */
const QUIET_MS = 300;
/** The server asks about no more closed files of a set than this. */
const MAX_CLOSED_FILES = 20;
/** A tab that was opened for a write that never came is closed after this long. */
const MAX_TAB_LIFE_MS = 10_000;

type Errors = NonNullable<DidWriteResult["errors"]>["before"];

interface Manifest {
  main?: string;
  activationEvents?: string[];
  contributes?: { languages?: { id: string }[] };
}

function timeoutMs(): number {
  return vscode.workspace.getConfiguration("writegate").get("problemsTimeout", 0);
}

function errorsIn(uri: vscode.Uri): Errors {
  const document = findDocument(uri);
  const errors: Errors = [];
  for (const { severity, range, message } of vscode.languages.getDiagnostics(uri)) {
    if (severity !== vscode.DiagnosticSeverity.Error) continue;
    const text = document?.lineAt(document.validatePosition(range.start)).text ?? "";
    errors.push({ line: range.start.line + 1, message, text });
  }
  return errors;
}

/** Whether anything reports on this language: it has done so, or an extension runs code for it. */
function hasChecker(language: string | undefined): boolean {
  if (language === undefined || timeoutMs() === 0) return false;
  const hasReported = vscode.workspace.textDocuments.some(
    ({ languageId, uri }) => languageId === language && errorsIn(uri).length > 0,
  );
  if (hasReported) return true;
  if (language === "plaintext" || language === "markdown") return false;
  return vscode.extensions.all.some(({ packageJSON }) => {
    const { main, activationEvents, contributes } = packageJSON as Manifest;
    const declares = contributes?.languages?.some(({ id }) => id === language);
    return main !== undefined && (declares || activationEvents?.includes(`onLanguage:${language}`));
  });
}

/** Whether these are the errors that were reported before, in the same places. */
function isSameReport(errors: Errors, known: Errors): boolean {
  const keyOf = (list: Errors): string => JSON.stringify(list.map(({ line, message }) => [line, message]));
  return keyOf(errors) === keyOf(known);
}

/** A checker says nothing of a file that has no errors, so silence is waited out to the end. */
async function awaitErrors(uri: vscode.Uri, known: Errors, waitMs: number): Promise<Errors> {
  const deadline = performance.now() + waitMs;
  const isOurs = ({ uris }: vscode.DiagnosticChangeEvent): boolean => uris.some((other) => sameUri(other, uri));
  for (;;) {
    const timeLeft = deadline - performance.now();
    const hasNews = errorsIn(uri).length > 0 && !isSameReport(errorsIn(uri), known);
    const wait = hasNews ? Math.min(QUIET_MS, timeLeft) : timeLeft;
    if (wait <= 0 || !(await nextEvent(vscode.languages.onDidChangeDiagnostics, isOurs, wait))) break;
  }
  // An old report's line numbers would quote the wrong lines of the new text.
  return isSameReport(errorsIn(uri), known) ? known : errorsIn(uri);
}

/** Checkers read the buffer, so what they say of one that has yet to reload is about the old text. */
function lacksWrite(uri: vscode.Uri, { buffer }: DidWriteParams): boolean {
  const document = findDocument(uri);
  if (!document || !buffer) return false;
  return buffer.before !== buffer.after && textOf(document) === buffer.before;
}

export class ProblemCheck {
  /** The errors of files that were accepted here, from just before their write, by review id. */
  private readonly before = new Map<string, Errors>();
  /** The tabs that were opened only so that checkers look at their files, by URI. */
  private readonly borrowedTabs = new Map<string, NodeJS.Timeout>();

  constructor(private readonly steps: Steps) {}

  register(): vscode.Disposable {
    // A tab that the person has started to use is theirs.
    return vscode.window.onDidChangeTextEditorSelection((change) => {
      if (isByHand(change)) this.borrowedTabs.delete(change.textEditor.document.uri.toString());
    });
  }

  /** Has checkers look at the old text of the files that are about to be written, since nothing can afterwards. */
  async prepare(drafts: Draft[]): Promise<void> {
    const checks: Promise<void>[] = [];
    for (const draft of drafts) {
      const { id, operation } = draft.review;
      const uri = vscode.Uri.parse(draft.review.uri);
      if (draft.isRemoval || draft.oldName || !hasChecker(findDocument(draft.uri)?.languageId)) continue;
      if (operation === "created") this.before.set(id, []);
      else if (tabsOf(uri).length > 0) this.before.set(id, errorsIn(uri));
      else if (checks.length < MAX_CLOSED_FILES) checks.push(this.checkClosedFile(id, uri));
    }
    // A file that VS Code can't open is written all the same, unchecked.
    await Promise.allSettled(checks);
  }

  private async checkClosedFile(id: string, uri: vscode.Uri): Promise<void> {
    await this.borrowTab(uri);
    this.before.set(id, await awaitErrors(uri, [], timeoutMs() / 2));
  }

  /** `reload` brings the file's buffer up to date. A closed file that nobody reviewed here is not checked. */
  async collect(written: DidWriteParams, reload: () => Promise<void>): Promise<DidWriteResult | null> {
    const uri = vscode.Uri.parse(written.uri);
    const deadline = performance.now() + timeoutMs();
    const isChecked = tabsOf(uri).length > 0 && hasChecker(findDocument(uri)?.languageId);
    const before = this.before.get(written.id) ?? (isChecked ? errorsIn(uri) : undefined);
    this.before.delete(written.id);
    try {
      await reload();
      if (!before || written.removed) return null;
      if (tabsOf(uri).length === 0) await this.borrowTab(uri);
      const after = await awaitErrors(uri, before, deadline - performance.now());
      return lacksWrite(uri, written) ? null : { errors: { before, after } };
    } finally {
      this.returnTab(uri);
    }
  }

  /** The review has ended, whether or not its file was written. */
  forget(id: string): void {
    this.before.delete(id);
  }

  /** Most checkers look only at files that have a tab, so this one gets a tab behind the others for a moment. */
  private async borrowTab(uri: vscode.Uri): Promise<void> {
    await vscode.workspace.openTextDocument(uri);
    await this.steps.run(async () => {
      const { all, activeTabGroup } = vscode.window.tabGroups;
      const own = [activeTabGroup, ...all].find(({ activeTab }) => activeTab && !reviewUriIn(activeTab));
      const behind = { viewColumn: own?.viewColumn, background: true, preserveFocus: true, preview: false };
      await vscode.commands.executeCommand("vscode.open", uri, behind);
    });
    const timer = setTimeout(() => this.returnTab(uri), MAX_TAB_LIFE_MS);
    this.borrowedTabs.set(uri.toString(), timer);
  }

  private returnTab(uri: vscode.Uri): void {
    clearTimeout(this.borrowedTabs.get(uri.toString()));
    if (!this.borrowedTabs.delete(uri.toString())) return;
    this.steps.start(() => closeTabs(tabsOf(uri).filter(({ isDirty }) => !isDirty)));
  }
}
