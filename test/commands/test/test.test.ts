import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { STRESS_NAMES } from "../../../src/checks/stress/cases.js";
import { stressScenario } from "../../../src/checks/stress/scenario.js";
import { loadAll } from "../../../src/commands/shared/run-scenarios.js";
import { assertExpectations, checkExpectations, InputError, loadScenario, simulate } from "../../../src/index.js";
import { ScenarioSource } from "../../../src/input/scenario/source.js";
import { study } from "../../../src/trials/study.js";
import { averageValue, cli, deployment, folderWith, hpa, utilization } from "../../support/index.js";

// Desired is 1 until 1m, 4 at 1m, and 8 from 1m15s. Pods are ready 30 s later.
const replay = {
  cluster: { phases: "aligned" },
  manifests: [hpa()],
  duration: "10m",
  metrics: { depth: { replay: [{ points: { "0s": 10, "1m": 80 } }] } },
};
const workload = (podSpec = {}) => deployment({ terminationGracePeriodSeconds: 120, ...podSpec });
const closed = {
  manifests: [hpa({ minReplicas: 2, maxReplicas: 20, metrics: [averageValue(4)] }), workload()],
  duration: "40m",
  load: [{ points: { "0s": 0.1, "5m": 0.8, "20m": 0.1 } }],
  queue: { heartbeat: true },
  work: { time: "60s", concurrency: 5 },
  metrics: { depth: { measure: "backlog" } },
  expect: ["wait.p99 <= 2m", "work.interrupted == 0"],
};
const checks = (data, expectations, set) => {
  const scenario = loadScenario({ ...data, expect: expectations ?? data.expect }, { set });
  return checkExpectations(scenario, simulate(scenario));
};
const QUIET = ["--outputs", "summary"];

describe("expectations", () => {
  test.each([
    ["replicas.max == 8", true],
    ["replicas.max < 8", false],
    ["targets.app.replicas.final != 8", false],
    ["pods.hours <= 72m", true],
    ["pods.hours <= 71m", false],
    [{ from: "1m45s", always: "ready >= 8" }, true],
    [{ from: "1m30s", to: "2m", always: "ready >= 8" }, false],
    [{ by: "75s", reach: "desired == 8" }, true],
    [{ by: "74s", reach: "desired == 8" }, false],
    [{ to: "45s", always: "metric:depth == 10000m", target: "app" }, true],
  ])("%j is %s", (expectation, passed) => {
    expect(checks(replay, [expectation])[0].passed).toBe(passed);
  });

  test.each([
    [["replicas.mx <= 8"], 'Did you mean "replicas.max"'],
    [["ready >= 1"], "column of the timeline"],
    [[{ always: "redy >= 1" }], 'Did you mean "ready"'],
    [[{ from: "61s", to: "74s", always: "ready >= 1" }], "No sync falls"],
    [[{ from: "10m", always: "ready >= 1" }], "No sync falls"],
    [[{ to: "1h", always: "ready >= 1" }], "ends after the run"],
    [[{ always: "ready >= 1", target: "other" }], "No target is named"],
    [["wait.p99 <= 60s"], "A replay has no wait.p99"],
    [["replicas.max <= 8s"], "cannot be compared"],
    [["replicas.max = 8"], "not a comparison"],
    [["pods.hours <= baseline"], "there is none"],
    [[], "no expectations"],
  ])("%j cannot be checked", (expectations, message) => {
    expect(() => checks(replay, expectations)).toThrow(InputError);
    expect(() => checks(replay, expectations)).toThrow(message);
  });

  test("a figure with no samples is no pass", () => {
    expect(() => checks({ ...closed, load: 0 })).toThrow("wait.p99 has no samples");
  });

  test("a failed metric meets no expectation on it", () => {
    const events = [{ at: "2m", for: "1m", metricOutage: { as: "error" } }];
    expect(checks({ ...replay, events }, [{ always: "metric:depth != 5" }])).toMatchObject([
      { passed: false, actual: null, message: expect.stringContaining("got empty at 2m") },
    ]);
  });

  test("with several seeds the sync's phase varies, and passShare says how many must hold", () => {
    const lucky = {
      ...replay,
      cluster: {},
      expect: [
        { by: "1m7s", reach: "desired == 4" },
        { from: "5m", to: "5m", always: "desired == 8" },
      ],
    };
    const [timing, instant] = study(loadScenario(lucky), { seeds: 20 }).checks;
    expect(timing.passed).toBe(false);
    expect(loadScenario(lucky, { set: { seed: timing.seed } }).cluster.syncPhaseSeconds).toBeGreaterThan(7);
    expect(instant.seedsPassed).toBe(20);
    expect(study(loadScenario({ ...lucky, passShare: "20%" }), { seeds: 20 }).checks[0].passed).toBe(true);
  });
});

