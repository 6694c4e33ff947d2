// What `calibrate` says, in the terminal and in its report.

import { formatDuration, formatShare, plural } from "../../messages/format.js";
import type { Page, Section } from "../../output/report/page.js";
import { writtenAmount } from "./calibrated-file.js";
import { comparisonCharts } from "./charts.js";
import type { Calibrated, Errors, Findings, FittedInput } from "./findings.js";

const HEADLINES = {
  good: "the fit is good, so the model follows the recording closely",
  rough: "the fit is rough, so use the model for trends and not for exact figures",
  poor: "the fit is poor, so do not rely on this model",
};

const STATUSES = { measured: "measured, then refined", fitted: "fitted", undetermined: "undetermined" };

function percent(share: number | null): string {
  return share === null ? "none" : formatShare(Number(share.toFixed(2)));
}

function change({ before, after }: Errors): string {
  return `${percent(before)} before and ${percent(after)} after`;
}

function verdictOf({ name, fit, error, heldBack, series, inputs }: Findings): string[] {
  const [worst] = series;
  const held =
    heldBack.after === null ? "" : ` On the part that was held back from the search, it is ${change(heldBack)}.`;
  const open = inputs.filter(({ status }) => status === "undetermined");
  const wanted = [...new Set(open.map(({ settledBy }) => settledBy))];
  const advice =
    fit === "poor"
      ? [
          "No values of these inputs reproduce the recording. Check that the manifests are those that ran, that the load and the recording cover the same time, and that the values stated as known are right. To fit more inputs, name them, as in `--fit work.warmUp` or `--fit work.ceiling`.",
        ]
      : wanted.map((recording) => {
          const keys = open.filter(({ settledBy }) => settledBy === recording).map(({ key }) => key);
          return `The recording does not settle ${keys.join(" or ")}. To settle that, record ${recording}.`;
        });
  return [
    `${name}: ${HEADLINES[fit]}.`,
    `The typical error is ${change(error)}.${held}`,
    `The largest error is in the ${worst.label}: ${percent(worst.after)}, where chance alone would give about ${percent(worst.chance)}.`,
    ...advice,
  ];
}

export function inputTable({ inputs }: Findings): string[][] {
  const row = ({ key, unit, before, value, low, high, status }: FittedInput): string[] => {
    const text = (amount: number): string => String(writtenAmount(unit, amount));
    return [
      key,
      before === null ? "none" : text(before),
      text(value),
      low === high ? text(low) : `${text(low)} to ${text(high)}`,
      STATUSES[status],
    ];
  };
  return [["input", "before", "after", "likely range", "how"], ...inputs.map(row)];
}

function comparedText({ stretches }: Findings): string {
  const several = new Set(stretches.map(({ scenario }) => scenario)).size > 1;
  const list = (heldBack: boolean): string =>
    stretches
      .filter((stretch) => stretch.heldBack === heldBack)
      .map(
        ({ scenario, fromSeconds, toSeconds }) =>
          `${formatDuration(fromSeconds)} to ${formatDuration(toSeconds)}${several ? ` of ${scenario}` : ""}`,
      )
      .join(", ");
  const held = list(true) && ` It was tested on ${list(true)}, which its last rounds then used too.`;
  return `Counted from the start of the recording, the search first saw ${list(false)}.${held}`;
}

/** `next` is the command to go on with. */
export function calibratePage(calibrated: Calibrated, next: string): Page {
  const { findings, recordings } = calibrated;
  const { name, fit, error, heldBack, series, inputs, plausible, undetermined, warnings } = findings;
  const ofInputs: Section = {
    title: "Fitted inputs",
    text: [
      `If the model is right, the true value lies in the likely range about four times in five. calibrated.yaml also keeps ${plural(plausible.length, "other set")} of values that fit about as well.`,
    ],
    table: inputTable(findings),
  };
  const fitted = recordings[0].unknowns.map(({ id }) => id);
  return {
    command: "calibrate",
    name,
    tone: fit === "good" ? "pass" : fit === "poor" ? "fail" : "neutral",
    verdict: verdictOf(findings),
    figures: [
      { label: "Fit", value: fit },
      { label: "Typical error", value: percent(error.after), detail: `${percent(error.before)} before` },
      {
        label: "Error on the part held back",
        value: percent(heldBack.after),
        detail: `${percent(heldBack.before)} before`,
      },
      { label: "Inputs settled", value: `${inputs.length - undetermined.length} of ${inputs.length}` },
    ],
    sections: [
      ...(inputs.length > 0 ? [ofInputs] : []),
      {
        title: "Errors",
        text: [
          "An error is the mean distance between the model and the recording, as a share of the recording's mean. Two runs of one model also differ, and no fit can be closer than that chance allows.",
          comparedText(findings),
        ],
        table: [
          ["series", "before", "after", "by chance"],
          ...series.map((each) => [each.label, percent(each.before), percent(each.after), percent(each.chance)]),
        ],
      },
      ...comparisonCharts(calibrated),
      ...(fit === "poor"
        ? []
        : [{ title: "Next", text: ["Look for a cheaper policy with the calibrated model."], code: next }]),
    ],
    warnings,
    // The fitted inputs have a table of their own, and are no longer the guesses that the scenario had.
    inputs: recordings[0].loaded.scenario.inputs.filter(
      ({ key }) => !fitted.some((id) => id === key || id.startsWith(`${key}.`)),
    ),
  };
}
