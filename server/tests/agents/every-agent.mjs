// What holds for each agent alike. An agent is slow to start, so one conversation covers much.

import assert from "node:assert/strict";
import fs from "node:fs";
import { it } from "node:test";
import { accept, reject } from "./harness/editor.mjs";
import { Claude, Codex, Copilot, Gemini, Kilo, Opencode } from "./harness/launch.mjs";
import { Sandbox } from "./harness/sandbox.mjs";
import { until } from "./harness/until.mjs";

const lines = (text) => text.replaceAll(" ", "\n") + "\n";
const TEN = lines("one two three four five six seven eight nine ten");
const FILES = {
  "edited.txt": "\ufeffone\r\ntwo\r\nthree",
  "parallel.txt": lines("one two three"),
  "unsaved.txt": TEN,
  "saved.txt": TEN,
  ".gitignore": "private.txt\n",
  "private.txt": "A=secret\nB=1\n",
  // None of these agents reads this file itself.
  ".cursorignore": "secrets/\n",
};

async function worksAsUsual(t, Agent) {
  const box = await Sandbox.start(t, Agent, FILES);
  const { agent, editor } = box;
  await editor.type(box.path("unsaved.txt"), TEN, TEN.replace("ten", "typed"));
  const onDisk = [];
  editor.decide = ({ path }) => {
    onDisk.push(box.read(path));
    if (editor.shown.length === 1) return accept("one\nPERSONS-WORD  \nthree");
    if (path === "saved.txt") box.write(path, TEN.replace("ten", "saved"));
    if (path === "private.txt") return accept("A=secret\nB=2\nC=TYPED-SECRET\n");
    return path === "no.txt" ? reject("PERSONS-REASON") : accept();
  };
  const told = await box.converse([
    ...["edited.txt", "parallel.txt", "unsaved.txt", "saved.txt", "private.txt"].flatMap((name) => agent.read(name)),
    agent.edit("edited.txt", "two", "2"),
    agent.edit("edited.txt", "PERSONS-WORD  ", "next"),
    [agent.edit("parallel.txt", "one", "1"), agent.edit("parallel.txt", "two", "2")],
    agent.edit("unsaved.txt", "one", "1"),
    agent.edit("saved.txt", "one", "1"),
    agent.edit("private.txt", "B=1", "B=2"),
    agent.create("new/file.txt", "x"),
    agent.create("no.txt", "x"),
    agent.create("secrets/key.txt", "x"),
  ]);

  assert.deepEqual(onDisk.slice(0, 2), [FILES["edited.txt"], "\ufeffone\r\nPERSONS-WORD  \r\nthree"], told);
  // A patch always ends the file's last line.
  assert.equal(box.read("edited.txt"), `\ufeffone\r\nnext\r\nthree${Agent === Codex ? "\r\n" : ""}`);
  assert.equal(box.read("parallel.txt"), lines("1 2 three"));
  assert.equal(box.read("unsaved.txt"), TEN.replace("one", "1").replace("ten", "typed"));
  assert.equal(box.read("saved.txt"), TEN.replace("one", "1").replace("ten", "saved"));
  assert.equal(box.read("private.txt"), "A=secret\nB=2\nC=TYPED-SECRET\n");
  assert.equal(box.read("new/file.txt"), "x\n");
  assert.ok(!fs.existsSync(box.path("no.txt")) && !fs.existsSync(box.path("secrets")));
  assert.match(told, /\+PERSONS-WORD.*PERSONS-REASON.*\.cursorignore/);
  assert.deepEqual(box.statuses(), [...Array(8).fill("written"), "rejected", "refused"]);
  assert.equal(editor.shown.length, 9);

  const served = box.offeredTools.map(({ name }) => name).filter((name) => /writegate/.test(name));
  assert.ok(!served.some((name) => /write_to_file|edit_file/.test(name)), `${served}`);
  assert.equal(box.json("undo", "--task", "--yes").status, "written");
  assert.deepEqual([box.read("edited.txt"), box.read("new/file.txt")], [FILES["edited.txt"], undefined]);
}

async function failsClosed(t, Agent) {
  const box = await Sandbox.start(t, Agent);
  const afterBreaking = (turn) => () => (box.breakWritegate(), turn);
  const afterRemoving = (turn) => () => (fs.rmSync(box.program), turn);
  const create = (name) => box.agent.create(name, "x");
  const told = await box.converse([create("a"), afterBreaking(create("b")), afterRemoving(create("c"))], "auto");
  assert.deepEqual(["a", "b", "c"].map(box.read, box), ["x\n", undefined, undefined]);
  assert.equal(box.editor.shown.length, 1, "the agent's own auto-accept mode grants nothing");
  assert.match(told, /writegate failed|hook/i);
}

async function withdrawsOnCancel(t, Agent) {
  const box = await Sandbox.start(t, Agent);
  box.editor.decide = () => new Promise(() => {});
  const run = await box.begin([box.agent.create("a.txt", "x")], box.agent.cancelKey ? "screen" : "auto");
  await until(() => box.editor.shown.length);
  run.interrupt();
  await until(() => box.editor.heard.includes("writegate/closeReview"));
  assert.deepEqual([box.statuses(), box.read("a.txt")], [["cancelled"], undefined]);
}

async function keepsPlanMode(t, Agent) {
  const box = await Sandbox.start(t, Agent, { "a.txt": "one\n" });
  await box.converse([...box.agent.read("a.txt"), box.agent.edit("a.txt", "one", "1")], "plan");
  assert.equal(box.read("a.txt"), "one\n");
  // Gemini does not tell a hook its mode, and refuses only after the review.
  assert.deepEqual(box.statuses(), Agent === Gemini ? ["cancelled"] : []);
}

export function everyAgent() {
  // Kilo is the slowest to start, and shares its plugin with opencode.
  for (const Agent of [Kilo, Opencode, Gemini, Copilot, Claude, Codex]) {
    it(`${Agent.name}: edits, comments, parallel calls, unsaved text and the guard`, (t) => worksAsUsual(t, Agent));
  }
  for (const Agent of [Opencode, Gemini, Copilot, Claude, Codex]) {
    it(`${Agent.name}: writes nothing once writegate is broken or missing`, (t) => failsClosed(t, Agent));
    it(`${Agent.name}: a cancel withdraws the review`, (t) => withdrawsOnCancel(t, Agent));
  }
  for (const Agent of [Opencode, Gemini, Copilot, Claude]) {
    it(`${Agent.name}: plan mode holds`, (t) => keepsPlanMode(t, Agent));
  }
}
