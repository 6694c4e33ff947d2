// The engine, away from the page's thread. It keeps its last result, whose decisions are too many to hand over.

import type { PodRecord, Result } from "../../../engine/result.js";
import type { Engine, Scenario } from "../../../engine/scenario.js";
import { InputError, Problems } from "../../../messages/problems.js";
import { stepAt } from "../../../sim/signal.js";
import { simulate } from "../../../trials/engines/rule.js";
import { study } from "../../../trials/study.js";
import type { TimeChart } from "../../chart/panel.js";
import { runPanels } from "../../chart/run-panels.js";
import { type ShownCheck, shownChecks } from "../checks.js";
import { fingerprintOf } from "../data.js";
import { keyFigures } from "../figures.js";
import { type Moment, momentAt } from "../moments.js";
import { unpack } from "../pack.js";
import { documentFrom } from "../what-if/portable.js";
import { type Basis, tooLarge, type WhatIf, type WhatIfRun, whatIf, whatIfRun } from "../what-if/scenario.js";

export type KeyFigures = Record<string, number | null>;

export interface WhatIfResult extends Omit<WhatIf, "model" | "original"> {
  run?: {
    chart: TimeChart;
    figures: KeyFigures;
    checks: ShownCheck[];
    engine: Engine;
    /** Set if another engine gave the report's figures. It has the original's on this engine, if they could be had. */
    otherEngine?: { original?: KeyFigures };
  };
}

export type Calls = typeof calls;
export type Request = { id: number; name: keyof Calls; inputs: unknown[] };
export type Reply = { id: number; value?: unknown; problem?: string };

let last: { result: Result; scenario: Scenario } | undefined;

const calls = {
  /** The report's own run in full, if it is small enough and comes out the same here. */
  restore(packed: string, fingerprint: string): { chart: TimeChart; pods: PodRecord[] } | undefined {
    const basis = unpack<Basis>(packed);
    if (basis.obstacle) return undefined;
    const { scenario } = whatIfRun({ ...basis, document: documentFrom(basis.document), seeds: 1 });
    if (tooLarge({ scenario: { ...scenario, engine: basis.engine } })) return undefined;
    const result = simulate(scenario, { engine: basis.engine });
    last = { result, scenario };
    if (fingerprintOf(result) !== fingerprint) return undefined;
    return { chart: runPanels(scenario, result), pods: result.targets.flatMap(({ pods }) => pods) };
  },

  whatIf(packed: string, values: string[]): WhatIfResult {
    const basis = unpack<Basis>(packed);
    const { model, original, ...answer } = whatIf(basis, values);
    const problems = new Problems();
    const run = model && problems.attempt(() => runAgain(basis, model, original));
    const limit = problems.errors.find(({ code }) => code === "limit");
    if (limit)
      return { ...answer, obstacle: limit.message.replace(/^./, (letter) => letter.toLowerCase()).replace(/\.$/, "") };
    problems.throwIfErrors();
    return { ...answer, run };
  },

  moment(seconds: number): Moment | undefined {
    return last && momentAt(last.result, stepAt(last.result.targets[0].timeline.seconds, seconds), last.scenario);
  },
};

function runAgain(basis: Basis, model: WhatIfRun, original: WhatIf["original"]): WhatIfResult["run"] {
  const made = study(model.scenario, model);
  const { result, summary } = made;
  const again = summary.engine === basis.engine ? undefined : original?.(summary.engine);
  const before = again && keyFigures(study(again.scenario, { ...again, detail: false }).summary);
  last = { result, scenario: model.scenario };
  return {
    chart: runPanels(model.scenario, result),
    figures: keyFigures(summary),
    checks: shownChecks(made),
    engine: summary.engine,
    otherEngine: summary.engine === basis.engine ? undefined : { original: before },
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
