// A ScaledObject's `advanced.scalingModifiers`: the formula that stands between its triggers and its HPA.

import { Problems } from "../../../messages/problems.js";
import { evaluate, type Formula, FormulaError } from "../../../models/keda/formula.js";
import { COMPOSITE_METRIC, type Fallback, type ScaledObjectSpec } from "../../../models/keda/spec.js";
import type { Field } from "../../files/field.js";
import { parseFormula } from "./formula.js";
import { checkFormula } from "./formula-types.js";
import { Metadata, warnRefused } from "./metadata.js";
import { externalSpec, type ReadTrigger } from "./trigger.js";

/** Undefined, with errors, if the formula cannot be read. It marks a fallback that the target switches off. */
export function readModifiers(
  field: Field,
  triggers: ReadTrigger[],
  fallback: Fallback | undefined,
  problems: Problems,
): ScaledObjectSpec["modifiers"] {
  const metadata = new Metadata(field, problems);
  const formula = readFormula(field.get("formula"), triggers, problems);
  metadata.required("target");
  const target = field.get("target");
  const metric = externalSpec(
    COMPOSITE_METRIC,
    field.get("metricType"),
    target,
    metadata.number("target") ?? 1,
    problems,
  );
  if (fallback && metadata.isWhole("target")) metric.wholeTarget = true;
  else if (fallback && target.present) {
    fallback.ignored = true;
    const message = `KEDA never falls back for this object, because the formula's target (${target.value}) is not written as a whole number.`;
    const hint = "Write the target with no decimal point. To keep the same ratio, multiply the formula too.";
    problems.warn("keda-fallback-ignored", message, hint, target.place);
  }
  return formula && { formula, activationTarget: metadata.number("activationTarget") ?? 0, metric };
}

function readFormula(field: Field, triggers: ReadTrigger[], problems: Problems): Formula | undefined {
  const polled = triggers.filter(({ polled }) => polled);
  const names = polled.map(({ spec }) => spec.name);
  const onRefused = (why: string, hint: string): void => warnRefused(field, why, hint, problems);
  const formula = problems.attempt(() => {
    const tree = parseFormula(field.text ?? "", onRefused);
    checkFormula(tree, names, onRefused);
    return tree;
  }, field.place);
  if (!formula) return undefined;

  const named = polled.flatMap(({ field }) => field.get("name").text ?? []);
  const withNamedOnly = new Problems();
  withNamedOnly.attempt(() => checkFormula(formula, named, () => {}));
  if (withNamedOnly.errors.length > 0)
    onRefused("calls a trigger that has no name by its type", "Add `name` beside the trigger's type.");
  const zero = names.find((zeroed) => dividesByZero(formula, new Map(names.map((name) => [name, +(name !== zeroed)]))));
  if (zero !== undefined || dividesByZero(formula, new Map(names.map((name) => [name, 0])))) {
    const message = `The formula divides by zero when ${zero ?? "every trigger"} is 0. The simulation takes that as 0, as KEDA does on x86-64. On another processor it may scale to the maximum.`;
    problems.warn("keda-formula-divides-by-zero", message, "Guard the divisor: a / max(b, 1).", field.place);
  }
  return formula;
}

function dividesByZero(formula: Formula, values: Map<string, number>): boolean {
  try {
    const result = evaluate(formula, values);
    return typeof result === "number" && !Number.isFinite(result);
  } catch (error) {
    if (error instanceof FormulaError) return false;
    throw error;
  }
}
