// What a `tune` with no --vary recommends: fixes, requests and schedules.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, parseAllDocuments, stringify } from "yaml";
import { tune } from "../../../src/commands/tune/tune.js";
import { cli, deployment, folderWith, hpa, readJson, refusal, run, utilization } from "../../support/index.js";
import { inline, variantsOf } from "../../support/steady.js";

const podsWith = (resources) => deployment({ containers: [{ name: "app", resources }] });
const onCpu = (percent, spec = {}) =>
  hpa({ minReplicas: 2, maxReplicas: 30, metrics: [utilization("cpu", percent)], ...spec });
/** A request takes 50 ms of one core, so 20 a second keep one core busy. */
const service = (manifests, more = {}) => ({
  manifests,
  duration: "1h",
  initialReplicas: 4,
  pods: { startup: "30s" },
  service: { timeout: "2s" },
  work: { time: "50ms", cpu: 1, concurrency: 16 },
  load: 20,
  ...more,
});
const recommended = (scenario) => tune(variantsOf(scenario), inline(), { seconds: 2, safeRange: false });
const millicores = (quantity) => (quantity.endsWith("m") ? 1 : 1000) * Number.parseFloat(quantity);

describe("requests", () => {
  const idle = [podsWith({ requests: { cpu: "4", memory: "1Gi" } }), onCpu(60, { minReplicas: 4 })];

  test("fall toward the use, and still cover it", async () => {
    const { best, findings } = await recommended(service(idle));
    expect(findings.map(({ kind }) => kind)).toEqual(["neverScales", "cpuRequestUnused"]);
    const pods = best.figures["pods.hours"];
    const requested = (pods * millicores(best.settings["pods.requests.cpu"])) / 1000;
    expect(requested).toBeGreaterThan(1.1);
    expect(requested).toBeLessThan(2);
    expect(best.savingPerMonth).toBeCloseTo(best.saving * 4 * (4 * 0.031611 + 0.004237) * 730, 0);
  });

  test("of a Guaranteed pod stay equal to its limits", async () => {
    const size = { cpu: "4", memory: "1Gi" };
    const { best } = await recommended(service([podsWith({ requests: size, limits: size }), idle[1]]));
    expect(best.changes.filter(({ key }) => key.startsWith("pods."))).toEqual([]);
  });

  test.each([
    ["one file", { "a.yaml": idle.map((each) => stringify(each)).join("---\n") }],
    ["two files", { "a.yaml": stringify(idle[0]), "b.yaml": stringify(idle[1]) }],
  ])("in %s, tuned.yaml adds pods at the same use as the recommendation", (_, files) => {
    const cwd = folderWith({ ...files, "app.yaml": service(Object.keys(files), { duration: "20m" }) });
    expect(
      cli(["tune", "app.yaml", "--vary", "pods.requests.cpu=1", "--vary", "hpa.target=80", "--guards", "none"], { cwd })
        .status,
    ).toBe(0);
    expect(readJson(join(cwd, "out/app/tune.json")).best.settings["pods.requests.cpu"]).toBe(1);
    const objects = parseAllDocuments(readFileSync(join(cwd, "out/app/tuned.yaml"), "utf8")).map((each) => each.toJS());
    const [workload, autoscaler] = objects.length === 2 ? objects : [idle[0], ...objects];
    const request = Number(workload.spec.template.spec.containers[0].resources.requests.cpu);
    const { settings } = readJson(join(cwd, "out/app/tune.json")).best;
    expect(request * autoscaler.spec.metrics[0].resource.target.averageUtilization).toBe(settings["hpa.target"] ?? 60);
  });
});

describe("risks", () => {
  const oneCore = podsWith({ requests: { cpu: "1" }, limits: { cpu: "1" } });

  test("a maximum that holds the fleet back is raised, although that costs more", async () => {
    const { best, risks } = await recommended(service([oneCore, onCpu(50, { maxReplicas: 4 })], { load: 70 }));
    const { changes, costPerMonth } = risks.find(({ kind }) => kind === "atMax").fix;
    // 3.5 cores at 50% are 7 pods.
    expect(changes).toEqual([{ key: "hpa.maxReplicas", from: 4, to: 8 }]);
    expect(costPerMonth).toBeGreaterThan(2.5 * 0.031611 * 730);
    expect(best.saving).toBeLessThan(0);
  });

  test("a nightly surge gets a minimum, and a schedule that opens before it", async () => {
    const load = [{ constant: 2 }, { spike: { at: "2h", for: "40m", value: 100 }, repeat: "1d" }];
    const nights = { start: "2026-03-02T00:00:00Z", duration: "2d", load, initialReplicas: 2 };
    const { best, scheduled } = await recommended(service([oneCore, onCpu(70)], nights));
    // The surge needs 5 cores.
    expect(best.settings["hpa.minReplicas"]).toBeGreaterThan(5);
    expect(scheduled.settings["hpa.schedule"]).toMatchObject([{ start: "50 1 * * *", end: "0 3 * * *" }]);
    expect(scheduled.saving).toBeGreaterThan(best.saving + 0.05);
  });
});

describe("settings", () => {
  const manifests = [podsWith({ requests: { cpu: "1", memory: "1Gi" } }), onCpu(70)];
  const base = service(manifests, { start: "2026-03-02T00:00:00Z", load: 1, initialReplicas: 2 });

  test("hpa.schedule holds a minimum in its window", () => {
    const window = parse("{ start: 10 0 * * *, end: 40 0 * * *, timezone: UTC, desiredReplicas: 7 }");
    expect(run(base, { "hpa.schedule": [window] }).summary.replicas).toMatchObject({ max: 7, final: 2 });
    expect(refusal(base, { "hpa.schedule": 7 })[0].message).toContain("list of windows");
  });

  test("hpa.metrics removes a metric", () => {
    const both = onCpu(70, { metrics: [utilization("cpu", 70), utilization("memory", 50)] });
    const held = { ...base, manifests: [manifests[0], both], work: { ...base.work, idleMemory: "900Mi" } };
    expect(run(held).summary.replicas.final).toBe(30);
    expect(run(held, { "hpa.metrics.memory": null }).summary.replicas.final).toBe(2);
  });
});
