// Which files hpa-sim may replace or delete: those that it wrote, that are still as it left them, and that it has not read.

import { createHash } from "node:crypto";
import { closeSync, lstatSync, openSync, readSync } from "node:fs";
import { basename, join } from "node:path";
import { sortBy } from "es-toolkit";
import { wasRead } from "../../input/files/files-read.js";
import { headOf } from "../../input/files/head.js";
import type { Obstacle } from "../../messages/files.js";

/** Lists what hpa-sim wrote in a folder, in the format of `sha256sum`. */
export const CHECKSUMS = ".hpa-sim.sha256";

export interface Listed {
  name: string;
  checksum: string;
}

export function readChecksums(folder: string): Listed[] {
  const lines = headOf(join(folder, CHECKSUMS)).matchAll(/^([0-9a-f]{64}) {2}(.+)$/gm);
  return [...lines].map(([, checksum, name]) => ({ name, checksum }));
}

export function checksumsText(listed: Listed[]): string {
  return sortBy(listed, ["name"])
    .map(({ name, checksum }) => `${checksum}  ${name}\n`)
    .join("");
}

/** Undefined if there is no such file, or it is ours to replace. */
export function obstacleAt(path: string, listed: Listed[]): Obstacle | undefined {
  const name = basename(path);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isDirectory()) return "folder";
  if (!stats.isFile()) return stats.isSymbolicLink() ? "link" : "foreign";
  if (mayBeInput(name) && wasRead(path)) return "input";
  const checksums = listed.filter((each) => each.name === name).map(({ checksum }) => checksum);
  if (checksums.length === 0) return "foreign";
  return checksums.includes(checksumOf(path)) ? undefined : "edited";
}

/** A search of a folder for scenarios or manifests opens every JSON file in it, but can use only a manifest. */
function mayBeInput(name: string): boolean {
  return !name.endsWith(".json") || name === "tuned.json";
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
