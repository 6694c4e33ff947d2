// The grid itself: cost and waiting over its two longest axes.
import type { TopLevelSpec } from "vega-lite";
import { formatFigure } from "../../checks/judge.js";
import { COLOURS } from "../../output/chart/theme.js";
import { costTitle, settingsText, shortKey, shortValue } from "../../output/words/settings.js";
import type { Axis } from "../../trials/grid.js";
import type { Row, SweepTable } from "./table.js";

const WIDTH = 720;
const MOST_COLUMNS = 60;
const MOST_ROWS = 30;
/** A narrower cell has no room for its figure. */
const LABELLED_WIDTH = 44;

/** On a phone, the longer axis runs down the page. */
export function heatmapSpec(table: SweepTable, narrow = false): TopLevelSpec {
  const { name, axes, points, costKey, waitKey, cheapest } = table;
  const [longest, second, ...others] = axes.toSorted((a, b) => b.values.length - a.values.length);
  const [across, down]: (Axis | undefined)[] = narrow ? [second, longest] : [longest, second];
  const labelsOf = (axis: Axis | undefined, most: number): string[] =>
    axis ? axis.values.filter((_, index) => index % Math.ceil(axis.values.length / most) === 0).map(shortValue) : [""];
  const [columns, rows] = [labelsOf(across, narrow ? MOST_COLUMNS / 4 : MOST_COLUMNS), labelsOf(down, MOST_ROWS)];
  const rank = ({ status, point }: Row): number =>
    point === cheapest ? -1 : ["pass", "unjudged", "fail", "invalid"].indexOf(status);
  const merit = ({ status, figures }: Row): number => figures[status === "fail" ? waitKey : costKey] ?? 0;
  const cells = new Map<string, { x: string; y: string; row: Row }>();
  for (const row of points.filter(({ point }) => typeof point === "number")) {
    const [x, y] = [across, down].map((axis) => (axis ? shortValue(row.settings[axis.key]) : ""));
    const held = cells.get(`${x}\n${y}`)?.row;
    const better = !held || (rank(row) - rank(held) || merit(row) - merit(held)) < 0;
    if (better && columns.includes(x) && rows.includes(y)) cells.set(`${x}\n${y}`, { x, y, row });
  }
  const step = Math.min(72, Math.floor((narrow ? WIDTH / 3 : WIDTH) / columns.length));
  const roomy = step >= LABELLED_WIDTH;
  const panel = (key: string, title: string, colour: string): object => {
    const values = [...cells.values()].map(({ x, y, row: { figures, status, settings, problem, point } }) => {
      const value = figures[key] ?? null;
      const figure = value === null ? "" : formatFigure(key, value);
      const mark = { pass: point === cheapest ? "*" : "", unjudged: "", fail: "×", invalid: roomy ? "invalid" : "–" }[
        status
      ];
      return {
        x,
        y,
        value,
        text: roomy ? `${figure} ${mark}`.trim() : mark,
        label: `${settingsText(settings)}: ${problem ?? figure}`,
      };
    });
    return {
      title: { text: title, fontSize: 12 },
      width: { step },
      height: { step: 24 },
      data: { values },
      encoding: {
        x: {
          field: "x",
          type: "ordinal",
          scale: { domain: columns },
          title: across ? shortKey(across.key) : null,
          axis: { labelAngle: columns.some(({ length }) => length * 6.5 > step) ? -45 : 0, labelOverlap: true },
        },
        y: {
          field: "y",
          type: "ordinal",
          scale: { domain: rows.toReversed() },
          title: down && shortKey(down.key),
          axis: down ? {} : null,
        },
      },
      layer: [
        {
          transform: [{ filter: "isValid(datum.value)" }],
          // One hue in several strengths shows on a light page and on a dark one.
          mark: { type: "rect", stroke: COLOURS.paper, fill: colour },
          encoding: {
            fillOpacity: {
              field: "value",
              type: "quantitative",
              title: null,
              scale: {
                type: key === costKey ? "linear" : "sqrt",
                zero: false,
                range: [0.1, 0.7],
              },
              legend: roomy || narrow ? null : { symbolFillColor: colour, symbolType: "square" },
            },
            tooltip: { field: "label" },
            description: { field: "label" },
          },
        },
        { mark: { type: "text" }, encoding: { text: { field: "text" } } },
      ],
    };
  };
  const subtitle = [
    `${cheapest === null ? "" : "* is the cheapest that passes, and "}× fails an expectation.`,
    others.length > 0 &&
      `Each cell is the best over ${others.map(({ key }) => shortKey(key)).join(", ")}: the cheapest that passes, else the least waiting.`,
    columns.length * rows.length < (across?.values.length ?? 1) * (down?.values.length ?? 1) &&
      "Not every value is drawn.",
  ];
  return {
    title: narrow
      ? { text: "* the cheapest that passes, × fails", fontSize: 12 }
      : { text: `${name}: the grid`, subtitle: subtitle.filter(Boolean) },
    vconcat: [panel(costKey, costTitle(table), COLOURS.sky), panel(waitKey, waitKey, COLOURS.orange)],
    resolve: { scale: { fillOpacity: "independent" } },
  } as TopLevelSpec;
}
