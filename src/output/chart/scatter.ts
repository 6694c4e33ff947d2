// Cost against waiting, a dot for each policy.
import type { TopLevelSpec } from "vega-lite";
import { meaningOf } from "../../engine/figures.js";
import { maxOf, minOf } from "../../sim/statistics.js";
import type { Section } from "../report/page.js";
import { costTitle, type Keys } from "../words/settings.js";
import { COLOURS } from "./theme.js";

export interface Dot {
  cost: number;
  wait: number;
  label: string;
  passed: boolean;
  losesWork?: boolean;
  pareto?: boolean;
  /** Written beside it. */
  name?: string;
}

export interface Scatter extends Keys {
  title: string;
  subtitle: string;
  dots: Dot[];
  /** What the two colours mean. */
  verdicts: [passed: string, failed: string];
  bound?: number;
}

/** More than this would only make the file large. */
const MOST_DOTS = 4000;
const TICKS = [0, 1, 3, 10, 30, 60, 300, 900, 3600, 14_400, 86_400];
const TICK_LABEL =
  "datum.value >= 3600 ? datum.value / 3600 + 'h' : datum.value >= 60 ? datum.value / 60 + 'm' : datum.value + 's'";

export function scatterChart(file: string, scatter: Scatter): Section["chart"] {
  return { file, spec: scatterSpec(scatter, false), narrowSpec: scatterSpec(scatter, true) };
}

/** On a phone the legend goes below, and the page's own heading stands in for the title. */
function scatterSpec(scatter: Scatter, narrow: boolean): TopLevelSpec {
  const { title, dots: all, verdicts, bound, waitKey } = scatter;
  const placed = narrow ? { orient: "bottom", direction: "vertical", padding: 4 } : {};
  const stride = Math.ceil(all.length / MOST_DOTS);
  const subtitle = stride > 1 ? `${scatter.subtitle} One point in ${stride} is drawn.` : scatter.subtitle;
  const dots = all
    .filter(({ name, pareto }, index) => name || pareto || index % stride === 0)
    .map((dot) => ({ ...dot, verdict: verdicts[+!dot.passed], work: dot.losesWork ? "loses work" : "loses none" }));
  const longest = maxOf(
    dots.map(({ wait }) => wait),
    bound ?? 0,
  );
  const shortest = minOf(
    dots.map(({ wait }) => wait),
    bound,
  );
  const lowest = TICKS.findLast((tick) => tick <= shortest / 1.2) ?? 0;
  const timed = meaningOf(waitKey).unit === "seconds";
  const x = {
    field: "cost",
    type: "quantitative",
    title: costTitle(scatter),
    scale: { zero: false, padding: 24, nice: false },
  } as const;
  // Waits run from nothing to hours, and what matters is near the bound.
  const y = {
    field: "wait",
    type: "quantitative",
    title: waitKey,
    ...(timed && longest > 20
      ? {
          scale: { type: "symlog", domain: [lowest, longest * 1.5], nice: false },
          axis: { values: TICKS.filter((tick) => tick >= lowest && tick <= longest * 1.5), labelExpr: TICK_LABEL },
        }
      : { title: timed ? `${waitKey}, seconds` : waitKey }),
  } as const;
  const named = [{ filter: "isValid(datum.name)" }];
  const labelled = dots.filter(({ name }) => name);
  const highestCost = maxOf(dots.map(({ cost }) => cost));
  const costSpan = highestCost - minOf(dots.map(({ cost }) => cost));
  // The names of points that lie close together take different heights.
  const areNear = (a: Dot, b: Dot): boolean =>
    Math.abs(a.cost - b.cost) <= costSpan / (narrow ? 2 : 5) &&
    Math.abs(Math.log1p(a.wait) - Math.log1p(b.wait)) <= (Math.log1p(longest) - Math.log1p(lowest)) / 25;
  const front = dots.some(({ pareto }) => pareto);
  const dashed = {
    field: "line",
    type: "nominal",
    title: null,
    scale: {
      domain: [...(front ? ["Pareto front"] : []), ...(bound === undefined ? [] : ["expected bound"])],
      range: [...(front ? [[1, 0]] : []), [5, 4]],
    },
    legend: { symbolStrokeColor: COLOURS.muted, ...placed },
  };
  const layers = [
    bound !== undefined && {
      data: { values: [{ wait: bound, line: "expected bound" }] },
      mark: { type: "rule", color: COLOURS.muted, aria: false },
      encoding: { y, strokeDash: dashed },
    },
    front && {
      transform: [{ filter: "datum.pareto" }, { calculate: "'Pareto front'", as: "line" }],
      mark: { type: "line", interpolate: "step-after", color: COLOURS.muted, strokeWidth: 1.5, aria: false },
      encoding: { x, y, strokeDash: dashed },
    },
    {
      mark: { type: "point", filled: true, size: 55, opacity: 0.75 },
      encoding: {
        x,
        y,
        color: {
          field: "verdict",
          title: null,
          scale: { domain: verdicts, range: [COLOURS.blue, COLOURS.orange] },
          legend: placed,
        },
        ...(dots.some(({ losesWork }) => losesWork) && {
          shape: {
            field: "work",
            title: null,
            scale: { domain: ["loses none", "loses work"], range: ["circle", "cross"] },
            legend: { symbolFillColor: COLOURS.grey, ...placed },
          },
        }),
        tooltip: { field: "label" },
        description: { field: "label" },
      },
    },
    {
      transform: named,
      mark: { type: "point", size: 220, color: COLOURS.ink, strokeWidth: 1.5, opacity: 1, aria: false },
      encoding: { x, y },
    },
    ...labelled.map((dot, index) => ({
      data: { values: [dot] },
      mark: {
        type: "text",
        fontWeight: "bold",
        // A name near the right edge would run into the legend.
        ...(highestCost - dot.cost < costSpan / (narrow ? 2 : 6)
          ? { align: "right", dx: -6 }
          : { align: "left", dx: 6 }),
        dy: -15 - 13 * labelled.slice(0, index).filter((other) => areNear(dot, other)).length,
      },
      encoding: { x, y, text: { field: "name" } },
    })),
  ];
  return {
    ...(narrow ? { width: 270, height: 300 } : { title: { text: title, subtitle }, width: 640, height: 380 }),
    data: { values: dots },
    layer: layers.filter(Boolean),
  } as TopLevelSpec;
}
