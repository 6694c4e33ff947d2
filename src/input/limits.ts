import { RUN_LIMITS } from "../models/limits.js";
import { DAY } from "../sim/span.js";

/** The most that hpa-sim accepts. Each lies far above ordinary use, and is refused before it exhausts the machine. */
export const LIMITS = {
  fileBytes: 256 * 1024 * 1024,
  yamlBytes: 16 * 1024 * 1024,
  yamlDepth: 100,
  yamlAliases: 1000,
  seriesPoints: 6_000_000,
  durationSeconds: 2 * 366 * DAY,
  syncs: 5_000_000,
  slots: 5_000_000,
  messages: 5_000_000_000,
  seeds: 1000,
  sweepPoints: 100_000,
  ...RUN_LIMITS,
} as const;
