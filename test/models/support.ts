import { averageValue, deployment, hpa, run } from "../support/index.js";

/** No window and no rate limit, so the count follows the metric at once. */
export const AT_ONCE = {
  scaleUp: { stabilizationWindowSeconds: 0, policies: [{ type: "Pods", value: 1000, periodSeconds: 1 }] },
  scaleDown: { stabilizationWindowSeconds: 0, policies: [{ type: "Percent", value: 100, periodSeconds: 1 }] },
};

/** A scenario with a fleet of one size. `manifests` adds to its HPA. */
export function fixed(pods, { manifests = [], metrics = [averageValue(1)], sources = {}, ...rest } = {}) {
  return {
    manifests: [hpa({ minReplicas: pods, maxReplicas: pods, metrics }), ...manifests],
    duration: "10m",
    metrics: metrics[0].external ? { depth: { replay: 1 }, ...sources } : sources,
    ...rest,
  };
}

/** A scenario whose replicas follow `counts`, a map from the time of a sync to a count. */
export function steered(counts, { manifests = [], kind = "Deployment", cluster = {}, ...rest } = {}) {
  const scaleTargetRef = { apiVersion: "apps/v1", kind, name: "app" };
  return {
    manifests: [hpa({ scaleTargetRef, maxReplicas: 200, metrics: [averageValue(1)], behavior: AT_ONCE }), ...manifests],
    cluster: { phases: "aligned", tolerance: 0, ...cluster },
    duration: "10m",
    initialReplicas: counts[0],
    metrics: { depth: { replay: [{ points: counts }] } },
    ...rest,
  };
}

export function scaledObject(triggers, spec = {}, annotations = {}) {
  return {
    apiVersion: "keda.sh/v1alpha1",
    kind: "ScaledObject",
    metadata: { name: "app", annotations },
    spec: { scaleTargetRef: { name: "app" }, triggers, ...spec },
  };
}

export function scaledJob(triggers, spec = {}, { job = {}, pod = {}, annotations = {} } = {}) {
  const template = { spec: { ...deployment().spec.template.spec, ...pod } };
  return {
    apiVersion: "keda.sh/v1alpha1",
    kind: "ScaledJob",
    metadata: { name: "app", annotations },
    spec: { jobTargetRef: { template, ...job }, triggers, ...spec },
  };
}

export const budget = (spec) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name: "app" },
  spec: { selector: { matchLabels: { app: "app" } }, ...spec },
});

export const burst = (count, at = 0) => [{ burst: { at, count } }];

/** Runs a scenario, and adds ways to read its first target by time. */
export function observe(scenario, set = {}) {
  const result = run(scenario, set);
  const seconds = result.column("seconds");
  return {
    ...result,
    work: result.summary.work,
    codes: result.summary.warnings.map(({ code }) => code),
    at: (name, ...times) => times.map((time) => result.timeline[name][seconds.indexOf(time)]),
    /** Each time at which the column takes a new value, with that value. */
    steps: (name) =>
      Object.fromEntries(
        result
          .column(name)
          .flatMap((value, row, all) => (row > 0 && Object.is(value, all[row - 1]) ? [] : [[seconds[row], value]])),
      ),
    deleted: result.pods.filter((pod) => pod.deletedAtSeconds !== undefined),
    marksBy: (by) => result.marks.filter((mark) => mark.by === by).map((mark) => mark.seconds),
  };
}

/** The same for a test that counts syncs, polls or scrapes. */
export const observeAligned = (scenario, set = {}) => observe(scenario, { "cluster.phases": "aligned", ...set });
