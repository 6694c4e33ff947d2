// A row of `kubectl get hpa`.
import { AGE } from "./lines.js";

export interface HpaRow {
  /** The words before the name: a namespace, a watch's event type, or a time that the user's shell added. */
  before: string[];
  name: string;
  reference: { kind: string; name: string };
  metrics: RowMetric[];
  /** kubectl shows two metrics, and counts the rest. */
  hiddenMetrics: number;
  minReplicas?: number;
  maxReplicas: number;
  /** The oldest layout has no such column. */
  replicas?: number;
  age?: string;
}

export interface RowMetric {
  /** As the row has it. */
  text: string;
  /** Only cpu and memory are named, and only from Kubernetes 1.30. */
  resource?: string;
  /** Unset if it is `<unknown>`. */
  current?: string;
  /** Unset if the cell cannot be read. */
  target?: string;
  average: boolean;
}

const START = String.raw`^(?:(.*?) )??(\S+) ([A-Z]\w*)/(\S+)`;
// Anything may follow, such as labels or a person's note.
const ROW = new RegExp(
  String.raw`${START} (\S*[/<].*?|\S+ \S*/.*?) (\d+|<unset>) (\d+) (\d+)(?: (${AGE}))?(?: (?!\d+(?: |$)).*)?$`,
);
const OLDEST_ROW = new RegExp(String.raw`${START} (\d+%) (\d+%|<waiting>) (\d+|<unset>) (\d+) (${AGE})$`);
const METRIC = /^(?:(\S+): )?(\S*?) ?\/ ?(\S+)( \(avg\))?$/;

export function isHpaHeader(text: string): boolean {
  return /\bNAME REFERENCE TARGETS? /i.test(text);
}

/** `text` is one line, with single spaces. */
export function parseHpaRow(text: string): HpaRow | undefined {
  if (text.length > 1000 || text.startsWith("#") || !/ [A-Z]\w*\/\S/.test(text)) return undefined;
  const oldest = OLDEST_ROW.exec(text);
  const match = oldest ?? ROW.exec(text);
  if (!match) return undefined;
  const [, before, name, kind, workload, ...rest] = match;
  const [targets, min, max, replicas, age] = oldest
    ? [`cpu: ${rest[1]}/${rest[0]}`, rest[2], rest[3], undefined, rest[4]]
    : rest;
  const [, shown = "", hidden] = /^(.*?)(?: \+ (\d+) more(?:\.\.\.|…))?$/.exec(targets ?? "") ?? [];
  return {
    before: before?.split(" ") ?? [],
    name: name.replace(/^(?:horizontalpodautoscaler|hpa)[^/]*\//, ""),
    reference: { kind, name: workloadName(workload) },
    metrics: shown === "<none>" ? [] : shown.split(/, ?/).map(metricOf),
    hiddenMetrics: Number(hidden ?? 0),
    minReplicas: min === "<unset>" ? undefined : Number(min),
    maxReplicas: Number(max),
    replicas: replicas === undefined ? undefined : Number(replicas),
    age,
  };
}

/** The oldest releases wrote Kind/name/scale. */
export function workloadName(path: string): string {
  return path.replace(/\/(?:scale)?$/, "").replace(/.*\//, "");
}

/** kubectl prints it just before the name. */
export function namespaceAmong(words: string[]): string | undefined {
  return words.length <= 3 ? /^[a-z\d]*[a-z][a-z\d-]*$/.exec(words.at(-1) ?? "")?.[0] : undefined;
}

function metricOf(text: string): RowMetric {
  const [, resource, current, target, average] = METRIC.exec(text) ?? [];
  return {
    text,
    resource,
    current: /^(?:<|$)/.test(current ?? "") ? undefined : current,
    target,
    average: Boolean(average),
  };
}
