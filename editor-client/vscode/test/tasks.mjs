// One answer for the rest of a task or a folder, and one undo for a task.

import assert from "node:assert/strict";
import { it } from "node:test";
import { command, page, screenshot } from "./harness/editor.mjs";
import { exists, propose, statuses, until } from "./harness/sandbox.mjs";
import * as screen from "./harness/screen.mjs";

const grant = () => page.locator(".statusbar-item", { has: page.locator(".codicon-unlock") });

function proposeTask(task) {
  const files = Object.fromEntries(["a", "b", "c"].map((name) => [`${task}/${name}.txt`, `${name}\n`]));
  return screen.proposeInOrder(files, { task, summary: `Do the ${task}` });
}

export default function () {
  it("accepts the rest of a task, shows the grant, revokes it in one click, and undoes the task", async () => {
    const calls = await proposeTask("chores");
    await command("writegate.pending.focus");
    await screen.row(/Do the chores.*3 proposals/).waitFor();
    await screen.clickTitleButton("a.txt", "Accept, and the Rest");
    calls.push(propose("chores/d.txt", "d\n", { task: "chores" }));
    assert.deepEqual(await statuses(calls), Array(4).fill("written"));
    await screen.eventually(screen.tabLabels, []);
    await screen.row(/Do the chores.*4 files/).waitFor();
    await screenshot("grant");

    await grant().click();
    await grant().waitFor({ state: "detached" });
    const asked = propose("chores/e.txt", "e\n", { task: "chores" });
    await screen.reject("e.txt");
    assert.equal((await asked.outcome()).status, "rejected");

    await screen.clickRowButton(/Do the chores.*files/, "Undo Task");
    await page.locator(".multiDiffEntry:visible").first().waitFor();
    await screen.accept("Proposal");
    await until(() => !exists("chores"));
  });

  it("rejects the rest of a task, and no other", async () => {
    const calls = await proposeTask("mistake");
    const other = propose("other-task.txt", "text\n");
    await screen.queueHolds(4);
    await screen.lookItOver();
    await screen.palette("writegate: Reject the Rest");
    assert.deepEqual(await statuses(calls), Array(3).fill("rejected"));
    await screen.diffShows("other-task.txt");
    assert.equal(other.isDone, false);
  });

  it("always accepts a folder, until that is revoked in the list", async () => {
    const first = propose("generated/a.txt", "a\n");
    await screen.diffShows("a.txt");
    await screen.lookItOver();
    await screen.palette("writegate: Always Accept This Folder");
    await first.outcome();
    assert.equal((await propose("generated/b.txt", "b\n").outcome()).status, "written");
    await command("writegate.pending.focus");
    await screen.clickRowButton("generated/**", "Revoke");
    await grant().waitFor({ state: "detached" });
    propose("generated/c.txt", "c\n");
    await screen.diffShows("c.txt");
  });
}
