import type { TopLevelSpec } from "vega-lite";
import { formatFigure } from "../../analysis/expectations.js";
import { describeFailures, type Score } from "../../analysis/trials/score.js";
import type { Tuning } from "../../analysis/tune/tune.js";
import { formatNumber, formatShare, plural } from "../../engine/format.js";
import type { Page, Section } from "../report/page.js";
import { type Dot, scatterSpec } from "../sweep/scatter.js";
import { costTitle, figuresText, savingText, seedsText, settingsText, shortKey, shortValue } from "../sweep/words.js";
import type { TunedManifest } from "./manifest.js";

export function tunePage(tuning: Tuning, manifest: TunedManifest | undefined, replay: string): Page {
  const { name, best, today, costKey, waitKey } = tuning;
  const tile = (label: string, { figures }: Score): Page["figures"][number] => ({
    label,
    value: formatNumber(figures[costKey] ?? 0),
    detail: `${costTitle(costKey)}; ${waitKey} ${formatFigure(waitKey, figures[waitKey])}`,
  });
  const table = rangeTable(tuning);
  const sections: (Section | undefined | false)[] = [
    table.length > 1 && {
      title: "Safe range",
      text: [`Each setting is moved alone, up to two steps each way, on ${seedsText(tuning.seed, tuning.rangeSeeds)}.`],
      table,
    },
    { title: "The policies tried", chart: { file: "tune", spec: chartOf(tuning) } },
    manifest && { title: "The autoscaler", code: manifest.autoscalers },
    { title: "Replay", code: replay },
  ];
  return {
    command: "tune",
    name,
    tone: best ? "pass" : "fail",
    verdict: verdictOf(tuning, manifest),
    figures: [...(best ? [tile("Tuned", best)] : []), tile("Today", today)],
    sections: sections.filter((section) => typeof section === "object"),
    warnings: tuning.warnings,
    inputs: tuning.inputs,
  };
}

function verdictOf(tuning: Tuning, manifest: TunedManifest | undefined): string[] {
  const { name, outcome, best, nearest, today, seed, seeds, freshSeeds, search } = tuning;
  const todayLine = `Today: ${figuresText(today.figures, tuning)}${today.passed ? "" : `; it fails ${describeFailures(today.expectations)}`}.`;
  const searched = `Tried ${formatNumber(search.tried)} of ${plural(search.points, "point")} on ${seedsText(seed, seeds)}${search.invalid > 0 ? `; ${search.invalid} were invalid` : ""}.`;
  if (!best) {
    const { neverMet = [], settings = {}, rejected, figures = {} } = nearest ?? {};
    const failures = nearest && describeFailures(nearest.expectations);
    return [
      `${name}: no policy that was tried meets ${neverMet.length > 0 ? neverMet.join(", or ") : "all that is asked at once"}`,
      `Nearest: ${settingsText(settings) || "today's policy"}: ${figuresText(figures, tuning)}; it ${failures ? `fails ${failures} on its worst seed` : rejected}.`,
      todayLine,
      searched,
      figures["replicas.secondsAtMax"]
        ? "It reaches maxReplicas, which is not searched by default: add --vary hpa.maxReplicas=..., or see `hpa-sim plan`."
        : "`hpa-sim plan` shows which limit stands in the way.",
    ];
  }
  const edges = tuning.ranges.filter(({ knifeEdge }) => knifeEdge).map(({ key }) => shortKey(key));
  const outside = best.changes.filter(({ key }) => !key.startsWith("hpa.")).map(({ key }) => key);
  const changed = [
    ...(outcome === "keep" ? [] : ["only those values"]),
    ...(manifest?.flagged ?? []).map((key) => `${shortKey(key)} from --set`),
  ].join(" and ");
  const fell =
    search.failedFreshSeeds > 0 ? `, which ${plural(search.failedFreshSeeds, "other finalist")} did not` : "";
  return [
    outcome === "keep"
      ? `${name}: keep today's policy; nothing that was tried is cheaper, meets expect and loses no more work`
      : `${name}: the cheapest policy found that meets expect costs ${savingText(best.saving ?? 0)}`,
    ...(outcome === "keep"
      ? []
      : [`Tuned: ${figuresText(best.figures, tuning)}, with ${settingsText(best.settings)}.`]),
    todayLine,
    `${searched} It also holds on ${freshSeeds} fresh seeds${fell}. The figures are means over all ${seeds + freshSeeds}.`,
    ...(edges.length > 0
      ? [
          `A knife edge: the values on both sides of its ${edges.join(" and ")} fail, so it may pass by luck. Tune again with more --seeds before you ship it.`,
        ]
      : []),
    manifest?.replaces
      ? `${manifest.file} is ${manifest.replaces} with ${changed || "nothing"} changed.`
      : `${manifest?.file} holds the autoscaler alone.`,
    ...(outside.length > 0 ? [`Not in the autoscaler, so change by hand: ${outside.join(", ")}.`] : []),
  ];
}

export function rangeTable({ ranges, best, rangeSeeds }: Tuning): string[][] {
  const rows = ranges.map(({ key, value, safe, unsafe }) => {
    const change = best?.changes.find((each) => each.key === key);
    const shown = safe.map((each) => shortValue(each.value));
    const dearest = Math.max(...safe.map(({ extraCost }) => extraCost));
    return [
      shortKey(key),
      change ? (change.from === null ? "-" : shortValue(change.from)) : shortValue(value),
      shortValue(value),
      shown.length > 1 ? shown.join(", ") : "no other",
      shown.length > 1 ? `+${formatShare(Math.round(dearest * 1000) / 1000)}` : "",
      unsafe.map((each) => `${shortValue(each.value)} ${each.why}`).join("; "),
    ];
  });
  return [["setting", "today", "tuned", `safe on ${plural(rangeSeeds, "seed")}`, "costs up to", "not safe"], ...rows];
}

function chartOf({ name, tried, today, best, nearest, costKey, waitKey }: Tuning): TopLevelSpec {
  const named = (label: string, score: Score | null): Dot[] =>
    score
      ? [
          {
            cost: score.figures[costKey] ?? 0,
            wait: score.figures[waitKey] ?? 0,
            label,
            name: label,
            passed: score.passed,
          },
        ]
      : [];
  const dots = tried.map(
    ({ settings, cost, wait, rejected }): Dot => ({
      cost,
      wait,
      label: `${settingsText(settings)}${rejected ? `: ${rejected}` : ""}`,
      passed: !rejected,
    }),
  );
  return scatterSpec({
    ...{ costKey, waitKey },
    title: `${name}: the policies tried`,
    subtitle: "Most ran on one seed, and may have been lucky there. Runs that were stopped early are not drawn.",
    dots: [
      ...dots,
      ...named("today", today),
      ...named("tuned", best?.changes.length ? best : null),
      ...named("nearest", nearest),
    ],
    verdicts: ["not ruled out", "rejected"],
    bound: today.expectations.find(({ key }) => key === waitKey)?.bound,
  });
}
