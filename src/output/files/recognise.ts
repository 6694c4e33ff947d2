// Knows by their first line the files that no list of checksums names, and tells one command's page from another's.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename } from "node:path";

const HEAD_BYTES = 2 ** 20;

export const JOURNAL = /^(sweep|scan)(-\d+-of-\d+)?\.jsonl(\.unfinished)?$/;

export function isJournal(path: string): boolean {
  return JOURNAL.test(basename(path)) && /^\{"format":"hpa-sim-(sweep|scan)",/.test(headOf(path, 100).toString());
}

export function looksLikeTestReport(path: string): boolean {
  return /^(## hpa-sim: |<\?xml [^>]*>\s+<testsuites name="hpa-sim" )/.test(headOf(path, 200).toString());
}

/** Every command's report has the same name, so its head says whose it is. */
export function isReportOf(commands: string[], path: string): boolean {
  const head = basename(path) === "report.html" ? headOf(path, 1000).toString() : "";
  return commands.some((command) => head.includes(`<meta name="generator" content="hpa-sim ${command}">`));
}

/** Empty for what is not a readable file. */
export function headOf(path: string, bytes = HEAD_BYTES): Buffer {
  let descriptor: number | undefined;
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return Buffer.alloc(0);
    descriptor = openSync(path, "r");
    const head = Buffer.allocUnsafe(Math.min(bytes, stats.size));
    return head.subarray(0, readSync(descriptor, head));
  } catch {
    return Buffer.alloc(0);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
