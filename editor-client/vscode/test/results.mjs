// After the write: history and Undo.

import assert from "node:assert/strict";
import path from "node:path";
import { it } from "node:test";
import { command, page, screenshot } from "./harness/editor.mjs";
import { callTool, exists, propose, read, write } from "./harness/sandbox.mjs";
import * as screen from "./harness/screen.mjs";
import { lines } from "./samples.mjs";

async function acceptWrite(name, content) {
  const call = propose(name, content);
  await screen.diffShows(name);
  await screen.accept(path.basename(name));
  return call.outcome();
}

export default function () {
  it("shows a write in history, with its diff, and undoes it", async () => {
    write("regret.txt", lines(5));
    await acceptWrite("regret.txt", lines(5, { 3: "regretted" }));
    await command("writegate.history.focus");
    const entry = screen.row(/regret\.txt.*\+1 -1/);
    await entry.click();
    await screen.historyPage("regretted").waitFor();
    await entry.hover();
    await screenshot("history");

    await entry.locator('a[aria-label^="Undo"]').click();
    await screen.diffShows("regret.txt");
    await screenshot("undo");
    assert.equal(read("regret.txt"), lines(5, { 3: "regretted" }));
    await screen.lookItOver();
    await page.keyboard.press(screen.ACCEPT_KEY);
    await screen.eventually(() => read("regret.txt"), lines(5));
    await screen.eventually(() => entry.count(), 2);
  });

  it("words an undo, marks what was undone, and says why a refusal has no diff", async () => {
    await acceptWrite("made/here.txt", "text\n");
    await callTool("edit_file", { path: "made/here.txt", edits: [{ old_string: "absent", new_string: "" }] }).outcome();
    await command("writegate.history.focus");
    await command("writegate.refreshHistory");
    await screen.row(/here\.txt.*refused/).click();
    await screen.notification("here.txt").waitFor();
    assert.deepEqual(await screen.tabLabels(), []);

    await screen.clickRowButton(/here\.txt.*made.*new file/, "Undo", { clickCount: 2 });
    await page.locator(".tab", { hasText: "deleted by" }).waitFor();
    await screen.queueHolds(1);
    await screen.accept("here.txt");
    await screen.row(/here\.txt.*(deleted|removed)/).waitFor();
    await screen.row(/here\.txt.*undone/).waitFor();
    await screen.queueHolds(0);
    assert.equal(exists("made"), false);
  });
}
