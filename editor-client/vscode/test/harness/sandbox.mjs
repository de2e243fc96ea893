// A temporary home and workspace, and the processes started in them.

import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "wg-")));
export const home = path.join(root, "home");
export const project = path.join(root, "shop");
export const secondFolder = path.join(root, "library");
export const userData = path.join(root, "vscode");
for (const folder of [home, project, secondFolder]) fs.mkdirSync(folder);

export const TIMEOUT_MS = Number(process.env.TIMEOUT_MS ?? 60_000);

const searchPath = process.env.PATH.split(path.delimiter);

export const env = {
  HOME: home,
  WRITEGATE_HOME: path.join(home, "writegate"),
  PATH: searchPath.filter((folder) => !fs.existsSync(path.join(folder, "writegate"))).join(path.delimiter),
};

/** The only `writegate` that tests run is the one that the extension unpacked. */
export const writegate = path.join(userData, "User/globalStorage/writegate.writegate/bin/writegate");

export function findProgram(...names) {
  const found = names.flatMap((name) => searchPath.map((folder) => path.join(folder, name))).find(fs.existsSync);
  if (!found) throw new Error(`These tests need ${names.join(" or ")} on PATH.`);
  return found;
}

const children = new Set();

/** Starts a program as the leader of a process group, so that `stop` ends its children too. */
export function start(program, args, options = {}) {
  const child = spawn(program, args, { cwd: project, env, detached: true, ...options });
  const run = { child, stdout: "", stderr: "", isDone: false };
  child.stdout.setEncoding("utf8").on("data", (text) => (run.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (run.stderr += text));
  child.on("close", (code) => {
    Object.assign(run, { isDone: true, code });
    children.delete(run);
  });
  run.stop = (signal = "SIGKILL") => {
    try {
      if (!run.isDone) process.kill(-child.pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  };
  children.add(run);
  return run;
}

process.on("exit", () => {
  for (const run of children) run.stop();
  fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** Polls until `check` gives something truthy, and returns that. A failed assertion counts as "not yet". */
export async function until(check, timeoutMs = TIMEOUT_MS) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let cause;
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw cause ?? new Error(`Timed out waiting for ${check}`);
    await sleep(25);
  }
}

export function write(name, content) {
  const file = path.resolve(project, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  return file;
}

export const read = (name, encoding = "utf8") => fs.readFileSync(path.resolve(project, name), encoding);
export const exists = (name) => fs.existsSync(path.resolve(project, name));

/** Runs a command that has `--json`. `outcome()` waits for the result. */
export function run(args, input) {
  const command = start(writegate, [...args, "--json"]);
  command.child.stdin.end(input);
  command.outcome = async () => {
    await until(() => command.isDone);
    return JSON.parse(command.stdout);
  };
  return command;
}

export function callTool(name, parameters, task) {
  return run(["call", ...(task ? ["--task", task] : [])], JSON.stringify({ name, arguments: parameters }));
}

export function propose(file, content, { task, ...extra } = {}) {
  const parameters = { path: file, content, line_count: content.split("\n").length - 1, ...extra };
  return callTool("write_to_file", parameters, task);
}

export const statuses = (calls) => Promise.all(calls.map(async (call) => (await call.outcome()).status));
