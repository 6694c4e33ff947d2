// What may have made an expectation fail, each with the scenario that lacks it. The particular come before the general.

import { compact, mapValues, pick, without } from "es-toolkit";
import { formatMetric } from "../../checks/decision-words.js";
import { setbacksOf } from "../../checks/setbacks.js";
import { metricsOf } from "../../engine/policy.js";
import type { TargetResult } from "../../engine/result.js";
import type { Scenario, Stage } from "../../engine/scenario.js";
import { LIMITS } from "../../input/limits.js";
import { formatDuration, formatNumber, formatTime, listed, memoryText } from "../../messages/format.js";
import type { MetricSpec, ScalingRules } from "../../models/hpa/spec.js";
import type { MetricSource } from "../../models/metrics/feed.js";
import type { PipelineSettings } from "../../models/metrics/pipeline.js";
import type { Setback } from "../../models/pods/pod.js";
import { meanStartupSeconds } from "../../models/pods/settings.js";
import { reachesCpuLimit } from "../../models/work/settings.js";
import { quantileOf } from "../../sim/distribution.js";
import { maxOf, minOf } from "../../sim/statistics.js";
import { lifted } from "../lift.js";
import type { Scene } from "./scene.js";

export interface Suspect {
  /** To follow "It fails because of". */
  what: string;
  /** To follow "With". It may depend on what the run without the suspect did. */
  fix: string | ((run: TargetResult) => string);
  without: Scenario;
}

/** It gives nothing if the run does not have that suspect. */
type Finder = (scene: Scene) => Suspect | Suspect[] | Falsy;
type Falsy = undefined | false | 0 | "";

const LONG_WINDOW_SECONDS = 1800;
const AT_ONCE: Partial<ScalingRules> = {
  selectPolicy: "Max",
  policies: [{ type: "Pods", value: LIMITS.livePods, periodSeconds: 1 }],
};

const hasSetback = ({ run }: Scene, kind: Setback["kind"]): boolean =>
  setbacksOf(run).some((each) => each.kind === kind);
const downWindowOf = ({ target, scenario }: Scene): number =>
  target.policy.hpa?.behavior?.scaleDown.stabilizationWindowSeconds ?? scenario.cluster.downscaleStabilizationSeconds;
/** Long enough for all but one job in ten thousand, with a fifth to spare. */
const longestJobOf = ({ workTime }: Stage): number => 10 * Math.ceil((1.2 * quantileOf(workTime)(0.9999)) / 10);

const prefetch: Finder = (scene) =>
  scene.stage?.queue?.prefetch && {
    what: `the prefetch: a pod holds up to ${formatNumber(scene.stage.queue.prefetch)} messages that it has not started, so they no longer count as waiting, and no other pod can take them`,
    fix: "queue.prefetch: 0",
    without: scene.withStage({}, { prefetch: 0 }),
  };

const sidecarRequest: Finder = (scene) => {
  const { policy, worker, workload } = scene.target;
  const isDiluted = ({ type, targetType }: MetricSpec): boolean => type === "Resource" && targetType === "Utilization";
  const resource = metricsOf(policy).find(isDiluted)?.resource;
  const others = workload.template.containers.filter(
    ({ name, requestsMilli }) => name !== worker.container && requestsMilli[resource ?? ""],
  );
  const ofWorker = (metric: MetricSpec): MetricSpec =>
    isDiluted(metric) ? { ...metric, type: "ContainerResource", container: worker.container } : metric;
  return (
    others.length > 0 && {
      what: `the sidecar ${listed(others.map(({ name }) => name))}: its ${resource} request counts toward the pod's utilization, which then does not show how busy ${worker.container} is`,
      fix: `a ContainerResource metric on ${worker.container}`,
      without: scene.withHpa(({ metrics }) => ({ metrics: metrics.map(ofWorker) })),
    }
  );
};

