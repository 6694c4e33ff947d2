// A fixed fleet against queueing theory. Each tolerance is the sampling error of the seeds themselves.
import { describe, expect, test } from "vitest";
import { Histogram } from "../../src/sim/histogram.js";
import { RandomStream } from "../../src/sim/random.js";
import { averageValue, hpa, run } from "../support/index.js";
import { burst, fixed, observe } from "./support.js";
import { acrossSeeds, erlangB, erlangC, expectNear, exponential, NO_TIMEOUT } from "./theory.js";

describe("a queue", () => {
  test.each([
    { pods: 1, concurrency: 1, rate: 7, mean: 0.1 },
    { pods: 5, concurrency: 1, rate: 8, mean: 0.5 },
    { pods: 3, concurrency: 4, rate: 10, mean: 1 },
  ])("agrees with Erlang C on $pods pods of $concurrency slots", ({ pods, concurrency, rate, mean }) => {
    const servers = pods * concurrency;
    const [waits, drain] = [erlangC(servers, rate * mean), servers / mean - rate];
    const runs = acrossSeeds(
      fixed(pods, { duration: "5h", load: rate, queue: NO_TIMEOUT, work: { time: exponential(mean), concurrency } }),
    );
    expectNear(
      runs.map(({ wait }) => wait.mean),
      waits / drain,
    );
    expectNear(
      runs.map(({ wait }) => wait.p95),
      Math.log(waits / 0.05) / drain,
    );
    expectNear(
      runs.map(({ latency }) => latency.mean),
      waits / drain + mean,
    );
  });

  test.each([
    { name: "M/D/1", time: 0.1, cv: 0 },
    { name: "M/G/1, lognormal", time: { lognormal: { mean: 0.1, cv: 1.5 } }, cv: 1.5 },
    { name: "M/G/1, uniform", time: { uniform: { min: 0, max: 0.2 } }, cv: Math.sqrt(1 / 3) },
  ])("agrees with Pollaczek and Khinchine on $name", ({ time, cv }) => {
    const runs = acrossSeeds(fixed(1, { duration: "5h", load: 7, queue: NO_TIMEOUT, work: { time } }));
    expectNear(
      runs.map(({ wait }) => wait.mean),
      (0.1 * 0.7 * (1 + cv ** 2)) / (2 * 0.3),
    );
  });

  test("obeys Little's law", () => {
    const work = { time: { lognormal: { mean: 1, cv: 1 } }, concurrency: 4 };
    const runs = acrossSeeds(fixed(3, { duration: "3h", load: 10, queue: NO_TIMEOUT, work }));
    expectNear(
      runs.map(({ backlog, work, latency }) => backlog.mean / ((work.arrived / 10_800) * latency.mean)),
      1,
    );
  });
});

describe("a service", () => {
  test.each([exponential(1), 1])("with no queue agrees with Erlang B, whatever the work time: %j", (time) => {
    const service = { balancing: "leastBusy", queueLimit: 0 };
    const runs = acrossSeeds(fixed(3, { duration: "2h", load: 10, service, work: { time, concurrency: 4 } }));
    expectNear(
      runs.map(({ work }) => work.failed / work.arrived),
      erlangB(12, 10),
    );
  });

  test("with random balancing is one M/M/1/K queue for each pod", () => {
    const service = { balancing: "random", queueLimit: 4 };
    const runs = acrossSeeds(fixed(4, { duration: "1h", load: 36, service, work: { time: exponential(0.1) } }));
    expectNear(
      runs.map(({ work }) => work.failedBy.refused / work.arrived),
      (0.1 * 0.9 ** 5) / (1 - 0.9 ** 6),
    );
  });
});

