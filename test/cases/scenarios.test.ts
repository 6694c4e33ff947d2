import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { assertExpectations, loadScenario, simulate } from "../../src/index.js";
import { observe } from "../models/support.js";
import { ROOT, refusal } from "../support/index.js";

const FOLDER = join(ROOT, "scenarios");
const FILES = readdirSync(FOLDER, { recursive: true }).filter(
  (file) => file.endsWith(".yaml") && /^manifests:/m.test(readFileSync(join(FOLDER, file), "utf8")),
);
const pathOf = (name) =>
  join(
    FOLDER,
    FILES.find((file) => basename(file) === `${name}.yaml`),
  );
const example = (name, set = {}) => observe(pathOf(name), set);

describe("the examples", () => {
  test("have names of their own, since a name is an output folder", () => {
    expect(new Set(FILES.map((file) => basename(file))).size).toBe(FILES.length);
  });

  test.each(FILES.filter((file) => !file.startsWith("planning")))("%s meets its expectations", (file) => {
    const scenario = loadScenario(join(FOLDER, file));
    assertExpectations(scenario, simulate(scenario));
  });

  test.each([
    ["orders", { "hpa.maxReplicas": 15 }, /wait\.p99/],
    ["orders", { "pods.gracePeriod": "5s" }, /work\.interrupted/],
    ["web-service", { "pods.preStop": "0s" }, /work\.failed/],
    ["killed-jobs-mended", { "pods.gracePeriod": "30s" }, /work\.interrupted/],
    ["even-partitions", { "hpa.minReplicas": 8, "hpa.maxReplicas": 8 }, /wait\.p99/],
    ["photos", { "cluster.nodes.max": 2 }, /endToEnd\.p99/],
  ])("%s fails with %j, as its description says", (name, set, failure) => {
    const scenario = loadScenario(pathOf(name), { set });
    expect(() => assertExpectations(scenario, simulate(scenario))).toThrow(failure);
  });
});

describe("the incidents", () => {
  test("SQS: each partial fix leaves a cause of lost work, and the whole fix leaves none", () => {
    const causes = (name) =>
      new Set(example(name).pods.flatMap(({ interrupted, cause }) => (interrupted ? [cause] : [])));
    expect(causes("sqs-lost-jobs")).toEqual(new Set(["scale-down", "node-scale-down"]));
    expect(causes("sqs-lost-jobs-in-flight")).toEqual(new Set(["scale-down", "node-scale-down"]));
    expect(causes("sqs-lost-jobs-budget")).toEqual(new Set(["scale-down"]));
    expect(causes("sqs-lost-jobs-mended")).toEqual(new Set());
    // What a long grace period still loses, it loses 600 s after a node is drained.
    const { pods, marksBy } = example("sqs-lost-jobs-long-grace");
    const drains = marksBy("nodes");
    for (const pod of pods.filter(({ killed }) => killed)) expect(drains).toContain(pod.goneAtSeconds - 600);
  });

  test("Datadog: three HPAs on one query all fail on an old agent, and one HPA or a later agent goes to 5", () => {
    const ends = (name) =>
      example(name).targets.map(({ decisions }) => [
        decisions.at(-1).desired,
        decisions.at(-1).conditions.ScalingActive,
      ]);
    expect(ends("datadog-zones")).toEqual(Array(3).fill([1, "FailedGetExternalMetric"]));
    expect(ends("datadog-zones-mended")).toEqual(Array(3).fill([5, "ValidMetricFound"]));
    expect(ends("datadog-zones-one-hpa")).toEqual([[5, "ValidMetricFound"]]);
  });

  test("StatefulSet: the HPA says 3 while 2 run, and its metric fails only while no ready pod has a sample", () => {
    const aligned = { "cluster.phases": "aligned" };
    const { at, decisions, deleted } = example("stuck-statefulset", aligned);
    expect([at("desired", 1200), at("ready", 1200), deleted.map(({ name }) => name)]).toEqual([[3], [2], ["broker-2"]]);
    const failed = decisions.filter(({ conditions }) => conditions.ScalingActive === "FailedGetResourceMetric");
    // Both crash at 25 minutes, and back off for 70 s. The CPU samples are old, so the HPA sees that one sync later.
    expect(failed.map(({ seconds }) => seconds)).toEqual([1515, 1530, 1545, 1560, 1575, 1590]);
    expect(example("stuck-statefulset-mended", aligned).at("ready", 1200)).toEqual([3]);
  });

  test("GitOps: applying the same HPA leaves the run as it was, even in the middle of a window", () => {
    const set = { 'metrics["datadogmetric@shop:mailer-backlog"].replay': [{ points: { 0: 5, "7m": 25, "13m": 5 } }] };
    const [applied, untouched] = [example("gitops-drift", set), example("gitops-drift", { ...set, events: [] })];
    expect([applied.marks.length, untouched.marks.length, applied.summary.replicas.max]).toEqual([11, 0, 9]);
    expect(applied.targets).toEqual(untouched.targets);
  });

  test("GitOps: with replicas in the Deployment, each reconcile deletes a pod", () => {
    const { deleted, marksBy } = example("gitops-replicas");
    expect(new Set(deleted.map((pod) => pod.deletedAtSeconds))).toEqual(new Set(marksBy("event")));
    expect(example("gitops-replicas-mended").deleted).toEqual([]);
  });

  test("API version: 1.21 refuses v2 and names v2beta2, which scales the same", () => {
    expect(refusal(pathOf("unserved-api"), { "cluster.version": "1.21" })).toMatchObject([
      { code: "api-version-not-served", hint: expect.stringContaining("autoscaling/v2beta2") },
    ]);
    expect(example("unserved-api-mended").column("desired")).toEqual(example("unserved-api").column("desired"));
  });
});
