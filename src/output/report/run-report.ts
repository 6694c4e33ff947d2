// report.html for `run` and `test`.
import type { Check } from "../../analysis/trials/study.js";
import { formatDuration, formatNumber, plural } from "../../engine/format.js";
import type { Summary } from "../../engine/result.js";
import type { TimeChart } from "../chart/panel.js";
import { clockNote } from "../chart/stack.js";
import type { RunRecord } from "../run-record.js";
import { describeCheck, headlineOf, verdictOf } from "../verdict.js";
import { packTimeline } from "./data.js";
import { DATA_BUDGET, dataScript, documentOf, script } from "./document.js";
import { keyFigures, leadingFigures } from "./figures.js";
import { type Content, type Html, html } from "./html.js";
import { formatTime } from "./moments.js";
import {
  badge,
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
import { whatIfOf } from "./what-if-form.js";

const SCENARIO_BUDGET = 1_100_000;

const MODES = {
  replay: "A replay: what the autoscaler would have decided on the recorded metric.",
  "closed-loop": "A closed loop: what would have happened under this load.",
};

export function runReport(record: RunRecord, chart: TimeChart): string {
  const { command, study, loaded, findings } = record;
  const { scenario, result, summary, checks } = study;
  const story = storyOf(scenario, result);
  const whatIf = whatIfOf(record, SCENARIO_BUDGET);
  const pinnedSeconds = [
    ...checks.flatMap((check) => secondsOf(check) ?? []),
    ...story.flatMap(({ episodes }) => episodes.map(({ seconds }) => seconds)),
  ];
  const { syncPeriodSeconds } = scenario.cluster;
  const timeline = packTimeline(chart, DATA_BUDGET - whatIf.packed.length, {
    result,
    syncPeriodSeconds,
    figures: keyFigures(summary),
    pinnedSeconds,
  });
  const firstSeed =
    summary.seeds > 1
      ? ` The panels and the story show seed ${result.summary.seed}; the figures above are means of ${summary.seeds} seeds.`
      : "";
  const lint = findings.length > 0 ? diagnosticList(findings) : html`<p>Lint found nothing.</p>`;
  const body = [
    verdict(record),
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
        html`<ul class="findings">${checks.map((check) => checkHtml(check, record, chart))}</ul>`,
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

function verdict({ command, loaded, indexed, study: { summary, checks } }: RunRecord): Html {
  const failed = checks.filter(({ passed }) => !passed);
  const tone = checks.length === 0 ? "neutral" : failed.length > 0 ? "fail" : "pass";
  const headline = {
    neutral: gist(summary),
    fail: `${failed.length} of ${plural(checks.length, "expectation")} failed`,
    pass: checks.length === 1 ? "The expectation holds" : `All ${checks.length} expectations hold`,
  }[tone];
  const failures = failed
    .slice(0, 3)
    .map(
      (check) =>
        html`<p><a href="#expectations"><code>${check.outcome.expectation.text}</code></a>: ${describeCheck(check, summary.seeds)}</p>`,
    );
  const lines = verdictOf(summary).map(([label, text]) => html`<dt>${label}</dt><dd>${prose(text)}</dd>`);
  const details = [failures, html`<dl class="lines">${lines}</dl>`, caveats(summary.inputs, summary.warnings)];
  const kind = `hpa-sim ${command} · ${headlineOf(summary).slice(summary.name.length + 2)}`;
  return html`${header(kind, summary.name, tone, headline, details, indexed)}${loaded.description && html`<p>${prose(loaded.description)}</p>`}`;
}

/** The verdict of a run that expects nothing. */
function gist({ replicas: { min, max }, wait }: Summary): string {
  const range =
    min === max
      ? `It stays at ${plural(max, "replica")}`
      : `It runs ${formatNumber(min)} to ${formatNumber(max)} replicas`;
  return typeof wait?.p99 === "number"
    ? `${range}, and 99% of the work waits ${formatDuration(wait.p99)} or less`
    : range;
}

function timeLink(chart: TimeChart, seconds: number, untilSeconds = seconds): Html {
  return html`<a href="#timeline" data-seconds="${seconds}" data-until="${untilSeconds}">${formatTime(chart, seconds)}</a>`;
}

function chapterHtml({ title, summary, episodes }: Chapter, chart: TimeChart): Html {
  const items = episodes.map(
    ({ seconds, untilSeconds, text }) => html`<li>${timeLink(chart, seconds, untilSeconds)}: ${text}</li>`,
  );
  return html`<p><strong>${title}.</strong> ${summary}</p>${items.length > 0 && html`<ul>${items}</ul>`}\n`;
}

function secondsOf({ outcome, cause }: Check): number | undefined {
  return outcome.seconds ?? cause?.seconds;
}

function checkHtml(check: Check, { study, replayCommand }: RunRecord, chart: TimeChart): Html {
  const { passed, outcome, cause, seed } = check;
  const { summary } = study;
  const seconds = secondsOf(check);
  const whose = Object.keys(summary.targets).length > 1 && outcome.target ? `${outcome.target}: ` : "";
  const where: Content =
    seed === study.result.summary.seed
      ? seconds !== undefined && html`<p>See it on the timeline at ${timeLink(chart, seconds)}.</p>`
      : html`<p>The timeline shows another seed. This command draws seed ${seed}:</p>`;
  const failure = !passed && [cause && html`<p>${cause.text}</p>`, where, copyable(replayCommand(check))];
  return html`<li>${badge(passed)}<div><code>${outcome.expectation.text}</code>
<p class="note">${whose}${describeCheck(check, summary.seeds)}</p>${failure}</div></li>\n`;
}
