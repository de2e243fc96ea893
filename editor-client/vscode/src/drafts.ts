/** Serves both sides of each proposal from memory, and remembers edited drafts across a reload. */

import * as vscode from "vscode";
import { findDocument, textOf } from "./documents";
import { BASE_SCHEME, DRAFT_SCHEME, type Review } from "./review";
import { activeTab, draftIn, dropUnsaved, closeTabs, isOverview, tabsOf } from "./tabs";

/** VS Code hides larger documents from extensions, so edits to one would be missed. */
const LARGEST_EDITABLE = 50 * 1024 * 1024;

export class Drafts implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  private readonly reviews = new Map<string, Review>();

  constructor(private readonly memory: vscode.Memento) {}

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(DRAFT_SCHEME, this, { isCaseSensitive: true }),
      vscode.workspace.registerTextDocumentContentProvider(BASE_SCHEME, {
        provideTextDocumentContent: (uri) => this.reviewOf(uri)?.proposal.base ?? "",
      }),
      vscode.workspace.onDidChangeTextDocument(async ({ document, contentChanges }) => {
        const review = document.uri.scheme === DRAFT_SCHEME && this.reviewOf(document.uri);
        if (!review) return;
        // VS Code's own backup of unsaved text lags, and can be switched off.
        if (contentChanges.length > 0) void this.memory.update(document.uri.toString(), review.editedText);
        await forestallAutoSave(document);
      }),
    );
  }

  /** Every review that has a draft, oldest first. */
  all(): Review[] {
    return [...this.reviews.values()];
  }

  get(id: string): Review | undefined {
    return this.reviews.get(id);
  }

  reviewOf(uri: vscode.Uri | undefined): Review | undefined {
    return uri && [DRAFT_SCHEME, BASE_SCHEME].includes(uri.scheme) ? this.get(uri.query) : undefined;
  }

  add(review: Review): void {
    this.reviews.set(review.proposal.id, review);
  }

  /** Closes a draft's tabs and forgets its text. */
  async discard(draft: vscode.Uri): Promise<void> {
    await dropUnsaved(draft);
    const tabs = tabsOf(draft);
    // Someone who decided in this tab goes on typing in the editor that takes its place.
    const handsOverFocus = this.reviewOf(draft)?.isDecided && tabs.some((tab) => tab === activeTab());
    await closeTabs(tabs, !handsOverFocus);
    this.reviews.delete(draft.query);
    if (this.rememberedText(draft) !== undefined) await this.memory.update(draft.toString(), undefined);
  }

  remembered(): vscode.Uri[] {
    return this.memory.keys().flatMap((key) => (key.startsWith(`${DRAFT_SCHEME}:`) ? [vscode.Uri.parse(key)] : []));
  }

  rememberedText(draft: vscode.Uri): string | undefined {
    return this.memory.get(draft.toString());
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    const size = this.savedText(uri).length;
    const permissions = size > LARGEST_EDITABLE ? vscode.FilePermission.Readonly : undefined;
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size, permissions };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    const text = this.savedText(uri);
    // Only a BOM overrides the person's encoding settings. It shows in the status bar, so plain ASCII goes without.
    const isAscii = Buffer.byteLength(text) === text.length;
    const needsBom = !isAscii || vscode.workspace.getConfiguration("files").get("encoding") !== "utf8";
    return Buffer.from(needsBom ? `\ufeff${text}` : text);
  }

  /** Saving keeps the draft, and decides nothing. */
  writeFile(uri: vscode.Uri): void {
    const document = findDocument(uri);
    if (!document) throw vscode.FileSystemError.NoPermissions("A proposal can only be changed in its editor.");
    const review = this.reviewOf(uri);
    if (review) review.saved = textOf(document);
  }

  delete(): void {
    // `discard` does the forgetting, once the tabs are closed.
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

  /** A tab restored by a reload has no review. It reads as text all the same, rather than as an error page. */
  private savedText(uri: vscode.Uri): string {
    return this.reviewOf(uri)?.saved ?? this.rememberedText(uri) ?? "";
  }
}

/** Saves the active draft without the formatters and trimmers that would rewrite the proposal. */
export async function saveActiveDraft(): Promise<void> {
  const tab = activeTab();
  if (tab && (draftIn(tab) || isOverview(tab))) {
    await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
  }
}

/** No setting exempts a document from auto-save and its formatters, but a draft that is already saved is left alone. */
async function forestallAutoSave(document: vscode.TextDocument): Promise<void> {
  if (!document.isDirty) return;
  if (vscode.workspace.getConfiguration("files", document).get("autoSave") !== "off") await saveActiveDraft();
}
