import { join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { Answer } from "../../output/answer.js";
import type { Shard } from "../../trials/journal.js";

export function addShardFlag(command: Command): Command {
  return command.option(
    "--shard <k/n>",
    "run part K of N, from 1, for `merge`; index/N takes K from a Kubernetes Indexed Job",
    readShard,
  );
}

/** A shard's answer is only where its part lies. `counted` says how much that holds. */
export function shardAnswer(
  { folder, file }: { folder: string; file: string },
  shard: Shard,
  json: object,
  counted: string,
): Answer {
  return {
    json: { ...json, shard, file: join(folder, file) },
    lines: [`Shard ${shard.index} of ${shard.count}: ${counted}`],
    files: { folder, contents: {}, saved: [file] },
  };
}

function readShard(text: string): Shard {
  const [, first, count] = /^(\d+|index)\/(\d{1,6})$/.exec(text) ?? [];
  const completion = process.env.JOB_COMPLETION_INDEX ?? "";
  if (first === "index" && !/^\d+$/.test(completion))
    throw new InvalidArgumentError(
      "JOB_COMPLETION_INDEX is not set. A Job sets it if it has `completionMode: Indexed`.",
    );
  const index = first === "index" ? Number(completion) + 1 : Number(first);
  if (index >= 1 && index <= Number(count)) return { index, count: Number(count) };
  throw new InvalidArgumentError(
    first === "index"
      ? `JOB_COMPLETION_INDEX is ${completion}, so N must be above that.`
      : "It must be K/N, with K from 1 to N.",
  );
}
