// Mistakes that people have reported, and findings that were false.
import { expect, test } from "vitest";
import { deployment, external, hpa, utilization } from "../support/index.js";
import { lint, scaledObject, sqs, withMetadata } from "./support.js";

const cpu = hpa({ metrics: [utilization("cpu", 60)] });
const app = (container, podSpec = {}) => deployment({ containers: [{ name: "app", ...container }], ...podSpec });
const said = (documents, minor) =>
  lint(documents, minor).findings.map(({ code, message, hint }) => `${code}: ${message} ${hint}`);
const annotated = (annotations, workload = deployment()) => {
  workload.spec.template.metadata.annotations = annotations;
  return workload;
};
const job = (containers) => ({
  kind: "Job",
  metadata: { name: "migrate" },
  spec: { template: { metadata: { labels: { app: "app" } }, spec: { containers } } },
});
const sleeps = (seconds) => app({ lifecycle: { preStop: { sleep: { seconds } } } });
const pair = (trigger) => ["a", "b"].map((name) => scaledObject({ triggers: [trigger] }, name));

test.each([
  [
    "a Job's pods with no request",
    [cpu, deployment(), job([{ name: "m" }])],
    /^selector-overlap.*Job migrate have no cpu request.*"missing request for cpu"/,
  ],
  [
    "a target of another kind",
    [hpa(), { ...deployment(), kind: "StatefulSet" }],
    /^target-not-found.*kind: StatefulSet/,
  ],
  ["a target with a suffix", [hpa(), deployment({}, {}, "app-server")], /^target-not-found.*name: app-server/],
  ["a target with two letters swapped", [hpa({}, "baskte"), deployment({}, {}, "basket")], /^target-not-found/],
  [
    "a target in another namespace",
    [withMetadata(hpa(), { namespace: "a" }), withMetadata(deployment(), { namespace: "b" })],
    /^target-not-found.*namespace b/,
  ],
  [
    "a DaemonSet",
    [hpa({ scaleTargetRef: { apiVersion: "apps/v1", kind: "DaemonSet", name: "a" } })],
    /^target-not-scalable/,
  ],
  [
    "a Rollout with KEDA's default group",
    [
      scaledObject({ scaleTargetRef: { kind: "Rollout", name: "app" } }),
      { ...deployment(), apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" },
    ],
    /^target-not-scalable.*argoproj/,
  ],
  [
    "a misspelt kind",
    [{ ...hpa(), kind: "HorizontalPodAutoScaler" }],
    /^invalid-manifest.*Write HorizontalPodAutoscaler/,
  ],
  [
    "request for requests",
    [cpu, app({ resources: { request: { cpu: 1 } } })],
    /^missing-request.*Did you mean "requests"/,
  ],
  [
    "requests beside resources",
    [cpu, app({ requests: { cpu: 1 } })],
    /^missing-request.*under a container's `resources`/,
  ],
  ["preStop with no lifecycle", [hpa(), app({ preStop: {} })], /^misplaced-key.*`lifecycle`/],
  [
    "safe-to-evict on the Deployment",
    [hpa(), withMetadata(deployment(), { annotations: { "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" } })],
    /^misplaced-key.*spec.template.metadata/,
  ],
  [
    "a pause on the Deployment",
    [scaledObject(), withMetadata(deployment(), { annotations: { "autoscaling.keda.sh/paused": "true" } })],
    /^misplaced-key.*ScaledObject/,
  ],
  [
    "a percentage on an External metric",
    [hpa({ metrics: [external("x", { type: "AverageValue", averageValue: 5, averageUtilization: 50 })] })],
    /^misplaced-key.*averageUtilization/,
  ],
  ["behavior beside spec, in v2", [{ ...hpa(), behavior: {} }], /^dropped-field.*belongs under spec\.$/],
  [
    "a window with no direction",
    [hpa({ behavior: { stabilizationWindowSeconds: 0 } })],
    /under spec.behavior.scaleUp or spec.behavior.scaleDown/,
  ],
  [
    "behavior where an HPA has it, in a ScaledObject",
    [scaledObject({ behavior: {} })],
    /under spec.advanced.horizontalPodAutoscalerConfig/,
  ],
  ["an HPA's word in a ScaledObject", [scaledObject({ minReplicas: 2 })], /called minReplicaCount/],
  ["a sleep action longer than the grace period", [hpa(), sleeps(60)], /^invalid-manifest.*grace period of 30 s/],
  [
    "Istio's memory annotation alone",
    [cpu, annotated({ "sidecar.istio.io/proxyMemory": "64Mi" })],
    /^missing-request.*istio-proxy.*proxyCPU/,
  ],
  [
    "a pod-level limit below the target",
    [hpa({ metrics: [utilization("cpu", 95)] }), app({}, { resources: { limits: { cpu: 1 } } })],
    /^cpu-limit-too-low/,
  ],
])("lint finds %s", (_, documents, pattern) => {
  expect(said(documents)).toContainEqual(expect.stringMatching(pattern));
});

test.each([
  [
    "followers of one workload's pod count",
    pair({ type: "kubernetes-workload", metadata: { podSelector: "app=gateway", value: "1" } }),
  ],
  ["queues that each workload names in its environment", pair(sqs({ queueURL: undefined, queueURLFromEnv: "QUEUE" }))],
  [
    "two HPAs on one latency",
    ["a", "b"].map((name) => hpa({ metrics: [external("latency", { type: "Value", value: 1 })] }, name)),
  ],
  ["a pod-level limit with no request", [cpu, app({}, { resources: { limits: { cpu: 1 } } })]],
  [
    "a pod-level limit, and a sidecar with no request",
    [
      cpu,
      deployment({
        containers: [...deployment().spec.template.spec.containers, { name: "b" }],
        resources: { limits: { cpu: 4 } },
      }),
    ],
  ],
  ["another version of a workload", [hpa({}, "shop-v1"), deployment({}, {}, "shop-v2")]],
  [
    "a near name that has its own autoscaler",
    [hpa({}, "basket"), cpu, hpa({ metrics: cpu.spec.metrics }, "baskets"), deployment({}, {}, "baskets")],
  ],
  [
    "Istio's annotations on pods that opt out",
    [cpu, annotated({ "sidecar.istio.io/proxyMemory": "64Mi", "sidecar.istio.io/inject": "false" })],
  ],
  [
    "a long grace period under Karpenter",
    [hpa(), deployment({ terminationGracePeriodSeconds: 3600 }), { apiVersion: "karpenter.sh/v1", kind: "NodePool" }],
  ],
])("lint is quiet on %s", (_, documents) => {
  expect(said(documents)).toEqual([]);
});

test("before pod-level resources exist, they are a misplaced key", () => {
  expect(said([cpu, app({}, { resources: { requests: { cpu: 1 } } })], 30)[0]).toMatch(/in a container/);
});

test("no hint suggests what the manifest already has", () => {
  const both = hpa({ metrics: [utilization("cpu", 60), utilization("memory", 80)] });
  expect(said([both])).toEqual([expect.stringMatching(/^memory-target(?!.*Scale on CPU)/)]);
});
