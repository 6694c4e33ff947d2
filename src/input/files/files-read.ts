// The files that this process has read, so that no result takes the place of one.
import { type BigIntStats, fstatSync, statSync } from "node:fs";
import { resolve } from "node:path";

const paths = new Set<string>();

export function noteRead(path: string): void {
  paths.add(path === "-" ? path : resolve(path));
}

/** Whether this very file was read, under any name: through a link, in another case, or as standard input. */
export function wasRead(path: string): boolean {
  const wanted = statsOf(resolve(path));
  return (
    wanted !== undefined && [...paths].map(statsOf).some((read) => read?.ino === wanted.ino && read.dev === wanted.dev)
  );
}

function statsOf(path: string): BigIntStats | undefined {
  try {
    return path === "-" ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}
