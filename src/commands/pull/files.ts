// A pulled recording as the files of its folder.

import { SCENARIO_FILE, SCHEMA_PATH, scenarioText } from "../../draft/scenario-text.js";
import { type Series, timeOf } from "../../input/recording/series.js";
import { formatInstant } from "../../messages/format.js";
import { type Cell, csvText } from "../../output/csv.js";
import { type Contents, saveFiles } from "../../output/files/folder.js";
import type { Pulled, PulledRecording } from "./pull.js";

/** The tables of an earlier pull. A run of the scenario may write its own files to the same folder. */
const TABLE =
  /^(arrivals|completions|failed|replicas|ready|backlog|visible|cpu|cpuMean|cpuMax|memory|memoryMax|throttled|restarts|oomKilled|startup|latency-\w+|metric-.*)\.csv$/;

/** Returns the names of the files. */
export async function savePulled(
  { autoscaler }: Pulled,
  recording: PulledRecording,
  folder: string,
): Promise<string[]> {
  const { entries, tables, sources, kind, policy, history } = recording;
  const comments = [
    `${autoscaler.kind} ${autoscaler.name}, pulled from ${history.from.join(" and ")}. It runs offline, from the files in this folder.`,
    "Replace each guess with the real value if you know it, and let `hpa-sim calibrate` fit the rest.",
    ...(kind === null ? ["This is a replay: it shows what the autoscaler decides, but not how long work waits."] : []),
    ...(policy.matchesManifest === false
      ? ["The recording was made under a different policy from the one in the manifests below."]
      : []),
    ...Object.entries(sources).map(([role, selector]) => `  ${role}: ${selector}`),
  ];
  const files: Record<string, Contents> = {
    [SCENARIO_FILE]: scenarioText(entries, { schemaPath: SCHEMA_PATH, folder, comments }),
  };
  for (const table of tables) {
    files[table.file] =
      "series" in table
        ? csvText(["time", table.column], rowsOf(table.series))
        : csvText(
            [table.column],
            table.samples.map((sample) => [sample]),
          );
  }
  await saveFiles(folder, files, (name) => TABLE.test(name));
  return Object.keys(files);
}

function* rowsOf(series: Series): Generator<Cell[]> {
  for (const [index, value] of series.values.entries()) yield [formatInstant(timeOf(series, index)), value];
}
