// One autoscaler's history from all the sources. The pods and the traffic each come from the first that has them.

import { compact, mapValues, omitBy, uniq, uniqBy } from "es-toolkit";
import { queueOf } from "../input/manifest/queues.js";
import type { Setup } from "../input/manifest/setup.js";
import { clipped, extentOf, type Series, secondsWhere, within } from "../input/recording/series.js";
import type { Diagnostic } from "../messages/diagnostic.js";
import { formatDuration, formatInstant, formatShare } from "../messages/format.js";
import { InputError, type Problems } from "../messages/problems.js";
import { lengthOf, type Span } from "../sim/span.js";
import { estimatedPods } from "./estimated-pods.js";
import { type History, trafficReadBy } from "./history.js";
import { secondsMetricFailed } from "./hpa-status.js";
import { policyOf } from "./policy.js";
import { type Inquiry, type Source, subjectOf, withNames } from "./source.js";
import { firstOf, TRAFFIC_SERIES, wholeTraffic } from "./traffic.js";

export interface HistoryOptions {
  span: Span;
  labels: Record<string, string>;
  traffic: Record<string, string>;
  queries: Record<string, string>;
}

/** Data that starts or ends this near the range's edge is not worth a word. */
const SLACK_SECONDS = 300;

export async function historyOf(
  sources: Source[],
  setup: Setup,
  options: HistoryOptions,
  problems: Problems,
): Promise<History> {
  const inquiries = inquiriesOf(setup, options, problems);
  const [inquiry] = inquiries;
  const opened = sources.map((source) => ({ name: source.name, ...source.recordsOf(inquiry) }));
  const lacking: Diagnostic[] = [];
  const counted = await firstOf(opened, lacking, ({ pods }) => pods?.());
  const [lackOfPods] = lacking;
  const recorded = counted?.found;
  const { from, objection, ...traffic } = await wholeTraffic(opened, recorded, inquiries, lacking);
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
  const { hpa } = pods;
  const replicas = clipped(pods.replicas, span);
  const ages = setup.metrics.flatMap((each): [string, Series][] => {
    const ages = each.measure === "oldestAge" ? trafficReadBy(each, traffic)?.oldestAge : undefined;
    return ages ? [[each.metric.spec.name, ages]] : [];
  });
  const history: Omit<History, "policy"> = {
    ...pods,
    from: uniq([counted?.name ?? [], from].flat()),
    span,
    replicas,
    replicasEstimated: !recorded,
    ready: cut(pods.ready),
    maxReplicas: hpa.maxReplicas,
    secondsMetricFailed: secondsMetricFailed(replicas, hpa, setup),
    seen: new Map([...ages, ...pods.seen].flatMap(([name, all]) => (cut(all) ? [[name, clipped(all, span)]] : []))),
    traffic: { ...traffic, ...Object.fromEntries(TRAFFIC_SERIES.map((key) => [key, cut(traffic[key])])) },
    objection,
  };
  const isTrafficShort = !recorded || lengthOf(pods.span) - lengthOf(span) > SLACK_SECONDS;
  const short = isTrafficShort ? `${from.at(-1)} has this workload's traffic` : `${counted?.name} has this workload`;
  warnOfMissingTime(history, options.span, short, problems);
  return { ...history, policy: policyOf(setup, hpa, pods.usage, replicas, span, problems) };
}

/** One for each queue that the autoscaler reads, or one with no queue. */
function inquiriesOf(setup: Setup, { span, labels, traffic, queries }: HistoryOptions, problems: Problems): Inquiry[] {
  const { name, namespace = labels.namespace ?? "" } = subjectOf(setup.autoscaler);
  const { queue, vhost, region, account, ...choices } = mapValues(traffic, (text) =>
    withNames(text, { namespace, name }),
  );
  const all = compact(setup.metrics.map(queueOf));
  const named = uniqBy(
    all.filter((each) => each.name !== undefined),
    ({ name }) => name,
  );
  const stated = omitBy({ vhost, region, account }, (value) => value === undefined);
  const queues = queue
    ? [{ ...all.at(0), name: queue, isPattern: false, isStated: true }]
    : named.length > 1
      ? named
      : [named.at(0) ?? all.at(0)];
  return queues.map((each) => ({
    setup,
    span,
    labels,
    choices,
    queries,
    queue: each && { ...each, ...stated },
    problems,
  }));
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
