// What `calibrate` says, in the terminal and in its report.

import { join } from "node:path";
import { compact, groupBy } from "es-toolkit";
import { CALIBRATED } from "../../draft/scenario-text.js";
import { formatDuration, formatShare, listed, plural } from "../../messages/format.js";
import { shellQuote } from "../../messages/text.js";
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

/** Fitting has made the prediction of the part that it did not see clearly worse. */
function isOverfitted({ heldBack: { before, after } }: Findings): boolean {
  return before !== null && after !== null && after > 1.5 * before + 0.05;
}

function verdictOf(findings: Findings): Pick<Page, "verdict" | "method"> {
  const { name, fit, error, heldBack, series, inputs } = findings;
  const [worst] = series;
  const open = inputs.filter(({ status }) => status === "undetermined");
  const advice = Object.entries(groupBy(open, ({ settledBy = "" }) => settledBy)).map(
    ([recording, own]) =>
      `To settle ${listed(own.map(({ key }) => key))}, state ${own.length > 1 ? "them" : "it"}. A recording would need ${recording}.`,
  );
  const verdict = [
    `${name}: ${fit === "good" && isOverfitted(findings) ? "the fit is good, but it may not hold on other traffic" : HEADLINES[fit]}.`,
    `The typical error is ${change(error)}.${heldBack.after === null ? "" : ` On the part that was held back from the search, it is ${change(heldBack)}.`}`,
    isOverfitted(findings) &&
      "That part has traffic unlike the rest, so values that were fitted without it missed it. The final values were fitted to both parts, and only a longer recording can test them.",
    `The largest error is in the ${worst.label}: ${percent(worst.after)}, where chance alone would give about ${percent(worst.chance)}.`,
    fit === "poor"
      ? "The search found no values that reproduce the recording, though some may exist. State any input that you know, such as work.concurrency. Check too that the manifests are those that ran, and that the load covers the same time."
      : open.length > 0 && `The recording does not settle ${listed(open.map(({ key }) => key))}.`,
  ];
  return { verdict: compact(verdict), method: fit === "poor" || advice.length === 0 ? undefined : advice };
}

export function inputTable({ inputs, fit }: Findings): string[][] {
  const row = ({ key, unit, before, value, low, high, status }: FittedInput): string[] => {
    const text = (amount: number): string => String(writtenAmount(unit, amount));
    return [
      key,
      before === null ? "none" : text(before),
      text(value),
      fit === "poor" ? "not known" : low === high ? text(low) : `${text(low)} to ${text(high)}`,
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

/** `paths` are the scenarios, and `folder` has the calibrated one. */
export function calibratePage(calibrated: Calibrated, paths: string[], folder: string): Page {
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
    tone: fit === "good" && !isOverfitted(findings) ? "pass" : fit === "poor" ? "fail" : "neutral",
    ...verdictOf(findings),
    figures: [
      { label: "Fit", value: fit },
      { label: "Typical error", value: percent(error.after), detail: `${percent(error.before)} before` },
      {
        label: "Error on the part held back",
        value: percent(heldBack.after),
        detail: `${percent(heldBack.before)} before`,
      },
      ...(inputs.length > 0
        ? [{ label: "Inputs settled", value: `${inputs.length - undetermined.length} of ${inputs.length}` }]
        : []),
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
      fit === "poor" || recordings[0].loaded.scenario.stages.length === 0
        ? {
            title: "Next",
            text: [
              "Calibrate again. Add what you know with `--set`, and more inputs to fit with `--fit`, such as work.warmUp or work.ceiling.",
            ],
            code: ["hpa-sim calibrate", ...paths.map(shellQuote)].join(" "),
          }
        : {
            title: "Next",
            text: ["Look for a cheaper policy with the calibrated model."],
            code: `hpa-sim tune ${shellQuote(join(folder, CALIBRATED))}`,
          },
    ],
    warnings,
    // The fitted inputs have a table of their own, and are no longer the guesses that the scenario had.
    inputs: recordings[0].loaded.scenario.inputs.filter(
      ({ key }) => !fitted.some((id) => id === key || id.startsWith(`${key}.`)),
    ),
  };
}
