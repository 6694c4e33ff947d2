import { expect, test } from "vitest";
import { differenceOf, isClear } from "../../src/trials/difference.js";

const closed = (seeds) => ({ seeds, mode: "closed-loop" });

test("a difference is paired by seed, and has Student's interval", () => {
  // The differences are 1, 2 and 3, and t is 4.303 for two degrees of freedom.
  const { mean, low, high } = differenceOf([11, 52, 93], [10, 50, 90]);
  expect([mean, low, high].map((value) => +value.toFixed(2))).toEqual([2, -0.48, 4.48]);
  expect(isClear({ mean, low, high }, closed(3))).toBe(false);
  expect(isClear(differenceOf([12, 52, 93], [10, 50, 90]), closed(3))).toBe(true);
});

test("one pair shows nothing to be clear, unless the run is a replay", () => {
  expect(isClear(differenceOf([5], [3]), closed(1))).toBe(false);
  expect(isClear(differenceOf([5, null, null], [3, null, 4]), closed(3))).toBe(false);
  expect(isClear(differenceOf([5], [3]), { seeds: 1, mode: "replay" })).toBe(true);
});
