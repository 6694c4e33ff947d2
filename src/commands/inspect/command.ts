import { type Command, Option } from "commander";
import { readTextFile } from "../../input/files/text.js";
import { inspectSeries } from "../../input/series/describe.js";
import { readSeries } from "../../input/series/index.js";
import type { SeriesOptions } from "../../input/series/types.js";
import type { Answer } from "../../output/answer.js";
import { answering } from "../shared/action.js";
import { examples } from "../shared/flags.js";
import { formatInspection, seriesCsv } from "./text.js";

export function addInspect(program: Command): void {
  const choice = (flags: string, help: string, values: string[]): Option => new Option(flags, help).choices(values);
  program
    .command("inspect")
    .description("Show how a metric export is read: its format, series, span, step, gaps and range")
    .argument("<series...>", "files that together make one series; - is standard input")
    .option("--series <name>", "pick a series by a part of its name or labels")
    .option("--sum", "add up the series that --series matches, or all of them")
    .option("--timezone <zone>", "the IANA zone or offset for times that have none (default: UTC)")
    .addOption(choice("--date-order <order>", "whether 03/02/2026 has the day or the month first", ["dmy", "mdy"]))
    .addOption(choice("--decimal <mark>", "the decimal mark", [".", ","]))
    .addOption(choice("--gaps <policy>", "how gaps are filled (default: hold)", ["hold", "zero", "missing"]))
    .addOption(choice("--time-unit <unit>", "the unit of times that are bare numbers", ["ms", "s", "min", "h"]))
    .addOption(new Option("--csv", "print the series as it was read, as timestamp,value").conflicts("json"))
    .option("--json", "print the description as JSON")
    .addHelpText(
      "after",
      examples(
        "hpa-sim inspect depth.json",
        "hpa-sim inspect page1.json page2.json --csv > depth.csv",
        "hpa-sim inspect grafana.csv --series orders --timezone Europe/Berlin",
      ),
    )
    .action(answering(inspect));
}

function inspect(
  paths: string[],
  { csv, json: _, ...options }: SeriesOptions & { csv?: boolean; json?: boolean },
): Answer {
  const files = paths.map(readTextFile);
  if (csv) {
    const series = readSeries(files, options);
    return { json: null, lines: [seriesCsv(series).trimEnd()], diagnostics: series.warnings };
  }
  const inspection = inspectSeries(files, options);
  return { json: inspection, lines: [formatInspection(inspection).trimEnd()], diagnostics: inspection.warnings };
}
