// The one writer of results. It never replaces or deletes an input, a user's file, or a result that the user has edited.
import { fstatSync, lstatSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { wasRead } from "../../input/files/files-read.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { InputError, inputError } from "../../messages/problems.js";
import { printDiagnostics } from "../terminal.js";
import { whileLocked } from "./lock.js";
import {
  CHECKSUMS,
  type Checksums,
  checksumOf,
  checksumsText,
  isListed,
  type Obstacle,
  obstacleAt,
  readChecksums,
} from "./ownership.js";
import { looksLikeTestReport } from "./recognise.js";
import { type Contents, Swap } from "./swap.js";

export type { Contents };

const OBSTACLES: Record<Obstacle, string> = {
  input: "this command reads it",
  edited: "it has been changed since hpa-sim wrote it",
  foreign: "hpa-sim did not write it",
  link: "it is a symbolic link, which hpa-sim did not make",
  folder: "it is a folder",
};

const REASONS: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "a file grew past the size that is allowed",
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  EBUSY: "a file is in use",
  EROFS: "it is read-only",
  EEXIST: "a file is in the way",
  ENOTDIR: "a file is in the way",
  EISDIR: "a folder is in the way",
};

/**
 * Writes files into a folder, all or none. A name may lead into a subfolder, as `orders/scenario.yaml` does.
 * `isOutdated` picks, by such a name, the files of an earlier result that must not stay beside these.
 * Call it on the main thread, which alone gets signals and knows which files were read.
 */
export async function saveFiles(
  folder: string,
  files: Record<string, Contents>,
  isOutdated = (_name: string): boolean => false,
): Promise<void> {
  const parts = new Map<string, { swap: Swap; written: Checksums }>();
  const partFor = (subfolder: string): { swap: Swap; written: Checksums } => {
    const part = parts.get(subfolder) ?? { swap: new Swap(join(folder, subfolder)), written: new Map() };
    parts.set(subfolder, part);
    return part;
  };
  try {
    partFor(".");
    for (const [name, contents] of Object.entries(files)) {
      const { swap, written } = partFor(dirname(name));
      const pieces = typeof contents === "string" || contents instanceof Uint8Array ? [contents] : contents;
      written.set(basename(name), await swap.stage(basename(name), pieces));
    }
    const swaps = [...parts.values()].map(({ swap }) => swap);
    whileLocked(
      swaps.map((swap) => swap.folder),
      () => {
        const remarks = [...parts].flatMap(([subfolder, { swap, written }]) =>
          planSwap(swap, written, (name) => isOutdated(subfolder === "." ? name : `${subfolder}/${name}`)),
        );
        refuseIfErrors(remarks);
        Swap.commit(swaps);
        printDiagnostics(remarks);
      },
    );
  } catch (error) {
    throw writeError(folder, error);
  } finally {
    for (const { swap } of parts.values()) await swap.close();
  }
}

/** Decides which earlier files go. It gives an error for each one that is in the way, and a note for each that is left. */
function planSwap(swap: Swap, written: Checksums, isOutdated: (name: string) => boolean): Diagnostic[] {
  const checksums = readChecksums(swap.folder);
  const before = checksumsText(checksums);
  const present = readdirSync(swap.folder);
  const remarks: Diagnostic[] = [];
  for (const name of checksums.keys()) if (!present.includes(name)) checksums.delete(name);
  for (const name of present.filter((name) => !written.has(name) && isOutdated(name))) {
    const path = join(swap.folder, name);
    const obstacle = obstacleAt(path, checksums);
    if (obstacle) {
      const message = `${path} is not part of this result. It was kept, because ${OBSTACLES[obstacle]}.`;
      remarks.push({ severity: "note", code: "file-kept", message });
    } else {
      swap.leaving.add(name);
      checksums.delete(name);
    }
  }
  for (const [name, checksum] of written) {
    const path = join(swap.folder, name);
    const obstacle = obstacleAt(path, checksums);
    if (!obstacle) swap.leaving.add(name);
    else if (lstatSync(path).isFile() && checksumOf(path) === checksum) swap.unstage(name);
    else remarks.push(refusal(path, obstacle));
    if (isListed(name)) checksums.set(name, checksum);
  }
  if (checksumsText(checksums) !== before) {
    swap.leaving.add(CHECKSUMS);
    if (checksums.size > 0) swap.stageNow(CHECKSUMS, checksumsText(checksums));
  }
  return remarks;
}

