// How much load a scenario can take, what stops it there, and what a given load needs.

import { isEqual, memoize } from "es-toolkit";
import { waitKeyOf } from "../../checks/figures.js";
import { capsFleet, unboundedWait } from "../../checks/objectives.js";
import type { EngineCheck } from "../../engine/result.js";
import type { Calibration, Engine, InputRecord } from "../../engine/scenario.js";
import { type Versions, versionsOf } from "../../engine/version.js";
import { CPU_ABOVE_REQUEST } from "../../engine/warnings.js";
import { reversed } from "../../input/manifest/apply-edits.js";
import { editsIn, type ObjectEdit } from "../../input/manifest/object-edits.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { formatInstant, formatNumber } from "../../messages/format.js";
import { firstOfEachCode, inputError, Problems } from "../../messages/problems.js";
import { isCron } from "../../models/keda/spec.js";
import type { Costs } from "../../output/words/costs.js";
import { countUp, maxOf } from "../../sim/statistics.js";
import { changedObjects } from "../../trials/changed-objects.js";
import { searchEngine } from "../../trials/engines/search.js";
import { Experiment } from "../../trials/experiment.js";
import type { Runner } from "../../trials/runner.js";
import type { ExpectationScore } from "../../trials/score.js";
import type { Trial } from "../../trials/trial.js";
import type { Variants } from "../../trials/variants.js";
import { assumptionsOf } from "./assumptions.js";
import { type Bottleneck, bottleneckOf } from "./bottleneck.js";
import { costsOfPlan } from "./costs.js";
import { type Guess, guessesOf, untriedGuesses } from "./guesses.js";
import { limitsOf } from "./limits.js";
import { type LoadLevel, loadLevelOf } from "./load-level.js";
import { type Edge, Loads, STEPS_PER_DOUBLING, stepOf } from "./loads.js";
import { type Size, type Sized, Sizing } from "./sizing.js";
import { carriedMaximums, isNoWorseOnExact, onQuickEngine, todaysService, withTodaysService } from "./standards.js";

export interface PlanOptions {
  seeds: number;
  /** A multiple of the scenario's load, to size the fleet for. */
  load?: number;
  /** It is one of many. No guess is tried at other values, limits are lifted on one seed, and the exact engine checks only the answer of a large one. */
  isBrief?: boolean;
}

/** With several targets, the bounds are the largest of theirs. */
type Fleet = LoadLevel & Size & { minReplicas: number; maxReplicas: number };

export interface Plan extends Edge, Bottleneck {
  versions: Versions;
  name: string;
  seed: number;
  seeds: number;
  start: string | null;
  /** What must pass, and whether the user stated that. */
  objectives: string[];
  objectivesStated: boolean;
  /** What fails at `failsAt`, and the settings that replay it. */
  failure: { expectations: ExpectationScore[]; settings: Settings } | null;
  /** How it stands at `holdsAt`. */
  holding: LoadLevel | null;
  /** The expectations that cap the fleet's size or cost. `uncapped`, `lifts`, `guesses`, `plausible` and `load.needed` are found without them. */
  setAside: string[];
  /** If one of those fails first: the break of the rest. */
  uncapped: Edge | null;
  /** `sizedHolds`: whether the fleet sized for `load` passes with this input changed. */
  guesses: (Edge & Guess & { sizedHolds: boolean | null })[];
  load: {
    multiple: number;
    today: Fleet;
    /** The largest fixed fleet that the search would try. */
    largestFleet: number | null;
    /** Null if not even that gives the service expected. */
    needed: (Fleet & Sized & { settings: Settings }) | null;
  } | null;
  /** The minimums and maximums of `load.needed`, for `patch`. */
  edits: ObjectEdit[];
  /** They go back after the peak. */
  undoEdits: ObjectEdit[];
  costs: Costs | null;
  /** What the plan takes for granted. */
  assumptions: string[];
  /** The figure that stands for waiting. */
  waitKey: string;
  /** The same on each entry of the scenario's `plausible`. */
  plausible: (Edge & { settings: Settings; sizedHolds: boolean | null })[];
  calibration: Calibration | null;
  /** The engine that ran the answer: the size for `load`, or else the highest load that passes. */
  engine: Engine;
  /** The engines that gave any of its figures. */
  searchEngines: Engine[];
  /** Null unless the answer was checked on stretches. */
  engineCheck: EngineCheck | null;
  inputs: InputRecord[];
  warnings: Diagnostic[];
}

