// Calibration against what a recording shows of the process: its memory, its throttling and its restarts.
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { fixed } from "../../models/support.js";
import { deployment, folderWith, run, utilization } from "../../support/index.js";
import { calibrated } from "./support.js";

const KNOWN = fixed(2, {
  manifests: [deployment()],
  metrics: [utilization("cpu", 50)],
  duration: "30m",
  load: [{ sine: { mean: 6, amplitude: 4, period: "10m" } }],
  service: {},
});
const COLUMNS = { memory: "memory", throttled: "throttled", oomKilled: "oomKillRate", cpu: "metric:cpu" };

/** Records one series of a hidden workload, and fits the guesses to it. */
async function fitted(series, pods, truth, guesses) {
  const rate = series === "oomKilled" ? { unit: "/s" } : {};
  const observedAs = (signal) => (series === "cpu" ? { metrics: { cpu: signal } } : { [series]: signal });
  const work = { time: { exponential: { mean: 0.5 } }, concurrency: 20, ...truth };
  const { column } = run({ ...KNOWN, seed: 4321, pods, work, observed: observedAs(0) });
  // A window's value is known at its end, and a recording has it at its start.
  const lag = ["throttled", "oomKilled"].includes(series) ? 60 : 0;
  const rows = column("seconds").flatMap((seconds, row) => {
    const value = column(COLUMNS[series])[row];
    return Number.isNaN(value) ? [] : `${seconds - lag},${value}`;
  });
  const scenario = {
    ...KNOWN,
    pods,
    observed: observedAs({ file: "recorded.csv", ...rate }),
    work: { ...work, ...guesses },
  };
  const marked = Object.keys(guesses).reduce(
    (text, key) => text.replace(new RegExp(`^  ${key}: .*`, "m"), "$& # guess"),
    stringify(scenario),
  );
  const folder = folderWith({ "orders.yaml": marked, "recorded.csv": `time (s),value\n${rows.join("\n")}\n` });
  return (await calibrated(folder)).findings;
}

const errorOf = (found, truth) => Math.abs(found / truth - 1);
const PODS = { startup: 10, onSigterm: "drain" };

test("recorded memory gives the idle use and that of a slot", async () => {
  const { settings } = await fitted(
    "memory",
    PODS,
    { idleMemory: "200Mi", memory: "50Mi" },
    { idleMemory: "350Mi", memory: "15Mi" },
  );
  expect(errorOf(settings["work.idleMemory"], 200 * 2 ** 20)).toBeLessThan(0.15);
  expect(errorOf(settings["work.memory"], 50 * 2 ** 20)).toBeLessThan(0.3);
});

test("recorded throttling gives the CPU of a slot", async () => {
  const { settings } = await fitted("throttled", { ...PODS, limits: { cpu: 1 } }, { cpu: "300m" }, { cpu: "150m" });
  expect(errorOf(settings["work.cpu"], 0.3)).toBeLessThan(0.2);
});

test("a guess that brings OOM kills where none were recorded is graded poor", async () => {
  const pods = { ...PODS, limits: { memory: "1Gi" } };
  const grade = async (memory) => (await fitted("oomKilled", pods, { memory: "10Mi" }, { memory })).fit;
  expect([await grade("20Mi"), await grade("300Mi")]).toEqual(["good", "poor"]);
});

test("where a pod's capacity is a guess, it gets the whole cores that it was seen to use", async () => {
  const coresOf = async (cpu, pods = PODS) =>
    (await fitted("cpu", pods, { cpu }, { concurrency: 20 })).settings["work.maxCpu"];
  // At the peak a pod has 2.5 busy slots.
  expect(await coresOf("150m")).toBe(1);
  expect(await coresOf("450m")).toBeGreaterThanOrEqual(2);
  expect(await coresOf("150m", { ...PODS, limits: { cpu: 1 } })).toBeUndefined();
});
