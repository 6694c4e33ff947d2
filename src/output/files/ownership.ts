// Which files hpa-sim may replace or delete: those that it wrote, that are still as it left them, and that it has not read.

import { createHash } from "node:crypto";
import { closeSync, lstatSync, openSync, readSync } from "node:fs";
import { basename, join } from "node:path";
import { wasRead } from "../../input/files/files-read.js";
import { headOf, isJournal, JOURNAL } from "./recognise.js";

/** Lists what hpa-sim wrote in a folder, in the format of `sha256sum`. */
export const CHECKSUMS = ".hpa-sim.sha256";

/** By file name. */
export type Checksums = Map<string, string>;

/** Why a file must stay as it is. */
export type Obstacle = "input" | "edited" | "foreign" | "link" | "folder";

export function readChecksums(folder: string): Checksums {
  const lines = headOf(join(folder, CHECKSUMS))
    .toString()
    .matchAll(/^([0-9a-f]{64}) {2}(.+)$/gm);
  return new Map([...lines].map(([, checksum, name]) => [name, checksum]));
}

export function checksumsText(checksums: Checksums): string {
  return [...checksums.keys()]
    .sort()
    .map((name) => `${checksums.get(name)}  ${name}\n`)
    .join("");
}

/** A saved sweep or scan names its own format and is read in order to be resumed. Shards write theirs side by side, at once. */
export function isListed(name: string): boolean {
  return !JOURNAL.test(name);
}

/** Undefined if there is no such file, or it is ours to replace. */
export function obstacleAt(path: string, checksums: Checksums): Obstacle | undefined {
  const name = basename(path);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isDirectory()) return "folder";
  if (!stats.isFile()) return stats.isSymbolicLink() ? "link" : "foreign";
  if (mayBeInput(name) && wasRead(path)) return "input";
  const listed = checksums.get(name);
  if (listed === undefined) return isJournal(path) ? undefined : "foreign";
  return listed === checksumOf(path) ? undefined : "edited";
}

/** A search of a folder for scenarios or manifests opens every JSON file in it, but can use only a manifest. */
function mayBeInput(name: string): boolean {
  return isListed(name) && (!name.endsWith(".json") || name === "tuned.json");
}

export function checksumOf(path: string): string {
  const hash = createHash("sha256");
  const chunk = Buffer.allocUnsafe(2 ** 18);
  const descriptor = openSync(path, "r");
  try {
    for (let count = readSync(descriptor, chunk); count > 0; count = readSync(descriptor, chunk))
      hash.update(chunk.subarray(0, count));
  } finally {
    closeSync(descriptor);
  }
  return hash.digest("hex");
}
