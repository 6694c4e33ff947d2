// Finds the value that sets a field by trying candidates, and never reads a template.

import { basename, resolve, sep } from "node:path";
import { compact, escapeRegExp, isEqual, maxBy, orderBy, uniq } from "es-toolkit";
import { type Edit, Field, formatPath } from "../../../input/files/field.js";
import { readYaml } from "../../../input/files/yaml.js";
import { yamlText } from "../../../input/files/yaml-write.js";
import { listed } from "../../../messages/format.js";
import { inputError, Problems } from "../../../messages/problems.js";
import { invariant } from "../../../sim/invariant.js";
import type { Recommendation } from "../../shared/recommendations.js";
import { editedText, ownText } from "../files.js";
import { leavesOf, privateTextsOf } from "../private-values.js";
import { isMadeIn, type Placement, type Renderer, type Repository, type Step, stepsToTry } from "../repository.js";
import { stepsOf } from "../steps.js";
import { candidatesFor } from "./candidates.js";
import type { Chart } from "./chart.js";

/** A chart with a thousand values needs about a hundred for one field. */
const MOST_RENDERS = 300;

export function helmRepository(chart: Chart, recommendations: Recommendation[]): Repository {
  const { release, namespace } = releaseOf(chart, recommendations);
  return {
    description: `the chart ${chart.folder}, as the release ${release}${namespace ? ` in ${namespace}` : ""}`,
    render: (texts) => chart.render(texts, release, namespace),
    place: (steps, renderer) => {
      const placement: Placement = { texts: new Map(), made: new Map(), missed: new Map() };
      let values = new Field(chart.mergedValues(release), { locate: () => ({ file: chart.target }) });
      for (const step of stepsToTry(steps, placement)) {
        const found = new KeySearch(chart, values, step, steps, placement, renderer).find();
        if (typeof found === "string") placement.missed.set(step, found);
        else {
          values = values.edited([found.edit]);
          placement.texts.set(chart.target, found.text);
          for (const each of found.steps) {
            placement.made.set(each, `${formatPath(found.edit.path)} in ${chart.target}`);
            placement.missed.delete(each);
          }
        }
      }
      return placement;
    },
  };
}

/** Many services may share one chart, and then only the name of the values file, or the values, tell which this is. */
function releaseOf(chart: Chart, recommendations: Recommendation[]): { release: string; namespace?: string } {
  const words = resolve(chart.target).split(sep).slice(-3).join("/");
  const stated = leavesOf(chart.stated.map(({ documents }) => documents)).map(({ text }) => text);
  const isSupported = (release: string): boolean =>
    chart.stated.length === 0 ||
    [chart.options.release, chart.name, basename(resolve(chart.folder)), ...stated].includes(release);
  const scored = chart.releases().flatMap((each) => {
    const objects = new Problems().attempt(() => chart.render(new Map(), each.release, each.namespace)) ?? [];
    const steps = recommendations.flatMap((recommendation) => stepsOf(recommendation, objects).steps);
    const isNamed = new RegExp(`(^|[^a-z\\d])${escapeRegExp(each.release)}($|[^a-z\\d])`).test(words);
    const score = [+isNamed, +steps.every(({ state }) => state !== "stale"), steps.length];
    return steps.length > 0
      ? [{ ...each, score, names: uniq(steps.map(({ recommendation }) => recommendation.folder)) }]
      : [];
  });
  const [best, ...rest] = orderBy(
    scored,
    [0, 1].map((place) => (each: (typeof scored)[number]) => each.score[place]),
    ["desc", "desc"],
  );
  // Its errors, or else the objects that it lacks, are then reported as for any release.
  if (!best) return chart.releases().at(0) ?? { release: "release" };
  const tied = [best, ...rest.filter(({ score }) => isEqual(score.slice(0, 2), best.score.slice(0, 2)))];
  const isAlone = tied.every(({ names }) => isEqual(names, best.names));
  if (isAlone && tied.some(({ release, score }) => score[0] || isSupported(release)))
    return maxBy(tied, ({ score }) => score[2]) ?? best;
  const names = listed(uniq(tied.map(({ release, namespace }) => compact([namespace, release]).join("/"))).slice(0, 8));
  throw inputError(
    "unknown-release",
    isAlone
      ? `The chart could be the release ${names}, but nothing says that ${chart.target} is for it.`
      : `The chart could be any of the releases ${names}.`,
    "Name the one that these values are for, with --release and --namespace.",
  );
}

