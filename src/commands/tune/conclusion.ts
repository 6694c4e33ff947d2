// Turns what a search has found into the contents of tune.json.

import { waitKeyOf } from "../../checks/figures.js";
import { capsFleet, unboundedWait } from "../../checks/objectives.js";
import { versionsOf } from "../../engine/version.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { firstOfEachCode, Problems } from "../../messages/problems.js";
import { mean, sum, tidy } from "../../sim/statistics.js";
import { gridSize } from "../../trials/grid.js";
import { fingerprint, type Variants } from "../../trials/variants.js";
import { savingOf } from "./chance.js";
import type { GuardReport } from "./guards/costs.js";
import type { Nearest } from "./nearest.js";
import type { TuneRequest } from "./request.js";
import type { Best, Tuning } from "./result.js";
import type { SafeRange } from "./safe-range.js";
import { type Candidate, describeRejection } from "./search/candidate.js";
import type { Evaluator } from "./search/evaluator.js";
import type { Finalists } from "./search/finalists.js";
import { rankingOf } from "./search/ranking.js";

/** What is known so far. An interrupted search is reported from it too. */
export interface SearchState {
  whole: Evaluator;
  days?: Evaluator;
  interrupted: boolean;
  /** Set once the final has ended. */
  winner?: Candidate;
  final?: Finalists;
  guards: GuardReport[];
  guardsOnDays: boolean;
  headroom: { most: number; today: number | null; best: number | null };
  plausible: Tuning["plausible"];
  ranges: SafeRange[];
  rangeSeeds: number;
  nearest: Nearest | null;
}

/** The best policy so far, and the evaluator that has its runs. */
function leaderOf({ whole, days, winner, final }: SearchState): [Evaluator, Candidate | undefined] {
  const leader = [winner, final?.leader, rankingOf(whole)[0]].find((each) => each && each !== whole.today);
  const onDays = !leader && !final && days && rankingOf(days).at(0);
  if (onDays && onDays !== days.today) return [days, onDays];
  return [whole, winner ?? leader ?? rankingOf(whole).at(0)];
}

export function conclusionOf(request: TuneRequest, findings: SearchState, runs: number): Tuning {
  const { variants, axes, values, allSeeds, options } = request;
  const { today: scenario } = variants;
  const { whole, days, nearest, headroom, interrupted } = findings;
  const [evaluator, winner] = interrupted ? leaderOf(findings) : [whole, findings.winner];
  const { today, costKey } = evaluator;
  const scoredSeeds = nearest?.seeds ?? Math.min(today.trials.length, (winner ?? today).trials.length);
  const best = winner ? { ...bestOf(request, evaluator, winner, scoredSeeds), headroom: headroom.best } : null;
  const waitKey = waitKeyOf(scenario);
  const tried = evaluator.tried.sort(
    (a, b) => a.places.map((place, axis) => place - b.places[axis]).find(Boolean) ?? 0,
  );
  const all = new Map([...(days?.tried ?? []), ...whole.tried].map((each) => [each.places.join(), each]));
  const whyNot = ({ rejected }: Candidate): string | null => (rejected ? describeRejection(rejected) : null);
  return {
    versions: versionsOf(scenario),
    name: scenario.name,
    engine: request.engine,
    outcome: best ? (best.changes.length > 0 ? "change" : "keep") : "none",
    interrupted,
    seed: scenario.seed,
    seeds: options.seeds,
    freshSeeds: allSeeds - options.seeds,
    scoredSeeds,
    costKey,
    waitKey,
    axes: axes.map(({ key, values: own }) => ({
      key,
      values: own.map((value) => (value === undefined ? values[key] : value)),
    })),
    today: { ...evaluator.score(today, scoredSeeds), headroom: headroom.today, rejected: whyNot(today) },
    best,
    headroom: { most: headroom.most, setAside: scenario.expect.filter(capsFleet).map(({ text }) => text) },
    guards: findings.guards,
    plausible: findings.plausible,
    calibration: scenario.calibration ?? null,
    days: days
      ? {
          startSeconds: (days.experiment.options.stretches ?? []).map(({ fromSeconds }) => fromSeconds),
          guardsToo: findings.guardsOnDays,
          figuresToo: evaluator === days,
        }
      : null,
    answerEngine: winner?.judged?.engine ?? request.engine,
    engineCheck: winner?.judged?.check ?? null,
    ranges: findings.ranges,
    rangeSeeds: findings.rangeSeeds,
    nearest,
    search: {
      points: sum(request.groups.map((group) => gridSize(group.map((axis) => axes[axis])))),
      tried: all.size,
      invalid: [...all.values()].filter(({ rejected }) => rejected?.by === "invalid").length,
      failedFreshSeeds: findings.final?.failedFreshSeeds ?? 0,
      runs,
    },
    tried: tried
      .filter(({ trials }) => trials.length > 0)
      .map((candidate) => {
        const { settings, trials, rejected } = candidate;
        const [cost, wait] = [costKey, waitKey].map((key) =>
          tidy(mean(trials.map(({ figures }) => figures[key] ?? 0))),
        );
        return {
          settings,
          seeds: trials.length,
          cost,
          wait,
          rejected: whyNot(candidate),
          rejectedBy: rejected?.by ?? null,
        };
      }),
    inputs: scenario.inputs,
    warnings: [
      ...scenario.warnings,
      ...variants.backtestWarnings(whole.score(whole.today, allSeeds).figures),
      ...warningsOf(request, winner ?? today),
      ...lossWarnings([...all.values()]),
    ],
  };
}

