// Splits the output of `kubectl describe` into objects. It goes by the keys, since a paste can lose its indentation.
import { parseEvent } from "./events.js";
import { isCommand, type PastedLine } from "./lines.js";

const HPA_KEY = String.raw`(?:Reference: [A-Z]|Metrics: \(|(?:Min|Max) (?:replicas|pods):|\w+ pods: \d+ current|(?:Target|Current) CPU utilization:)`;
const METRIC = String.raw`(?:resource \S+ (?:on pods|of container)|"[^" ]+" (?:on \S+|\(target))`;
const CONDITION = "(?:AbleToScale|ScalingActive|ScalingLimited|ScaledToZero):? (?:True|False|Unknown)";
const BEHAVIOR = "(?:Behavior|Scale Up|Scale Down|Stabilization Window|Select Policy|Policies|- Type):";
const HPA_LINE = new RegExp(`^(?:${HPA_KEY}|${METRIC}|${CONDITION})`);
const RUN_TOGETHER = new RegExp(
  ` (?=${HPA_KEY}|${METRIC}|${CONDITION}|${BEHAVIOR}|Name: |Namespace: |Labels: |Conditions:|Events:|(?:Normal|Warning) [A-Z])`,
);

export function isHpaLine({ text }: PastedLine): boolean {
  return HPA_LINE.test(text) || parseEvent(text) !== undefined;
}

/** The lines of each object. One whose start was cut off has no `Name:`. */
export function descriptionsIn(lines: PastedLine[]): PastedLine[][] {
  const blocks: PastedLine[][] = [[]];
  const split = lines.flatMap(separate);
  const seen = new Set<string>();
  split.forEach((line, index) => {
    const isTop =
      /^Name: \S+$/.test(line.text) &&
      split.slice(index + 1, index + 4).some(({ text }) => /^(?:Namespace|Labels|Reference):/.test(text));
    // A key that comes again belongs to a second paste.
    const key = /^(?:Reference:|Metrics: \(|Min replicas:|AbleToScale)/.exec(line.text)?.[0];
    if (isTop || isCommand(line) || (key && seen.has(key))) {
      blocks.push([]);
      seen.clear();
    }
    if (key) seen.add(key);
    if (line.text) blocks[blocks.length - 1].push(line);
  });
  return blocks;
}

// Markdown joins the lines of a paste that has no fence.
function separate(line: PastedLine): PastedLine[] {
  if (!/^[^#].* Max replicas: /.test(line.text)) return [line];
  return line.text.split(RUN_TOGETHER).map((text) => ({ ...line, text }));
}

/** What follows a key, on the first line that has it. */
export function textAfter(lines: PastedLine[], key: string): string | undefined {
  return lines
    .find(({ text }) => text.startsWith(`${key}:`))
    ?.text.slice(key.length + 1)
    .trim();
}
