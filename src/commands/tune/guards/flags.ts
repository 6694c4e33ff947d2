// The flags that set the guards, for `tune` and for `scan`.
import { type Command, InvalidArgumentError } from "commander";
import { parseFactor, parseShare } from "../../../input/units.js";
import { listOf } from "../../shared/flags.js";
import { GUARD_NAMES, type GuardName } from "../search/candidate.js";

export function addGuardFlags(command: Command): Command {
  return command
    .option(
      "--guards <list>",
      `what a policy must pass besides \`expect\`: all, none, or some of ${GUARD_NAMES.join(",")} (default: all)`,
      readGuards,
    )
    .option("--churn <factor>", "the most pods that it may start, as a multiple of today's (default: 2)", readChurn)
    .option(
      "--headroom <share>",
      "how much more load it must pass with (default: 20%, or what today's policy passes with if that is less)",
      readHeadroom,
    );
}

function readGuards(text: string): readonly GuardName[] {
  const names = listOf([...GUARD_NAMES, "all", "none"])(text);
  return GUARD_NAMES.filter((name) => names.includes(name) || names.includes("all"));
}

function readChurn(text: string): number {
  const factor = parseFactor(text);
  if (factor !== undefined && factor >= 1) return factor;
  throw new InvalidArgumentError("Write a factor of 1 or more, such as 3 or 1.5x.");
}

function readHeadroom(text: string): number {
  const share = parseShare(text);
  // A bare 20 could be meant as 20%, and a bare 1.2 as a factor.
  if (share !== undefined && share >= 0 && (share < 1 || text.endsWith("%"))) return share;
  throw new InvalidArgumentError("Write it as a percentage, such as 30%.");
}
