// What `patch` prints, and the text of its pull request.

import { listed, plural } from "../../messages/format.js";
import { safeText } from "../../messages/text.js";
import { bullet, type ChangeSummary, changeHeadline, changeLines, commentText } from "../../output/pull-request.js";
import { paint } from "../../output/terminal.js";
import { diffLinesOf } from "./files.js";
import type { Outcome, Patched } from "./patch.js";
import { leavesOf } from "./private-values.js";
import { editText } from "./steps.js";

function restText({ made, doubt }: Outcome): string {
  if (made.length === 0) return "Nothing else is to change.";
  return doubt
    ? `The rest is not safe by itself: ${doubt}.`
    : "The rest is safe by itself, although the figures are those of the whole change.";
}

function missedLines(outcome: Outcome): string[] {
  const lines = outcome.missed.map(({ edit, why }) => `Cannot change ${editText(edit)}: ${why}.`);
  return lines.length > 0 ? [...lines, restText(outcome)] : [];
}

function diffsOf({ texts, originals, outcomes }: Patched): { path: string; lines: string[] }[] {
  const values = outcomes.flatMap(({ made }) => made.map(({ edit }) => [edit.from, edit.to]));
  const known = new Set(leavesOf(values).map(({ text }) => text));
  return [...texts].map(([path, text]) => ({ path, lines: diffLinesOf(path, originals.get(path), text, known) }));
}

export function patchLines(patched: Patched, isWritten: boolean): string[] {
  const { outcomes, elsewhere, texts, isWhole, description } = patched;
  if (outcomes.length === 0) return ["The results recommend no change."];
  const files = plural(texts.size, "file");
  const mayBePartial = outcomes.every(({ doubt }) => !doubt) && texts.size > 0;
  const closing = !isWhole
    ? `No file was changed. Make what is missing by hand and run this again${mayBePartial ? ", or make the rest with --partial" : ", or leave an autoscaler out with --target"}.`
    : isWritten
      ? `Changed ${files}. After it ships, check it with \`hpa-sim verify\`.`
      : texts.size > 0
        ? `This would change ${files}. Add --write to do that.`
        : "The files have these edits already.";
  return [
    ...diffsOf(patched).flatMap(({ lines }) => [
      ...lines.map((line) =>
        line[0] === " "
          ? safeText(line)
          : paint(line[0] === "+" ? "green" : line[0] === "-" ? "red" : "cyan", safeText(line)),
      ),
      "",
    ]),
    safeText(`In ${description}:`),
    ...outcomes.flatMap((outcome) => [
      paint("bold", safeText(outcome.recommendation.name)),
      ...[
        ...outcome.made.map(({ edit, where }) => `${editText(edit)}: ${where ?? "made already"}`),
        ...missedLines(outcome),
      ].map((line) => `  ${safeText(line)}`),
    ]),
    ...(elsewhere.length > 0
      ? [safeText(`Left out, since their objects are not here: ${listed(elsewhere.map(({ name }) => name))}.`)]
      : []),
    "",
    closing,
  ];
}

export function patchJson(patched: Patched, written: boolean): object {
  return {
    written,
    files: diffsOf(patched).map(({ path, lines }) => ({ path, diff: `${lines.join("\n")}\n` })),
    autoscalers: patched.outcomes.map(({ recommendation: { name }, made, missed, doubt }) => ({
      name,
      made: made.map(({ edit, where = null }) => ({ ...edit, where })),
      missed: missed.map(({ edit, why }) => ({ ...edit, reason: why })),
      safe: doubt === undefined,
    })),
    elsewhere: patched.elsewhere.map(({ name }) => name),
  };
}

export function pullRequestText({ outcomes, isWhole }: Patched): string {
  if (!isWhole) return commentText("the change could not be made", outcomes.flatMap(missedLines).map(bullet));
  const changes = outcomes.map((outcome): ChangeSummary => {
    const { recommendation, made } = outcome;
    return {
      ...recommendation,
      edits: made.map(({ edit }) => edit),
      notes: [...missedLines(outcome), ...recommendation.notes],
    };
  });
  return commentText(changeHeadline(changes, "autoscaler"), changeLines(changes));
}
