// Turns the text of a formula into a tree, by the grammar of the expr language. Nothing in it is ever run.

import { inputError } from "../../../messages/problems.js";
import type { Formula, FormulaComparison, FormulaOperator, Predicate } from "../../../models/keda/formula.js";
import { keys } from "./scaler.js";

const LONGEST = 2000;
/** The work grows with a power of this depth. */
const DEEPEST_PREDICATE = 2;
const SUPPORTED = "docs/reference/keda.md lists what a formula may use.";

const TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|0[xob][\w]+|(?:\d[\d_]*(?:\.(?!\.)[\d_]*)?|\.\d[\d_]*)(?:e[+-]?\d+)?|[#$\p{L}_][\p{L}\d_]*|\*\*|\?\?|[<>=!]=|&&|\|\||\.\.|\S/giu;
const SYNONYMS = new Map(Object.entries({ and: "&&", or: "||", not: "!", "^": "**" }));
const COMPARISONS: FormulaComparison[] = ["<", "<=", ">", ">="];
const PRECEDENCE = new Map(
  Object.entries({
    0: "|",
    10: "||",
    15: "&&",
    20: "== != < <= > >= in",
    30: "+ -",
    60: "* / %",
    100: "**",
    500: "??",
  }).flatMap(([level, operators]) => keys(operators).map((operator) => [operator, Number(level)] as const)),
);
const [NOT_PRECEDENCE, SIGN_PRECEDENCE] = [50, 90];
const CONSTANTS = new Map(Object.entries({ true: true, false: false, nil: null }));

const ONE_OPERAND: FormulaOperator[] = ["abs", "ceil", "floor", "round", "int", "float", "len"];
const ANY_OPERANDS: FormulaOperator[] = ["min", "max", "mean", "median"];
const PREDICATES: Predicate[] = ["count", "all", "any", "none", "one", "filter", "map", "sum"];
/** Parts of the language that are valid, and that this reader leaves out. */
const LEFT_OUT = new Set(
  keys(`" ' \` . .. $env #index #acc matches contains startsWith endsWith find findIndex findLast findLastIndex groupBy
    sortBy reduce type string trim trimPrefix trimSuffix upper lower split splitAfter replace repeat join indexOf
    lastIndexOf hasPrefix hasSuffix toJSON fromJSON toBase64 fromBase64 now duration date timezone first last get take
    keys values toPairs fromPairs reverse uniq concat flatten sort bitand bitor bitxor bitnand bitshl bitshr bitushr bitnot`),
);

const invalid = (why: string): Error =>
  inputError("invalid-manifest", `The formula cannot be read: ${why}.`, SUPPORTED);
const notModelled = (why: string): Error =>
  inputError("formula-not-modelled", `The formula cannot be read: ${why}.`, SUPPORTED);

const call = (operator: FormulaOperator, ...operands: Formula[]): Formula => ({ kind: "call", operator, operands });

/** Throws an InputError if the text has no meaning. `onRefused` hears of what has one, although expr refuses it. */
export function parseFormula(text: string, onRefused: (why: string, hint: string) => void): Formula {
  if (text.length > LONGEST) throw notModelled(`it is longer than ${LONGEST} characters`);
  const tokens = (text.match(TOKEN) ?? []).filter((token) => !/^\/[/*]/.test(token));
  const parser = new Parser(
    tokens.map((token) => SYNONYMS.get(token) ?? token),
    onRefused,
  );
  const formula = parser.expression(0);
  parser.expect(undefined);
  return formula;
}

class Parser {
  private position = 0;
  private predicateDepth = 0;

  constructor(
    private readonly tokens: string[],
    private readonly onRefused: (why: string, hint: string) => void,
  ) {}

  /** Reads operators that bind at least as tightly as `least`. */
  expression(least: number): Formula {
    if (least === 0 && this.accept("let")) return this.binding();
    let left = this.operand();
    for (let previous = ""; ; ) {
      const negated = this.next === "!" && this.tokens[this.position + 1] === "in";
      const operator = negated ? "in" : (this.next ?? "");
      const precedence = PRECEDENCE.get(operator);
      if (precedence === undefined || precedence < least) break;
      if (previous === "??" && operator !== "??" && operator !== "|")
        this.onRefused(
          `has ${operator} straight after a ??`,
          "Put the ?? and its two sides in brackets: (a ?? 0) + b.",
        );
      previous = operator;
      if (this.nextComparison()) left = this.comparison(left, precedence);
      else {
        this.position += negated ? 2 : 1;
        if (operator === "|") left = this.functionCall(this.take(), [left]);
        // Only a power groups from the right.
        else left = call(operator as FormulaOperator, left, this.expression(precedence + +(operator !== "**")));
        if (negated) left = call("!", left);
      }
    }
    if (least > 0 || !this.accept("?")) return left;
    if (this.next === ":") throw notModelled("the operator ?: with no middle part is not modelled");
    const yes = this.expression(0);
    this.expect(":");
    return call("?:", left, yes, this.expression(0));
  }

  expect(token: string | undefined): void {
    if (!this.accept(token)) throw this.unexpected(this.next);
  }

  private get next(): string | undefined {
    return this.tokens[this.position];
  }

  private take(): string {
    const { next } = this;
    if (next === undefined) throw this.unexpected(next);
    this.position++;
    return next;
  }

  private accept(token: string | undefined): boolean {
    if (this.next !== token) return false;
    this.position++;
    return true;
  }

  private unexpected(token: string | undefined): Error {
    if (token === undefined) return invalid("it ends too soon");
    const valid = LEFT_OUT.has(token) || token === "[" || token === "{";
    return valid ? notModelled(`${token} is not modelled here`) : invalid(`${token} is out of place`);
  }

  private nextComparison(): FormulaComparison | undefined {
    return COMPARISONS.find((operator) => operator === this.next);
  }

  private comparison(first: Formula, precedence: number): Formula {
    const operators: FormulaComparison[] = [];
    const operands = [first];
    for (let operator = this.nextComparison(); operator; operator = this.nextComparison()) {
      this.position++;
      operators.push(operator);
      operands.push(this.expression(precedence + 1));
    }
    return { kind: "comparison", operators, operands };
  }

  private operand(): Formula {
    const token = this.take();
    if (token === "!") return call("!", this.expression(NOT_PRECEDENCE));
    if (token === "-" || token === "+")
      return call(token, { kind: "constant", value: 0, whole: true }, this.expression(SIGN_PRECEDENCE));
    if (token === "(") return this.enclosed(")");
    if (token === "[") return { kind: "list", items: this.commaList("]", () => this.expression(0)) };
    if (token === "if") return this.conditional();
    if (/^\.?\d/.test(token)) {
      const value = Number(token.replaceAll("_", ""));
      if (!Number.isFinite(value)) throw invalid(`${token} is not a number`);
      return { kind: "constant", value, whole: /^(0[xob].*|[\d_]+)$/i.test(token) };
    }
    const constant = CONSTANTS.get(token);
    if (constant !== undefined) return { kind: "constant", value: constant };
    if (this.next === "(") return this.functionCall(token, []);
    if (!/^(#$|[\p{L}_])/u.test(token)) throw this.unexpected(token);
    return { kind: "name", name: token };
  }

  private enclosed(end: string): Formula {
    const inner = this.expression(0);
    this.expect(end);
    return inner;
  }

  private commaList(end: string, item: (index: number) => Formula): Formula[] {
    const items: Formula[] = [];
    while (!this.accept(end)) {
      items.push(item(items.length));
      if (this.next !== end) this.expect(",");
    }
    return items;
  }

  private conditional(): Formula {
    const block = (): Formula => {
      this.expect("{");
      return this.enclosed("}");
    };
    const [test, yes] = [this.expression(0), block()];
    this.expect("else");
    return call("?:", test, yes, this.accept("if") ? this.conditional() : block());
  }

  private binding(): Formula {
    const name = this.take();
    this.expect("=");
    return { kind: "let", name, value: this.enclosed(";"), body: this.expression(0) };
  }

  /** `piped` holds the value that came before a `|`. */
  private functionCall(name: string, piped: Formula[]): Formula {
    const predicate = PREDICATES.find((candidate) => candidate === name);
    const operator = [...ONE_OPERAND, ...ANY_OPERANDS].find((candidate) => candidate === name);
    if (!predicate && !operator)
      throw LEFT_OUT.has(name) ? notModelled(`${name} is not modelled`) : invalid(`there is no function named ${name}`);
    this.expect("(");
    const operand = (index: number): Formula =>
      predicate && index + piped.length === 1 ? this.predicateBody() : this.expression(0);
    const operands = [...piped, ...this.commaList(")", operand)];
    const least = predicate && predicate !== "count" && predicate !== "sum" ? 2 : 1;
    const most = predicate ? 2 : ONE_OPERAND.some((other) => other === name) ? 1 : Infinity;
    if (operands.length < least || operands.length > most)
      throw invalid(`${name} cannot take ${operands.length} values`);
    if (operator) return call(operator, ...operands);
    const [list, body = { kind: "name", name: "#" }] = operands;
    return { kind: "predicate", operator: predicate as Predicate, list, body };
  }

  private predicateBody(): Formula {
    if (++this.predicateDepth > DEEPEST_PREDICATE) throw notModelled("its predicates are nested too deeply");
    const body = this.accept("{") ? this.enclosed("}") : this.expression(0);
    this.predicateDepth--;
    return body;
  }
}
