// What a person sees and does in the window.

import assert from "node:assert/strict";
import { command, inEditor, page, restoreSettings } from "./editor.mjs";
import { until } from "./sandbox.mjs";

export const ACCEPT_KEY = "ControlOrMeta+Alt+Enter";
export const REJECT_KEY = "ControlOrMeta+Shift+Backspace";

export const draftEditor = (name) => page.locator(`.monaco-editor[data-uri^="writegate-draft:"][data-uri*="${name}?"]`);
export const fileEditor = (name) => page.locator(`.monaco-editor[data-uri^="vscode-remote:"][data-uri$="/${name}"]`);
export const statusItem = (text) => page.locator(".statusbar-item", { hasText: text });
export const notification = (text) => page.locator(".notification-list-item", { hasText: text });
export const row = (text) => page.locator(".sidebar .monaco-list-row", { hasText: text });

export async function diffShows(name) {
  await draftEditor(name).locator(".line-insert, .line-delete").first().waitFor({ state: "attached" });
}

/** The extension ignores a decision for half a second after one proposal follows another. */
export const lookItOver = () => inEditor(() => new Promise((resolve) => setTimeout(resolve, 600)));

export function queueHolds(number) {
  return number === 0
    ? statusItem(/\d proposal/).waitFor({ state: "detached" })
    : statusItem(new RegExp(`\\b${number} proposal`)).waitFor();
}

export async function clickLine(editor, text) {
  await editor
    .locator(".view-lines:not(.line-delete) > .view-line", { hasText: text })
    .first()
    .click({ position: { x: 4, y: 4 } });
}

export async function typeAfter(editor, line, text) {
  await clickLine(editor, line);
  await page.keyboard.press("End");
  await page.keyboard.type(text);
}

/** Title buttons show only in the focused group, so this clicks the visible tab of the proposal first. */
export async function clickTitleButton(name, label) {
  await page
    .locator(".tab.active", { hasText: name })
    .filter({ hasText: /\(.*\)/ })
    .click();
  await lookItOver();
  await page.locator(`.editor-group-container.active .editor-actions a[aria-label^="${label}"]`).click();
}

export const accept = (name) => clickTitleButton(name, "Accept Proposal");
export const reject = (name) => clickTitleButton(name, "Reject Proposal");

export async function palette(title) {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(`>${title}`);
  await pick(title);
}

export async function pick(label) {
  await page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click();
}

export async function openFile(file) {
  await inEditor(async (vscode, file) => {
    await vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
  }, file);
}

export function tabLabels() {
  return inEditor((vscode) => vscode.window.tabGroups.all.flatMap((group) => group.tabs.map((tab) => tab.label)));
}

/** The open documents whose URI contains `part`. A draft's starts with `writegate-draft:/shop/`. */
export function buffers(part) {
  return inEditor(
    (vscode, part) =>
      vscode.workspace.textDocuments
        .filter(({ uri }) => uri.toString().includes(part))
        .map((document) => ({ text: document.getText(), isDirty: document.isDirty })),
    part,
  );
}

export async function eventually(actual, expected) {
  await until(async () => {
    assert.deepEqual(await actual(), expected);
    return true;
  });
}

/** Leaves an empty window for the next test, whatever this one left. */
export async function reset() {
  await page.keyboard.press("Escape");
  await restoreSettings();
  await until(async () => {
    await command("workbench.action.revertAndCloseActiveEditor");
    return (await tabLabels()).length === 0 && (await statusItem(/\d proposal/).count()) === 0;
  });
  for (const name of ["workbench.action.closeAllGroups", "notifications.clearAll", "workbench.action.closePanel"]) {
    await command(name);
  }
}
