import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { ScenarioSource } from "../../src/input/scenario/source.js";
import { lintScenario } from "../../src/lint/lint.js";
import { RULES } from "../../src/lint/rules.js";
import { scaledJob } from "../models/support.js";
import { averageValue, deployment, external, hpa, ROOT, utilization } from "../support/index.js";
import { cron, externalMetric, lint, scaledObject, sqs, withMetadata } from "./support.js";

const cpuHpa = (percent = 60) => hpa({ metrics: [utilization("cpu", percent)] });
const app = (container) => deployment({ containers: [{ name: "app", ...container }] });
const withSidecar = (resources) =>
  deployment({ containers: [...deployment().spec.template.spec.containers, { name: "proxy", resources }] });
const sleeps = (seconds) => app({ lifecycle: { preStop: { exec: { command: ["sh", "-c", `sleep ${seconds}`] } } } });
const old = (apiVersion) => ({ ...hpa({ metrics: undefined }), apiVersion });
const cpuTrigger = { type: "cpu", metricType: "Utilization", metadata: { value: "60" } };
const prometheus = (metadata) => ({ type: "prometheus", metadata: { query: "sum(up)", threshold: "5", ...metadata } });
const budget = (spec) => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name: "app" },
  spec: { selector: { matchLabels: { app: "app" } }, ...spec },
});
const slowly = (scaleDown) => ({ advanced: { horizontalPodAutoscalerConfig: { behavior: { scaleDown } } } });
const withFormula = (formula, target, ...more) =>
  scaledObject({
    triggers: [{ ...sqs(), name: "a" }, ...more],
    fallback: { failureThreshold: 3, replicas: 10 },
    advanced: { scalingModifiers: { formula, target } },
  });
const datadog = (name, queue) => {
  const metric = averageValue(10, "aws.sqs.approximate_age");
  metric.external.metric.selector = { matchLabels: { queuename: queue } };
  return hpa({ metrics: [metric] }, name);
};
const labelled = (labels) => ({
  ...deployment({}, { template: { ...deployment().spec.template, metadata: { labels } } }, "other"),
});
const annotated = (annotations) =>
  deployment({}, { template: { ...deployment().spec.template, metadata: { annotations } } });
const memoryAt = (averageValue) =>
  hpa({
    metrics: [{ type: "Resource", resource: { name: "memory", target: { type: "AverageValue", averageValue } } }],
  });
const vertical = (spec) => ({
  kind: "VerticalPodAutoscaler",
  metadata: { name: "app" },
  spec: { targetRef: { kind: "Deployment", name: "app" }, ...spec },
});
const scenario = (manifests, rest) => ({ manifests, duration: "1m", load: 1, work: { time: "1s" }, ...rest });
const nodes = (max) => ({ cluster: { nodes: { cpu: 4, memory: "16Gi", max } } });
const long = { work: { time: "10m" } };

