/** Runs `writegate lsp`, and checks that it speaks this extension's protocol. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  CloseAction,
  type CloseHandlerResult,
  ErrorAction,
  type ErrorHandler,
  LanguageClient,
  type Middleware,
  type NotificationType,
  type RequestParam,
  State,
} from "vscode-languageclient/node";
import { binaryPath, installBinary } from "./binary";
import { reportError, warnWithCommand } from "./messages";
import { type Outcome, PROTOCOL_VERSION, TOOLS } from "./methods";

export class Server {
  readonly client: LanguageClient;
  /** Counts crashes, and gives up after five in three minutes. */
  private crashes: ErrorHandler;
  private launched: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    middleware: Middleware,
  ) {
    this.client = new LanguageClient(
      "writegate",
      "writegate",
      { command: binaryPath(context), args: ["lsp"], options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: "file" }],
        middleware,
        errorHandler: {
          // A write to a server that has just crashed fails too. By default that stops the client, and no restart comes.
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => this.handleCrash(),
        },
      },
    );
    this.crashes = this.client.createDefaultErrorHandler();
    this.client.registerFeature({
      fillClientCapabilities: (capabilities) => {
        capabilities.experimental = { writegate: { review: PROTOCOL_VERSION, reportsFocus: true } };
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
        this.crashes = this.client.createDefaultErrorHandler();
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
    if (this.client.state === State.Stopped) {
      throw new Error('The writegate server is not running. Run "writegate: Restart Server".');
    }
    return this.client;
  }

  /** Sends a notification if the server runs. One that is lost with the server is no error. */
  async notify<P>(type: NotificationType<P>, params: RequestParam<P>): Promise<void> {
    if (!this.client.isRunning()) return;
    await this.client.sendNotification(type, params).catch(() => undefined);
  }

  async callTool(name: string, parameters: object, token?: vscode.CancellationToken): Promise<Outcome> {
    if (!TOOLS.includes(name)) throw new Error(`writegate has no tool "${name}". Use one of: ${TOOLS.join(", ")}.`);
    const client = await this.ready();
    return token ? client.sendRequest(name, parameters, token) : client.sendRequest(name, parameters);
  }

  private async handleCrash(): Promise<CloseHandlerResult> {
    const result = await this.crashes.closed();
    if (result.action === CloseAction.DoNotRestart) {
      const message = "The writegate server keeps crashing, so no proposal can open here. Its output may say why.";
      warnWithCommand(message, "Restart Server", "writegate.restart");
    }
    return { ...result, handled: true };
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
