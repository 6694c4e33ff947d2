// Changes the files of some folders, all or none. New files are written to a hidden folder, and then change places with the old.
import { createHash } from "node:crypto";
import {
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { isRunning } from "./lock.js";

/** A file's contents: whole, or as pieces of text. */
export type Contents = string | Uint8Array | Iterable<string>;

const STAGING = /^\.partial-(\d+)-\w{6}$/;
/** The signals that end a process and can be caught. */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2", "SIGALRM", "SIGXCPU"] as const;
const active = new Set<Swap>();

/** One folder's part of a change. */
export class Swap {
  /** The earlier files that go, whether or not a new one takes their place. */
  readonly leaving = new Set<string>();
  private readonly staging: string;
  private readonly arrived: string[] = [];

  constructor(readonly folder: string) {
    mkdirSync(folder, { recursive: true });
    recover(folder);
    this.staging = mkdtempSync(join(folder, `.partial-${process.pid}-`));
    mkdirSync(join(this.staging, "new"));
    if (active.size === 0) for (const signal of SIGNALS) process.on(signal, stop);
    active.add(this);
  }

  /** Writes a new file, out of sight, and gives its checksum. A signal is handled between two pieces. */
  async stage(name: string, contents: Iterable<string | Uint8Array>): Promise<string> {
    const hash = createHash("sha256");
    const descriptor = openSync(join(this.staging, "new", name), "w");
    try {
      for (const piece of contents) {
        const bytes = typeof piece === "string" ? Buffer.from(piece) : piece;
        writeFileSync(descriptor, bytes);
        hash.update(bytes);
        await nextTurn();
      }
    } finally {
      closeSync(descriptor);
    }
    return hash.digest("hex");
  }

  stageNow(name: string, text: string): void {
    writeFileSync(join(this.staging, "new", name), text);
  }

  unstage(name: string): void {
    rmSync(join(this.staging, "new", name));
  }

  /**
   * It never waits, so no signal that can be caught is handled halfway. All old files leave before a new one arrives, so
   * even SIGKILL cannot leave those of two runs side by side.
   */
  static commit(swaps: Swap[]): void {
    try {
      for (const swap of swaps) swap.moveOut();
      for (const swap of swaps) swap.moveIn();
    } catch (error) {
      for (const swap of swaps) swap.undo();
      throw error;
    }
    for (const swap of swaps) rmSync(swap.staging, { recursive: true, force: true });
  }

  private moveOut(): void {
    mkdirSync(join(this.staging, "old"));
    for (const name of [...this.leaving].filter((name) => isPresent(join(this.folder, name))))
      renameSync(join(this.folder, name), join(this.staging, "old", name));
  }

  private moveIn(): void {
    mkdirSync(join(this.staging, "arriving"));
    for (const name of readdirSync(join(this.staging, "new")).sort()) {
      renameSync(join(this.staging, "new", name), join(this.folder, name));
      this.arrived.push(name);
    }
  }

  private undo(): void {
    for (const name of this.arrived) rmSync(join(this.folder, name));
    rmSync(join(this.staging, "arriving"), { recursive: true, force: true });
    restore(join(this.staging, "old"), this.folder);
  }

  /** Removes what was staged, unless it holds the only copy of an earlier file. */
  discard(): void {
    if (!existsSync(join(this.staging, "old"))) rmSync(this.staging, { recursive: true, force: true });
  }

  async close(): Promise<void> {
    this.discard();
    // A signal that came during the commit is delivered in the next whole turn of the event loop.
    await nextTurn();
    await nextTurn();
    active.delete(this);
    if (active.size === 0) for (const signal of SIGNALS) process.off(signal, stop);
  }
}

/** Tidies up, and then lets the signal end the process as it would have. */
function stop(signal: NodeJS.Signals): void {
  for (const swap of active) swap.discard();
  for (const each of SIGNALS) process.off(each, stop);
  process.kill(process.pid, signal);
}

/** Clears what a killed process left. If it had begun to swap files, the folder gets the whole of one set. */
function recover(folder: string): void {
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const owner = STAGING.exec(name)?.[1];
    if (owner === undefined || isRunning(Number(owner))) continue;
    const staging = join(folder, name);
    restore(join(staging, existsSync(join(staging, "arriving")) ? "new" : "old"), folder);
    rmSync(staging, { recursive: true, force: true });
  }
}

/** Moves files to the places that are free, and removes the folder that held them. */
function restore(from: string, folder: string): void {
  for (const name of existsSync(from) ? readdirSync(from) : []) {
    if (isPresent(join(folder, name))) continue;
    try {
      renameSync(join(from, name), join(folder, name));
    } catch {
      // A failed rename may be the very reason that we are here.
      copyFileSync(join(from, name), join(folder, name), constants.COPYFILE_EXCL);
    }
  }
  rmSync(from, { recursive: true, force: true });
}

function isPresent(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}
