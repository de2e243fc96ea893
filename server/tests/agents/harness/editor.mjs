// A scripted editor with a writegate client, which drives `writegate lsp`.

import { spawn } from "node:child_process";
import { pathToFileURL } from "node:url";

export const accept = (text) => ({ applied: true, review: { decision: "accepted", text } });
export const reject = (comment) => ({ applied: false, review: { decision: "rejected", comment } });

export class Editor {
  /** Each review that was shown, as its `review` field. */
  shown = [];
  /** The methods of the other messages that came. */
  heard = [];
  /** Gives the answer to a review, or a promise of it. */
  decide = () => accept();
  #responses = new Map();

  static async start({ program, project, env }) {
    const editor = new Editor();
    editor.child = spawn(program, ["lsp"], { cwd: project, env, stdio: ["pipe", "pipe", "inherit"] });
    // An answer may be on its way when the test ends the server.
    editor.child.stdin.on("error", () => {});
    let unread = Buffer.alloc(0);
    editor.child.stdout.on("data", (bytes) => {
      unread = Buffer.concat([unread, bytes]);
      for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(unread.toString("latin1", 0, 40)));) {
        const end = header[0].length + Number(header[1]);
        if (unread.length < end) break;
        editor.#receive(JSON.parse(unread.subarray(header[0].length, end)));
        unread = unread.subarray(end);
      }
    });
    const capabilities = { workspace: { applyEdit: true }, experimental: { writegate: { review: 1 } } };
    const workspaceFolders = [{ uri: pathToFileURL(project), name: "project" }];
    await editor.request("initialize", { capabilities, workspaceFolders });
    editor.#send({ method: "initialized", params: {} });
    await editor.request("writegate/status", {});
    return editor;
  }

  request(method, params) {
    const id = this.#responses.size + 1;
    this.#send({ id, method, params });
    return new Promise((resolve) => this.#responses.set(id, resolve));
  }

  /** Opens a file that holds `saved`, and types until the buffer holds `unsaved`. */
  async type(file, saved, unsaved) {
    const uri = pathToFileURL(file);
    const textDocument = { uri, languageId: "text", version: 1, text: saved };
    this.#send({ method: "textDocument/didOpen", params: { textDocument } });
    const change = { textDocument: { uri, version: 2 }, contentChanges: [{ text: unsaved }] };
    this.#send({ method: "textDocument/didChange", params: change });
    await this.request("writegate/status", {});
  }

  async #receive({ id, method, params, result }) {
    if (!method) return this.#responses.get(id)(result);
    if (method === "workspace/applyEdit") {
      this.shown.push(params.review);
      return this.#send({ id, result: await this.decide(params.review) });
    }
    this.heard.push(method);
    if (id !== undefined) this.#send({ id, result: null });
  }

  #send(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    this.child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }
}
