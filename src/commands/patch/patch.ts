// Works out the new text of each file, and checks it by rendering. It writes nothing.

import { partition } from "es-toolkit";
import type { ObjectEdit } from "../../input/manifest/object-edits.js";
import { listed } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import type { Recommendation } from "../shared/recommendations.js";
import { brokenBounds } from "./bounds.js";
import { ownText } from "./files.js";
import { Renderer, type Repository, type Texts } from "./repository.js";
import { doubtAboutRest } from "./rest.js";
import { refuseStale, stepsOf } from "./steps.js";

export interface Outcome {
  recommendation: Recommendation;
  /** `where` is unset for an edit that the repository had already. */
  made: { edit: ObjectEdit; where?: string }[];
  missed: { edit: ObjectEdit; why: string }[];
  /** Why the edits that can be made may not be safe without the others. */
  doubt?: string;
}

export interface Patched {
  description: string;
  outcomes: Outcome[];
  /** The recommendations for objects that are elsewhere. */
  elsewhere: Recommendation[];
  texts: Texts;
  originals: Map<string, string | undefined>;
  /** The texts may be written. */
  isWhole: boolean;
}

export const NOTHING: Patched = {
  description: "",
  outcomes: [],
  elsewhere: [],
  texts: new Map(),
  originals: new Map(),
  isWhole: true,
};

export function patch(recommendations: Recommendation[], repository: Repository, mayBePartial: boolean): Patched {
  const renderer = new Renderer(repository);
  const { description } = repository;
  const [here, others] = partition(
    recommendations.map((recommendation) => ({ recommendation, ...stepsOf(recommendation, renderer.today) })),
    ({ steps }) => steps.length > 0,
  );
  if (here.length === 0) {
    const [{ object }] = recommendations[0].edits;
    const names = renderer.today.filter(({ kind }) => kind === object.kind).map(({ id }) => id);
    throw inputError(
      "no-object",
      `There is no ${object.kind} ${object.name}${recommendations.length > 1 ? ", nor any other object that is to change," : ""} in ${description}.${names.length > 0 ? ` It has ${listed(names.slice(0, 5))}.` : ""}`,
      "Give the manifests, the overlay or the chart that this cluster is deployed from. For a chart, check --release and --values.",
    );
  }
  const all = here.flatMap(({ steps }) => steps);
  refuseStale(all);
  const { texts, made, missed } = repository.place(
    all.filter(({ state }) => state === "pending"),
    renderer,
  );
  const surprises = renderer.surprises(
    repository.render(texts),
    all.filter((step) => made.has(step)),
  );
  if (surprises.length > 0)
    throw inputError(
      "wrong-render",
      `With the edits made, ${description} would differ from the recommendation in ${listed(surprises.slice(0, 5))}.`,
      "No file was changed. Make the change by hand, from patch.yaml.",
    );

  const outcomes = here.map(({ recommendation, steps, absent }): Outcome => {
    const own = steps.filter((step) => !missed.has(step)).map((step) => ({ edit: step.edit, where: made.get(step) }));
    const left = [
      ...steps.flatMap((step) => (missed.has(step) ? [{ edit: step.edit, why: missed.get(step) ?? "" }] : [])),
      ...absent.map((edit) => ({ edit, why: "that object is not here" })),
    ];
    const [kept, lost] = [own, left].map((side) => side.map(({ edit }) => edit));
    const [broken] = renderer
      .expected(steps.filter((step) => made.has(step)))
      .filter(({ id }) => steps.some((step) => step.id === id))
      .flatMap(({ id, field }) => brokenBounds(field).map((text) => `in ${id}, ${text}`));
    if (broken && left.length === 0)
      throw inputError(
        "stale-edit",
        `With the edits made, ${broken}.`,
        "No file was changed. Scan or tune again with these manifests.",
      );
    return { recommendation, made: own, missed: left, doubt: broken ?? doubtAboutRest(kept, lost) };
  });
  return {
    description,
    outcomes,
    elsewhere: others.map(({ recommendation }) => recommendation),
    texts,
    originals: new Map([...texts.keys()].map((path) => [path, ownText(path)])),
    isWhole: outcomes.every(({ missed, doubt }) => missed.length === 0 || (mayBePartial && !doubt)),
  };
}
