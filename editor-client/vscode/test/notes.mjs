// What is shown beside the diff: warnings, clean-ups and changes that a diff hides.

import assert from "node:assert/strict";
import { it } from "node:test";
import { command, configure, page, screenshot } from "./harness/editor.mjs";
import { propose, read, until, write } from "./harness/sandbox.mjs";
import * as screen from "./harness/screen.mjs";
import { CART, lines } from "./samples.mjs";

/** The notes drawn in a draft, each with the text of its line. */
function drawnNotes(name) {
  return screen.draftEditor(name).evaluate((editor) =>
    [...editor.querySelectorAll(".view-line span")]
      .map((span) => ({
        line: span.closest(".view-line").textContent.replace(/\s/g, " ").trim(),
        note: getComputedStyle(span, "::after").content,
      }))
      .filter(({ note }) => /[⚠ℹ]/.test(note)),
  );
}

const noteOn = (name, line, pattern) =>
  until(async () => (await drawnNotes(name)).some((drawn) => drawn.line === line && pattern.test(drawn.note)));

export default function () {
  it("shows a warning at its line, and a clean-up, before the decision", async () => {
    write("src/lazy.ts", CART);
    const placeholder = "// ... rest of the code unchanged";
    const lazy = CART.replace(/export interface[^]*(?=export function total)/, `${placeholder}\n\n`);
    const call = propose("src/lazy.ts", `\`\`\`ts\n${lazy}\`\`\`\n`);
    await noteOn("lazy.ts", placeholder, /⚠/);
    await until(async () => (await drawnNotes("lazy.ts")).some(({ note }) => /ℹ.*fence/.test(note)));
    await screen.notification("src/lazy.ts").waitFor();
    await screen.statusItem(/1 proposal, \d warning/).waitFor();
    await command("writegate.pending.focus");
    await screen.row(/fence/).waitFor();
    await screenshot("warnings");
    await screen.reject("lazy.ts");
    const outcome = await call.outcome();
    assert.deepEqual(outcome.cleanups, ["code_fence"]);
    assert.ok(outcome.warnings.some(({ code }) => code === "omission"));
  });

  it("shows a change of line ends", async () => {
    write("crlf.txt", "one\r\ntwo\r\n");
    const call = propose("crlf.txt", "one\ntwo\n", { verbatim: true });
    await noteOn("crlf.txt", "one", /CRLF to LF/);
    await screenshot("form");
    await screen.accept("crlf.txt");
    await call.outcome();
    assert.equal(read("crlf.txt"), "one\ntwo\n");
  });

  it("shows a change of whitespace alone, even if the person's diffs hide those", async () => {
    write("indent.txt", lines(5));
    const call = propose("indent.txt", lines(5, { 3: "    line 3" }));
    await screen.diffShows("indent.txt");
    await screen.reject("indent.txt");
    await call.outcome();

    await configure({ "diffEditor.ignoreTrimWhitespace": true });
    propose("indent.txt", lines(5, { 4: "    line 4" }));
    await noteOn("indent.txt", "line 4", /Whitespace/);
  });

  it("keeps an agent's text from becoming a link", async () => {
    const name = "[Open](command:workbench.action.showCommands).txt";
    write(name, lines(200));
    propose(name, "");
    await screen.notification("showCommands").waitFor();
    assert.equal(await page.locator(".notification-list-item-message a").count(), 0);
  });
}
