import { compact, difference, uniq } from "es-toolkit";
import type { Field } from "../../input/files/field.js";
import { formatPath } from "../../input/files/field.js";
import type { Placed } from "../../input/manifest/apply-edits.js";
import { changedPaths, meansSame, withPlaced } from "../../input/manifest/apply-edits.js";
import { Problems } from "../../messages/problems.js";
import type { Recommendation } from "../shared/recommendations.js";

// What `patch` needs of a repository, whether it holds plain manifests, a Kustomize overlay or a Helm chart.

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
  /** The fields that differ from one render to the next, such as a random password. */
  private readonly noise: string[];

  constructor(private readonly repository: Repository) {
    this.today = repository.render(new Map());
    this.noise = differingFields(this.today, repository.render(new Map()));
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
    return difference(differingFields(this.expected(steps), objects), this.noise);
  }
}

/** Undefined if its object is gone. */
export function isMadeIn(objects: Rendered[], { id, path, from, to }: Step): boolean | undefined {
  const field = objects.find((each) => each.id === id)?.field;
  if (!field) return undefined;
  if (typeof path.at(-1) !== "number") return meansSame(field.get(...path).value, to);
  return field.get(...path.slice(0, -1)).items.some((item) => meansSame(item.value, to ?? from)) === (to !== undefined);
}

function differingFields(a: Rendered[], b: Rendered[]): string[] {
  const [first, second] = [a, b].map((all) => Object.fromEntries(all.map(({ id, field }) => [id, field.value])));
  return uniq(
    changedPaths(first, second).map(([id, ...path]) =>
      first[id] && second[id] ? `${formatPath(path)} of ${id}` : String(id),
    ),
  );
}
