// Run inside a network namespace: forwards one loopback port to a Unix socket, for as long as a program runs.

import { spawn } from "node:child_process";
import net from "node:net";
import { pipeline } from "node:stream";

const [port, socket, program, ...args] = process.argv.slice(2);
net
  .createServer((client) => pipeline(client, net.connect(socket), client, () => client.destroy()))
  .listen(Number(port), "127.0.0.1", () => {
    const child = spawn(program, args, { stdio: "inherit" });
    child.on("exit", (code) => process.exit(code ?? 1));
    process.on("SIGINT", () => child.kill("SIGINT"));
  });
