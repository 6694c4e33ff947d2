// Commands that write to one folder at the same time take turns to swap their files.
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { headOf } from "./recognise.js";

const LOCK = ".hpa-sim.lock";
/** A turn takes milliseconds. An older lock is a killed process's, even if another process now has its id. */
const STALE_MS = 20_000;

export function whileLocked<T>(folders: string[], work: () => T): T {
  const held: string[] = [];
  try {
    for (const path of folders.map((folder) => join(folder, LOCK)).sort()) {
      while (!take(path)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      held.push(path);
    }
    return work();
  } finally {
    for (const path of held) rmSync(path, { force: true });
  }
}

function take(path: string): boolean {
  try {
    writeFileSync(path, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    const owner = Number(headOf(path));
    const ageMs = Math.abs(Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()));
    if ((owner > 0 && !isRunning(owner)) || ageMs > STALE_MS) rmSync(path, { force: true });
    return false;
  }
}

export function isRunning(pid: number): boolean {
  try {
    // Signal 0 sends nothing. It only asks whether the process exists.
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
