/** Finds text documents, reads them as the protocol's text, and waits for them to change. */

import * as vscode from "vscode";

export function sameUri(a: vscode.Uri, b: vscode.Uri): boolean {
  return a.toString() === b.toString();
}

export function findDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => sameUri(document.uri, uri));
}

export function withNewlines(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

export function textOf(document: vscode.TextDocument): string {
  return withNewlines(document.getText());
}

/** Resolves to true at the first event that fits, or to false when the time is up. */
export function nextEvent<T>(event: vscode.Event<T>, fits: (value: T) => boolean, timeoutMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (happened: boolean): void => {
      clearTimeout(timer);
      listener.dispose();
      resolve(happened);
    };
    const timer = setTimeout(finish, timeoutMs, false);
    const listener = event((value) => {
      if (fits(value)) finish(true);
    });
  });
}