/** For each rule: input on which it fires, what it then says, and like input on which it does not. */
const CASES = {
  "invalid-manifest": [[hpa({ minReplicas: 11 })], /below minReplicas \(11\)/, [hpa({ minReplicas: 10 })]],
  "api-version-not-served": [
    [old("autoscaling/v2")],
    /1\.21 does not.*first served by 1\.23.*v2beta2/,
    [old("autoscaling/v2beta2")],
    21,
  ],
  "dropped-field": [[hpa({ metrics: undefined, targetCPUUtilizationPercentage: 50 })], /80% CPU/, [cpuHpa()]],
  "missing-request": [
    [cpuHpa(), withSidecar({})],
    /container proxy has no cpu request.*never scales/,
    [cpuHpa(), withSidecar({ limits: { cpu: 1 } })],
  ],
  "duplicate-autoscaler": [
    [hpa(), scaledObject()],
    /\(1 to 10\).*\(0 to 20\)/,
    [withMetadata(hpa(), { name: "keda-hpa-app" }), scaledObject()],
  ],
  "replicas-zero": [
    [hpa(), deployment({}, { replicas: 0 })],
    /ScalingDisabled/,
    [scaledObject(), deployment({}, { replicas: 0 })],
  ],
  "keda-zero-with-resource-triggers": [
    [scaledObject({ triggers: [cpuTrigger] })],
    /up from 0/,
    [scaledObject({ triggers: [cpuTrigger, sqs()] })],
  ],
  "keda-idle-not-below-min": [
    [scaledObject({ idleReplicaCount: 0 })],
    /\(0\) is not below/,
    [scaledObject({ idleReplicaCount: 0, minReplicaCount: 1 })],
  ],
  "keda-cron-empty": [
    [scaledObject({ triggers: [cron({ end: "0 9 * * *" })] })],
    /starts when it ends/,
    [scaledObject({ triggers: [cron()] })],
  ],
  "replicas-set": [
    [hpa(), deployment({}, { replicas: 3 })],
    /stops 7 pods/,
    [hpa(), withMetadata(deployment({}, { replicas: 3 }), { uid: "1" })],
  ],
  "alternative-autoscalers": [
    [
      ["a/hpa.yaml", hpa()],
      ["b/hpa.yaml", scaledObject()],
    ],
    /different folders/,
    [
      ["a/hpa.yaml", hpa()],
      ["a/app.yaml", deployment()],
      ["b/hpa.yaml", scaledObject()],
      ["b/app.yaml", deployment()],
    ],
  ],
  "target-not-found": [
    [hpa({}, "basket"), deployment({}, {}, "baskets")],
    /names Deployment basket,.*Deployment baskets is/,
    [hpa({}, "basket"), deployment({}, {}, "redis")],
  ],
  "target-not-scalable": [
    [hpa({ scaleTargetRef: { kind: "Deployment", name: "app" } })],
    /core API group.*apps\/v1/,
    [hpa({ scaleTargetRef: { apiVersion: "apps/v1beta2", kind: "deployment", name: "app" } }), deployment()],
  ],
  "misplaced-key": [
    [hpa(), app({ terminationGracePeriodSeconds: 600 })],
    /beside `containers`/,
    [hpa(), deployment({ terminationGracePeriodSeconds: 600 })],
  ],
  "repeated-key": [[`${stringify(hpa())}  maxReplicas: 3\n`], /spec.maxReplicas is written twice/, [hpa()]],
  "unknown-resource": [[hpa({ metrics: [utilization("CPU", 60)] })], /lower case/, [cpuHpa()]],
  "target-unit": [[memoryAt("500m")], /0.5 bytes.*maximum of 10/, [memoryAt("500Mi")]],
  "vertical-autoscaler-conflict": [
    [cpuHpa(), vertical({})],
    /cpu request.*60%/,
    [cpuHpa(), vertical({ resourcePolicy: { containerPolicies: [{ controlledResources: ["memory"] }] } })],
  ],
  "api-version-deprecated": [
    [old("autoscaling/v2beta1")],
    /since Kubernetes 1\.22.*from 1\.25/,
    [old("autoscaling/v2beta2")],
    22,
  ],
  "target-type-mismatch": [
    [hpa({ metrics: [external("x", { type: "Value", averageValue: 5 })] })],
    /kept at 5 per pod/,
    [hpa()],
  ],
  "value-target-on-backlog": [
    [hpa({ metrics: [external("queue_depth", { type: "Value", value: 6 })] })],
    /stays at 12 .* 1, 2, 4, 8, 10/,
    [hpa({ metrics: [external("queue_oldest_message_age", { type: "Value", value: 6 })] })],
  ],
  "visible-only-backlog": [
    [scaledObject({ triggers: [sqs({ scaleOnInFlight: "false" })] })],
    /toward 0/,
    [scaledObject()],
  ],
  // 71 / 80 is the first ratio below 0.9, and 40 / 80 x 2 pods is 1.
  "memory-target": [
    [hpa({ maxReplicas: 48, metrics: [utilization("memory", 80)] })],
    /71% to scale down from 48 pods, and to 40% to scale down from 2/,
    [cpuHpa()],
  ],
  "empty-reads-as-zero": [
    [scaledObject({ triggers: [prometheus()] })],
    /for 5m.*toward 0/,
    [scaledObject({ triggers: [prometheus({ ignoreNullValues: "false" })] })],
  ],
  "cloudwatch-sum-of-gauge": [
    [hpa(), externalMetric("ApproximateNumberOfMessagesVisible", "Sum", 300)],
    /5 times its real value.*10 acts like 2/,
    [hpa(), externalMetric("NumberOfMessagesSent", "Sum", 300)],
  ],
  "mean-divided-again": [
    [scaledObject({ triggers: [prometheus({ query: 'avg(cache_usage_ratio{app="a"})', threshold: "0.6" })] })],
    /already a mean.*never asks for more than 2 pods/,
    [scaledObject({ triggers: [prometheus({ query: 'sum(cache_usage_ratio{app="a"})', threshold: "0.6" })] })],
  ],
  "injected-sidecar-request": [
    [cpuHpa(), annotated({ "dapr.io/enabled": "true" })],
    /daprd, which has no cpu request.*dapr.io\/sidecar-cpu-request/s,
    [cpuHpa(), annotated({ "dapr.io/enabled": "true", "dapr.io/sidecar-cpu-request": "50m" })],
  ],
  "keda-cron-window": [
    [scaledObject({ triggers: [cron({ start: "0 22 * * 1-5", end: "0 6 * * 1-5" })] })],
    /Most windows last 8h, but the one that starts on Friday lasts 2d8h/,
    [scaledObject({ triggers: [cron({ start: "0 22 * * 1-5", end: "0 6 * * 2-6" })] })],
  ],
  "datadog-duplicate-query": [
    [datadog("a", "x"), datadog("b", "x")],
    /before 1\.9.*fails for all 2/,
    [datadog("a", "x"), datadog("b", "y")],
  ],
  "shared-total": [
    [scaledObject({}, "a"), scaledObject({ triggers: [sqs({ queueLength: "9" })] }, "b")],
    /a and b each scale as if they had to handle all/,
    [scaledObject({}, "a"), scaledObject({ triggers: [sqs({ queueURL: "other" })] }, "b")],
  ],
  "keda-cooldown-unused": [
    [scaledObject({ minReplicaCount: 1, cooldownPeriod: 900 })],
    /900 has no effect.*window of 5m/,
    [scaledObject({ cooldownPeriod: 900 })],
  ],
  "keda-zero-bypasses-scale-down": [
    [scaledObject(slowly({ stabilizationWindowSeconds: 900 }))],
    /After 5m.*keep 20 pods/,
    [scaledObject(slowly({ stabilizationWindowSeconds: 300 }))],
  ],
  "keda-low-fallback": [
    [scaledObject({ fallback: { failureThreshold: 3, replicas: 2 } })],
    /4 failed reads.*remove 18/,
    [scaledObject({ fallback: { failureThreshold: 3, replicas: 2, behavior: "currentReplicasIfHigher" } })],
  ],
  "keda-missing-connection": [
    [scaledObject({ triggers: [sqs({ awsRegion: undefined })] })],
    /has no awsRegion/,
    [scaledObject({ triggers: [{ ...sqs({ awsRegion: undefined }), authenticationRef: { name: "aws" } }] })],
  ],
  "keda-removed-key": [
    [scaledObject({ minReplicaCount: 1, triggers: [{ type: "cpu", metadata: { type: "Utilization", value: "70" } }] })],
    /removed in KEDA 2\.18.*metricType: Utilization/,
    [scaledObject({ minReplicaCount: 1, triggers: [cpuTrigger] })],
  ],
  "keda-ignored-key": [
    [scaledObject({ triggers: [sqs({ queueLenght: "2" })] })],
    /Did you mean "queueLength"/,
    [scaledObject({ triggers: [sqs({ queueLength: "2" })] })],
  ],
  "keda-idle-above-zero": [
    [scaledObject({ idleReplicaCount: 1, minReplicaCount: 3 })],
    /flap between 1 and 3/,
    [scaledObject({ idleReplicaCount: 0, minReplicaCount: 3 })],
  ],
  "keda-cannot-wake": [
    [scaledObject({ triggers: [{ type: "redis-streams", metadata: { consumerGroup: "g" } }] })],
    /never starts the workload/,
    [scaledObject({ triggers: [{ type: "redis-streams", metadata: { consumerGroup: "g", lagCount: "5" } }] })],
  ],
  "keda-fallback-ignored": [[withFormula("a", "10.0")], /target \(10\.0\)/, [withFormula("a", "10")]],
  "keda-formula-drops-trigger": [
    [withFormula("a", "10", { ...cpuTrigger, metadata: { value: "60", containerName: "app" } })],
    /leaves this cpu trigger out/,
    [withFormula("a", "10", cpuTrigger)],
  ],
  "keda-formula-divides-by-zero": [[withFormula("5 / a", "1")], /when a is 0/, [withFormula("a > 0 ? 5 / a : 0", "1")]],
  "keda-formula-negative": [
    [withFormula("a - 5", "1")],
    /gives -5 when a is 0.* maximum of \d+/,
    [withFormula("max(a - 5, 0)", "1")],
  ],
  "keda-job-strategy": [
    [scaledJob([sqs()], { scalingStrategy: { strategy: "accurate" } })],
    /find no work/,
    [scaledJob([sqs({ scaleOnInFlight: "false" })], { scalingStrategy: { strategy: "accurate" } })],
  ],
  "keda-job-min-above-max": [
    [scaledJob([sqs()], { minReplicaCount: 5, maxReplicaCount: 3 })],
    /keeps 3 Jobs/,
    [scaledJob([sqs()], { minReplicaCount: 3, maxReplicaCount: 3 })],
  ],
  "keda-job-edit-deletes-jobs": [
    [scaledJob([sqs()])],
    /deletes all its running Jobs/,
    [scaledJob([sqs()], { rollout: { strategy: "gradual" } })],
  ],
  "selector-overlap": [
    [cpuHpa(), deployment(), labelled({ app: "app", role: "x" })],
    /Deployment other/,
    [cpuHpa(), deployment(), labelled({ app: "other" })],
  ],
  "prestop-uses-up-grace": [[hpa(), sleeps(30)], /leaves app 2s/, [hpa(), sleeps(10)]],
  "cpu-limit-too-low": [
    [cpuHpa(95), app({ resources: { limits: { cpu: 1 } } })],
    /at or below 100%.*from 105%/,
    [cpuHpa(90), app({ resources: { limits: { cpu: 1 } } })],
  ],
  "budget-blocks-eviction": [
    [hpa({ minReplicas: 2 }), deployment(), budget({ minAvailable: "60%" })],
    /60%.*at 2 replicas/,
    [hpa({ minReplicas: 2 }), deployment(), budget({ minAvailable: "50%" })],
  ],
  "container-port-zero": [
    [hpa(), app({ ports: [{ containerPort: 0 }] })],
    /No pod can be created/,
    [hpa(), app({ ports: [{ containerPort: 80 }] })],
  ],
  "keda-default-max": [[scaledObject({ maxReplicaCount: undefined })], /100 pods/, [scaledObject()]],
  // 20 / 19 is 1.05, and 20 / 18 is 1.11.
  "keda-cron-within-tolerance": [
    [scaledObject({ triggers: [cron({ desiredReplicas: "20" })] })],
    /At 19 pods/,
    [scaledObject({ triggers: [cron({ desiredReplicas: "10" })] })],
  ],
  "grace-cut-by-node-autoscaler": [
    [hpa(), deployment({ terminationGracePeriodSeconds: 3600 })],
    /600 s, not 3600 s/,
    [hpa(), deployment({ terminationGracePeriodSeconds: 600 })],
  ],
  "job-outlasts-grace": [
    scenario([scaledObject()], long),
    /10m.*30s from SIGTERM/,
    scenario([scaledObject()], { ...long, pods: { gracePeriod: "11m" } }),
  ],
  "job-outlasts-cooldown": [
    scenario([scaledObject({ triggers: [sqs({ scaleOnInFlight: "false" })] })], long),
    /10m.*after 5m/,
    scenario([scaledObject()], long),
  ],
  "job-outlasts-visibility": [
    scenario([scaledObject()], long),
    /after 30s/,
    scenario([scaledObject()], { ...long, queue: { heartbeat: true } }),
  ],
  "max-above-partitions": [
    scenario([scaledObject()], { queue: { partitions: 12 } }),
    /last 8 pods/,
    scenario([scaledObject()], { queue: { partitions: 20 } }),
  ],
  "max-above-nodes": [
    scenario([scaledObject(), deployment()], nodes(4)),
    /4 nodes can fit only 16 pods/,
    scenario([scaledObject(), deployment()], nodes(5)),
  ],
};

