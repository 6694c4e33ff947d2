import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import * as vega from "vega";
import { compile } from "vega-lite";
import { describe, expect, test } from "vitest";
import { loadScenario, simulate } from "../../src/index.js";
import { timeAxis } from "../../src/output/chart/axes.js";
import { compareChart } from "../../src/output/chart/compare.js";
import type { Series, TimeChart } from "../../src/output/chart/panel.js";
import { pngOf } from "../../src/output/chart/png.js";
import { svgOf, themed } from "../../src/output/chart/render.js";
import { runPanels } from "../../src/output/chart/run-panels.js";
import { stackedSpec } from "../../src/output/chart/stack.js";
import { thinned } from "../../src/output/chart/thin.js";
import { averageValue, cli, folderWith, hpa, readJson } from "../support/index.js";

const replay = (more = {}) => ({
  manifests: [hpa()],
  duration: "10m",
  metrics: { depth: { replay: [{ points: { "0s": 20, "5m": 60 } }] } },
  ...more,
});
const closedLoop = (more = {}) => ({
  manifests: [hpa()],
  duration: "20m",
  load: [{ burst: { at: "1m", count: 60 } }],
  work: { time: "5m", concurrency: 5 },
  queue: { visibilityTimeout: "10m" },
  metrics: { depth: { measure: "visible" } },
  ...more,
});

function chartOf(data: object): TimeChart {
  const scenario = loadScenario(data);
  return runPanels(scenario, simulate(scenario));
}
const titles = ({ panels }: TimeChart): string[] => panels.map(({ title }) => title);
const seriesOf = ({ panels }: TimeChart, title: string, label: string): number[] =>
  Array.from(panels.find((each) => each.title === title)?.series.find((each) => each.label === label)?.values ?? []);
const draw = (chart: TimeChart): Promise<string> => svgOf(themed(stackedSpec(chart, "title", [])));
const line = (values: number[]): Series => ({
  label: "x",
  colour: "#123456",
  style: "line",
  seconds: values.map((_, row) => row),
  values,
});

describe("thinning", () => {
  test("keeps the highest and lowest value and a gap, and invents nothing", () => {
    const cell = fc.oneof({ weight: 30, arbitrary: fc.nat(99_999) }, fc.constant(Number.NaN));
    fc.assert(
      fc.property(
        fc.array(cell, { minLength: 1, maxLength: 600, size: "max" }),
        fc.integer({ min: 1, max: 20 }),
        (values, buckets) => {
          const thin = thinned(line(values), { fromSeconds: 0, toSeconds: values.length }, buckets);
          const kept = Array.from(thin.values);
          const range = (list: number[]): number[] =>
            [Math.min, Math.max].map((pick) => pick(...list.filter(Number.isFinite)));
          expect(range(kept)).toEqual(range(values));
          expect(kept.some(Number.isNaN)).toBe(values.some(Number.isNaN));
          expect(kept).toEqual(Array.from(thin.seconds, (second) => values[second]));
          expect(kept.length).toBeLessThanOrEqual(4 * buckets + 1);
        },
      ),
    );
  });

  test("a spike of one row in 300,000 is drawn, on a log scale", () => {
    const values = Array.from({ length: 300_000 }, (_, row) => (row === 123_457 ? 13_479 : 40 + (row % 7)));
    const panel = { id: "x", title: "x", unit: "number", height: 100, series: [line(values)] } as const;
    const spec = JSON.stringify(stackedSpec({ durationSeconds: 300_000, marks: [], panels: [panel] }, "title", []));
    expect(spec).toContain('{"seconds":123457,"value":13479}');
    expect(spec).toContain("x (log scale)");
    expect(spec.length).toBeLessThan(100_000);
  });

  test("a gap breaks the line, and the step before it runs up to it", async () => {
    const panel = { id: "x", title: "x", unit: "number", height: 108, series: [line([1, Number.NaN, 1])] } as const;
    const svg = await draw({ durationSeconds: 3, marks: [], panels: [panel] });
    const path = /<path d="(M0,[^"]+)" stroke="#123456"/.exec(svg)?.[1] ?? "";
    const pieces = path
      .split("M")
      .slice(1)
      .map((piece) => piece.split("L").map((point) => Number.parseFloat(point)));
    expect(pieces.map((xs) => [xs[0], xs.at(-1)])).toEqual([
      [0, 300],
      [600, 900],
    ]);
  });
});

