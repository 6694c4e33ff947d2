// Datadog's copy of SQS's metrics.

import { groupBy, mapValues, omitBy, snakeCase } from "es-toolkit";
import type { BrokerQueue } from "../../input/manifest/queues.js";
import type { Pods } from "../history.js";
import type { Inquiry, Reading } from "../source.js";
import { awake, SQS_METRICS, SQS_ROLES, type SqsRole } from "../sqs.js";
import { type DatadogReader, originOf, type Query, type Tagged, type Tags, wholeMinutes } from "./reader.js";

/** How late Datadog's copy of AWS's metrics can be. */
export const AWS_DELAY_SECONDS = 1200;

/** One for each region and account that has a queue of this name. */
export async function sqsReadings(
  reader: DatadogReader,
  queue: BrokerQueue & { name: string },
  { span: asked, problems }: Inquiry,
  pods: Pods | undefined,
): Promise<Reading[]> {
  const span = wholeMinutes({ ...asked, toSeconds: Math.min(asked.toSeconds, Date.now() / 1000 - AWS_DELAY_SECONDS) });
  if (span.toSeconds <= span.fromSeconds) return [];
  const queries = mapValues(SQS_METRICS, ({ name, statistic }): Query => {
    const join = ({ Sum: "sum", Average: "avg", Maximum: "max" } as const)[statistic];
    return {
      metric: `aws.sqs.${snakeCase(name)}`,
      across: join,
      over: join,
      tags: { queuename: queue.name },
      by: ["region", "aws_account"],
      isCopied: true,
    };
  });
  const all: (Tagged & { role: SqsRole })[] = [];
  for (const role of SQS_ROLES)
    all.push(...(await reader.series(queries[role], span)).map((each) => ({ ...each, role })));
  const placeOf = ({ tags }: Tagged): Tags =>
    omitBy({ region: tags.region, account: tags.aws_account }, (value) => !value) as Tags;
  const possible = all.filter((each) =>
    (["region", "account"] as const).every((key) => !queue[key] || (placeOf(each)[key] ?? queue[key]) === queue[key]),
  );
  return Object.values(groupBy(possible, (each) => JSON.stringify(placeOf(each)))).map((own) => ({
    ...awake(Object.fromEntries(own.map((each) => [each.role, each])), pods, problems),
    kind: "queue",
    queue,
    scrapeSeconds: own[0].stepSeconds,
    choice: placeOf(own[0]),
    origins: Object.fromEntries(own.map(({ role }) => [role, originOf(queries[role])])),
  }));
}
