// The files of `--junit` and `--markdown`, which may lie anywhere.

import { fstatSync, lstatSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { wasRead } from "../../input/files/files-read.js";
import { headOf } from "../../input/files/head.js";
import { cannotReplace, writeError } from "../../messages/files.js";
import { InputError } from "../../messages/problems.js";

/** A report that the user has named may replace an earlier report, or an empty file such as a CI system provides. */
export function checkNamedReport(path: string): void {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (streamAt(path) || !stats || !(stats.isFile() || stats.isDirectory())) return;
    const isOurs =
      stats.size === 0 || /^(## hpa-sim: |<\?xml [^>]*>\s+<testsuites [^>]*name="hpa-sim")/.test(headOf(path, 200));
    const obstacle = stats.isDirectory() ? "folder" : wasRead(path) ? "input" : isOurs ? undefined : "foreign";
    if (obstacle)
      throw new InputError([{ ...cannotReplace(path, obstacle), hint: "Name another file, or remove this one." }]);
  } catch (error) {
    throw writeError(path, error);
  }
}

/** A link or a device is written through, and stays what it is. */
export async function saveNamedReport(path: string, text: string): Promise<void> {
  checkNamedReport(path);
  try {
    const stream = streamAt(path);
    if (stream) stream.write(text);
    else if (lstatSync(path, { throwIfNoEntry: false })?.isFile() === false) writeFileSync(path, text);
    else {
      mkdirSync(dirname(path), { recursive: true });
      await writeFileAtomic(path, text);
    }
  } catch (error) {
    throw writeError(path, error);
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
