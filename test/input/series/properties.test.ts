import fc from "fast-check";
import { expect, it } from "vitest";
import { parseInstant } from "../../../src/input/series/cells/dates.js";
import { inspectSeries } from "../../../src/input/series/describe.js";
import { readEvents } from "../../../src/input/series/events.js";
import { readCounterRates } from "../../../src/input/series/index.js";
import { readSamples } from "../../../src/input/series/samples.js";
import { InputError } from "../../../src/messages/problems.js";
import { file, fixture, minutes, read, START } from "./support.js";

const RUNS = { seed: 20_260_302, numRuns: Number(process.env.SERIES_RUNS ?? 200) };

it("reads times as Intl writes them", () => {
  const zone = fc.constantFrom("UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu");
  const locale = fc.constantFrom("sv-SE", "en-US", "en-GB");
  const property = fc.property(fc.integer({ min: 1e9, max: 2e9 }), zone, locale, (seconds, timeZone, language) => {
    const dateStyle = language === "sv-SE" ? "short" : "medium";
    const format = new Intl.DateTimeFormat(language, { timeZone, dateStyle, timeStyle: "medium" });
    const text = format.format(seconds * 1000);
    // In a repeated hour, either instant is right.
    expect(format.format((parseInstant(text, timeZone) ?? 0) * 1000)).toBe(text);
  });
  fc.assert(property, RUNS);
});

it("reads numbers as Intl writes them", () => {
  const locale = fc.constantFrom("en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "sv-SE");
  const cents = fc.array(fc.integer({ min: -1e9, max: 1e9 }), { minLength: 1, maxLength: 8 });
  const property = fc.property(cents, locale, (all, language) => {
    const values = all.map((count) => count / 100);
    const cells = values.map((value) => `"${value.toLocaleString(language, { minimumFractionDigits: 2 })}"`);
    expect(read(minutes(cells)).values).toEqual(values);
  });
  fc.assert(property, RUNS);
});

it("reads a table however it is laid out", () => {
  const layout = fc.record({
    values: fc.array(fc.nat(1e6), { minLength: 2, maxLength: 12 }),
    separator: fc.constantFrom(",", ";", "\t", "|", ", "),
    lineEnd: fc.constantFrom("\n", "\r\n", "\r", "\n\n"),
    title: fc.constantFrom([], ["Orders queue"]),
    ...{ header: fc.boolean(), quoted: fc.boolean(), swapped: fc.boolean(), newest: fc.boolean(), iso: fc.boolean() },
  });
  const property = fc.property(
    layout,
    ({ values, separator, lineEnd, title, header, quoted, swapped, newest, iso }) => {
      const seconds = values.map((_, index) => START + index * 60);
      const rows = seconds.map((time, index) => [iso ? new Date(time * 1000).toISOString() : time, values[index]]);
      const lines = [...(header ? [["Time", "Depth"]] : []), ...(newest ? rows.toReversed() : rows)].map((cells) =>
        (swapped ? cells.toReversed() : cells).map((cell) => (quoted ? `"${cell}"` : cell)).join(separator),
      );
      expect(read([...title, ...lines].join(lineEnd))).toMatchObject({ seconds, values });
    },
  );
  fc.assert(property, RUNS);
});

it("answers damaged files with a series or a message, never a crash", () => {
  const pieces = [...',;\t\n" :-./{}[]e%019', "null", "1e999", "5m", "time", "2026-03-02", "09:00", `${START}`];
  const noise = fc.array(fc.constantFrom(...pieces), { maxLength: 25 }).map((parts) => parts.join(""));
  const names = ["plain.csv", "cloudwatch-console-multi.csv", "datadog-v2-timeseries.json", "grafana-joined.csv"];
  const texts = [...names, "edge-cases/kubectl-get-hpa-variety.txt"].map((name) => fixture(name).text);
  const damaged = fc
    .tuple(fc.constantFrom(...texts), fc.nat(700), fc.nat(700), noise)
    .map(([text, at, cut, insert]) => text.slice(0, at) + insert + text.slice(at + cut));
  const property = fc.property(fc.oneof(noise, damaged), fc.boolean(), (text, sum) => {
    const readers: (() => number[])[] = [
      () => read(text, { sum }).seconds,
      () => readCounterRates([file(text)], { sum }).seconds,
      () => readEvents([file(text)], {}).seconds,
      () => readSamples(file(text), {}),
      () => inspectSeries([file(text)], {}).series.map(({ stepSeconds }) => stepSeconds),
    ];
    for (const reader of readers) {
      try {
        expect(reader().every(Number.isFinite)).toBe(true);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
      }
    }
  });
  fc.assert(property, RUNS);
});
