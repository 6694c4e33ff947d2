// Turns one autoscaler's history into a scenario, and the tables that it reads.

import { type DraftEntry, guess, guessedStartup, known, timeText } from "../../draft/entries.js";
import { deliveryEntries, withWorkTimeOnOneLine } from "../../draft/work.js";
import { type Edit, formatPath } from "../../input/files/field.js";
import type { Setup } from "../../input/manifest/setup.js";
import { clipped, extentOf, type Series } from "../../input/recording/series.js";
import { FEWEST_STARTUPS, startupSeconds } from "../../input/recording/startup.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { formatDuration, formatInstant, plural } from "../../messages/format.js";
import type { Problems } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import { quantile } from "../../sim/statistics.js";
import type { History } from "../../sources/history.js";
import { closedLoopEntries } from "./closed-loop.js";
import { loadOf, type PulledLoad } from "./load.js";
import { metricSourcesOf } from "./metrics.js";
import { ofMainContainer } from "./process.js";
import { type Stated, scenarioEdits, statedIn, withEdit } from "./settings.js";
import { type PulledTable, Tables } from "./tables.js";

export interface PulledModel {
  /** Null for a replay. */
  kind: "queue" | "service" | null;
  load: PulledLoad["basis"] | null;
  /** The `--query` that would make the load a measured one. */
  missingQuery: "arrivals" | null;
  replayedMetrics: string[];
  /** Why nothing should be recommended from this traffic. */
  objection?: string;
  entries: DraftEntry[];
  tables: PulledTable[];
}

const CLOSED_LOOP_KEYS = ["work", "queue", "service", "arrivals", "loadScale"];
/** `compared` is the part of the history that the manifests' policy made. */
export function pulledScenario(
  history: History,
  setup: Setup,
  compared: Span,
  { set, infersAtLimit }: { set: Settings } & Pick<Stated, "infersAtLimit">,
  problems: Problems,
): PulledModel {
  const { span, replicas, traffic } = history;
  const edits = scenarioEdits(set);
  const stated = { ...statedIn(edits), infersAtLimit };
  const tables = new Tables();
  const load = loadOf(history, setup, stated, tables, problems);
  const byManifest = setup.kind.certain ? setup.kind.pulls : (stated.pulls ?? setup.kind.pulls);
  const pulls = traffic.kind ? traffic.kind === "queue" : byManifest;
  const metrics = metricSourcesOf(history, setup, load, tables, problems);
  const isKafka = traffic.queue?.broker === "kafka";
  const entries = [
    known("start", formatInstant(span.fromSeconds)),
    known("duration", formatDuration(span.toSeconds - span.fromSeconds)),
    (history.replicasEstimated ? guess : known)("initialReplicas", replicas.values.find(Number.isFinite)),
    startupEntry(history, setup, tables),
    ...(load
      ? closedLoopEntries(history, setup, load, stated, pulls)
      : deliveryEntries(setup, undefined, { broker: traffic.queue?.broker, partitions: traffic.partitions })),
    ...metrics.entries,
    ...observedEntries(history, setup, compared, load !== undefined, metrics.replayed, tables),
  ];
  warnOfMissingArrivals(load, pulls, problems);
  const isUsable = ({ path }: Edit): boolean =>
    load
      ? path[0] !== (pulls ? "service" : "queue")
      : !CLOSED_LOOP_KEYS.includes(String(path[0])) || (isKafka && path[1] === "partitions");
  // One command pulls workers and services alike, so a setting for another kind of scenario is no error.
  const unused = edits.filter((edit) => !isUsable(edit)).map(({ path }) => formatPath(path));
  if (unused.length > 0) problems.note("unused-setting", `This scenario has no use for ${unused.join(", ")}.`);
  return {
    kind: load ? (pulls ? "queue" : "service") : null,
    load: load?.basis ?? null,
    missingQuery: load?.basis === "arrivals" || load?.basis === "completions" ? null : "arrivals",
    replayedMetrics: metrics.replayed,
    objection: history.objection ?? metrics.objection,
    entries: withWorkTimeOnOneLine(edits.filter(isUsable).reduce(withEdit, entries)),
    tables: tables.all,
  };
}

