/** Runs `writegate lsp`, and checks that it speaks this extension's protocol. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import { LanguageClient, type Middleware, State } from "vscode-languageclient/node";
import { binaryPath, installBinary } from "./binary";
import { reportError } from "./messages";
import { type Outcome, PROTOCOL_VERSION, TOOLS } from "./protocol";

export class Server {
  readonly client: LanguageClient;
  private launched: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    middleware: Middleware,
  ) {
    this.client = new LanguageClient(
      "writegate",
      "writegate",
      { command: binaryPath(context), args: ["lsp"], options: { cwd: homedir() } },
      { documentSelector: [{ scheme: "file" }], middleware },
    );
    this.client.registerFeature({
      fillClientCapabilities: (capabilities) => {
        capabilities.experimental = { writegate: { review: PROTOCOL_VERSION } };
      },
      initialize: (capabilities) => this.checkVersion(capabilities.experimental),
      getState: () => ({ kind: "static" }),
      clear: () => undefined,
    });
    context.subscriptions.push(
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("writegate.serverPath")) this.restart();
      }),
    );
  }

  /** Starts the server, after stopping one that runs. The language client restarts one that crashes. */
  restart(): void {
    this.launched = this.launched
      .catch(() => undefined)
      .then(async () => {
        await this.stop();
        await installBinary(this.context);
        await this.client.start();
      });
    this.launched.catch(reportError);
  }

  async stop(): Promise<void> {
    if (this.client.state === State.Running) await this.client.stop();
  }

  async ready(): Promise<LanguageClient> {
    await this.launched;
    return this.client;
  }

  async callTool(name: string, parameters: object, token?: vscode.CancellationToken): Promise<Outcome> {
    if (!TOOLS.includes(name)) throw new Error(`writegate has no tool "${name}". Use one of: ${TOOLS.join(", ")}.`);
    const client = await this.ready();
    return token ? client.sendRequest(name, parameters, token) : client.sendRequest(name, parameters);
  }

  private checkVersion(experimental: unknown): void {
    const theirs = (experimental as { writegate?: { review?: number } } | undefined)?.writegate?.review;
    if (theirs === PROTOCOL_VERSION) return;
    reportError(
      `The writegate extension speaks review protocol ${PROTOCOL_VERSION}, but the server speaks ${theirs ?? "none"}, so ` +
        "proposals can't open as editable diffs. Update the older of the two, or clear the setting writegate.serverPath.",
    );
  }
}
