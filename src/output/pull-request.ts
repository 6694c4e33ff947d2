// A change of manifests as a pull request's comment: what changed, and then what that does.

import { compact, groupBy, meanBy, sumBy, uniq } from "es-toolkit";
import { formatFigure } from "../checks/judge.js";
import { monthlyText } from "../checks/money.js";
import { LOSSES } from "../checks/objectives.js";
import { withBareAddresses } from "../input/manifest/credentials.js";
import type { KubeObject } from "../input/manifest/objects.js";
import { formatNumber, plural, roundShare } from "../messages/format.js";
import { safeText } from "../messages/text.js";
import { sum } from "../sim/statistics.js";
import { shortValue } from "./words/settings.js";

export interface FigureChange {
  column: Column;
  /** Says which figure it is, where the column does not. */
  label?: string;
  before: string;
  after: string;
  /** How much higher the second is. */
  amount: number;
  share: number | null;
  isClear: boolean;
  isListPrice?: boolean;
}

/** An autoscaler, or a scenario. */
export interface ChangeSummary {
  name: string;
  edits: { object?: Pick<KubeObject, "kind" | "name" | "namespace">; path: string; from: unknown; to: unknown }[];
  figures: FigureChange[];
  notes: string[];
}

interface Side {
  costPerMonth?: number | null;
  figures: Record<string, number | null | undefined>;
}

const COLUMNS = [
  "Cost a month",
  "Pod-hours",
  "Waiting or latency",
  "Lost work",
  "Peak pods",
  "Replica changes",
] as const;
type Column = (typeof COLUMNS)[number];
/** GitHub refuses a comment of more than 65,536 characters. */
const MOST_CHARACTERS = 60_000;
const MOST_EDITS = 150;
const MOST_NOTES = 30;
const HTML_ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

