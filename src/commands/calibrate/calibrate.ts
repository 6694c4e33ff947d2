// Fits the guessed inputs of a scenario to its recording, and says how far the answer can be trusted.

import { uniqBy } from "es-toolkit";
import { Matrix } from "ml-matrix";
import { estimateSeconds } from "../../engine/engine-limits.js";
import { observedSeries } from "../../engine/observed.js";
import type { LoadedScenario, ResolveOptions } from "../../input/scenario/resolve.js";
import type { ScenarioSource } from "../../input/scenario/source.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { InputError, inputError } from "../../messages/problems.js";
import { RandomStream } from "../../sim/random.js";
import { lengthOf } from "../../sim/span.js";
import { maxOf, mean, sum } from "../../sim/statistics.js";
import { firstEngine, QUICK_SECONDS } from "../../trials/engines/rule.js";
import { searchEngine } from "../../trials/engines/search.js";
import type { Runner } from "../../trials/runner.js";
import { type Calibrated, findingsOf } from "./findings.js";
import type { FitRequest } from "./fit-requests.js";
import { type HeldBack, RecordedScenario } from "./recording.js";
import { missOf, type Part, type Run, Runs, residualsIn } from "./runs.js";
import { ValueSearch } from "./search.js";
import type { Cloud, Space, Values } from "./space.js";
import { startingSpace } from "./start.js";
import { checkFitRequests } from "./unknowns.js";

export interface CalibrateOptions {
  /** `--set` and `--manifest`, for every scenario. */
  load?: ResolveOptions;
  /** Default: the guesses. */
  fit?: FitRequest[];
  /** For a scan. It fits shorter stretches of a recording that is slow to run, and leaves alone guesses that nothing could correct. */
  isBrief?: boolean;
  /** The seeds on which the errors before and after are measured. */
  seeds?: number;
}

/** The work that it may do, in whole runs of the first scenario. With few, a long recording is cut to shorter stretches. */
const BUDGET = { usual: 220, brief: 3 };
/** A scenario that runs in this many seconds of one core can afford the usual budget in any case. */
const QUICK_RUN_SECONDS = 0.03;
/** The sets of values that are tried, at least and at most. Each is run on every piece of every recording. */
const TRIES = { least: 120, usual: 180, most: 220 };
/** How much of the recordings is fitted, at least and at most. */
const FITTED_SECONDS = { least: 2 * 3600, most: 12 * 3600 };
const SEEDS = 5;
/** With the scenario's own values, they make a round number of seeds. */
const PLAUSIBLE = { usual: 11, brief: 5 };
/** An estimate's own uncertainty assumes that the residuals lie on a plane, so it is widened by this. */
const CAUTION = 1.3;
/** The last rounds also see the part that was held back. */
const LAST_ROUNDS = 3;

/** The scenarios are recordings of one workload. Throws an InputError for one that cannot be calibrated. */
export async function calibrate(
  sources: ScenarioSource[],
  runner: Runner,
  options: CalibrateOptions = {},
): Promise<Calibrated> {
  const { recordings, tries, effort } = await prepare(sources, runner, options);
  // One run cannot show how much is chance.
  const [seeds, sets] = [effort === "brief" ? 2 : Math.max(2, options.seeds ?? SEEDS), PLAUSIBLE[effort]];
  const runs = new Runs(recordings, runner);
  runner.expected = tries * sum(runs.pieces.map(lengthOf));
  const miss = (some: Run[], part: Part): number =>
    some.length > 0 ? mean(some.map((run) => missOf(runs.pairsIn(run, part)))) : Infinity;
  const before = await runs.several(new Map(), seeds);
  if (before.length === 0) throw new InputError(runs.errors);
  if (runs.groupsIn(before[0], "all").length === 0) throw nothingRecorded(recordings[0].loaded);
  const unknowns = uniqBy(
    recordings.flatMap((recording) => recording.unknowns),
    ({ id }) => id,
  );
  const nothing = { recordings, runs, before, blind: before, after: before, values: new Map(), plausible: [] };
  if (unknowns.length === 0) return findingsOf(nothing);
  const asGuessed = options.isBrief && findingsOf({ ...nothing, isLeft: true });
  // Without a latency or a depth, the recording says nothing of the work that the guesses do not say already.
  const gainsNothing = asGuessed && (!asGuessed.findings.waitingChecked || staysWithinLoadSeen(recordings[0]));
  if (gainsNothing && asGuessed.findings.fit === "good") return asGuessed;

  const space = await startingSpace(unknowns, runs, before);
  let seedIndex = seeds;
  const roundSize = 2 * Math.max(8, Math.ceil(1.5 * (unknowns.length + 1)));
  const search = new ValueSearch(
    space,
    async (point) => {
      const run = await runs.one(space.valuesAt(point), seedIndex++, true);
      return run && residualsIn(run);
    },
    roundSize,
  );
  const [fitted, all] = [runs.groupsIn(before[0], "fitted"), runs.groupsIn(before[0], "all")];
  const rounds = Math.max(LAST_ROUNDS + 2, Math.floor((tries - 3 * SEEDS - PLAUSIBLE.usual - 5) / roundSize));
  for (let round = LAST_ROUNDS; round < rounds; round++) await search.round(fitted);
  const blind = await runs.several(bestOf(space, search.estimate), seeds);
  search.update(all);
  for (let round = 0; round < LAST_ROUNDS; round++) await search.round(all);

  const { centre, covariance } = search.estimate;
  const values = bestOf(space, search.estimate);
  const after = await runs.several(values, seeds);
  // The guesses stay if the search found nothing as good.
  if (!(miss(after, "all") < 1.25 * miss(before, "all"))) return findingsOf({ ...nothing, space });
  const cloud = space.withLooserDelays(
    { centre, covariance: Matrix.mul(covariance, CAUTION ** 2) },
    maxOf(runs.pieces.map(({ comparison }) => comparison.timingDoubtSeconds)),
  );
  const drawn = space.draw(cloud, sets + 3, new RandomStream(1, "plausible")).map((point) => space.valuesAt(point));
  const tried = await Promise.all(drawn.map((each) => runs.one(each, seedIndex++)));
  const bound = 1.3 * maxOf(after.map((run) => miss([run], "all"))) + 0.02;
  const plausible = drawn.flatMap((own, index) => {
    const run = tried[index];
    return run && miss([run], "all") <= bound ? [{ values: own, run }] : [];
  });
  return findingsOf({
    recordings,
    runs,
    space,
    cloud,
    before,
    blind,
    after,
    values,
    plausible: plausible.slice(0, sets),
  });
}

