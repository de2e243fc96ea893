/** Lists past proposals by task, shows the diff and the person's draft of each, and offers Undo. */

import * as vscode from "vscode";
import { fileName, folderOf, nameOf as nameOfUri, virtualUri } from "./documents";
import { pageUri } from "./languages";
import { groupByTask, List, type Row } from "./lists";
import { count, hint, inert, reportError, warn } from "./messages";
import { history, historyEntry, taskDiff, undo } from "./methods";
import type { HistoryEntry, HistoryRow, TaskDiff } from "./protocol";
import type { Queue } from "./queue";
import type { Server } from "./server";
import { MAX_FILES_IN_DIFF, openChanges } from "./tabs";

const SCHEME = "writegate-history";
const TASK_SCHEME = "writegate-task";
/** The name under which the server proposes an undo that this window asks for. */
const UNDO_CALLER = "Undo";
const MAX_ROWS = 1000;
const REFRESH_DELAY_MS = 100;
const ICONS: Record<string, string> = { written: "check", rejected: "close", conflict: "warning" };

/** A row of the list, with the writes that its buttons act on. */
interface WritesRow extends Row {
  writes: [HistoryRow, ...HistoryRow[]];
}

/** The query of a page in a task's diff. A task can grow, so each opening has pages of its own. */
type TaskPage = [task: string, opening: number, uri: string, side: "before" | "after"];

function nameOf({ uri, path }: HistoryRow): string {
  return uri ? nameOfUri(vscode.Uri.parse(uri)) : path;
}

