import fc from "fast-check";
import { expect, test } from "vitest";
import { lazyArray, PackedList } from "../../src/engine/packed-list.js";

test("a packed list gives back what was put in, in any order", () => {
  const leaf = fc.oneof(fc.constantFrom(undefined, null, true, "a", "b", -0, 255, 256, 2 ** 31), fc.double());
  const key = fc.constantFrom("a", "b", "0");
  const nested = fc.oneof(leaf, fc.array(leaf, { maxLength: 2 }), fc.dictionary(key, leaf, { noNullPrototype: true }));
  const records = fc.sample(fc.dictionary(key, nested, { noNullPrototype: true }), { seed: 1, numRuns: 3000 });
  const list = new PackedList();
  for (const record of records) list.push(record);
  expect([...lazyArray(list.length, (index) => list.at(index))]).toStrictEqual(records);
  for (const index of [2999, 0, 256, 255]) expect(list.at(index)).toStrictEqual(records[index]);
});

test("a shared value comes back as the very same object", () => {
  const metrics = [{ name: "cpu" }, { name: "cpu" }];
  const list = new PackedList(new Set(["metric"]));
  for (const metric of metrics) list.push({ proposals: [{ metric }] });
  for (const [index, metric] of metrics.entries()) expect(list.at(index).proposals[0].metric).toBe(metric);
});

test("a lazy array reads as an array does", () => {
  const squares = lazyArray(4, (index) => index ** 2);
  expect([squares.slice(1, 3), squares.at(-1), squares[4], squares.findLastIndex((n) => n < 2)]).toEqual([
    [1, 4],
    9,
    undefined,
    1,
  ]);
  expect(JSON.stringify([squares, [squares].flat()])).toBe("[[0,1,4,9],[0,1,4,9]]");
});
