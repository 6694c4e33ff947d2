import { mapValues, omit, omitBy, uniq } from "es-toolkit";
import { queueOf } from "../input/manifest/queues.js";
import type { Setup } from "../input/manifest/setup.js";
import type { Series, Span } from "../input/recording/series.js";
import { clipped, extentOf, mapped, secondsWhere, totalOf, valueAt, within } from "../input/recording/series.js";
import type { Diagnostic } from "../messages/diagnostic.js";
import { formatDuration, formatInstant, formatShare } from "../messages/format.js";
import type { Problems } from "../messages/problems.js";
import { InputError } from "../messages/problems.js";
import { chooseReading, SeveralReadings } from "./choose-reading.js";
import { estimatedPods } from "./estimated-pods.js";
import { verdictOn } from "./evidence.js";
import type { History, Pods, Traffic } from "./history.js";
import { secondsMetricFailed } from "./hpa-status.js";
import { policyOf } from "./policy.js";
import type { Inquiry, Records, Source } from "./source.js";
import { NoHistory, subjectOf, withNames } from "./source.js";

// One autoscaler's history from all the sources. The pods and the traffic each come from the first that has them.

export interface HistoryOptions {
  span: Span;
  labels: Record<string, string>;
  traffic: Record<string, string>;
}

interface Opened extends Records {
  name: string;
}

const SERIES = ["arrivals", "completions", "failed", "backlog", "visible", "inFlight", "oldestAge"] as const;
/** Data that starts or ends this near the range's edge is not worth a word. */
const SLACK_SECONDS = 300;

export async function historyOf(
  sources: Source[],
  setup: Setup,
  options: HistoryOptions,
  problems: Problems,
): Promise<History> {
  const inquiry = inquiryOf(setup, options, problems);
  const opened = sources.map((source) => ({ name: source.name, ...source.recordsOf(inquiry) }));
  const lacking: Diagnostic[] = [];
  const counted = await firstOf(opened, lacking, ({ pods }) => pods?.());
  const [lackOfPods] = lacking;
  const recorded = counted?.found;
  const { from, objection, ...found } = await trafficIn(opened, recorded, inquiry, lacking);
  const traffic = settled(found, recorded?.replicas, problems);
  const depth = traffic.backlog ?? traffic.visible;
  const pods = recorded ?? (depth && estimatedPods(setup, traffic, depth, options.span));
  // Without its pods, only the queue's own name shows that the traffic is this workload's.
  const isNamed = inquiry.queue?.name !== undefined && (traffic.queue?.broker === "sqs" || setup.autoscaler.policy.job);
  if (!pods || (!recorded && !isNamed)) throw new InputError(lacking.slice(0, 1));
  for (const each of lacking)
    if (each === lackOfPods ? !recorded : from.length === 0) problems.add({ ...each, severity: "warning" });
  if (!recorded)
    problems.note(
      "no-replicas",
      "No count of pods is recorded, so the model is checked against the queue alone, and the manifests' policy is taken to be the one that ran.",
      "A source that has kube-state-metrics' counts settles both: add --prometheus URL or --datadog.",
    );

  if (recorded && !recorded.ready && !setup.autoscaler.policy.job)
    problems.note(
      "no-ready",
      `${counted.name} has no count of the ready pods, so each is taken to be ready once it is wanted.`,
    );

  const flow = traffic.arrivals ?? traffic.completions;
  const flowing = flow && extentOf(flow);
  // A counter's first step is unknown, which is no reason to start later.
  const late = flow && flowing && flowing.fromSeconds - pods.span.fromSeconds > 2 * flow.stepSeconds;
  const span =
    within(flowing && { ...flowing, ...(!late && { fromSeconds: pods.span.fromSeconds }) }, pods.span) ?? pods.span;
  const cut = (series: Series | undefined): Series | undefined => {
    const part = series && clipped(series, span);
    return part && extentOf(part) && part;
  };
  const { hpa, ...rest } = pods;
  const replicas = clipped(pods.replicas, span);
  const ages = setup.metrics.flatMap(({ measure, metric }): [string, Series][] =>
    measure === "oldestAge" && traffic.oldestAge ? [[metric.spec.name, traffic.oldestAge]] : [],
  );
  const history: Omit<History, "policy"> = {
    ...rest,
    from: uniq([counted?.name ?? [], from].flat()),
    span,
    replicas,
    replicasEstimated: !recorded,
    ready: cut(pods.ready),
    maxReplicas: hpa.maxReplicas,
    secondsMetricFailed: secondsMetricFailed(replicas, hpa, setup),
    seen: new Map([...ages, ...pods.seen].flatMap(([name, all]) => (cut(all) ? [[name, clipped(all, span)]] : []))),
    traffic: { ...traffic, ...Object.fromEntries(SERIES.map((key) => [key, cut(traffic[key])])) },
    objection,
  };
  const isTrafficShort = !recorded || lengthOf(pods.span) - lengthOf(span) > SLACK_SECONDS;
  const short = isTrafficShort ? `${from.at(-1)} has this workload's traffic` : `${counted?.name} has this workload`;
  warnOfMissingTime(history, options.span, short, problems);
  return { ...history, policy: policyOf(setup, hpa, pods.usage, replicas, span, problems) };
}

