// What `patch` needs of a repository, whether it holds plain manifests, a Kustomize overlay or a Helm chart.

import { compact, keyBy, union, uniq } from "es-toolkit";
import { type Field, formatPath } from "../../input/files/field.js";
import { changedPaths, meansSame, type Placed, withPlaced } from "../../input/manifest/apply-edits.js";
import { Problems } from "../../messages/problems.js";
import type { Recommendation } from "../shared/recommendations.js";

/** An object as it would be applied. Secrets are among them, since no change to one may go unseen. */
export interface Rendered {
  id: string;
  kind: string;
  name: string;
  namespace?: string;
  field: Field;
}

/** An edit, at its place in one of the rendered objects. */
export interface Step extends Placed {
  id: string;
  recommendation: Recommendation;
}

/** The new text of each file, by its path. */
export type Texts = Map<string, string>;

export interface Placement {
  texts: Texts;
  /** Where each step was made. */
  made: Map<Step, string>;
  /** Why each of the others could not be. */
  missed: Map<Step, string>;
}

export interface Repository {
  /** What it is, and what was assumed to render it. */
  description: string;
  /** Throws an InputError if it cannot be rendered. No file is touched. */
  render(texts: Texts): Rendered[];
  place(steps: Step[], renderer: Renderer): Placement;
}

/** Each step that is not made yet. One that was missed comes again, since a later step may have freed it from an anchor. */
export function* stepsToTry(steps: Step[], { made }: Placement): Generator<Step> {
  for (const step of steps) if (!made.has(step)) yield step;
  const last = steps.findLastIndex((step) => made.has(step));
  for (const step of steps.slice(0, Math.max(0, last))) if (!made.has(step)) yield step;
}

export function renderedFrom(documents: Field[]): Rendered[] {
  const all = documents.flatMap((field): Field[] => (field.get("items").present ? field.get("items").items : [field]));
  const counts = new Map<string, number>();
  return all.map((field) => {
    const [kind = "", name = "", namespace] = [["kind"], ["metadata", "name"], ["metadata", "namespace"]].map(
      (path) => field.get(...path).text,
    );
    const key = `${kind} ${compact([namespace, name]).join("/")}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return { id: counts.get(key) === 1 ? key : `${key} (${counts.get(key)})`, kind, name, namespace, field };
  });
}

/** Judges what other texts of the files would do. */
export class Renderer {
  readonly today: Rendered[];
  /** What differs from one render to the next, such as a random password or the time. */
  private readonly noise = new Set<string>();

  constructor(private readonly repository: Repository) {
    this.today = repository.render(new Map());
  }

  /** Undefined if they cannot be rendered. */
  rendered(texts: Texts): Rendered[] | undefined {
    return new Problems().attempt(() => this.repository.render(texts));
  }

  expected(steps: Step[]): Rendered[] {
    return this.today.map((each) => ({
      ...each,
      field: withPlaced(
        each.field,
        steps.filter(({ id }) => id === each.id),
      ),
    }));
  }

  /** The fields in which these objects are not today's with just these steps made. */
  surprises(objects: Rendered[], steps: Step[]): string[] {
    const all = differingFields(this.expected(steps), objects);
    const left = (): string[] => uniq(all.filter(({ key }) => !this.noise.has(key)).map(({ text }) => text));
    // This render comes after that of the objects, so a clock that had moved on for them has for it too.
    if (left().length > 0)
      for (const { key } of differingFields(this.today, this.repository.render(new Map()))) this.noise.add(key);
    return left();
  }
}

/** Undefined if its object is gone. */
export function isMadeIn(objects: Rendered[], { id, path, from, to }: Step): boolean | undefined {
  const field = objects.find((each) => each.id === id)?.field;
  if (!field) return undefined;
  if (typeof path.at(-1) !== "number") return meansSame(field.get(...path).value, to);
  return field.get(...path.slice(0, -1)).items.some((item) => meansSame(item.value, to ?? from)) === (to !== undefined);
}

/** The `key` of an object that only one side has is its kind, since its name may be what is random. */
function differingFields(a: Rendered[], b: Rendered[]): { key: string; text: string }[] {
  const [first, second] = [a, b].map((all) => keyBy(all, ({ id }) => id));
  return union(Object.keys(first), Object.keys(second)).flatMap((id) => {
    if (!first[id] || !second[id]) return [{ key: (first[id] ?? second[id]).kind, text: id }];
    const texts = changedPaths(first[id].field.value, second[id].field.value).map(
      (path) => `${formatPath(path)} of ${id}`,
    );
    return texts.map((text) => ({ key: text, text }));
  });
}
