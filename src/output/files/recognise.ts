// Knows hpa-sim's files by their contents, for those that no list of checksums names: the first release kept no list,
// and a copy of a folder may leave hidden files behind.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { constants, inflateSync } from "node:zlib";

const HEAD_BYTES = 2 ** 20;
/** Files that one command wrote are this close in time, even on a file system with a coarse clock. */
const TOGETHER_MS = 2000;

export const JOURNAL = /^(sweep|scan)(-\d+-of-\d+)?\.jsonl(\.unfinished)?$/;

const SIGNATURES: [name: RegExp, contents: RegExp][] = [
  [/^(report|index)\.html$/, /^<!doctype html>.{0,100}<meta name="generator" content="hpa-sim \w+">/s],
  [/^(summary|compare|sweep|tune|scan|plan)\.json$/, /^ {2}"versions": \{\s+"hpaSim": "/m],
  [/^timeline\.csv$/, /^seconds,(time,)?target,desired,pending,starting,ready,terminating,/],
  [/^decisions\.csv$/, /^seconds,(time,)?target,current,metric,value,ageSeconds,/],
  [/^pods\.csv$/, /^target,pod,createdAtSeconds,readyAtSeconds,/],
  [/^compare\.csv$/, /^policy,figure,value,difference,low,high/],
  [/^scan\.csv$/, /^namespace,name,kind,outcome,reason,fit,/],
  [/^sweep\.csv$/, /^point,.*,status,problem,pareto,/],
  [JOURNAL, /^\{"format":"hpa-sim-(sweep|scan)",/],
  [/\.svg$/, /^<svg [^>]*class="marks".*font-family="Helvetica, Arial, Arimo, sans-serif"/],
  [/\.vl\.json$/, /^\{"\$schema":.*"font":"Helvetica, Arial, Arimo, sans-serif"/],
];

export function looksLikeResult(path: string): boolean {
  const name = basename(path);
  if (name.endsWith(".png")) return isChartImage(headOf(path));
  if (/^tuned\.(yaml|json)$/.test(name)) return isTunedManifest(path);
  // A chart's data comes before its font.
  const head = (): string => headOf(path, /\.(svg|vl\.json)$/.test(name) ? 16 * HEAD_BYTES : HEAD_BYTES).toString();
  return SIGNATURES.some(([names, contents]) => names.test(name) && contents.test(head()));
}

export function looksLikeTestReport(path: string): boolean {
  return /^(## hpa-sim: |<\?xml [^>]*>\s+<testsuites name="hpa-sim" )/.test(headOf(path, 200).toString());
}

/** Every command's report has the same name, so its head says whose it is. */
export function isReportOf(commands: string[], path: string): boolean {
  const head = basename(path) === "report.html" ? headOf(path, 1000).toString() : "";
  return commands.some((command) => head.includes(`<meta name="generator" content="hpa-sim ${command}">`));
}

/** It holds only the user's own text. It is ours if `tune` wrote a result with it, and it has not changed since. */
function isTunedManifest(path: string): boolean {
  const [result, report] = ["tune.json", "report.html"].map((name) => join(dirname(path), name));
  const witnesses = [
    ...(headOf(result, 16 * HEAD_BYTES).includes(`"manifest": "${basename(path)}"`) ? [result] : []),
    ...(isReportOf(["tune"], report) && headOf(report).includes(basename(path)) ? [report] : []),
  ];
  return witnesses.some((witness) => Math.abs(statSync(path).mtimeMs - statSync(witness).mtimeMs) < TOGETHER_MS);
}

/** Our PNGs have no metadata, and start with a white margin in which every row is filtered in the same way. */
function isChartImage(png: Buffer): boolean {
  if (png.toString("latin1", 1, 4) !== "PNG" || png.toString("latin1", 37, 41) !== "IDAT") return false;
  try {
    const rows = inflateSync(png.subarray(41, 4096), { finishFlush: constants.Z_SYNC_FLUSH });
    const rowBytes = 1 + 4 * png.readUInt32BE(16);
    return [0, 1, 15].every((row) => rows.toString("hex", row * rowBytes, row * rowBytes + 9) === "01ffffffff00000000");
  } catch {
    return false;
  }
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
