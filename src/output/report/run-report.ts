// report.html for `run` and `test`.

import type { Summary } from "../../engine/result.js";
import { formatDuration, formatNumber, plural } from "../../messages/format.js";
import type { TimeChart } from "../chart/panel.js";
import { clockNote } from "../chart/stack.js";
import type { RunRecord } from "../run/record.js";
import { methodOf, verdictOf } from "../words/run-verdict.js";
import { checkItem, type ShownCheck, shownChecks, timeLink } from "./checks.js";
import { concernsOf } from "./concerns.js";
import { packTimeline } from "./data.js";
import { DATA_BUDGET, dataScript, documentOf, script } from "./document.js";
import { keyFigures, leadingFigures } from "./figures.js";
import { type Html, html } from "./html.js";
import {
  caveats,
  copyable,
  diagnosticList,
  header,
  inputSection,
  prose,
  section,
  tiles,
  timelineFrame,
  warningSection,
} from "./parts.js";
import { type Chapter, storyOf } from "./story.js";
import { whatIfOf } from "./what-if/form.js";

const SCENARIO_BUDGET = 1_100_000;

const LIST = new Intl.ListFormat("en-GB");

const MODES = {
  replay: "A replay: what the autoscaler would have decided on the recorded metric.",
  "closed-loop": "A closed loop: what would have happened under this load.",
};

export function runReport(record: RunRecord, chart: TimeChart): string {
  const { command, study, loaded, findings, replayCommand } = record;
  const { scenario, result, summary } = study;
  const checks = shownChecks(study);
  const story = storyOf(scenario, result);
  const whatIf = whatIfOf(record, SCENARIO_BUDGET);
  const pinnedSeconds = [
    ...checks.flatMap(({ seconds, decisionSeconds }) => [seconds ?? [], decisionSeconds ?? []].flat()),
    ...story.flatMap(({ episodes }) => episodes.map(({ seconds }) => seconds)),
  ];
  const timeline = packTimeline(chart, DATA_BUDGET - whatIf.packed.length, {
    result,
    scenario,
    figures: keyFigures(summary),
    pinnedSeconds,
  });
  const firstSeed =
    summary.seeds > 1
      ? ` The panels and the story show seed ${result.summary.seed}; the figures above are means of ${summary.seeds} seeds.`
      : "";
  const lint = findings.length > 0 ? diagnosticList(findings) : html`<p>Lint found nothing.</p>`;
  const body = [
    verdict(record, checks),
    tiles(leadingFigures(summary)),
    section("timeline", "Timeline", timelineFrame(`${MODES[summary.mode]} ${clockNote(chart)}${firstSeed}`)),
    whatIf.section,
    section(
      "story",
      "What happened",
      story.map((chapter) => chapterHtml(chapter, chart)),
    ),
    checks.length > 0 &&
      section(
        "expectations",
        "Expectations",
        html`<ul class="findings">${checks.map((check, index) => checkItem(check, chart, copyable(replayCommand(study.checks[index]))))}</ul>`,
      ),
    section("lint", "Lint findings", lint),
    warningSection(summary.warnings),
    inputSection(summary.inputs),
  ];
  const scripts = [
    dataScript("timeline-data", timeline),
    dataScript("what-if-data", whatIf.packed),
    script("worker"),
    script("page"),
    script("timeline"),
  ];
  return documentOf(record.command, `${loaded.scenario.name}: hpa-sim ${command}`, body, scripts);
}

function verdict(record: RunRecord, checks: ShownCheck[]): Html {
  const { command, loaded, indexed, findings, study } = record;
  const { summary } = study;
  const failed = checks.filter(({ passed }) => !passed);
  const concerns = concernsOf(summary, findings);
  const tone = failed.length > 0 ? "fail" : concerns.length > 0 ? "warn" : checks.length > 0 ? "pass" : "neutral";
  const passes = checks.length === 1 ? "The expectation passes" : `All ${checks.length} expectations pass`;
  const answer =
    failed.length > 0
      ? `${failed.length} of ${plural(checks.length, "expectation")} failed`
      : checks.length > 0
        ? passes
        : gist(summary);
  const headline = tone === "warn" ? `${answer}, but ${LIST.format(concerns.map(({ brief }) => brief))}` : answer;
  const details = [
    failed
      .slice(0, 3)
      .map(({ text, outcome }) => html`<p><a href="#expectations"><code>${text}</code></a>: ${outcome}</p>`),
    concerns.map(({ text, section }) => html`<p>${text} <a href="#${section}">See more.</a></p>`),
    html`<dl class="lines">${verdictOf(summary).map(([label, text]) => html`<dt>${label}</dt><dd>${prose(text)}</dd>`)}</dl>`,
    caveats(summary.inputs, summary.warnings),
  ];
  const kind = `hpa-sim ${command} · ${methodOf(summary)}`;
  return html`${header(kind, summary.name, tone, headline, details, indexed)}${loaded.description && html`<p>${prose(loaded.description)}</p>`}`;
}

/** The verdict of a run that expects nothing. */
function gist({ replicas: { min, max }, wait, endToEnd }: Summary): string {
  const range =
    min === max
      ? `It stays at ${plural(max, "replica")}`
      : `It runs ${formatNumber(min)} to ${formatNumber(max)} replicas`;
  if (typeof endToEnd?.p99 === "number")
    return `${range}, and 99% of the work is through all stages in ${formatDuration(endToEnd.p99)} or less`;
  return typeof wait?.p99 === "number"
    ? `${range}, and 99% of the work waits ${formatDuration(wait.p99)} or less`
    : range;
}

function chapterHtml({ title, summary, episodes }: Chapter, chart: TimeChart): Html {
  const items = episodes.map(
    ({ seconds, untilSeconds, text }) => html`<li>${timeLink(chart, seconds, untilSeconds)}: ${text}</li>`,
  );
  return html`<p><strong>${title}.</strong> ${summary}</p>${items.length > 0 && html`<ul>${items}</ul>`}\n`;
}