async function prepare(
  sources: ScenarioSource[],
  runner: Runner,
  { load = {}, fit = [], isBrief }: CalibrateOptions,
): Promise<{ recordings: RecordedScenario[]; tries: number; effort: keyof typeof BUDGET }> {
  const scenarios = sources.map((source) => source.load(load));
  const bare = scenarios.find(({ scenario }) => observedSeries(scenario.observed).length === 0);
  if (bare) throw nothingRecorded(bare);
  checkFitRequests(scenarios, fit);
  const [{ scenario: first }] = scenarios;
  const briefEngine = firstEngine(first, QUICK_SECONDS.recommendation);
  const effort = isBrief && estimateSeconds(first, briefEngine) > QUICK_RUN_SECONDS ? "brief" : "usual";
  const budgetSeconds = BUDGET[effort] * first.durationSeconds;
  const fittedSeconds = Math.min(FITTED_SECONDS.most, Math.max(FITTED_SECONDS.least, budgetSeconds / TRIES.usual));
  // A scan checks the engine afterwards, on the fitted values.
  const engines = await Promise.all(
    scenarios.map(({ scenario }) => (isBrief ? briefEngine : searchEngine(runner, scenario))),
  );
  const recordings = scenarios.map((loaded, index) => {
    const heldBack: HeldBack = sources.length === 1 ? "part" : index === sources.length - 1 ? "all" : "nothing";
    const mostSeconds = Math.max(FITTED_SECONDS.least, fittedSeconds / sources.length);
    return new RecordedScenario(sources[index], load, loaded, engines[index], fit, heldBack, mostSeconds);
  });
  const seconds = sum(recordings.flatMap(({ pieces }) => pieces.map(lengthOf)));
  return {
    recordings,
    effort,
    tries: Math.min(TRIES.most, Math.max(TRIES.least, Math.floor(budgetSeconds / seconds))),
  };
}

/** A service whose capacity is a guess, and which must stay as fast as it is, gets no more load whatever a search finds. */
function staysWithinLoadSeen({ loaded: { scenario }, unknowns }: RecordedScenario): boolean {
  const isService = scenario.stages.every(({ service }) => service);
  return isService && scenario.expect.length === 0 && unknowns.some(({ name }) => name === "work.concurrency");
}

function nothingRecorded({ root }: LoadedScenario): InputError {
  const at: Diagnostic["at"] = root.get("observed").place;
  const hint =
    "Add what the cluster did, such as `observed: { replicas: { file: replicas.csv } }`. `hpa-sim pull` fetches it from Prometheus.";
  return inputError("nothing-observed", "The scenario has no recording to fit, within the time of the run.", hint, at);
}

/** An input of which the recording says nothing keeps the value that the scenario gave it. */
function bestOf(space: Space, cloud: Cloud): Values {
  const kept: Values = new Map(
    space.axes.flatMap((axis, index) => {
      const { id, assumed, stated = assumed, low, high } = axis.unknown;
      if (stated === undefined || stated < low || stated > high) return [];
      const unmoved = Math.abs(cloud.centre[index] - axis.placeOf(stated)) < 0.3;
      return unmoved && cloud.covariance.get(index, index) > 0.7 ? [[id, stated]] : [];
    }),
  );
  return new Map([...space.valuesAt(space.likeliest(cloud, kept)), ...kept]);
}
