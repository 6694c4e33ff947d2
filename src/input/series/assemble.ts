// From the series that files offer to the one that a run uses: choose, join, fill gaps, add up.

import type { Place } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import { inputError, type Problems } from "../../messages/problems.js";
import { stepAt } from "../../sim/signal.js";
import type { Span } from "../../sim/span.js";
import type { Catalog, CatalogEntry } from "./catalog.js";
import { toRates, warnOfResets } from "./counter.js";
import { countGaps, describeGaps, fillGaps, type Gaps, markHoles, type Stepped, warnOfGaps } from "./gaps.js";
import { joinParts } from "./join.js";
import { matching, mentions, severalSeries } from "./select.js";
import { type Points, quote, type SeriesInput, setting } from "./source.js";
import { addUp, trimGaps } from "./sum.js";
import type { RecordedSeries, SeriesOptions, SpanOf } from "./types.js";

export interface Assembled {
  series: RecordedSeries;
  gaps: Gaps;
}

/** The series to read: one, or several to add up. */
export function choose({ entries, defaultCounter }: Catalog, all: SeriesInput[], asRates = false): CatalogEntry[] {
  const { options, problems, file } = all[0];
  const chosen = matching(entries, options.series ?? (asRates ? defaultCounter : undefined), file.name);
  if (chosen.length > 1 && !options.sum) {
    if (!followEachOther(chosen)) throw severalSeries(chosen, options.series, file.name);
    const names = chosen.map(({ name }) => quote(name)).join(", ");
    const message = `The files name their series differently (${names}), and are joined because each starts where the one before it ends.`;
    problems.warn("joined-series", message, "Check that they contain the same metric.", { file: file.name });
    return [{ ...chosen[0], parts: chosen.flatMap(({ parts }) => parts) }];
  }
  const picked = new Set(chosen);
  const others = entries.filter((entry) => !picked.has(entry));
  const at = { file: file.name };
  const { series } = options;
  const near = options.sum && series ? others.filter((entry) => !entry.secondary && mentions(entry, series)) : [];
  if (near.length > 0) {
    const message = `The sum includes only exact matches, and leaves out ${near.length} more, such as ${quote(near[0].name)}.`;
    problems.warn("left-out", message, "To include them, give a shorter part of the name.", at);
  }
  const empty = series === undefined ? others.find(({ kind }) => !kind) : undefined;
  if (empty)
    problems.warn("left-out", `The column ${quote(empty.name)} has no values, and is left out.`, undefined, at);
  const used = new Set(chosen.flatMap(({ parts }) => parts.map((part) => part.file)));
  for (const unused of all.filter((input) => !used.has(input.file)))
    problems.warn("left-out", "This file has no points of the chosen series, and is not used.", undefined, {
      file: unused.file.name,
    });
  return chosen;
}

// One series from each file, with no overlap but at the boundary, is one metric under several headers.
function followEachOther(entries: CatalogEntry[]): boolean {
  const parts = entries.flatMap((entry) => entry.parts);
  if (new Set(parts.map(({ file }) => file)).size < parts.length) return false;
  const spans = parts.map(({ load }) => Float64Array.from(load().seconds).sort()).sort((a, b) => a[0] - b[0]);
  return spans.every((span, index) => index === 0 || span[0] >= spans[index - 1][spans[index - 1].length - 1]);
}

