// How times and amounts are written for people, in every layer.
import { tidy } from "../sim/statistics.js";

/** As a scenario would write it: `90s` is `1m30s`. */
export function formatDuration(seconds: number): string {
  if (seconds < 0) return `-${formatDuration(-seconds)}`;
  if (seconds > 0 && seconds < 0.9995) return `${formatNumber(seconds * 1000)}ms`;
  if (seconds < 59.95) return `${formatNumber(seconds)}s`;
  const whole = Math.round(seconds);
  const parts = [Math.floor(whole / 86_400), Math.floor(whole / 3600) % 24, Math.floor(whole / 60) % 60, whole % 60];
  return parts.map((count, index) => (count > 0 ? `${count}${"dhms"[index]}` : "")).join("");
}

/** ISO 8601 in UTC, with milliseconds only if there are any. */
export function formatInstant(epochSeconds: number): string {
  return new Date(Math.round(epochSeconds * 1000)).toISOString().replace(".000Z", "Z");
}

/** A moment of a run: its date and time in UTC if the run has a date, and otherwise the time since its start. */
export function formatTime({ startEpochSeconds }: { startEpochSeconds?: number }, seconds: number): string {
  if (startEpochSeconds === undefined) return formatDuration(seconds);
  return formatInstant(Math.round(startEpochSeconds + seconds))
    .replace("T", " ")
    .replace("Z", "");
}

/** Three significant digits, but every digit of a whole part, with thousands marked. */
export function formatNumber(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "-" : value > 0 ? "infinite" : "-infinite";
  const rounded = Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3));
  return Math.abs(rounded) < 1000 ? String(rounded + 0) : String(rounded).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** A share as a percentage. */
export function formatShare(share: number): string {
  return `${formatNumber(tidy(share * 100))}%`;
}

/** `1 pod`, `2 pods`. */
export function plural(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** To a tenth of a percent, which is as much as a simulated cost can tell. */
export function roundShare(share: number): string {
  return formatShare(Math.round(share * 1000) / 1000);
}

/** As a manifest has it, to three digits or to a whole Mi. */
export function memoryText(bytes: number): string {
  const mebibytes = bytes / 2 ** 20;
  return `${mebibytes >= 100 ? Math.round(mebibytes) : Number(mebibytes.toPrecision(3))}Mi`;
}

export function listed(items: string[]): string {
  return items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : items.join();
}

/** As `listed`, but a long list gives its first few and the number of the rest. */
export function someOf(items: string[], most = 5): string {
  return listed(items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items);
}
