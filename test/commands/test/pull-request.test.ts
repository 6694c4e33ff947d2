// A change to a workload that does harm fails, whatever the scenario says of that workload.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tune } from "../../../src/commands/tune/tune.js";
import { loadScenario, simulate } from "../../../src/index.js";
import { readAxes } from "../../../src/trials/grid.js";
import { fixed, observe, steered } from "../../models/support.js";
import { cli, deployment, folderWith, hpa, readJson, run, utilization } from "../../support/index.js";
import { inline, variantsOf } from "../../support/steady.js";

const workload = (cpu, more = {}, pod = {}) =>
  deployment({ containers: [{ name: "app", resources: { requests: { cpu, memory: "1Gi" } }, ...more }], ...pod });
const onCpu = hpa({ maxReplicas: 100, metrics: [utilization("cpu", 50)] });
const listOf = (...items) => ({ apiVersion: "v1", kind: "List", items });
/** The summary of a scenario with this workload under test. */
function tested(scenario, changed, set = {}) {
  const manifests = [join(folderWith({ "pr.yaml": listOf(scenario.manifests[0], changed) }), "pr.yaml")];
  return simulate(loadScenario(scenario, { manifests, set })).summary;
}

describe("a probe's initial delay", () => {
  const probed = (initialDelaySeconds) => workload("1", { readinessProbe: { initialDelaySeconds } });
  const startUps = (startup, set) =>
    observe(steered({ 0: 1, 60: 101 }, { manifests: [probed(100)], pods: { startup } }), set)
      .pods.slice(1)
      .map(({ createdAtSeconds, readyAtSeconds }) => readyAtSeconds - createdAtSeconds);

  test("is the least start-up time of every pod", () => {
    expect(new Set(startUps("30s"))).toEqual(new Set([100]));
    const drawn = startUps({ uniform: { min: "50s", max: "150s" } });
    expect([Math.min(...drawn), Math.max(...drawn) > 140]).toEqual([100, true]);
    expect(new Set(startUps("30s", { "pods.probeDelay": 0 }))).toEqual(new Set([30]));
  });

  test("fails a pull request that makes it too long", () => {
    const scenario = {
      manifests: [onCpu, probed(5)],
      duration: "15m",
      pods: { startup: "10s" },
      load: [{ constant: 5 }, { ramp: { from: 0, to: 55, at: "2m", for: "6m" } }],
      service: {},
      work: { time: "100ms", concurrency: 2, cpu: 1 },
      expect: ["work.failed == 0"],
    };
    const cwd = folderWith({
      "s.yaml": scenario,
      "same.yaml": listOf(onCpu, probed(5)),
      "slow.yaml": listOf(onCpu, probed(600)),
    });
    const status = (file) => cli(["test", "s.yaml", "--manifest", file, "--outputs", "summary"], { cwd }).status;
    expect([status("same.yaml"), status("slow.yaml")]).toEqual([0, 1]);
  });
});

describe("CPU that was recorded as 50% of 500m on 10 pods is 2.5 cores under any request", () => {
  const files = () =>
    folderWith({ "recorded.csv": `time (s),cpu,pods\n${[0, 600, 1200, 1800].map((at) => `${at},50,10\n`).join("")}` });
  const inferred = (more = {}, manifests = [onCpu, workload("500m")]) => {
    const file = join(files(), "recorded.csv");
    return {
      manifests,
      duration: "30m",
      initialReplicas: 10,
      arrivals: "even",
      load: [{ infer: { cpu: { file, series: "cpu" }, replicas: { file, series: "pods" }, ...more } }],
      service: {},
      work: { time: "100ms", concurrency: 8, cpu: "250m" },
    };
  };
  // A request takes 25 ms of CPU, so 100 arrive each second. At 50% of 200m, they need 25 pods.
  const AT_200M = { work: { arrived: expect.closeTo(180_000, -1) }, replicas: { final: expect.closeTo(25, -0.7) } };

  test("when the request comes from --manifest or --set", () => {
    expect(tested(inferred(), workload("200m"))).toMatchObject(AT_200M);
    expect(run(inferred(), { "pods.requests.cpu": "200m" }).summary).toMatchObject(AT_200M);
  });

  test("when the scenario's own manifest has changed, and it states the recorded request", () => {
    expect(run(inferred({ recordedRequest: "500m" }, [onCpu, workload("200m")])).summary).toMatchObject(AT_200M);
  });

  test("when the scenario's own manifest is the one under test, and the baseline has the old request", () => {
    const cwd = folderWith({
      "s.yaml": { ...inferred({}, ["k8s.yaml"]), expect: ["pods.hours <= baseline * 1.1"] },
      "k8s.yaml": listOf(onCpu, workload("200m")),
      "base.yaml": listOf(onCpu, workload("500m")),
    });
    const { status } = cli(["test", "s.yaml", "--manifest", "k8s.yaml", "--baseline", "base.yaml"], { cwd });
    expect([status, readJson(join(cwd, "out/s/summary.json"))]).toMatchObject([1, AT_200M]);
  });

  test("and the run starts on those 10 pods", () => {
    expect(run(inferred(), { initialReplicas: null }).summary.replicas).toMatchObject({ min: 10, changes: 0 });
  });

  test("but not under another cost of a request, so a sweep over that ranks nothing", () => {
    const cwd = folderWith({ "s.yaml": { ...inferred(), expect: ["pods.hours <= 100"] } });
    const { stdout } = cli(["sweep", "s.yaml", "--vary", "work.cpu=250m,500m", "--seeds", "1", "--json"], { cwd });
    expect(JSON.parse(stdout)).toMatchObject({ cheapest: null, points: expect.any(Array) });
  });

  test("when it is replayed", () => {
    const file = join(files(), "recorded.csv");
    const cpu = { replay: { file, series: "cpu" }, recordedReplicas: { file, series: "pods" } };
    const scenario = { manifests: [onCpu, workload("500m")], duration: "30m", initialReplicas: 10, metrics: { cpu } };
    expect(tested(scenario, workload("200m")).replicas).toMatchObject(AT_200M.replicas);
  });
});

