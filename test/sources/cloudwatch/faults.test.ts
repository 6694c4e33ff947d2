// What CloudWatch does that moto does not, from a small server of the test's own.
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { scaledObject, sqs } from "../../lint/support.js";
import { cliLater, deployment, folderWith, hpa } from "../../support/index.js";
import { pullWith, serve } from "../support.js";
import { answer, cloudWatch } from "./stand-in.mjs";

const [HOUR, DAY] = [3600, 86_400];
const NOW = Math.floor(Date.now() / 1000 / HOUR) * HOUR;
const LEVELS = {
  NumberOfMessagesSent: 180,
  NumberOfMessagesDeleted: 180,
  ApproximateNumberOfMessagesVisible: 2,
  ApproximateNumberOfMessagesNotVisible: 6,
  ApproximateAgeOfOldestMessage: 1,
};
const steady = (metric, queue) => (queue === "orders" ? LEVELS[metric] : undefined);
afterEach(() => vi.unstubAllEnvs());

async function pull(reply, { seconds = 2 * HOUR, documents = [scaledObject(), deployment()], ...flags } = {}) {
  const { url, requests } = await serve(reply);
  vi.stubEnv("AWS_ENDPOINT_URL", url);
  return { requests, ...(await pullWith(documents, [NOW - seconds, NOW], { cloudwatch: true, ...flags })) };
}

test("pages are joined, and no count of pods is passed off as recorded", async () => {
  const { levels, values, data, risks, requests, codes } = await pull(cloudWatch(steady, { pagePoints: 170 }));
  expect([levels("arrivals"), levels("backlog"), values("arrivals").length, requests.length]).toEqual([
    [3],
    [8],
    120,
    4,
  ]);
  expect([data.observed.replicas, risks.secondsAtMax, risks.flaps, codes]).toEqual([
    undefined,
    null,
    null,
    ["no-replicas"],
  ]);
  expect(data.work.time.lognormal.mean).toBe("2s");
  expect(requests[0].headers.authorization).toContain("/eu-west-1/monitoring/");
});

test("each part of an old range is asked for in the period that its age allows", async () => {
  const { levels, values, codes } = await pull(cloudWatch(steady), { seconds: 16 * DAY });
  expect([levels("arrivals"), values("arrivals").length]).toEqual([[3], 16 * 1440]);
  expect(codes).toContain("coarse-history");
});

test("a queue that slept was empty", async () => {
  const isAsleep = (seconds) => seconds >= NOW - 9 * HOUR && seconds < NOW - 2 * HOUR;
  const { rows } = await pull(
    cloudWatch((metric, queue, seconds) => (isAsleep(seconds) ? undefined : steady(metric, queue))),
    { seconds: DAY },
  );
  for (const [name, level] of [
    ["arrivals", 3],
    ["backlog", 8],
  ])
    expect(rows(name).filter(({ seconds, value }) => value !== (isAsleep(seconds) ? 0 : level))).toEqual([]);
});

test.each([
  ["Forbidden", "cloudwatch-denied", { MetricDataResults: [{ Id: "arrivals", StatusCode: "Forbidden" }] }],
  ["InternalError", "cloudwatch-error", { MetricDataResults: [{ Id: "arrivals", StatusCode: "InternalError" }] }],
  [
    "PartialData",
    "cloudwatch-error",
    { MetricDataResults: [{ Id: "arrivals", StatusCode: "PartialData", Timestamps: [NOW - 60], Values: [1] }] },
  ],
  ["MaxMetricsExceeded", "cloudwatch-error", { Messages: [{ Code: "MaxMetricsExceeded" }] }],
])("%s inside a 200 is a failure", async (word, code, body) => {
  const { recording, said } = await pull((reply) => answer(reply, body));
  expect([recording, said(code)]).toEqual([undefined, expect.stringContaining(word)]);
});

test("a passing failure is asked for again", async () => {
  const { levels } = await pull((reply, parameters, before) => {
    if (before === 0) answer(reply, { __type: "ThrottlingException" }, 400);
    else if (before === 1) answer(reply, { MetricDataResults: [{ Id: "arrivals", StatusCode: "InternalError" }] });
    else cloudWatch(steady)(reply, parameters);
  });
  expect(levels("arrivals")).toEqual([3]);
});

