// npm run -s conformance -- [--print] [FILE...]
import { readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { admissionPair, chooseVictims, decide, readRecording, resultOf } from "./replay.mjs";

const { values, positionals } = parseArgs({ options: { print: { type: "boolean" } }, allowPositionals: true });
const here = import.meta.dirname;
const decisions = readdirSync(join(here, "decisions")).map((name) => join(here, "decisions", name));
const bundled = values.print
  ? decisions
  : [...decisions, join(here, "scale-down.jsonl"), join(here, "admission.jsonl")];
// npm runs a script in the package's folder, and says where the user stood.
const files = positionals.length > 0 ? positionals.map((path) => resolve(process.env.INIT_CWD ?? ".", path)) : bundled;

/** For each thing that a case records: where it is, ours, and the real one. */
function comparisons(recorded) {
  if (recorded.verdicts) {
    return Object.entries(recorded.verdicts).map(([version, verdict]) => [
      version,
      ...admissionPair(recorded.manifest, version, verdict),
    ]);
  }
  if (!recorded.syncs) return [["choice", chooseVictims(recorded), recorded.deleted]];
  return decide(recorded).map((decision, index) => {
    const { replicas, conditions } = recorded.syncs[index].result ?? {};
    return [`sync ${index}`, resultOf(decision), { replicas, conditions }];
  });
}

let [matched, total] = [0, 0];
for (const file of files) {
  const cases = readRecording(file);
  if (values.print) {
    for (const recorded of cases)
      console.log(JSON.stringify({ name: recorded.name, results: decide(recorded).map(resultOf) }));
    continue;
  }
  const all = cases.flatMap((recorded) =>
    comparisons(recorded).map(([where, ours, real]) => ({ where: `${recorded.name}, ${where}`, ours, real })),
  );
  const misses = all.filter(({ ours, real }) => !isDeepStrictEqual(ours, real));
  const what = cases[0]?.verdicts ? "verdicts" : cases[0]?.syncs ? "decisions" : "scale-down choices";
  console.log(
    `${basename(file)}: ${all.length - misses.length} of ${all.length} ${what} match, in ${cases.length} cases`,
  );
  for (const { where, ours, real } of misses.slice(0, 3))
    console.log(`  ${where}\n    ours: ${JSON.stringify(ours)}\n    real: ${JSON.stringify(real)}`);
  matched += all.length - misses.length;
  total += all.length;
}
if (!values.print) {
  console.log(`total: ${matched} of ${total} match`);
  process.exitCode = total > 0 && matched === total ? 0 : 1;
}
