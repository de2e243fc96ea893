// Real VS Code (code-server in Chromium) with the packaged extension installed.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { chromium } from "playwright-core";
import { env, findProgram, project, root, secondFolder, start, TIMEOUT_MS, until, userData } from "./sandbox.mjs";

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.cursorBlinking": "solid",
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.gpuAcceleration": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "typescript.tsserver.useSyntaxServer": "never",
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};
const driverSocket = path.join(root, "driver.sock");
const extensions = path.join(root, "extensions");
export const packageFolder = path.resolve(import.meta.dirname, "../..");

export let page;
let browser;
let server;
let address;

function codeServer(...args) {
  // conda's launcher finds its files from its own path, and needs the Node that is installed beside it.
  const program = fs.realpathSync(findProgram("code-server"));
  const PATH = path.dirname(program) + path.delimiter + env.PATH;
  return start(program, ["--user-data-dir", userData, "--extensions-dir", extensions, ...args], {
    env: { ...env, PATH, EXTENSIONS_GALLERY: "{}", SHELL: "/bin/bash", TEST_DRIVER_SOCKET: driverSocket },
  });
}

async function succeeds(run) {
  await until(() => run.isDone, 120_000);
  assert.equal(run.code, 0, run.stdout + run.stderr);
}

export async function launch() {
  fs.mkdirSync(path.join(userData, "User"), { recursive: true });
  fs.writeFileSync(path.join(userData, "User/settings.json"), JSON.stringify(SETTINGS));
  const workspace = path.join(root, "shop.code-workspace");
  fs.writeFileSync(workspace, JSON.stringify({ folders: [{ path: project }, { path: secondFolder }] }));

  const vsix = process.env.VSIX ?? path.join(packageFolder, `writegate-${process.platform}-${process.arch}.vsix`);
  const driver = path.join(root, "driver.vsix");
  const vsce = path.join(packageFolder, "node_modules/.bin/vsce");
  const flags = ["--no-dependencies", "--allow-missing-repository", "--skip-license", "--out", driver];
  await succeeds(start(vsce, ["package", ...flags], { cwd: path.join(import.meta.dirname, "driver") }));
  await succeeds(codeServer("--install-extension", vsix, "--install-extension", driver));

  const off = ["telemetry", "update-check", "workspace-trust", "getting-started-override", "proxy"];
  server = codeServer("--auth", "none", "--bind-addr", "127.0.0.1:0", ...off.map((name) => `--disable-${name}`));
  const [url] = await until(() => server.stdout.match(/http:\/\/127\.0\.0\.1:\d+/), 120_000);
  browser = await chromium.launch({
    executablePath: findProgram("chromium", "chromium-browser", "google-chrome"),
    args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    env,
  });
  address = `${url}/?workspace=${encodeURIComponent(workspace)}`;
  await openWindow();
}

/** Opens another window on the workspace. `page` and `inEditor` are that one's from now on. */
export async function openWindow({ isInBackground = false } = {}) {
  fs.rmSync(driverSocket, { force: true });
  page = await browser.newPage({ viewport: { width: 1400, height: 800 } });
  page.setDefaultTimeout(TIMEOUT_MS);
  // A headless browser says that every page has the focus.
  await page.addInitScript((isInBackground) => {
    window.isInBackground = isInBackground;
    document.hasFocus = () => !window.isInBackground;
  }, isInBackground);
  await page.goto(address, { timeout: 180_000 });
  await serverReady();
}

export async function serverPid() {
  const host = await inEditor(() => process.pid);
  return Number.parseInt(execFileSync("pgrep", ["-P", String(host), "-x", "writegate"], { encoding: "utf8" }));
}

/** Ends the window as a crash would, with no time to save anything. */
export async function killWindow() {
  for (const pid of [await inEditor(() => process.pid), await serverPid()]) process.kill(pid, "SIGKILL");
  await page.close();
}

export async function quit() {
  await browser?.close();
  server?.stop();
}

/** Runs `action(vscode, ...args)` in the extension host, as another extension. */
export async function inEditor(action, ...args) {
  const socket = net.connect(driverSocket).end(JSON.stringify({ source: String(action), args }));
  const { value, error } = JSON.parse(await text(socket));
  if (error) throw new Error(error);
  return value;
}

export function command(name, ...args) {
  return inEditor((vscode, name, args) => vscode.commands.executeCommand(name, ...args), name, args);
}

export function serverReady() {
  return until(() => command("writegate.callTool", "await_review", { review_id: "none" }), 180_000);
}

export async function reload() {
  const loaded = page.waitForEvent("load", { timeout: 180_000 });
  // Unlike the browser's own reload, the command stores the open tabs first, as the desktop app does.
  await inEditor((vscode) => {
    globalThis.isOldHost = true;
    setTimeout(() => vscode.commands.executeCommand("workbench.action.reloadWindow"));
  });
  await loaded;
  await until(() => inEditor(() => !globalThis.isOldHost), 180_000);
  await serverReady();
}

const changedSettings = new Set();

export async function configure(settings) {
  for (const key of Object.keys(settings)) changedSettings.add(key);
  await inEditor(async (vscode, settings) => {
    for (const [key, value] of settings)
      await vscode.workspace.getConfiguration().update(key, value ?? undefined, true);
  }, Object.entries(settings));
}

export async function restoreSettings() {
  await configure(Object.fromEntries([...changedSettings].map((key) => [key, SETTINGS[key]])));
  changedSettings.clear();
}

/** With SCREENSHOTS set to a folder, saves the window there in a light and a dark theme. */
export async function screenshot(name) {
  if (!process.env.SCREENSHOTS) return;
  for (const [theme, style] of Object.entries({ Dark: "vs-dark", Light: "vs" })) {
    await configure({ "workbench.colorTheme": `${theme} Modern` });
    await page.locator(`.monaco-workbench.${style}`).waitFor();
    await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}-${theme}.png`) });
  }
}
