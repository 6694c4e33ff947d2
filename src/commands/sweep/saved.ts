// What a saved sweep holds.

import * as z from "zod";
import type { Calibration, Engine, InputRecord } from "../../engine/scenario.js";
import type { Versions } from "../../engine/version.js";
import { LIMITS } from "../../input/limits.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { type Axis, gridSize } from "../../trials/grid.js";
import type { JournalFormat, JournalHeader } from "../../trials/journal.js";
import type { Score } from "../../trials/score.js";

export interface Header extends JournalHeader {
  versions: Versions;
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
  /** Absent if the point is invalid, or has failed by outgrowing the simulator. */
  score?: Score;
  overwhelmed?: boolean;
  /** The cost on each seed. A stored sweep may lack it. */
  costs?: number[];
  problem?: string;
  warnings: Diagnostic[];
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
    overwhelmed: z.boolean().optional(),
    warnings: diagnostics,
  })
  .refine(({ score, problem }) => score !== undefined || problem !== undefined);

export const SAVED_SWEEP: JournalFormat<Header, SavedPoint> = {
  command: "sweep",
  version: 1,
  header: headerSchema,
  part: pointSchema,
  unit: "point",
  inputs: "inputs, --vary, seeds or releases",
  keysOf: ({ axes }) => allPoints(axes),
  keyOf: ({ point }) => point,
};

export function allPoints(axes: Axis[]): SavedPoint["point"][] {
  return ["today", "fixed", ...Array.from({ length: gridSize(axes) }, (_, point) => point)];
}