test("a grace period that the pull request changes wins over the scenario's, unless a flag states it", () => {
  const graced = (seconds) => workload("1", {}, { terminationGracePeriodSeconds: seconds });
  const scenario = steered(
    { 0: 2, 30: 1 },
    {
      manifests: [graced(300)],
      pods: { gracePeriod: "200s" },
      load: [{ burst: { at: 0, count: 2 } }],
      work: { time: "150s" },
      queue: { visibilityTimeout: "5m" },
    },
  );
  const interrupted = (seconds, set) => tested(scenario, graced(seconds), set).work.interrupted;
  expect([interrupted(300), interrupted(10), interrupted(10, { "pods.gracePeriod": "200s" })]).toEqual([0, 1, 0]);
});

describe("where the scenario's own files are under test", () => {
  const limited = (cpu) => ({ name: "app", resources: { requests: { cpu: "250m" }, limits: { cpu } } });
  const status = (containers, pods = {}) => {
    const cwd = folderWith({
      "s.yaml": {
        manifests: ["k8s.yaml"],
        duration: "5m",
        pods: { startup: "10s", ...pods },
        load: [{ constant: 8 }, { step: { at: "1m", value: 4 } }],
        work: { time: "100ms", concurrency: 4, cpu: 1 },
        expect: ["latency.p99 <= baseline * 1.2"],
      },
      "k8s.yaml": listOf(onCpu, deployment({ containers })),
      "base.yaml": listOf(onCpu, deployment({ containers: [limited("1")] })),
    });
    return cli(["test", "s.yaml", "--manifest", "k8s.yaml", "--baseline", "base.yaml", "--outputs", "summary"], { cwd })
      .status;
  };

  test("no change passes", () => expect(status([limited("1")], { limits: { cpu: 1 } })).toBe(0));

  test.each([
    ["a lower limit that the scenario states too", [limited("300m")], { limits: { cpu: 1 } }],
    ["a lower limit, with a new container above it", [{ ...limited("1"), name: "auth" }, limited("300m")], {}],
    ["a slow startup probe", [{ ...limited("1"), startupProbe: { periodSeconds: 200 } }], {}],
    ["many successes in a row", [{ ...limited("1"), readinessProbe: { successThreshold: 20 } }], {}],
    [
      "a long postStart hook",
      [{ ...limited("1"), lifecycle: { postStart: { exec: { command: ["sleep", "200"] } } } }],
      {},
    ],
  ])("%s fails", (_, containers, pods) => expect(status(containers, pods)).toBe(1));
});

describe("cost", () => {
  const hour = (cpu, rest = {}) => fixed(3, { manifests: [workload(cpu)], duration: "1h", ...rest });

  test("follows the requests at list prices, or the nodes where they are stated", () => {
    expect(run(hour("2")).summary.cost).toBeCloseTo(3 * (2 * 0.031611 + 0.004237), 5);
    const nodes = { cpu: 4, memory: "16Gi", max: 5 };
    expect(run(hour("2", { cluster: { nodes } })).summary.cost).toBeCloseTo(2 * (4 * 0.031611 + 16 * 0.004237), 5);
    expect(run(fixed(3)).summary.cost).toBeUndefined();
  });

  const sized = {
    manifests: [onCpu, workload("500m")],
    duration: "20m",
    initialReplicas: 8,
    load: 20,
    work: { time: "100ms", concurrency: 8, cpu: 1 },
    expect: ["wait.p99 <= 10s"],
  };
  const options = { axes: readAxes(["pods.requests.cpu=500m,2"]), seeds: 1, guards: [] };

  test("so a quarter of the pods at four times the request saves little", async () => {
    const { best } = await tune(variantsOf(sized), inline(), options);
    // Only the memory of six pods is saved, which is 16% of the whole.
    expect(best.saving).toBeLessThan(0.17);
  });

  test("and tune refuses to vary a size that the price ignores", async () => {
    const tuning = tune(variantsOf({ ...sized, price: { podHour: 1 } }), inline(), options);
    await expect(tuning).rejects.toThrow("the cost does not follow a pod's size");
  });
});
