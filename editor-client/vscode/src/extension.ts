/** The entry point: connects the server's messages to the parts that show them, and exports the API. */

import * as vscode from "vscode";
import { State } from "vscode-languageclient/node";
import { BufferReload } from "./buffer-reload";
import { sendBufferState, watchBufferState } from "./buffer-state";
import { registerDecisions } from "./decisions";
import { findDocument } from "./documents";
import { Drafts } from "./drafts";
import { HistoryView } from "./history-view";
import { registerNotes } from "./notes";
import { registerPendingView } from "./pending-view";
import { ProblemWatch } from "./problems";
import { closeReview, didSettle, didWrite, type Outcome, type ReviewRequest } from "./protocol";
import { Queue } from "./queue";
import { Server } from "./server";
import { setUpAgent } from "./setup";
import { Stage } from "./stage";
import { Steps } from "./steps";

export interface Api {
  /** Sends a tool call and resolves to its outcome, refusals too. Cancelling withdraws the review and rejects. */
  callTool(name: string, parameters: object, token?: vscode.CancellationToken): Promise<Outcome>;
}

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): Api {
  const steps = new Steps();
  const drafts = new Drafts(context.workspaceState);
  const stage = new Stage(drafts);
  const queue = new Queue(drafts, stage, steps);

  const server: Server = new Server(context, {
    workspace: {
      handleApplyEdit: (request: ReviewRequest) =>
        request.review ? queue.add(request.review, request.edit) : { applied: false },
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
  const history = new HistoryView(server, queue);
  const api: Api = { callTool: (name, parameters, token) => server.callTool(name, parameters, token) };

  context.subscriptions.push(
    drafts.register(),
    queue.register(),
    history.register(),
    registerDecisions(queue, stage, drafts),
    registerNotes(queue, drafts),
    registerPendingView(queue, stage, drafts),
    watchBufferState(client),
    client.onNotification(closeReview, ({ id }) => queue.withdraw(id, "The proposal was withdrawn.")),
    client.onNotification(didSettle, (outcome) => {
      queue.settle(outcome);
      history.refresh();
    }),
    client.onRequest(didWrite, async (written) => {
      if (written.removed) return null;
      const uri = vscode.Uri.parse(written.uri);
      const watch = new ProblemWatch(uri, steps);
      const document = findDocument(uri);
      if (document && written.buffer) await new BufferReload(client, steps, document).run(written.buffer);
      return { problems: await watch.collect(queue.accepted(written.id)) };
    }),
    client.onDidChangeState(({ oldState }) => {
      if (oldState === State.Running) queue.serverStopped();
    }),
    vscode.commands.registerCommand("writegate.callTool", (name: string, parameters: object) =>
      api.callTool(name, parameters),
    ),
    vscode.commands.registerCommand("writegate.setUpAgent", () => setUpAgent(server)),
    vscode.commands.registerCommand("writegate.restart", () => server.restart()),
  );

  running = server;
  server.restart();
  return api;
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
