// The backtest in a verdict: the worst error first, and then each recorded series.
import { formatInUnit } from "../../checks/judge.js";
import { bothReachMaximum, fitsOf } from "../../engine/backtest.js";
import type { SeriesKind } from "../../engine/observed.js";
import type { Backtest, Fit } from "../../engine/result.js";
import { formatDuration, formatShare } from "../../messages/format.js";

function signedShare(share: number | null): string {
  return share === null ? "unknown" : `${share > 0 ? "+" : ""}${formatShare(share)}`;
}

function amountOf({ unit }: SeriesKind, value: number | null): string {
  return value === null ? "none" : formatInUnit(unit, value);
}

/** Each is a label and a line of plain text. */
export function backtestLines(backtest: Backtest, closedLoop: boolean): [string, string][] {
  const fits = fitsOf(backtest);
  const describe = ({ series, fit }: { series: SeriesKind; fit: Fit }): string => {
    if (fit.error === null)
      return `${series.label}: not compared, because the run and the recording have no values at the same time`;
    if (fit.observedPeak === 0)
      return `${series.label}: none recorded, and a peak of ${amountOf(series, fit.peak)} simulated`;
    const peak = `peak ${signedShare(fit.peakError)}`;
    if (fit !== backtest.replicas) return `${series.label}: mean ${signedShare(fit.meanError)}, ${peak}`;
    const { lagSeconds: lag } = fit;
    const timing = lag ? `${formatDuration(Math.abs(lag))} ${lag > 0 ? "late" : "early"}` : "in step";
    const capped = bothReachMaximum(backtest) ? " (both reach the maximum)" : "";
    return `replicas: pod-hours ${signedShare(fit.meanError)}, ${peak}${capped}, ${timing}`;
  };
  const unchecked = closedLoop && !backtest.latency ? ["latency: not checked, because none was recorded"] : [];
  const lines = [...(fits.length > 0 ? worstOf(fits[0]) : []), ...fits.map(describe), ...unchecked];
  return lines.map((line, index) => [index === 0 ? "backtest" : "", line]);
}

function worstOf({ series, fit }: { series: SeriesKind; fit: Fit }): string[] {
  if (!fit.error) return [];
  const atPeak = Math.abs(fit.peakError ?? Infinity) > Math.abs(fit.meanError ?? 0);
  const [own, real] = atPeak ? [fit.peak, fit.observedPeak] : [fit.mean, fit.observedMean];
  const share = atPeak ? fit.peakError : fit.meanError;
  const size = share === null ? "" : ` ${signedShare(share)}`;
  return [
    `worst error${size}, in the ${atPeak ? "peak" : "mean"} of the ${series.label}: ${amountOf(series, own)} simulated, ${amountOf(series, real)} recorded`,
  ];
}
