import {
  closeSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { inputError } from "../input/diagnostics.js";

/** A file's contents: whole, or as pieces of text. */
export type Contents = string | Uint8Array | Iterable<string>;

const STAGING = /^\.partial-(\d+)-/;
const REASONS: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "a file grew past the size that is allowed",
  EACCES: "permission is denied",
  EROFS: "it is read-only",
  EEXIST: "a file is in the way",
  ENOTDIR: "a file is in the way",
  EISDIR: "a folder is in the way",
};

/**
 * Writes files into a folder, all or none: they take their places only once each is whole.
 * `isOutdated` picks the files of an earlier result that must not stay beside these.
 */
export function writeFolder(
  folder: string,
  files: Record<string, Contents>,
  isOutdated = (_name: string): boolean => false,
): void {
  const holdOn = (): void => {};
  let staging: string | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    removeAbandoned(folder);
    staging = mkdtempSync(join(folder, `.partial-${process.pid}-`));
    for (const [name, contents] of Object.entries(files)) writeContents(join(staging, name), contents);
    const outdated = readdirSync(folder).filter((name) => !(name in files) && isOutdated(name));
    // With a listener, Ctrl-C cannot end the process between two renames.
    process.on("SIGINT", holdOn);
    for (const name of Object.keys(files)) renameSync(join(staging, name), join(folder, name));
    for (const name of outdated) rmSync(join(folder, name), { force: true });
  } catch (error) {
    throw writeError(folder, error);
  } finally {
    process.off("SIGINT", holdOn);
    if (staging) rmSync(staging, { recursive: true, force: true });
  }
}

/** Writes one file that the user has named. A link or a device, such as /dev/stdout, is written through, not replaced. */
export function writeNamedFile(path: string, text: string): void {
  try {
    if (path === "-") process.stdout.write(text);
    else if (lstatSync(path, { throwIfNoEntry: false })?.isFile() === false) writeFileSync(path, text);
    else writeFolder(dirname(path), { [basename(path)]: text });
  } catch (error) {
    throw writeError(path, error);
  }
}

function writeError(path: string, error: unknown): unknown {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (!syscall || !code) return error;
  const hint = "Earlier results are as they were. Make room, or choose another place.";
  return inputError("cannot-write", `Cannot write to ${path}: ${REASONS[code] ?? code}.`, hint);
}

function writeContents(path: string, contents: Contents): void {
  const descriptor = openSync(path, "w");
  try {
    for (const piece of typeof contents === "string" || contents instanceof Uint8Array ? [contents] : contents)
      writeFileSync(descriptor, piece);
  } finally {
    closeSync(descriptor);
  }
}

/** Clears what a run that was stopped left half written. */
function removeAbandoned(folder: string): void {
  for (const name of readdirSync(folder)) {
    const owner = STAGING.exec(name)?.[1];
    if (owner !== undefined && !isRunning(Number(owner))) rmSync(join(folder, name), { recursive: true, force: true });
  }
}

function isRunning(pid: number): boolean {
  try {
    // Signal 0 sends nothing. It only asks whether the process exists.
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
