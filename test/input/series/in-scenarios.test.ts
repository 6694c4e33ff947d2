import { join } from "node:path";
import { expect, test } from "vitest";
import { loadScenario, simulate } from "../../../src/index.js";
import { folderWith, hpa, utilization } from "../../support/index.js";
import { minutes } from "./support.js";

const manifests = [hpa({ minReplicas: 2, maxReplicas: 8, metrics: [utilization("cpu", 60)] })];
const runWith = (text, scenario) =>
  simulate(loadScenario(join(folderWith({ data: text, "s.yaml": { manifests, ...scenario } }), "s.yaml")));
const codesOf = ({ summary }) => summary.warnings.map(({ code }) => code);
const served = (time) => ({
  duration: "2m",
  pods: { requests: { cpu: "250m" } },
  load: "2/s",
  service: {},
  work: { time, concurrency: 4, cpu: "50m" },
});

test("JMeter's elapsed is in milliseconds, so the requests complete", () => {
  const log = "timeStamp,elapsed,label,responseCode\n1772442000000,180,home,200\n1772442000467,233,home,200";
  const { summary } = runWith(log, served({ file: "data", series: "elapsed" }));
  expect(summary.work.completed / summary.work.arrived).toBeGreaterThan(0.98);
});

test("a file of work times gets a warning unless its unit is given, once", () => {
  const warns = (header, keys) =>
    codesOf(runWith(`${header}\n180\n233`, served({ file: "data", ...keys }))).filter((code) => code.includes("unit"));
  expect(warns("latency", {})).toEqual(["assumed-duration-unit"]);
  expect(warns("latency", { unit: "ms" })).toEqual([]);
  expect(warns("latency", { scale: "1ms" })).toEqual([]);
  expect(warns("latency_ms", { scale: "1ms" })).toEqual(["unit-mismatch"]);
});

test("a watch log's REPLICAS are the pods that its CPU was measured on", () => {
  const watch = [
    ["20%", 2, "60s"],
    ["150%", 2, "90s"],
    ["150%", 4, "105s"],
    ["80%", 5, "2m30s"],
    ["55%", 7, "3m30s"],
  ]
    .map(([cpu, replicas, age]) => `app Deployment/app cpu: ${cpu}/60% 2 8 ${replicas} ${age}`)
    .join("\n");
  const desired = (keys) =>
    Array.from(
      runWith(watch, { metrics: { cpu: { replay: { file: "data" }, ...keys } } }).targets[0].decisions,
      (decision) => decision.desired,
    );
  expect(desired({})).toEqual(desired({ recordedReplicas: { points: { "0s": 2, "45s": 4, "90s": 5, "150s": 7 } } }));
  expect(desired({})).not.toEqual(desired({ recordedReplicas: 2 }));
});

test("a gap outside from and to gets no warning", () => {
  const gaps = (from) =>
    codesOf(
      runWith(minutes([1, "", 3, 4, 5]), { metrics: { cpu: { replay: { file: "data", from }, recordedReplicas: 2 } } }),
    ).includes("gaps");
  expect([gaps("1m"), gaps("2m")]).toEqual([true, false]);
});
