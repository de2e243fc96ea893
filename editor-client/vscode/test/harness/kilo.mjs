// The real Kilo CLI with a scripted model, in a network namespace that has only loopback.

import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { packageFolder } from "./editor.mjs";
import { env, findProgram, home, root, start, write } from "./sandbox.mjs";

const PORT = 8080;
const ORIGIN = `http://127.0.0.1:${PORT}`;
const FEATURES_THAT_GO_ONLINE =
  "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD SHARE SESSION_INGEST PRESENCE CLAUDE_CODE EXTERNAL_SKILLS CODEBASE_INDEXING";

function configure() {
  const model = { tool_call: true, limit: { context: 100_000, output: 4000 } };
  const mock = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${ORIGIN}/v1` }, models: { m: model } };
  const config = { provider: { mock }, model: "mock/m", small_model: "mock/m", enabled_providers: ["mock"] };
  const folder = path.join(home, ".config/kilo");
  write(path.join(folder, "kilo.json"), JSON.stringify(config));
  // Kilo installs this package into its config folder, unless it seems to be there.
  const lock = { packages: { "": { dependencies: { "@kilocode/plugin": "*" } } } };
  write(path.join(folder, "node_modules/.keep"), "");
  write(path.join(folder, "package-lock.json"), JSON.stringify(lock));
}

/** Runs Kilo. Its model makes `calls` in turn, and `requests` collects what Kilo sends it with tools on offer. */
export async function runKilo(calls) {
  configure();
  const requests = [];
  const model = http.createServer(async (request, response) => {
    if (!request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
    const body = JSON.parse(await text(request));
    const turn = body.messages.filter(({ role }) => role === "tool").length;
    const call = body.tools?.length ? calls[turn] : undefined;
    if (body.tools?.length) requests[turn] = body;
    const toolCall = call && { name: call.name, arguments: JSON.stringify(call.arguments) };
    const delta = call
      ? { tool_calls: [{ index: 0, id: `call${turn}`, type: "function", function: toolCall }] }
      : { content: "Done." };
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const choice of [{ delta }, { delta: {}, finish_reason: call ? "tool_calls" : "stop" }]) {
      response.write(`data: ${JSON.stringify({ id: "reply", choices: [{ index: 0, ...choice }] })}\n\n`);
    }
    response.end("data: [DONE]\n\n");
  });
  const socket = path.join(root, "model.sock");
  await once(model.listen(socket).unref(), "listening");

  const kilo = [
    path.join(packageFolder, "node_modules/@kilocode/cli-linux-x64/bin/kilo"),
    "run",
    "--auto",
    "--format",
    "json",
    "Go ahead",
  ];
  const offline = [process.execPath, path.join(import.meta.dirname, "offline.mjs"), PORT, socket, ...kilo];
  const namespace = ["-rn", "sh", "-c", '"$0" link set lo up && exec "$@"', findProgram("ip")];
  const run = start(findProgram("unshare"), [...namespace, ...offline], {
    env: {
      ...env,
      ...Object.fromEntries(FEATURES_THAT_GO_ONLINE.split(" ").map((name) => [`KILO_DISABLE_${name}`, "1"])),
      KILO_API_URL: ORIGIN,
      KILO_MODELS_URL: ORIGIN,
      KILO_NO_DAEMON: "1",
      KILO_TELEMETRY_LEVEL: "off",
    },
  });
  return Object.assign(run, { requests });
}
