// CloudWatch as a source: an SQS queue's traffic, and nothing of the pods.

import type { GetMetricDataInput, MetricDataResult } from "@aws-sdk/client-cloudwatch";
import { compact, mapValues, uniq } from "es-toolkit";
import { remembered } from "../../input/manifest/lookup.js";
import type { BrokerQueue } from "../../input/manifest/queues.js";
import { blankSeries, extentOf, within } from "../../input/recording/series.js";
import { formatDuration, formatInstant } from "../../messages/format.js";
import { inputError, nearestName } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import { DAY } from "../../sim/span.js";
import type { Pods } from "../history.js";
import { withoutSecrets } from "../http.js";
import { type Inquiry, NoHistory, type Reading, type Records, type Source } from "../source.js";
import { awake, SQS_METRICS, SQS_ROLES, sqsQueueOf } from "../sqs.js";
import { awsSession, type Session } from "./aws.js";

/** The finest period that CloudWatch keeps up to each age. It gives nothing, and no error, for a finer one. */
const RETENTION = [
  { days: 455, periodSeconds: 3600 },
  { days: 63, periodSeconds: 300 },
  { days: 15, periodSeconds: 60 },
];
/** The ages count from when CloudWatch gets the request, by its own clock. */
const MARGIN_SECONDS = 3600;
const MOST_PAGES = 200;

interface Part extends Span {
  periodSeconds: number;
}

export class CloudWatchSource implements Source {
  readonly name = "CloudWatch";
  readonly identity = `${this.name} ${process.env.AWS_PROFILE ?? ""}`;
  private readonly sessions = new Map<string | undefined, Promise<Session>>();

  constructor(private readonly timeoutSeconds: number) {}

  recordsOf(): Records {
    return { readings: (pods, inquiry) => this.readings(inquiry, pods) };
  }

  private async readings(inquiry: Inquiry, pods: Pods | undefined): Promise<Reading[]> {
    const { span, problems } = inquiry;
    const queue = sqsQueueOf(inquiry, this.name);
    if (!queue) {
      if (pods) return [];
      throw new NoHistory(
        "CloudWatch is read only for SQS queues, and this autoscaler names none.",
        "Add a source that has its pods, with --prometheus URL or --datadog.",
      );
    }
    const session = await remembered(this.sessions, queue.region, () => awsSession(queue.region, this.timeoutSeconds));
    const parts = partsOf(span, Date.now() / 1000);
    const stepSeconds = parts.at(-1)?.periodSeconds ?? 60;
    const series = mapValues(SQS_METRICS, () => blankSeries(span, stepSeconds));
    for (const part of parts) {
      for (const { Id, Timestamps = [], Values = [] } of await resultsOf(session, inputFor(queue, part, session))) {
        const role = SQS_ROLES.find((each) => each === Id);
        if (!role) continue;
        const { values, firstSeconds } = series[role];
        const divisor = SQS_METRICS[role].statistic === "Sum" ? part.periodSeconds : 1;
        for (const [index, time] of Timestamps.entries()) {
          const at = Math.floor((time.getTime() / 1000 - firstSeconds) / stepSeconds);
          values.fill(Values[index] / divisor, Math.max(0, at), Math.max(0, at + part.periodSeconds / stepSeconds));
        }
      }
    }
    if (!Object.values(series).some(extentOf)) throw await unknownQueue(session, queue.name, span);
    const coarse = parts.findLast(({ periodSeconds }) => periodSeconds > 60);
    if (coarse)
      problems.warn(
        "coarse-history",
        `Before ${formatInstant(coarse.toSeconds)}, CloudWatch keeps only a point for each ${formatDuration(coarse.periodSeconds)} or more, which hides shorter bursts.`,
        "The last 14 days are kept by the minute.",
      );
    const found = awake(series, pods, problems);
    const origins = SQS_ROLES.filter((role) => found[role]).map((role) => {
      const { name, statistic } = SQS_METRICS[role];
      return [role, { name, query: `${statistic} of ${name}, for ${queue.name} in ${session.region}` }];
    });
    return [{ ...found, kind: "queue", queue, scrapeSeconds: stepSeconds, origins: Object.fromEntries(origins) }];
  }
}

/** The span, cut at the ages at which the period changes. The oldest part comes first. */
function partsOf({ fromSeconds, toSeconds }: Span, nowSeconds: number): Part[] {
  const starts = RETENTION.map(({ days }) => Math.ceil((nowSeconds - days * DAY + MARGIN_SECONDS) / 3600) * 3600);
  return RETENTION.flatMap(({ periodSeconds }, index) => {
    const kept = { fromSeconds: index > 0 ? starts[index] : -Infinity, toSeconds: starts[index + 1] ?? Infinity };
    // A period that the end cuts short would look like a fall in the load.
    const [from, to] = [fromSeconds, toSeconds].map((seconds) => Math.floor(seconds / periodSeconds) * periodSeconds);
    const part = within({ fromSeconds: from, toSeconds: to }, kept);
    return part ? [{ ...part, periodSeconds }] : [];
  });
}