describe("a harmful edit fails with the right cause", () => {
  test("the sound policy passes", () => {
    const scenario = loadScenario(closed);
    expect(() => assertExpectations(scenario, simulate(scenario))).not.toThrow();
  });

  test("a lower maximum", () => {
    const scenario = loadScenario(closed, { set: { "hpa.maxReplicas": 5 } });
    expect(() => assertExpectations(scenario, simulate(scenario, { detail: false }))).toThrow(
      /wait\.p99.*maxReplicas is 5/,
    );
  });

  test("a shorter grace period", () => {
    const manifests = [closed.manifests[0], workload({ terminationGracePeriodSeconds: 5 })];
    expect(checks({ ...closed, manifests })[1].message).toMatch(/\(scale-down\) and got SIGKILL 5s later.*Scaled down/);
  });

  test("a service's failures are put down to their main cause", () => {
    const served = (service) => checks({ ...closed, queue: undefined, service }, ["work.failed == 0"])[0].message;
    expect(served({ timeout: "30s" })).toContain("took longer than service.timeout");
    expect(served({ timeout: "none", routingLag: "5m" })).toMatch(/\(scale-down\) and stopped taking work at SIGTERM/);
  });

  test("a sidecar with no request", () => {
    const onCpu = (...sidecars) => ({
      ...closed,
      manifests: [
        hpa({ minReplicas: 2, maxReplicas: 20, metrics: [utilization("cpu", 40)] }),
        workload({ containers: [...workload().spec.template.spec.containers, ...sidecars] }),
      ],
      work: { ...closed.work, cpu: "200m" },
      metrics: {},
    });
    expect(checks(onCpu())[0].passed).toBe(true);
    expect(checks(onCpu({ name: "logs" }))[0].message).toContain("container logs has no cpu request");
  });
});

describe("the test command", () => {
  test("every example scenario passes", () => {
    const { status, stdout } = cli(["test", "scenarios", "--out", folderWith(), ...QUIET]);
    expect(stdout).toMatch(/\d\d+ passed, 0 failed/);
    expect(status).toBe(0);
  });

  test("a failure is exit 1, in every format, and its command replays it", () => {
    const cwd = folderWith({
      "s.yaml": {
        ...replay,
        cluster: {},
        seed: 2,
        name: "a<b>|c",
        expect: ["replicas.max == 8", { by: "1m7s", reach: "desired == 4" }],
      },
    });
    const flags = ["--seeds", "20", "--junit", "r/junit.xml", "--markdown", "r/summary.md", ...QUIET];
    const { status, stdout } = cli(["test", "s.yaml", ...flags], { cwd, env: { GITHUB_ACTIONS: "true" } });
    expect(status).toBe(1);
    expect(stdout).toMatch(/^::error file=s\.yaml,line=\d+,title=/m);
    expect(stdout).toContain("1 passed, 1 failed");
    expect(readFileSync(join(cwd, "r/junit.xml"), "utf8")).toContain(
      '<testsuite name="a&lt;b>|c" tests="2" failures="1"',
    );
    expect(readFileSync(join(cwd, "r/summary.md"), "utf8")).toContain("| **FAIL** | a&lt;b&gt;\\|c |");
    const again = /^ +replay: hpa-sim (.*)/m.exec(stdout)[1].split(" ");
    expect(cli([...again, ...QUIET], { cwd }).status).toBe(1);
    expect(cli(["test", "s.yaml", ...QUIET], { cwd }).status).toBe(0);
    expect(cli(["run", ...again.slice(1), ...QUIET], { cwd })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("FAIL"),
    });
  });

  test("nothing to test is exit 2", () => {
    const cwd = folderWith({ "none/hpa.yaml": hpa(), "bare.yaml": replay });
    expect(["none", "bare.yaml", "absent.yaml"].map((path) => cli(["test", path], { cwd }).status)).toEqual([2, 2, 2]);
  });

  test("--manifest swaps the autoscaler and keeps the workload; --baseline is the bound", () => {
    const cwd = folderWith({
      "s.yaml": { ...closed, expect: ["pods.hours <= baseline * 1.1", "work.interrupted == 0"] },
      "base.yaml": closed.manifests[0],
    });
    const tested = (minReplicas) => {
      const input = stringify(hpa({ ...closed.manifests[0].spec, minReplicas }));
      const { scenarios } = JSON.parse(
        cli(["test", "s.yaml", "--manifest", "-", "--baseline", "base.yaml", "--json", ...QUIET], { cwd, input })
          .stdout,
      );
      return scenarios[0].expectations.map(({ passed }) => passed);
    };
    expect([tested(2), tested(20)]).toEqual([
      [true, true],
      [false, true],
    ]);
    expect(cli(["test", "s.yaml"], { cwd }).status).toBe(2);
  });
});

