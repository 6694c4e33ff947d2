import type { TopLevelSpec } from "vega-lite";
import type { InputRecord } from "../../engine/scenario.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import type { ComparedRun } from "../chart/compare.js";

/** The report of a command that weighs many runs: compare, sweep, tune or plan. All its text is plain text. */
export interface Page {
  command: string;
  /** The scenario's name. */
  name: string;
  tone: "pass" | "warn" | "fail" | "neutral";
  /** The answer, the action and the largest doubt, in about four lines. The first is the headline. */
  verdict: string[];
  /** How it was worked out, and the smaller doubts. They follow the figures. */
  method?: string[];
  /** The tiles below the verdict. A value should be short, and `detail` gives its unit and period. */
  figures: { label: string; value: string; detail?: string; tone?: "pass" | "fail" }[];
  /** Whether the folder above has an index.html that lists this report, so that it can link back. */
  indexed?: boolean;
  sections: Section[];
  warnings: Diagnostic[];
  inputs: InputRecord[];
}

export interface Section {
  title: string;
  text?: string[];
  /** Its first row is the header. */
  table?: string[][];
  /** On a narrow screen, each row of the table becomes a block, so that no column is out of sight. Default: if it is wide. */
  stacked?: boolean;
  /** The row of the table to mark as the answer, counting the header as 0. */
  markedRow?: number;
  /** `file` names its own files, such as `chart` for chart.svg, chart.vl.json and chart.png. With none, only the report has it. */
  chart?: { file?: string; spec: TopLevelSpec /** Drawn in its place on a phone. */; narrowSpec?: TopLevelSpec };
  /** With these, the report draws them with a cursor and zoom in place of the chart's picture. */
  runs?: ComparedRun[];
  /** Text to copy, such as a manifest or a command. */
  code?: string;
  /** The lines of `code` to mark as changed, counting from 0. */
  changedLines?: number[];
  /** Why `code` must not be used as it stands. It is shown above the code, which then has no button to copy it. */
  caution?: string;
}
