/** Registers commands that run as soon as they are pressed, even the first time. */

import * as vscode from "vscode";

/** Makes a command do nothing. */
const WARM_UP = "warmUp";

/**
 * VS Code holds back a command's first use for a round trip, to activate extensions. Keys typed after Accept would
 * overtake it and be accepted with the draft, so the first use is made here.
 */
export function registerWarm(id: string, run: (argument: unknown) => Promise<void>): vscode.Disposable {
  const command = vscode.commands.registerCommand(id, async (argument: unknown) => {
    if (argument !== WARM_UP) await run(argument);
  });
  void vscode.commands.executeCommand(id, WARM_UP);
  return command;
}
