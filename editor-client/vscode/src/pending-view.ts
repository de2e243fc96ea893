/** Shows the queue: the list of proposals, the status bar, and the context keys behind the buttons. */

import * as vscode from "vscode";
import type { Drafts } from "./drafts";
import { count } from "./messages";
import { type LineNote, notesOf } from "./notes";
import type { Queue } from "./queue";
import { fileName, Review } from "./review";
import type { Stage } from "./stage";
import { activeTab, isOverview } from "./tabs";

type Row = Review | (LineNote & { review: Review });

function itemFor(row: Row): vscode.TreeItem {
  if (!(row instanceof Review)) {
    return Object.assign(new vscode.TreeItem(row.message), {
      tooltip: `Line ${row.line}: ${row.message}`,
      iconPath: new vscode.ThemeIcon(
        row.kind,
        new vscode.ThemeColor(`problems${row.kind === "info" ? "Info" : "Warning"}Icon.foreground`),
      ),
      command: { command: "writegate.show", title: "Show", arguments: [row.review.proposal.id, row.line] },
    });
  }
  const { id, caller, added, removed, warnings } = row.proposal;
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  return Object.assign(new vscode.TreeItem(fileName(row.name)), {
    id,
    description: `+${added} −${removed} · ${caller}${warnings.length > 0 ? ` · ⚠ ${warnings.length}` : ""}`,
    tooltip: `${row.name}, from ${caller}`,
    resourceUri: row.draftUri,
    iconPath: vscode.ThemeIcon.File,
    contextValue: "proposal",
    collapsibleState: notesOf(row).length > 0 ? Expanded : None,
    command: { command: "writegate.show", title: "Show", arguments: [id] },
  });
}

function statusItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
  item.name = `writegate: ${name}`;
  return item;
}

export function registerPendingView(queue: Queue, stage: Stage, drafts: Drafts): vscode.Disposable {
  const rowsChanged = new vscode.EventEmitter<void>();
  const view = vscode.window.createTreeView<Row>("writegate.pending", {
    treeDataProvider: {
      onDidChangeTreeData: rowsChanged.event,
      getTreeItem: itemFor,
      getChildren: (row) =>
        row instanceof Review ? notesOf(row).map((note) => ({ ...note, review: row })) : queue.pending,
    },
  });
  const total = Object.assign(statusItem("total", "Proposals", -1), { command: "writegate.show" });
  // VS Code hides the title buttons of an editor group that lacks the focus, as a proposal's does at first.
  const accept = Object.assign(statusItem("accept", "Accept", -2), { text: "$(check) Accept" });
  const reject = Object.assign(statusItem("reject", "Reject", -3), { text: "$(close) Reject" });
  let drawn = "";

  function refresh(): void {
    const { pending } = queue;
    const { visible } = stage;
    const context = {
      hasPending: pending.length > 0,
      overviewIsActive: isOverview(activeTab()),
      endedDrafts: drafts.all().flatMap((review) => (review.isPending ? [] : [review.draftUri.toString()])),
    };
    const state = JSON.stringify([context, visible?.proposal.id, pending.map(({ proposal }) => proposal.id)]);
    if (state === drawn) return;
    drawn = state;

    for (const [key, value] of Object.entries(context)) {
      void vscode.commands.executeCommand("setContext", `writegate.${key}`, value);
    }
    rowsChanged.fire();
    view.badge = { value: pending.length, tooltip: count(pending.length, "proposal") };

    const warnings = pending.flatMap(({ proposal }) => proposal.warnings).length;
    total.text = `$(diff) ${count(pending.length, "proposal")}${warnings > 0 ? `, ${count(warnings, "warning")}` : ""}`;
    total.tooltip = "writegate: go to the proposal that waits for you";
    total.backgroundColor = warnings > 0 ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    total[pending.length > 0 ? "show" : "hide"]();
    for (const [name, button] of Object.entries({ accept, reject })) {
      button.command = { command: `writegate.${name}`, title: name, arguments: [visible?.draftUri] };
      button.tooltip = new vscode.MarkdownString().appendText(visible?.title ?? "");
      button[visible ? "show" : "hide"]();
    }
  }

  return vscode.Disposable.from(view, total, accept, reject, queue.onDidChange(refresh));
}