const startupSpike: Finder = (scene) => {
  const { worker, pods } = scene.target;
  if (!(worker.startupSpike.cpuMillicores * worker.startupSpike.forSeconds > 0)) return undefined;
  const ends = pods.pendingSeconds + worker.startupSpike.forSeconds;
  const [early, seconds] = [ends - meanStartupSeconds(pods), ends + 10];
  const what = `the start-up spike of CPU, which the HPA takes for load${early > 0 ? `: pods are ready ${formatDuration(early)} before it ends` : ""}`;
  return compact([
    early > 0 && {
      what,
      fix: `a readiness probe that waits for it (pods.startup: ${seconds}s)`,
      without: scene.withPods({ startup: { kind: "constant", seconds } }),
    },
    {
      what,
      fix: "no work.startupSpike",
      without: scene.withWorker({ startupSpike: { cpuMillicores: 0, forSeconds: 0 } }),
    },
  ]);
};

const connections: Finder = (scene) => {
  const own = scene.stage?.service?.connections;
  return (
    own &&
    (own.maxAgeSeconds ?? Infinity) > 30 && {
      what: "connections that stay with their pods, so that new pods get little load",
      fix: "service.connections.maxAge: 30s",
      without: scene.withStage({}, {}, { connections: { ...own, maxAgeSeconds: 30 } }),
    }
  );
};

const probes: Finder = (scene) =>
  (hasSetback(scene, "livenessProbe") || hasSetback(scene, "readinessProbe")) && {
    what: "probes that wait behind requests, and so fail under load",
    fix: "probes that do not wait (pods.probesWait: false)",
    without: scene.withPods({ probes: {} }),
  };

const memoryLimit: Finder = (scene) => {
  const { idle, perSlot, concurrency } = scene.target.worker;
  return (
    hasSetback(scene, "oomKilled") && {
      what: "the memory limit",
      fix: `a limit of ${memoryText(idle.memoryBytes + concurrency * perSlot.memoryBytes)} or more, which holds all its slots`,
      without: scene.withWorker({ memoryLimitBytes: undefined }),
    }
  );
};

const stableSet: Finder = (scene) => {
  const { workload } = scene.target;
  const { canary } = workload;
  return (
    canary?.routing &&
    !canary.routing.dynamicStableScale &&
    scene.peak("canary") > 0 && {
      what: "the stable set, which keeps its size beside the canary",
      fix: "dynamicStableScale: true",
      without: scene.withTarget({
        workload: { ...workload, canary: { ...canary, routing: { ...canary.routing, dynamicStableScale: true } } },
      }),
    }
  );
};

const memoryMetric: Finder = (scene) => {
  const metrics = metricsOf(scene.target.policy);
  const isOther = ({ resource }: MetricSpec): boolean => resource !== "memory";
  return (
    metrics.some(isOther) &&
    !metrics.every(isOther) && {
      what: "the memory metric, which does not fall when pods are added",
      fix: "that metric removed",
      without: scene.withHpa((hpa) => ({ metrics: hpa.metrics.filter(isOther) })),
    }
  );
};

const stopping: Finder = (scene) => {
  const { stage, target } = scene;
  if (!stage || scene.peak("terminating") + scene.peak("interrupted") + scene.peak("failed") === 0) return undefined;
  const { gracePeriodSeconds, preStopSeconds, onSigterm } = target.pods;
  const [grace, lag] = [
    Math.ceil(preStopSeconds) + longestJobOf(stage),
    Math.ceil(stage.service?.routingLagSeconds ?? 0),
  ];
  const hasStopped = scene.run.pods.some(({ deletedAtSeconds }) => deletedAtSeconds !== undefined);
  return compact([
    hasStopped &&
      onSigterm !== "drain" && {
        what: "pods that do not finish their work when they get SIGTERM",
        fix: `pods.onSigterm: drain${grace > gracePeriodSeconds ? ` and terminationGracePeriodSeconds: ${grace}` : ""}`,
        without: scene.withPods({ onSigterm: "drain", gracePeriodSeconds: Math.max(grace, gracePeriodSeconds) }),
      },
    scene.peak("killed") > 0 &&
      grace > gracePeriodSeconds && {
        what: "the grace period, which is shorter than a job",
        fix: `terminationGracePeriodSeconds: ${grace}`,
        without: scene.withPods({ gracePeriodSeconds: grace }),
      },
    hasStopped &&
      lag > preStopSeconds && {
        what: "pods that stop before the load balancer has let go of them",
        fix: `a preStop sleep of ${lag}s`,
        without: scene.withPods({ preStopSeconds: lag, gracePeriodSeconds: gracePeriodSeconds + lag }),
      },
  ]);
};