function bestOf(
  { variants, values }: TuneRequest,
  evaluator: Evaluator,
  winner: Candidate,
  seeds: number,
): Omit<Best, "headroom"> {
  const settings = needed(variants, winner.settings);
  const changes = Object.entries(settings).map(([key, to]) => ({
    key,
    from: values[key] ?? variants.today.inputs.find((input) => input.key === key)?.value ?? null,
    to,
  }));
  const saving = savingOf(evaluator, winner, evaluator.today);
  const measured = changes.length > 0 && saving;
  return {
    settings,
    changes,
    saving: saving?.mean ?? null,
    savingInterval: measured && seeds > 1 ? { low: saving.low, high: saving.high } : null,
    savingMayBeChance: Boolean(measured && saving.mayBeChance),
    ...evaluator.score(winner, seeds),
  };
}

/** Drops each setting without which the scenario is the very same. One at a time: two may stand in for each other. */
function needed(variants: Variants, settings: Settings): Settings {
  const idOf = (set: Settings): string => fingerprint(new Problems().attempt(() => variants.with(set)));
  const id = idOf(settings);
  return Object.keys(settings).reduce((kept, key) => {
    const { [key]: _, ...others } = kept;
    return idOf(others) === id ? others : kept;
  }, settings);
}

function warningsOf({ variants, lintErrors }: TuneRequest, { settings, trials }: Candidate): Diagnostic[] {
  const inherited = lintErrors.map(
    (error): Diagnostic => ({
      ...error,
      severity: "warning",
      message: `Lint refuses today's manifests, and no tuned setting fixes that. ${error.message}`,
    }),
  );
  return firstOfEachCode([
    ...inherited,
    ...variants.sideEffects(variants.with(settings), settings),
    ...trials.flatMap((trial) => trial.warnings),
    ...unboundedWait(variants.today),
  ]);
}

function lossWarnings(tried: Candidate[]): Diagnostic[] {
  const keys = tried.flatMap(({ rejected }) => (rejected?.by === "loss" ? [rejected.key] : []));
  if (keys.length === 0) return [];
  const message = `${keys.length} of the policies tried were rejected for more ${[...new Set(keys)].join(" or ")} than today's policy has.`;
  const hint = `To allow some, give it a bound in \`expect\`, such as \`${keys[0]} <= 10\`.`;
  return [{ severity: "note", code: "loses-more", message, hint }];
}