export function markdown(text: string): string {
  return safeText(text).replace(/[&<>\\`*_[\]|~#!$@]/g, (character) => HTML_ENTITIES[character] ?? `\\${character}`);
}

export function bullet(text: string): string {
  return `- ${markdown(text)}`;
}

/** The first so many, and a line for the rest. */
export function firstLines(lines: string[], most: number, noun: string): string[] {
  return lines.length > most
    ? [...lines.slice(0, most), "", `${plural(lines.length - most, `more ${noun}`)} did not fit here.`]
    : lines;
}

export function commentText(headline: string, lines: string[]): string {
  const text = [`## hpa-sim: ${headline}`, "", ...lines].join("\n").trimEnd();
  const cut = text.length > MOST_CHARACTERS ? text.lastIndexOf("\n", MOST_CHARACTERS) : undefined;
  return `${text.slice(0, cut)}\n${cut ? "\nThe rest did not fit in a comment.\n" : ""}`;
}

/** With no `waitKey`, nothing is claimed about waiting. */
export function figureChanges(
  before: Side,
  after: Side,
  { waitKey, isListPrice }: { waitKey?: string; isListPrice: boolean },
  isClear: (key: string) => boolean,
): FigureChange[] {
  const change = (
    column: Column,
    keys: string[],
    show: (value: number) => string,
    stated?: unknown[],
  ): FigureChange[] => {
    const [old, now] =
      stated ??
      [before, after].map(({ figures }) => {
        const known = keys.flatMap((key) => figures[key] ?? []);
        return known.length > 0 ? sum(known) : undefined;
      });
    if (typeof old !== "number" || typeof now !== "number") return [];
    return [
      {
        column,
        before: show(old),
        after: show(now),
        amount: now - old,
        share: old > 0 ? now / old - 1 : null,
        isClear: keys.some(isClear),
      },
    ];
  };
  const money = change("Cost a month", ["cost"], (amount) => moneyOf(amount, isListPrice), [
    before.costPerMonth,
    after.costPerMonth,
  ]);
  const waiting = waitKey ? change("Waiting or latency", [waitKey], (value) => formatFigure(waitKey, value)) : [];
  return [
    ...(money.length > 0 ? [{ ...money[0], isListPrice }] : change("Pod-hours", ["pods.hours"], formatNumber)),
    ...waiting.map((each) => ({ ...each, label: waitKey })),
    ...change("Lost work", LOSSES, formatNumber),
    ...change("Peak pods", ["replicas.max"], formatNumber),
    ...change("Replica changes", ["replicas.changes"], formatNumber),
  ];
}

export function moneyOf(amount: number, isListPrice: boolean): string {
  return monthlyText(amount, isListPrice).replace(/ a month$/, "");
}

/** As `2 autoscalers change, and cost $30 a month more`. */
export function changeHeadline(all: ChangeSummary[], noun: string, among = all.length): string {
  if (all.length === 0) return "nothing that affects scaling changes";
  const subject = among > 1 ? `${all.length} of ${plural(among, noun)}` : markdown(all[0].name);
  const s = all.length === 1 ? "s" : "";
  const costsIn = ({ figures }: ChangeSummary): FigureChange[] =>
    figures.filter(({ column, isClear }) => column === COLUMNS[0] && isClear);
  const costs = all.flatMap(costsIn);
  // Several scenarios of one workload are several estimates of one cost.
  const amount = sumBy(
    Object.values(
      groupBy(all, ({ edits }) =>
        JSON.stringify(edits.map(({ object, path, to }) => [object?.kind, object?.namespace, object?.name, path, to])),
      ),
    ),
    (own) => meanBy(own, (each) => sumBy(costsIn(each), (cost) => cost.amount)),
  );
  const money = monthlyText(
    amount,
    costs.some(({ isListPrice }) => isListPrice),
  );
  return `${subject} change${s}${Math.abs(amount) < 0.005 ? "" : `, and cost${s} ${markdown(money)} ${amount > 0 ? "more" : "less"}`}`;
}

/** `areRivals`: each is another change of the same objects. */
export function changeLines(all: ChangeSummary[], areRivals = false): string[] {
  if (all.length === 0) return [];
  const row = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const header = (cells: string[]): string[] => [row(cells), `|${"---|".repeat(cells.length)}`];
  const edits = all.flatMap(({ name, edits }) =>
    edits.map(({ object, path, from, to }) =>
      row(
        [
          compact([(areRivals || !object) && name, object && `${object.kind} ${object.name}`]).join(": "),
          shortPath(path),
          ...[from, to].map(editValueText),
        ].map(markdown),
      ),
    ),
  );
  const columns = COLUMNS.filter((column) => all.some(({ figures }) => figures.some((each) => each.column === column)));
  const rows = all.map(({ name, figures }) =>
    row([markdown(name), ...columns.map((column) => cellOf(figures.find((each) => each.column === column)))]),
  );
  const figures = all.flatMap((each) => each.figures);
  const legend = [
    "The figures are simulated, with the same traffic on both sides.",
    figures.some(({ isListPrice }) => isListPrice) && "Money is in US dollars at list prices.",
  ];
  const notes = all.flatMap(({ name, notes }) => notes.map((note) => bullet(`${name}: ${note}`)));
  return [
    "### What changes",
    "",
    ...header(["Object", "Field", "From", "To"]),
    ...firstLines(uniq(edits), MOST_EDITS, "change"),
    "",
    ...(columns.length > 0
      ? ["### Before and after", "", ...header(["", ...columns]), ...rows, "", compact(legend).join(" "), ""]
      : []),
    ...(notes.length > 0 ? [...firstLines(notes, MOST_NOTES, "note"), ""] : []),
  ];
}

function cellOf(figure: FigureChange | undefined): string {
  if (!figure) return "not known";
  const { label, before, after, share, isClear } = figure;
  const start = label ? `${markdown(label)} ` : "";
  if (before === after) return start + markdown(before);
  const both = markdown(`${before} → ${after}`);
  if (!isClear) return `${start}${both} (may be chance)`;
  return `${start}**${both}**${share === null ? "" : ` (${share > 0 ? "+" : "-"}${roundShare(Math.abs(share))})`}`;
}

/** Without the steps that every such path has. */
export function shortPath(path: string): string {
  return path.replace(/^spec\.(jobTargetRef\.)?(template\.spec\.|advanced\.horizontalPodAutoscalerConfig\.)?/, "");
}

export function editValueText(value: unknown): string {
  if (value === null || value === undefined) return "not set";
  const text = withBareAddresses(shortValue(value));
  return text.length > 120 ? `${text.slice(0, 119)}…` : text;
}
