/** Tells the person things, in a way that keeps an agent's text from becoming a link or an icon. */

import * as vscode from "vscode";

/** Notifications run `[label](command:…)` links and labels draw `$(icon)`; a zero-width space defuses both. */
export function inert(text: string): string {
  return text.replace(/[\]$](?=\()/g, "$&\u200b");
}

/** A notification without a button is cut to one line. */
const DISMISS = "OK";

export function warn(text: string, button = DISMISS): Thenable<string | undefined> {
  return vscode.window.showWarningMessage(inert(text), button);
}

export function inform(text: string, button = DISMISS): Thenable<string | undefined> {
  return vscode.window.showInformationMessage(inert(text), button);
}

export function hint(text: string): void {
  vscode.window.setStatusBarMessage(inert(text), 5000);
}

export function reportError(error: unknown): void {
  void vscode.window.showErrorMessage(inert(error instanceof Error ? error.message : String(error)), DISMISS);
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
