// Waiting for a condition.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

/** Long enough for a loaded machine. A passing test never waits this long. */
const DEADLINE_MS = 300_000;

export async function until(check) {
  for (const deadline = Date.now() + DEADLINE_MS; !(await check()); await sleep(50)) {
    assert.ok(Date.now() < deadline, `timed out waiting for ${check}`);
  }
}
