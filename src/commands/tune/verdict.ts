// The answer of `tune`, in the lines that the terminal and the report both show.

import { compact, uniq } from "es-toolkit";
import { formatFigure } from "../../checks/judge.js";
import { monthlyText } from "../../checks/money.js";
import type { Range } from "../../engine/result.js";
import { isOfWorkload } from "../../input/manifest/workload-edits.js";
import { hasListPrices } from "../../input/scenario/price.js";
import { formatNumber, formatShare, listed, plural, roundShare } from "../../messages/format.js";
import type { Page } from "../../output/report/page.js";
import { calibrationLine } from "../../output/words/calibration.js";
import { describeEngineCheck } from "../../output/words/engine.js";
import { costChangeText, figuresText, seedsText, settingsText, shortKey } from "../../output/words/settings.js";
import { describeFailures } from "../../trials/score.js";
import type { FigureValues } from "../../trials/trial.js";
import { additionText, changesBeyondFixes, riskLines, savingWords } from "./advice/words.js";
import { isWide } from "./doubts.js";
import { guardLines } from "./guards/words.js";
import { isOfAutoscaler, PATCH_FILE, SCHEDULED_FILE, type TunedManifest } from "./manifest.js";
import type { Best, Tuning } from "./result.js";
import { GUARD_NAMES } from "./search/candidate.js";

export function tuneVerdict(tuning: Tuning, manifest: TunedManifest | undefined): Pick<Page, "verdict" | "method"> {
  const { best, today, outcome, objectivesStated, calibration } = tuning;
  const isListPrice = hasListPrices(tuning.inputs);
  const changed = outcome === "change" ? best : null;
  const failure = today.passed || !objectivesStated ? today.rejected : `fails ${describeFailures(today.expectations)}`;
  const todayLine = `Today: ${policyText(today.figures, today.headroom, tuning)}.${failure ? ` It ${failure}${today.passed ? "" : " on its worst seed"}.` : ""}`;
  const [engine, model] = [engineLine(tuning), calibrationLine(calibration)];
  const [doubt, ...smaller] = uniq(
    compact([
      best &&
        tuning.interrupted &&
        "The answer has not been through every check, so run `tune` to its end before you ship it.",
      calibration?.fit === "poor" && model,
      tuning.engineCheck?.agrees === false && tuning.answerEngine === "batched" && engine,
      best && marginLine(tuning),
      ...tuning.doubts,
      model,
    ]),
  );
  const files = best ? manifestLines(tuning, best, manifest) : [];
  const verdict = [
    `${tuning.name}: ${headlineOf(tuning)}`,
    ...riskLines(tuning.risks, isListPrice, tuning.axesStated),
    ...(changed
      ? [
          `${changesBeyondFixes(changed.changes, tuning.risks)}${moneyLine(changed, isListPrice)}${waitText(tuning, changed)}`,
          files.join(" "),
        ]
      : [...nearestLines(tuning), todayLine, !best && adviceOf(tuning)]),
    doubt,
  ];
  const method = [
    ...(changed ? [`Tuned: ${policyText(changed.figures, changed.headroom, tuning)}.`, todayLine] : files),
    scheduledLine(tuning),
    ...tuning.findings.flatMap(({ kind, text }) => (kind === "lint" ? [] : text)),
    ...smaller,
    !objectivesStated &&
      tuning.waitingChecked &&
      `The scenario has no \`expect\`, so the objective is service no worse than today's in the model: ${listed(tuning.objectives)}.`,
    meaningLine(tuning),
    ...guardLines(tuning),
    plausibleLine(tuning),
    searchLine(tuning),
    ![doubt, ...smaller].includes(engine ?? "") && engine,
  ];
  return { verdict: compact(verdict), method: compact(method) };
}

function waitText({ today, waitKey, waitingChecked, objectivesStated }: Tuning, best: Best): string {
  const [before, after] = [today, best].map(({ figures }) => formatFigure(waitKey, figures[waitKey] ?? null));
  const bound = objectivesStated ? best.expectations.find(({ key }) => key === waitKey)?.bound : undefined;
  const within = bound === undefined ? "" : `, within your ${formatFigure(waitKey, bound)}`;
  return waitingChecked
    ? ` Its ${waitKey} ${before === after ? `stays at ${after}` : `goes from ${before} to ${after}`}${within}.`
    : "";
}

function moneyLine(best: Best, isListPrice: boolean): string {
  const isSure = best.savingPerMonth !== null && !best.savingMayBeChance;
  return isSure || isWide(best.savingRange)
    ? ` That ${savingWords(best, isListPrice)}${isListPrice ? ", at list prices" : ""}.`
    : "";
}

