// Times `writegate write` until its diff is visible, alternately with a bare `vscode.diff` of the same texts.
// The last line of output is {"ours_ms": […], "bare_ms": […]}.

import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { command, inEditor, launch, page, quit } from "./harness/editor.mjs";
import { read, start, until, write, writegate } from "./harness/sandbox.mjs";
import { tabLabels } from "./harness/screen.mjs";

const WARM_UPS = 3;
const ROUNDS = 15;

const source = read(createRequire(import.meta.url).resolve("typescript"))
  .split(/\r?\n/)
  .slice(20_000, 30_000);
const before = `${source.join("\n")}\n`;
const after = `${source.map((line, index) => (index % 100 === 50 ? `${line} // changed` : line)).join("\n")}\n`;

/** The bare diff reads both texts from memory, where they already are when the clock starts. */
function serveTexts(vscode, before, after) {
  const bytes = { before: Buffer.from(before), after: Buffer.from(after) };
  const required = ["readDirectory", "createDirectory", "writeFile", "delete", "rename"];
  vscode.workspace.registerFileSystemProvider("bare", {
    ...Object.fromEntries(required.map((name) => [name, () => Promise.reject(vscode.FileSystemError.NoPermissions())])),
    onDidChangeFile: new vscode.EventEmitter().event,
    watch: () => vscode.Disposable.from(),
    stat: ({ query }) => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: bytes[query].length }),
    readFile: ({ query }) => bytes[query],
  });
}

const open = {
  ours_ms(name) {
    const run = start(writegate, ["write", name]);
    run.child.stdin.end(after);
    return () => run.isDone;
  },
  bare_ms(name) {
    void inEditor(async (vscode, name) => {
      const sides = ["before", "after"].map((side) => vscode.Uri.parse(`bare:/${name}?${side}`));
      await vscode.commands.executeCommand("vscode.diff", ...sides, name, { preview: false });
    }, name);
    return () => true;
  },
};

/** Runs in the page: notes the time of the first frame that has a changed line. */
function watchForDiff() {
  window.diffVisible = new Promise((resolve) => {
    const check = () =>
      document.querySelector(".monaco-diff-editor .line-insert") ? resolve(Date.now()) : requestAnimationFrame(check);
    check();
  });
}

async function measure(kind, name) {
  write(name, before);
  // Lets the last round's work, and the file watcher's, die down.
  await sleep(1000);
  await page.evaluate(watchForDiff);
  const started = Date.now();
  const isOver = open[kind](name);
  const visible = await page.evaluate(() => window.diffVisible);
  await command("workbench.action.closeActiveEditor");
  await until(async () => isOver() && (await tabLabels()).length === 0);
  return visible - started;
}

const times = { ours_ms: [], bare_ms: [] };
try {
  await launch();
  await inEditor(serveTexts, before, after);
  for (let round = 0; round < WARM_UPS + ROUNDS; round++) {
    const kinds = Object.keys(times);
    for (const kind of round % 2 ? kinds.reverse() : kinds) {
      const time = await measure(kind, `${kind}-${round}.js`);
      if (round >= WARM_UPS) times[kind].push(time);
    }
  }
} finally {
  await quit();
}
console.log(JSON.stringify(times));
