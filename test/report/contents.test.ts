import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { loadScenario, simulate } from "../../src/index.js";
import { runPanels } from "../../src/output/chart/run-panels.js";
import { packTimeline, type TimelineData } from "../../src/output/report/data.js";
import { pack, unpack } from "../../src/output/report/pack.js";
import { storyOf } from "../../src/output/report/story.js";
import { type Basis, whatIf } from "../../src/output/report/what-if.js";
import { cli, folderWith, hpa } from "../support/index.js";
import { dataIn, reportOf, SPIKE, STEPS } from "./support.js";

const changed = (basis: Basis, set: Record<string, string>) =>
  whatIf(
    basis,
    basis.controls.map(({ key, value }) => set[key] ?? value),
  );

test("packed data comes back exactly", () => {
  const data = {
    seconds: [0, 15, 15, 9e9],
    more: { seconds: [0.1, 0.3] },
    values: [Number.NaN, Infinity, null],
    text: "é😀",
  };
  expect(unpack(pack(data))).toEqual(data);
});

test("a long run keeps to its budget, and keeps every sync around a linked moment", () => {
  const scenario = loadScenario({ ...SPIKE, duration: "5d" });
  const result = simulate(scenario);
  const run = { result, syncPeriodSeconds: 15, figures: {}, pinnedSeconds: [90_000] };
  const packed = packTimeline(runPanels(scenario, result), 150_000, run);
  expect(packed.length).toBeLessThanOrEqual(150_000);
  const data = unpack<TimelineData>(packed);
  expect([data.thinning !== undefined, data.run?.complete]).toEqual([true, false]);
  expect(data.run?.moments.map(({ seconds }) => seconds)).toEqual(expect.arrayContaining([89_985, 90_000, 90_015]));
});

test("the story tells a scale-up with its lag, and the time at the limit", () => {
  const scenario = loadScenario(STEPS, { set: { "hpa.maxReplicas": 6 } });
  const [ups, limit] = storyOf(scenario, simulate(scenario));
  // 4 at 10m, 6 one sync later, and 30 s to start.
  expect(ups.episodes).toMatchObject([
    { seconds: 600, text: expect.stringMatching(/^from 2 to 6 replicas; they were all ready after 45s, slowed/) },
  ]);
  expect(limit.episodes).toMatchObject([
    { seconds: 615, text: expect.stringMatching(/^at 6 for 14m.*asked for up to 8\.$/) },
  ]);
});

test("a what-if builds the scenario that the same settings build on the command line", () => {
  const basis = dataIn<Basis>(reportOf(SPIKE).source, "what-if-data");
  const set = {
    "hpa.target": "2.5",
    "hpa.behavior.scaleDown.stabilizationWindowSeconds": "60",
    "hpa.minReplicas": "12",
    "hpa.maxReplicas": "40",
    "pods.gracePeriod": "5m",
    loadScale: "1.5",
  };
  const { scenario, manifests, notes } = changed(basis, set);
  const { targets, stages } = loadScenario(SPIKE, {
    set: Object.fromEntries(Object.entries(set).map(([key, text]) => [key, parse(text)])),
  });
  expect(scenario).toMatchObject(JSON.parse(JSON.stringify({ targets, stages })));
  expect(parse(manifests[0]).spec).toMatchObject({
    minReplicas: 12,
    behavior: { scaleDown: { stabilizationWindowSeconds: 60 } },
  });
  expect(notes[0]).toMatch(/had no behavior/);
  // Untouched windows must not give the HPA a behavior, which would change its algorithm.
  expect(changed(basis, { "hpa.target": "5" }).scenario?.targets[0].policy.hpa.behavior).toBeUndefined();
  expect(() => changed(basis, { "hpa.minReplicas": "11" })).toThrow(/below minReplicas/);
  expect(() => changed(basis, { "pods.gracePeriod": "soon" })).toThrow(/Grace period cannot be soon/);
});

test("a report holds no Secret, and no password from a trigger", () => {
  const manifests = `apiVersion: v1
kind: Secret
metadata: { name: broker }
stringData: { password: hunter2-a }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: app
  annotations:
    team: ours
    kubectl.kubernetes.io/last-applied-configuration: '{"password":"hunter2-b"}'
spec:
  scaleTargetRef: { name: app } # ours
  triggers:
    - type: rabbitmq
      name: depth
      metadata: { host: "amqp://guest:hunter2-c@broker:5672/", password: hunter2-d, queueName: q, mode: QueueLength, value: "10" }
`;
  const { source } = reportOf({ ...STEPS, manifests: ["m.yaml"] }, ["run"], { "m.yaml": manifests });
  const basis = dataIn<Basis>(source, "what-if-data");
  expect(source + JSON.stringify([basis, dataIn(source, "timeline-data")])).not.toContain("hunter2");
  const [manifest] = changed(basis, { "hpa.target": "25" }).manifests;
  expect(parse(manifest).spec.triggers[0].metadata).toMatchObject({
    host: "amqp://guest:REDACTED@broker:5672/",
    value: "25",
  });
  expect(manifest).toContain("# ours");
});

test("several scenarios get an index, with the failures first", () => {
  const cwd = folderWith({
    "all/a.yaml": { ...STEPS, expect: ["replicas.max == 8"] },
    "all/b #2.yaml": { ...STEPS, manifests: [hpa({ maxReplicas: 3 })], expect: ["replicas.max == 8"] },
  });
  expect(cli(["test", "all", "--outputs", "report"], { cwd }).status).toBe(1);
  const index = readFileSync(join(cwd, "out/index.html"), "utf8");
  expect(index).toContain("1 of 2 scenarios failed");
  expect(index.match(/href="\.[^"]*"/g)).toEqual(['href="./b%20%232/report.html"', 'href="./a/report.html"']);
  expect(readFileSync(join(cwd, "out/a/report.html"), "utf8")).toContain('href="../index.html"');

  // Running one of them again must not leave the index saying that it passes.
  expect(cli(["test", "all/a.yaml", "--set", "hpa.maxReplicas=3", "--outputs", "report"], { cwd }).status).toBe(1);
  expect(readFileSync(join(cwd, "out/index.html"), "utf8")).toContain("2 of 2 scenarios failed");
});
