// Formulas of queueing theory, and the comparison of a mean over seeds with one.
import { expect } from "vitest";
import { loadScenario, simulate } from "../../src/index.js";

const SEEDS = 12;
export const exponential = (mean) => ({ exponential: { mean } });
export const NO_TIMEOUT = { visibilityTimeout: "none" };

export function acrossSeeds(scenario) {
  const loaded = loadScenario(scenario);
  return Array.from({ length: SEEDS }, (_, seed) => simulate(loaded, { seed, detail: false }).summary);
}

export function expectNear(samples, exact) {
  const mean = samples.reduce((a, b) => a + b) / samples.length;
  const error = Math.sqrt(samples.reduce((a, b) => a + (b - mean) ** 2, 0) / (samples.length - 1) / samples.length);
  expect(Math.abs(mean - exact)).toBeLessThan(4 * error);
  // A wide interval would hold anything.
  expect(error).toBeLessThan(0.02 * exact);
}

export function erlangB(servers, offered) {
  let blocked = 1;
  for (let n = 1; n <= servers; n++) blocked = (offered * blocked) / (n + offered * blocked);
  return blocked;
}

export function erlangC(servers, offered) {
  const blocked = erlangB(servers, offered);
  return blocked / (1 - (offered / servers) * (1 - blocked));
}
