// The one writer of results. It never replaces or deletes an input, a user's file, or a result that the user has edited.

import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { cannotReplace, OBSTACLES, type Obstacle, writeError } from "../../messages/files.js";
import { InputError } from "../../messages/problems.js";
import { printDiagnostics, sayIfStopped } from "../terminal.js";
import { CHECKSUMS, checksumOf, checksumsText, type Listed, obstacleAt, readChecksums } from "./ownership.js";

/** A file's contents: whole, or as pieces of text. */
export type Contents = string | Uint8Array | Iterable<string>;

/** Results can be made again, so it is not worth waiting for the disk. */
const UNSYNCED = { fsync: false };

/** Commands that write to one folder take turns. A turn takes milliseconds, and a killed command's lapses. */
const TURNS = { stale: 10_000, retries: { retries: 150, minTimeout: 10, maxTimeout: 200 } };

/**
 * Writes files into a folder. Each is written whole under another name, and none takes its place until all are written.
 * `isOutdated` picks the files of an earlier result that must not stay beside these.
 */
export async function saveFiles(
  folder: string,
  files: Record<string, Contents>,
  isOutdated = (_name: string): boolean => false,
): Promise<void> {
  const written: Listed[] = [];
  let kept: Listed[] = [];
  let endTurn: (() => Promise<void>) | undefined;
  // The library renames a file once its callback is done, so each callback goes on to the next file.
  const write = async ([entry, ...rest]: [string, Contents][]): Promise<void> => {
    if (!entry) {
      endTurn = await lock(folder, { ...TURNS, lockfilePath: join(folder, ".hpa-sim.turn") }).catch((error) => {
        throw Object.assign(error, { syscall: "lock" });
      });
      kept = clearTheWay(folder, written, isOutdated);
      // Whichever version of a file a stopped command leaves, the next one must know it for ours.
      return saveChecksums(folder, [...kept, ...written]);
    }
    const [name, contents] = entry;
    const tmpfileCreated = async (temporary: string): Promise<void> => {
      written.push({ name, checksum: await fill(temporary, contents) });
      await write(rest);
    };
    await writeFileAtomic(join(folder, name), "", { ...UNSYNCED, tmpfileCreated });
  };
  const unwatch = sayIfStopped(() => ({
    message: `The command was stopped while it wrote to ${folder}. Each file there is whole, but some may be of an earlier run.`,
    hint: "Run it again.",
  }));
  try {
    mkdirSync(folder, { recursive: true });
    await write(Object.entries(files));
    await saveChecksums(folder, [...kept.filter(({ name }) => !Object.hasOwn(files, name)), ...written]);
  } catch (error) {
    throw writeError(folder, error);
  } finally {
    unwatch();
    await endTurn?.();
  }
}

/** A piece at a time, since a long run's tables would not fit in memory. Gives the checksum. */
async function fill(path: string, contents: Contents): Promise<string> {
  const hash = createHash("sha256");
  function* hashed(): Generator<Uint8Array> {
    for (const piece of typeof contents === "string" || contents instanceof Uint8Array ? [contents] : contents) {
      const bytes = typeof piece === "string" ? Buffer.from(piece) : piece;
      hash.update(bytes);
      yield bytes;
    }
  }
  await writeFile(path, hashed());
  return hash.digest("hex");
}

/** Refuses if a file is in the way, and then deletes the outdated ones. Gives the earlier results that are left. */
function clearTheWay(folder: string, written: Listed[], isOutdated: (name: string) => boolean): Listed[] {
  const listed = readChecksums(folder);
  const refusals = written.flatMap(({ name, checksum }) => {
    const path = join(folder, name);
    const obstacle = obstacleAt(path, listed);
    // Nothing is lost if the very same bytes take a file's place.
    return !obstacle || (lstatSync(path).isFile() && checksumOf(path) === checksum)
      ? []
      : cannotReplace(path, obstacle);
  });
  if (refusals.length > 0) throw new InputError(refusals);
  for (const name of readdirSync(folder).filter(
    (each) => !written.some((own) => own.name === each) && isOutdated(each),
  )) {
    const path = join(folder, name);
    const obstacle = obstacleAt(path, listed);
    if (!obstacle) rmSync(path);
    else {
      const message = `${path} is not part of this result. It was kept, because ${OBSTACLES[obstacle]}.`;
      printDiagnostics([{ severity: "note", code: "file-kept", message }]);
    }
  }
  return listed.filter(({ name }) => existsSync(join(folder, name)));
}

async function saveChecksums(folder: string, listed: Listed[]): Promise<void> {
  const path = join(folder, CHECKSUMS);
  if (listed.length > 0) await writeFileAtomic(path, checksumsText(listed), UNSYNCED);
  else rmSync(path, { force: true });
}

/** What `saveFiles` would say against replacing these files. A name may lead into a subfolder. */
export function obstaclesTo(folder: string, names: string[]): Diagnostic[] {
  try {
    return names.flatMap((name) => {
      const path = join(folder, name);
      const look = (): Obstacle | undefined => obstacleAt(path, readChecksums(dirname(path)));
      // Another command may have replaced it between the reading of the list and that of the file.
      const obstacle = look() && look();
      return obstacle ? cannotReplace(path, obstacle) : [];
    });
  } catch (error) {
    throw writeError(folder, error);
  }
}

/** Refuses now, before long work, what `saveFiles` would refuse after it. */
export function checkFiles(folder: string, names: string[]): void {
  const refusals = obstaclesTo(folder, names);
  if (refusals.length > 0) throw new InputError(refusals);
}