function inquiryOf(setup: Setup, { span, labels, traffic }: HistoryOptions, problems: Problems): Inquiry {
  const { name, namespace = labels.namespace ?? "" } = subjectOf(setup.autoscaler);
  const { queue, vhost, region, account, ...choices } = mapValues(traffic, (text) =>
    withNames(text, { namespace, name }),
  );
  const named = setup.metrics.map(queueOf).find(Boolean);
  const stated = omitBy({ name: queue, vhost, region, account }, (value) => value === undefined);
  return {
    setup,
    span,
    labels,
    choices,
    queue: named || queue ? { ...named, ...stated, ...(queue && { isPattern: false }) } : undefined,
    problems,
  };
}

/** What each source lacked is added to `lacking`. */
async function firstOf<T>(
  sources: Opened[],
  lacking: Diagnostic[],
  read: (source: Opened) => Promise<T | undefined> | undefined,
): Promise<{ name: string; found: T } | undefined> {
  for (const source of sources) {
    try {
      const found = await read(source);
      if (found) return { name: source.name, found };
    } catch (error) {
      if (!(error instanceof NoHistory)) throw error;
      lacking.push(...error.diagnostics);
    }
  }
  return undefined;
}

/** The series that the user named, and those of the first source with a reading for the other roles. */
async function trafficIn(
  sources: Opened[],
  pods: Pods | undefined,
  inquiry: Inquiry,
  lacking: Diagnostic[],
): Promise<Traffic & Pick<History, "from" | "objection">> {
  const stated = await firstOf(sources, lacking, ({ stated }) => stated?.(pods));
  const own = omitBy(stated?.found ?? { origins: {} }, (value) => value === undefined) as Traffic;
  const isQueue = Boolean(own.backlog ?? own.visible);
  const chosen = await firstOf(sources, lacking, async ({ name, readings }) => {
    try {
      const all = (await readings(pods)).filter(({ kind }) => !isQueue || kind === "queue");
      return chooseReading(name, all.map(withDepths), pods, inquiry);
    } catch (error) {
      if (error instanceof SeveralReadings && (own.arrivals || own.completions)) return undefined;
      throw error;
    }
  });
  // A stated series also replaces what was counted together with the one that it replaces.
  const replaced = [
    ...(own.arrivals ? ["failed" as const] : []),
    ...(own.visible && !own.backlog && !chosen?.found.origins.backlog ? ["backlog" as const] : []),
  ];
  const found = chosen && omit(chosen.found, replaced);
  const traffic = withDepths({
    ...found,
    ...own,
    kind: isQueue ? "queue" : found?.kind,
    queue: found?.queue ?? inquiry.queue,
    origins: { ...omit(found?.origins ?? {}, replaced), ...own.origins },
  });
  const isStated = Object.keys(own.origins).length > 0;
  const verdict = isStated && verdictOn(traffic, pods, inquiry.setup);
  const objection =
    verdict && "objection" in verdict
      ? `The traffic that --query names does not fit this workload: ${verdict.objection}.`
      : undefined;
  if (objection)
    inquiry.problems.warn("traffic-mismatch", objection, "Check the selectors. A scan recommends nothing from it.");
  return {
    ...traffic,
    objection,
    from: [isStated ? stated?.name : undefined, chosen?.name].filter((name) => name !== undefined),
  };
}

