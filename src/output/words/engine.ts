// How a result says which engine gave it, and what the other made of it.

import { formatFigure } from "../../checks/judge.js";
import { nearFailuresText } from "../../engine/near-failures.js";
import type { EngineCheck } from "../../engine/result.js";
import type { Engine } from "../../engine/scenario.js";
import { formatDuration } from "../../messages/format.js";
import { sum } from "../../sim/statistics.js";

const LIST = new Intl.ListFormat("en-GB");

/** `engine` gave the verdict. */
export function describeEngineCheck(
  { stretches, figures, failsOnlyExact, agrees, nearLimit, nearFailures }: EngineCheck,
  engine: Engine,
): string {
  const seconds = sum(stretches.map(({ fromSeconds, toSeconds }) => toSeconds - fromSeconds));
  const where = `${stretches.length > 1 ? `the ${stretches.length} hardest stretches` : "the hardest stretch"} (${formatDuration(seconds)})`;
  const differences = [
    ...figures.flatMap(({ key, batched, exact, agrees: close }) =>
      close ? [] : `${key} is ${formatFigure(key, exact)} against the batched ${formatFigure(key, batched)}`,
    ),
    ...failsOnlyExact.map((text) => `only the exact engine fails ${text}`),
  ];
  if (engine === "exact" && nearFailures.length > 0)
    return `The exact engine decided, because ${nearFailuresText(nearFailures)}.`;
  if (engine === "exact")
    return agrees
      ? `The exact engine decided, because the batched one came near the limit of ${LIST.format(nearLimit)}.`
      : `The exact engine decided, because the two differ on ${where}: ${LIST.format(differences)}.`;
  return agrees
    ? `The batched engine gave these figures, and the exact engine agrees on ${where}.`
    : `The batched engine gave these figures, and the exact engine does not agree on ${where}: ${LIST.format(differences)}. Run it again with --engine auto.`;
}
