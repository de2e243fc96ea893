#!/usr/bin/env node
// Starts the writegate binary from this platform's package. Agents are set up to start that binary directly.
"use strict";

const { spawn } = require("node:child_process");
const { version, optionalDependencies } = require("../package.json");

const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

function fail(message) {
  console.error(`writegate: ${message}`);
  process.exit(2);
}

function findBinary() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `writegate-${platform}`;
  if (!(name in optionalDependencies)) {
    fail(`there is no ready binary for ${platform}. Build it from the source, with cargo install.`);
  }
  let installed;
  try {
    installed = require(`${name}/package.json`).version;
  } catch {
    fail(`the package ${name} is missing. Install version ${version} of it beside this one.`);
  }
  if (installed !== version) {
    fail(`the package ${name} has version ${installed}, and this one ${version}. Install both again.`);
  }
  return require.resolve(`${name}/bin/writegate${process.platform === "win32" ? ".exe" : ""}`);
}

function run(binary, args) {
  const child = spawn(binary, args, { stdio: "inherit" });
  for (const signal of FORWARDED_SIGNALS) {
    // On Windows the console tells the child itself, and `kill` would end it with no chance to clean up.
    process.on(signal, () => process.platform === "win32" || child.kill(signal));
  }
  child.on("error", (error) => fail(`${binary} can't be started: ${error.message}. On Linux it needs glibc 2.28.`));
  child.on("exit", (status, signal) => {
    if (!signal) process.exit(status);
    process.exitCode = 128 + require("node:os").constants.signals[signal];
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

run(findBinary(), process.argv.slice(2));