/** About how many loads each part of a plan tries, for showing progress. */
const LOADS_TRIED = { break: 8, lift: 5, guess: 4, sizing: 20 };

export async function plan(given: Variants, runner: Runner, options: PlanOptions): Promise<Plan> {
  given.requireClosedLoop("plan", "it says nothing of what more load would do to the queue or the pods");
  const objectivesStated = given.today.expect.length > 0;
  const quick = options.isBrief ? onQuickEngine(given, options.load) : given;
  const variants = objectivesStated ? quick : await withTodaysService(quick, runner, options.seeds, options.load);
  const { today } = variants;
  const { load: multiple } = options;
  if (multiple !== undefined && today.expect.every(capsFleet))
    throw inputError(
      "no-expectations",
      "Every expectation caps the fleet, so there is no service to size it for.",
      "Add one, such as `wait.p99 <= 60s`.",
    );
  const seeds = countUp(options.seeds);
  const limits = limitsOf(variants.loaded);
  // Half of some values is impossible, such as a warm-up that would make a pod faster.
  const guesses = (options.isBrief ? [] : guessesOf(variants.loaded)).filter(({ settings }) =>
    new Problems().attempt(() => variants.with(settings)),
  );
  const sizings = multiple === undefined ? 0 : today.targets.length;
  const tries =
    LOADS_TRIED.break +
    LOADS_TRIED.lift * limits.length +
    LOADS_TRIED.guess * (guesses.length + variants.loaded.plausible.length) +
    LOADS_TRIED.sizing * sizings;
  // A load that fails stops at its first seed.
  if (!options.isBrief) runner.expected = ((tries * (seeds.length + 1)) / 2) * today.durationSeconds;

  const loads = new Loads(variants, runner, seeds);
  const met: Diagnostic[] = [];
  const firstTrials = new Map<LoadLevel | null | undefined, Trial>();
  const levelAt = async (load: number, settings: Settings, preScaleAtSeconds?: number | null): Promise<LoadLevel> => {
    const { level, trials } = await loadLevelOf(
      runner,
      loads.scenarioOf(settings),
      loads.seedsFor(settings),
      preScaleAtSeconds,
    );
    const at = load === 1 ? "" : `At ${formatNumber(load)}x: `;
    met.push(
      ...trials.flatMap(({ warnings }) => warnings).map((warning) => ({ ...warning, message: at + warning.message })),
    );
    firstTrials.set(level, trials[0]);
    return level;
  };
  const asStated = (load: number | null): Promise<LoadLevel> | null =>
    load === null ? null : levelAt(load, loads.settingsAt(load));
  const todays = await levelAt(1, {});
  const edge = await loads.edge({}, 0, STEPS_PER_DOUBLING);
  const [failing, holding] = [await asStated(edge.failsAt), await asStated(edge.holdsAt)];

  // No limit can be lifted past a cap on the fleet, so limits and guesses are judged by the service alone.
  const caps = today.expect.every(capsFleet) ? [] : today.expect.filter(capsFleet);
  const service =
    caps.length > 0 && edge.failsAt !== null ? await loads.on(undefined, true).edge({}, stepOf(edge.failsAt), 1) : edge;
  const uncapped = service.failsAt === edge.failsAt ? null : service;
  const atBreak = uncapped ? await asStated(uncapped.failsAt ?? uncapped.holdsAt) : failing;

  // The rest takes hundreds of runs, which are set against one another and so are all on one engine.
  const reach = service.holdsAt ?? service.failsAt ?? 1;
  const engine = await searchEngine(runner, loads.scenarioOf(loads.settingsAt(Math.max(reach, multiple ?? 0))));
  const isEstimate = engine === "batched" && today.engine === "auto";
  const serving = loads.on(engine, caps.length > 0);
  const lifted = options.isBrief ? new Loads(variants, runner, [0], engine, caps.length > 0) : serving;
  const { failsAt } = isEstimate || options.isBrief ? await lifted.edge({}, stepOf(reach), 1) : service;
  const uncappedLoads = loads.on(engine, true);
  const checkOf = memoize(async (id: string): Promise<EngineCheck | undefined> => {
    const task = { scenario: loads.scenarioOf(JSON.parse(id)), seedIndex: 0, keep: "check" } as const;
    return (await runner.run(task)).engineCheck;
  });
  // With other values of the inputs, today's service is another too.
  const changeFor = memoize(async (values: Settings): Promise<Settings> => {
    if (objectivesStated) return values;
    const trials = await new Experiment(runner, variants.scenarioOf).on(engine).trials(values, seeds);
    return { ...values, expect: todaysService(trials, variants.with(values), multiple) };
  });
  const judge = async (settingsWith: (change?: Settings) => Settings): Promise<boolean> => {
    const settings = settingsWith();
    // One of many has no table from which its reader could choose a margin.
    for (const values of options.isBrief ? variants.loaded.plausible : [])
      if (!(await uncappedLoads.passes(settingsWith(await changeFor(values))))) return false;
    if (isEstimate) return loads.on(undefined, true).passes(settings);
    const isPinned = today.engine === "batched" && given.today.engine === "auto";
    return !isPinned || isNoWorseOnExact(await checkOf(JSON.stringify(settings)), today);
  };
  const sizing = multiple === undefined ? undefined : new Sizing(uncappedLoads, multiple);
  const sized = await sizing?.find(judge, carriedMaximums(today, todays, multiple));
  const withChange = async (values: Settings): Promise<Edge & { sizedHolds: boolean | null }> => {
    const change = await changeFor(values);
    return {
      ...(await serving.edge(change, stepOf(reach), 1)),
      sizedHolds: sizing && sized ? await sizing.serves(sized, change) : null,
    };
  };
  const [bottleneck, tried, plausible] = await Promise.all([
    failsAt === null || service.failsAt === null
      ? { binding: [], stage: null, lifts: [] }
      : bottleneckOf(lifted, limits, failsAt, atBreak?.figures ?? {}),
    Promise.all(guesses.map(async (guess) => ({ ...guess, ...(await withChange(guess.settings)) }))),
    Promise.all(variants.loaded.plausible.map(async (settings) => ({ settings, ...(await withChange(settings)) }))),
  ]);

  const needed = sizing && sized && (await levelAt(sizing.multiple, sizing.settingsOf(sized), sized.preScaleAtSeconds));
  const answer = firstTrials.get(needed ?? holding ?? failing);
  const answered = sizing && sized ? sizing.settingsOf(sized) : loads.settingsAt(edge.holdsAt ?? edge.failsAt ?? 1);
  const engineCheck =
    (today.engine === "batched" ? await checkOf(JSON.stringify(answered)) : answer?.engineCheck) ?? null;
  const isAsToday = sizing && sized && isEqual(answered, loads.settingsAt(sizing.multiple));
  const load = sizing && {
    multiple: sizing.multiple,
    today: {
      ...withLargest(sizing.today),
      ...(isAsToday && needed ? needed : await levelAt(sizing.multiple, loads.settingsAt(sizing.multiple))),
    },
    largestFleet: sizing.largestFleet,
    needed: sized && needed ? { ...withLargest(sized), settings: sizing.settingsOf(sized), ...needed } : null,
  };
  const { startEpochSeconds } = today;
  const edits = sizing && sized ? changedObjects(variants, sizing.boundsOf(sized)).flatMap(editsIn) : [];
  const result: Plan = {
    versions: versionsOf(today),
    objectives: today.expect.map(({ text }) => text),
    objectivesStated,
    name: today.name,
    seed: today.seed,
    seeds: seeds.length,
    start: startEpochSeconds === undefined ? null : formatInstant(startEpochSeconds),
    ...edge,
    failure: failing && {
      expectations: failing.expectations.filter(({ passed }) => !passed),
      settings: loads.settingsAt(edge.failsAt ?? 1),
    },
    holding,
    setAside: caps.map(({ text }) => text),
    uncapped,
    ...bottleneck,
    guesses: tried,
    load: load ?? null,
    edits,
    undoEdits: reversed(edits),
    costs: costsOfPlan(today, todays, load?.needed ?? load?.today),
    assumptions: multiple === undefined ? [] : assumptionsOf([{ scenario: today, multiple }]),
    waitKey: waitKeyOf(today),
    plausible,
    calibration: today.calibration ?? null,
    engine: answer?.engine ?? engine,
    searchEngines: [...new Set([engine, ...[...firstTrials.values()].flatMap((trial) => trial.engine ?? [])])].sort(),
    engineCheck,
    inputs: today.inputs,
    warnings: [...today.warnings, ...variants.backtestWarnings(todays.figures), ...firstOfEachCode(met)],
  };
  return { ...result, warnings: [...result.warnings, ...unboundedWait(today), ...caveats(variants, result)] };
}

