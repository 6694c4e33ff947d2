import { formatFigure } from "../../checks/judge.js";
import { LOSSES } from "../../checks/objectives.js";
import { formatNumber, plural } from "../../messages/format.js";
import { type Dot, scatterChart } from "../../output/chart/scatter.js";
import type { Page } from "../../output/report/page.js";
import {
  costChangeText,
  costTitle,
  figuresText,
  NO_GUARDS,
  seedsText,
  settingsText,
} from "../../output/words/settings.js";
import { sum } from "../../sim/statistics.js";
import { isClear } from "../../trials/difference.js";
import { describeExpectation } from "../../trials/score.js";
import { heatmapSpec } from "./heatmap.js";
import { loadsDiffer, type Row, type SweepTable } from "./table.js";

const TABLE_ROWS = 12;
const INVALID_ROWS = 50;

const inGrid = ({ point }: Row): boolean => typeof point === "number";
const lostBy = ({ figures }: Row): number => sum(LOSSES.map((key) => figures[key] ?? 0));

export function sweepPage(table: SweepTable): Page {
  const { name, points, costKey, waitKey, cheapest, seed, seeds, mode } = table;
  const grid = points.filter(inGrid);
  const [today, fixed, best] = ["today", "fixed", cheapest].map((point) => points.find((row) => row.point === point));
  const invalid = grid.filter(({ status }) => status === "invalid");
  const count = (test: (row: Row) => boolean, what: string): string | false =>
    grid.some(test) && `${formatNumber(grid.filter(test).length)} ${what}`;
  const judged = points.some(({ expectations }) => expectations.length > 0);
  const unranked = loadsDiffer(table);
  const describe = (row: Row): string => {
    const failed = row.expectations.find(({ passed }) => !passed);
    const lost = row.losesWork && `loses work: ${formatNumber(lostBy(row))}`;
    return (
      row.problem ??
      [figuresText(row.figures, table), lost, failed && `fails ${describeExpectation(failed)}`]
        .filter(Boolean)
        .join(", ")
    );
  };
  const counts = [
    judged && `${formatNumber(grid.filter(({ status }) => status === "pass").length)} pass`,
    count(({ status }) => status === "fail", "fail"),
    count(({ losesWork }) => losesWork, "with lost work"),
    count(({ status }) => status === "invalid", "invalid"),
  ].filter(Boolean);
  const verdict = [
    `${name}: ${answerOf(grid, best, judged, table)}`,
    best && `Cheapest: ${describe(best)}.`,
    today && `Today: ${describe(today)}.`,
    best && NO_GUARDS,
    mode === "replay" &&
      "A recorded metric says nothing of waiting under another policy, so the mean shortfall of pods stands in for it.",
  ].filter((line) => typeof line === "string");
  const method = [
    fixed && `A fixed fleet${fixed.replicas ? ` of ${fixed.replicas}` : ""}: ${describe(fixed)}.`,
    `It ran ${plural(grid.length, "point")} as a ${mode === "replay" ? "replay" : "closed loop"}, on ${seedsText(seed, seeds)}${table.engine === "batched" ? ", with the batched engine" : ""}${counts.length > 0 ? `: ${counts.join(", ")}` : ""}.`,
    invalid.length > 0 && `Invalid, first at ${settingsText(invalid[0].settings)}: ${invalid[0].problem}`,
  ].filter((line) => typeof line === "string");

  const names = new Map([
    [best, "cheapest that passes"],
    [today, "today"],
    [fixed, `fixed fleet of ${fixed?.replicas}`],
  ]);
  const dots = points.flatMap((row): Dot[] => {
    const [cost, wait] = [row.figures[costKey], row.figures[waitKey]];
    if (typeof cost !== "number" || typeof wait !== "number") return [];
    const { losesWork, pareto, status, settings } = row;
    const label = `${settingsText(settings) || names.get(row)}: ${describe(row)}`;
    return [{ cost, wait, label, passed: status !== "fail", losesWork, pareto, name: names.get(row) }];
  });
  const scatter = scatterChart("sweep", {
    costKey,
    waitKey,
    dots,
    inputs: table.inputs,
    title: `${name}: cost against ${mode === "replay" ? "shortfall" : "waiting"}`,
    subtitle:
      seeds > 1
        ? `Each point is the mean of ${seedsText(seed, seeds)}. One bad seed can fail a point whose mean is within the bound.`
        : `Seed ${seed}.`,
    verdicts: ["meets expect", "fails expect"],
    bound: today?.expectations.find(({ key }) => key === waitKey)?.bound,
  });
  const tile = (label: string, row: Row | undefined): Page["figures"] =>
    row && !row.problem
      ? [
          {
            label,
            value: formatNumber(row.figures[costKey] ?? 0),
            detail: `${costTitle(table)}; ${waitKey} ${formatFigure(waitKey, row.figures[waitKey])}`,
          },
        ]
      : [];
  const problems = invalid
    .slice(0, INVALID_ROWS)
    .map(({ settings, problem = "" }) => [settingsText(settings), problem]);
  return {
    command: "sweep",
    name,
    tone: judged && !unranked && !best ? "fail" : "neutral",
    verdict,
    method,
    figures: [...tile("Cheapest that passes", best), ...tile("Today", today), ...tile("Fixed fleet", fixed)],
    sections: [
      { title: "Cost against waiting", chart: scatter },
      {
        title: "The Pareto front",
        text: ["No other point is both cheaper and faster than one of these. sweep.csv has every point."],
        table: frontTable(table),
        markedRow: best && frontOf(table).indexOf(best) + 1,
      },
      {
        title: "The grid",
        chart: { file: "sweep-heatmap", spec: heatmapSpec(table), narrowSpec: heatmapSpec(table, true) },
      },
      ...(invalid.length > 0 ? [{ title: "Invalid points", table: [["Point", "Why"], ...problems] }] : []),
    ],
    warnings: table.warnings,
    inputs: table.inputs,
  };
}

