// Runs the real server, but has it announce another protocol version.

import { spawn } from "node:child_process";

const [program, ...args] = process.argv.slice(2);
const server = spawn(program, args, { stdio: ["inherit", "pipe", "inherit"] });
server.stdout.setEncoding("utf8").on("data", (text) => process.stdout.write(text.replace('"review":1', '"review":9')));