const visibilityTimeout: Finder = (scene) => {
  const { stage } = scene;
  if (!stage || (stage.queue?.visibilityTimeoutSeconds ?? Infinity) >= longestJobOf(stage)) return undefined;
  return {
    what: "the visibility timeout, which is shorter than a job, so that messages are worked on twice",
    fix: `queue.visibilityTimeout: ${longestJobOf(stage)}s`,
    without: scene.withStage({}, { visibilityTimeoutSeconds: longestJobOf(stage) }),
  };
};

const retries: Finder = (scene) =>
  scene.peak("retryRate") > 0 && {
    what: "the clients' retries, which add to the load",
    fix: "no service.retries",
    without: scene.withStage({}, {}, { retries: undefined }),
  };

const jobStrategy: Finder = (scene) =>
  scene.target.policy.job?.strategy.name === "default" && {
    what: "the default scaling strategy, which subtracts the running Jobs from the messages that wait",
    fix: "scalingStrategy.strategy: accurate",
    without: scene.withPolicy((policy) =>
      policy.job ? { job: { ...policy.job, strategy: { ...policy.job.strategy, name: "accurate" } } } : policy,
    ),
  };

const maximum: Finder = (scene) => {
  const { policy } = scene.target;
  const { desired, maxReplicas } = scene.run.timeline;
  const most = lifted(scene.peak("maxReplicas"));
  return (
    !policy.fixed &&
    desired.some((count, row) => count >= maxReplicas[row]) && {
      what: "the maximum",
      fix: ({ timeline }) =>
        `${policy.hpa && !policy.keda ? "maxReplicas" : "maxReplicaCount"}: ${maxOf(timeline.desired)}`,
      without: scene.withPolicy((own) =>
        own.job
          ? { job: { ...own.job, maxReplicaCount: most, room: own.job.room + most - own.job.maxReplicaCount } }
          : { ...own, hpa: { ...own.hpa, maxReplicas: most } },
      ),
    }
  );
};

const sharedLimits: Finder = (scene) => {
  const { stage, scenario } = scene;
  const { nodes } = scenario.cluster;
  const partitions = stage?.queue?.kafka ? undefined : stage?.queue?.partitions;
  const hasWaited = nodes && scene.peak("pending") > 0;
  return compact([
    stage?.ceilingPerSecond && {
      what: "the shared ceiling",
      fix: "no work.ceiling",
      without: scene.withStage({ ceilingPerSecond: undefined }),
    },
    partitions &&
      scene.peak("ready") > partitions && {
        what: "the number of partitions, past which pods get no work",
        fix: `queue.partitions: ${scene.peak("ready")}`,
        without: scene.withStage({}, { partitions: scene.peak("ready") }),
      },
    hasWaited &&
      scene.peak("nodes") >= nodes.max && {
        what: "the node limit",
        fix: ({ timeline }: TargetResult) => `cluster.nodes.max: ${maxOf(timeline.nodes)}`,
        without: scene.withNodes({ max: lifted(nodes.max) }),
      },
    hasWaited &&
      nodes.startupSeconds > 0 && {
        what: `the wait of ${formatDuration(nodes.startupSeconds)} for new nodes`,
        fix: "nodes that are ready at once",
        without: scene.withNodes({ startupSeconds: 0 }),
      },
  ]);
};

