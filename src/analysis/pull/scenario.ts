// Turns one autoscaler's history into a scenario, and the tables that it reads.
import { formatDuration, formatInstant, plural } from "../../engine/format.js";
import type { Problems } from "../../input/diagnostics.js";
import type { Edit } from "../../input/field.js";
import { type Entry, guess, known } from "../draft/entries.js";
import { guessedStartup, type Setup } from "../draft/setup.js";
import { closedLoopEntries } from "./closed-loop.js";
import type { History } from "./history.js";
import { type Load, loadOf } from "./load.js";
import { metricSourcesOf } from "./metrics.js";
import { clipped, extentOf, mapped, quantile, type Series, type Span, totalOf, valueAt } from "./series.js";
import { statedIn, withEdits } from "./settings.js";
import { type Table, Tables } from "./tables.js";

export interface Model {
  /** Null for a replay. */
  kind: "queue" | "service" | null;
  load: Load["basis"] | null;
  /** The `--query` that would make the load a measured one. */
  missingQuery: "arrivals" | null;
  replayedMetrics: string[];
  entries: Entry[];
  tables: Table[];
}

const CLOSED_LOOP_KEYS = ["work", "queue", "service", "arrivals", "loadScale"];
const FEWEST_STARTUPS = 3;

/** `compared` is the part of the history that the manifests' policy made. */
export function modelOf(history: History, setup: Setup, compared: Span, edits: Edit[], problems: Problems): Model {
  const { span, replicas, traffic } = history;
  const stated = statedIn(edits);
  const tables = new Tables();
  const load = loadOf(history, setup, stated, tables, problems);
  const pulls = traffic.kind
    ? traffic.kind === "queue"
    : setup.kind.certain
      ? setup.kind.pulls
      : (stated.pulls ?? setup.kind.pulls);
  const metrics = metricSourcesOf(history, setup, load, tables, problems);
  const isKafka = traffic.queue?.broker === "kafka";
  const partitions = traffic.partitions
    ? known("queue.partitions", traffic.partitions, "measured")
    : guess("queue.partitions", setup.autoscaler.policy.hpa.maxReplicas);
  const entries = [
    known("start", formatInstant(span.fromSeconds)),
    known("duration", formatDuration(span.toSeconds - span.fromSeconds)),
    known("initialReplicas", replicas.values.find(Number.isFinite)),
    startupEntry(history, setup, tables),
    ...(load ? closedLoopEntries(history, setup, load, stated, pulls) : []),
    ...(isKafka ? [partitions] : []),
    ...metrics.entries,
    ...observedEntries(history, compared, load !== undefined, metrics.replayed, tables).filter(({ path }) =>
      ["replicas", "backlog", "visible"].includes(String(path[1])),
    ),
  ];
  if (!load) {
    problems.warn(
      "no-arrivals",
      "No arrivals were found, so the scenario is a replay. It shows what the autoscaler decides, but not how long work waits.",
      `To make it a closed loop, add --query 'arrivals=${pulls ? 'messages_published_total{queue="$name"}' : 'requests_total{namespace="$namespace",service="$name"}'}', with your own counter.`,
    );
  } else if (load.basis === "cpu") {
    const message =
      "No arrivals were found, so the load is inferred from CPU. Pod counts can be trusted, but latency rests on a guessed work.time.";
    problems.warn(
      "no-arrivals",
      message,
      "To measure the load, add --query arrivals=SELECTOR with a counter of requests or messages.",
    );
  }
  const unusable = load ? [pulls ? "service" : "queue"] : CLOSED_LOOP_KEYS;
  const forReplay = ({ path }: Edit): boolean => !load && isKafka && path.join() === "queue,partitions";
  const edited = withEdits(
    withEdits(entries, edits.filter(forReplay), [], problems),
    edits.filter((edit) => !forReplay(edit)),
    unusable,
    problems,
  );
  return {
    kind: load ? (pulls ? "queue" : "service") : null,
    load: load?.basis ?? null,
    missingQuery: load?.basis === "arrivals" || load?.basis === "completions" ? null : "arrivals",
    replayedMetrics: metrics.replayed,
    entries: edited,
    tables: tables.all,
  };
}

function startupEntry({ startupSeconds: samples, replicas, ready }: History, setup: Setup, tables: Tables): Entry {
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
  // Little's law again: the time that pods spent unready, over the pods that were added.
  const unready = totalOf(mapped(replicas, (count, seconds) => Math.max(0, count - valueAt(ready, seconds))));
  const added = replicas.values.reduce(
    (total, count, index) => total + (Math.max(0, count - replicas.values[index - 1]) || 0),
    0,
  );
  if (unready === 0 || added < FEWEST_STARTUPS) return guessedStartup(setup);
  return guess("pods.startup", `${Math.ceil(unready / added)}s`, "from how far the ready pods trail the replicas");
}

function observedEntries(
  history: History,
  compared: Span,
  closed: boolean,
  replayed: string[],
  tables: Tables,
): Entry[] {
  const { replicas, ready, traffic, seen, span } = history;
  const bounds = {
    ...(compared.fromSeconds > span.fromSeconds && { from: formatInstant(compared.fromSeconds) }),
    ...(compared.toSeconds < span.toSeconds && { to: formatInstant(compared.toSeconds) }),
  };
  const observed = (
    path: string[],
    series: Series | undefined,
    fileFor?: (series: Series) => string,
    more: object = {},
  ): Entry[] => {
    if (!series || !extentOf(clipped(series, compared))) return [];
    const file = fileFor?.(series) ?? tables.fileFor(path.join("-"), series);
    return [known(["observed", ...path], { ...Tables.term(file, series), ...more, ...bounds })];
  };
  const ofWork = (): Entry[] => [
    ...observed(["backlog"], traffic.backlog),
    ...observed(["visible"], traffic.visible),
    ...(["mean", "p50", "p95", "p99"] as const).flatMap((key) => observed(["latency", key], traffic.latency?.[key])),
    ...observed(["failed"], traffic.failed, undefined, { unit: "/s" }),
  ];
  return [
    ...observed(["replicas"], replicas),
    ...observed(["ready"], ready),
    ...(closed ? ofWork() : []),
    ...[...seen].flatMap(([name, series]) =>
      replayed.includes(name) ? [] : observed(["metrics", name], series, (own) => tables.metricFile(name, own)),
    ),
  ];
}
