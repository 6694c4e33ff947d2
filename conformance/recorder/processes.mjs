// Starts real servers, each on loopback and with its files in one temporary folder, and ends them with this process.
import { spawn } from "node:child_process";
import { mkdtempSync, openSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_SECONDS = 240;

/** The servers' settings, data and logs. */
export const folder = mkdtempSync(join(tmpdir(), "recorder-"));

export function writeFile(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

export function freePort() {
  return new Promise((resolve) => {
    const server = createServer().listen(0, "127.0.0.1", () => {
      const { port } = server.address();
      server.close(() => resolve(port));
    });
  });
}

export async function waitFor(what, isReady) {
  for (let seconds = 0; !(await isReady().catch(() => false)); seconds += 0.5) {
    if (seconds > PATIENCE_SECONDS) throw new Error(`${what} did not start; see ${folder}`);
    await sleep(500);
  }
}

/** Returns the function that ends it. The empty environment keeps a binary from finding any cluster but ours. */
export function launch(path, args, env = {}) {
  const log = openSync(join(folder, `${basename(path)}.log`), "a");
  // In a group of its own, so that what a start-up script spawns ends with it.
  const child = spawn(path, args, { env, detached: true, stdio: ["ignore", log, log] });
  const stop = () => {
    process.off("exit", stop);
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
  };
  process.on("exit", stop);
  return stop;
}

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
