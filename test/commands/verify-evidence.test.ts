// What `verify` reads from two recordings, on series whose truth is plain arithmetic.
import { join } from "node:path";
import seedrandom from "seedrandom";
import { describe, expect, test } from "vitest";
import { ceilingOf, offeredLoad } from "../../src/commands/verify/ceiling.js";
import { trackOf } from "../../src/commands/verify/compare.js";
import { evidenceOf } from "../../src/commands/verify/evidence.js";
import { loadScenario } from "../../src/index.js";
import { deployment, folderWith, hpa, utilization } from "../support/index.js";

const DAY = 1440;
const MANIFESTS = [
  hpa({ maxReplicas: 20, metrics: [utilization("cpu", 50)] }),
  deployment({ containers: [{ name: "app", resources: { requests: { cpu: 1 } } }] }),
];

/** Each series is a function of the minute. */
function recorded(kind, minutes, all) {
  const rowsOf = (at) => Array.from({ length: minutes }, (_, minute) => `${60 * minute},${at(minute)}\n`).join("");
  const entries = Object.entries({ replicas: () => 4, ...all });
  const folder = folderWith(
    Object.fromEntries(entries.map(([key, at]) => [`${key}.csv`, `seconds,value\n${rowsOf(at)}`])),
  );
  const { load, ...observed } = Object.fromEntries(
    entries.map(([key]) => [
      key,
      {
        file: join(folder, `${key}.csv`),
        ...(key === "backlog" && { gaps: "missing" }),
        ...(["load", "failed", "restarts"].includes(key) && { unit: "/s" }),
      },
    ]),
  );
  const work = { time: "100ms", cpu: "100m" };
  return trackOf(loadScenario({ manifests: MANIFESTS, duration: 60 * minutes, [kind]: {}, work, load, observed }));
}
const figureOf = (key, ...tracks) => evidenceOf(...tracks, undefined).find((each) => each.key === key);

describe("a ceiling", () => {
  /** From 100 to 300 a second, with the peak at noon. */
  const daily = (minute) => 200 - 100 * Math.cos((2 * Math.PI * minute) / DAY);
  const served = (rateAt, pods, noise, seed) => {
    const random = seedrandom(seed);
    const rates = Array.from({ length: DAY }, (_, minute) => rateAt(minute, 1 + noise * (2 * random() - 1)));
    return recorded("service", DAY, { load: (at) => rates[at], cpu: (at) => (0.01 * rates[at]) / pods });
  };

  test.each([0, 0.05])("is found, and the load above it is estimated, with a noise of %d", (noise) => {
    const before = served((at, luck) => daily(at) * luck, 8, noise, "before");
    const since = served((at, luck) => Math.min(240, 1.3 * daily(at) * luck), 4, noise, "since");
    const ceilingCores = ceilingOf(before, since);
    expect(ceilingCores).toBeCloseTo(0.6, 2);
    const { load } = offeredLoad(before, { ...since, ceilingCores });
    expect(Math.abs(load.values[DAY / 2] / 390 - 1)).toBeLessThan(0.03);
    expect(figureOf("atCeiling", { ...before, ceilingCores }, { ...since, ceilingCores }).finding).toBe("harm");
  });

  test("is not seen in a smooth peak at another hour, or in a flat day on which the pods had less to do", () => {
    const before = served(daily, 8, 0, "");
    expect(
      ceilingOf(
        before,
        served((at) => 1.3 * daily(at - 180), 4, 0, ""),
      ),
    ).toBeUndefined();
    expect(
      ceilingOf(
        before,
        served(() => 100, 4, 0, ""),
      ),
    ).toBeUndefined();
  });

  test("is found although the nights are flat, and is not seen in a steady batch below the peak", () => {
    const nightly = (at) => (at < 360 ? 5 : daily(at));
    expect(
      ceilingOf(
        served(nightly, 8, 0, ""),
        served((at) => Math.min(240, nightly(at)), 4, 0, ""),
      ),
    ).toBeCloseTo(0.6, 2);
    const batch = (at, luck) => (at >= 120 && at < 160 ? 180 : daily(at) * luck);
    // The autoscaler keeps each pod as busy at all times.
    const scaled = recorded("service", DAY, {
      load: (at) => batch(at, 1 + 0.05 * (-1) ** at),
      cpu: () => 0.6,
    });
    expect(
      ceilingOf(
        served((at, luck) => daily(at) * luck, 8, 0.05, ""),
        scaled,
      ),
    ).toBeUndefined();
  });

  test("that is never left gives no estimate of the load", () => {
    const [before, since] = [served(daily, 8, 0, ""), served(() => 100, 2, 0, "")];
    expect(offeredLoad(before, { ...since, ceilingCores: ceilingOf(before, since) }).load).toBeUndefined();
  });
});

describe("a queue's slowest minutes", () => {
  // Ten messages come each second, so each that is in the queue stands for a tenth of a second.
  const queue = (minutes, depth, busyDepth) =>
    recorded("queue", minutes, {
      load: () => 10,
      backlog: (at) => (at >= minutes / 2 && at < 0.6 * minutes ? busyDepth : depth),
    });

  test("show a harm that the mean hides", () => {
    const tracks = [queue(DAY, 1000, 2000), queue(DAY, 900, 3000)];
    expect(figureOf("timeInQueue", ...tracks).finding).toBe("none");
    expect(figureOf("timeInQueue.slowest", ...tracks)).toMatchObject({
      before: expect.closeTo(200),
      actual: expect.closeTo(300),
      finding: "harm",
    });
  });

  test("are not moved by a gap, or by one message in a queue that is nearly empty", () => {
    const gapped = recorded("queue", DAY, { load: () => 10, backlog: (at) => (at % 15 === 7 ? "" : 20) });
    expect(figureOf("timeInQueue.slowest", queue(DAY, 20, 20), gapped).actual).toBeCloseTo(2);
    expect(figureOf("timeInQueue.slowest", queue(DAY, 1, 1), queue(DAY, 1, 2)).finding).toBe("none");
  });

  test("are only a doubt in a short recording", () => {
    expect(figureOf("timeInQueue.slowest", queue(100, 1000, 2000), queue(100, 900, 3000)).finding).toBe("doubt");
  });
});

test("restarts that each lose more requests are harm, although there were fewer of them", () => {
  const crashing = (every, lost) => {
    const count = (minute) => +(minute % every === 30) / 60;
    return recorded("service", DAY, { load: () => 100, restarts: count, failed: (at) => 0.01 + lost * count(at) });
  };
  const before = crashing(120, 60);
  expect(figureOf("failed", before, crashing(240, 90)).finding).toBe("none");
  expect(figureOf("failedAtRestarts", before, crashing(240, 90))).toMatchObject({
    expected: expect.closeTo(6 * 60),
    actual: expect.closeTo(6 * 90),
    finding: "harm",
  });
  expect(figureOf("failedAtRestarts", before, crashing(240, 62)).finding).toBe("none");
});

test("failures that follow the traffic are not put down to restarts", () => {
  const load = (at) => (at < DAY / 2 ? 100 : 300);
  const restarting = (from) =>
    recorded("service", DAY, {
      load,
      failed: (at) => 0.005 * load(at),
      restarts: (at) => [0, 60, 120].includes(at - from) / 60,
    });
  expect(figureOf("failedAtRestarts", restarting(100), restarting(1000)).finding).toBe("none");
});
