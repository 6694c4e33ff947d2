// Which inputs of a scenario a calibration may change, and how a value of each is written as settings.

import { uniqBy } from "es-toolkit";
import { metricsOf } from "../../engine/policy.js";
import type { Scenario } from "../../engine/scenario.js";
import { type Field, formatPath, isRecord, type Path, startsWith } from "../../input/files/field.js";
import { coresShownBy } from "../../input/recording/cpu.js";
import type { ResolvedParameter } from "../../input/scenario/amounts.js";
import { isMarkedGuess, originOf } from "../../input/scenario/context.js";
import { readPath } from "../../input/scenario/overrides.js";
import { PARAMETERS, type Unit } from "../../input/scenario/parameters.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { didYouMean, inputError } from "../../messages/problems.js";
import type { MetricSpec } from "../../models/hpa/spec.js";
import { requestMilli } from "../../models/pods/template.js";
import { slotsAtFullSpeed } from "../../models/work/settings.js";
import { cpuCapOf } from "../../models/work/usage.js";
import { quantileOf } from "../../sim/distribution.js";
import { type Signal, SignalReader } from "../../sim/signal.js";
import { minOf } from "../../sim/statistics.js";
import { type FitRequest, requestedRange } from "./fit-requests.js";
import { INPUTS, type InputName, isInputName } from "./inputs.js";

/** Amounts by `--set` key, in base units: seconds, cores. */
export type Amounts = Record<string, number>;

/** One number that the search varies. */
export interface Unknown {
  name: InputName;
  /** The same in every recording of one workload, however each file writes the value. */
  id: string;
  /** The `--set` key that it is reported under. */
  key: string;
  unit: Unit;
  /** The unit of each key that it writes. Its own value may be another amount, such as the mean of a p50 and a p99. */
  units: Record<string, Unit>;
  /** What the scenario has now. Undefined for an input that it leaves out, such as a ceiling. */
  stated: number | undefined;
  /** For one that the scenario leaves out: the value to keep unless the recording speaks against it. */
  assumed?: number;
  low: number;
  high: number;
  /** The user gave `low` and `high`. */
  bounded?: boolean;
  /** The recording rules out anything above `high`. */
  isCut?: boolean;
  /** The metric whose pipeline it belongs to. */
  metric?: string;
  /** `fittedValue` gives the value of any unknown by its id, and undefined for one that is not being fitted. */
  write(value: number, fittedValue: (id: string) => number | undefined): Amounts;
}

/** An unknown, with the keys in the scenario that it would change. */
interface Candidate extends Unknown {
  paths: Path[];
  guess: boolean;
}

const SPREAD_RANGE = [0, 4] as const;
/** The spread that the search starts from where the scenario gives work one fixed length. */
const USUAL_SPREAD = 0.5;

/** The inputs that `requests` names, or else the guesses. Throws an InputError for a request that names none. */
export function unknownsOf(loaded: LoadedScenario, requests: FitRequest[]): Unknown[] {
  const candidates = candidatesOf(loaded);
  if (requests.length === 0) {
    const { scenario } = loaded;
    const { failed, memory, throttled } = scenario.observed;
    const shows = {
      failures: peakOf(failed, scenario) > 0,
      memory: memory !== undefined || seenOf("memory", scenario) !== undefined,
      // It shows in a metric, or by slowing the work down.
      cpu:
        scenario.targets.some(
          ({ policy, worker }) =>
            metricsOf(policy).some(({ resource }) => resource === "cpu") ||
            slotsAtFullSpeed(worker) < 2 * worker.concurrency,
        ) || peakOf(throttled, scenario) > 0,
    };
    const guesses = candidates.filter(({ guess, name }) => guess && (!INPUTS[name].needs || shows[INPUTS[name].needs]));
    return [...guesses, ...assumedMaxCpu(candidates, guesses, scenario)];
  }
  const chosen = new Map<string, Unknown>();
  for (const request of requests) {
    const named = candidates.filter(({ paths }) => paths.some((path) => startsWith(path, request.path)));
    const { range } = request;
    const ranged = range ? named.filter(({ name }) => named.length === 1 || name !== "work.time.cv") : [];
    if (ranged.length > 1) {
      const message = `--fit ${formatPath(request.path)} names several inputs, so it cannot take one range.`;
      throw inputError("usage", message, `Name one of them: ${ranged.map(({ key }) => key).join(", ")}.`);
    }
    for (const each of named) {
      if (range && ranged.includes(each))
        chosen.set(each.id, { ...each, ...requestedRange(range, each), bounded: true });
      else if (!chosen.has(each.id)) chosen.set(each.id, each);
    }
  }
  // A warm-up that the scenario does not have needs both of its keys.
  const isNewWarmUp = ({ name, stated }: Unknown): boolean => name.startsWith("work.warmUp") && stated === undefined;
  if ([...chosen.values()].some(isNewWarmUp))
    for (const each of candidates.filter(isNewWarmUp)) chosen.set(each.id, chosen.get(each.id) ?? each);
  return [...chosen.values()];
}