export function assemble(
  format: string,
  chosen: CatalogEntry[],
  options: SeriesOptions,
  problems: Problems,
  { asRates = false, spanOf }: { asRates?: boolean; spanOf?: SpanOf } = {},
): Assembled {
  const at = { file: chosen[0].parts[0].file.name };
  const name = chosen.length > 1 ? `sum of ${chosen.length} series` : chosen[0].name;
  const kind = chosen.every((entry) => entry.kind === chosen[0].kind) ? chosen[0].kind : undefined;
  checkKinds(chosen, asRates, problems, at);
  const loaded = chosen.map((entry) => ({ entry, points: joinParts(entry, asRates, problems) }));
  const filled = loaded.filter(({ points }) => points.values.some((value) => !Number.isNaN(value)));
  if (filled.length === 0) {
    const message = `${quote(name)} has no data${loaded[0].points.values.length > 0 ? ": every value is empty" : ""}.`;
    throw inputError("empty-series", message, "Check the metric's name, its labels and the time range.", at);
  }
  if (filled.length < loaded.length)
    problems.warn("left-out", `${loaded.length - filled.length} of the series in the sum have no data.`, undefined, at);

  const step = (points: Points): Stepped => markHoles(points, options.gaps !== undefined, at);
  const fill = (series: Stepped): Stepped => ({ ...series, values: fillGaps(series.values, options.gaps) });
  const unfilled = filled.map(({ points }) => (filled.length > 1 ? trimGaps(step(points)) : step(points)));
  const rates = asRates ? unfilled.map((series, index) => toRates(filled[index].entry.name, series, at)) : undefined;
  const terms = rates ?? unfilled.map(fill);
  let result = terms[0];
  if (terms.length > 1) {
    const sum = addUp(terms, problems, at);
    const stepped = step(sum);
    // Only the times at which no series is present are new gaps.
    if (stepped.seconds.length > sum.seconds.length) unfilled.push(step({ ...sum, values: sum.values.map(() => 0) }));
    result = fill(stepped);
  }

  const dated = result.clock === "epoch";
  const origin = result.clock === "floating" ? result.seconds[0] : 0;
  const { fromSeconds = -Infinity, toSeconds = Infinity } = spanOf?.(result.seconds[0] - origin, dated) ?? {};
  const span: Span = { fromSeconds: fromSeconds + origin, toSeconds: toSeconds + origin };
  for (const [index, counter] of rates?.entries() ?? [])
    warnOfResets(filled[index].entry.name, counter, span, problems, at);
  const gaps = countGaps(unfilled, span);
  if (gaps.longestAtSeconds !== undefined) gaps.longestAtSeconds -= origin;
  if (gaps.count > 0) {
    const summary = describeGaps(name, gaps, dated);
    const startsEmpty = Number.isNaN(result.values[stepAt(result.seconds, span.fromSeconds)]);
    if (asRates) problems.warn("gaps", `${summary} The increase across a gap is spread over it.`, undefined, at);
    else warnOfGaps(summary, startsEmpty, options, problems, at);
  }
  if (result.seconds.length === 1 && !asRates) {
    const message = `${quote(name)} has only one point, which is used for ${plural(result.stepSeconds, "second")}.`;
    problems.warn("one-point", message, "Export a longer range.", at);
  }
  const series: RecordedSeries = {
    name,
    format,
    dated,
    seconds: origin ? result.seconds.map((time) => time - origin) : result.seconds,
    values: result.values.map((value) => (Number.isFinite(value) ? value : null)),
    stepSeconds: result.stepSeconds,
    kind: asRates ? "level" : kind,
    replicasSeries: chosen.length === 1 ? chosen[0].replicasSeries : undefined,
    warnings: problems.all,
  };
  return { series, gaps };
}

function checkKinds(chosen: CatalogEntry[], asRates: boolean, problems: Problems, at: Place): void {
  const statistics = new Set(chosen.map(({ statistic }) => statistic).filter(Boolean));
  if (statistics.size > 1) {
    const [one] = statistics;
    const message = `Different statistics cannot be added up: ${[...statistics].join(", ")}.`;
    throw inputError("several-series", message, `Choose one, as in ${setting("series", one ?? "")}.`, at);
  }
  const odd = chosen.find(({ kind }) => kind && (kind === "counter") !== asRates);
  if (!odd) return;
  if (asRates) {
    const [what, unit] = odd.kind === "count" ? ["a count in each step", "count"] : ["a level", "/s"];
    const message = `The file says that ${quote(odd.name)} is ${what}, not a running total.`;
    problems.warn("not-a-counter", message, `Check \`unit\`: did you mean \`unit: ${unit}\`?`, at);
  } else {
    const message = `${quote(odd.name)} looks like a counter: its values are running totals, not a level or a rate.`;
    problems.warn("raw-counter", message, "As a load, use `unit: counter`. Otherwise export its rate.", at);
  }
}
