// How much load a scenario can take, what stops it there, and what a given load needs.

import type { Diagnostic } from "../../engine/diagnostic.js";
import { formatInstant, formatNumber } from "../../engine/format.js";
import type { InputRecord } from "../../engine/scenario.js";
import { type Versions, versionsOf } from "../../engine/version.js";
import { inputError } from "../../input/diagnostics.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { isCron } from "../../models/keda/spec.js";
import { capsFleet, unboundedWait } from "../objectives.js";
import type { Runner } from "../trials/runner.js";
import { countUp, type ExpectationScore, firstOfEachCode, scoreOf, trialsOf } from "../trials/score.js";
import type { Variants } from "../trials/variants.js";
import { guessesOf, untriedGuesses } from "./guesses.js";
import { fewestToLift, LIFTS, type Limit, lifting, limitsOf } from "./limits.js";
import { type LoadLevel, loadLevelOf } from "./load-level.js";
import { type Edge, HIGHEST_RUNG, Loads, multipleAt, RUNGS, rungOf } from "./loads.js";
import { type Size, type Sized, Sizing } from "./sizing.js";

export interface PlanOptions {
  seeds: number;
  /** A multiple of the scenario's load, to size the fleet for. */
  load?: number;
  onProgress?: (share: number) => void;
}

export interface Plan extends Edge {
  versions: Versions;
  name: string;
  seed: number;
  seeds: number;
  start: string | null;
  /** What fails at `failsAt`, and the settings that replay it. */
  failure: { expectations: ExpectationScore[]; settings: Settings } | null;
  /** How it stands at `holdsAt`. */
  holding: LoadLevel | null;
  /** If a cap on the fleet's size or cost fails first: the break of the rest, which `lifts` and `guesses` move. */
  uncapped: Edge | null;
  /** One limit; several if none helps without the others; none if no lifting helps. */
  binding: Limit[];
  lifts: (Edge & { limits: Limit[] })[];
  /** `sizedHolds`: whether the fleet sized for `load` holds with this input changed. */
  guesses: (Edge & { input: string; value: string; factor: number | null; sizedHolds: boolean | null })[];
  load: {
    multiple: number;
    today: LoadLevel & Size;
    /** The largest fixed fleet that the search would try. */
    largestFleet: number | null;
    /** Null if not even that gives the service expected. */
    needed: (LoadLevel & Sized & { settings: Settings }) | null;
  } | null;
  inputs: InputRecord[];
  warnings: Diagnostic[];
}

/** A lift is followed up to this many rungs past the break: four times the load. */
const LIFT_REACH = 2 * RUNGS;
/** A lift that gains fewer rungs than this has moved the break by no more than chance does. */
const LEAST_GAIN = 2;

