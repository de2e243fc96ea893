/** Collects a file's errors before and after a write. The server works out which are new, and tells the agent. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { askForErrors, awaitReport, canBeAsked, hasChecker, lastReport, QUIET_MS, watchReports } from "./checkers";
import { findDocument, isByHand, textOf } from "./documents";
import type { Draft } from "./draft";
import { realLanguageOf } from "./languages";
import type { DidWriteParams, DidWriteResult, LineError } from "./protocol";
import { closeTabs, reviewUriIn, tabsOf, tabSteps } from "./tabs";

/** The server asks about no more closed files of a set than this. */
const MAX_CLOSED_FILES = 20;
/** A tab that was opened for a write that never came is closed after this long. */
const MAX_TAB_LIFE_MS = 10_000;

/** `undefined` where the checker has not said. */
type Errors = LineError[] | undefined;

function timeoutMs(): number {
  return vscode.workspace.getConfiguration("writegate").get("problemsTimeout", 0);
}

function isWorthChecking(draft: Draft): boolean {
  const page = findDocument(draft.uri);
  const language = findDocument(vscode.Uri.parse(draft.review.uri))?.languageId ?? (page && realLanguageOf(page));
  return timeoutMs() > 0 && !draft.isRemoval && !draft.oldName && hasChecker(language);
}

/** Checkers read the buffer, so what they say is about the old text only until it reloads. */
function holdsOldText(document: vscode.TextDocument, { buffer }: DidWriteParams): boolean {
  return buffer !== undefined && buffer.before !== buffer.after && textOf(document) === buffer.before;
}

export class ProblemCheck {
  /** The errors of files that were accepted here, from just before their write, by review id. */
  private readonly before = new Map<string, Errors>();
  /** The tabs that were opened only so that checkers look at their files, by URI. */
  private readonly borrowedTabs = new Map<string, NodeJS.Timeout>();

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      watchReports(),
      // A tab that the person has started to use is theirs.
      vscode.window.onDidChangeTextEditorSelection((change) => {
        if (isByHand(change)) this.borrowedTabs.delete(change.textEditor.document.uri.toString());
      }),
    );
  }

  /** Opening the real file starts its checker, which can then load while the person reads. */
  wakeChecker(draft: Draft): void {
    if (draft.review.operation === "created" || !isWorthChecking(draft)) return;
    void Promise.allSettled([vscode.workspace.openTextDocument(vscode.Uri.parse(draft.review.uri))]);
  }

  /** Has checkers look at the old text of the files that are about to be written, since nothing can afterwards. */
  async prepare(drafts: Draft[]): Promise<void> {
    let closedFiles = 0;
    const checks = drafts.filter(isWorthChecking).map(async ({ review: { id, operation, uri: name } }) => {
      const uri = vscode.Uri.parse(name);
      if (tabsOf(uri).length === 0 && ++closedFiles > MAX_CLOSED_FILES) return;
      const document = operation === "created" ? undefined : await vscode.workspace.openTextDocument(uri);
      this.before.set(id, document ? await this.oldErrors(document) : []);
    });
    // A file that VS Code can't open is written all the same, unchecked.
    await Promise.allSettled(checks);
  }

  private async oldErrors(document: vscode.TextDocument): Promise<Errors> {
    if (canBeAsked(document)) return askForErrors(document, timeoutMs() / 2);
    if (tabsOf(document.uri).length > 0) return lastReport(document);
    await this.borrowTab(document.uri);
    return awaitReport(document, [], timeoutMs() / 2);
  }

  private async newErrors(document: vscode.TextDocument, before: Errors, deadline: number): Promise<Errors> {
    const timeLeft = (): number => deadline - performance.now();
    if (!canBeAsked(document)) {
      if (tabsOf(document.uri).length === 0) await this.borrowTab(document.uri);
      return awaitReport(document, before ?? [], timeLeft());
    }
    // By then it has heard of the set's other files, which this one may import.
    await sleep(Math.min(QUIET_MS, timeLeft() / 2));
    return askForErrors(document, timeLeft());
  }

  /** `reload` brings the file's buffer up to date. A closed file that nobody reviewed here is not checked. */
  async collect(written: DidWriteParams, reload: () => Promise<void>): Promise<DidWriteResult | null> {
    const uri = vscode.Uri.parse(written.uri);
    const deadline = performance.now() + timeoutMs();
    const open = tabsOf(uri).length > 0 ? findDocument(uri) : undefined;
    const isPrepared = this.before.has(written.id);
    const isChecked = !written.removed && (isPrepared || (timeoutMs() > 0 && hasChecker(open?.languageId)));
    const canStillAsk = isChecked && !isPrepared && open && holdsOldText(open, written);
    const asking = canStillAsk ? this.oldErrors(open) : this.before.get(written.id);
    this.before.delete(written.id);
    try {
      await reload();
      if (!isChecked) return null;
      const [document, before] = await Promise.all([vscode.workspace.openTextDocument(uri), asking]);
      const after = await this.newErrors(document, before, deadline);
      // Without the old errors, only a file that has none is known to have no new one.
      if (!after || holdsOldText(document, written) || (!before && after.length > 0)) return null;
      return { errors: { before: before ?? [], after } };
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
    await tabSteps.run(async () => {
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
    tabSteps.start(() => closeTabs(tabsOf(uri).filter(({ isDirty }) => !isDirty)));
  }
}