const scriptedEvents: Finder = ({ scenario, target }) =>
  scenario.events
    .filter((event) => (event.target ?? target.name) === target.name && event.action.kind !== "resetPolicy")
    .slice(0, 3)
    .map((event) => ({
      what: `the event at ${formatTime(scenario, event.atSeconds)} (${event.label})`,
      fix: "no such event",
      without: { ...scenario, events: without(scenario.events, event) },
    }));

const scaleUpRules: Finder = (scene) => {
  const { decisions } = scene.run;
  const isHeld = decisions.some(({ heldBy, proposed = 0, stabilized = 0 }) => heldBy && stabilized < proposed);
  const isLimited = decisions.some(
    ({ limitedBy, desired, stabilized = desired }) => stabilized > desired && limitedBy && limitedBy !== "maxReplicas",
  );
  return compact([
    isHeld && {
      what: "the scale-up window",
      fix: "behavior.scaleUp.stabilizationWindowSeconds: 0",
      without: scene.withRules("scaleUp", { stabilizationWindowSeconds: 0 }),
    },
    isLimited && {
      what: "the limit on how fast it scales up",
      fix: "no limit in behavior.scaleUp.policies",
      without: scene.withRules("scaleUp", AT_ONCE),
    },
  ]);
};

const staleMetric: Finder = (scene) => {
  const { sources, policy } = scene.target;
  const period = scene.scenario.cluster.syncPeriodSeconds;
  const ageOf = ({ delaySeconds, refreshSeconds, periodSeconds, windowSeconds, query }: PipelineSettings): number =>
    delaySeconds + (query?.endOffsetSeconds ?? 0) + (refreshSeconds + periodSeconds + windowSeconds) / 2;
  // A sum's window is part of its unit.
  const stale = sources.filter(({ pipeline }) => ageOf(pipeline) > 2 * period && pipeline.statistic !== "sum");
  const fresh = (source: MetricSource): MetricSource => {
    const spans = mapValues(pick(source.pipeline, ["periodSeconds", "sampleSeconds", "windowSeconds"]), (seconds) =>
      Math.min(seconds, period),
    );
    return {
      ...source,
      pipeline: {
        ...source.pipeline,
        ...spans,
        delaySeconds: 0,
        refreshSeconds: 0,
        query: undefined,
        phaseSeconds: undefined,
      },
    };
  };
  const poll = (policy.keda ?? policy.job)?.pollingIntervalSeconds ?? 0;
  const prompt = { pollingIntervalSeconds: 5 };
  return compact([
    stale.length > 0 && {
      what: `the age of the metric ${listed(stale.map(({ name }) => name))}, which is about ${formatDuration(Math.round(maxOf(stale.map(({ pipeline }) => ageOf(pipeline)))))}`,
      fix: "a fresh metric (no delay, and a short period, under `via`)",
      without: scene.withTarget({
        sources: sources.map((source) => (stale.includes(source) ? fresh(source) : source)),
      }),
    },
    poll > period && {
      what: `KEDA's polling interval of ${formatDuration(poll)}`,
      fix: "pollingInterval: 5",
      without: scene.withPolicy((own) =>
        own.job ? { job: { ...own.job, ...prompt } } : { ...own, keda: own.keda && { ...own.keda, ...prompt } },
      ),
    },
  ]);
};

const fromZero: Finder = (scene) =>
  scene.target.policy.keda &&
  minOf(scene.run.timeline.desired) === 0 && {
    what: "the start from zero pods",
    fix: "minReplicaCount: 1",
    without: scene.withPolicy((own) =>
      own.keda
        ? {
            ...own,
            keda: { ...own.keda, minReplicaCount: Math.max(1, own.keda.minReplicaCount), idleReplicaCount: undefined },
          }
        : own,
    ),
  };

