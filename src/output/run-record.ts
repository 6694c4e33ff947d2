import type { StressName } from "../analysis/stress/index.js";
import type { Check, Study } from "../analysis/trials/study.js";
import type { Diagnostic } from "../engine/diagnostic.js";
import type { ScenarioDocument } from "../input/scenario/document.js";
import type { LoadedScenario, ResolveOptions } from "../input/scenario/resolve.js";

export const OUTPUTS = ["summary", "timeline", "decisions", "pods", "chart", "report", "png"] as const;
export type Output = (typeof OUTPUTS)[number];

/** What a scenario was resolved from, so that the report's what-if can resolve it again with more settings. */
export interface Recipe {
  document: ScenarioDocument;
  options: ResolveOptions;
  stress?: StressName;
}

/** One scenario as `run` or `test` left it: all that any output may show. */
export interface RunRecord {
  command: "run" | "test";
  loaded: LoadedScenario;
  recipe: Recipe;
  study: Study;
  /** From lint. */
  findings: Diagnostic[];
  /** Whether the output folder has an index.html that lists this run. */
  indexed: boolean;
  /** The command that runs this again; for a check, on the seed on which it failed. */
  replayCommand(check?: Check): string;
}
