// Turns what a search has found into the contents of tune.json.

import { pick } from "es-toolkit";
import { waitKeyOf } from "../../checks/figures.js";
import { perMonth } from "../../checks/money.js";
import { capsFleet, unboundedWait } from "../../checks/objectives.js";
import type { Risk } from "../../checks/risks/risk.js";
import { metricsOf } from "../../engine/policy.js";
import type { Range } from "../../engine/result.js";
import { versionsOf } from "../../engine/version.js";
import { formatPath } from "../../input/files/field.js";
import { editsIn } from "../../input/manifest/object-edits.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { firstOfEachCode, Problems } from "../../messages/problems.js";
import { maxOf, mean, minOf, sum, tidy } from "../../sim/statistics.js";
import { changedObjects } from "../../trials/changed-objects.js";
import { gridSize } from "../../trials/grid.js";
import type { Score } from "../../trials/score.js";
import { fingerprint, type Variants } from "../../trials/variants.js";
import { isUnchecked } from "./advice/evidence.js";
import { changesOf } from "./advice/proven-fixes.js";
import { savingOf } from "./chance.js";
import { doubtsOf } from "./doubts.js";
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
  /** Without the fixes. If there are none, it is the base. */
  today: Candidate;
  /** For an HPA, a ScaledObject with a schedule that would save more than the winner. */
  scheduled?: Candidate;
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
  const leader = [winner, final?.leader, rankingOf(whole)[0]].find((each) => each && each !== whole.base);
  const onDays = !leader && !final && days && rankingOf(days).at(0);
  if (onDays && onDays !== days.base) return [days, onDays];
  return [whole, winner ?? leader ?? rankingOf(whole).at(0)];
}

export function conclusionOf(request: TuneRequest, findings: SearchState, runs: number): Tuning {
  const { variants, axes, values, seeds, allSeeds, diagnosis, objectivesStated } = request;
  const { today: scenario } = variants;
  const { whole, days, nearest, headroom, interrupted } = findings;
  const [evaluator, winner] = interrupted ? leaderOf(findings) : [whole, findings.winner];
  const { costKey } = evaluator;
  const today = evaluator === whole ? findings.today : evaluator.base;
  const scoredSeeds = nearest?.seeds ?? Math.min(today.trials.length, (winner ?? today).trials.length);
  const priced = (candidate: Candidate): Omit<Best, "headroom" | "savingRange" | "edits"> =>
    bestOf(request, evaluator, candidate, today, scoredSeeds);
  const found = winner && priced(winner);
  const savingRange = found?.changes.length ? widest([found.savingInterval, findings.plausible?.saving]) : null;
  const best = found
    ? {
        ...found,
        savingRange,
        edits: changedObjects(variants, found.settings).flatMap(editsIn),
        headroom: headroom.best,
      }
    : null;
  const costOf = ({ figures }: Score): number | null =>
    typeof figures.cost === "number" && evaluator === whole ? perMonth(figures.cost, scenario) : null;
  const todays = evaluator.score(today, scoredSeeds);
  const failed = objectivesStated ? todays.expectations.filter(({ passed }) => !passed).length : 0;
  const fails: Risk[] = failed > 0 ? [{ kind: "failsObjectives", amount: failed, share: null, serious: true }] : [];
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
    seeds,
    freshSeeds: allSeeds - seeds,
    scoredSeeds,
    costKey,
    waitKey,
    axes: axes.map(({ key, values: own }) => ({
      key,
      values: own.map((value) => (value === undefined ? values[key] : value)),
    })),
    axesStated: request.options.axes !== undefined,
    objectives: scenario.expect.map(({ text }) => text),
    objectivesStated,
    waitingChecked: !isUnchecked(request.loaded, objectivesStated),
    risks: [...diagnosis.risks.map((risk) => withFinalValues(risk, best)), ...fails],
    findings: diagnosis.findings,
    doubts: doubtsOf(request, best),
    today: { ...todays, costPerMonth: costOf(todays), headroom: headroom.today, rejected: whyNot(today) },
    best,
    scheduled: findings.scheduled
      ? pick(priced(findings.scheduled), ["settings", "changes", "saving", "savingPerMonth"])
      : null,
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
      ...variants.backtestWarnings(whole.score(findings.today, allSeeds).figures),
      ...warningsOf(request, winner ?? today),
      ...(objectivesStated ? lossWarnings([...all.values()]) : []),
    ],
  };
}

function bestOf(
  { variants, todays }: TuneRequest,
  evaluator: Evaluator,
  winner: Candidate,
  today: Candidate,
  seeds: number,
): Omit<Best, "headroom" | "savingRange" | "edits"> {
  const settings = needed(variants, winner.settings);
  const stated = Object.fromEntries(variants.today.inputs.map(({ key, value }) => [key, value]));
  // A policy that has lost a metric names the target of the other without that metric's name.
  const left = metricsOf(evaluator.scenarioOf(winner).targets[0].policy).at(0)?.name ?? "";
  const changes = changesOf(settings, {
    "hpa.target": todays[formatPath(["hpa", "target", left])],
    ...stated,
    ...todays,
  });
  const saving = savingOf(evaluator, winner, today, today);
  const measured = changes.length > 0 && saving;
  const isWhole = evaluator.costKey === "cost" && !evaluator.experiment.options.stretches;
  return {
    settings,
    changes,
    saving: saving?.mean ?? null,
    savingPerMonth: saving && isWhole ? perMonth(saving.mean * evaluator.cost(today, seeds), variants.today) : null,
    savingInterval: measured && seeds > 1 ? { low: saving.low, high: saving.high } : null,
    savingMayBeChance: Boolean(measured && saving.mayBeChance),
    ...evaluator.score(winner, seeds),
  };
}

function widest(spans: (Range | null | undefined)[]): Range | null {
  const known = spans.flatMap((span) => span ?? []);
  return known.length > 0
    ? { low: minOf(known.map(({ low }) => low)), high: maxOf(known.map(({ high }) => high)) }
    : null;
}

/** A later step may have moved a setting of a fix on, or back to today's value. */
function withFinalValues(risk: Risk, best: Best | null): Risk {
  if (!risk.fix || !best) return risk;
  const changes = risk.fix.changes.flatMap(({ key }) => best.changes.find((change) => change.key === key) ?? []);
  const isAll = changes.length === best.changes.length && best.savingPerMonth !== null;
  return { ...risk, fix: { changes, costPerMonth: isAll ? 0 - (best.savingPerMonth ?? 0) : risk.fix.costPerMonth } };
}

/** Drops each setting without which the scenario is the very same. One at a time: two may stand in for each other. */
function needed(variants: Variants, settings: Settings): Settings {
  // The load is the same for all, and too large to hash many times.
  const idOf = (set: Settings): string => {
    const variant = new Problems().attempt(() => variants.with(set));
    return fingerprint(variant && { ...variant, stages: variant.stages.map((stage) => ({ ...stage, load: [] })) });
  };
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
