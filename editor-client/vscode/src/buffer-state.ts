/** Tells the server what LSP's document sync leaves out: whether a buffer has unsaved text, and its encoding. */

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { bufferState } from "./methods";

/** VS Code's names for the encodings that have a WHATWG label and follow no pattern. */
const LABELS: Record<string, string> = {
  utf8: "utf-8",
  utf8bom: "utf-8",
  utf16le: "utf-16le",
  utf16be: "utf-16be",
  big5hkscs: "big5-hkscs",
  cp866: "ibm866",
  cp950: "big5",
  eucjp: "euc-jp",
  euckr: "euc-kr",
  gb18030: "gb18030",
  gb2312: "gb2312",
  gbk: "gbk",
  koi8r: "koi8-r",
  koi8ru: "koi8-ru",
  koi8u: "koi8-u",
  macroman: "macintosh",
  shiftjis: "shift_jis",
};

function whatwgLabel(encoding: string): string | undefined {
  if (/^windows\d+$/.test(encoding)) return encoding.replace("windows", "windows-");
  if (/^iso8859\d+$/.test(encoding)) return encoding.replace("iso8859", "iso-8859-");
  return LABELS[encoding];
}

export async function sendBufferState(client: LanguageClient, document: vscode.TextDocument): Promise<void> {
  if (document.uri.scheme !== "file" || document.isClosed || !client.isRunning()) return;
  await client.sendNotification(bufferState, {
    uri: client.code2ProtocolConverter.asUri(document.uri),
    version: document.version,
    modified: document.isDirty,
    encoding: whatwgLabel(document.encoding),
  });
}

/** Saving, reverting and a change of encoding come as events with no text, which the language client drops. */
export function watchBufferState(client: LanguageClient): vscode.Disposable {
  return vscode.workspace.onDidChangeTextDocument(async ({ document, contentChanges }) => {
    if (contentChanges.length === 0) await sendBufferState(client, document);
  });
}