function inputFor(queue: BrokerQueue, part: Part, { account }: Session): GetMetricDataInput {
  return {
    StartTime: new Date(1000 * part.fromSeconds),
    EndTime: new Date(1000 * part.toSeconds),
    ScanBy: "TimestampAscending",
    MetricDataQueries: SQS_ROLES.map((role) => ({
      Id: role,
      // Without this, credentials for another account would read that account's namesake.
      AccountId: account && queue.account !== account ? queue.account : undefined,
      MetricStat: {
        Metric: {
          Namespace: "AWS/SQS",
          MetricName: SQS_METRICS[role].name,
          Dimensions: [{ Name: "QueueName", Value: queue.name }],
        },
        Period: part.periodSeconds,
        Stat: SQS_METRICS[role].statistic,
      },
    })),
  };
}

/** All the pages. A reply can be a success and still hold a failure, and an internal one is asked for again. */
async function resultsOf(session: Session, input: GetMetricDataInput, tries = 3): Promise<MetricDataResult[]> {
  const { sdk, client, secrets } = session;
  const results: MetricDataResult[] = [];
  const messages = [];
  let NextToken: string | undefined;
  for (let page = 0; page === 0 || (NextToken && page < MOST_PAGES); page++) {
    const reply = await client.send(new sdk.GetMetricDataCommand({ ...input, NextToken })).catch(failed(session));
    results.push(...(reply.MetricDataResults ?? []));
    messages.push(...(reply.Messages ?? []));
    NextToken = reply.NextToken;
  }
  // A result is partial on every page but its last.
  const codes = [
    ...new Map(results.map(({ Id, StatusCode }) => [Id, StatusCode])).values(),
    ...results.flatMap(({ StatusCode }) => (StatusCode === "PartialData" ? [] : StatusCode)),
  ].filter((code) => code !== undefined && code !== "Complete");
  messages.push(...results.flatMap(({ Messages = [] }) => Messages));
  if (codes.length + messages.length === 0 && !NextToken) return results;
  const isDenied = codes.includes("Forbidden");
  if (!isDenied && tries > 1) return resultsOf(session, input, tries - 1);
  const said = uniq([...codes, ...messages.map(({ Code, Value }) => compact([Code, Value]).join(": "))]).join("; ");
  throw inputError(
    isDenied ? "cloudwatch-denied" : "cloudwatch-error",
    `CloudWatch gave only a part of the queue's history: ${withoutSecrets(said || "its pages do not end", secrets).replace(/\.$/, "")}.`,
    isDenied ? DENIED_HINT : "Try again later, or pull a shorter range.",
  );
}

const DENIED_HINT = "Check that the AWS profile is for the queue's account, and is allowed cloudwatch:GetMetricData.";

function failed({ region, secrets }: Session): (error: Error & { $metadata?: { httpStatusCode?: number } }) => never {
  return ({ name, message, $metadata }) => {
    const status = $metadata?.httpStatusCode;
    const said = withoutSecrets(message || name, secrets)
      .split("\n")[0]
      .replace(/\.$/, "");
    if (status === undefined)
      throw inputError(
        "cloudwatch-unreachable",
        `Cannot reach CloudWatch in ${region}: ${said}.`,
        "Check the network, and any AWS_ENDPOINT_URL.",
      );
    const isDenied = status === 401 || status === 403 || name.startsWith("AccessDenied");
    throw inputError(
      isDenied ? "cloudwatch-denied" : "cloudwatch-error",
      `CloudWatch in ${region} answered ${status}: ${said}.`,
      isDenied ? DENIED_HINT : "Try again later, or pull a shorter range.",
    );
  };
}

/** A wrong name, region or account looks like an idle queue, so no points at all are never taken for one. */
async function unknownQueue({ sdk, client, region }: Session, name: string, span: Span): Promise<NoHistory> {
  const names: string[] = [];
  try {
    let pages = 0;
    const input = { Namespace: "AWS/SQS", MetricName: SQS_METRICS.arrivals.name };
    for await (const { Metrics = [] } of sdk.paginateListMetrics({ client }, input)) {
      names.push(...Metrics.flatMap(({ Dimensions = [] }) => Dimensions.flatMap(({ Value }) => Value ?? [])));
      if (++pages >= 10) break;
    }
  } catch {
    // The list is only for a suggestion, and needs a right of its own.
  }
  const nearest = names.includes(name) ? undefined : nearestName(name, names);
  return new NoHistory(
    `CloudWatch has no points for the queue ${name} in ${region} from ${formatInstant(span.fromSeconds)} to ${formatInstant(span.toSeconds)}.`,
    names.includes(name)
      ? "The queue was asleep throughout. Pull a range in which it was used."
      : `Check that the AWS profile is for the queue's account. --traffic queue=NAME and --traffic region=REGION correct the manifests.${nearest ? ` Did you mean "${nearest}"?` : ""}`,
  );
}
