// The inputs that people seldom know well, each made half as large again, and half as large.
import { formatPath } from "../../input/files/field.js";
import { formatAmount, type ResolvedParameter } from "../../input/scenario/amounts.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { inTurn, targetParameter, withAmount } from "../../input/scenario/settings.js";
import { maxOf } from "../../sim/statistics.js";

export interface Guess {
  /** Its key for `--set`, or `metric delay` for those of all the metrics. */
  input: string;
  /** What it is changed to, for people. */
  value: string;
  /** Null where the input was 0, and so has no half. */
  factor: number | null;
  settings: Settings;
}

const FACTORS = [1.5, 0.5];
/** Tried even if they are stated: even a measured value is seldom that of the day in question. */
const ALWAYS = ["work.time", "pods.startup", "cluster.nodes.startup"];
/** The metrics' delays are tried together, and stand for the whole of each pipeline. */
const PIPELINE = ["via.delay", "via.period"];
/** People take a metric's delay to be none. */
const LIKELY_DELAY_SECONDS = 60;

export function guessesOf(loaded: LoadedScenario): Guess[] {
  const byKey = new Map(triedOf(loaded).map((parameter) => [keyOf(parameter, loaded), parameter]));
  const rank = ({ name }: ResolvedParameter): number => (ALWAYS.includes(name) ? ALWAYS.indexOf(name) : ALWAYS.length);
  const amounts = [...byKey]
    .sort(([, a], [, b]) => rank(a) - rank(b))
    .flatMap(([input, parameter]) =>
      FACTORS.flatMap((factor): Guess[] => {
        const { unit, value = 0 } = parameter;
        const changed = unit === "count" ? Math.max(1, Math.round(value * factor)) : value * factor;
        return changed === value
          ? []
          : [{ input, value: formatAmount(unit, changed), factor, settings: withAmount(parameter, changed) }];
      }),
    );
  return [...amounts, ...delayGuesses(loaded)];
}

/** `--set` takes a stage's name as well as its index, and people know the name. */
function keyOf({ path }: ResolvedParameter, { data }: LoadedScenario): string {
  const stage = path[0] === "stages" ? data.stages?.[Number(path[1])] : undefined;
  return formatPath(stage ? path.with(1, stage.name) : path);
}

function triedOf({ parameters }: LoadedScenario): ResolvedParameter[] {
  return parameters.filter(
    ({ name, value, guess }) => value && !PIPELINE.includes(name) && (guess || ALWAYS.includes(name)),
  );
}

function delayGuesses(loaded: LoadedScenario): Guess[] {
  const delays = loaded.scenario.targets.flatMap((target) =>
    target.sources.flatMap(({ kind, name }) =>
      kind === "measure" ? (targetParameter(loaded, target, "metrics", name, "via", "delay") ?? []) : [],
    ),
  );
  const guess = (factor: number | null, change: (seconds: number) => number): Guess => ({
    input: "metric delay",
    value: formatAmount("seconds", maxOf(delays.map(({ value = 0 }) => change(value)))),
    factor,
    settings: inTurn(...delays.map((delay) => withAmount(delay, change(delay.value ?? 0)))),
  });
  if (delays.length === 0) return [];
  if (!delays.some(({ value }) => value)) return [guess(null, () => LIKELY_DELAY_SECONDS)];
  return FACTORS.map((factor) => guess(factor, (seconds) => seconds * factor));
}

/** The guessed inputs that no trial covers. */
export function untriedGuesses(loaded: LoadedScenario): string[] {
  const delays = loaded.scenario.targets.flatMap(({ name: target, sources }) =>
    sources.flatMap(({ kind, name }) =>
      kind === "measure"
        ? [[], ["targets", target]].map((owner) => formatPath([...owner, "metrics", name, "via"]))
        : [],
    ),
  );
  const tried = [...triedOf(loaded).map(({ input }) => input), ...delays.flat()];
  return loaded.scenario.inputs.filter(({ key, guess }) => guess && !tried.includes(key)).map(({ key }) => key);
}
