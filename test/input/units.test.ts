import fc from "fast-check";
import { expect, test } from "vitest";
import {
  formatQuantity,
  parseAmount,
  parseDuration,
  parseKubernetesMinor,
  parseQuantityMilli,
  parseRate,
  parseShare,
} from "../../src/input/units.js";
import { formatDuration } from "../../src/messages/format.js";

test.each([
  ["17445521n", 18],
  ["100u", 1],
  ["0.001", 1],
  [0.07, 70],
  ["1.1", 1100],
  ["504m", 504],
  ["1k", 1e6],
  ["1Ki", 1_024_000],
  ["1.5Gi", 1536 * 2 ** 20 * 1000],
  [".5", 500],
  ["5.", 5000],
  ["1E3", 1e6],
  ["+1", 1000],
  ["-1500u", -2],
  ["1E", 2 ** 63],
  ["1K", undefined],
  ["1 k", undefined],
  ["", undefined],
  [".", undefined],
  ["1,5", undefined],
  [true, undefined],
])("the quantity %j is %j thousandths", (text, milli) => {
  expect(parseQuantityMilli(text)).toBe(milli);
});

test.each([
  ["500ms", 0.5],
  ["90s", 90],
  ["1h30m", 5400],
  ["2d", 172_800],
  [45, 45],
  ["45", 45],
  ["1.5h", 5400],
  ["-1h", -3600],
  ["5min", 300],
  ["1h30", undefined],
  ["5 minutes", undefined],
  ["", undefined],
  ["1M", undefined],
  [Infinity, undefined],
])("the duration %j is %j seconds", (text, seconds) => {
  expect(parseDuration(text)).toBe(seconds);
});

test("rates, shares and versions", () => {
  expect(["20/s", "300/min", "7200/h", 3, "10/5s", "1/", "/s", "1/0s", "1/s/s"].map(parseRate)).toEqual([
    20,
    5,
    2,
    3,
    2,
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
  expect(["5%", 0.5, "%"].map(parseShare)).toEqual([0.05, 0.5, undefined]);
  expect([1.3, "1.30", "v1.34.3", "1.29-eks-1", 1.21, "2.1", "latest"].map(parseKubernetesMinor)).toEqual([
    30,
    30,
    34,
    29,
    21,
    undefined,
    undefined,
  ]);
});

test("what is written reads back the same", () => {
  fc.assert(
    fc.property(fc.maxSafeNat(), (milli) => parseQuantityMilli(formatQuantity(milli)) === milli),
    { seed: 1 },
  );
  fc.assert(
    fc.property(fc.nat(1e8), (seconds) => parseDuration(formatDuration(seconds)) === seconds),
    { seed: 1 },
  );
});

test("no text crashes a reader, or reads as anything but a finite number", () => {
  const pieces = fc.constantFrom(
    ..."0123456789.eE+-/% ".split(""),
    "m",
    "s",
    "h",
    "Ki",
    "k",
    "ms",
    "999999999999999999999",
    "e999",
  );
  const text = fc.oneof(
    fc.string({ unit: pieces, maxLength: 12 }),
    fc.string({ unit: "binary" }),
    fc.string({ unit: pieces, minLength: 2000, maxLength: 2001 }),
  );
  const property = fc.property(text, (input) => {
    const amount = parseAmount(input);
    const numbers = [parseQuantityMilli, parseDuration, parseRate, parseShare, parseKubernetesMinor].map((read) =>
      read(input),
    );
    return [...numbers, ...Object.values(amount ?? {})].every((value) => value === undefined || Number.isFinite(value));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