/** Any two of the three depths give the backlog, or the messages in flight. */
function withDepths<T extends Traffic>(traffic: T): T {
  const { visible, inFlight } = traffic;
  const backlog =
    traffic.backlog ?? (visible && inFlight && mapped(visible, (value, seconds) => value + valueAt(inFlight, seconds)));
  const rest =
    backlog && visible && mapped(backlog, (value, seconds) => Math.max(0, value - valueAt(visible, seconds)));
  return { ...traffic, backlog, inFlight: inFlight ?? rest };
}

/** A counter's series come and go with pods and connections. Where none exists but its exporter was up, it counted 0. */
function settled(traffic: Traffic, replicas: Series | undefined, problems: Problems): Traffic {
  const depth = traffic.backlog ?? traffic.visible;
  const zeroed = (rates: Series | undefined, isUp: (seconds: number) => boolean): Series | undefined =>
    rates && mapped(rates, (rate, seconds) => (Number.isNaN(rate) && isUp(seconds) ? 0 : rate));
  const sameExporter = traffic.queue?.broker === "rabbitmq" && traffic.inFlight !== undefined;
  const idle = (seconds: number): boolean =>
    depth
      ? sameExporter && valueAt(depth, seconds) >= 0 && valueAt(depth, seconds + depth.stepSeconds) >= 0
      : valueAt(replicas, seconds) === 0;
  const [arrivals, completions] = [zeroed(traffic.arrivals, idle), zeroed(traffic.completions, idle)];
  const failed = zeroed(traffic.failed, (seconds) => valueAt(arrivals, seconds) >= 0);
  // Publishers that connect for less than a scrape interval never show in RabbitMQ's counters.
  const missed =
    arrivals &&
    completions &&
    depth &&
    totalOf(completions) - (depth.values.find(Number.isFinite) ?? 0) > 1.2 * totalOf(arrivals) + 100;
  if (missed) {
    const message = `${traffic.origins.arrivals?.name} counts far fewer arrivals than were completed, so it is not used.`;
    problems.warn("arrivals-incomplete", message, "The load is inferred from completions and depth instead.");
  }
  return { ...traffic, arrivals: missed ? undefined : arrivals, completions, failed };
}

function lengthOf({ fromSeconds, toSeconds }: Span): number {
  return toSeconds - fromSeconds;
}

function warnOfMissingTime(
  { span, replicas, traffic }: Omit<History, "policy">,
  asked: Span,
  whatIsShort: string,
  problems: Problems,
): void {
  if (lengthOf(asked) - lengthOf(span) > Math.max(SLACK_SECONDS, 2 * replicas.stepSeconds))
    problems.warn(
      "short-history",
      `${whatIsShort} only from ${formatInstant(span.fromSeconds)} to ${formatInstant(span.toSeconds)}: ${formatDuration(lengthOf(span))} of the ${formatDuration(lengthOf(asked))} asked for.`,
      "The rest is past the retention, or was not recorded. The scenario covers the time that has data.",
    );
  for (const [name, series] of Object.entries({ replicas, arrivals: traffic.arrivals })) {
    const seconds = series ? secondsWhere(series, Number.isNaN) : 0;
    const outcome =
      name === "replicas" ? "That time is left out of the backtest." : "The rate before each gap is used through it.";
    if (seconds > 0)
      problems.warn(
        "gaps",
        `The ${name} have no data for ${formatDuration(seconds)}, which is ${formatShare(seconds / lengthOf(span))} of the recording.`,
        outcome,
      );
  }
}
