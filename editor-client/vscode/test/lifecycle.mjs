// Reviews that end without a write: withdrawal, conflict, a dead server, a reload. And which server runs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import {
  command,
  configure,
  inEditor,
  packageFolder,
  page,
  reload,
  screenshot,
  serverReady,
} from "./harness/editor.mjs";
import { exists, propose, read, root, until, write, writegate } from "./harness/sandbox.mjs";
import * as screen from "./harness/screen.mjs";

const bundled = path.join(packageFolder, "bin/writegate");

const texts = async (part) => (await screen.buffers(part)).map(({ text }) => text);
const isRescued = (text) => until(async () => (await texts("untitled:")).includes(text));

async function editDraft(name) {
  await screen.typeAfter(screen.draftEditor(name), "proposed", " and edited");
  await screen.eventually(() => texts(`draft:/shop/${name}`), ["proposed and edited\n"]);
}

export default function () {
  it("closes a withdrawn proposal, but keeps one that the person edited", async () => {
    for (const name of ["untouched.txt", "edited.txt"]) {
      await inEditor((vscode, path) => {
        globalThis.cancellation = new vscode.CancellationTokenSource();
        const { callTool } = vscode.extensions.getExtension("writegate.writegate").exports;
        const parameters = { path, content: "proposed\n", line_count: 1 };
        globalThis.failure = callTool("write_to_file", parameters, globalThis.cancellation.token).catch(
          ({ code }) => code,
        );
      }, name);
      await screen.diffShows(name);
      if (name === "edited.txt") await editDraft(name);
      await inEditor(() => globalThis.cancellation.cancel());
      assert.equal(await inEditor(() => globalThis.failure), -32800);
      await screen.queueHolds(0);
      assert.equal(exists(name), false);
    }
    await screen.notification("Your edits stay open").waitFor();
    await page.locator('.editor-actions a[aria-label^="Accept Proposal"]').waitFor({ state: "detached" });
    await screenshot("withdrawn");
    assert.equal((await screen.tabLabels()).length, 1);
    await page.keyboard.type("!");
    await screen.eventually(() => texts("draft:/shop/edited.txt"), ["proposed and edited!\n"]);
  });

  it("keeps an edited draft that ends in a conflict", async () => {
    write("contested.txt", "old\n");
    const call = propose("contested.txt", "proposed\n");
    await editDraft("contested.txt");
    write("contested.txt", "someone else's\n");
    await screen.accept("contested.txt");
    assert.equal((await call.outcome()).status, "conflict");
    await isRescued("proposed and edited\n");
    await screen.notification("Your version is kept").waitFor();
    await screenshot("conflict");
    assert.equal(read("contested.txt"), "someone else's\n");
  });

  it("restarts a crashed server, tells the caller, and keeps the edited draft", async () => {
    const call = propose("crash.txt", "proposed\n");
    await editDraft("crash.txt");
    const host = await inEditor(() => process.pid);
    const pid = execFileSync("pgrep", ["-P", String(host), "-x", "writegate"], { encoding: "utf8" });
    process.kill(Number.parseInt(pid), "SIGKILL");
    assert.equal((await call.outcome()).status, "cancelled");
    await screen.notification("server stopped").waitFor();

    await serverReady();
    const next = propose("recovered.txt", "text\n");
    await screen.diffShows("recovered.txt");
    await screen.accept("recovered.txt");
    assert.equal((await next.outcome()).status, "written");
    assert.deepEqual(await texts("draft:/shop/crash.txt"), ["proposed and edited\n"]);
  });

  it("survives a reload: callers are told, edits are kept, no tab is broken, and an old binary is replaced", async () => {
    const names = ["saved.txt", "unsaved.txt", "unedited.txt"];
    const calls = names.map((name) => propose(name, `proposed\n${name}\n`));
    await screen.queueHolds(calls.length);
    await command("writegate.showAll");
    await command("writegate.pending.focus");
    for (const name of names) {
      await screen.row(new RegExp(`^${name}`)).click();
      await page.locator(".tab.active", { hasText: new RegExp(`^${name}`) }).waitFor();
      if (name === "unedited.txt") continue;
      await screen.typeAfter(screen.draftEditor(`/${name}`), "proposed", " and edited");
      if (name === "unsaved.txt") continue;
      await page.keyboard.press("ControlOrMeta+s");
      await screen.statusItem("only when you accept").waitFor();
    }
    fs.rmSync(writegate);
    fs.writeFileSync(writegate, "an older version");

    await reload();
    for (const call of calls) assert.equal((await call.outcome()).status, "cancelled");
    await isRescued("proposed and edited\nsaved.txt\n");
    await isRescued("proposed and edited\nunsaved.txt\n");
    await screen.eventually(screen.tabLabels, ["proposed and edited", "proposed and edited"]);
    await screenshot("reloaded");
    assert.ok(fs.readFileSync(writegate).equals(fs.readFileSync(bundled)));
  });

  it("takes the server's path from the person alone, and says when its protocol differs", async () => {
    const other = path.join(root, "other-version");
    fs.writeFileSync(
      other,
      `#!/bin/sh\nexec node "${import.meta.dirname}/harness/other-version.mjs" "${bundled}" "$@"\n`,
    );
    const workspace = path.join(root, "shop.code-workspace");
    const settings = { "writegate.serverPath": other, "editor.tabSize": 7 };
    fs.writeFileSync(workspace, JSON.stringify({ ...JSON.parse(read(workspace)), settings }));
    const setting = (key) => inEditor((vscode, key) => vscode.workspace.getConfiguration().get(key), key);
    await screen.eventually(() => setting("editor.tabSize"), 7);
    assert.equal(await setting("writegate.serverPath"), "");

    await configure({ "writegate.serverPath": other });
    await screen.notification("speaks review protocol 1, but the server speaks 9").waitFor();
    await screenshot("mismatch");
  });
}
