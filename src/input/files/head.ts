import { closeSync, openSync, readSync, statSync } from "node:fs";

/** The first bytes of a file that hpa-sim may have written. Empty for what is not a readable file. */
export function headOf(path: string, bytes = Infinity): string {
  let descriptor: number | undefined;
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return "";
    descriptor = openSync(path, "r");
    const head = Buffer.allocUnsafe(Math.min(bytes, stats.size));
    return head.toString("utf8", 0, readSync(descriptor, head));
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
