// The engine, away from the page's thread. It keeps its last result, whose decisions are too many to hand over.
import { describeOutcome } from "../../../analysis/expectations.js";
import { study } from "../../../analysis/trials/study.js";
import type { PodRecord, Result } from "../../../engine/result.js";
import type { Scenario } from "../../../engine/scenario.js";
import { simulate } from "../../../engine/simulate.js";
import { InputError } from "../../../input/diagnostics.js";
import { countUpTo } from "../../../sim/signal.js";
import type { TimeChart } from "../../chart/panel.js";
import { runPanels } from "../../chart/run-panels.js";
import { fingerprintOf } from "../data.js";
import { keyFigures } from "../figures.js";
import { type Moment, momentAt } from "../moments.js";
import { unpack } from "../pack.js";
import { type Basis, tooLarge, type WhatIf, whatIf } from "../what-if.js";

export interface WhatIfResult extends Omit<WhatIf, "scenario"> {
  tooLarge?: string;
  run?: {
    chart: TimeChart;
    figures: Record<string, number | null>;
    checks: { text: string; passed: boolean; outcome: string }[];
  };
}

export type Calls = typeof calls;
export type Request = { id: number; name: keyof Calls; inputs: unknown[] };
export type Reply = { id: number; value?: unknown; problem?: string };

let last: Result | undefined;

const calls = {
  /** The report's own run in full, if it is small enough and comes out the same here. */
  restore(packed: string, fingerprint: string): { chart: TimeChart; pods: PodRecord[] } | undefined {
    const { scenario } = unpack<Basis>(packed);
    if (!scenario || tooLarge(scenario, 1)) return undefined;
    last = simulate(scenario);
    if (fingerprintOf(last) !== fingerprint) return undefined;
    return { chart: runPanels(scenario, last), pods: last.targets.flatMap(({ pods }) => pods) };
  },

  whatIf(packed: string, values: string[]): WhatIfResult {
    const basis = unpack<Basis>(packed);
    const { scenario, ...answer } = whatIf(basis, values);
    const why = tooLarge(scenario, basis.seeds);
    return scenario && !why ? { ...answer, run: runAgain(scenario, basis) } : { ...answer, tooLarge: why };
  },

  moment(seconds: number): Moment | undefined {
    return last && momentAt(last, Math.max(0, countUpTo(last.targets[0].timeline.seconds, seconds) - 1));
  },
};

function runAgain(scenario: Scenario, { seeds, varyPhase }: Basis): WhatIfResult["run"] {
  const { result, summary, checks } = study(scenario, { seeds, varyPhase });
  last = result;
  return {
    chart: runPanels(scenario, result),
    figures: keyFigures(summary),
    checks: checks.map(({ outcome, passed }) => ({
      text: outcome.expectation.text,
      passed,
      outcome: describeOutcome(outcome),
    })),
  };
}

addEventListener("message", ({ data: { id, name, inputs } }: MessageEvent<Request>) => {
  try {
    postMessage({ id, value: Reflect.apply(calls[name], calls, inputs) } satisfies Reply);
  } catch (error) {
    const problem =
      error instanceof InputError
        ? error.diagnostics.map(({ message, hint = "" }) => `${message} ${hint}`).join(" ")
        : `The simulation stopped: ${error instanceof Error ? error.message : error}`;
    postMessage({ id, problem } satisfies Reply);
  }
});
