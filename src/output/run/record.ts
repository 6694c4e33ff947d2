import type { LoadedScenario } from "../../input/scenario/resolve.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import type { Recipe } from "../../trials/recipe.js";
import type { Check, Study } from "../../trials/study.js";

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

/** A scenario that could not be loaded, run or judged. One that could not be loaded is named by its path. */
export interface Unjudged {
  name: string;
  errors: Diagnostic[];
}

export function isJudged<T extends object>(result: T | Unjudged): result is T {
  return !("errors" in result);
}
