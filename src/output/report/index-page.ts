// index.html, for a command that ran several scenarios.
import { formatFigure } from "../../analysis/expectations.js";
import type { Study } from "../../analysis/trials/study.js";
import { formatDuration, formatNumber, plural } from "../../engine/format.js";
import type { Unjudged } from "../ci.js";
import { documentOf } from "./document.js";
import { html } from "./html.js";
import { badge, header, table } from "./parts.js";

type Entry = Pick<Study, "summary" | "checks">;

/** Scenarios that could not be judged come first, and then those that fail. */
export function indexPage(command: string, all: (Entry | Unjudged)[]): string {
  const entries = all.flatMap((entry) => ("errors" in entry ? [] : entry));
  const unjudged = all.flatMap((entry) => ("errors" in entry ? entry : []));
  const fails = ({ checks }: Entry): boolean => checks.some(({ passed }) => !passed);
  const failed = entries.filter(fails);
  const judged = entries.some(({ checks }) => checks.length > 0);
  const tone = failed.length + unjudged.length > 0 ? "fail" : judged ? "pass" : "neutral";
  const count = plural(all.length, "scenario");
  const headline = {
    fail: `${failed.length} of ${count} failed${unjudged.length > 0 ? `, and ${unjudged.length} could not be judged` : ""}`,
    pass: "Every expectation passes",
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
  const errors = unjudged.map(({ name, errors: [{ message }] }) => [
    html`${name}<br><span class="note">${message}</span>`,
    "not judged",
    ...head.slice(2).map(() => "-"),
  ]);
  const body = [
    header(`hpa-sim ${command}`, count, tone, headline, []),
    table([head, ...errors, ...rows], "Scenarios"),
  ];
  return documentOf(command, `${count}: hpa-sim ${command}`, body);
}