const slowStart: Finder = (scene) =>
  meanStartupSeconds(scene.target.pods) > 0 &&
  scene.peak("starting") + scene.peak("pending") > 0 && {
    what: `the ${formatDuration(meanStartupSeconds(scene.target.pods))} that a pod takes to start`,
    fix: "pods.startup: 0s",
    without: scene.withPods({ startup: { kind: "constant", seconds: 0 }, pendingSeconds: 0, probeDelaySeconds: 0 }),
  };

const cpuLimit: Finder = (scene) =>
  scene.stage &&
  reachesCpuLimit(scene.target.worker) && {
    what: "the CPU limit",
    fix: "no CPU limit",
    without: scene.withWorker({ cpuLimitMillicores: undefined, podCpuLimitMillicores: undefined }),
  };

const earlyScaleDown: Finder = (scene) =>
  scene.target.policy.hpa &&
  downWindowOf(scene) < LONG_WINDOW_SECONDS &&
  scene.run.decisions.some(({ desired, current }) => desired < current) && {
    what: `the scale-down window of ${formatDuration(downWindowOf(scene))}, which lets pods go that are soon needed again`,
    fix: `behavior.scaleDown.stabilizationWindowSeconds: ${LONG_WINDOW_SECONDS}`,
    without: scene.withRules("scaleDown", { stabilizationWindowSeconds: LONG_WINDOW_SECONDS }),
  };

const lateScaleDown: Finder = (scene) =>
  scene.run.decisions.some(({ heldBy, proposed = 0, stabilized = 0 }) => heldBy && stabilized > proposed) && {
    what: `the scale-down window of ${formatDuration(downWindowOf(scene))}, which keeps pods after they are needed`,
    fix: "behavior.scaleDown.stabilizationWindowSeconds: 0",
    without: scene.withRules("scaleDown", { stabilizationWindowSeconds: 0 }),
  };

/** A target of CPU cannot usefully pass this. */
const HIGHEST_PERCENT = 90;

const targetTimes =
  (factor: number): Finder =>
  (scene) => {
    const moved = (metric: MetricSpec): MetricSpec => {
      const most =
        metric.targetType === "Utilization" ? Math.max(metric.targetMilli, 1000 * HIGHEST_PERCENT) : Infinity;
      return { ...metric, targetMilli: Math.min(most, Math.ceil(metric.targetMilli * factor)) };
    };
    const [metric, other] = scene.target.policy.hpa?.metrics ?? [];
    return (
      metric &&
      !other && {
        what: `the target of ${formatMetric(metric, metric.targetMilli / 1000)}, which asks for too ${factor < 1 ? "few" : "many"} pods at this load`,
        fix: `a target of ${formatMetric(metric, moved(metric).targetMilli / 1000)}`,
        without: scene.withHpa(({ metrics }) => ({ metrics: metrics.map(moved) })),
      }
    );
  };

const FINDERS = {
  shortage: [
    prefetch,
    sidecarRequest,
    connections,
    probes,
    memoryLimit,
    stopping,
    visibilityTimeout,
    jobStrategy,
    maximum,
    sharedLimits,
    retries,
    scriptedEvents,
    scaleUpRules,
    staleMetric,
    fromZero,
    slowStart,
    earlyScaleDown,
    cpuLimit,
    targetTimes(0.5),
  ],
  surplus: [
    startupSpike,
    stableSet,
    memoryMetric,
    sidecarRequest,
    visibilityTimeout,
    retries,
    scriptedEvents,
    staleMetric,
    lateScaleDown,
    earlyScaleDown,
    slowStart,
    targetTimes(2),
  ],
};

/** A particular suspect in any target comes before a general one. */
export function suspectsIn(scenes: Scene[], harm: keyof typeof FINDERS): [Suspect, Scene][] {
  return FINDERS[harm].flatMap((find) =>
    scenes.flatMap((scene) => [find(scene) || []].flat().map((suspect): [Suspect, Scene] => [suspect, scene])),
  );
}