export function scheduledLine({ scheduled, inputs }: Pick<Tuning, "scheduled" | "inputs">): string | undefined {
  const schedule = scheduled?.changes.find(({ key }) => key === "hpa.schedule");
  if (!scheduled || !schedule) return undefined;
  return `With KEDA, ${SCHEDULED_FILE} would ${additionText(schedule)} and fewer at other times, which ${savingWords({ ...scheduled, savingRange: null }, hasListPrices(inputs))}.`;
}

function headlineOf({ outcome, interrupted, best, nearest, today, risks }: Tuning): string {
  if (interrupted)
    return best && outcome === "change"
      ? `the search was stopped, and the best policy so far ${costText(best)}`
      : "the search was stopped before it found a better policy";
  if (!best) {
    const { neverMet = [] } = nearest ?? {};
    return `no policy that was tried meets ${neverMet.length > 0 ? neverMet.join(", or ") : "all that is asked at once"}`;
  }
  if (outcome === "keep") return "keep today's policy, because no policy that was tried passes and is clearly cheaper";
  if (risks.some(({ fix }) => fix))
    return `today's policy is at risk, and the cheapest one found that fixes it ${costText(best)}`;
  return today.rejected
    ? `today's policy does not pass, and the cheapest one found that does ${costText(best)}`
    : `the cheapest policy found that passes ${costText(best)}`;
}

function costText({ saving, savingMayBeChance, savingRange }: Best): string {
  if (isWide(savingRange) && !savingMayBeChance)
    return savingWords({ saving, savingRange, savingPerMonth: null }, false);
  return costChangeText(-(saving ?? 0), !savingMayBeChance);
}

export function headroomText(share: number | null, { headroom }: Pick<Tuning, "headroom">): string {
  if (share === null) return "not measured";
  return share === 0 ? "none" : `${formatShare(share)}${share >= headroom.most ? " or more" : ""}`;
}

/** Today's month, scaled as these figures' run is to today's. */
export function monthlyCostOf({ cost }: FigureValues, { today }: Pick<Tuning, "today">): number {
  return ((today.costPerMonth ?? 0) * (cost ?? 0)) / (today.figures.cost || 1);
}

function policyText(figures: FigureValues, headroom: number | null, tuning: Tuning): string {
  const count = (key: string, noun: string): string => plural(figures[key] ?? 0, noun);
  return [
    `${tuning.today.costPerMonth === null ? "" : `${monthlyText(monthlyCostOf(figures, tuning), hasListPrices(tuning.inputs))}; in the run, `}${figuresText(figures, tuning)}`,
    `${count("pods.started", "pod")} started`,
    count("replicas.changes", "replica change"),
    `a peak of ${count("replicas.max", "replica")}`,
    ...(headroom === null || !tuning.waitingChecked ? [] : [`headroom ${headroomText(headroom, tuning)}`]),
  ].join(", ");
}

function nearestLines(tuning: Tuning): string[] {
  if (!tuning.nearest) return [];
  const { settings, figures, expectations, rejected } = tuning.nearest;
  const failures = describeFailures(expectations);
  const why = failures ? `fails ${failures} on its worst seed` : rejected;
  return [`Nearest: ${settingsText(settings) || "today's policy"}: ${policyText(figures, null, tuning)}. It ${why}.`];
}

function meaningLine({ seed, scoredSeeds, best, today, headroom, days, waitingChecked }: Tuning): string {
  const interval = best?.savingInterval;
  const aside = headroom.setAside.length > 0 ? `, leaving out ${listed(headroom.setAside)}, which limits the pods` : "";
  return [
    `The figures are ${scoredSeeds > 1 ? "means over" : "from"} ${seedsText(seed, scoredSeeds)}${days?.figuresToo ? ", on the days that were searched" : ""}.`,
    interval && interval.low > 0 && roundShare(interval.low) !== roundShare(interval.high)
      ? `The saving's 95% interval is ${spanText(interval, roundShare)}.`
      : "",
    today.headroom === null || !waitingChecked
      ? ""
      : `Headroom is how much more load a policy still passes with${aside}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function spanText({ low, high }: Range, format: (value: number) => string): string {
  return format(low) === format(high) ? format(low) : `${format(low)} to ${format(high)}`;
}

function plausibleLine({ plausible, outcome, waitKey, waitingChecked }: Tuning): string | undefined {
  if (!plausible || (!waitingChecked && outcome !== "change")) return undefined;
  const { count, saving } = plausible;
  const [wait, todaysWait] = waitingChecked ? [plausible.wait, plausible.todaysWait] : [];
  const waits = (span: Range): string => spanText(span, (value) => formatFigure(waitKey, value));
  const parts = [
    outcome === "change" &&
      saving &&
      (saving.high < 0
        ? `the cost is ${spanText({ low: -saving.high, high: -saving.low }, roundShare)} above today's`
        : `the saving is ${spanText(saving, roundShare)}`),
    outcome === "change" && wait && `the tuned policy's ${waitKey} is ${waits(wait)}`,
    todaysWait && `today's ${outcome === "change" ? "" : `${waitKey} `}is ${waits(todaysWait)}`,
  ];
  return `Over the scenario's own values and ${plural(count, "other plausible set")}, ${listed(parts.filter((part) => typeof part === "string"))}.`;
}

