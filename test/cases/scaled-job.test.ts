import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { explainSyncs } from "../../src/commands/explain/sync.js";
import { loadScenario, simulate } from "../../src/index.js";
import { diffAutoscalers, readSide } from "../../src/input/manifest/diff.js";
import { Problems } from "../../src/messages/problems.js";
import { lint, objectsOf, sqs } from "../lint/support.js";
import { burst, scaledJob } from "../models/support.js";
import { cli, folderWith, refusal } from "../support/index.js";

const job = (spec = {}, more = {}) =>
  scaledJob([sqs({ queueLength: "1" })], { maxReplicaCount: 4, rollout: { strategy: "gradual" }, ...spec }, more);
const scenario = {
  duration: "10m",
  load: burst(10, 10),
  queue: { visibilityTimeout: "5m" },
  pods: { startup: 5 },
  work: { time: 100 },
};

test.each([
  [/metricType is set/, job({ triggers: [{ ...sqs(), metricType: "Value" }] })],
  [/Did you mean "accurate"/, job({ scalingStrategy: { strategy: "acurate" } })],
  [/cooldownPeriod/, job({ cooldownPeriod: 60 })],
  [/restartPolicy cannot be "Always"/, job({}, { pod: { restartPolicy: "Always" } })],
  [/jobTargetRef is required/, job({ jobTargetRef: undefined })],
  [/whole number/, job({ triggers: [sqs({ queueLength: "0.5" })] })],
  [/has no queueURL/, job({ triggers: [sqs({ queueURL: undefined })] })],
])("lint reports the error %s", (says, object) => {
  const [{ severity, message, hint }] = lint([object]).findings;
  expect([severity, `${message} ${hint}`]).toEqual(["error", expect.stringMatching(says)]);
});

test("diff sets spelled-out defaults aside, and names what differs", () => {
  const keys = (other) => {
    const [a, b] = [job(), other].map((side) =>
      readSide("side", objectsOf(side), { featureGates: {} }, new Problems()),
    );
    return diffAutoscalers(a, b).autoscalers[0].differences.map(({ key }) => key);
  };
  const spelled = { pollingInterval: 30, minReplicaCount: 0, scalingStrategy: { strategy: "default" } };
  expect(keys(job(spelled, { job: { backoffLimit: 6 } }))).toEqual([]);
  expect(keys(job({ rollout: undefined, scalingStrategy: { strategy: "eager" } }))).toEqual([
    "rollout.strategy",
    "scalingStrategy.strategy",
  ]);
});

test("explain gives the last poll's reasons", () => {
  const loaded = loadScenario({ ...scenario, manifests: [job()] });
  const [{ summary, conditions }] = explainSyncs(loaded, simulate(loaded), 60);
  expect(summary).toMatch(
    /found 4 unfinished and created 0: a value of 10 asks for 10 Jobs, which maxReplicaCount limits to 4/,
  );
  expect(conditions).toEqual([]);
});

test("--set cannot make a ScaledJob that KEDA refuses", () => {
  const codes = (set) => refusal({ ...scenario, manifests: [job()] }, set).map(({ code }) => code);
  expect([codes({ "hpa.target": 0.5 }), codes({ "hpa.scalingStrategy.strategy": "fast" })]).toEqual([
    ["invalid-manifest"],
    ["invalid-manifest"],
  ]);
});

test("tune writes a ScaledJob with only the tuned value changed", () => {
  // Ten messages of 100 s need ten Jobs if none may wait for a second round.
  const cwd = folderWith({
    "job.yaml": job(),
    "s.yaml": { ...scenario, manifests: ["job.yaml"], expect: ["wait.max <= 90s"] },
  });
  expect(cli(["tune", "s.yaml", "--vary", "hpa.maxReplicas=4,7,10", "--jobs", "1"], { cwd }).status).toBe(0);
  expect(parse(readFileSync(join(cwd, "out/s/tuned.yaml"), "utf8"))).toEqual(job({ maxReplicaCount: 10 }));
});