/** Whether, at some load that the plan reports, pods use far more CPU than they request and nothing stops them. */
export function countsOnSpareCpu({ warnings }: Plan): boolean {
  return warnings.some(({ code }) => code === CPU_ABOVE_REQUEST);
}

function withLargest<T extends Size>(size: T): T & Pick<Fleet, "minReplicas" | "maxReplicas"> {
  return {
    minReplicas: maxOf(size.targets.map(({ minReplicas }) => minReplicas)),
    maxReplicas: maxOf(size.targets.map(({ maxReplicas }) => maxReplicas)),
    ...size,
  };
}

function caveats(
  { today, loaded }: Variants,
  { load, holdsAt, failsAt, objectives, objectivesStated }: Plan,
): Diagnostic[] {
  const untried = untriedGuesses(loaded);
  const replayed = today.targets.flatMap(({ sources, policy }) =>
    sources.filter(({ kind, name }) => kind === "replay" && !isCron(policy.keda ?? policy.job, name)),
  );
  const disagrees =
    load && (load.today.passed ? load.multiple >= (failsAt ?? Infinity) : load.multiple <= (holdsAt ?? 0));
  const all: [unknown, Diagnostic["severity"], string, string, string][] = [
    [
      !objectivesStated,
      "warning",
      "no-expectations",
      `The scenario has no \`expect\`, so a load passes only if service is no worse than today's: ${objectives.join(", ")}.`,
      "If your users would accept more, state that, as in --set 'expect=[latency.p99 <= 1s]'.",
    ],
    [
      replayed.length,
      "warning",
      "replayed-metric",
      `The metric ${replayed[0]?.name} is replayed, so it does not grow with the load.`,
      "Give it a `measure`, if the load drives it.",
    ],
    [
      disagrees,
      "warning",
      "uneven-break",
      `The verdict at ${formatNumber(load?.multiple ?? 1)}x is not what the break suggests: \`expect\` fails at some loads and passes at higher ones.`,
      "See them all with `hpa-sim sweep --vary loadScale=...`.",
    ],
    [
      untried.length,
      "note",
      "untried-guess",
      `These inputs are guesses, and the plan did not try other values for them: ${untried.join(", ")}.`,
      "Try other values with --set.",
    ],
  ];
  return all
    .filter(([applies]) => applies)
    .map(([, severity, code, message, hint]) => ({ severity, code, message, hint }));
}