describe("processor sharing", () => {
  // M/G/1-PS: the mean time in the system is s / (1 - load), whatever the distribution.
  const time = { lognormal: { mean: 0.1, cv: 1 } };
  // A quota lets a job run at full speed for a while, which the formula does not know.
  const cluster = { cpuQuotaPeriod: 0 };
  test.each([
    { name: "a CPU limit", pods: { limits: { cpu: 1 } }, work: { time, concurrency: 500, cpu: 1 } },
    { name: "a ceiling", pods: {}, work: { time, concurrency: 500, ceiling: 10 } },
  ])("holds under $name", ({ pods, work }) => {
    const runs = acrossSeeds(fixed(1, { duration: "2h", load: 7, queue: NO_TIMEOUT, pods, work, cluster }));
    expectNear(
      runs.map(({ latency }) => latency.mean),
      0.1 / 0.3,
    );
  });

  // Each pod's limit allows 2 a second, so 10 pods allow 20.
  test.each([
    [5, 5],
    [50, 20],
    [15, 15],
  ])("under both, a ceiling of %d a second gives %d: the lower limit binds", (ceiling, rate) => {
    const work = { time: 1, concurrency: 10, cpu: 1, ceiling };
    const scenario = fixed(10, { load: burst(20_000), queue: NO_TIMEOUT, pods: { limits: { cpu: 2 } }, work });
    // Jobs end a hundred at a time.
    expect(Math.abs(observe(scenario).work.completed - rate * 600)).toBeLessThanOrEqual(100);
  });
});

describe("percentiles", () => {
  test.each([1e-4, 1, 3600])("are within a hundredth of exact ones, at a scale of %d s", (scale) => {
    const random = new RandomStream(1, "values");
    const values = Float64Array.from({ length: 20_000 }, () => scale * Math.log(random.uniform()) ** 4);
    const histogram = new Histogram();
    for (const value of values) histogram.add(value);
    values.sort();
    for (const percent of [50, 95, 99]) {
      const exact = values[(percent * values.length) / 100 - 1];
      expect(Math.abs(histogram.percentiles()[`p${percent}`] / exact - 1)).toBeLessThan(0.01);
    }
  });

  test("of a burst on one slot are its ranks", () => {
    const { wait } = run(fixed(1, { duration: "20m", load: burst(1000), work: { time: 1 } })).summary;
    expect([wait.mean, wait.max]).toEqual([499.5, 999]);
    for (const percent of [50, 95, 99])
      expect(Math.abs(wait[`p${percent}`] / (percent * 10 - 1) - 1)).toBeLessThan(0.01);
  });
});

describe("arrivals", () => {
  test("of a Poisson load have a variance equal to their mean", () => {
    const rates = run(fixed(1, { duration: "24h", load: 2, work: { time: 0.01 } })).column("arrivalRate");
    const spread = rates.slice(1).reduce((total, rate) => total + (rate * 15 - 30) ** 2, 0) / (rates.length - 1);
    expect(Math.abs(spread / 30 - 1)).toBeLessThan(4 * Math.sqrt(2 / rates.length));
  });

  test.each([
    [[{ sine: { mean: 5, amplitude: 4, period: "5m" } }], 3000],
    [[{ ramp: { at: 100, for: 200, from: 0, to: 10 } }], 1000 + 3000],
    [[{ spike: { at: 7, for: 11, value: 100 } }, ...burst(42, 90)], 1142],
  ])("of an even load are the area under it: %j", (load, area) => {
    expect(observe(fixed(1, { arrivals: "even", load, work: { time: 0.01 } })).work.arrived).toBe(area);
  });

  test.each([{ queue: { retention: "2m" } }, { service: { queueLimit: 2 } }])(
    "and their work are the same under two policies: %j",
    (kind) => {
      const [small, large] = [2, 40].map((maxReplicas) =>
        observe({
          manifests: [hpa({ maxReplicas, metrics: [averageValue(1)] })],
          duration: "30m",
          pods: { startup: exponential(20), onSigterm: "exit" },
          load: [{ sine: { mean: 5, amplitude: 4, period: "15m" }, noise: 0.3 }],
          work: { time: { p50: 2, p99: 40 } },
          metrics: { depth: { measure: "backlog" } },
          ...kind,
        }),
      );
      expect(small.work.completed).toBeLessThan(large.work.completed / 2);
      expect(small.column("arrivalRate")).toEqual(large.column("arrivalRate"));
      expect([small.work.arrived, small.work.offeredSeconds]).toEqual([large.work.arrived, large.work.offeredSeconds]);
    },
  );
});