/** Where a pod's capacity is a guess, it gets no more cores than the recording shows it using, unless the fit needs them. */
function assumedMaxCpu(candidates: Candidate[], guesses: Candidate[], scenario: Scenario): Unknown[] {
  const own = candidates.find(({ name, stated }) => name === "work.maxCpu" && stated === undefined);
  const seen = seenOf("cpu", scenario);
  if (!own || !seen || !guesses.some(({ name }) => name === "work.concurrency" || name === "work.cpu")) return [];
  const [{ worker, workload }] = scenario.targets;
  const request =
    seen.metric.targetType === "Utilization" ? requestMilli(workload.template, seen.metric, scenario.cluster) : 100_000;
  if (typeof request === "string" || !workload.requestsKnown) return [];
  const assumed = coresShownBy((peakOf(seen.signal, scenario) * request) / 100_000);
  return 1000 * assumed < cpuCapOf(worker) ? [{ ...own, assumed, low: assumed }] : [];
}

/** What the one autoscaler of a closed loop saw of a resource, if that is recorded. */
function seenOf(
  resource: string,
  { targets, observed, stages }: Scenario,
): { metric: MetricSpec; signal: Signal } | undefined {
  const metric = metricsOf(targets[0].policy).find((each) => each.resource === resource);
  const signal = metric && observed.metrics?.[metric.name];
  return signal && targets.length === 1 && stages.length > 0 ? { metric, signal } : undefined;
}

function peakOf(signal: Signal | undefined, { seed, durationSeconds }: Scenario): number {
  const reader = new SignalReader(signal ?? [], seed, "recorded");
  let peak = 0;
  for (let at = 0; at < durationSeconds; at = reader.steadyUntil(at)) peak = Math.max(peak, reader.valueAt(at) || 0);
  return peak;
}

/** Throws an InputError unless each request names an input of at least one scenario. */
export function checkFitRequests(scenarios: LoadedScenario[], requests: FitRequest[]): void {
  const candidates = scenarios.flatMap(candidatesOf);
  for (const { path } of requests) {
    if (candidates.some(({ paths }) => paths.some((own) => startsWith(own, path)))) continue;
    const keys = [...new Set(candidates.map(({ key }) => key))];
    throw inputError(
      "usage",
      `--fit ${formatPath(path)} is not an input that can be fitted.`,
      didYouMean(formatPath(path), keys),
    );
  }
}

function candidatesOf(loaded: LoadedScenario): Candidate[] {
  const { parameters } = loaded;
  const all = [...parameters, ...missingWarmUps(parameters)].flatMap((parameter) => {
    const { name, range } = parameter;
    return range && isInputName(name) ? candidatesFor({ ...parameter, name, range }, loaded) : [];
  });
  // Targets that share a setting each list it.
  return uniqBy(all, ({ key }) => key);
}

function missingWarmUps(parameters: ResolvedParameter[]): ResolvedParameter[] {
  if (parameters.some(({ name }) => name === "work.warmUp.factor")) return [];
  const workers = parameters.filter(({ name }) => name === "work.concurrency");
  return workers.flatMap(({ path, input }) =>
    Object.entries(PARAMETERS.warmUp.rows).map(([key, { unit, range }]) => ({
      name: `work.warmUp.${key}`,
      path: [...path.slice(0, -1), "warmUp", key],
      input: `${input}/${key}`,
      unit,
      range,
      value: undefined,
      written: undefined,
      origin: "default",
      guess: false,
    })),
  );
}

type Fittable = ResolvedParameter & { name: InputName; range: readonly [number, number] };