export async function plan(variants: Variants, runner: Runner, options: PlanOptions): Promise<Plan> {
  variants.requireClosedLoop("plan", "it says nothing of what more load would do to the queue or the pods");
  const { today } = variants;
  const { load: multiple, onProgress } = options;
  if (multiple !== undefined && today.expect.every(capsFleet))
    throw inputError(
      "no-expectations",
      "Every expectation holds the fleet down, so there is no service to size it for.",
      "Add one, such as `wait.p99 <= 60s`.",
    );
  const seeds = countUp(options.seeds);
  const loads = new Loads(variants, runner, seeds);
  const [limits, guesses] = [limitsOf(today), guessesOf(today)];
  let done = 0;
  const step = <T>(result: T): T => {
    onProgress?.(++done / (limits.length + guesses.length + 3));
    return result;
  };

  const todays = await trialsOf(runner, today, seeds);
  const sizing = multiple === undefined ? undefined : new Sizing(loads, multiple);
  const [edge, sized] = await Promise.all([loads.edge(undefined, 0, RUNGS).then(step), sizing?.find().then(step)]);
  // No limit can be lifted past a cap on the fleet, so limits and guesses are judged by the service alone.
  const mixed = today.expect.some(capsFleet) && !today.expect.every(capsFleet);
  const serving = new Loads(variants, runner, seeds, mixed);
  const service = mixed && edge.failsAt !== null ? await serving.edge(undefined, rungOf(edge.failsAt), 1) : edge;
  const from = rungOf(service.failsAt ?? service.holdsAt ?? 1);
  const [{ binding, lifts }, tried] = await Promise.all([
    service.failsAt === null ? { binding: [], lifts: [] } : liftEach(serving, limits, from, step),
    Promise.all(
      guesses.map(async ({ change, ...guess }) =>
        step({
          ...guess,
          ...(await serving.edge(change, rungOf(service.holdsAt ?? service.failsAt ?? 1), 1)),
          sizedHolds:
            sizing && sized
              ? await sizing.serves(loads.changed(sizing.scenarioOf(sized), sizing.multiple, change))
              : null,
        }),
      ),
    ),
  ]);

  const failing = edge.failsAt === null ? undefined : loads.scenarioAt(edge.failsAt);
  const failed = failing && (await trialsOf(runner, failing, seeds));
  const load = sizing && {
    multiple: sizing.multiple,
    today: { ...sizing.today, ...(await loadLevelOf(runner, loads.scenarioAt(sizing.multiple), seeds)) },
    largestFleet: sizing.largestFleet,
    needed: sized
      ? {
          ...sized,
          settings: sizing.settingsOf(sized),
          ...(await loadLevelOf(runner, sizing.scenarioOf(sized), seeds, sized.preScaleAtSeconds)),
        }
      : null,
  };
  const { startEpochSeconds } = today;
  const result: Plan = {
    versions: versionsOf(today),
    name: today.name,
    seed: today.seed,
    seeds: seeds.length,
    start: startEpochSeconds === undefined ? null : formatInstant(startEpochSeconds),
    ...edge,
    failure:
      failing && failed
        ? {
            expectations: scoreOf(failing, failed).expectations.filter(({ passed }) => !passed),
            settings: loads.settingsAt(edge.failsAt ?? 1),
          }
        : null,
    holding: edge.holdsAt === null ? null : await loadLevelOf(runner, loads.scenarioAt(edge.holdsAt), seeds),
    uncapped: service.failsAt === edge.failsAt ? null : service,
    binding,
    lifts,
    guesses: tried,
    load: load ?? null,
    inputs: today.inputs,
    warnings: [
      ...today.warnings,
      ...variants.backtestWarnings(scoreOf(today, todays).figures),
      ...firstOfEachCode([...todays, ...(failed ?? [])].flatMap(({ warnings }) => warnings)),
    ],
  };
  return { ...result, warnings: [...result.warnings, ...unboundedWait(today), ...caveats(variants, result)] };
}

/** The limit that binds is the one whose lifting moves the break furthest. */
async function liftEach(
  loads: Loads,
  limits: Limit[],
  failingRung: number,
  step: <T>(result: T) => T,
): Promise<Pick<Plan, "binding" | "lifts">> {
  const highest = Math.min(HIGHEST_RUNG + LIFT_REACH, failingRung + LIFT_REACH);
  const lifts = await Promise.all(
    limits.map(async (limit) =>
      step({ limits: [limit], ...(await loads.edge(LIFTS[limit], failingRung, 1, highest)) }),
    ),
  );
  const gain = ({ holdsAt }: Edge): number => (holdsAt === null ? -Infinity : rungOf(holdsAt) - failingRung + 1);
  lifts.sort((a, b) => gain(b) - gain(a) || 0);
  if (gain(lifts[0]) >= LEAST_GAIN) return { binding: lifts[0].limits, lifts };
  const further = multipleAt(failingRung + LEAST_GAIN);
  const binding = (await fewestToLift(limits, (change) => loads.holds(loads.scenarioAt(further, change)))) ?? [];
  if (binding.length > 1)
    lifts.unshift({ limits: binding, ...(await loads.edge(lifting(binding), failingRung + LEAST_GAIN, 1, highest)) });
  return { binding, lifts };
}

function caveats({ today }: Variants, { guesses, load, holdsAt, failsAt }: Plan): Diagnostic[] {
  const untried = untriedGuesses(today, guesses);
  const replayed = today.targets.flatMap(({ sources, policy }) =>
    sources.filter(({ kind, name }) => kind === "replay" && !isCron(policy.keda, name)),
  );
  const disagrees =
    load && (load.today.passed ? load.multiple >= (failsAt ?? Infinity) : load.multiple <= (holdsAt ?? 0));
  const all: [unknown, Diagnostic["severity"], string, string, string][] = [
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
      `The verdict at ${formatNumber(load?.multiple ?? 1)}x is not what the break suggests: \`expect\` fails at some loads and holds at higher ones.`,
      "See them all with `hpa-sim sweep --vary loadScale=...`.",
    ],
    [
      today.targets.length > 1,
      "warning",
      "cold-start",
      "With several autoscalers, each load starts on today's initial pods, and all get the same minimum and maximum.",
      "Begin the load low, so that they have time to grow.",
    ],
    [
      untried.length,
      "note",
      "untried-guess",
      `These guesses have no half to try: ${untried.join(", ")}.`,
      "Try other values with --set.",
    ],
  ];
  return all
    .filter(([applies]) => applies)
    .map(([, severity, code, message, hint]) => ({ severity, code, message, hint }));
}
