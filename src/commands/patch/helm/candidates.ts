// The changes to a chart's values that might set a field. They come in groups that can be tried together, the likeliest first.

import { intersection, range, sortBy, uniq } from "es-toolkit";
import { type Edit, Field, formatPath, isRecord, type Path } from "../../../input/files/field.js";
import { meansSame } from "../../../input/manifest/apply-edits.js";
import { wordsOf } from "../../../input/manifest/meaning.js";
import type { Step } from "../repository.js";

export function candidatesFor(step: Step, values: Field, wanted: Field): Edit[][] {
  const { path, from, to } = step;
  const words = wordsOf(`${formatPath(path)} ${typeof from === "object" ? JSON.stringify(from) : ""}`).split(" ");
  const likeness = (field: Field): number => intersection(wordsOf(formatPath(field.path)).split(" "), words).length;
  const all = sortBy(fieldsIn(values), [(field) => -likeness(field), (field) => field.path.length]);
  const leaves = all.filter(({ value }) => value === null || typeof value !== "object");
  const setting = (fields: Field[], value: (field: Field) => unknown): Edit[] =>
    fields.map((field) => ({ path: field.path, value: value(field) }));

  const isItem = typeof path.at(-1) === "number";
  const equal = from === undefined ? [] : all.filter(({ value }) => meansSame(value, from));
  const [number, newNumber] = [from, to].map((value) => /^([\d.]+)[a-z]+$/i.exec(String(value))?.[1]);
  const isRemoval = to === undefined && typeof from === "object";
  const scalars = isRemoval ? fieldsIn(new Field(from, values.origin)).map(({ value }) => value) : [];
  const direct = isRemoval
    ? [
        setting(equal, (field) => (typeof field.path.at(-1) === "number" ? undefined : null)),
        setting(
          leaves.filter(({ value }) => typeof value === "number" && scalars.includes(value)),
          () => null,
        ),
        ...leaves
          .filter((field) => field.value === true && likeness(field) > 0)
          .map((field) => setting([field], () => false)),
      ]
    : isItem
      ? [
          all
            .filter(({ value }) => Array.isArray(value))
            .map((list) => ({ path: [...list.path, list.items.length], value: to })),
        ]
      : [
          setting(equal, (field) => (to === undefined ? null : likeOld(field, to))),
          // The template adds the unit.
          setting(number && newNumber ? leaves.filter(({ value }) => String(value) === number) : [], (field) =>
            likeOld(field, newNumber),
          ),
        ];

  // A field that the values do not state yet may be in a block that the template passes on as it is.
  const open = all.filter(
    ({ value }) => value === null || value === "" || (typeof value === "object" && Object.keys(value).length === 0),
  );
  const maps = uniq([...all.filter(({ value }) => isRecord(value) || value === null), values]);
  const below = (rest: Path, value: unknown): Edit[] => maps.map((map) => ({ path: [...map.path, ...rest], value }));
  const cuts = range(path.length - 1, 0, -1).filter((cut) => typeof path[cut] === "string");
  const parts = cuts
    .filter((cut) => path.slice(cut).every((key) => typeof key === "string"))
    .map((cut) => below(path.slice(cut), to ?? null));
  const blocks = cuts.flatMap((cut) => {
    const block = wanted.get(...path.slice(0, cut + 1)).value;
    // A copy of a pod's whole template does not belong in a values file.
    return /^(spec|template|containers)$/.test(String(path[cut]))
      ? []
      : [setting(open, () => block), below([path[cut]], block)];
  });
  return [...direct, ...parts, ...blocks];
}

function fieldsIn(field: Field): Field[] {
  return [...field.keys.map((key) => field.get(key)), ...field.items].flatMap((each) => [each, ...fieldsIn(each)]);
}

/** A number stays a number, and a text a text. */
function likeOld({ value: old }: Field, value: unknown): unknown {
  if (typeof old === "string" && typeof value === "number") return String(value);
  return typeof old === "number" && typeof value === "string" && /^[\d.]+$/.test(value) ? Number(value) : value;
}
