// The six real agents, each with its own write tools, against a scripted model and with no network.

import { describe } from "node:test";
import { everyAgent } from "./every-agent.mjs";
import { oneAgent } from "./one-agent.mjs";

describe("real agents", { concurrency: 2 }, () => {
  everyAgent();
  oneAgent();
});
