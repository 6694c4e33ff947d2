import { didYouMean, type Problems } from "../../messages/problems.js";
import { type Field, formatPath, isRecord } from "../files/field.js";
import { isPlaceholder } from "../files/templates.js";
import { parseQuantityMilli } from "../units.js";

/** What the API server expects of a field. A list holds the shape of its items. */
export type FieldShape =
  "string" | "integer" | "quantity" | "boolean" | "any" | [FieldShape] | { [key: string]: FieldShape };

const EXPECTED = {
  string: { holds: (value: unknown) => typeof value === "string", what: "text", hint: "Put it in quotes." },
  boolean: {
    holds: (value: unknown) => typeof value === "boolean",
    what: "true or false",
    hint: "Write it without quotes.",
  },
  integer: {
    holds: (value: unknown) => Number.isInteger(value) && Math.abs(value as number) < 2 ** 31,
    what: "a whole number",
    hint: "Write it without quotes, a fraction or a unit.",
  },
  quantity: {
    holds: (value: unknown) => parseQuantityMilli(value) !== undefined,
    what: "a quantity",
    hint: "Write it as 40, 2.5, 500m, 1k or 200Mi: no space, and a lower-case k.",
  },
};

/** Keys that belong to another API version, and what to write instead. */
const MISPLACED = new Map([
  [
    "targetCPUUtilizationPercentage",
    "It belongs to autoscaling/v1. Here, write a Resource metric for cpu; with no metrics, 80% CPU applies.",
  ],
  ["metrics", "autoscaling/v1 has no metrics field. Use autoscaling/v2."],
  ["behavior", "This API version has no behavior field. Use autoscaling/v2."],
  ...["targetAverageUtilization", "targetAverageValue", "targetValue", "metricName", "metricSelector"].map(
    (key) => [key, "It belongs to autoscaling/v2beta1. Here, use `metric: {name}` and `target: {type, ...}`."] as const,
  ),
]);

/** What an HPA and a ScaledObject call the same setting. */
const SYNONYMS = [
  ["minReplicas", "minReplicaCount"],
  ["maxReplicas", "maxReplicaCount"],
  ["metrics", "triggers"],
];

/** Checks a field as the API server decodes it: a wrong type is refused, and an unknown key is dropped. */
export function decode(
  field: Field,
  shape: FieldShape,
  problems: Problems,
  root = { shape, depth: field.path.length },
): void {
  if (!field.present || shape === "any") return;
  if (typeof shape === "string") {
    const { holds, what, hint } = EXPECTED[shape];
    if (!holds(field.value)) refuseValue(field, what, hint, problems);
  } else if (Array.isArray(shape)) {
    if (!Array.isArray(field.value)) refuseValue(field, "a list", "Start each item with `- `.", problems);
    for (const item of field.items) decode(item, shape[0], problems, root);
  } else if (!isRecord(field.value)) {
    refuseValue(field, "a mapping", `Its keys are ${Object.keys(shape).join(", ")}.`, problems);
  } else {
    for (const key of field.keys) {
      const child = field.get(key);
      if (Object.hasOwn(shape, key)) decode(child, shape[key], problems, root);
      else warnDropped(child, hintFor(child, Object.keys(shape), root), problems);
    }
  }
}

/** Where a dropped key belongs, or else what was probably meant. */
function hintFor(field: Field, known: string[], root: { shape: FieldShape; depth: number }): string {
  const key = String(field.path.at(-1));
  const parent = field.path
    .slice(root.depth, -1)
    .filter((step) => typeof step === "string")
    .join(".");
  const homes = homesOf(field, root.shape, []);
  // A key that is indented too little belongs below its mapping, and one that is indented too much belongs above it.
  const related = homes.filter((home) => home.join(".").startsWith(parent) || parent.startsWith(home.join(".")));
  const places = (related.length > 0 ? related : homes).map(
    (home) => formatPath([...field.path.slice(0, root.depth), ...home]) || "the top level",
  );
  const synonym = SYNONYMS.find((pair) => pair.includes(key))?.find((other) => known.includes(other));
  if (synonym) return `Here it is called ${synonym}.`;
  const otherVersion = MISPLACED.get(key);
  if (places.length > 0 && places.length <= 3)
    return `Move it: it belongs under ${places.join(" or ").replace(/items\[\d+\]\./g, "")}.`;
  if (otherVersion && !known.includes("triggers")) return otherVersion;
  if (key === "namespace" && known.includes("kind"))
    return "An autoscaler can refer only to objects in its own namespace.";
  return didYouMean(key, known);
}

