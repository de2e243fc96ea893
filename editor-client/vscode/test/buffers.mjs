// Open files, unsaved text, and the settings that save and format behind the person's back.

import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { command, configure, inEditor, page, screenshot, setWindowFocus } from "./harness/editor.mjs";
import { callTool, project, propose, read, start, until, write, writegate } from "./harness/sandbox.mjs";
import * as screen from "./harness/screen.mjs";
import { lines } from "./samples.mjs";

const FORMATTING = { "editor.formatOnSave": true, "files.trimTrailingWhitespace": true };

/** Valid JSON that the formatter would rewrite. */
const ugly = (first, last) => `[${first},\n  2,3,   \n4,\n5,\n${last}]\n`;

const fileBuffer = (name) => screen.buffers(`${project}/${name}`);

async function openAndType(name, content, line, text) {
  await screen.openFile(write(name, content));
  await screen.typeAfter(screen.fileEditor(name), line, text);
  await until(async () => (await fileBuffer(name))[0].text.length === content.length + text.length);
}

/** Gives the page `typeKey`, which types an x with no round trip to the test. */
function addTypeKey() {
  const input = document.activeElement.editContext;
  window.typeKey = () => {
    const [start, end] = [input.selectionStart, input.selectionStart + 1];
    const update = {
      text: "x",
      updateRangeStart: start,
      updateRangeEnd: start,
      selectionStart: end,
      selectionEnd: end,
    };
    input.dispatchEvent(new window.TextUpdateEvent("textupdate", update));
  };
}

/** Types so fast that no edit finds the buffer as it left it, and acts as if the companion were not installed. */
async function typeWithoutPause() {
  await inEditor((vscode) => {
    const missing = () => Promise.reject(new Error("command not found"));
    globalThis.noCompanion = vscode.commands.registerCommand("writegate.companion.editWhileTyping", missing);
  });
  await page.evaluate(addTypeKey);
  await page.evaluate(() => void (window.typist = setInterval(window.typeKey)));
}

async function stopTyping() {
  await page.evaluate(() => clearInterval(window.typist));
  await inEditor(() => void globalThis.noCompanion.dispose());
}

/** Runs in the page, whose messages all pass through a `FileReader`. Types just before it reads one that has `text`. */
function typeAheadOfMessage(text) {
  const { prototype } = window.FileReader;
  const read = prototype.readAsArrayBuffer;
  prototype.readAsArrayBuffer = async function (message) {
    if ((await message.text()).includes(text)) {
      prototype.readAsArrayBuffer = read;
      window.typeKey();
    }
    read.call(this, message);
  };
}

/** Runs in the page. Holds up the next message that has `text`, and so all that follow it, as a slow connection does. */
function delayMessage({ text, delayMs }) {
  const { prototype } = window.FileReader;
  const read = prototype.readAsArrayBuffer;
  prototype.readAsArrayBuffer = async function (message) {
    if ((await message.text()).includes(text)) {
      prototype.readAsArrayBuffer = read;
      await new Promise((resolve) => setTimeout(resolve, delayMs));
    }
    read.call(this, message);
  };
}

/** Runs in the page. Every message from the window leaves this much later, until `restoreConnection`. */
function slowConnection(delayMs) {
  const { prototype } = window.WebSocket;
  const { send } = prototype;
  let waiting = 0;
  let isSlow = true;
  let last = Promise.resolve();
  prototype.send = function (data) {
    if (!isSlow && waiting === 0) return send.call(this, data);
    const due = isSlow && new Promise((resolve) => setTimeout(resolve, delayMs));
    waiting++;
    last = Promise.all([last, due]).then(() => (waiting--, send.call(this, data)));
  };
  window.restoreConnection = () => void (isSlow = false);
}

/** Types lines during `work`, with far less time between keys than the connection takes. Returns what it typed. */
async function typeFromAfar(work) {
  await page.evaluate(slowConnection, 300);
  let [typed, isDone] = ["", false];
  const typing = (async () => {
    for (; !isDone; typed += "0123456789\n") await page.keyboard.type("0123456789\n", { delay: 30 });
  })();
  try {
    await work();
  } finally {
    isDone = true;
    await typing;
    await page.evaluate(() => window.restoreConnection());
  }
  return typed;
}

