// What a saved scan holds.

import * as z from "zod";
import type { JournalFormat, JournalHeader } from "../../trials/journal.js";
import type { ScanEntry } from "./entry.js";

export interface ScanHeader extends JournalHeader {
  versions: { hpaSim: string };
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

export const SAVED_SCAN: JournalFormat<ScanHeader, SavedEntry> = {
  command: "scan",
  version: 1,
  header: headerSchema,
  part: entrySchema,
  unit: "autoscaler",
  inputs: "manifests, flags or releases",
  keysOf: ({ folders }) => folders,
  keyOf: ({ entry }) => entry.folder,
};