describe("stress tests", () => {
  const stressed = (data, name, given = {}) =>
    stressScenario((set) => ScenarioSource.fromData(data, "s").load({ set: { ...given, ...set } }), name).scenario;
  const failing = (data, set) =>
    STRESS_NAMES.filter((name) =>
      study(stressed(data, name, set), { detail: false }).checks.some(({ passed }) => !passed),
    );
  const lenient = { ...closed, expect: ["wait.p99 <= 10m", "pods.hours <= 1"] };

  test("a sound policy passes them all, in a closed loop and in a replay", () => {
    expect([failing(lenient), failing(replay)]).toEqual([[], []]);
  });

  test("each fault fails the tests that can show it", () => {
    expect(failing(lenient, { "pods.gracePeriod": "1s" })).toContain("deploy");
    expect(failing(lenient, { "hpa.behavior.scaleDown.selectPolicy": "Disabled" })).toEqual(["burst", "idle"]);
    expect(failing(replay, { "hpa.maxReplicas": 6 })).toEqual(["step", "ramp", "outage", "deploy", "slow-pods"]);
  });

  test("a policy too small for the peak still meets the same messages", () => {
    const workUnder = (maxReplicas) => {
      const scenario = stressed(closed, "deploy", { "hpa.maxReplicas": maxReplicas });
      const { arrived, offeredSeconds } = simulate(scenario).summary.work;
      return [arrived, offeredSeconds];
    };
    expect(workUnder(2)).toEqual(workUnder(40));
  });

  test("they size themselves to the scenario's peak", () => {
    const { summary } = simulate(stressed({ ...closed, arrivals: "even" }, "step"));
    // It starts with a minute's arrivals in flight.
    expect(summary.work.arrived).toBe(0.2 * 60 + 0.2 * 600 + 0.8 * 3600);
  });
});

describe("compare", () => {
  const fixed = (count) => hpa({ minReplicas: count, maxReplicas: count });
  const files = {
    "s.yaml": { ...closed, initialReplicas: 12, cluster: { phases: "aligned" } },
    "a.yaml": fixed(12),
    "b.yaml": fixed(15),
  };

  test("pairs the policies on the same traffic", () => {
    const cwd = folderWith(files);
    const { policies } = JSON.parse(
      cli(["compare", "s.yaml", "--manifest", "a.yaml", "--manifest", "b.yaml", "--json", ...QUIET], { cwd }).stdout,
    );
    expect(policies.map(({ label }) => label)).toEqual(["a.yaml", "b.yaml"]);
    // Three more pods for 40 minutes.
    expect(policies[1].differences).toMatchObject({
      "pods.hours": { mean: 2, low: 2, high: 2 },
      "work.offeredSeconds": { low: 0, high: 0 },
      "work.arrived": { low: 0, high: 0 },
    });
  });

  test("draws them over each other, and refuses other traffic", () => {
    const cwd = folderWith(files);
    expect(cli(["compare", "s.yaml", "--with", "hpa.target=8"], { cwd }).stdout).toMatch(
      /figure +current +hpa.target=8 +difference/,
    );
    expect(readFileSync(join(cwd, "out/s/chart.svg"), "utf8")).toContain("hpa.target=8");
    expect(cli(["compare", "s.yaml", "--with", "loadScale=2"], { cwd }).status).toBe(2);
  });
});

test("scenarios that name one file share its objects, so that memory does not grow with their number times its size", () => {
  const scenario = { manifests: ["all.yaml"], duration: "1m", metrics: { depth: { replay: 1 } } };
  const folder = folderWith({ "all.yaml": hpa(), "a.yaml": scenario, "b.yaml": scenario });
  const [a, b] = loadAll([join(folder, "a.yaml"), join(folder, "b.yaml")], (path, files) => [
    { loaded: ScenarioSource.fromFile(path, files).load({}), argv: [path] },
  ]);
  expect(a.loaded.objects[0].kind).toBe("HorizontalPodAutoscaler");
  expect(a.loaded.objects).toBe(b.loaded.objects);
});
