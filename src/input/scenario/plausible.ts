// The other values that fit a recording about as well as a calibrated scenario's own.
import { Problems } from "../../messages/problems.js";
import { type Field, startsWith } from "../files/field.js";
import type { Context } from "./context.js";
import { applyEdit, editsOf, readPath, type Settings } from "./overrides.js";
import type { ScenarioData } from "./schema.js";
import { validateScenario } from "./validate.js";

/** A search resolves one document many times, and checking its entries once is enough. */
const checked = new WeakSet<Field>();

/** What the user sets stays as set, so the entries lose those keys. `written` is the document without the settings. */
export function readPlausible(
  { plausible = [] }: ScenarioData,
  written: Field,
  set: Settings,
  context: Context,
): Settings[] {
  const { problems } = context;
  if (!checked.has(written) && problems.errors.length === 0) {
    for (const [index, entry] of plausible.entries()) check(entry, context.root.get("plausible", index), context);
    if (problems.errors.length === 0) checked.add(written);
  }
  const fixed = editsOf(set).map(({ path }) => path);
  const isFree = ([key]: [string, unknown]): boolean => {
    const { path } = readPath(key);
    return !fixed.some((other) => startsWith(path, other) || startsWith(other, path));
  };
  return plausible.map((entry): Settings => Object.fromEntries(Object.entries(entry).filter(isFree)));
}

function check(entry: Settings, { place }: Field, { root, problems }: Context): void {
  const found = new Problems();
  found.attempt(() => {
    const edits = editsOf(entry);
    if (edits.some(({ path }) => ["hpa", "manifests", "plausible", "extends"].includes(String(path[0])))) {
      const message = "An entry of `plausible` changes the model's inputs, and cannot change the policy or the files.";
      found.error("invalid-value", message, "To try another policy, use --set or --manifest.", place);
    } else validateScenario(edits.reduce(applyEdit, root), found);
  });
  problems.add(...found.errors.map((error) => ({ ...error, at: place })));
}