function answerOf(grid: Row[], best: Row | undefined, judged: boolean, table: SweepTable): string {
  if (loadsDiffer(table)) return "the points meet different loads, so none is named the cheapest";
  if (!judged) return "the scenario has no expectations, so no point is named the best";
  const passing = grid.filter(({ status }) => status === "pass");
  if (!best) return `no point passes${passing.length > 0 ? " without losing more work than today" : ""}`;
  const keeps = passing.some((row) => row.losesMoreThanToday) ? " and loses no more work than today" : "";
  const isSure = best.saving?.low !== null && isClear(best.saving, table);
  const saving = best.saving ? `. It ${costChangeText(-best.saving.mean, isSure)}` : "";
  return `the cheapest point that passes${keeps} is ${settingsText(best.settings)}${saving}.`;
}

/** The Pareto front from cheap to expensive, thinned if it is long, with the cheapest point that passes. */
function frontOf({ points, costKey, cheapest }: SweepTable): Row[] {
  const front = points
    .filter(({ pareto, point }) => pareto || point === cheapest)
    .sort((a, b) => (a.figures[costKey] ?? 0) - (b.figures[costKey] ?? 0));
  const stride = Math.ceil(front.length / TABLE_ROWS);
  return front.filter(({ point }, index) => index % stride === 0 || point === cheapest);
}

export function frontTable(table: SweepTable): string[][] {
  const { costKey, waitKey, cheapest } = table;
  // Neither figure can be negative, so neither can its interval.
  const figure = ({ figures, ci95 }: Row, key: string): string => {
    const [mean, half] = [figures[key] ?? null, ci95[key]];
    if (mean === null || !half) return formatFigure(key, mean);
    const interval = half <= mean ? `± ${formatFigure(key, half)}` : `(0 to ${formatFigure(key, mean + half)})`;
    return `${formatFigure(key, mean)} ${interval}`;
  };
  return [
    ["point", costTitle(table), waitKey, "lost work", "expect"],
    ...frontOf(table).map((row) => [
      settingsText(row.settings),
      figure(row, costKey),
      figure(row, waitKey),
      LOSSES[0] in row.figures ? formatNumber(lostBy(row)) : "-",
      row.expectations.length > 0
        ? `${row.status}${row.status === "pass" && row.losesMoreThanToday ? ", but loses more than today" : ""}${row.point === cheapest ? ", the cheapest" : ""}`
        : "-",
    ]),
  ];
}
