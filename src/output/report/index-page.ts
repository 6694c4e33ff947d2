// index.html, for a command that ran several scenarios.
import { formatFigure } from "../../analysis/expectations.js";
import type { Study } from "../../analysis/trials/study.js";
import { formatDuration, formatNumber, plural } from "../../engine/format.js";
import { documentOf } from "./document.js";
import { html } from "./html.js";
import { badge, header, table } from "./parts.js";

type Entry = Pick<Study, "summary" | "checks">;

/** Scenarios that fail come first. */
export function indexPage(command: string, entries: Entry[]): string {
  const fails = ({ checks }: Entry): boolean => checks.some(({ passed }) => !passed);
  const failed = entries.filter(fails);
  const judged = entries.some(({ checks }) => checks.length > 0);
  const tone = failed.length > 0 ? "fail" : judged ? "pass" : "neutral";
  const count = plural(entries.length, "scenario");
  const headline = {
    fail: `${failed.length} of ${count} failed`,
    pass: "Every expectation holds",
    neutral: "They state no expectations",
  }[tone];
  const rows = [...failed, ...entries.filter((entry) => !fails(entry))].map((entry) => {
    const { name, mode, durationSeconds, replicas, pods, wait } = entry.summary;
    const broken = entry.checks.filter(({ passed }) => !passed);
    return [
      html`<a href="./${encodeURIComponent(name.replace(/\p{Cs}/gu, "\ufffd"))}/report.html">${name}</a>${broken.map(
        ({ outcome }) => html`<br><code class="note">${outcome.expectation.text}</code>`,
      )}`,
      entry.checks.length > 0 && badge(!fails(entry)),
      mode === "replay" ? "replay" : "closed\u00a0loop",
      formatDuration(durationSeconds),
      formatNumber(replicas.max),
      formatNumber(pods.hours),
      typeof wait?.p99 === "number" ? formatFigure("wait.p99", wait.p99) : "-",
      formatNumber(pods.killed),
    ];
  });
  const head = ["Scenario", "Result", "Mode", "Length", "Peak replicas", "Pod-hours", "Wait, p99", "Pods killed"];
  const body = [header(`hpa-sim ${command}`, count, tone, headline, []), table([head, ...rows], "Scenarios")];
  return documentOf(command, `${count}: hpa-sim ${command}`, body);
}
