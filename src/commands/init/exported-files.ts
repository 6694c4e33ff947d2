// Finds the exported metrics among `init`'s arguments, and works out from their names what each one holds.

import { basename } from "node:path";
import { compact, groupBy, uniq, unzip } from "es-toolkit";
import { filesIn } from "../../input/files/folders.js";
import { readTextFile } from "../../input/files/text.js";
import { measureIn, wordsOf } from "../../input/manifest/meaning.js";
import { queueOf } from "../../input/manifest/queues.js";
import type { Setup } from "../../input/manifest/setup.js";
import type { Inspection, SeriesDescription } from "../../input/series/describe.js";
import { inspectSeries } from "../../input/series/index.js";
import type { SeriesOptions } from "../../input/series/types.js";
import { Problems } from "../../messages/problems.js";
import { maxOf, mean, sum } from "../../sim/statistics.js";
import { exportFileOf } from "./sizing.js";

export type Role = "arrivals" | "completions" | "visible" | "inFlight" | "backlog" | "replicas" | "ready";

export interface ExportedFile {
  path: string;
  /** False if it was found in a folder. */
  named: boolean;
  inspection: Inspection;
}

/** One series, which may be in several files. */
export interface Exported {
  /** Unset for one of the autoscaler's metrics. */
  role?: Role;
  metric?: string;
  paths: string[];
  pick: Pick<SeriesOptions, "series" | "sum">;
  /** Of a flow. `isGuessed`: nothing says whether its values are counts or rates. */
  unit: "count" | "counter" | "/s" | "/min";
  isGuessed: boolean;
  /** For a flow, a rate a second. */
  mean: number;
  peak: number;
  /** Near its start. */
  first: number;
  named: boolean;
}

