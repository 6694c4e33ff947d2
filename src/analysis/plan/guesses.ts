// The inputs that people seldom know well, each made half as large again, and half as large.
import { formatDuration, formatNumber } from "../../engine/format.js";
import type { Scenario } from "../../engine/scenario.js";
import { meanSeconds, stretch } from "../../sim/distribution.js";
import { maxOf } from "../../sim/statistics.js";
import { type Change, eachTarget } from "./limits.js";

export interface Guess {
  input: string;
  /** What it is changed to, for people. */
  value: string;
  /** Null where the input was 0, and so has no half. */
  factor: number | null;
  change: Change;
}

interface Dial {
  input: string;
  /** Tried even if it is stated: even a measured value is seldom that of the day in question. */
  always?: boolean;
  read: (scenario: Scenario) => number | undefined;
  show: (value: number) => string;
  times: (factor: number) => Change;
}

/** People take a metric's delay to be none. */
const LIKELY_DELAY_SECONDS = 60;

const whole = (value: number): number => Math.max(1, Math.round(value));
const delayed = (delay: (seconds: number) => number): Change =>
  eachTarget(({ sources }, { cluster: { syncPeriodSeconds } }) => ({
    sources: sources.map(({ pipeline, ...source }) => {
      // A metric that is read directly keeps no past to be late with.
      const sampled = {
        periodSeconds: syncPeriodSeconds,
        sampleSeconds: syncPeriodSeconds,
        windowSeconds: syncPeriodSeconds,
      };
      const late = {
        ...pipeline,
        ...(pipeline.periodSeconds === 0 && sampled),
        delaySeconds: delay(pipeline.delaySeconds),
      };
      return { ...source, pipeline: source.kind === "measure" ? late : pipeline };
    }),
  }));
const delayOf = ({ targets }: Scenario): number =>
  maxOf(
    targets.flatMap(({ sources }) =>
      sources.flatMap(({ kind, pipeline }) => (kind === "measure" ? [pipeline.delaySeconds] : [])),
    ),
  );
const inTraffic =
  (change: (traffic: Scenario["stages"][number]) => void): Change =>
  (scenario) => {
    const { load, workTime, ...rest } = scenario.stages[0];
    const traffic = { load, workTime, ...structuredClone(rest) };
    change(traffic);
    return { ...scenario, stages: scenario.stages.with(0, traffic) };
  };

const DIALS: Dial[] = [
  {
    input: "work.time",
    always: true,
    read: ({ stages: [traffic] }) => traffic && meanSeconds(traffic.workTime),
    show: formatDuration,
    times: (factor) => inTraffic((traffic) => Object.assign(traffic, { workTime: stretch(traffic.workTime, factor) })),
  },
  {
    input: "pods.startup",
    always: true,
    read: ({ targets }) => maxOf(targets.map(({ pods }) => meanSeconds(pods.startup))),
    show: formatDuration,
    times: (factor) =>
      eachTarget(({ pods }) => ({
        pods: { ...pods, startup: stretch(pods.startup, factor), pendingSeconds: pods.pendingSeconds * factor },
      })),
  },
  {
    input: "metric delay",
    always: true,
    read: delayOf,
    show: formatDuration,
    times: (factor) => delayed((seconds) => seconds * factor),
  },
  {
    input: "work.concurrency",
    read: ({ targets }) => targets[0].worker.concurrency,
    show: (value) => formatNumber(whole(value)),
    times: (factor) =>
      eachTarget(({ worker }) => ({ worker: { ...worker, concurrency: whole(worker.concurrency * factor) } })),
  },
  {
    input: "work.cpu",
    read: ({ targets }) => targets[0].worker.perSlot.cpuMillicores,
    show: (value) => `${formatNumber(value)}m`,
    times: (factor) =>
      eachTarget(({ worker }) => ({
        worker: { ...worker, perSlot: { ...worker.perSlot, cpuMillicores: worker.perSlot.cpuMillicores * factor } },
      })),
  },
  {
    input: "work.ceiling",
    read: ({ stages: [traffic] }) => traffic?.ceilingPerSecond,
    show: (value) => `${formatNumber(value)}/s`,
    times: (factor) =>
      inTraffic((traffic) => Object.assign(traffic, { ceilingPerSecond: (traffic.ceilingPerSecond ?? 0) * factor })),
  },
  {
    input: "cluster.nodes.startup",
    always: true,
    read: ({ cluster }) => cluster.nodes?.startupSeconds,
    show: formatDuration,
    times:
      (factor) =>
      ({ cluster: { nodes, ...cluster }, ...scenario }) => ({
        ...scenario,
        cluster: { ...cluster, nodes: nodes && { ...nodes, startupSeconds: nodes.startupSeconds * factor } },
      }),
  },
  {
    input: "queue.visibilityTimeout",
    read: ({ stages: [traffic] }) => traffic?.queue?.visibilityTimeoutSeconds,
    show: formatDuration,
    times: (factor) =>
      inTraffic(
        ({ queue }) =>
          queue && Object.assign(queue, { visibilityTimeoutSeconds: (queue.visibilityTimeoutSeconds ?? 0) * factor }),
      ),
  },
  {
    input: "service.timeout",
    read: ({ stages: [traffic] }) => traffic?.service?.timeoutSeconds,
    show: formatDuration,
    times: (factor) =>
      inTraffic(
        ({ service }) => service && Object.assign(service, { timeoutSeconds: (service.timeoutSeconds ?? 0) * factor }),
      ),
  },
  {
    input: "service.queueLimit",
    read: ({ stages: [traffic] }) => traffic?.service?.queueLimit,
    show: (value) => formatNumber(whole(value)),
    times: (factor) =>
      inTraffic(({ service }) => service && Object.assign(service, { queueLimit: whole(service.queueLimit * factor) })),
  },
];

const isFor = (key: string, input: string): boolean =>
  key.endsWith(input) || (input === "metric delay" && key.endsWith(".via"));

export function guessesOf(scenario: Scenario): Guess[] {
  const guessed = scenario.inputs.filter(({ guess }) => guess);
  return DIALS.flatMap(({ input, always, read, show, times }): Guess[] => {
    const value = read(scenario) ?? 0;
    const isGuess = guessed.some(({ key }) => isFor(key, input));
    if (input === "metric delay" && value === 0)
      return [{ input, value: show(LIKELY_DELAY_SECONDS), factor: null, change: delayed(() => LIKELY_DELAY_SECONDS) }];
    if (!(value > 0 && (always || isGuess))) return [];
    return [1.5, 0.5]
      .map((factor) => ({ input, value: show(value * factor), factor, change: times(factor) }))
      .filter((guess) => guess.value !== show(value));
  });
}

/** The guessed inputs that no trial covers. */
export function untriedGuesses({ inputs }: Scenario, tried: { input: string }[]): string[] {
  return inputs
    .filter(({ key, guess }) => guess && !tried.some(({ input }) => isFor(key, input)))
    .map(({ key }) => key);
}