function warnOfMissingArrivals(load: PulledLoad | undefined, pulls: boolean, problems: Problems): void {
  if (load && load.basis !== "cpu") return;
  const outcome = load
    ? "the load is inferred from CPU. Pod counts can be trusted, but latency depends on a guessed work.time"
    : "the scenario is a replay. It shows what the autoscaler decides, but not how long work waits";
  const example = pulls
    ? 'messages_published_total{queue="$name"}'
    : 'requests_total{namespace="$namespace",service="$name"}';
  const hint = `To measure the load, add --query 'arrivals=${example}', with the name of your own counter.`;
  problems.warn("no-arrivals", `No arrivals were found, so ${outcome}.`, hint);
}

function startupEntry({ startupSeconds: samples, replicas, ready }: History, setup: Setup, tables: Tables): DraftEntry {
  const median = quantile(samples, 0.5);
  if (samples.length >= FEWEST_STARTUPS) {
    tables.all.push({ file: "startup.csv", column: "startup (s)", samples });
    return known(
      "pods.startup.file",
      "startup.csv",
      `measured on ${plural(samples.length, "pod")}, with a median of ${formatDuration(median)}`,
    );
  }
  if (samples.length > 0)
    return guess("pods.startup", formatDuration(median), `from only ${plural(samples.length, "pod")}`);
  const lag = startupSeconds({ replicas, ready });
  if (lag === undefined) return guessedStartup(setup);
  return guess("pods.startup", `${Math.ceil(lag)}s`, "from how long the ready pods lag behind the replicas");
}

function observedEntries(
  history: History,
  setup: Setup,
  compared: Span,
  closed: boolean,
  replayed: string[],
  tables: Tables,
): DraftEntry[] {
  const { replicas, ready, traffic, seen, span, usage, restarts, oomKills } = history;
  const inSpan = (series: Series | undefined): Series | undefined => series && clipped(series, span);
  const bounds = {
    ...(compared.fromSeconds > span.fromSeconds && { from: formatInstant(compared.fromSeconds) }),
    ...(compared.toSeconds < span.toSeconds && { to: formatInstant(compared.toSeconds) }),
  };
  const observed = (
    path: string[],
    series: Series | undefined,
    fileFor?: (series: Series) => string,
    more: object = {},
  ): DraftEntry[] => {
    if (!series || !extentOf(clipped(series, compared))) return [];
    const file = fileFor?.(series) ?? tables.fileFor(path.join("-"), series);
    return [known(["observed", ...path], { ...Tables.term(file, series), ...more, ...bounds })];
  };
  const ofWork = (): DraftEntry[] => [
    ...observed(["backlog"], traffic.backlog),
    ...observed(["visible"], traffic.visible),
    ...(["mean", "p50", "p95", "p99"] as const).flatMap((key) => observed(["latency", key], traffic.latency?.[key])),
    ...(traffic.latency?.buckets.length
      ? [
          known(
            "observed.latency.buckets",
            traffic.latency.buckets.map((bound) => timeText(bound, 6)),
          ),
        ]
      : []),
    ...observed(["failed"], traffic.failed, undefined, { unit: "/s" }),
    ...observed(["memory"], inSpan(ofMainContainer(usage.memory, setup))),
    ...observed(["throttled"], inSpan(ofMainContainer(usage.throttled, setup))),
    ...observed(["restarts"], inSpan(restarts), undefined, { unit: "/s" }),
    ...observed(["oomKilled"], inSpan(oomKills), undefined, { unit: "/s" }),
  ];
  return [
    ...observed(["replicas"], history.replicasEstimated ? undefined : replicas),
    ...observed(["ready"], ready),
    ...(closed ? ofWork() : []),
    // What pods use says what they need, under whichever policy.
    ...Object.entries({ cpu: usage.meanCores, cpuMax: usage.busiestCores, memoryMax: usage.memoryMax }).flatMap(
      ([key, all]) => {
        const series = inSpan(ofMainContainer(all, setup));
        if (!series || !extentOf(series)) return [];
        return [known(["observed", key], Tables.term(tables.fileFor(key === "cpu" ? "cpuMean" : key, series), series))];
      },
    ),
    ...[...seen].flatMap(([name, series]) =>
      replayed.includes(name) ? [] : observed(["metrics", name], series, (own) => tables.metricFile(name, own)),
    ),
  ];
}
