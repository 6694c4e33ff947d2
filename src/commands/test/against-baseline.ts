// For `--markdown` with `--baseline`: each scenario whose manifests changed, set beside the base branch's.

import pMap from "p-map";
import { dropBaselineExpectations } from "../../checks/judge.js";
import type { Scenario } from "../../engine/scenario.js";
import { asInputError } from "../../messages/problems.js";
import type { ChangeSummary } from "../../output/pull-request.js";
import { comparePolicies } from "../../trials/comparison.js";
import { studiesOnOneEngine } from "../../trials/studies.js";
import type { StudyRequest } from "../../trials/study.js";
import { editsBetween, figuresAt, seedsToCompare } from "../shared/changes.js";
import type { CommonFlags } from "../shared/flags.js";
import type { Runnable } from "../shared/run-scenarios.js";
import { withRunner } from "../shared/with-runner.js";

export async function changesAgainstBaseline(entries: Runnable[], flags: CommonFlags): Promise<ChangeSummary[]> {
  const changed = entries.flatMap((entry) => {
    const edits = editsBetween(entry.baseline, entry.loaded);
    return edits.length > 0 ? [{ ...entry, edits }] : [];
  });
  return withRunner("before and after", flags, (runner) =>
    pMap(
      changed,
      async ({ loaded, baseline, plausible, edits }): Promise<ChangeSummary> => {
        const { name } = loaded.scenario;
        if (!baseline)
          return { name, edits, figures: [], notes: ["It is new, so there is nothing to compare it with."] };
        const seeds = Math.max(flags.seeds ?? 1, seedsToCompare(loaded.scenario, plausible.length));
        const sideOf = (own: Scenario, others: Scenario[]): StudyRequest => ({
          scenario: dropBaselineExpectations(own),
          plausible: plausible.map(({ settings }, index) => ({
            settings,
            scenario: dropBaselineExpectations(others[index]),
          })),
          seeds,
          detail: false,
        });
        const sides = [
          sideOf(
            baseline.scenario,
            plausible.map((each) => each.baseline ?? baseline.scenario),
          ),
          sideOf(
            loaded.scenario,
            plausible.map((each) => each.scenario),
          ),
        ];
        try {
          const studies = await studiesOnOneEngine(runner, sides);
          return {
            name,
            edits,
            notes: [],
            figures: figuresAt(comparePolicies(studies.map((study) => ({ label: name, study }))), 1),
          };
        } catch (error) {
          return {
            name,
            edits,
            figures: [],
            notes: [`The two sides could not be compared. ${asInputError(error).diagnostics[0].message}`],
          };
        }
      },
      { concurrency: 2 },
    ),
  );
}
