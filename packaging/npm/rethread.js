#!/usr/bin/env node
// Runs the executable that npm chose for this platform. Hooks never come this way: `rethread init`
// names a copy of the executable itself.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const isWindows = process.platform === "win32";
const platformPackage = `rethread-${isWindows ? "windows" : process.platform}-${process.arch}`;

/** @param {string} message */
function fail(message) {
  console.error(`rethread: ${message}`);
  return process.exit(1);
}

function findExecutable() {
  try {
    return require.resolve(`${platformPackage}/bin/rethread${isWindows ? ".exe" : ""}`);
  } catch {
    return fail(
      `the package ${platformPackage} is missing. Install rethread again, with optional ` +
        "dependencies allowed. If there is no such package, build rethread from source.",
    );
  }
}

/**
 * @param {string} executable
 * @param {string[]} words
 */
function runAsChild(executable, words) {
  const child = spawn(executable, words, { stdio: "inherit" });
  // The terminal sends Ctrl-C to the child too, and a second one would mean "stop at once".
  process.on("SIGINT", () => {});
  for (const signal of /** @type {const} */ (["SIGTERM", "SIGHUP"])) {
    process.on(signal, () => child.kill(isWindows ? "SIGTERM" : signal));
  }
  child.on("error", (error) => fail(error.message));
  child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
}

const executable = findExecutable();
const words = process.argv.slice(2);
// Node 22.15 and later can step aside on Unix, which leaves no process between us and the shell.
const { execve } = /** @type {{ execve?: (...all: unknown[]) => never }} */ (process);
if (execve && !isWindows) {
  execve(executable, [executable, ...words], process.env);
} else {
  runAsChild(executable, words);
}