/** What `saveFiles` would say against replacing these files. */
export function obstaclesTo(folder: string, names: string[]): Diagnostic[] {
  try {
    return names.flatMap((name) => {
      const path = join(folder, name);
      const look = (): Obstacle | undefined => obstacleAt(path, readChecksums(dirname(path)));
      // Another command may be swapping its files just now.
      const obstacle = look() && whileLocked([dirname(path)], look);
      return obstacle ? refusal(path, obstacle) : [];
    });
  } catch (error) {
    throw writeError(folder, error);
  }
}

/** Refuses now, before long work, what `saveFiles` would refuse after it. */
export function checkFiles(folder: string, names: string[]): void {
  refuseIfErrors(obstaclesTo(folder, names));
}

/** A report that the user has named may replace an earlier report, or an empty file such as a CI system provides. */
export function checkTestReport(path: string): void {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (streamAt(path) || !stats || !(stats.isFile() || stats.isDirectory())) return;
    const isOurs = stats.size === 0 || looksLikeTestReport(path);
    const obstacle = stats.isDirectory() ? "folder" : wasRead(path) ? "input" : isOurs ? undefined : "foreign";
    if (obstacle) refuseIfErrors([{ ...refusal(path, obstacle), hint: "Name another file, or remove this one." }]);
  } catch (error) {
    throw writeError(path, error);
  }
}

/** Writes the files of `--junit` and `--markdown`, by path. A link or a device is written through, and stays what it is. */
export async function saveTestReports(reports: [path: string, text: string][]): Promise<void> {
  const swaps: Swap[] = [];
  let place = "";
  try {
    for (const [path] of reports) checkTestReport(path);
    for (const [path, text] of reports) {
      place = path;
      const stream = streamAt(path);
      if (stream) stream.write(text);
      else if (lstatSync(path, { throwIfNoEntry: false })?.isFile() === false) writeFileSync(path, text);
      else {
        const swap = new Swap(dirname(path));
        swaps.push(swap);
        swap.stageNow(basename(path), text);
        swap.leaving.add(basename(path));
      }
    }
    Swap.commit(swaps);
  } catch (error) {
    throw writeError(place, error);
  } finally {
    for (const swap of swaps) await swap.close();
  }
}

/** /dev/stdout may lead to a log file, which must be added to and not emptied. */
function streamAt(path: string): NodeJS.WriteStream | undefined {
  if (path === "-") return process.stdout;
  const stats = statSync(path, { throwIfNoEntry: false });
  return [process.stdout, process.stderr].find(
    ({ fd }) => stats?.isFile() && fstatSync(fd).ino === stats.ino && fstatSync(fd).dev === stats.dev,
  );
}

function refusal(path: string, obstacle: Obstacle): Diagnostic {
  return {
    severity: "error",
    code: obstacle === "folder" ? "cannot-write" : "file-exists",
    message: `Cannot replace ${path}, because ${OBSTACLES[obstacle]}.`,
    hint:
      obstacle === "input"
        ? "Choose another folder with --out, or move the file out of this one and read it from there."
        : "Choose another folder with --out, or move it away. Delete it if you no longer need it.",
  };
}

function refuseIfErrors(remarks: Diagnostic[]): void {
  const errors = remarks.filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new InputError(errors);
}

function writeError(path: string, error: unknown): unknown {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (!syscall || !code) return error;
  const hint = "No earlier result was lost. Fix that, or choose another place to write to.";
  return inputError("cannot-write", `Cannot write to ${path}: ${REASONS[code] ?? code}.`, hint);
}
