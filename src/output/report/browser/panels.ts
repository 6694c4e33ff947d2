// Draws the panels for the stretch in view, and turns times into pixels and back.

import type { PodRecord } from "../../../engine/result.js";
import { formatDuration, formatTime } from "../../../messages/format.js";
import type { Span } from "../../../sim/span.js";
import { drawPods } from "../../chart/draw-pods.js";
import { type Drawing, GUTTER } from "../../chart/layers.js";
import { type Series, type TimeChart, wholeRun } from "../../chart/panel.js";
import { svgOf, themed, withOwnIds } from "../../chart/render.js";
import { drawChart } from "../../chart/stack.js";
import { COLOURS } from "../../chart/theme.js";
import { thinned } from "../../chart/thin.js";
import type { TimelineData } from "../data.js";
import { byId } from "./dom.js";

const MARGIN = { right: 8, bottom: 30 };
const COARSE_PIXELS = 5;
const SHORTEST_SPAN_SECONDS = 60;

export class Panels {
  readonly element = byId("panels");
  span: Span;
  pods?: { records: PodRecord[]; complete: boolean };
  thinning: TimelineData["thinning"];
  /** A what-if, to draw over the run. */
  overlay?: TimeChart;
  onDrawn = (): void => {};
  private drawnWidth = 0;
  private drawing = false;
  private stale = false;

  constructor(public chart: TimeChart) {
    this.span = wholeRun(chart);
    new ResizeObserver(() => this.width !== this.drawnWidth && this.draw()).observe(this.element);
  }

  get width(): number {
    return Math.max(120, this.element.clientWidth - GUTTER - MARGIN.right);
  }

  get spanSeconds(): number {
    return this.span.toSeconds - this.span.fromSeconds;
  }

  pixelOf(seconds: number): number {
    return GUTTER + ((seconds - this.span.fromSeconds) / this.spanSeconds) * this.width;
  }

  secondsAt({ clientX }: MouseEvent): number {
    const share = (clientX - this.element.getBoundingClientRect().left - GUTTER) / this.width;
    return this.span.fromSeconds + Math.min(1, Math.max(0, share)) * this.spanSeconds;
  }

  /** Shows this stretch, or the nearest that lies within the run. */
  show(from: number, to: number): void {
    const { durationSeconds } = this.chart;
    const length = Math.min(durationSeconds, Math.max(SHORTEST_SPAN_SECONDS, Math.round(to - from)));
    const fromSeconds = Math.min(durationSeconds - length, Math.max(0, Math.round((from + to - length) / 2)));
    this.span = { fromSeconds, toSeconds: fromSeconds + length };
    this.draw();
  }

  /** Brings the first panel of this target's stage to the top of the window. */
  scrollTo(target: string | undefined): void {
    const { panels, marks } = this.chart;
    const own = panels.findIndex((panel) => target && panel.target === target);
    const first = panels[own]?.stage === undefined ? own : panels.findIndex(({ stage }) => stage === panels[own].stage);
    if (first > 0) byId("drawings").children[first + Math.min(1, marks.length)]?.scrollIntoView();
  }

  zoom(factor: number, around = this.span.fromSeconds + this.spanSeconds / 2): void {
    const { fromSeconds, toSeconds } = this.span;
    this.show(around - (around - fromSeconds) * factor, around + (toSeconds - around) * factor);
  }

  pan(share: number): void {
    this.show(this.span.fromSeconds + share * this.spanSeconds, this.span.toSeconds + share * this.spanSeconds);
  }

  /** However often it is called during a drawing, one more follows. */
  async draw(): Promise<void> {
    this.stale = true;
    if (this.drawing) return;
    this.drawing = true;
    this.element.ariaBusy = "true";
    try {
      while (this.stale) {
        this.stale = false;
        await this.drawOnce();
      }
    } finally {
      this.drawing = false;
      this.element.ariaBusy = "false";
    }
  }

  private async drawOnce(): Promise<void> {
    const { chart, span, width, pods, overlay } = this;
    const frame = { clock: chart, span, width };
    this.drawnWidth = width;
    const drawings = drawChart(overlay ? laidOver(chart, overlay) : chart, frame);
    if (pods) drawings.push(drawPods(pods.records, pods.complete, frame));
    const pictures: HTMLElement[] = [];
    for (const drawing of drawings) {
      pictures.push(await pictureOf(drawing, `p${pictures.length}`));
      // Lets the pointer and the keys through between two panels.
      await new Promise((resolve) => setTimeout(resolve));
    }
    byId("drawings").replaceChildren(...pictures);
    byId("span").textContent = `${formatTime(chart, span.fromSeconds)} to ${formatTime(chart, span.toSeconds)}`;
    this.warnIfCoarse();
    this.onDrawn();
  }

  /** Seen from close by, a bucket's peak looks like a plateau. */
  private warnIfCoarse(): void {
    const { span, thinning: { bucketSeconds = 0, exact = [] } = {} } = this;
    const covered = exact.some(
      ({ fromSeconds, toSeconds }) => fromSeconds <= span.fromSeconds && toSeconds >= span.toSeconds,
    );
    const note = byId("coarse");
    note.hidden = covered || (bucketSeconds / this.spanSeconds) * this.width < COARSE_PIXELS;
    note.textContent = `Away from the moments that it links to, the report holds only the highs and lows of each ${formatDuration(bucketSeconds)}, so the steps are wider than they were. timeline.csv has every sync.`;
  }
}

async function pictureOf({ spec, headingHeight, description }: Drawing, id: string): Promise<HTMLElement> {
  // With fixed margins, the same time lies at the same pixel in every panel.
  const padding = { left: GUTTER, top: headingHeight, ...MARGIN };
  const picture = Object.assign(document.createElement("div"), { role: "img", ariaLabel: description });
  picture.innerHTML = withOwnIds(await svgOf(themed({ ...spec, padding, autosize: "none" })), id);
  return picture;
}

/** Adds the other run's leading series to each panel, but for those that did not change. */
function laidOver(chart: TimeChart, other: TimeChart): TimeChart {
  const outline = (series: Series): string => String(thinned(series, wholeRun(chart), 500).values);
  const panels = chart.panels.map((panel) => {
    const own = panel.series.filter(({ leads }) => leads).map(outline);
    const theirs = other.panels.find(({ id }) => id === panel.id)?.series ?? [];
    const added = theirs
      .filter((series) => series.leads && !own.includes(outline(series)))
      .map(
        (series): Series => ({
          ...series,
          label: `what if: ${series.label}`,
          colour: COLOURS.purple,
          style: series.style === "dashed" ? "dotted" : "heavy",
        }),
      );
    return { ...panel, series: [...panel.series, ...added] };
  });
  return { ...chart, panels };
}
