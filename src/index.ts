// The library. docs/library.md describes each export.
export { assertExpectations, checkExpectations, type ExpectationResult } from "./analysis/assert.js";
export { simulate } from "./analysis/engines/rule.js";
export type { Diagnostic } from "./engine/diagnostic.js";
export type { Result, Summary } from "./engine/result.js";
export type { Scenario } from "./engine/scenario.js";
export type { SimulateOptions } from "./engine/simulate.js";
export { InputError } from "./input/diagnostics.js";
export { type LoadOptions, loadScenario } from "./input/scenario/source.js";
