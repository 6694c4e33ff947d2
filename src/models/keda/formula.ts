// A `scalingModifiers` formula, in the expr language. It is only ever interpreted, never run as code.
import { median } from "es-toolkit";
import { maxOf, mean, minOf, sum } from "../../sim/statistics.js";

/** `null` is expr's nil, which stands for a trigger in fallback. */
export type Value = number | boolean | null | Value[];

export type Formula =
  | { kind: "constant"; value: number | boolean | null; whole?: boolean }
  /** A trigger, a `let` variable, or `#` for the item that a predicate looks at. */
  | { kind: "name"; name: string }
  | { kind: "list"; items: Formula[] }
  | { kind: "call"; operator: FormulaOperator; operands: Formula[] }
  /** `1 < a <= 5` has two operators and three operands. */
  | { kind: "comparison"; operators: FormulaComparison[]; operands: Formula[] }
  | { kind: "predicate"; operator: Predicate; list: Formula; body: Formula }
  | { kind: "let"; name: string; value: Formula; body: Formula };

/** The formula cannot be worked out from these values. */
export class FormulaError extends Error {}

type Lazy = () => Value;

function numberOf(value: Value): number {
  if (value === null) throw new FormulaError("it does arithmetic on a trigger that has no value");
  return Number(value);
}

const listOf = (value: Value): Value[] => (Array.isArray(value) ? value : [value]);
const isTrue = (value: Value): boolean => numberOf(value) !== 0;
const arithmetic =
  (apply: (...numbers: number[]) => number) =>
  (...operands: Lazy[]): Value =>
    apply(...operands.map((operand) => numberOf(operand())));
const statistic =
  (apply: (numbers: number[]) => number) =>
  (...operands: Lazy[]): Value => {
    const numbers = operands.flatMap((operand) => listOf(operand())).map(numberOf);
    return numbers.length > 0 ? apply(numbers) : 0;
  };

/** An operand is worked out only if it is needed, so `a != nil && a > 5` is safe. */
const OPERATORS = {
  "+": arithmetic((a, b) => a + b),
  "-": arithmetic((a, b) => a - b),
  "*": arithmetic((a, b) => a * b),
  "/": arithmetic((a, b) => a / b),
  "%": arithmetic((a, b) => a % b),
  "**": arithmetic((a, b) => a ** b),
  "??": (a, b) => a() ?? b(),
  "==": (a, b) => a() === b(),
  "!=": (a, b) => a() !== b(),
  "&&": (a, b) => isTrue(a()) && isTrue(b()),
  "||": (a, b) => isTrue(a()) || isTrue(b()),
  "!": (a) => !isTrue(a()),
  "?:": (test, yes, no) => (isTrue(test()) ? yes() : no()),
  in: (item, list) => listOf(list()).includes(item()),
  abs: arithmetic(Math.abs),
  ceil: arithmetic(Math.ceil),
  floor: arithmetic(Math.floor),
  round: arithmetic((a) => Math.sign(a) * Math.round(Math.abs(a))),
  int: arithmetic(Math.trunc),
  float: arithmetic((a) => a),
  min: statistic(minOf),
  max: statistic(maxOf),
  mean: statistic(mean),
  median: statistic(median),
  len: (list) => listOf(list()).length,
} satisfies Record<string, (...operands: Lazy[]) => Value>;

const COMPARISONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
} satisfies Record<string, (a: number, b: number) => boolean>;

/** Each takes the list's items, and what the predicate gave for each. */
const PREDICATES = {
  count: (_, results) => results.filter(isTrue).length,
  all: (_, results) => results.every(isTrue),
  any: (_, results) => results.some(isTrue),
  none: (_, results) => !results.some(isTrue),
  one: (_, results) => results.filter(isTrue).length === 1,
  filter: (items, results) => items.filter((_, index) => isTrue(results[index])),
  map: (_, results) => results,
  sum: (_, results) => sum(results.map(numberOf)),
} satisfies Record<string, (items: Value[], results: Value[]) => Value>;

export type FormulaOperator = keyof typeof OPERATORS;
export type FormulaComparison = keyof typeof COMPARISONS;
export type Predicate = keyof typeof PREDICATES;

/** Throws a FormulaError where expr would fail. */
export function evaluate(formula: Formula, names: Map<string, Value>): Value {
  const inner = (part: Formula): Value => evaluate(part, names);
  switch (formula.kind) {
    case "constant":
      return formula.value;
    case "name":
      return names.get(formula.name) ?? null;
    case "list":
      return formula.items.map(inner);
    case "call": {
      const apply: (...operands: Lazy[]) => Value = OPERATORS[formula.operator];
      return apply(...formula.operands.map((operand) => () => inner(operand)));
    }
    case "comparison": {
      let left = numberOf(inner(formula.operands[0]));
      return formula.operators.every((operator, index) => {
        const before = left;
        left = numberOf(inner(formula.operands[index + 1]));
        return COMPARISONS[operator](before, left);
      });
    }
    case "predicate": {
      const items = listOf(inner(formula.list));
      const results = items.map((item) => evaluate(formula.body, new Map(names).set("#", item)));
      return PREDICATES[formula.operator](items, results);
    }
    case "let":
      return evaluate(formula.body, new Map(names).set(formula.name, inner(formula.value)));
  }
}
