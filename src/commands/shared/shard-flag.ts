import { type Command, InvalidArgumentError } from "commander";
import type { Shard } from "../../trials/shards.js";

export function addShardFlag(command: Command): Command {
  return command.option(
    "--shard <k/n>",
    "run part K of N, from 1, for `merge`; index/N takes K from a Kubernetes Indexed Job",
    readShard,
  );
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
