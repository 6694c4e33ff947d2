import { closest } from "fastest-levenshtein";
import type * as z from "zod";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { didYouMean, Problems } from "../../messages/problems.js";
import { type Field, formatPath, isRecord, type Path } from "../files/field.js";
import { type ScenarioData, scenarioSchema } from "./schema.js";
import { complaint, complaintIn } from "./values.js";

/** Keys that mean something with nothing after them. Any other null is an absent key. */
const BARE_KEYS = ["queue", "service", "rollout", "metricOutage"];
/** Their contents are Kubernetes' to judge. */
const OPAQUE_KEYS = ["manifests", "setPolicy", "plausible"];
const KINDS: Record<string, string> = {
  object: "a mapping",
  record: "a mapping",
  array: "a list",
  string: "text",
  boolean: "true or false",
};

/** Errors that would only follow from a section being unreadable, with those sections. */
const FOLLOWS_FROM: Record<string, string[] | undefined> = {
  "missing-source": ["metrics", "load", "targets", "stages"],
  "invalid-source": ["load"],
  "several-autoscalers": ["stages"],
  "no-autoscaler": ["stages"],
  "missing-work-time": ["work"],
  "missing-requests": ["pods", "targets"],
  "cannot-infer": ["work", "pods", "targets"],
  "outside-run": ["start", "duration", "timezone"],
  "invalid-event": ["load", "cluster", "metrics", "targets", "stages"],
  "invalid-expectation": ["load", "duration", "metrics", "cluster", "targets", "events", "observed", "stages", "price"],
};

export interface Validated {
  /** The sections that are valid, so that their files and names can be checked too. */
  data: ScenarioData;
  isConsequence(error: Diagnostic): boolean;
}

/** Checks a scenario against the schema, and reports every problem at its place. */
export function validateScenario(root: Field, problems: Problems): Validated {
  const sections = withoutNulls(root.value) as Record<string, unknown>;
  const parsed = scenarioSchema.safeParse(sections, { error: () => complaint() });
  if (parsed.success) return { data: parsed.data, isConsequence: () => false };

  const found = new Problems();
  for (const issue of parsed.error.issues) report(issue, root, found);
  problems.add(...found.all.sort((a, b) => (a.at?.line ?? 0) - (b.at?.line ?? 0)));
  const known = Object.keys(scenarioSchema.shape);
  const invalid = parsed.error.issues.flatMap(({ path }) => path.slice(0, 1).map(String));
  const misspelt = Object.keys(sections).flatMap((key) => (known.includes(key) ? [] : closest(key, known)));
  const valid = Object.entries(sections).filter(([key]) => known.includes(key) && !invalid.includes(key));
  return {
    data: scenarioSchema.parse({ manifests: [], ...Object.fromEntries(valid) }),
    isConsequence: ({ code }) => [...invalid, ...misspelt].some((section) => FOLLOWS_FROM[code]?.includes(section)),
  };
}

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([key, child]) =>
    child === null ? BARE_KEYS.includes(key) : child !== undefined,
  );
  return Object.fromEntries(
    entries.map(([key, child]) => [key, OPAQUE_KEYS.includes(key) ? child : withoutNulls(child ?? {})]),
  );
}

function report(issue: z.core.$ZodIssue, parent: Field, problems: Problems): void {
  const field = parent.get(...(issue.path as Path));
  const name = formatPath(field.path) || "The scenario";
  const complain = (message: string, fix?: string): void =>
    problems.error("invalid-value", `${name} ${message}.`, fix, field.place);
  const { problem, hint, knownKeys = [] } = complaintIn(issue);
  if (issue.code === "unrecognized_keys") {
    for (const key of issue.keys) {
      const message = `"${key}" is not a key of ${field.path.length > 0 ? name : "a scenario"}.`;
      problems.error("unknown-key", message, didYouMean(key, knownKeys), field.get(key).place);
    }
  } else if (problem) {
    complain(problem, hint);
  } else if (issue.code === "invalid_union" && field.present) {
    for (const inner of likeliestBranch(issue.errors, field.value)) report(inner, field, problems);
  } else if (!field.present) {
    complain("is required", "Add it, with a value.");
  } else if (issue.code === "invalid_type") {
    complain(
      `must be ${KINDS[issue.expected] ?? issue.expected}`,
      issue.expected === "array"
        ? "Put it in [ ], or start each item with `- `."
        : "See docs/reference/scenario.md for its form.",
    );
  } else if (issue.code === "too_small") {
    complain("is empty", "Give it a value, or remove it.");
  } else if (issue.code === "invalid_value") {
    complain(`must be ${issue.values.join(" or ")}`, "Correct it, or remove it.");
  } else {
    complain("is not valid", "See docs/reference/scenario.md for its form.");
  }
}

/** Of the forms that a value may take, the complaints of the one that the user most likely meant. */
function likeliestBranch(branches: z.core.$ZodIssue[][], value: unknown): z.core.$ZodIssue[] {
  const scalar = typeof value !== "object";
  const atRoot = (issue: z.core.$ZodIssue): boolean => issue.path.length === 0;
  const wrongKind = (issue: z.core.$ZodIssue): boolean =>
    atRoot(issue) &&
    (issue.code === "invalid_type" || (issue.code.startsWith("invalid_") && !(scalar && complaintIn(issue).problem)));
  return branches.find((issues) => !issues.some(wrongKind)) ?? branches[0];
}