function candidatesFor(parameter: Fittable, loaded: LoadedScenario): Candidate[] {
  const { name, path, input, unit, value, distribution, written, range } = parameter;
  const base = unit === "millicores" ? 1000 : 1;
  const stated = value === undefined ? undefined : value / base;
  // One slot cannot use more CPU than its whole process.
  const most =
    name === "work.cpu"
      ? minOf(loaded.scenario.targets.map(({ worker }) => worker.maxCpuMillicores ?? Infinity))
      : Infinity;
  const keyOf = (...leaf: Path): string => formatPath([...path, ...leaf]);
  /** The first leaf is the one that it is reported under. */
  const candidate = (leaves: Path[], more: Partial<Candidate> = {}): Candidate => ({
    name,
    id: input,
    key: keyOf(...leaves[0]),
    unit,
    units: Object.fromEntries(leaves.map((leaf) => [keyOf(...leaf), unit])),
    stated,
    low: Math.min(range[0] / base, stated ?? Infinity),
    high: Math.max(Math.min(range[1], most) / base, stated ?? 0),
    metric: name.startsWith("via.") ? String(path.at(-3)) : undefined,
    paths: leaves.map((leaf) => [...path, ...leaf]),
    guess: leaves.every((leaf) => isGuess(parameter, leaf, loaded)),
    write: (own) => ({ [keyOf(...leaves[0])]: own }),
    ...more,
  });
  if (!distribution || !stated) return [candidate([[]])];

  const spreadId = `${input}/cv`;
  const spread = (leaf: Path, cv: number, more: Partial<Candidate> = {}): Candidate[] => {
    const [low, high] = SPREAD_RANGE;
    const own = {
      name: "work.time.cv",
      id: spreadId,
      unit: "factor",
      stated: cv,
      low,
      high: Math.max(high, cv),
    } as const;
    return name === "work.time" ? [candidate([leaf], { ...own, units: { [keyOf(...leaf)]: "factor" }, ...more })] : [];
  };
  const [mean, cv] = [
    ["lognormal", "mean"],
    ["lognormal", "cv"],
  ];
  switch (distribution.kind) {
    case "constant": {
      // Only percentiles of latency show a spread directly. Without them, a plain duration stays one.
      const { p50, p95, p99 } = loaded.scenario.observed.latency ?? {};
      if (name !== "work.time" || !(p50 || p95 || p99)) return [candidate([[]])];
      return [candidate([mean]), ...spread(cv, USUAL_SPREAD, { stated: undefined })];
    }
    case "exponential":
      return [candidate([["exponential", "mean"]])];
    case "samples": {
      const scale = distribution.scale ?? 1;
      return [
        candidate([["scale"]], {
          units: { [keyOf("scale")]: "factor" },
          write: (own) => ({ [keyOf("scale")]: (scale * own) / stated }),
        }),
      ];
    }
    case "uniform": {
      const write = (own: number): Amounts => ({
        [keyOf("uniform", "min")]: (distribution.minSeconds * own) / stated,
        [keyOf("uniform", "max")]: (distribution.maxSeconds * own) / stated,
      });
      return [
        candidate(
          [
            ["uniform", "max"],
            ["uniform", "min"],
          ],
          { write },
        ),
      ];
    }
    case "lognormal": {
      if (written === undefined) {
        const write: Unknown["write"] = (own, fittedValue) => ({
          [keyOf(...mean)]: own,
          [keyOf(...cv)]: fittedValue(spreadId) ?? distribution.cv,
        });
        const withMean: Unknown["write"] = (own, fittedValue) => ({
          [keyOf(...mean)]: fittedValue(input) ?? stated,
          [keyOf(...cv)]: own,
        });
        return [candidate([mean], { write }), ...spread(cv, distribution.cv, { write: withMean })];
      }
      if (!isRecord(written) || !("p50" in written)) return [candidate([mean]), ...spread(cv, distribution.cv)];
      const at = (meanSeconds: number, own: number): ((share: number) => number) =>
        quantileOf({ kind: "lognormal", meanSeconds, cv: own });
      const write: Unknown["write"] = (own, fittedValue) => {
        const quantile = at(own, fittedValue(spreadId) ?? distribution.cv);
        return { [keyOf("p50")]: quantile(0.5), [keyOf("p99")]: quantile(0.99) };
      };
      const both = candidate([["p50"], ["p99"]], { write });
      // With the median known, the spread moves only the p99.
      const tail: Unknown["write"] = (own, fittedValue) => {
        if (fittedValue(input) !== undefined) return {};
        const quantile = at(1, own);
        return { [keyOf("p99")]: (at(stated, distribution.cv)(0.5) * quantile(0.99)) / quantile(0.5) };
      };
      return [
        { ...both, paths: [[...path, "p50"]] },
        ...spread(["p99"], distribution.cv, { write: tail, units: { [keyOf("p99")]: unit } }),
      ];
    }
  }
}

/** A mark on a mapping's line covers what is below it, but not a value from `--set`. An earlier fit is still a guess. */
function isGuess({ path, name, guess }: Fittable, leaf: Path, { root, plausible }: LoadedScenario): boolean {
  const whole = [...path, ...leaf];
  const field = root.get(...whole);
  if (originOf(field) === "flag") return false;
  const from = name.startsWith("work.warmUp") ? path.length - 1 : path.length;
  const fields: Field[] = whole.slice(from - 1).map((_, index) => root.get(...whole.slice(0, from + index)));
  const fitted = plausible.some((entry) => Object.keys(entry).some((key) => startsWith(readPath(key).path, whole)));
  return guess || fitted || fields.some(isMarkedGuess);
}
