import jsep from "jsep";
import { type Formula, OPERATORS } from "../../models/keda/formula.js";
import { didYouMean, inputError } from "../diagnostics.js";

const LONGEST = 2000;
const WORDS: Record<string, string> = { and: "&&", or: "||", not: "!" };
const SUPPORTED =
  "A formula may use numbers, trigger names, + - * / % **, comparisons, && || !, ?:, ??, min, max, abs, ceil, floor, round, int and float.";

/** Turns the text of a formula into a tree of known operations. Nothing in it is ever run. */
export function parseFormula(text: string, triggers: string[]): Formula {
  // KEDA's language is larger than this reader, so only a wrong name shows that KEDA would refuse the formula too.
  const refusal = (why: string, hint = SUPPORTED, code = "formula-not-modelled"): Error =>
    inputError(code, `The formula cannot be read: ${why}.`, hint);
  if (text.length > LONGEST) throw refusal(`it is longer than ${LONGEST} characters`);

  const call = (operator: string, operands: jsep.Expression[]): Formula => {
    const known = OPERATORS.get(operator);
    if (!known) throw refusal(`${operator} is not modelled`);
    if (operands.length < known.least || operands.length > known.most)
      throw refusal(`${operator} cannot take ${operands.length} values`);
    return { kind: "call", operator, operands: operands.map(convert) };
  };
  const convert = (expression: jsep.Expression): Formula => {
    const node = expression as jsep.CoreExpression;
    switch (node.type) {
      case "Literal":
        if (typeof node.value !== "number" && typeof node.value !== "boolean")
          throw refusal(`${node.raw} is not a number`);
        return { kind: "number", value: Number(node.value) };
      case "Identifier":
        if (node.name === "nil") return { kind: "nil" };
        if (!triggers.includes(node.name))
          throw refusal(`no trigger is named ${node.name}`, didYouMean(node.name, triggers), "invalid-manifest");
        return { kind: "trigger", name: node.name };
      case "UnaryExpression":
        if (node.operator === "!") return call("!", [node.argument]);
        return call(node.operator, [{ type: "Literal", value: 0 }, node.argument]);
      case "BinaryExpression": {
        const left = node.left as jsep.CoreExpression;
        // In KEDA's language a power binds tighter than a sign: -a ** 2 is negative.
        if (node.operator === "**" && left.type === "UnaryExpression")
          return convert({ ...left, argument: { ...node, left: left.argument } });
        return call(node.operator, [node.left, node.right]);
      }
      case "ConditionalExpression":
        return call("?:", [node.test, node.consequent, node.alternate]);
      case "CallExpression":
        return call(String(node.callee.name ?? "this call"), node.arguments);
      default:
        throw refusal("it is not one arithmetic expression");
    }
  };

  let tree: jsep.Expression;
  try {
    // In KEDA's language ^ is a power, and ?? binds tighter than any arithmetic.
    jsep.addBinaryOp("??", 20);
    const symbols = text.replace(/\b(and|or|not)\b/g, (word) => WORDS[word]).replaceAll("^", "**");
    // The parser drops brackets, so those that hold a sign are kept as a call that changes nothing.
    tree = jsep(symbols.replace(/(?<!\w\s*)\((?=\s*[-+!])/g, "float("));
  } catch (error) {
    throw refusal(error instanceof Error ? error.message : "it is malformed");
  }
  return convert(tree);
}