interface Found {
  edit: Edit;
  text: string;
  /** One value may set several fields that are all to change alike. */
  steps: Step[];
}

class KeySearch {
  private renders = 0;
  private nearMiss: string | undefined;
  private readonly file: string;
  private readonly text: string;
  private readonly own: Field;

  constructor(
    private readonly chart: Chart,
    private readonly values: Field,
    private readonly step: Step,
    private readonly all: Step[],
    private readonly placement: Placement,
    private readonly renderer: Renderer,
  ) {
    const file = chart.target;
    this.file = file;
    this.text = placement.texts.get(file) ?? ownText(file) ?? "";
    this.own = readYaml({ name: file, text: this.text }).at(0) ?? new Field({}, values.origin);
  }

  /** Or why there is none. */
  find(): Found | string {
    const wanted = this.renderer
      .expected([...this.placement.made.keys(), this.step])
      .find(({ id }) => id === this.step.id);
    invariant(wanted !== undefined, "a step has its object");
    for (const group of candidatesFor(this.step, this.values, wanted.field)) {
      const found = this.among(group);
      if (found) return found;
    }
    return (
      this.nearMiss ?? (this.renders < MOST_RENDERS ? "the chart has no value for it" : "no value was found for it")
    );
  }

  /** All are changed at once, and the half that reaches the field is looked at more closely. */
  private among(edits: Edit[]): Found | undefined {
    if (edits.length === 0 || this.renders++ >= MOST_RENDERS) return undefined;
    const inFile = this.inFile(edits);
    const objects = this.renderer.rendered(new Map([[this.file, yamlText(this.own.edited(inFile).value)]]));
    if (objects && isMadeIn(objects, this.step) === false) return undefined;
    if (edits.length > 1) {
      const half = Math.ceil(edits.length / 2);
      return this.among(edits.slice(0, half)) ?? this.among(edits.slice(half));
    }
    if (!objects || !isMadeIn(objects, this.step)) return undefined;
    const { made } = this.placement;
    const steps = this.all.filter((each) => !made.has(each) && isMadeIn(objects, each));
    const surprises = this.renderer.surprises(
      objects,
      this.all.filter((each) => made.has(each) || steps.includes(each)),
    );
    const source = this.copiedFrom(inFile);
    const text = surprises.length === 0 && !source ? editedText(this.text, inFile) : undefined;
    const key = formatPath(edits[0].path);
    if (text !== undefined) return { edit: edits[0], text, steps };
    this.nearMiss ??=
      surprises.length > 0
        ? `its value ${key} would also change ${listed(surprises.slice(0, 3))}`
        : source
          ? `it would take a copy of values from ${source}, which may be private or move on, so change ${key} there`
          : `in ${this.file}, an anchor shares ${key} with another value`;
    return undefined;
  }

  /** The earlier values file, such as one of secrets, of which these edits would repeat more than amounts and names. */
  private copiedFrom(edits: Edit[]): string | undefined {
    const written = edits.flatMap(({ value }) => (typeof value === "object" ? privateTextsOf(value) : []));
    return this.chart.stated
      .slice(0, -1)
      .find(({ documents }) => privateTextsOf(documents).some((text) => written.some((own) => own.includes(text))))
      ?.file;
  }

  /** Helm replaces a list whole, so the file needs all of one that it does not have yet. */
  private inFile(edits: Edit[]): Edit[] {
    const edited = this.values.edited(edits);
    return edits.map((edit) => {
      const list = edit.path.slice(
        0,
        Math.max(
          0,
          edit.path.findIndex((key) => typeof key === "number"),
        ),
      );
      return list.length > 0 && !this.own.get(...list).present
        ? { path: list, value: edited.get(...list).value }
        : edit;
    });
  }
}