describe("panels", () => {
  test("a replay shows the metric against its target and tolerance, and the replicas", () => {
    const chart = chartOf(replay());
    expect(titles(chart)).toEqual(["depth, in total", "depth, per pod", "Replicas"]);
    // 20 on the one initial pod, then on two.
    expect(seriesOf(chart, "depth, per pod", "as the HPA saw it").slice(0, 2)).toEqual([20, 10]);
    const [band] = chart.panels[1].series;
    expect([band.values[0], band.upper?.[0]]).toEqual([9, 11]);
    expect(seriesOf(chart, "Replicas", "proposed")[20]).toBe(6);
    expect(seriesOf(chart, "Replicas", "desired")[20]).toBe(4);
  });

  test("a closed loop adds load, backlog and waiting, and marks where work was killed", () => {
    const chart = chartOf(closedLoop({ events: [{ at: "3m", setReplicas: 1 }] }));
    expect(titles(chart)).toEqual(["Load", "depth, per pod", "Replicas", "True backlog", "Waiting time"]);
    // Deleted at 3m with 30 s of grace, which is row 14.
    expect(seriesOf(chart, "Replicas", "SIGKILL").findIndex(Number.isFinite)).toBe(14);
    expect(seriesOf(chart, "True backlog", "work interrupted").findIndex(Number.isFinite)).toBe(14);
    expect(seriesOf(chart, "True backlog", "waiting as the HPA saw it")).toHaveLength(80);
  });

  test("each target has its own panels, and a recording is laid over their sum", () => {
    const chart = chartOf(
      replay({
        manifests: [hpa({}, "a"), hpa({}, "b")],
        targets: ["a", "b"],
        observed: { replicas: [{ constant: 3 }] },
      }),
    );
    expect(titles(chart).filter((title) => title.includes("Replicas"))).toEqual([
      "a: Replicas",
      "b: Replicas",
      "Replicas of all targets",
    ]);
    expect(seriesOf(chart, "Replicas of all targets", "desired")[0]).toBe(4);
    expect(seriesOf(chart, "Replicas of all targets", "observed")[0]).toBe(3);
  });

  test("an outage is named, and is a gap in the metric", async () => {
    const chart = chartOf(
      replay({ events: [{ at: "1m", for: "30s", metricOutage: { metric: "depth", as: "error" } }] }),
    );
    expect(seriesOf(chart, "depth, in total", "as the HPA saw it").slice(3, 7)).toEqual([
      20,
      Number.NaN,
      Number.NaN,
      20,
    ]);
    expect(await draw(chart)).toMatch(/>metric outage[^<]*<\/text>/);
  });

  test("a comparison needs no decisions", async () => {
    const runs = [5, 20].map((target) => {
      const scenario = loadScenario(closedLoop(), { set: { "hpa.target": target } });
      return { label: `target ${target}`, scenario, result: simulate(scenario, { detail: false }) };
    });
    const svg = await svgOf(themed(compareChart(runs)));
    for (const text of ["target 5", "target 20", "Ready replicas", "Backlog", "Longest wait"])
      expect(svg).toContain(`>${text}`);
  });

  test("ticks of a dated run fall on Mondays, in UTC", () => {
    const clock = { durationSeconds: 55 * 86_400, startEpochSeconds: Date.UTC(2015, 1, 26, 21, 42) / 1000 };
    const { labelExpr } = timeAxis(clock, { fromSeconds: 0, toSeconds: clock.durationSeconds }, 900);
    expect(labelExpr).toMatch(/^\["2 Mar","9 Mar","16 Mar",/);
  });
});

describe("files", () => {
  test("are the same bytes in any zone and locale, and the source draws with plain Vega-Lite", async () => {
    const cwd = folderWith({ "s.yaml": replay({ start: "2026-03-29T00:55:00Z" }) });
    const places = [
      { TZ: "UTC", LC_ALL: "C" },
      { TZ: "Asia/Kathmandu", LC_ALL: "de_DE.UTF-8" },
    ];
    for (const [index, env] of places.entries())
      expect(cli(["run", "s.yaml", "--out", `${index}`, "--outputs", "chart,report"], { cwd, env }).status).toBe(0);
    for (const file of ["chart.svg", "chart.vl.json", "report.html"])
      expect(readFileSync(join(cwd, "0/s", file)).equals(readFileSync(join(cwd, "1/s", file))), file).toBe(true);

    const complaints: unknown[] = [];
    const logger = vega.logger(vega.Warn, undefined, (...message) => complaints.push(message));
    const { spec } = compile(readJson(join(cwd, "0/s/chart.vl.json")), { logger });
    expect(await new vega.View(vega.parse(spec), { renderer: "none", logger }).toSVG()).toContain("s: replay of 10m");
    expect(complaints).toEqual([]);
  });

  test("a name cannot break out of the SVG", async () => {
    const name = '"><script>x\u0007';
    const svg = await draw(
      chartOf(
        replay({
          manifests: [hpa({ metrics: [averageValue(10, name)] })],
          metrics: { [name]: { replay: [{ constant: 1 }] } },
        }),
      ),
    );
    expect(svg).toContain("&lt;script&gt;");
    expect(svg.trimEnd()).not.toMatch(/<script|\p{Cc}/u);
  });

  test("a PNG draws its labels with the font that it brings", async () => {
    const label = (text: string): string =>
      `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="20"><text y="15" font-family="Helvetica, Arial, Arimo, sans-serif">${text}</text></svg>`;
    // With no glyphs, or with a box for each, these would be one picture.
    const pictures = await Promise.all(["", "ab", "ba", "жя", "яж"].map((text) => pngOf(label(text))));
    expect(new Set(pictures.map(String)).size).toBe(5);
    expect(Buffer.from(pictures[0]).toString("latin1", 1, 4)).toBe("PNG");
  });

  test("a PNG survives a proposal far above its panel", async () => {
    const png = await pngOf(await draw(chartOf(replay({ metrics: { depth: { replay: [{ constant: 1e6 }] } } }))));
    expect(png.length).toBeGreaterThan(10_000);
  });
});

test("the tolerance band follows the policy, also in a result from another thread", () => {
  const events = [{ at: "4m", for: "2m", setPolicy: { "behavior.scaleUp.tolerance": 0.5 } }];
  const scenario = loadScenario(replay({ events, cluster: { phases: "aligned" } }));
  const { panels } = runPanels(scenario, structuredClone(simulate(scenario)));
  const band = panels.flatMap(({ series }) => series).find(({ style }) => style === "band");
  expect(band).toMatchObject({ seconds: [0, 240, 360], upper: [11, 15, 11] });
});
