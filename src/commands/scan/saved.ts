// A saved scan: one line of JSON for its header, and one for each autoscaler. Every later release must read version 1.
import * as z from "zod";
import type { TextFile } from "../../input/files/text.js";
import { inputError } from "../../messages/problems.js";
import { parseLine } from "../../trials/shards.js";
import type { ScanEntry } from "./entry.js";

export const SCAN_FORMAT = "hpa-sim-scan";
export const SCAN_VERSION = 1;

export interface ScanHeader {
  format: typeof SCAN_FORMAT;
  version: number;
  versions: { hpaSim: string };
  /** The same for all shards of one scan, and for no other. */
  id: string;
  /** Those of all the scan's autoscalers, in every shard. */
  folders: string[];
}

export interface SavedEntry {
  /** Of all that the result depends on, but for the history itself. */
  fingerprint: string;
  /** The end of the range that was asked for. */
  toSeconds: number;
  entry: ScanEntry;
}

export interface SavedScan {
  header: ScanHeader;
  entries: SavedEntry[];
}

/** It becomes part of a link. */
const fileName = z.string().regex(/^\w[\w.-]*$/);
const headerSchema = z.object({ id: z.string(), folders: z.array(fileName) });
const entrySchema = z.object({
  fingerprint: z.string(),
  toSeconds: z.number(),
  entry: z.object({
    name: z.string(),
    outcome: z.enum(["change", "keep", "unknown"]),
    folder: fileName,
    files: z.array(fileName),
    ...Object.fromEntries(
      ["doubts", "risks", "objectives", "changes", "diagnostics"].map((key) => [key, z.array(z.unknown())]),
    ),
  }),
});

export function isSavedScan({ text }: TextFile): boolean {
  return text.startsWith(`{"format":"${SCAN_FORMAT}"`);
}

/** A line that was cut short or damaged is left out, so its autoscaler counts as not yet scanned. */
export function readSavedScan(file: TextFile): SavedScan {
  const [header, ...rest] = file.text.split("\n").map(parseLine);
  const { version } = (header ?? {}) as Partial<ScanHeader>;
  if (isSavedScan(file) && Number(version) > SCAN_VERSION) {
    const message = `${file.name} is a saved scan of format ${version}, and this release reads up to ${SCAN_VERSION}.`;
    throw inputError("newer-format", message, "Upgrade hpa-sim.");
  }
  if (!isSavedScan(file) || !headerSchema.safeParse(header).success)
    throw inputError(
      "not-a-scan",
      `${file.name} is not a saved scan.`,
      "Give only the scan*.jsonl files that `scan` wrote.",
    );
  return {
    header: header as ScanHeader,
    entries: rest.filter((line) => entrySchema.safeParse(line).success) as SavedEntry[],
  };
}

/** Joins shards. It refuses those of different scans, and a whole that lacks an autoscaler. */
export function mergeScans(files: TextFile[]): { file: TextFile; entry: ScanEntry }[] {
  const parts = files.map(readSavedScan);
  const [{ header }] = parts;
  const stranger = parts.findIndex((part) => part.header.id !== header.id);
  if (stranger >= 0)
    throw inputError(
      "different-scans",
      `${files[0].name} and ${files[stranger].name} are not parts of one scan: their manifests, flags or releases differ.`,
      "Remove what an earlier scan left, or run the odd shard again.",
    );
  const found = new Map(
    parts.flatMap(({ entries }, index) =>
      entries.map(({ entry }) => [entry.folder, { file: files[index], entry }] as const),
    ),
  );
  const missing = header.folders.filter((folder) => !found.has(folder));
  if (missing.length > 0)
    throw inputError(
      "incomplete-scan",
      `${missing.length} of the scan's ${header.folders.length} autoscalers are missing: ${missing.slice(0, 8).join(", ")}${missing.length > 8 ? ", ..." : ""}.`,
      "Give every shard's file. A shard that was stopped goes on where it was when you run it again.",
    );
  return header.folders.flatMap((folder) => found.get(folder) ?? []);
}
