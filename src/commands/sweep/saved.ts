// A saved sweep: one line of JSON for its header, and one for each point. Every later release must read version 1.

import * as z from "zod";
import type { Calibration, Engine, InputRecord } from "../../engine/scenario.js";
import type { Versions } from "../../engine/version.js";
import type { TextFile } from "../../input/files/text.js";
import { LIMITS } from "../../input/limits.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { inputError } from "../../messages/problems.js";
import { type Axis, gridSize } from "../../trials/grid.js";
import type { Score } from "../../trials/score.js";
import { parseLine } from "../../trials/shards.js";

export const FORMAT = "hpa-sim-sweep";
export const FORMAT_VERSION = 1;

export interface Header {
  format: typeof FORMAT;
  version: number;
  versions: Versions;
  /** The same for all shards of one sweep, and for no other. */
  id: string;
  name: string;
  mode: "replay" | "closed-loop";
  /** The one that today's policy ran on first. A sweep that does not name it ran on the exact one. */
  engine?: Engine;
  calibration?: Calibration;
  seed: number;
  seeds: number;
  axes: Axis[];
  costKey: string;
  waitKey: string;
  inputs: InputRecord[];
  warnings: Diagnostic[];
}

export interface SavedPoint {
  /** A place in the grid, counting from 0, or one of the two points that the grid is held against. */
  point: number | "today" | "fixed";
  /** Of all that the result depends on. */
  fingerprint: string;
  /** The size of the fixed fleet. */
  replicas?: number;
  /** Absent if the point is invalid. */
  score?: Score;
  /** The cost on each seed. A stored sweep may lack it. */
  costs?: number[];
  problem?: string;
  warnings: Diagnostic[];
}

export interface SavedSweep {
  header: Header;
  points: SavedPoint[];
}

const diagnostics = z.array(
  z.object({
    severity: z.enum(["error", "warning", "note"]),
    code: z.string(),
    message: z.string(),
    hint: z.string().optional(),
    at: z
      .object({
        file: z.string(),
        line: z.number().optional(),
        column: z.number().optional(),
        excerpt: z.string().optional(),
      })
      .optional(),
  }),
);

const headerSchema = z.object({
  versions: z.object({ hpaSim: z.string(), kubernetes: z.string().nullable() }),
  id: z.string(),
  // It becomes a folder.
  name: z.string().refine((name) => !/^\.*$|[/\\\p{Cc}]/u.test(name)),
  mode: z.enum(["replay", "closed-loop"]),
  engine: z.enum(["exact", "batched"]).optional(),
  calibration: z
    .object({ fit: z.enum(["good", "rough", "poor"]), undetermined: z.array(z.string()).optional() })
    .optional(),
  seed: z.number(),
  seeds: z.number(),
  axes: z
    .array(z.object({ key: z.string(), values: z.array(z.unknown()).min(1) }))
    .min(1)
    .refine((axes) => gridSize(axes) <= LIMITS.sweepPoints),
  costKey: z.string(),
  waitKey: z.string(),
  inputs: z.array(z.object({ key: z.string(), value: z.string(), origin: z.string() })),
  warnings: diagnostics,
});

const pointSchema = z
  .object({
    point: z.union([z.int().min(0), z.enum(["today", "fixed"])]),
    fingerprint: z.string(),
    replicas: z.number().optional(),
    score: z
      .object({
        passed: z.boolean(),
        figures: z.record(z.string(), z.number().nullable()),
        ci95: z.record(z.string(), z.number()),
        expectations: z.array(
          z.object({
            text: z.string(),
            key: z.string(),
            passed: z.boolean(),
            seedsPassed: z.number(),
            actual: z.number().nullable(),
            bound: z.number(),
          }),
        ),
      })
      .optional(),
    costs: z.array(z.number()).optional(),
    problem: z.string().optional(),
    warnings: diagnostics,
  })
  .refine(({ score, problem }) => score !== undefined || problem !== undefined);

/** A line that was cut short or damaged is left out, so its point counts as not yet run. */
export function readSaved({ name, text }: TextFile): SavedSweep {
  const [first, ...rest] = text.split("\n").map(parseLine);
  const { format, version } = (first ?? {}) as Partial<Header>;
  if (format === FORMAT && Number(version) > FORMAT_VERSION)
    throw inputError(
      "newer-format",
      `${name} is a saved sweep of format ${version}, and this release reads up to ${FORMAT_VERSION}.`,
      "Upgrade hpa-sim.",
    );
  if (format !== FORMAT || !headerSchema.safeParse(first).success)
    throw inputError("not-a-sweep", `${name} is not a saved sweep.`, "Give the sweep*.jsonl files that `sweep` wrote.");
  return {
    header: first as Header,
    points: rest.filter((line) => pointSchema.safeParse(line).success) as SavedPoint[],
  };
}

/** Joins shards. It refuses those of different sweeps, and a whole that lacks a point. */
export function mergeSaved(files: TextFile[]): SavedSweep {
  const parts = files.map(readSaved);
  const [{ header }] = parts;
  const stranger = parts.findIndex((part) => part.header.id !== header.id);
  if (stranger >= 0)
    throw inputError(
      "different-sweeps",
      `${files[0].name} and ${files[stranger].name} are not parts of one sweep: their inputs, --vary, seeds or releases differ.`,
      "Remove what an earlier sweep left, or run the odd shard again.",
    );
  const byPoint = new Map(parts.flatMap(({ points }) => points).map((saved) => [saved.point, saved]));
  const wanted = allPoints(header.axes);
  const missing = wanted.filter((point) => !byPoint.has(point));
  if (missing.length > 0)
    throw inputError(
      "incomplete-sweep",
      `${missing.length} of the sweep's ${wanted.length} points are missing: ${missing.slice(0, 8).join(", ")}${missing.length > 8 ? ", ..." : ""}.`,
      "Give every shard's file. A shard that was stopped goes on where it was when you run it again.",
    );
  return { header, points: wanted.flatMap((point) => byPoint.get(point) ?? []) };
}

export function allPoints(axes: Axis[]): SavedPoint["point"][] {
  return ["today", "fixed", ...Array.from({ length: gridSize(axes) }, (_, point) => point)];
}
