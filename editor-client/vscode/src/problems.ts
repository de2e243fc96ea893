/** Finds the errors that a write brought into its file, for the agent to hear about. */

import * as vscode from "vscode";
import { findDocument, nextEvent, sameUri } from "./documents";
import type { Problem } from "./protocol";
import type { Accepted } from "./queue";
import type { Steps } from "./steps";
import { closeTabs, tabsOf } from "./tabs";

/** Checkers report in rounds, such as syntax and then types. This long without one means that they are done. */
const QUIET_MS = 300;

interface Manifest {
  main?: string;
  activationEvents?: string[];
  contributes?: { languages?: { id: string }[] };
}

function errorsIn(uri: vscode.Uri): vscode.Diagnostic[] {
  return vscode.languages.getDiagnostics(uri).filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error);
}

/** Whether anything reports on this language: it has done so, or an extension runs code for it. */
function hasChecker(language: string): boolean {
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

/** Made before the buffer reloads, so that it knows the errors that were there already. */
export class ProblemWatch {
  private readonly deadline: number;
  private readonly known: string[];
  private readonly wasChecked: boolean;

  constructor(
    private readonly uri: vscode.Uri,
    private readonly steps: Steps,
  ) {
    this.deadline = performance.now() + vscode.workspace.getConfiguration("writegate").get("problemsTimeout", 0);
    this.known = errorsIn(uri).map(({ message }) => message);
    this.wasChecked = tabsOf(uri).length > 0 && findDocument(uri) !== undefined;
  }

  /** `accepted` is missing for a write that no one reviewed here, which is no reason to open its file. */
  async collect(accepted: Accepted | undefined): Promise<Problem[]> {
    const { uri } = this;
    const language = findDocument(uri)?.languageId ?? accepted?.language;
    if (this.timeLeft <= 0 || !language || !hasChecker(language)) return [];
    if (this.wasChecked) {
      await this.awaitReports();
      return this.newErrors().map(asProblem);
    }
    if (!accepted) return [];

    // Most checkers look only at files that have a tab, so it gets one behind the others for a moment.
    const document = await vscode.workspace.openTextDocument(uri);
    const behind = { background: true, preserveFocus: true, preview: false };
    const needsTab = tabsOf(uri).length === 0;
    if (needsTab) await this.steps.run(async () => vscode.commands.executeCommand("vscode.open", uri, behind));
    await this.awaitReports();
    // Nothing had checked the old text, so an error on a line that it had may well be old too.
    const oldLines = new Set(accepted.proposal.base.split("\n").filter((line) => line.trim()));
    const errors = this.newErrors().filter(({ range }) => {
      return !oldLines.has(document.lineAt(document.validatePosition(range.start)).text);
    });
    if (needsTab) this.steps.start(() => closeTabs(tabsOf(uri).filter((tab) => !tab.isActive && !tab.isDirty)));
    return errors.map(asProblem);
  }

  private get timeLeft(): number {
    return this.deadline - performance.now();
  }

  private async awaitReports(): Promise<void> {
    const isOurs = ({ uris }: vscode.DiagnosticChangeEvent): boolean => uris.some((uri) => sameUri(uri, this.uri));
    while (this.timeLeft > 0) {
      const wait = this.newErrors().length > 0 ? Math.min(QUIET_MS, this.timeLeft) : this.timeLeft;
      if (!(await nextEvent(vscode.languages.onDidChangeDiagnostics, isOurs, wait))) return;
    }
  }

  /** Lines move in a write, so errors are matched by their message. */
  private newErrors(): vscode.Diagnostic[] {
    const known = [...this.known];
    return errorsIn(this.uri).filter(({ message }) => {
      const index = known.indexOf(message);
      if (index >= 0) known.splice(index, 1);
      return index < 0;
    });
  }
}

function asProblem({ range, message }: vscode.Diagnostic): Problem {
  return { line: range.start.line + 1, message };
}
