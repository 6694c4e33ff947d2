import type { AutoscalerDiff, Diff } from "../../input/manifest/diff.js";
import { safeText } from "../../messages/text.js";
import { paint } from "../../output/terminal.js";

/** `names` are those of the two inputs. */
export function diffLines({ same, autoscalers }: Diff, names: [string, string]): string[] {
  const verdict = same ? "The autoscalers mean the same. Workloads are not compared." : "The autoscalers differ.";
  return [...autoscalers.flatMap((each) => autoscalerLines(each, names)), paint(same ? "green" : "red", verdict)];
}

function autoscalerLines(
  { kind, name, namespace, status, differences, assumptions }: AutoscalerDiff,
  [a, b]: [string, string],
): string[] {
  const outcome = { same: "same", changed: "changed", added: `only in ${b}`, removed: `only in ${a}` }[status];
  const details = differences.flatMap(({ key, a, b, note }) => [
    `  ${key}: ${a ?? "(none)"} -> ${b ?? "(none)"}`,
    ...(note ? [`    ${note}`] : []),
  ]);
  return [
    paint("bold", safeText(`${kind} ${namespace ? `${namespace}/` : ""}${name}: ${outcome}`)),
    ...[...details, ...assumptions.map((text) => `  ${text}`)].map(safeText),
  ];
}
