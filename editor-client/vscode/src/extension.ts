/** The entry point: connects the server's messages to the parts that show them, and exports the API. */

import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import { sendBufferState, watchBufferState } from "./buffer-state";
import { Comments } from "./comments";
import { registerDecisions } from "./decisions";
import { eventsDelivered } from "./documents";
import { editsIn } from "./draft";
import { registerDraftFiles } from "./draft-files";
import { DraftSaver } from "./draft-saver";
import { HistoryView } from "./history-view";
import { keepDraftLanguages } from "./languages";
import * as methods from "./methods";
import { registerNotes } from "./notes";
import { OpenFiles } from "./open-files";
import { registerPendingView } from "./pending-view";
import { Presence } from "./presence";
import { ProblemCheck } from "./problems";
import { Proposals } from "./proposals";
import { Queue } from "./queue";
import { keepCursorsThroughReloads } from "./reloads";
import { registerReviewCommands } from "./review-commands";
import { Server } from "./server";
import { setUpAgent } from "./setup";
import { Stage } from "./stage";
import { registerStatusBar } from "./status-bar";
import { tabSteps } from "./tabs";
import { registerUnread } from "./unread";

export interface Api {
  /** Sends a tool call and resolves to its outcome, refusals too. Cancelling withdraws the review and rejects. */
  callTool(name: string, parameters: object, token?: vscode.CancellationToken): Promise<methods.Outcome>;
}

let shutDown: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): Api {
  const server: Server = new Server(context, {
    workspace: {
      handleApplyEdit: ({ review, edit }: methods.ApplyEditParams) =>
        review ? new Promise((respond) => queue.add(review, editsIn(edit), respond)) : { applied: false },
    },
    didOpen: async (document, send) => {
      await send(document);
      await sendBufferState(server.client, document);
    },
    didChange: async (change, send) => {
      await send(change);
      if (!change.document.isDirty) await sendBufferState(server.client, change.document);
    },
    // Unread changes have lenses of our own. The server's actions come on request, and not at each move of the cursor.
    provideCodeLenses: () => [],
    provideCodeActions: (document, range, context, token, next) =>
      context.triggerKind === vscode.CodeActionTriggerKind.Invoke && !context.only
        ? next(document, range, context, token)
        : [],
  });
  const { client } = server;
  const saver = new DraftSaver(server, context);
  const proposals = new Proposals(saver);
  const stage = new Stage(proposals);
  const problems = new ProblemCheck();
  const openFiles = new OpenFiles(server);
  const queue = new Queue(proposals, stage, saver, problems, openFiles);
  const presence = new Presence(server);
  const comments = new Comments(proposals);
  const history = new HistoryView(server, queue);
  const callTool: Api["callTool"] = (name, parameters, token) => server.callTool(name, parameters, token);

  async function serverStarted(): Promise<void> {
    await server.ready();
    await saver.sendUnsent();
    presence.tellServer();
    history.refresh();
    const status = await client.sendRequest(methods.status, {});
    queue.setStatus(status, presence.wasAway);
    presence.wasAway = false;
    // Another window takes over this one's reviews during a reload or a restart, so this one asks for them back.
    const own = [...saver.takeHeldBeforeReload(), ...proposals.pending.map(({ id }) => id)];
    for (const { id, is_shown_here } of status.pending) {
      if (own.includes(id) && !is_shown_here) await client.sendRequest(methods.openReview, { id });
    }
  }

  context.subscriptions.push(
    registerDraftFiles(proposals),
    keepDraftLanguages(),
    queue.register(),
    problems.register(),
    openFiles.register(),
    presence.register(),
    history.register(),
    registerDecisions(queue, server, comments),
    registerReviewCommands(queue, server),
    registerNotes(proposals, stage),
    comments.register(),
    registerStatusBar(proposals, stage),
    registerPendingView(proposals),
    registerUnread(server, proposals, stage, context.workspaceState),
    watchBufferState(client),
    keepCursorsThroughReloads(),
    // A server that is being stopped closes its reviews. They stay on screen for the next one.
    client.onNotification(methods.closeReview, (params) => {
      if (client.isRunning()) queue.close(params);
    }),
    client.onNotification(methods.didChangeReview, ({ id, notes }) => {
      const draft = proposals.findDraft(id);
      if (draft) draft.review.notes = notes;
      proposals.noteChange();
    }),
    client.onNotification(methods.didChangeStatus, (status) => {
      if (client.isRunning()) queue.setStatus(status);
      history.refresh();
    }),
    client.onNotification(methods.didSettle, (params) => {
      queue.settle(params);
      problems.forget(params.id);
      openFiles.forget(params.id);
      history.refresh();
    }),
    client.onRequest(methods.didWrite, (written) => {
      history.refresh();
      return problems.collect(written, () => openFiles.takeWrite(written));
    }),
    client.onDidChangeState(({ oldState, newState }) => {
      if (oldState === State.Running) queue.serverStopped();
      if (newState === State.Running) serverStarted().catch((error: unknown) => client.error("status", error, false));
    }),
    vscode.commands.registerCommand("writegate.callTool", callTool),
    // For tests and macros, which would otherwise have to guess how long the screen takes to settle.
    vscode.commands.registerCommand("writegate.whenDecidable", async () => {
      await tabSteps.run(eventsDelivered);
      await stage.awaitGlance();
    }),
    vscode.commands.registerCommand("writegate.setUpAgent", () => setUpAgent(server)),
    vscode.commands.registerCommand("writegate.restart", () => server.restart()),
  );

  // Open reviews get no answer, so they wait for the next reviewer.
  shutDown = async () => {
    saver.noteHeld(proposals.pending.map(({ id }) => id));
    await saver.flush();
    await server.stop();
  };
  server.restart();
  return { callTool };
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}
