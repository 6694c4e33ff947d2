// The cursor that the panels share, and the words for the moment under it.

import { formatDuration, formatTime } from "../../../messages/format.js";
import { countUpTo, stepAt } from "../../../sim/signal.js";
import { formatValue } from "../../chart/axes.js";
import { isMarker, type TimeChart } from "../../chart/panel.js";
import type { TimelineData } from "../data.js";
import { type Content, html } from "../html.js";
import type { Moment } from "../moments.js";
import { byId, fill } from "./dom.js";
import type { Simulator } from "./engine.js";
import type { Panels } from "./panels.js";

export class Cursor {
  seconds?: number;
  /** Where it was pinned, which may be later than the sync that it shows. It then does not follow the pointer. */
  pinnedSeconds?: number;
  onChange = (): void => {};
  /** Holds every sync of a run that the file holds only a part of. */
  original?: Simulator;
  whatIf?: Simulator;
  private readonly times: number[];
  private moves = 0;

  constructor(
    private readonly panels: Panels,
    private readonly run: TimelineData["run"],
  ) {
    this.times = run?.moments.map(({ seconds }) => seconds) ?? [];
    panels.onDrawn = () => this.place();
  }

  get pinned(): boolean {
    return this.pinnedSeconds !== undefined;
  }

  pin(seconds: number): void {
    this.pinnedSeconds = seconds;
    this.moveTo(seconds);
  }

  unpin(): void {
    this.pinnedSeconds = undefined;
    this.place();
  }

  /** To the sync that is in force at this time. */
  async moveTo(seconds: number): Promise<void> {
    const move = ++this.moves;
    const { chart } = this.panels;
    const kept = this.run?.moments[stepAt(this.times, seconds)];
    this.seconds = this.original ? seconds : (kept?.seconds ?? seconds);
    const moment = (await this.original?.call("moment", seconds)) ?? kept;
    if (move !== this.moves) return;
    this.seconds = moment?.seconds ?? seconds;
    this.place();
    const other = await this.whatIf?.call("moment", this.seconds);
    if (move !== this.moves) return;
    const reach = Math.max(this.run?.syncPeriodSeconds ?? 0, (4 * this.panels.spanSeconds) / this.panels.width);
    const readout = byId("readout");
    readout.classList.add("active");
    fill(readout, [
      timeLine(chart, this.seconds, moment),
      marksNear(chart, this.seconds, reach),
      other?.decisions
        .filter(({ sentence }, index) => sentence !== moment?.decisions[index].sentence)
        .map(({ sentence }) => html`<p><strong>What if:</strong> ${sentence}</p>`),
      moment ? decisionLines(moment) : valueLines(chart, seconds),
      this.run &&
        seconds - this.seconds >= this.run.syncPeriodSeconds * 1.5 &&
        html`<p class="note">This is the last sync before the pointer that the report holds. decisions.csv has them all.</p>`,
    ]);
  }

  /** By one sync, or by a few pixels where syncs lie closer than that. */
  step(direction: 1 | -1): void {
    const { span, spanSeconds, width, chart } = this.panels;
    const stride = Math.max(this.run?.syncPeriodSeconds ?? 0, (2 * spanSeconds) / width);
    const from = this.inView ?? span.fromSeconds - stride;
    const nextKept = direction > 0 && !this.original ? (this.times[countUpTo(this.times, from)] ?? 0) : 0;
    const to = Math.min(chart.durationSeconds, Math.max(nextKept, from + direction * stride));
    if (to < span.fromSeconds || to > span.toSeconds) this.panels.pan(direction / 2);
    this.pin(to);
  }

  get inView(): number | undefined {
    const { fromSeconds, toSeconds } = this.panels.span;
    return this.seconds !== undefined && this.seconds >= fromSeconds && this.seconds <= toSeconds
      ? this.seconds
      : undefined;
  }

  private place(): void {
    const line = byId("cursor");
    line.hidden = this.inView === undefined;
    line.style.left = `${this.panels.pixelOf(this.seconds ?? 0)}px`;
    line.classList.toggle("pinned", this.pinned);
    byId("unpin").hidden = !this.pinned;
    this.onChange();
  }
}

function timeLine(chart: TimeChart, seconds: number, moment?: Moment): Content {
  const facts = [
    ...(chart.startEpochSeconds === undefined ? [] : [`${formatDuration(seconds)} into the run`]),
    ...(moment?.work ?? []),
  ];
  return html`<p><strong>${formatTime(chart, seconds)}</strong> <span class="note">${facts.join(" · ")}</span></p>`;
}

function marksNear(chart: TimeChart, at: number, reach: number): Content {
  return chart.marks
    .filter(({ seconds, untilSeconds = seconds }) => seconds <= at + reach && untilSeconds >= at - reach)
    .slice(0, 3)
    .map(({ seconds, text }) => html`<p>At ${formatTime(chart, seconds)}: ${text}.</p>`);
}

function decisionLines({ decisions }: Moment): Content {
  return decisions.map(({ sentence, details }) => html`<p>${sentence}</p><p class="note">${details.join(" · ")}</p>`);
}

/** A comparison has no decisions, so it gives the value of each line. */
function valueLines({ panels }: TimeChart, at: number): Content {
  const lines = panels.map(({ title, unit, series }) => {
    const values = series
      .filter((each) => !isMarker(each))
      .map(
        ({ label, seconds, values }) =>
          `${label}: ${formatValue(values[countUpTo(seconds, at) - 1] ?? Number.NaN, unit)}`,
      );
    return html`<dt>${title}</dt><dd>${values.join(" · ")}</dd>`;
  });
  return html`<dl class="lines">${lines}</dl>`;
}
