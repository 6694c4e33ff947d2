/** A `scalingModifiers` formula as a tree. It is only ever interpreted, never run as code. */
export type Formula =
  | { kind: "number"; value: number }
  | { kind: "nil" }
  | { kind: "trigger"; name: string }
  | { kind: "call"; operator: string; operands: Formula[] };

/** Truth is 1 or 0, and a failed trigger is NaN, which spreads to the result unless `??` catches it. */
export const OPERATORS = new Map<string, { least: number; most: number; apply: (...operands: number[]) => number }>([
  binary("+", (a, b) => a + b),
  binary("-", (a, b) => a - b),
  binary("*", (a, b) => a * b),
  binary("/", (a, b) => a / b),
  binary("%", (a, b) => a % b),
  binary("**", (a, b) => a ** b),
  binary("??", (a, b) => (Number.isNaN(a) ? b : a)),
  binary("==", (a, b) => +(a === b || Object.is(a, b))),
  binary("!=", (a, b) => +!(a === b || Object.is(a, b))),
  comparison("<", (a, b) => a < b),
  comparison("<=", (a, b) => a <= b),
  comparison(">", (a, b) => a > b),
  comparison(">=", (a, b) => a >= b),
  binary("&&", (a, b) => (a ? b : a)),
  binary("||", (a, b) => (a === 0 ? b : a)),
  unary("!", (a) => (Number.isNaN(a) ? a : +!a)),
  unary("abs", Math.abs),
  unary("ceil", Math.ceil),
  unary("floor", Math.floor),
  unary("round", (a) => Math.sign(a) * Math.round(Math.abs(a))),
  unary("int", Math.trunc),
  unary("float", (a) => a),
  ["?:", { least: 3, most: 3, apply: (test, yes, no) => (Number.isNaN(test) ? test : test ? yes : no) }],
  ["min", { least: 1, most: 100, apply: Math.min }],
  ["max", { least: 1, most: 100, apply: Math.max }],
]);

type Operator = [string, { least: number; most: number; apply: (...operands: number[]) => number }];

function unary(name: string, apply: (a: number) => number): Operator {
  return [name, { least: 1, most: 1, apply }];
}

function binary(name: string, apply: (a: number, b: number) => number): Operator {
  return [name, { least: 2, most: 2, apply }];
}

function comparison(name: string, holds: (a: number, b: number) => boolean): Operator {
  return binary(name, (a, b) => (Number.isNaN(a) || Number.isNaN(b) ? Number.NaN : +holds(a, b)));
}

export function evaluate(formula: Formula, values: Map<string, number>): number {
  if (formula.kind === "number") return formula.value;
  if (formula.kind === "nil") return Number.NaN;
  if (formula.kind === "trigger") return values.get(formula.name) ?? Number.NaN;
  const operands = formula.operands.map((operand) => evaluate(operand, values));
  return OPERATORS.get(formula.operator)?.apply(...operands) ?? Number.NaN;
}
