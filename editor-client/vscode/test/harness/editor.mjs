// Real VS Code (code-server in Chromium) with the packaged extension installed.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { chromium } from "playwright-core";
import {
  env,
  findProgram,
  project,
  root,
  secondFolder,
  start,
  TIMEOUT_MS,
  until,
  userData,
  write,
} from "./sandbox.mjs";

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
  // A busy machine can keep a window silent for long.
  "writegate.awayAfter": 600,
};
/** Where the driver of a window that has just started listens. */
const newSocket = path.join(root, "driver.sock");
const workspace = path.join(root, "shop.code-workspace");
const extensions = path.join(root, "extensions");
export const packageFolder = path.resolve(import.meta.dirname, "../..");

/** The window that `page` and `inEditor` are about. */
export let currentWindow;
export let page;
let extraFolders = [];
let windowCount = 0;
let browser;
let server;
let address;

function codeServer(...args) {
  // conda's launcher finds its files from its own path, and needs the Node that is installed beside it.
  const program = fs.realpathSync(findProgram("code-server"));
  const PATH = path.dirname(program) + path.delimiter + env.PATH;
  return start(program, ["--user-data-dir", userData, "--extensions-dir", extensions, ...args], {
    env: { ...env, PATH, EXTENSIONS_GALLERY: "{}", SHELL: "/bin/bash", TEST_DRIVER_SOCKET: newSocket },
  });
}

async function succeeds(run) {
  await until(() => run.isDone, 120_000);
  assert.equal(run.code, 0, run.stdout + run.stderr);
}

function writeWorkspace(settings) {
  // Renamed into place, so that VS Code never reads half of it.
  const folders = [project, secondFolder, ...extraFolders].map((path) => ({ path }));
  const text = JSON.stringify({ folders, settings });
  fs.renameSync(write(`${workspace}.new`, text), workspace);
}

export async function launch() {
  write(path.join(userData, "User/settings.json"), JSON.stringify(SETTINGS));
  writeWorkspace({});

  const vsix = process.env.VSIX ?? path.join(packageFolder, `writegate-${process.platform}-${process.arch}.vsix`);
  fs.cpSync(path.join(import.meta.dirname, "driver"), path.join(extensions, "driver"), { recursive: true });
  const companion = path.join(packageFolder, "writegate-companion.vsix");
  await succeeds(codeServer("--install-extension", vsix, "--install-extension", companion));

  const off = ["telemetry", "update-check", "workspace-trust", "getting-started-override", "proxy"];
  server = codeServer("--auth", "none", "--bind-addr", "127.0.0.1:0", ...off.map((name) => `--disable-${name}`));
  browser = await chromium.launch({
    executablePath: findProgram("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
    args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    env,
  });
  const [url] = await until(() => server.stdout.match(/http:\/\/127\.0\.0\.1:\d+/), 120_000);
  address = `${url}/?workspace=${encodeURIComponent(workspace)}`;
  await openWindow();
}

export function useWindow(window) {
  currentWindow = window;
  page = window.page;
}

/** Opens another window on the workspace, and uses it. */
export async function openWindow({ isInBackground = false } = {}) {
  const socket = path.join(root, `window-${windowCount++}.sock`);
  useWindow({ socket, page: await browser.newPage({ viewport: { width: 1280, height: 800 } }) });
  page.setDefaultTimeout(TIMEOUT_MS);
  // A headless browser says that every page has the focus.
  await page.addInitScript((isInBackground) => {
    window.isInBackground = isInBackground;
    document.hasFocus = () => !window.isInBackground;
  }, isInBackground);
  await page.goto(address, { timeout: 180_000 });
  await connect();
  return currentWindow;
}

async function connect({ hasServer = true } = {}) {
  await until(() => fs.existsSync(newSocket), 180_000);
  fs.renameSync(newSocket, currentWindow.socket);
  if (hasServer) await serverReady();
}

/** Returns once the window's server has heard of it. */
export async function setWindowFocus(hasFocus) {
  await page.evaluate((hasFocus) => {
    window.isInBackground = !hasFocus;
    document.dispatchEvent(new Event("visibilitychange"));
  }, hasFocus);
  await until(() => inEditor((vscode, hasFocus) => vscode.window.state.focused === hasFocus, hasFocus));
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

/** Crashes the window's browser tab. Its extension host lives on, so this returns a function that ends that too. */
export async function crashTab() {
  const host = await inEditor(() => process.pid);
  const crashed = page;
  const debug = await page.context().newCDPSession(page);
  // The page does not live to answer.
  debug.send("Page.crash").catch(() => undefined);
  await crashed.waitForEvent("crash");
  return async () => {
    process.kill(host, "SIGKILL");
    await crashed.close();
  };
}

export async function quit() {
  await browser?.close();
  server?.stop();
}

/** Runs `action(vscode, ...args)` in the extension host, as another extension. */
export async function inEditor(action, ...args) {
  const socket = net.connect(currentWindow.socket).end(JSON.stringify({ source: String(action), args }));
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

export async function reload(options) {
  // Unlike the browser's own reload, the command stores the open tabs first, as the desktop app does.
  await inEditor((vscode) => void setTimeout(() => vscode.commands.executeCommand("workbench.action.reloadWindow")));
  await connect(options);
}

let workspaceSettings = {};

/** One write of the workspace's file, since VS Code's API takes a save for each setting. */
async function setSettings(settings) {
  const keys = Object.keys({ ...workspaceSettings, ...settings });
  if (keys.length === 0) return;
  workspaceSettings = settings;
  writeWorkspace(settings);
  const inForce = (vscode, keys) => keys.map((key) => vscode.workspace.getConfiguration().inspect(key).workspaceValue);
  const expected = JSON.stringify(keys.map((key) => settings[key]));
  await until(async () => JSON.stringify(await inEditor(inForce, keys)) === expected);
}

/** Returns once the server has heard of them. */
export async function setExtraFolders(folders) {
  extraFolders = folders;
  writeWorkspace(workspaceSettings);
  await until(() =>
    inEditor((vscode, count) => vscode.workspace.workspaceFolders.length === count, folders.length + 2),
  );
  await serverReady();
}

export const configure = (settings) => setSettings({ ...workspaceSettings, ...settings });
export const restoreSettings = () => setSettings({});

/** With SCREENSHOTS set to a folder, saves the window there in a light and a dark theme. */
export async function screenshot(name) {
  if (!process.env.SCREENSHOTS) return;
  for (const [theme, style] of Object.entries({ Dark: "vs-dark", Light: "vs" })) {
    await configure({ "workbench.colorTheme": `${theme} Modern` });
    await page.locator(`.monaco-workbench.${style}`).waitFor();
    await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}-${theme}.png`) });
  }
}