function whenOf(row: HistoryRow): string {
  const time = new Date(row.time);
  const isToday = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(vscode.env.language, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}

function fileRow(row: HistoryRow): WritesRow {
  const { id, caller, status, description, summary } = row;
  const name = nameOf(row);
  const details = [...folderOf(name), description, caller, whenOf(row)];
  const time = new Date(row.time).toLocaleString(vscode.env.language);
  return {
    id,
    label: inert(fileName(name)),
    description: inert(details.filter(Boolean).join(" · ")),
    tooltip: `${name}, from ${caller}: ${description}, ${time}${summary ? `\n${summary}` : ""}`,
    iconPath: new vscode.ThemeIcon(row.is_undone ? "discard" : (ICONS[status] ?? "circle-slash")),
    contextValue: `${row.can_undo ? "undoable" : ""} ${row.has_draft ? "drafted" : ""}`,
    command: { command: "writegate.showEntry", title: "Show Change", arguments: [row] },
    writes: [row],
  };
}

/** A task with one file needs no row of its own. Only the newest task starts open. */
function taskRow(writes: WritesRow["writes"], index: number): WritesRow {
  const [newest] = writes;
  if (writes.length === 1) return fileRow(newest);
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  return {
    id: `task-${newest.task}`,
    label: inert(newest.task_title),
    description: inert(`${count(newest.task_totals.files, "file")} · ${newest.caller} · ${whenOf(newest)}`),
    iconPath: new vscode.ThemeIcon("checklist"),
    contextValue: writes.some((row) => row.can_undo) ? "task" : "pastTask",
    collapsibleState: index === 0 ? Expanded : Collapsed,
    children: writes.map(fileRow),
    writes,
  };
}

export class HistoryView {
  private readonly list = new List("history");
  private readonly pageChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly undoing = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private lastTask: { opening: number; diff: Promise<TaskDiff> } | undefined;

  constructor(
    private readonly server: Server,
    private readonly queue: Queue,
  ) {}

  register(): vscode.Disposable {
    const command = vscode.commands.registerCommand;
    return vscode.Disposable.from(
      this.list.view,
      // Other writegate processes add to history too.
      this.list.view.onDidChangeVisibility(() => this.refresh()),
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: this.pageChanged.event,
        provideTextDocumentContent: async ({ query: id, fragment }) =>
          (await this.server.request(historyEntry, { id }))[fragment as "before" | "after" | "typed" | "comment"] ?? "",
      }),
      vscode.workspace.registerTextDocumentContentProvider(TASK_SCHEME, {
        provideTextDocumentContent: async ({ query }) => {
          const [task, opening, uri, side] = JSON.parse(query) as TaskPage;
          return (await this.loadTask(task, opening)).files.find((file) => file.uri === uri)?.[side] ?? "";
        },
      }),
      command("writegate.showTask", (row: WritesRow) => this.showTask(row)),
      command("writegate.showEntry", (row: HistoryRow) => this.showEntry(row)),
      command("writegate.openDraft", (row?: { id: string }) => this.openDraft(row?.id)),
      command("writegate.undo", (row?: WritesRow) => row && this.undo({ id: row.writes[0].id }, row.writes)),
      command("writegate.undoTask", (row?: WritesRow) => row && this.undo({ task: row.writes[0].task }, row.writes)),
      command("writegate.refreshHistory", () => this.refresh()),
    );
  }

  /** A set settles file by file, and is worth one refresh. */
  refresh(): void {
    clearTimeout(this.timer);
    if (!this.list.view.visible) return;
    this.timer = setTimeout(() => void this.load().catch(reportError), REFRESH_DELAY_MS);
  }

  private async load(): Promise<void> {
    if (!this.server.client.isRunning()) return;
    const rows = await this.server.request(history, { limit: MAX_ROWS });
    this.list.show(groupByTask(rows.filter(({ is_listed }) => is_listed)).map(taskRow));
  }

  private page(row: HistoryRow, part: keyof HistoryEntry): vscode.Uri {
    return pageUri(SCHEME, nameOf(row), row.id).with({ fragment: part });
  }

  private async showEntry(row: HistoryRow): Promise<void> {
    const { message } = await this.server.request(historyEntry, { id: row.id });
    if (message) {
      // There is no diff to show, as for a file that was only renamed.
      void vscode.window.showInformationMessage(inert(message));
      return;
    }
    const title = `${fileName(row.path)} (${row.description}, from ${row.caller})`;
    await vscode.commands.executeCommand("vscode.diff", this.page(row, "before"), this.page(row, "after"), title);
  }

  /** One request serves all the pages of a diff, also when VS Code restores it after a reload. */
  private loadTask(task: string, opening: number): Promise<TaskDiff> {
    if (this.lastTask?.opening !== opening) this.lastTask = { opening, diff: this.server.request(taskDiff, { task }) };
    return this.lastTask.diff;
  }

  /** Shows all that a task wrote as one multi-file diff. */
  private async showTask({ writes: [{ task, task_title }] }: WritesRow): Promise<void> {
    const opening = Date.now();
    const { files, notes } = await this.loadTask(task, opening);
    if (files.length > MAX_FILES_IN_DIFF)
      notes.push(`These are the first ${MAX_FILES_IN_DIFF} of ${files.length} files.`);
    if (notes.length > 0) void warn(notes.join(" "));
    if (files.length === 0) {
      hint("That task left no change to show.");
      return;
    }
    const page = (name: string, ...query: TaskPage): vscode.Uri => pageUri(TASK_SCHEME, name, JSON.stringify(query));
    const resources = files.slice(0, MAX_FILES_IN_DIFF).map(({ uri, from, before, after }) => {
      const name = nameOfUri(vscode.Uri.parse(uri));
      return {
        originalUri: before === undefined ? undefined : page(from ?? name, task, opening, uri, "before"),
        modifiedUri: after === undefined ? undefined : page(name, task, opening, uri, "after"),
      };
    });
    await openChanges(virtualUri(`${TASK_SCHEME}-all`, "all", String(opening)), `Task: ${task_title}`, resources);
  }

  /** With no `id`, the person picks from all that have a draft, by the file's name. */
  private async openDraft(id: string | undefined): Promise<void> {
    const rows = await this.server.request(history, { limit: MAX_ROWS });
    const row = id === undefined ? await pickDraft(rows) : rows.find((other) => other.id === id);
    if (!row) return;
    const entry = await this.server.request(historyEntry, { id: row.id });
    const parts = (["comment", "typed"] as const).filter((part) => typeof entry[part] === "string");
    if (parts.length === 0) void warn(entry.message ?? `History has no draft of ${nameOf(row)}.`);
    for (const part of parts) {
      const uri = this.page(row, part);
      // The person may have typed on since this was last opened.
      this.pageChanged.fire(uri);
      const title = `${fileName(row.path)} (your ${part === "typed" ? "draft" : "comment"})`;
      await vscode.commands.executeCommand("vscode.open", uri, { preview: false }, title);
    }
  }

  /** The undo arrives as a review. The person asked for it, so it goes ahead of the queue and takes the focus. */
  private async undo(target: { id: string } | { task: string }, rows: HistoryRow[]): Promise<void> {
    const key = JSON.stringify(target);
    if (this.undoing.has(key)) {
      hint("That undo is waiting for your review, in the Proposals list.");
      return;
    }
    this.undoing.add(key);
    const names = new Set(rows.flatMap(({ path, from }) => [path, from]));
    const wish = this.queue.expect(({ first: { review } }) => names.has(review.path) && review.caller === UNDO_CALLER);
    try {
      const { status, message } = await this.server.request(undo, target);
      if (status === "unchanged") hint(message);
      if (status === "refused" || status === "conflict") void warn(message);
    } catch {
      void warn("The writegate server stopped during this undo. If it still waits, it is in the Proposals list.");
    } finally {
      wish.dispose();
      this.undoing.delete(key);
    }
  }
}

async function pickDraft(rows: HistoryRow[]): Promise<HistoryRow | undefined> {
  const items = rows
    .filter((row) => row.has_draft)
    .map((row) => ({ label: inert(nameOf(row)), description: inert(`${row.description} · ${whenOf(row)}`), row }));
  const placeHolder = items.length > 0 ? "Which file's draft?" : "History has no drafts or comments of yours";
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.row;
}
