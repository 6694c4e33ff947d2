// npm run -s lab -- [FOLDER...]   Simulates each recorded run from its stated settings, and prints it beside the real one.
import { resolve } from "node:path";
import * as library from "../../dist/index.js";
import { controllerMisses, errorsOf, readRuns, recordedFigures, simulatedFigures } from "./runs.mjs";

const SEEDS = 10;
// npm runs a script in the package's folder, and says where the user stood.
const given = process.argv.slice(2).map((path) => resolve(process.env.INIT_CWD ?? ".", path));
const percent = (share) => `${(100 * share).toFixed(1)}%`;

for (const folder of given.length > 0 ? given : ["runs", "runs-2"].map((name) => resolve(import.meta.dirname, name))) {
  const runs = readRuns(folder);
  console.log(`${folder}: simulated / real, as the mean of ${SEEDS} seeds`);
  const compared = runs
    .filter(({ kind }) => kind !== "controller")
    .map((run) => ({ ...run, real: recordedFigures(run), simulated: simulatedFigures(library, run, SEEDS) }));
  const pairs = ({ real, simulated }) =>
    Object.keys(real).map((key) => [
      key,
      [simulated[key], real[key]].map((value) => +value.toPrecision(3)).join(" / "),
    ]);
  console.table(Object.fromEntries(compared.map((run) => [run.name, Object.fromEntries(pairs(run))])));
  for (const [name, error] of Object.entries(errorsOf(compared))) console.log(`${name}: ${percent(error)}`);
  const controllers = runs
    .filter(({ kind }) => kind === "controller")
    .map((run) => ({ ...run, ...controllerMisses(library, run) }));
  const missed = controllers.filter(({ misses }) => misses.length > 0);
  if (controllers.length > 0)
    console.log(`${controllers.length - missed.length} of ${controllers.length} workloads match at every sync`);
  for (const { name, misses, syncs } of missed) console.log(`  ${name}: ${misses.length} of ${syncs} syncs differ`);
}
