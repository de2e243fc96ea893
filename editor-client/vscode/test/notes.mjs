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

const PLACEHOLDER = "// ... rest of the code unchanged";
const LAZY = CART.replace(/export interface[^]*(?=export function total)/, `${PLACEHOLDER}\n\n`);

function warningIsUnder(name, text) {
  return until(async () => {
    const editor = await screen.draftEditor(name).boundingBox();
    const line = await screen.draftEditor(name).locator(".view-line", { hasText: text }).boundingBox();
    const box = await screen
      .note(/omi|placeholder|left out|stands/i)
      .first()
      .boundingBox();
    const gap = box.y - (line.y + line.height);
    return gap >= 0 && gap < line.height && box.x + box.width <= editor.x + editor.width;
  });
}

export default function () {
  it("shows a notebook as its cells, in the text diff", async () => {
    const notebook = read(`${import.meta.dirname}/../../../fixtures/notebooks/plot.ipynb`);
    write("plot.ipynb", notebook);
    const call = propose("plot.ipynb", notebook.replace("x = 1", "x = 2"));
    await screen.draftEditor("plot.ipynb.py").locator(".view-line", { hasText: "[markdown]" }).waitFor();
    await screen.accept("plot.ipynb");
    assert.equal((await call.outcome()).status, "written");
    assert.equal(read("plot.ipynb"), notebook.replace("x = 1", "x = 2"));
  });

  it("shows a warning in full at its line, and a clean-up, before the decision", async () => {
    write("src/lazy.ts", CART);
    const call = propose("src/lazy.ts", `\`\`\`ts\n${LAZY}\`\`\`\n`, { summary: "Simplify the cart" });
    await warningIsUnder("lazy.ts", PLACEHOLDER);
    await screen.note(/fence/).waitFor();
    await screen.note("Simplify the cart").waitFor();
    await screen.statusItem(/1 proposal, \d warning/).waitFor();
    await command("writegate.pending.focus");
    await screen.row(/fence/).waitFor();
    await screenshot("warnings");
    await screen.reject("lazy.ts");
    const outcome = await call.outcome();
    assert.deepEqual(outcome.cleanups, ["code_fence"]);
    assert.ok(outcome.warnings.some(({ code }) => code === "omission"));
    await screen.eventually(() => page.locator(".review-widget, .notification-toast").count(), 0);
  });

  it("moves a warning with its line, and drops it with its hunk", async () => {
    write("moving.ts", CART);
    const call = propose("moving.ts", `${LAZY}// the end\n`);
    await screen.statusItem(/1 proposal, \d warning/).waitFor();
    await screen.typeAfter(screen.draftEditor("moving.ts"), "import", " // a\n// b\n// c");
    await screen.clickLine(screen.draftEditor("moving.ts"), PLACEHOLDER);
    await warningIsUnder("moving.ts", PLACEHOLDER);
    await screen.leaveOutHunk("moving.ts", PLACEHOLDER);
    await screen.note("Warning").waitFor({ state: "detached" });
    await screen.accept("moving.ts");
    const { status, warnings = [] } = await call.outcome();
    assert.equal(status, "written");
    assert.ok(!warnings.some(({ code }) => code === "omission"), "the agent is not warned of what was left out");
    assert.match(read("moving.ts"), /subtotal\(lines: Line/);
  });

  it("takes the text as sent, in place of its clean-up", async () => {
    const sent = "```js\nlet a;\n```\n";
    const call = propose("fenced.js", sent);
    await page.getByText("Take the text as sent").click();
    await screen.draftEditor("fenced.js").getByText("```js").waitFor();
    await screen.accept("fenced.js");
    await call.outcome();
    assert.equal(read("fenced.js"), sent);
  });

  it("shows a change of line ends", async () => {
    write("crlf.txt", "one\r\ntwo\r\n");
    const call = propose("crlf.txt", "one\ntwo\n", { verbatim: true });
    await screen.note(/CRLF to LF/).waitFor();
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
    propose(name, "", { summary: name });
    await screen.note("showCommands").first().waitFor();
    assert.equal(await page.locator(".review-widget .comment-body a").count(), 0);
  });
}
