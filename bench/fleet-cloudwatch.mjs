// Scans the made-up cluster's workers from CloudWatch alone, which has no pods, and tries each recommendation there.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { cloudWatch } from "../test/sources/cloudwatch/stand-in.mjs";
import { listen } from "../test/sources/serve.mjs";
import { DAY, workloadOf } from "./fleet/workloads.mjs";
import { live } from "./fleet/world.mjs";
import { judgeAdvice, tried } from "./fleet.mjs";

const BIN = join(import.meta.dirname, "../dist/bin/hpa-sim.js");
const DAYS = 2;
const WEEK = 7 * DAY;
/** A Monday that is recent enough to be kept by the minute. The epoch was a Thursday. */
const START = Math.floor((Date.now() / 1000 - (4 + DAYS) * DAY) / WEEK) * WEEK + 4 * DAY;

export async function benchFleetCloudWatch() {
  const first = Number(process.env.FIRST_SEED ?? 0);
  const workers = Array.from({ length: 120 }, (_, index) => workloadOf(first + index)).filter(({ queue }) => queue);
  const folder = mkdtempSync(join(tmpdir(), "hpa-sim-bench-"));
  try {
    const rows = [];
    for (const workload of workers) rows.push(tried(await scanned(workload, folder), DAYS));
    return judgeAdvice(rows);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function scanned(workload, folder) {
  const minutes = [];
  live(workload, {
    toDay: DAYS,
    onMinute: ({ work: { waiting, held }, tally: { arrived, completed } }) =>
      minutes.push({ waiting, held, arrived, completed }),
  });
  const server = await listen(
    cloudWatch((metric, _, seconds) => {
      const [now, next] = [0, 1].map((later) => minutes[(seconds - START) / 60 + later]);
      return (
        now &&
        next &&
        {
          NumberOfMessagesSent: next.arrived - now.arrived,
          NumberOfMessagesDeleted: next.completed - now.completed,
          ApproximateNumberOfMessagesVisible: now.waiting,
          ApproximateNumberOfMessagesNotVisible: now.held,
        }[metric]
      );
    }),
  );
  const items = structuredClone(workload.manifests);
  const queueURL = `https://sqs.eu-west-1.amazonaws.com/123456789012/${workload.name}`;
  items[1].spec.triggers = [
    { type: "aws-sqs-queue", metadata: { queueURL, queueLength: String(workload.target), awsRegion: "eu-west-1" } },
  ];
  const [path, out] = [join(folder, `${workload.name}.json`), join(folder, workload.name)];
  writeFileSync(path, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  const env = {
    AWS_ENDPOINT_URL: server.url,
    AWS_ACCESS_KEY_ID: "dummy",
    AWS_SECRET_ACCESS_KEY: "dummy",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
  };
  const args = [
    BIN,
    "scan",
    path,
    "--cloudwatch",
    "--from",
    String(START),
    "--to",
    String(START + DAYS * DAY),
    "--json",
    "--out",
    out,
  ];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env }).finally(server.close);
  // The made-up cluster knows the target under RabbitMQ's name for it.
  return { workload, out, entry: JSON.parse(stdout.replaceAll("queueLength", "value")).autoscalers[0] };
}