function findings(input, minor, ignore = []) {
  if (Array.isArray(input)) return lint(input, minor, ignore).findings;
  return lintScenario(ScenarioSource.fromData({ ...input, lint: { ignore } }, "scenario").load());
}

describe.each(RULES)("$name", ({ name, severity }) => {
  const [bad, says, good, minor] = CASES[name];
  const own = (input, ignore) => findings(input, minor, ignore).filter(({ code }) => code === name);

  test("fires, with the manifest's numbers and a fix", () => {
    const [finding] = own(bad);
    expect(finding).toMatchObject({ severity, hint: expect.any(String), at: { file: expect.any(String) } });
    expect(`${finding.message} ${finding.hint}`).toMatch(says);
  });

  test("is quiet on a sound manifest, and when ignored", () => {
    expect(own(good)).toEqual([]);
    expect(own(bad, [name])).toEqual([]);
  });
});

test("docs/reference/lint.md has just these rules, each under its severity with its summary", () => {
  const sections = readFileSync(join(ROOT, "docs/reference/lint.md"), "utf8").split(/^### /m);
  const documented = Object.entries({ error: "Errors", warning: "Warnings", note: "Notes" }).flatMap(
    ([severity, title]) => {
      const section = sections.find((text) => text.startsWith(title)).split(/^## /m)[0];
      return [...section.matchAll(/^\| `([a-z-]+)` +\| (.*?) +\|/gm)].map(([, name, summary]) => ({
        name,
        severity,
        summary,
      }));
    },
  );
  expect(documented).toEqual(RULES.map(({ name, severity, summary }) => ({ name, severity, summary })));
});
