/** Tells the server which processes run in this window, so that their proposals open here and not in another. */

import * as vscode from "vscode";
import { didChangeTerminals } from "./methods";
import type { Server } from "./server";

export class Terminals {
  private readonly shells = new Map<vscode.Terminal, number>();

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable {
    for (const terminal of vscode.window.terminals) void this.add(terminal);
    return vscode.Disposable.from(
      vscode.window.onDidOpenTerminal((terminal) => this.add(terminal)),
      // A terminal that is relaunched has a new shell.
      vscode.window.onDidChangeTerminalShellIntegration(({ terminal }) => this.add(terminal)),
      vscode.window.onDidCloseTerminal((terminal) => {
        this.shells.delete(terminal);
        this.tellServer();
      }),
    );
  }

  /** Agents that are extensions run below this process. */
  tellServer(): void {
    void this.server.notify(didChangeTerminals, { pids: [process.pid, ...this.shells.values()] });
  }

  private async add(terminal: vscode.Terminal): Promise<void> {
    const pid = await terminal.processId;
    if (pid === undefined || pid <= 0 || terminal.exitStatus) return;
    this.shells.set(terminal, pid);
    this.tellServer();
  }
}