test("a credential that the server repeats is not shown", async () => {
  const { said } = await pull((reply, _, __, { headers }) =>
    answer(
      reply,
      { __type: "AccessDenied", message: `${headers["x-amz-security-token"]} ${headers.authorization.split("/")[0]}` },
      403,
    ),
  );
  expect(said("cloudwatch-denied")).toContain("REDACTED");
  expect(said("cloudwatch-denied")).not.toContain("dummy");
});

test("a wrong name is not taken for an idle queue", async () => {
  const documents = [scaledObject({ triggers: [sqs({ queueURL: "https://sqs.eu-west-1.amazonaws.com/1/order" })] })];
  expect((await pull(cloudWatch(steady), { documents })).said("no-history")).toContain('Did you mean "orders"');
  expect((await pull(cloudWatch(steady), { documents, traffic: ["queue=orders"] })).levels("arrivals")).toEqual([3]);
});

test("the queue's name may be in the workload's variables, and nothing is asked if there is none", async () => {
  const scaler = scaledObject({ triggers: [sqs({ queueURL: undefined, queueURLFromEnv: "QUEUE" })] });
  const env = [{ name: "QUEUE", value: "https://sqs.eu-west-1.amazonaws.com/1/orders" }];
  const named = await pull(cloudWatch(steady), {
    documents: [scaler, deployment({ containers: [{ name: "app", env }] })],
  });
  expect(named.levels("arrivals")).toEqual([3]);
  const unnamed = await pull(cloudWatch(steady), { documents: [scaler] });
  expect([unnamed.said("no-history"), unnamed.requests]).toEqual([expect.stringContaining("--traffic queue=NAME"), []]);
  expect((await pull(cloudWatch(steady), { documents: [hpa()] })).said("no-history")).toContain("only for SQS");
});

test("a manifest cannot send the request to another host", async () => {
  const { codes, requests } = await pull(cloudWatch(steady), {
    documents: [scaledObject({ triggers: [sqs({ awsRegion: "localhost/" })] })],
  });
  expect([codes, requests]).toEqual([["aws-region"], []]);
});

test.each([
  ["keys", "aws_access_key_id = dummy-own\naws_secret_access_key = dummy"],
  ["a program", `credential_process = echo '{"Version":1,"AccessKeyId":"dummy-own","SecretAccessKey":"dummy"}'`],
  ["a role", "role_arn = arn:aws:iam::123456789012:role/reader\ncredential_source = Environment"],
])("the built command logs in with a profile that has %s", async (_, settings) => {
  const role =
    "<AccessKeyId>dummy-own</AccessKeyId><SecretAccessKey>dummy</SecretAccessKey><SessionToken>dummy</SessionToken>";
  const { url, requests } = await serve((reply, parameters) =>
    parameters.Action === "AssumeRole"
      ? reply.end(
          `<AssumeRoleResponse><AssumeRoleResult><Credentials>${role}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
        )
      : cloudWatch(steady)(reply, parameters),
  );
  const cwd = folderWith({ "scaler.yaml": scaledObject(), config: `[profile team]\n${settings}\n` });
  const env = { AWS_ENDPOINT_URL: url, AWS_PROFILE: "team", AWS_CONFIG_FILE: join(cwd, "config") };
  expect((await cliLater(["pull", "scaler.yaml", "--cloudwatch", "--last", "1h"], { cwd, env })).status).toBe(0);
  expect(requests.at(-1).headers.authorization).toContain("Credential=dummy-own/");
});

test("a short silence in the middle of work is a gap, and not a sleep", async () => {
  const isLost = (seconds) => seconds >= NOW - HOUR && seconds < NOW - HOUR / 2;
  const { levels, codes } = await pull(
    cloudWatch((metric, queue, seconds) => (isLost(seconds) ? undefined : steady(metric, queue))),
  );
  expect([levels("arrivals"), codes]).toEqual([[3, Number.NaN], expect.arrayContaining(["gaps"])]);
});
