/** The entry point: connects the server's messages to the parts that show them, and exports the API. */

import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import { sendBufferState, watchBufferState } from "./buffer-state";
import { Comments } from "./comments";
import { Decisions } from "./decisions";
import { eventsDelivered } from "./documents";
import { DraftFiles } from "./draft-files";
import { DraftSaver } from "./draft-saver";
import { Focus } from "./focus";
import { HistoryView } from "./history-view";
import * as methods from "./methods";
import { Notes } from "./notes";
import { OpenFiles } from "./open-files";
import { registerPendingView } from "./pending-view";
import { ProblemCheck } from "./problems";
import { Proposals } from "./proposals";
import { Queue } from "./queue";
import { ReviewCommands } from "./review-commands";
import { Server } from "./server";
import { setUpAgent } from "./setup";
import { Stage } from "./stage";
import { watchSaves } from "./stale-buffer";
import { StatusBar } from "./status-bar";
import { Steps } from "./steps";
import { registerSummaries } from "./summary";
import { Terminals } from "./terminals";

export interface Api {
  /** Sends a tool call and resolves to its outcome, refusals too. Cancelling withdraws the review and rejects. */
  callTool(name: string, parameters: object, token?: vscode.CancellationToken): Promise<methods.Outcome>;
}

let shutDown: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): Api {
  const server: Server = new Server(context, {
    workspace: {
      handleApplyEdit: ({ review, edit }: methods.ApplyEditParams) =>
        review ? new Promise((respond) => queue.add(review, edit, respond)) : { applied: false },
    },
    didOpen: async (document, send) => {
      await send(document);
      await sendBufferState(server.client, document);
    },
    didChange: async (change, send) => {
      await send(change);
      if (!change.document.isDirty) await sendBufferState(server.client, change.document);
    },
  });
  const { client } = server;
  const steps = new Steps();
  const proposals = new Proposals();
  const files = new DraftFiles(proposals);
  const saver = new DraftSaver(server);
  const stage = new Stage(proposals);
  const problems = new ProblemCheck(steps);
  const openFiles = new OpenFiles(server);
  const queue = new Queue(proposals, stage, steps, saver, problems, openFiles);
  const focus = new Focus(server);
  const terminals = new Terminals(server);
  const history = new HistoryView(server, queue);
  const api: Api = { callTool: (name, parameters, token) => server.callTool(name, parameters, token) };

  async function serverStarted(): Promise<void> {
    await server.ready();
    await saver.flush();
    focus.tellServer();
    terminals.tellServer();
    queue.setStatus(await client.sendRequest(methods.status, {}));
  }

  context.subscriptions.push(
    files.register(),
    registerSummaries(proposals),
    queue.register(),
    problems.register(),
    openFiles.register(),
    focus.register(),
    terminals.register(),
    history.register(),
    new Decisions(proposals, queue, stage, server, focus).register(),
    new ReviewCommands(proposals, queue, stage, server, files, saver).register(),
    new Notes(proposals).register(),
    new Comments(proposals).register(),
    new StatusBar(proposals, stage, focus).register(),
    registerPendingView(proposals),
    watchBufferState(client),
    watchSaves(),
    client.onNotification(methods.closeReview, (params) => queue.close(params)),
    client.onNotification(methods.didChangeReview, ({ id, notes }) => {
      const draft = proposals.findDraft(id);
      if (draft) draft.notes = notes;
      proposals.noteChange();
    }),
    client.onNotification(methods.didChangeStatus, (status) => {
      queue.setStatus(status);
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
    vscode.commands.registerCommand("writegate.callTool", (name: string, parameters: object) =>
      api.callTool(name, parameters),
    ),
    // For tests and macros, which would otherwise have to guess how long the screen takes to settle.
    vscode.commands.registerCommand("writegate.whenDecidable", async () => {
      await steps.run(eventsDelivered);
      await stage.awaitGlance();
    }),
    vscode.commands.registerCommand("writegate.setUpAgent", () => setUpAgent(server)),
    vscode.commands.registerCommand("writegate.restart", () => server.restart()),
  );

  // Open reviews get no answer, so they wait for the next reviewer.
  shutDown = async () => {
    await saver.flush();
    await server.stop();
  };
  server.restart();
  return api;
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}
