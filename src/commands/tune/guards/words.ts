// What the guards asked of the tuned policy, and what each cost, in words.

import { formatNumber, formatShare, listed, plural, roundShare } from "../../../messages/format.js";
import { settingsText } from "../../../output/words/settings.js";
import type { Tuning } from "../result.js";
import type { GuardReport } from "./costs.js";

/** The rest of a sentence that starts "A policy must". Undefined for a guard that asks nothing. */
function ruleOf(guard: GuardReport): string | undefined {
  switch (guard.name) {
    case "churn":
      return `start at most ${guard.factor === 2 ? "twice" : `${formatNumber(guard.factor)} times`} as many pods as today's`;
    case "request":
      return "stay within its requests";
    case "evidence":
      return "load no pod beyond what the recording supports";
    case "headroom":
      return guard.share > 0 ? `pass with ${formatShare(guard.share)} more load` : undefined;
    case "stress":
      return guard.tests.length > 0 ? "do no worse than today's in any stress test" : undefined;
    case "plausible":
      return `pass on ${plural(guard.count, "other set")} of plausible values`;
  }
}

function costOf({ cost, costMayBeChance }: GuardReport): string {
  if (!cost) return cost === 0 ? "nothing" : "-";
  return `${roundShare(cost)} of today's cost${costMayBeChance ? ", which may be chance" : ""}`;
}

export function guardLines({ guards }: Tuning): string[] {
  if (guards.length === 0)
    return [
      "No guard was on, so churn, headroom and stress tests played no part in the choice. `--guards all` turns them on.",
    ];
  const rules = guards.flatMap((guard) => ruleOf(guard) ?? []);
  const idle = guards.filter((guard) => !ruleOf(guard)).map(({ name }) => name);
  const free = guards.filter((guard) => guard.cost === 0 && ruleOf(guard)).map(({ name }) => name);
  const named = (names: string[]): string => `The ${listed(names)} guard${names.length > 1 ? "s" : ""}`;
  return [
    [
      rules.length > 0 && `Guards: a policy must ${listed(rules)}.`,
      idle.length > 0 && `${named(idle)} asked nothing, because today's policy would not pass either.`,
      free.length > 0 && `${named(free)} cost nothing.`,
    ]
      .filter(Boolean)
      .join(" "),
    ...guards.flatMap((guard) =>
      guard.rejected ? [`${named([guard.name])} cost ${costOf(guard)}: a cheaper policy ${guard.rejected.why}.`] : [],
    ),
  ];
}

export function guardTable({ guards }: Tuning): string[][] {
  const rows = guards.map((guard) => [
    guard.name,
    ruleOf(guard) ?? "do nothing more, because today's would not pass either",
    costOf(guard),
    guard.rejected ? `${settingsText(guard.rejected.settings) || "Today's policy"}: it ${guard.rejected.why}` : "",
  ]);
  return [["guard", "a policy must", "it cost", "the cheapest that it rejected"], ...rows];
}