const NAMES = /\.(csv|tsv|json|txt|log)(\.gz)?$/i;
const MANIFEST = /\b(apiVersion|kind|manifests)["']?\s*:/;
/** A queue's name in a series' name: as a label or a tag, or before the name of one of SQS's metrics. */
const QUEUE_IN_NAME = /queue_?(?:name)?[=:] ?"?([\w.-]+)|([\w.-]+) (?:Approximate|NumberOf)/i;
/** Series that differ only in these are parts of one figure. */
const PART_LABELS = /^(pod|instance|code|status|method|path|uri|route|handler|partition)(_\w+)?$/;
/** The first that fits counts, and `undefined` is none of the roles. A depth is known by the same words as a metric. */
const WORDS: [RegExp, Role | undefined][] = [
  [/\b(min|max) ?(replicas|pods)\b|\b(unavailable|updated|terminating|surge|bytes|size|errors?|failed)\b/, undefined],
  // Only the sum of such a count means anything.
  [/\bmessages (sent|deleted)\b.*\b(average|maximum|minimum|sample count)\b/, undefined],
  [/\b(replicas|pods) (ready|available)\b|\b(ready|available) (replicas|pods)\b|^ready$/, "ready"],
  [/\b(replicas|pods)\b/, "replicas"],
  [/\b(deleted|completed|completions|acked|processed)\b/, "completions"],
  [/\b(sent|arrivals|published|enqueued|hits|requests total)\b/, "arrivals"],
];

/** The files among the paths, and in their folders, that hold series. One that the user names must be readable. */
export function exportedFilesIn(paths: string[], problems: Problems): ExportedFile[] {
  return paths.flatMap((given) =>
    filesIn(given, NAMES).flatMap((path) => {
      const named = path === given;
      const file = NAMES.test(path) ? new Problems().attempt(() => readTextFile(path)) : undefined;
      if (!file || MANIFEST.test(file.text)) return [];
      const inspection = (named ? problems : new Problems()).attempt(() => inspectSeries([file], {}));
      return inspection && inspection.events === undefined ? { path, named, inspection } : [];
    }),
  );
}

/** With other autoscalers about, a file is this one's only if it has its name, or its queue's. */
export function exportedFor(
  name: string,
  setup: Setup,
  files: ExportedFile[],
  isAlone: (file: ExportedFile) => boolean,
): Exported[] {
  const names = compact([name, ...setup.metrics.map((each) => queueOf(each)?.name)]);
  const isNamed = ({ path, inspection }: ExportedFile): boolean =>
    [basename(path), ...inspection.series.map((series) => series.name)].some((text) =>
      text.split(/[^\w-]+/).some((word) => names.includes(word)),
    );
  const all = files.filter((file) => isAlone(file) || isNamed(file)).flatMap((file) => seriesIn(file, name, setup));
  // The pages of an export, or its days, are one series.
  return Object.values(
    groupBy(all, ({ role, metric, pick, title }) => JSON.stringify([role, metric, pick, title])),
  ).map((parts) => ({
    ...parts[0],
    paths: parts.flatMap(({ paths }) => paths),
    mean: mean(parts.map((part) => part.mean)),
    peak: maxOf(parts.map(({ peak }) => peak)),
  }));
}

function seriesIn(
  { path, named, inspection }: ExportedFile,
  name: string,
  setup: Setup,
): (Exported & { title: string })[] {
  const stem = basename(path).replace(NAMES, "");
  // An autoscaler's or a queue's own name, such as `sent-mail`, says nothing of what is measured.
  const own = compact([name, ...setup.metrics.map((each) => queueOf(each)?.name)]);
  const bare = (text: string): string =>
    wordsOf(
      text
        .split(/(?=[\s.:/])|(?<=[\s.:/])/)
        .filter((word) => !own.includes(word))
        .join(""),
    ).trim();
  const metrics = setup.metrics.map(({ metric }) => metric.spec.name);
  const ofFile = metrics.find((metric) => [exportFileOf(name, metric), `${metric}.json`].includes(`${stem}.json`));
  const queues = compact(setup.metrics.map((each) => queueOf(each)?.name?.toLowerCase()));
  const isOfOwnQueue = ({ name: text }: SeriesDescription): boolean => {
    const queue = QUEUE_IN_NAME.exec(text)?.slice(1).find(Boolean);
    return !queue || queues.length === 0 || queues.includes(queue.toLowerCase());
  };
  const classed = inspection.series.filter(isOfOwnQueue).map((series) => {
    // The file's name cannot tell its series apart, unless they are the parts of one figure.
    const isWhole = uniq(inspection.series.map((each) => each.name.split("{")[0])).length === 1;
    const role = roleIn(bare(series.name), isWhole ? bare(stem) : "");
    const metric =
      metrics.find((each) => series.name.split("{")[0] === each) ?? (roleIn(bare(series.name)) ? undefined : ofFile);
    return { series, metric, role: metric ? undefined : role };
  });
  return Object.values(groupBy(classed, ({ role, metric }) => JSON.stringify([role, metric]))).flatMap((group) => {
    const [{ series, role, metric }] = group;
    const isFlow = role === "arrivals" || role === "completions";
    const isAll = group.length === inspection.series.length;
    const wholes = group.map((each) =>
      each.series.name.replace(/(\w+)="[^"]*"/g, (pair, label) => (PART_LABELS.test(label) ? "" : pair)),
    );
    if ((!role && !metric) || (group.length > 1 && !(isAll && isFlow && uniq(wholes).length === 1))) return [];
    // The commands that `init` prints export a rate, but from CloudWatch.
    const isOwnExport = basename(path) === exportFileOf(name, "arrivals") && !/cloudwatch/i.test(inspection.format);
    const stated =
      unitOf(series, bare(`${series.name} ${stem}`)) ??
      (isOwnExport ? "/s" : /cloudwatch/i.test(inspection.format) ? "count" : undefined);
    const unit = stated ?? "/s";
    const [average, peak, first] = unzip(
      group.map(({ series: each }) => {
        const values = [each.mean, each.max, each.profile.find((value) => value !== null) ?? each.mean];
        if (!isFlow || unit === "/s") return values;
        const grown = (each.max - each.min) / (each.lastSeconds - each.firstSeconds);
        return unit === "counter"
          ? [grown, 2 * grown, grown]
          : values.map((count) => count / (unit === "/min" ? 60 : each.stepSeconds));
      }),
    ).map((values) => sum(values));
    return {
      role,
      metric,
      title: series.name,
      paths: [path],
      pick: group.length > 1 ? { sum: true } : isAll ? {} : { series: series.name },
      unit,
      isGuessed: isFlow && !stated,
      mean: average,
      peak,
      first,
      named,
    };
  });
}

/** A role that one of the names states comes before one that its words only suggest. */
function roleIn(...names: string[]): Role | undefined {
  const stated = names.map((words) => WORDS.find(([pattern]) => pattern.test(words))).find(Boolean);
  const measure = stated ? undefined : names.map(measureIn).find(Boolean);
  return measure === "arrivalRate" ? "arrivals" : measure === "oldestAge" ? undefined : (measure ?? stated?.[1]);
}

function unitOf({ name, kind }: SeriesDescription, words: string): Exported["unit"] | undefined {
  if (/\b(per min(ute)?|rpm)\b/.test(words)) return "/min";
  if (/\b(i?rate(\d+\w)?|rps|per s(ec(ond)?)?)\b/.test(words) || /as_rate/.test(name)) return "/s";
  if (kind === "counter" || /^[\w:]+_total(\{|$)/.test(name)) return "counter";
  return kind === "count" || /\bnumber of messages\b|\brequest count\b/.test(words) ? "count" : undefined;
}
