/** Lists past proposals, shows the diff of each, and offers Undo. */

import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import { hint, reportError, warn } from "./messages";
import { history, historyEntry, type HistoryEntry, undo } from "./protocol";
import type { Queue } from "./queue";
import { fileName, virtualUri } from "./review";
import type { Server } from "./server";

const SCHEME = "writegate-history";
const ICONS: Record<string, string> = { written: "check", rejected: "close", conflict: "warning" };

function itemFor(entry: HistoryEntry): vscode.TreeItem {
  const { id, path, caller, status, added, removed } = entry;
  const time = new Date(entry.time);
  const isToday = time.toDateString() === new Date().toDateString();
  const when = time.toLocaleString(vscode.env.language, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
  return Object.assign(new vscode.TreeItem(fileName(path)), {
    id,
    description: `${status} · +${added} −${removed} · ${caller} · ${when}`,
    tooltip: `${path}, from ${caller}: ${status}, ${time.toLocaleString(vscode.env.language)} (${id})`,
    iconPath: new vscode.ThemeIcon(ICONS[status] ?? "circle-slash"),
    contextValue: entry.can_undo ? "undoable" : undefined,
    command: { command: "writegate.showEntry", title: "Show Change", arguments: [entry] },
  });
}

async function showEntry({ id, path, caller, status }: HistoryEntry): Promise<void> {
  const [before, after] = ["before", "after"].map((side) => virtualUri(SCHEME, path, id).with({ fragment: side }));
  await vscode.commands.executeCommand("vscode.diff", before, after, `${fileName(path)} (${status}, from ${caller})`);
}

export class HistoryView {
  private readonly changed = new vscode.EventEmitter<void>();

  constructor(
    private readonly server: Server,
    private readonly queue: Queue,
  ) {}

  register(): vscode.Disposable {
    const view = vscode.window.createTreeView("writegate.history", {
      treeDataProvider: {
        onDidChangeTreeData: this.changed.event,
        getTreeItem: itemFor,
        getChildren: async () => {
          const entries = await (await this.server.ready()).sendRequest(history, { limit: 200 });
          return entries
            .filter(({ status }) => status !== "pending")
            .map((entry) => ({ ...entry, path: vscode.workspace.asRelativePath(vscode.Uri.parse(entry.uri)) }));
        },
      },
    });
    return vscode.Disposable.from(
      view,
      // Other writegate processes add to history too.
      view.onDidChangeVisibility(({ visible }) => {
        if (visible) this.refresh();
      }),
      this.server.client.onDidChangeState(({ newState }) => {
        if (newState === State.Running) this.refresh();
      }),
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: async ({ query: id, fragment: side }) => {
          const { before, after } = await (await this.server.ready()).sendRequest(historyEntry, { id });
          return (side === "before" ? before : after) ?? "";
        },
      }),
      vscode.commands.registerCommand("writegate.showEntry", showEntry),
      vscode.commands.registerCommand("writegate.undo", (entry: HistoryEntry) => this.undo(entry)),
      vscode.commands.registerCommand("writegate.refreshHistory", () => this.refresh()),
    );
  }

  refresh(): void {
    this.changed.fire();
  }

  /** The undo arrives as a review. The person asked for it, so it goes ahead of the queue and takes the focus. */
  private async undo({ id, uri }: HistoryEntry): Promise<void> {
    const earlier = this.queue.pending;
    const arrival = this.queue.onDidChange(() => {
      const review = this.queue.pending.find((review) => review.proposal.uri === uri && !earlier.includes(review));
      if (!review) return;
      arrival.dispose();
      this.queue.focus(review).catch(reportError);
    });
    try {
      const { status, message } = await (await this.server.ready()).sendRequest(undo, { id });
      if (status === "unchanged") hint(message);
      if (status === "refused" || status === "conflict") void warn(message);
    } finally {
      arrival.dispose();
    }
  }
}
