/** Moves text that the person typed, and that has nowhere else to live, into an untitled editor. */

import * as vscode from "vscode";
import { textOf } from "./documents";
import type { Drafts } from "./drafts";
import { warn } from "./messages";
import { fileName } from "./review";
import { allTabs, aside, draftIn } from "./tabs";

export async function rescue(content: string, language: string | undefined, reason: string): Promise<void> {
  const document = await vscode.workspace.openTextDocument({ content, language });
  await vscode.window.showTextDocument(document, aside());
  void warn(`${reason} Your version is kept in ${document.uri.path}.`);
}

/** Clears away drafts that have no review, as after a reload, and rescues the edited ones. */
export async function clearOrphans(drafts: Drafts): Promise<void> {
  const uris = [...allTabs().flatMap((tab) => draftIn(tab) ?? []), ...drafts.remembered()];
  const orphans = new Map(uris.filter((uri) => !drafts.reviewOf(uri)).map((uri) => [uri.toString(), uri]));
  for (const uri of orphans.values()) {
    const document = await vscode.workspace.openTextDocument(uri);
    const edited = drafts.rememberedText(uri) ?? (document.isDirty ? textOf(document) : undefined);
    if (edited !== undefined) {
      const reason = `The review of ${fileName(uri.path)} was interrupted.`;
      await rescue(edited, document.languageId, reason);
    }
    await drafts.discard(uri);
  }
}
