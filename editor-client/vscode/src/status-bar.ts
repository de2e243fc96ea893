/** The status bar's count and buttons, and the context keys behind the other buttons. */

import * as vscode from "vscode";
import type { Focus } from "./focus";
import { count, inert } from "./messages";
import type { Proposal } from "./proposal";
import type { Proposals } from "./proposals";
import type { Stage } from "./stage";
import { registerWarm } from "./warm-command";
import { warningsOf } from "./warnings";

const PRESS = "writegate.pressStatusButton";

/** How long a click may be on its way from a slow window. */
const LATE_CLICK_MS = 60_000;

const VERBS = ["accept", "reject"] as const;

/**
 * A button names its proposal, so that a click that comes late can't decide the next one. The name is part of the
 * command, since VS Code forgets a button's arguments when it is redrawn, and a click on its way then fails.
 */
function buttonCommand(verb: string, proposal: Proposal): string {
  return `${PRESS}.${verb}.${proposal.key}`;
}

function statusItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
  item.name = `writegate: ${name}`;
  return item;
}

function setShown(item: vscode.StatusBarItem, isShown: boolean): void {
  if (isShown) item.show();
  else item.hide();
}

export class StatusBar {
  private readonly total = statusItem("total", "Proposals", 2);
  // VS Code hides the title buttons of an editor group that lacks the focus, as a proposal's does at first.
  // These come before the count and any passing message, so that they never move under the pointer.
  private readonly accept = statusItem("accept", "Accept", 4);
  private readonly reject = statusItem("reject", "Reject", 3);
  private readonly grant = statusItem("grant", "Grants", 1);
  private readonly context = new Map<string, string>();
  /** The commands behind Accept and Reject, for each proposal that they have been shown for. */
  private readonly buttonCommands = new Map<Proposal, vscode.Disposable>();

  constructor(
    private readonly proposals: Proposals,
    private readonly stage: Stage,
    private readonly focus: Focus,
  ) {}

  register(): vscode.Disposable {
    this.total.command = "writegate.show";
    this.total.tooltip = "writegate: go to the proposal that waits for you";
    this.accept.text = "$(check) Accept";
    this.reject.text = "$(close) Reject";
    this.grant.command = `${PRESS}.revoke`;
    return vscode.Disposable.from(
      this.total,
      this.accept,
      this.reject,
      this.grant,
      this.proposals.onDidChange(() => this.refresh()),
      registerWarm(`${PRESS}.revoke`, () => this.press("writegate.revokeGrant")),
    );
  }

  private async press(command: string, ...args: unknown[]): Promise<void> {
    // Not one after the other, or a slow window could turn a double click into two presses.
    await Promise.all([this.focus.leaveStatusBar(), vscode.commands.executeCommand(command, ...args)]);
  }

  private refresh(): void {
    const { pending, parked, all } = this.proposals;
    const { visible } = this.stage;
    const waiting = pending.length + parked.length;
    const warnings = pending.flatMap(({ drafts }) => drafts.flatMap(warningsOf)).length;
    this.total.text = `$(diff) ${count(waiting, "proposal")}${warnings > 0 ? `, ${count(warnings, "warning")}` : ""}`;
    this.total.backgroundColor = warnings > 0 ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    setShown(this.total, waiting > 0);
    this.drawButtons(visible && this.stage.isOnShow(visible) ? visible : undefined);
    this.dropButtonCommands();
    this.drawGrants();

    const reviews = visible?.drafts.map(({ review }) => review) ?? [];
    const ended = all.filter(({ hasEnded }) => hasEnded).flatMap(({ drafts }) => drafts);
    this.setContext({
      hasPending: waiting > 0,
      hasGrant: this.proposals.status.grants.length > 0,
      endedDrafts: ended.map(({ uri }) => uri.toString()),
      isSet: visible?.isSet === true || this.stage.overview.some(({ isSet }) => isSet),
      canAllowTask: reviews.some((review) => review.can_allow_task),
      canAllowFolder: reviews.some((review) => review.folder_glob),
      canTakeAsSent: reviews.some((review) => typeof review.as_sent === "string"),
    });
  }

  private drawButtons(proposal: Proposal | undefined): void {
    if (proposal && !this.buttonCommands.has(proposal)) this.addButtonCommands(proposal);
    for (const verb of VERBS) {
      const button = this[verb];
      if (proposal) {
        button.command = buttonCommand(verb, proposal);
        button.tooltip = new vscode.MarkdownString().appendText(proposal.title);
      }
      setShown(button, proposal !== undefined);
    }
  }

  private addButtonCommands(proposal: Proposal): void {
    const { uri } = proposal.first;
    const commands = VERBS.map((verb) =>
      registerWarm(buttonCommand(verb, proposal), () => this.press(`writegate.${verb}`, { uri })),
    );
    this.buttonCommands.set(proposal, vscode.Disposable.from(...commands));
  }

  private dropButtonCommands(): void {
    for (const [proposal, commands] of this.buttonCommands) {
      if (!proposal.hasEnded) continue;
      this.buttonCommands.delete(proposal);
      setTimeout(() => void commands.dispose(), LATE_CLICK_MS);
    }
  }

  private drawGrants(): void {
    const descriptions = this.proposals.status.grants.map(({ description }) => description);
    const [first = ""] = descriptions;
    this.grant.text = `$(unlock) ${descriptions.length > 1 ? count(descriptions.length, "grant") : inert(first)}`;
    const lines = ["writegate accepts these without asking. Click to revoke.", ...descriptions];
    this.grant.tooltip = new vscode.MarkdownString().appendText(lines.join("\n"));
    setShown(this.grant, descriptions.length > 0);
  }

  private setContext(values: Record<string, unknown>): void {
    for (const [key, value] of Object.entries(values)) {
      const state = JSON.stringify(value);
      if (this.context.get(key) === state) continue;
      this.context.set(key, state);
      void vscode.commands.executeCommand("setContext", `writegate.${key}`, value);
    }
  }
}
