// Real agents over MCP: the Kilo CLI, and the official SDK's client.

import assert from "node:assert/strict";
import path from "node:path";
import { it } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { command, page, screenshot } from "./harness/editor.mjs";
import { runKilo } from "./harness/kilo.mjs";
import { env, exists, project, read, until, writegate } from "./harness/sandbox.mjs";
import * as screen from "./harness/screen.mjs";

export default function () {
  it("puts writegate on the terminal's PATH, and leaves the keystrokes there", async () => {
    await command("workbench.action.terminal.newWithCwd", { cwd: project });
    await screen.terminal(/[$#]/).waitFor();
    await page.keyboard.type("echo hello | writegate write hello.txt\n");
    await screen.diffShows("hello.txt");
    await page.keyboard.type("still here");
    await screen.terminal("still here").waitFor();
    await screen.accept("hello.txt");
    await screen.eventually(() => read("hello.txt"), "hello\n");
    await command("workbench.action.terminal.killAll");
  });

  it("sets up Kilo, whose model then hears of the person's edit and comment", async (test) => {
    await screen.palette("writegate: Set Up an Agent");
    await screen.pick("Kilo Code");
    await screen.pick("In shop");
    await screen.terminal(/y\/n/i).waitFor();
    await screenshot("setup");
    await page.keyboard.type("y\n");
    await until(() => read("kilo.json").includes(writegate));
    await command("workbench.action.terminal.killAll");

    const call = (path) => ({
      name: "writegate_write_to_file",
      arguments: { path, content: "from Kilo\n", line_count: 1 },
    });
    const kilo = await runKilo([call("wanted.txt"), call("unwanted.txt")]);
    test.after(() => kilo.stop());
    await until(() => kilo.isDone || kilo.requests.length > 0, 180_000);
    assert.equal(kilo.isDone, false, kilo.stdout + kilo.stderr);
    const offered = kilo.requests[0].tools.map((tool) => tool.function.name);
    assert.ok(offered.includes("writegate_write_to_file"), offered.join());
    assert.deepEqual(
      offered.filter((name) => ["write", "edit", "apply_patch"].includes(name)),
      [],
    );

    await screen.typeAfter(screen.draftEditor("/wanted.txt"), "from Kilo", " and me");
    assert.match((await screen.tabLabels())[0], /from kilo/i);
    assert.equal(exists("wanted.txt"), false);
    await screen.accept("wanted.txt");

    await screen.diffShows("unwanted.txt");
    await screen.clickTitleButton("unwanted.txt", "Reject with Comment");
    await page.getByText("Your comment goes to").first().waitFor();
    await page.keyboard.type("One file is enough\n");
    await until(() => kilo.isDone);

    const heard = kilo.requests.map(({ messages }) => JSON.stringify(messages.at(-1)));
    assert.match(heard[1], /\+from Kilo and me/);
    assert.match(heard[2], /One file is enough/);
    assert.deepEqual([read("wanted.txt"), exists("unwanted.txt")], ["from Kilo and me\n", false]);
  });

  it("serves every tool to the MCP SDK's client, with results that fit their schemas", async (test) => {
    const client = new Client({ name: "sdk-client", version: "1.0.0" });
    await client.connect(new StdioClientTransport({ command: writegate, args: ["mcp"], cwd: project, env }));
    test.after(() => client.close());
    const { tools } = await client.listTools();
    assert.deepEqual(tools.map(({ name }) => name).sort(), [
      "apply_patch",
      "await_review",
      "change_files",
      "edit_file",
      "file_write",
      "write_to_file",
    ]);

    async function call(name, parameters, decide) {
      const pending = client.callTool({ name, arguments: parameters });
      if (decide) {
        await screen.diffShows("sdk.txt");
        await decide("sdk.txt");
      }
      const { structuredContent, isError = false } = await pending;
      const { outputSchema } = tools.find((tool) => tool.name === name);
      const { valid, errorMessage } = new AjvJsonSchemaValidator().getValidator(outputSchema)(structuredContent);
      assert.ok(valid, errorMessage);
      await screen.eventually(screen.tabLabels, []);
      return { ...structuredContent, isError };
    }
    const file = path.join(project, "sdk.txt");
    const edits = (old_string) => ({ path: file, edits: [{ old_string, new_string: "1" }] });
    const results = [
      await call("write_to_file", { path: "sdk.txt", content: "one\n", line_count: 1 }, screen.accept),
      await call("file_write", { path: file, content: "other\n" }),
      await call("file_write", { path: file, content: "two\n", append: true }, screen.accept),
      await call("edit_file", edits("absent")),
      await call("edit_file", edits("two"), screen.reject),
      await call("edit_file", edits("one"), screen.accept),
    ];
    results.push(await call("await_review", { review_id: results[0].review_id }));
    assert.deepEqual(
      results.map(({ status, isError }) => (isError ? `${status}!` : status)),
      ["written", "preview", "written", "refused!", "rejected!", "written", "written"],
    );
    assert.equal(read("sdk.txt"), "1\ntwo\n");
  });
}
