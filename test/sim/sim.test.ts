import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Calendar } from "../../src/sim/calendar.js";
import { fromPercentiles, quantileOf } from "../../src/sim/distribution.js";
import { intervalOf } from "../../src/sim/interval.js";
import { Kernel } from "../../src/sim/kernel.js";
import { RandomStream } from "../../src/sim/random.js";
import { Ring } from "../../src/sim/ring.js";
import { Sampler } from "../../src/sim/sampler.js";
import { mean, normalQuantile } from "../../src/sim/statistics.js";

describe("the kernel", () => {
  test("runs events by time, then phase, then insertion, and none at the end", () => {
    const kernel = new Kernel();
    const seen = [];
    for (const [name, seconds, phase] of [
      ["e", 2, 0],
      ["c", 1, 5],
      ["d", 1, 5],
      ["a", 1, 0],
      ["never", 3, 0],
    ]) {
      kernel.at(seconds, phase, () => {
        seen.push(name);
        if (name === "a") kernel.after(0, 1, () => seen.push("b"));
      });
    }
    kernel.run(3);
    expect(seen).toEqual(["a", "b", "c", "d", "e"]);
  });

  test("loops with different periods meet at the same instants", () => {
    const kernel = new Kernel();
    const [tenths, thirds] = [new Set(), []];
    kernel.every(0.1, 0, 0, () => tenths.add(kernel.nowSeconds));
    kernel.every(0.3, 0, 1, () => thirds.push(tenths.has(kernel.nowSeconds)));
    kernel.run(30);
    expect(thirds).toEqual(Array(100).fill(true));
  });
});

test("the calendar gives keys in order, near or far, crowded or not", () => {
  const delay = fc.oneof(
    fc.double({ min: 0, max: 30, noNaN: true }),
    fc.double({ min: 1, max: 1.0001, noNaN: true }),
    fc.constantFrom(0, 2, 8),
  );
  const property = fc.property(fc.array(fc.option(delay, { freq: 3 }), { maxLength: 400, size: "max" }), (steps) => {
    const calendar = new Calendar(8);
    const waiting = new Map();
    let now = 1e6;
    const take = () => {
      now = Math.min(...waiting.values());
      expect(calendar.firstKey).toBe(now);
      const id = calendar.take();
      expect(waiting.get(id)).toBe(now);
      waiting.delete(id);
    };
    steps.forEach((step, id) => {
      if (step !== null) calendar.add(now, step, id);
      if (step !== null) waiting.set(id, now + step);
      else if (waiting.size > 0) take();
    });
    while (waiting.size > 0) take();
    expect(calendar.firstKey).toBe(Infinity);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("the calendar holds more than its wheel does", () => {
  const calendar = new Calendar(8);
  const count = 20_000;
  for (let id = 0; id < count; id++) calendar.add(0, (((id * 7919) % count) / count) * 8, (id * 7919) % count);
  expect(Array.from({ length: count }, () => calendar.take())).toEqual([...Array(count).keys()]);
});

test("the ring keeps its order while it wraps and grows", () => {
  const ring = new Ring();
  const taken = [];
  for (let value = 0; value < 1000; value++) {
    ring.push(value);
    if (value % 3 === 0) taken.push(ring.shift());
  }
  while (ring.size > 0) taken.push(ring.shift());
  expect(taken).toEqual([...Array(1000).keys()]);
});

describe("chance", () => {
  const draws = (seed, name) => {
    const stream = new RandomStream(seed, name);
    return Array.from({ length: 20_000 }, () => stream.uniform());
  };

  test("a stream repeats for its seed and name, and is unrelated to any other", () => {
    const ours = draws(1, "arrivals");
    expect(draws(1, "arrivals")).toEqual(ours);
    for (const other of [draws(2, "arrivals"), draws(1, "work"), draws(11, "arrivals")]) {
      const correlation = 12 * mean(ours.map((value, index) => (value - 0.5) * (other[index] - 0.5)));
      expect(Math.abs(correlation)).toBeLessThan(4 / Math.sqrt(ours.length));
    }
  });

  test.each([
    [{ kind: "constant", seconds: 3 }, 3, 0],
    [{ kind: "exponential", meanSeconds: 2 }, 2, 2],
    [{ kind: "uniform", minSeconds: 1, maxSeconds: 7 }, 4, Math.sqrt(3)],
    [{ kind: "lognormal", meanSeconds: 2, cv: 0.5 }, 2, 1],
    [{ kind: "samples", sortedSeconds: [1, 1, 1, 5] }, 2, Math.sqrt(3)],
  ])("%j has its mean and its deviation", (distribution, expectedMean, deviation) => {
    const sampler = new Sampler(distribution, new RandomStream(1, "test"));
    const values = Array.from({ length: 400_000 }, () => sampler.next());
    expect(Math.abs(mean(values) - expectedMean)).toBeLessThanOrEqual((4 * deviation) / Math.sqrt(values.length));
    expect(
      Math.abs(Math.sqrt(mean(values.map((value) => (value - expectedMean) ** 2))) - deviation),
    ).toBeLessThanOrEqual(0.01 * deviation);
  });

  test("p50 and p99 come back out", () => {
    const quantile = quantileOf(fromPercentiles(2, 20));
    expect(quantile(0.5)).toBeCloseTo(2, 6);
    expect(quantile(0.99)).toBeCloseTo(20, 6);
  });

  test("normal and Student quantiles agree with the tables", () => {
    expect([0.001, 0.5, 0.9, 0.975].map((share) => normalQuantile(share).toFixed(5))).toEqual([
      "-3.09023",
      "0.00000",
      "1.28155",
      "1.95996",
    ]);
    // Each has a standard error of 1, so the half-width is t itself.
    for (const [count, t] of [
      [2, 12.706],
      [10, 2.262],
      [30, 2.045],
    ]) {
      const { high } = intervalOf(
        Array.from({ length: count }, (_, index) => (index % 2 ? 1 : -1) * Math.sqrt(count - 1)),
      );
      expect(high).toBeCloseTo(t, 2);
    }
  });
});
