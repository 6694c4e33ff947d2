// How far a plan reaches beyond what is known.

import { compact } from "es-toolkit";
import type { Scenario } from "../../engine/scenario.js";
import { formatNumber, someOf } from "../../messages/format.js";
import { maxOf, minOf } from "../../sim/statistics.js";

export function assumptionsOf(all: { scenario: Scenario; multiple: number }[]): string[] {
  const grown = all.filter(({ multiple }) => multiple > 1);
  if (grown.length === 0) return [];
  const multiples = grown.map(({ multiple }) => multiple);
  const [least, most] = [minOf(multiples), maxOf(multiples)].map((each) => formatNumber(each));
  const known = grown.every(({ scenario }) => Object.keys(scenario.observed).length > 0) ? "recorded" : "stated";
  const unbounded = grown.filter(({ scenario }) =>
    scenario.stages.every(({ ceilingPerSecond }) => ceilingPerSecond === undefined),
  );
  const whose = unbounded.length < all.length ? ` for ${someOf(unbounded.map(({ scenario }) => scenario.name))}` : "";
  return compact([
    `The planned peak is ${least === most ? most : `${least} to ${most}`} times the highest load that is ${known}, and each request or message is assumed to take as much work there as today.`,
    unbounded.length > 0 &&
      `No shared database or other ceiling is stated${whose}, so any such is assumed to hold. \`work.ceiling\` states one.`,
  ]);
}