/** The paths of the mappings that have this key, with a value of its sort. */
function homesOf(field: Field, shape: FieldShape, path: string[]): string[][] {
  if (typeof shape === "string") return [];
  if (Array.isArray(shape)) return homesOf(field, shape[0], path);
  const below = Object.entries(shape).flatMap(([name, inner]) => homesOf(field, inner, [...path, name]));
  const key = String(field.path.at(-1));
  const nested = typeof field.value === "object";
  const fits = Object.hasOwn(shape, key) && (shape[key] === "any" || (typeof shape[key] === "object") === nested);
  return fits ? [path, ...below] : below;
}

export function warnDropped(field: Field, hint: string, problems: Problems): void {
  problems.warn("dropped-field", `The API server drops ${field.name}, so it has no effect.`, hint, field.place);
}

export function refuse(field: Field, why: string, hint: string, problems: Problems): void {
  problems.error("invalid-manifest", `${field.name} ${why}.`, hint, field.place);
}

export function refuseValue(field: Field, what: string, hint: string, problems: Problems): void {
  const text = field.text ?? "";
  if (/\{\{/.test(text)) {
    problems.error(
      "helm-template",
      `${field.name} is a template that has not been rendered.`,
      "Render it first: helm template . > rendered.yaml",
      field.place,
    );
  } else if (isPlaceholder(text)) {
    const message = `${field.name} is the placeholder ${text}, and the simulation needs its value.`;
    problems.error("placeholder", message, "Fill it in first, with envsubst or by hand.", field.place);
  } else {
    const shown = typeof field.value === "object" ? "" : `, not ${JSON.stringify(field.value)}`;
    refuse(field, `must be ${what}${shown}`, hint, problems);
  }
}

/** Whether the field holds a template's action or a placeholder, and not yet its value. */
export function isUnrendered({ text = "" }: Field): boolean {
  return text.includes("{{") || isPlaceholder(text);
}

/** Refuses a whole number that is missing or outside its range. */
export function checkRange(field: Field, least: number, most: number, problems: Problems): void {
  const range = most === Infinity ? `${least} or more` : `from ${least} to ${most}`;
  const { integer } = field;
  if (!field.present) refuse(field, "is required", `Give a whole number, ${range}.`, problems);
  else if (integer !== undefined && (integer < least || integer > most))
    refuse(field, `cannot be ${integer}`, `It must be ${range}.`, problems);
}

/** The field's text if it is one of the choices. Otherwise it is refused. */
export function choiceOf<T extends string>(field: Field, choices: readonly T[], problems: Problems): T | undefined {
  const choice = choices.find((candidate) => candidate === field.text);
  if (isUnrendered(field)) refuseValue(field, "one of its choices", "", problems);
  else if (!choice)
    refuse(
      field,
      field.present ? `cannot be ${JSON.stringify(field.value)}` : "is required",
      didYouMean(field.text ?? "", choices),
      problems,
    );
  return choice;
}

/** A name that becomes part of a URL path. */
export function requiredName(field: Field, problems: Problems): string {
  const text = field.text ?? "";
  if (!field.present || field.text === "") refuse(field, "is required", `Add \`${field.path.at(-1)}\`.`, problems);
  else if (/[/%]|^\.\.?$/.test(text))
    refuse(field, "may not contain / or %", "Adapters usually write | in place of /.", problems);
  return text;
}

/** A whole number that may be left out. */
export function readCount(field: Field, problems: Problems, most = Infinity): number | undefined {
  decode(field, "integer", problems);
  if (field.present) checkRange(field, 0, most, problems);
  return field.integer;
}
