/** Knows where the person was working: to tell the server which window is theirs, and to hand the focus back. */

import * as vscode from "vscode";
import { isByHand } from "./documents";
import { didFocus } from "./methods";
import { REVIEW_SCHEMES } from "./proposals";
import type { Server } from "./server";

export class Focus {
  // VS Code does not say where the focus is, so these go by the last sign of use.
  private lastWorkedIn: "editor" | "terminal" = "editor";
  isInReview = false;

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable {
    const noteTerminal = (): void => {
      this.lastWorkedIn = "terminal";
      this.isInReview = false;
    };
    return vscode.Disposable.from(
      vscode.window.onDidChangeWindowState(() => this.tellServer()),
      vscode.window.onDidChangeTextEditorSelection((change) => {
        if (!isByHand(change)) return;
        this.isInReview = REVIEW_SCHEMES.includes(change.textEditor.document.uri.scheme);
        if (!this.isInReview) this.lastWorkedIn = "editor";
      }),
      vscode.window.onDidChangeActiveTerminal((terminal) => terminal && noteTerminal()),
      vscode.window.onDidChangeTerminalState(noteTerminal),
      vscode.window.onDidStartTerminalShellExecution(noteTerminal),
    );
  }

  tellServer(): void {
    if (vscode.window.state.focused) void this.server.notify(didFocus, {});
  }

  /** A button in the status bar keeps the focus after a click, and a Space would press it again. */
  async leaveStatusBar(): Promise<void> {
    const terminal = vscode.window.activeTerminal;
    if (terminal && this.lastWorkedIn === "terminal") {
      this.isInReview = false;
      terminal.show();
      return;
    }
    await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
  }
}
