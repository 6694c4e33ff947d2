// The recordings that a pulled scenario reads, each as a file beside it.
import { nameOf } from "../../draft/choose.js";
import type { Series } from "../../input/recording/series.js";

export type PulledTable = { file: string; column: string } & ({ series: Series } | { samples: number[] });

export class Tables {
  readonly all: PulledTable[] = [];

  /** Adds the series, once, and returns its file's name. */
  fileFor(name: string, series: Series, column = name): string {
    const known = this.all.find((table) => "series" in table && table.series === series);
    if (known) return known.file;
    const base = nameOf(name);
    let file = `${base}.csv`;
    for (let copy = 2; this.all.some((table) => table.file.toLowerCase() === file.toLowerCase()); copy++)
      file = `${base}-${copy}.csv`;
    this.all.push({ file, column, series });
    return file;
  }

  /** A metric's name may be anything, so it is kept out of the header, from which a reader takes a unit. */
  metricFile(name: string, series: Series): string {
    return this.fileFor(`metric-${nameOf(name.slice(-60))}`, series, "value");
  }

  /** A term of a signal in which a gap is no value at all. */
  static term(file: string, series: Series): { file: string; gaps?: "missing" } {
    return { file, ...(series.values.some(Number.isNaN) && { gaps: "missing" }) };
  }
}
