// The library. docs/reference/library.md describes each export.

export type { Result, Summary } from "./engine/result.js";
export type { Scenario } from "./engine/scenario.js";
export type { SimulateOptions } from "./engine/simulate.js";
export { type LoadOptions, loadScenario } from "./input/scenario/source.js";
export type { Diagnostic } from "./messages/diagnostic.js";
export { InputError } from "./messages/problems.js";
export { assertExpectations, checkExpectations, type ExpectationResult } from "./trials/assert.js";
export { simulate } from "./trials/engines/rule.js";
