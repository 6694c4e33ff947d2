// The type rules of the expr language, which KEDA applies before it accepts a formula.

import { didYouMean, inputError } from "../../../messages/problems.js";
import type { Formula, FormulaOperator } from "../../../models/keda/formula.js";

/** `any` is a value whose type depends on the branch that is taken. */
type Scalar = "int" | "float" | "bool" | "nil" | "any";
type Type = Scalar | { items: Scalar };
type Names = Map<string, Type>;

const ADD_COMPARISON = "Turn the number into a condition, such as a > 0.";
const ADD_CHOICE = "Turn the condition into a number, such as a > 5 ? 1 : 0.";

/** Throws an InputError for a name that means nothing. `onRefused` hears of each type that expr refuses. */
export function checkFormula(
  formula: Formula,
  triggers: string[],
  onRefused: (why: string, hint: string) => void,
): void {
  const checker = new Checker(onRefused);
  checker.number(checker.typeOf(formula, new Map(triggers.map((name) => [name, "float"]))), "its result");
}

/** The type that covers all of these. A nil takes the type of the others. */
function join(types: Scalar[]): Scalar {
  const kinds = [...new Set(types.filter((type) => type !== "nil"))];
  if (kinds.length <= 1) return kinds[0] ?? "nil";
  return kinds.every((type) => type === "int" || type === "float") ? "float" : "any";
}

const itemsOf = (type: Type): Scalar => (typeof type === "string" ? type : type.items);

class Checker {
  constructor(private readonly onRefused: (why: string, hint: string) => void) {}

  typeOf(formula: Formula, names: Names): Type {
    const inner = (part: Formula): Type => this.typeOf(part, names);
    switch (formula.kind) {
      case "constant":
        if (typeof formula.value === "number") return formula.whole ? "int" : "float";
        return formula.value === null ? "nil" : "bool";
      case "name": {
        const type = names.get(formula.name);
        if (type) return type;
        const message = `The formula cannot be read: no trigger is named ${formula.name}.`;
        throw inputError("invalid-manifest", message, didYouMean(formula.name, [...names.keys()]));
      }
      case "list":
        return { items: join(formula.items.map((item) => this.scalar(inner(item)))) };
      case "comparison":
        formula.operands.forEach((operand, index) => {
          this.number(inner(operand), `a side of ${formula.operators[Math.max(0, index - 1)]}`);
        });
        return "bool";
      case "let":
        return this.typeOf(formula.body, new Map(names).set(formula.name, inner(formula.value)));
      case "call":
        return this.typeOfCall(formula.operator, formula.operands.map(inner));
      case "predicate": {
        const { operator } = formula;
        const items = this.list(inner(formula.list), operator);
        const body = this.typeOf(formula.body, new Map(names).set("#", items));
        if (operator === "map") return { items: this.scalar(body) };
        if (operator === "sum") return this.number(body, "an item of sum");
        this.condition(body, `the predicate of ${operator}`);
        return operator === "filter" ? { items } : operator === "count" ? "int" : "bool";
      }
    }
  }

  number(type: Type, where: string): Scalar {
    if (type === "int" || type === "float" || type === "any") return type;
    const found = type === "bool" ? "true or false" : type === "nil" ? "nil" : "a list";
    this.onRefused(`needs a number as ${where}, but has ${found}`, type === "bool" ? ADD_CHOICE : "Give it a number.");
    return "any";
  }

  private typeOfCall(operator: FormulaOperator, operands: Type[]): Type {
    const numbers = (types = operands): Scalar =>
      join(types.map((type) => this.number(type, `a value for ${operator}`)));
    switch (operator) {
      case "+":
      case "-":
      case "*":
      case "abs":
        return numbers();
      case "/":
      case "**":
      case "ceil":
      case "floor":
      case "round":
      case "float":
      case "int":
        numbers();
        return operator === "int" ? "int" : "float";
      case "%":
        if (numbers() === "float")
          this.onRefused("uses % on a value that can have a fraction", "Make both sides whole numbers: int(a) % 2.");
        return "int";
      case "min":
      case "max":
        return numbers(operands.map(itemsOf));
      case "mean":
      case "median":
        numbers(operands.map(itemsOf));
        return "float";
      case "len":
        this.list(operands[0], operator);
        return "int";
      case "in":
        this.list(operands[1], operator);
        return "bool";
      case "==":
      case "!=":
        if (!operands.includes("any") && join(operands.map((type) => this.scalar(type))) === "any")
          this.onRefused(`compares a number with true or false`, ADD_COMPARISON);
        return "bool";
      case "&&":
      case "||":
      case "!":
        for (const type of operands) this.condition(type, `a value for ${operator}`);
        return "bool";
      case "??":
        return join(operands.map((type) => this.scalar(type)));
      case "?:":
        this.condition(operands[0], "the condition");
        return join(operands.slice(1).map((type) => this.scalar(type)));
    }
  }

  private condition(type: Type, where: string): void {
    if (type !== "bool" && type !== "any") this.onRefused(`needs true or false as ${where}`, ADD_COMPARISON);
  }

  private list(type: Type, operator: string): Scalar {
    if (typeof type === "string")
      this.onRefused(`needs a list for ${operator}`, "Write the values in brackets: [a, b].");
    return itemsOf(type);
  }

  private scalar(type: Type): Scalar {
    if (typeof type === "string") return type;
    const message = "The formula cannot be read: a list is not modelled in this place.";
    throw inputError("formula-not-modelled", message, "Give a list only to a function, such as max, sum or count.");
  }
}