function searchLine({ search, seed, seeds, freshSeeds, scoredSeeds, best, days, interrupted }: Tuning): string {
  const where = days
    ? `on ${days.startSeconds.length > 1 ? `${days.startSeconds.length} chosen days` : "one chosen day"} first`
    : `on ${seeds > 1 ? `one or more of ` : ""}${seedsText(seed, seeds)}`;
  const fell = search.failedFreshSeeds > 0 ? ` ${plural(search.failedFreshSeeds, "other finalist")} did not.` : "";
  const confirmed = scoredSeeds >= seeds + freshSeeds && !interrupted;
  return [
    `It tried ${formatNumber(search.tried)} of ${formatNumber(search.points)} policies, ${where}.`,
    search.invalid > 0 && `${formatNumber(search.invalid)} of them ${search.invalid > 1 ? "were" : "was"} invalid.`,
    best &&
      confirmed &&
      `The answer also passes on ${plural(freshSeeds, "fresh seed")}${days ? ", over the whole scenario" : ""}.${fell}`,
    best && days?.guardsToo && "The guards and the headroom were checked on those days.",
  ]
    .filter(Boolean)
    .join(" ");
}

function engineLine({ engine, answerEngine, engineCheck, best }: Tuning): string | undefined {
  if (engine === "exact") return undefined;
  if (engineCheck && answerEngine === "batched") return describeEngineCheck(engineCheck, answerEngine);
  return best && answerEngine === "exact"
    ? "The batched engine did the search, and the exact engine confirmed that the answer passes."
    : "The figures are the batched engine's.";
}

function marginLine({ ranges }: Tuning): string | undefined {
  const keys = ranges.filter(({ knifeEdge }) => knifeEdge).map(({ key }) => shortKey(key));
  if (keys.length === 0) return undefined;
  return `The policy has no margin: the values on both sides of its ${listed(keys)} failed, so it may pass by luck. Tune again with more --seeds before you ship it.`;
}

function manifestLines({ outcome }: Tuning, best: Best, manifest: TunedManifest | undefined): string[] {
  const editsWorkload = best.edits.some(({ path }) =>
    /\.(containers|initContainers|terminationGracePeriodSeconds)\b/.test(path),
  );
  const outside = best.changes
    .map(({ key }) => key)
    .filter((key) => !isOfAutoscaler(key) && !(editsWorkload && isOfWorkload(key)));
  const changed = [
    ...(outcome === "keep" ? [] : ["only those values"]),
    ...(manifest?.flagged ?? []).map((key) => `${shortKey(key)} from --set`),
  ].join(" and ");
  const what = manifest?.replaces
    ? `is ${manifest.replaces} with ${changed} changed`
    : "holds no object but the autoscaler";
  return [
    ...(manifest?.isPart
      ? [
          `Apply ${PATCH_FILE}, which also changes the workload. ${manifest.file} has only the autoscaler's part, with a target that suits today's requests.`,
        ]
      : manifest
        ? [`${manifest.file} ${what}.`]
        : []),
    ...(outside.length > 0 ? [`The autoscaler does not hold ${listed(outside)}, so make that change by hand.`] : []),
  ];
}

function adviceOf({ nearest }: Tuning): string | undefined {
  if (!nearest) return undefined;
  const guard = GUARD_NAMES.find((name) => name === nearest.rejectedBy);
  if (guard && nearest.passed)
    return `The ${guard} guard stands in the way. To search without it, leave it out of --guards.`;
  return nearest.figures["replicas.secondsAtMax"]
    ? "It reaches maxReplicas. Add --vary hpa.maxReplicas=..., or run `hpa-sim plan`."
    : "`hpa-sim plan` shows which limit stands in the way.";
}
