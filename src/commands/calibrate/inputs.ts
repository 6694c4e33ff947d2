// The inputs that can be fitted: how far off a guess at each tends to be, and what recording shows it.

interface Input {
  /** The standard deviation of the logarithm of a guess, about the truth. */
  doubt: number;
  /** Differences much smaller than this do not matter. It also lets a value be 0. */
  small?: number;
  /** Where the search starts if the scenario leaves the input out. */
  usual?: number;
  /** Only a recording of this can show it. */
  needs?: "failures" | "memory" | "cpu";
  /** Values that are each tried before the search, which could not find its way from one to another. */
  tries?: number[];
  /** What to record in order to settle it. */
  shownBy: string;
}

const FAILURES = { needs: "failures", shownBy: "observed.failed, over a time when requests fail" } as const;
const MEMORY = { needs: "memory", shownBy: "observed.memory, at both low and high load" } as const;
const SEEN = "what the HPA saw, under observed.metrics, in steps of 15s or less while the metric changes";
const CPU = "the CPU that the HPA saw, under observed.metrics, at both low and high load";
const WARM_UP = "observed.latency, or the backlog, over a time when new pods take a large share of the work";

const TABLE = {
  "pods.startup": {
    doubt: 1,
    small: 2,
    shownBy: "observed.ready beside observed.replicas, over a time when pods are added",
  },
  "cluster.nodes.startup": { doubt: 0.6, shownBy: "observed.ready, over a time when pods wait for new nodes" },
  "via.delay": { doubt: 0.9, small: 15, tries: [0, 60, 180, 330, 600, 900], shownBy: SEEN },
  "via.period": { doubt: 0.6, small: 10, usual: 15, shownBy: SEEN },
  "work.time": { doubt: 0.7, shownBy: "observed.latency, or both observed.backlog and observed.visible" },
  "work.time.cv": {
    doubt: 0.45,
    small: 0.3,
    usual: 0.5,
    shownBy: "the p50 and p99 under observed.latency, over a time when little waits",
  },
  "work.concurrency": {
    doubt: 1,
    tries: [1, 2, 3, 4, 5, 8, 10, 16],
    shownBy: "both observed.backlog and observed.visible, or observed.latency, over a time when every pod is full",
  },
  "work.cpu": {
    doubt: 0.7,
    small: 0.002,
    usual: 0.25,
    needs: "cpu",
    shownBy: `${CPU}, together with observed.latency`,
  },
  "work.idleCpu": { doubt: 0.8, small: 0.005, needs: "cpu", shownBy: CPU },
  "work.maxCpu": {
    doubt: 0.6,
    needs: "cpu",
    shownBy: "observed.latency or observed.throttled, over a time when a pod uses all the CPU that it can",
  },
  "work.idleMemory": { doubt: 0.5, small: 2 ** 24, ...MEMORY },
  "work.memory": { doubt: 0.8, small: 2 ** 16, usual: 2 ** 23, ...MEMORY },
  "work.warmUp.factor": { doubt: 0.5, usual: 1.5, shownBy: WARM_UP },
  "work.warmUp.for": { doubt: 0.5, usual: 90, shownBy: WARM_UP },
  "work.ceiling": {
    doubt: 0.6,
    usual: 100,
    shownBy: "observed.backlog, over a time when more pods do not complete more work",
  },
  "queue.prefetch": {
    doubt: 1.2,
    small: 1,
    shownBy: "both observed.backlog and observed.visible, over a time when messages wait",
  },
  "queue.receiveLatency": { doubt: 1, small: 0.01, shownBy: "observed.latency, over a time when little waits" },
  "service.networkTime": {
    doubt: 1,
    small: 0.002,
    shownBy: "the p50 under observed.latency, over a time when little waits",
  },
  "service.queueLimit": { doubt: 1, small: 1, ...FAILURES },
  "service.timeout": { doubt: 0.7, usual: 30, ...FAILURES },
  "service.routingLag": { doubt: 0.8, small: 1, ...FAILURES },
} satisfies Record<string, Input>;

/** A row of the table of parameters, or `work.time.cv` for the spread of the work. */
export type InputName = keyof typeof TABLE;
export const INPUTS: Record<InputName, Input> = TABLE;

export function isInputName(name: string): name is InputName {
  return Object.hasOwn(INPUTS, name);
}
