// After the write: new errors, history and Undo.

import assert from "node:assert/strict";
import { it } from "node:test";
import { command, configure, inEditor, page, screenshot } from "./harness/editor.mjs";
import { propose, read, until, write } from "./harness/sandbox.mjs";
import * as screen from "./harness/screen.mjs";
import { lines } from "./samples.mjs";

async function acceptWrite(name, content) {
  const call = propose(name, content);
  await screen.diffShows(name);
  await screen.accept(name);
  return call.outcome();
}

export default function () {
  it("tells the agent of errors that are new, in an open file and in a closed one", async () => {
    await configure({ "writegate.problemsTimeout": 4000 });
    const before = '{\n"old": 1 "error": 2,\n"fine": 3\n}\n';
    const after = before.replace('"fine": 3', '"fine" 3');
    const file = write("open.json", before);
    await screen.openFile(file);
    await until(() => inEditor((vscode, file) => vscode.languages.getDiagnostics(vscode.Uri.file(file)).length, file));
    write("closed.json", before);
    for (const name of ["open.json", "closed.json"]) {
      const { problems } = await acceptWrite(name, after);
      assert.deepEqual(problems, [{ line: 3, message: "Colon expected" }], name);
    }
    await screen.eventually(screen.tabLabels, ["open.json"]);
  });

  it("shows a write in history, with its diff, and undoes it", async () => {
    write("undone.txt", lines(5));
    await acceptWrite("undone.txt", lines(5, { 3: "regretted" }));
    await command("writegate.history.focus");
    const entry = screen.row(/undone\.txt.*written/);
    await entry.click();
    await page.locator('.monaco-editor[data-uri^="writegate-history:"]').getByText("regretted").waitFor();
    await entry.hover();
    await screenshot("history");

    await entry.locator('a[aria-label^="Undo"]').click();
    await screen.diffShows("undone.txt");
    await screenshot("undo");
    assert.equal(read("undone.txt"), lines(5, { 3: "regretted" }));
    await screen.lookItOver();
    await page.keyboard.press(screen.ACCEPT_KEY);
    await screen.eventually(() => read("undone.txt"), lines(5));
    await screen.eventually(() => entry.count(), 2);
  });
}
