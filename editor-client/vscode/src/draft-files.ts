/** Serves both sides of each proposal from memory, and keeps saves and their formatters away from drafts. */

import * as vscode from "vscode";
import { changeText, findDocument, textOf } from "./documents";
import { BASE_SCHEME, DRAFT_SCHEME, type Draft } from "./draft";
import type { SaveActions } from "./edit-log";
import { hint, reportError } from "./messages";
import type { Proposals } from "./proposals";

/** VS Code hides larger documents from extensions, so edits to one would be missed. */
const MAX_EDITABLE_LENGTH = 50 * 1024 * 1024;

const marking = new Map<string, Promise<void>>();

/**
 * Drops a draft's unsaved mark and leaves its text. Then auto-save has nothing to format, and closing asks nothing.
 *
 * Save and Revert act only on the active editor, or run formatters. But VS Code drops the mark of any file that it is
 * about to delete, and `DraftFiles` then refuses the delete.
 */
export async function markSaved(uri: vscode.Uri): Promise<void> {
  const key = uri.toString();
  while (marking.has(key)) await marking.get(key);
  if (uri.scheme !== DRAFT_SCHEME || !findDocument(uri)?.isDirty) return;
  const edit = new vscode.WorkspaceEdit();
  edit.deleteFile(uri);
  const done = Promise.allSettled([vscode.workspace.applyEdit(edit)]).then(() => void marking.delete(key));
  marking.set(key, done);
  await done;
}

function saveActionsFor(document: vscode.TextDocument): SaveActions {
  const settings = vscode.workspace.getConfiguration(undefined, document);
  const trimSettings = ["trimTrailingWhitespace", "trimFinalNewlines", "insertFinalNewline"];
  const codeActions = Object.keys(settings.get<object | null>("editor.codeActionsOnSave") ?? {});
  return {
    trims: trimSettings.some((name) => settings.get(`files.${name}`) === true),
    formats: settings.get("editor.formatOnSave") === true || codeActions.length > 0,
  };
}

/** Typing, deleting and pasting make one change for each cursor. The cursor's move may be reported first. */
function isAtCursor({ document, contentChanges }: vscode.TextDocumentChangeEvent): boolean {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document !== document) return false;
  return contentChanges.every(({ range, rangeOffset, text }) => {
    const end = document.positionAt(rangeOffset + text.length);
    return editor.selections.some(({ active }) => [range.start, range.end, end].some((at) => at.isEqual(active)));
  });
}

export class DraftFiles implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  /** Texts that this extension is putting into drafts for the person. */
  private readonly expected = new WeakMap<Draft, string>();

  constructor(private readonly proposals: Proposals) {}

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(DRAFT_SCHEME, this, { isCaseSensitive: true }),
      vscode.workspace.registerTextDocumentContentProvider(BASE_SCHEME, {
        provideTextDocumentContent: (uri) => this.proposals.draftOf(uri)?.review.base ?? "",
      }),
      vscode.workspace.onDidChangeTextDocument((change) => this.noteChange(change)),
      vscode.workspace.onWillSaveTextDocument(({ document }) => this.draftIn(document)?.edits.noteSaveStart()),
    );
  }

  /** Replaces a draft's text as the person's own change, which Undo takes back. */
  async setText(draft: Draft, text: string): Promise<void> {
    this.expected.set(draft, text);
    await changeText(await vscode.workspace.openTextDocument(draft.uri), text);
  }

  private draftIn({ uri }: vscode.TextDocument): Draft | undefined {
    return uri.scheme === DRAFT_SCHEME ? this.proposals.draftOf(uri) : undefined;
  }

  private noteChange(change: vscode.TextDocumentChangeEvent): void {
    const { document, contentChanges, reason } = change;
    const draft = this.draftIn(document);
    if (!draft) return;
    if (document.isDirty) markSaved(draft.uri).catch(reportError);
    if (contentChanges.length === 0) return;
    const text = textOf(document);
    const isUndoOrRedo = reason !== undefined;
    if (isUndoOrRedo || text === this.expected.get(draft) || isAtCursor(change)) draft.edits.noteOwnChange(text);
    else draft.edits.noteOtherChange(text, saveActionsFor(document));
    this.expected.delete(draft);
    this.proposals.noteEdit(draft);
  }

  /** It never changes, so VS Code never reloads a draft under the person's hands. */
  stat(uri: vscode.Uri): vscode.FileStat {
    const draft = this.proposals.draftOf(uri);
    const size = draft?.proposed.length ?? 0;
    const isEditable = draft !== undefined && draft.review.is_editable && size <= MAX_EDITABLE_LENGTH;
    const permissions = isEditable ? undefined : vscode.FilePermission.Readonly;
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size, permissions };
  }

  /** A tab restored by a reload has no draft. It reads as empty until it is closed, rather than as an error page. */
  readFile(uri: vscode.Uri): Uint8Array {
    const text = this.proposals.draftOf(uri)?.edits.shownText ?? "";
    // Only a BOM overrides the person's encoding settings. It shows in the status bar, so plain ASCII goes without.
    const isAscii = Buffer.byteLength(text) === text.length;
    const needsBom = !isAscii || vscode.workspace.getConfiguration("files").get("encoding") !== "utf8";
    return Buffer.from(needsBom ? `\ufeff${text}` : text);
  }

  /** A save got through, as File > Save does. It decides nothing, and what its actions did is taken back. */
  writeFile(uri: vscode.Uri): void {
    const draft = this.proposals.draftOf(uri);
    if (!draft || !findDocument(uri)) {
      throw vscode.FileSystemError.NoPermissions("A proposal can only be changed in its editor.");
    }
    const { shownText } = draft.edits;
    const text = draft.edits.noteSaveEnd();
    if (text === shownText) return;
    draft.edits.noteOwnChange(text);
    this.setText(draft, text).catch(reportError);
    hint("Saving reformatted the draft, so that was taken back. Undo brings it back.");
  }

  delete(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readDirectory(): [] {
    return [];
  }

  createDirectory(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }

  rename(uri: vscode.Uri): never {
    throw vscode.FileSystemError.NoPermissions(uri);
  }
}
