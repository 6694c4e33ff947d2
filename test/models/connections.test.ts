import { expect, test } from "vitest";
import { loadScenario, simulate } from "../../src/index.js";
import { refusal } from "../support/index.js";
import { observe, steered } from "./support.js";

/** Each pod can do 10 requests a second, and six clients send 3 each, in turn. */
const clients = (counts, connections, rest = {}) =>
  steered(counts, {
    load: 18,
    arrivals: "even",
    service: { balancing: "roundRobin", queueLimit: 0, connections: { count: 6, ...connections } },
    work: { time: 0.099 },
    ...rest,
  });

test("new pods stay idle, so one pod goes on refusing what it cannot do", () => {
  const { at } = observe(clients({ 0: 1, 60: 3 }));
  expect(at("unconnected", 60, 90, 585)).toEqual([0, 2, 2]);
  // A request holds the one slot until just before the next but one.
  expect(at("completionRate", 585)).toEqual([9]);
});

test("a maximum age spreads the clients within that time", () => {
  const { at } = observe(clients({ 0: 1, 60: 3 }, { maxAge: "2m" }));
  expect([...at("unconnected", 90, 210), ...at("completionRate", 225)]).toEqual([2, 0, 18]);
});

test("the clients of a pod that goes find another, and lose nothing", () => {
  const { work, at } = observe(clients({ 0: 6, 60: 3 }, {}, { work: { time: 0.01 } }));
  expect([work.failed, ...at("unconnected", 120)]).toEqual([0, 0]);
});

test("a pod that turns unready keeps its clients", () => {
  const { work } = observe(clients({ 0: 2 }, {}, { events: [{ at: 60, for: 120, unready: "100%" }] }));
  expect(work.failed).toBe(0);
});

test("the batched engine refuses them, and `sticky` points to the key", () => {
  expect(() => simulate(loadScenario(clients({ 0: 1 })), { engine: "batched" })).toThrow("long-lived connections");
  expect(refusal(clients({ 0: 1 }), { "service.balancing": "sticky" })[0].hint).toContain("service.connections");
});