/** Runs in the page. The message goes as soon as the save is repeated, so one look could miss it. */
function watchForFailedSave() {
  let hasFailed = false;
  const observer = new window.MutationObserver(() => {
    hasFailed ||= document.querySelector(".notifications-toasts")?.textContent.includes("Failed to save") === true;
  });
  observer.observe(document.body, { childList: true, subtree: true });
  window.sawNoFailedSave = () => (observer.disconnect(), !hasFailed);
}

/** Presses the Save key after a write, types on for longer than VS Code lets an extension hold a save, and stops. */
async function saveWhileTyping(name, makeWrite) {
  await page.evaluate(watchForFailedSave);
  await typeWithoutPause();
  try {
    await makeWrite();
    await page.keyboard.press("ControlOrMeta+s");
    // The window may have messages to catch up on first.
    await command("noop");
    await sleep(2500);
  } finally {
    await stopTyping();
  }
  await until(async () => read(name) === (await fileBuffer(name))[0].text);
  assert.match(read(name), /from the agent[^]*line 20 x+\n$/);
  assert.ok(await page.evaluate(() => window.sawNoFailedSave()), "VS Code said that it failed to save");
}

export default function () {
  for (const verb of ["Accept", "Reject"]) {
    it(`keeps unsaved text on ${verb}, with auto-save and formatting on and another dirty file focused`, async () => {
      // A delay that the test never reaches keeps the buffers dirty.
      await configure({ ...FORMATTING, "files.autoSave": "afterDelay", "files.autoSaveDelay": 600_000 });
      const [name, bystander] = [`${verb}.json`, `${verb}-bystander.txt`];
      await openAndType(name, ugly(1, 6), "[1,", "0,");
      await openAndType(bystander, "mine\n", "mine", " unsaved");
      const call = propose(name, ugly(1, 7));
      await screen.draftEditor(name).getByText("[1,0,").waitFor();
      await screenshot("unsaved");
      await screen.lookItOver();
      await screen.palette(`writegate: ${verb} Proposal`);

      const outcome = await call.outcome();
      const isAccepted = verb === "Accept";
      assert.equal(outcome.status, isAccepted ? "written" : "rejected");
      assert.ok(outcome.warnings.some(({ code }) => code === "unsaved_changes"));
      assert.equal(read(name), isAccepted ? ugly("1,0", 7) : ugly(1, 6));
      await screen.eventually(() => fileBuffer(name), [{ text: ugly("1,0", isAccepted ? 7 : 6), isDirty: true }]);
      await screen.eventually(screen.tabLabels, [name, bystander]);
      await screen.fileEditor(bystander).waitFor();
      await page.keyboard.type("!");
      await screen.eventually(() => fileBuffer(bystander), [{ text: "mine unsaved!\n", isDirty: true }]);
      assert.equal(read(bystander), "mine\n");

      // The file's unsaved mark goes once the person is back in it.
      await page.locator(".tab", { hasText: name }).click();
      await screen.clickLine(screen.fileEditor(name), "5");
      await screen.eventually(async () => (await fileBuffer(name))[0].isDirty, !isAccepted);
    });
  }

  it("never lets saving or auto-save format a draft", async () => {
    await configure({ ...FORMATTING, "files.autoSave": "onFocusChange" });
    await openAndType("control.json", ugly(1, 6), "[1,", "0,");
    await until(async () => {
      await command("workbench.action.files.save");
      return read("control.json").includes("2,\n");
    });

    const call = propose("draft.json", ugly(1, 6));
    await screen.typeAfter(screen.draftEditor("draft.json"), "[1,", "0,");
    await screen.eventually(() => screen.buffers("draft:/shop/draft.json"), [{ text: ugly("1,0", 6), isDirty: false }]);
    await page.keyboard.press("ControlOrMeta+s");
    await screen.statusItem("only when you accept").waitFor();
    await screen.clickLine(screen.fileEditor("control.json"), "[");
    await screen.accept("draft.json");
    await call.outcome();
    assert.equal(read("draft.json"), ugly("1,0", 6));
  });

  it("keeps keystrokes typed at the moment of the write", async () => {
    await openAndType("busy.txt", lines(20), "line 20", " ");
    const call = propose("busy.txt", lines(20, { 2: "from the agent" }));
    await screen.diffShows("busy.txt");
    await screen.lookItOver();
    let typed = "";
    let accepted;
    await until(async () => {
      typed += "0123456789";
      await page.keyboard.type("0123456789", { delay: 5 });
      accepted ??= command("writegate.accept");
      return call.isDone;
    });
    assert.equal((await call.outcome()).status, "written");
    await page.keyboard.type("!");

    const expected = lines(20, { 2: "from the agent", 20: `line 20 ${typed}!` });
    await screen.eventually(() => fileBuffer("busy.txt"), [{ text: expected, isDirty: true }]);
    await page.keyboard.press("ControlOrMeta+s");
    await screen.eventually(() => read("busy.txt"), expected);
  });

  for (const [how, save] of Object.entries({
    "File > Save": () => command("workbench.action.files.save"),
    "auto-save": () => setWindowFocus(false).then(() => setWindowFocus(true)),
  })) {
    it(`gets a write in between two keys over a slow connection, so that ${how} succeeds`, async () => {
      await configure({ "files.autoSave": "onWindowChange" });
      const name = `far-${how.length}.txt`;
      const changes = { 2: "from the agent\nand more", 19: "nineteen" };
      await openAndType(name, lines(20), "line 10", " ");
      const call = propose(name, lines(20, changes));
      await screen.diffShows(name);
      await screen.lookItOver();
      await page.evaluate(watchForFailedSave);
      const typed = await typeFromAfar(async () => {
        void command("writegate.accept");
        const written = await until(() => read(name).match(/[^]*from the agent[^]*/)?.input);
        await save();
        await until(() => read(name).length > written.length);
        assert.match(read(name), /from the agent[^]*nineteen/);
      });
      assert.equal((await call.outcome()).status, "written");
      await screen.eventually(
        () => screen.texts(`${project}/${name}`),
        [lines(20, { ...changes, 10: `line 10 ${typed}` })],
      );
      assert.ok(await page.evaluate(() => window.sawNoFailedSave()), "VS Code said that it failed to save");
    });
  }

  it("takes out of the buffer what a second write removes, while the first is still on its way", async () => {
    await openAndType("twice.txt", lines(20), "line 10", " ");
    const sed = async (script) => {
      const run = start(writegate, ["run", "--", "sed", "-i", script, "twice.txt"]);
      await until(() => run.isDone);
    };
    const holds = (text) => until(async () => (await fileBuffer("twice.txt"))[0].text.includes(text));
    const typed = await typeFromAfar(async () => {
      await sed("6s/$/ for a moment/");
      await holds("for a moment");
      await sed("s/ for a moment//; 2s/.*/second/");
      await holds("second");
    });
    const expected = lines(20, { 2: "second", 10: `line 10 ${typed}` });
    await screen.eventually(() => screen.texts(`${project}/twice.txt`), [expected]);
    await page.keyboard.press("ControlOrMeta+s");
    await screen.eventually(() => read("twice.txt"), expected);
  });

  it("leaves the focus in the lower of two split editors when a proposal closes beside it", async () => {
    await screen.openFile(write("split.txt", "mine\n"));
    await command("workbench.action.splitEditorDown");
    await screen.typeAfter(screen.fileEditor("split.txt").last(), "mine", " a");
    const call = propose("beside.txt", "proposed\n");
    await screen.diffShows("beside.txt");
    await screen.lookItOver();
    await command("writegate.accept");
    await call.outcome();
    await screen.eventually(screen.tabLabels, ["split.txt", "split.txt"]);
    await page.keyboard.type("b");
    await screen.eventually(() => screen.texts(`${project}/split.txt`), ["mine ab\n"]);
  });

  it("moves a late edit past the keys that came first, unless they touch it or the file was reloaded", async () => {
    await openAndType("late.txt", "one\r\ntwo\r\nthree\r\n", "two", "a");
    const version = () => inEditor((vscode) => vscode.window.activeTextEditor.document.version);
    const editLate = (version, offset, length, text) =>
      inEditor(
        (vscode, ...args) => {
          const { uri } = vscode.window.activeTextEditor.document;
          return vscode.commands.executeCommand("writegate.companion.editWhileTyping", uri, ...args);
        },
        version,
        [{ offset, length, text }],
      );
    await until(async () => (await fileBuffer("late.txt"))[0].isDirty);
    const before = await version();
    await page.keyboard.type("b\nc");
    await screen.eventually(() => screen.texts(`${project}/late.txt`), ["one\r\ntwoab\r\nc\r\nthree\r\n"]);
    assert.equal(await editLate(before, 5, 4, "over the keys"), false);
    assert.equal(await editLate(before, 11, 5, "3"), true);
    assert.equal(await editLate(before, 11, 5, "3"), false);
    await screen.eventually(() => screen.texts(`${project}/late.txt`), ["one\r\ntwoab\r\nc\r\n3\r\n"]);

    const beforeReload = await version();
    await command("workbench.action.files.revert");
    await screen.typeAfter(screen.fileEditor("late.txt"), "three", "de");
    await screen.eventually(() => screen.texts(`${project}/late.txt`), ["one\r\ntwo\r\nthreede\r\n"]);
    assert.equal(await editLate(beforeReload, 0, 0, "zero\n"), false);
  });

  it("goes on auto-saving after a save that came while keys kept the write out of the buffer", async () => {
    await configure({ "files.autoSave": "onWindowChange" });
    await openAndType("crossed.txt", lines(20), "line 20", " ");
    const call = propose("crossed.txt", lines(20, { 2: "from the agent" }));
    await screen.diffShows("crossed.txt");
    await screen.lookItOver();
    await typeWithoutPause();
    try {
      await command("writegate.accept");
      const written = await until(() => read("crossed.txt").match(/from the agent[^]*/)?.input);
      await until(async () => (await fileBuffer("crossed.txt"))[0].text.length > written.length);
      await setWindowFocus(false);
      await setWindowFocus(true);
      // Longer than a save can be held. Then a pause lets the write in, and the save is repeated under more keys.
      await sleep(2000);
      await stopTyping();
      await until(async () => (await fileBuffer("crossed.txt"))[0].text.includes("from the agent"));
      await typeWithoutPause();
      await until(() => read("crossed.txt").length > written.length);
    } finally {
      await stopTyping();
    }
    assert.equal((await call.outcome()).status, "written");
    await page.keyboard.type("!");
    await until(async () => {
      await setWindowFocus(false);
      await setWindowFocus(true);
      return /from the agent[^]*line 20 x+!\n$/.test(read("crossed.txt"));
    });
    await screen.notification("Failed to save").waitFor({ state: "detached" });
  });

  it("holds the Save key while keys keep the write out of a slow window's buffer, and then saves both", async () => {
    await openAndType("held.txt", lines(20), "line 20", " ");
    const call = propose("held.txt", lines(20, { 2: "from the agent" }));
    await screen.diffShows("held.txt");
    await screen.lookItOver();
    await page.evaluate(delayMessage, { text: "writegate.isWriting", delayMs: 1500 });
    await saveWhileTyping("held.txt", async () => {
      void command("writegate.accept");
      await until(() => read("held.txt").includes("from the agent"));
    });
    assert.equal((await call.outcome()).status, "written");
  });

  it("holds the Save key for a change that was not accepted in this window", async () => {
    await openAndType("run.txt", lines(20), "line 20", " ");
    await command("workbench.action.files.save");
    await saveWhileTyping("run.txt", async () => {
      await until(async () => (await fileBuffer("run.txt"))[0].isDirty);
      const sed = start(writegate, ["run", "--", "sed", "-i", "2s/.*/from the agent/", "run.txt"]);
      await until(() => sed.isDone);
      // The editor is told of the change within this time.
      await sleep(1500);
      await command("noop");
    });
  });

  it("never takes away a key that is pressed just as the unsaved mark is dropped", async () => {
    await openAndType("instant.txt", lines(20), "line 10", " mine");
    const call = propose("instant.txt", lines(20, { 2: "from the agent" }));
    await screen.diffShows("instant.txt");
    await screen.lookItOver();
    await inEditor((vscode) => {
      globalThis.tenthLines = [];
      globalThis.recorder = vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        const isOurs = document.fileName.endsWith("instant.txt") && contentChanges.length > 0;
        if (isOurs) globalThis.tenthLines.push(document.lineAt(9).text);
      });
    });
    await page.evaluate(addTypeKey);
    await page.evaluate(typeAheadOfMessage, "runCommands");
    await command("writegate.accept");
    await call.outcome();
    const text = (tenth) => lines(20, { 2: "from the agent", 10: tenth });
    await screen.eventually(() => fileBuffer("instant.txt"), [{ text: text("line 10 minex"), isDirty: false }]);
    await page.keyboard.type("!");
    await screen.eventually(() => screen.texts(`${project}/instant.txt`), [text("line 10 minex!")]);
    const seen = await inEditor(() => (globalThis.recorder.dispose(), globalThis.tenthLines));
    assert.deepEqual(seen, ["line 10 mine", "line 10 minex", "line 10 minex!"]);
  });

  it("leaves the unsaved mark on a file whose mixed line ends a save would change", async () => {
    await screen.openFile(write("mixed.txt", "one\r\ntwo\nthree\nfour\nfive\nsix\n"));
    await screen.typeAfter(screen.fileEditor("mixed.txt"), "six", "!");
    await until(async () => (await fileBuffer("mixed.txt"))[0].isDirty);
    const call = callTool("edit_file", { path: "mixed.txt", edits: [{ old_string: "two", new_string: "2" }] });
    await screen.accept("mixed.txt");
    await call.outcome();
    await screen.eventually(
      () => fileBuffer("mixed.txt"),
      [{ text: "one\n2\nthree\nfour\nfive\nsix!\n", isDirty: true }],
    );
    assert.equal(read("mixed.txt"), "one\r\n2\nthree\nfour\nfive\nsix!\n");
  });

  it("writes in the encoding that the editor opened the file with", async () => {
    const file = write("latin.txt", Buffer.from("café\nold\n", "latin1"));
    await inEditor(async (vscode, file) => {
      const document = await vscode.workspace.openTextDocument(file, { encoding: "windows1252" });
      await vscode.window.showTextDocument(document);
    }, file);
    await screen.fileEditor("latin.txt").getByText("café").waitFor();
    const call = propose("latin.txt", "café\nthé\n");
    await screen.diffShows("latin.txt");
    await screen.accept("latin.txt");
    assert.equal((await call.outcome()).status, "written");
    assert.equal(read("latin.txt", "latin1"), "café\nthé\n");
    await screen.eventually(() => fileBuffer("latin.txt"), [{ text: "café\nthé\n", isDirty: false }]);
  });

  for (const [name, extraLines] of Object.entries({ "arrow.js": 0, "huge.js": 20_000 })) {
    it(`keeps save actions off ${name} when a hunk is left out from another editor`, async () => {
      await configure({ ...FORMATTING, "files.autoSave": "afterDelay", "files.autoSaveDelay": 100 });
      const filler = "g( 1 );\n".repeat(extraLines);
      const text = (first, second) => `${first}\n${"f( 1 );  \n".repeat(8)}${second}\n${filler}`;
      await screen.openFile(write(name, text("one", "two")));
      const call = propose(name, text("unwanted", "wanted"));
      await screen.diffShows(name);
      await screen.leaveOutHunk(name, "unwanted");
      await screen.eventually(
        () => screen.buffers(`draft:/shop/${name}`),
        [{ text: text("one", "wanted"), isDirty: false }],
      );
      await screen.accept(name);
      await call.outcome();
      assert.equal(read(name), text("one", "wanted"));
    });
  }

  for (const name of ["forced.json", "Dockerfile.forced", "associated.conf"]) {
    it(`lets File > Save change nothing in ${name}, whatever claims its name`, async () => {
      await configure({
        ...FORMATTING,
        "files.insertFinalNewline": true,
        "files.associations": { "associated*": "json" },
      });
      const call = propose(name, ugly(1, 6).trimEnd());
      await screen.typeAfter(screen.draftEditor(name), "[1,", "0,");
      await command("workbench.action.files.save");
      await command("workbench.action.files.saveAll");
      await screen.accept(name);
      await call.outcome();
      assert.equal(read(name), ugly("1,0", 6).trimEnd());
    });
  }

  for (const [changes, folds] of [
    [40, true],
    [60, false],
  ]) {
    it(`${folds ? "folds" : "does not fold"} a draft with ${changes} scattered changes, and lets no save format it`, async () => {
      await configure(FORMATTING);
      const name = `scattered-${changes}.json`;
      const text = (value) => `[${`${value},  \n${"0,\n".repeat(20)}`.repeat(changes)}0]\n`;
      write(name, text(1));
      const call = propose(name, text(2));
      await screen.diffShows(name);
      await screen.typeAfter(screen.draftEditor(name), "[2,", "3,");
      assert.equal((await screen.draftEditor(name).locator(".diff-hidden-lines").count()) > 0, folds);
      await command("workbench.action.files.save");
      await screen.accept(name);
      await call.outcome();
      assert.equal(read(name), text(2).replace("\n", "3,\n"));
    });
  }

  it("writes a draft that the person trimmed by command", async () => {
    await configure(FORMATTING);
    const call = propose("trimmed.txt", "one  \ntwo  \nthree\n");
    await screen.clickLine(screen.draftEditor("trimmed.txt"), "three");
    await command("editor.action.trimTrailingWhitespace");
    await screen.accept("trimmed.txt");
    await call.outcome();
    assert.equal(read("trimmed.txt"), "one\ntwo\nthree\n");
  });

  for (const state of ["unsaved", "saved"]) {
    it(`leaves the cursor between two changes to a ${state} buffer`, async () => {
      const name = `cursor-${state}.txt`;
      await openAndType(name, lines(30), "line 10", " mine");
      if (state === "saved") await command("workbench.action.files.save");
      const changes = { 3: "three\nand more", 20: "twenty" };
      const call = propose(name, lines(30, { ...changes, 10: state === "saved" ? "line 10 mine" : undefined }));
      await screen.diffShows(name);
      await screen.lookItOver();
      await screen.palette("writegate: Accept Proposal");
      await call.outcome();
      const text = (tenth) => lines(30, { ...changes, 10: tenth });
      await screen.eventually(() => fileBuffer(name), [{ text: text("line 10 mine"), isDirty: false }]);
      await screen.eventually(screen.tabLabels, [name]);
      await page.keyboard.type("!");
      await screen.eventually(() => screen.texts(`${project}/${name}`), [text("line 10 mine!")]);
    });
  }

  it("gives the keys that follow Accept's key to the file that the person was in", async () => {
    await openAndType("keyed-a.txt", lines(9), "line 9", " a");
    await openAndType("keyed-b.txt", "b\n", "b", " ");
    const call = propose("keyed-a.txt", lines(9, { 1: "first" }));
    await screen.clickLine(screen.draftEditor("keyed-a.txt"), "first");
    await screen.lookItOver();
    await page.keyboard.press(screen.ACCEPT_KEY);
    let typed = "";
    await until(async () => {
      typed += "0123456789";
      await page.keyboard.type("0123456789", { delay: 10 });
      return call.isDone;
    });
    assert.equal(read("keyed-a.txt"), lines(9, { 1: "first", 9: "line 9 a" }));
    await screen.eventually(() => screen.texts(`${project}/keyed-b.txt`), [`b ${typed}\n`]);
    await screen.eventually(() => screen.texts(`${project}/keyed-a.txt`), [lines(9, { 1: "first", 9: "line 9 a" })]);
  });
}
