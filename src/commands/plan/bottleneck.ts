// Which limit stops a scenario at the load where it fails, and in which stage.
import type { Settings } from "../../input/scenario/overrides.js";
import type { FigureValues } from "../../trials/trial.js";
import { CLUSTER_LIMITS, fewestToLift, type Limit, lifting } from "./limits.js";
import { type Edge, HIGHEST_STEP, type Loads, multipleAt, STEPS_PER_DOUBLING, stepOf } from "./loads.js";

export interface Lifted extends Edge {
  limits: Limit[];
  /** Set if they are lifted in this stage alone. */
  stage?: string;
  settings: Settings;
}

export interface Bottleneck {
  /** One limit; several if none helps without the others; none if no lifting helps. */
  binding: Limit[];
  /** With several stages, the one that gives way first. */
  stage: string | null;
  /** The bottleneck's comes first. */
  lifts: Lifted[];
}

/** A lift is followed up to this many steps past the break: four times the load. */
const LIFT_REACH = 2 * STEPS_PER_DOUBLING;
/** A lift that gains fewer steps than this has moved the break by no more than chance does. */
const LEAST_GAIN = 2;

/** The bottleneck is the limit whose lifting moves the break furthest. `failing` has the figures at the break. */
export async function bottleneckOf(
  loads: Loads,
  limits: Limit[],
  failsAt: number,
  failing: FigureValues,
): Promise<Bottleneck> {
  const { loaded, today } = loads.variants;
  const failingStep = stepOf(failsAt);
  const highest = Math.min(HIGHEST_STEP, failingStep) + LIFT_REACH;
  const lift = async (lifted: Limit[], from: number, stage?: number): Promise<Lifted> => {
    const settings = lifting(loaded, lifted, stage);
    const name = stage === undefined ? undefined : today.stages[stage].name;
    return { limits: lifted, stage: name, ...(await loads.edge(settings, from, 1, highest)), settings };
  };
  const gain = ({ holdsAt }: Edge): number => (holdsAt === null ? -Infinity : stepOf(holdsAt) - failingStep + 1);
  const bestFirst = (all: Lifted[]): Lifted[] => all.sort((a, b) => gain(b) - gain(a) || 0);

  const lifts = bestFirst(await Promise.all(limits.map((limit) => lift([limit], failingStep))));
  let binding = lifts.length > 0 && gain(lifts[0]) >= LEAST_GAIN ? lifts[0].limits : [];
  if (binding.length === 0) {
    const further = multipleAt(failingStep + LEAST_GAIN);
    binding =
      (await fewestToLift(limits, (each) => loads.passes(loads.settingsAt(further, lifting(loaded, each))))) ?? [];
    if (binding.length > 1) lifts.unshift(await lift(binding, failingStep + LEAST_GAIN));
    else lifts.sort((a, b) => +(b.limits[0] === binding[0]) - +(a.limits[0] === binding[0]));
  }
  if (today.stages.length < 2) return { binding, stage: null, lifts };

  const hasOwn = (stage: number): boolean =>
    binding.some((limit) => !CLUSTER_LIMITS.includes(limit) && Object.keys(lifting(loaded, [limit], stage)).length > 0);
  const inStages = today.stages.flatMap((_, stage) => (hasOwn(stage) ? lift(binding, failingStep, stage) : []));
  const [best] = bestFirst(await Promise.all(inStages));
  if (best?.stage !== undefined && gain(best) >= LEAST_GAIN)
    return { binding, stage: best.stage, lifts: [best, ...lifts] };
  return {
    binding,
    stage: mostStrained(
      today.stages.flatMap(({ name }) => name ?? []),
      failing,
    ),
    lifts,
  };
}

/** Where no lift in one stage helps: the stage that fails the largest share of its work, or else makes it wait longest. */
function mostStrained(stages: string[], figures: FigureValues): string {
  const figure = (stage: string, key: string): number => figures[`stages.${stage}.${key}`] ?? 0;
  const failed = (stage: string): number => figure(stage, "work.failed") / (figure(stage, "work.arrived") || 1);
  return stages.toSorted((a, b) => failed(b) - failed(a) || figure(b, "wait.p99") - figure(a, "wait.p99"))[0];
}
