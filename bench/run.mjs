// npm run bench -- [NAME...]. Every time is a ratio to a baseline measured in the same run.
import { benchBacktest } from "./backtest.mjs";
import { benchBatched } from "./batched.mjs";
import { benchCalibration, benchCalibrationLab, benchCalibrationTime } from "./calibration.mjs";
import { benchTune, benchWorkers } from "./explore.mjs";
import { benchFleet, benchFleetWeeks, benchFortnightTune } from "./fleet.mjs";
import { benchFleetCloudWatch } from "./fleet-cloudwatch.mjs";
import { benchFleetPlan } from "./fleet-plan.mjs";
import { benchFleetVerify } from "./fleet-verify.mjs";
import { benchGrowth } from "./growth.mjs";
import { benchPlan, benchSharedPool } from "./plan.mjs";
import { benchScan } from "./scan.mjs";
import { benchSeries } from "./series.mjs";
import { benchService } from "./service.mjs";
import { benchMemory, benchOutputs, benchReference, benchReplay } from "./speed.mjs";
import { benchVerdicts } from "./verdicts.mjs";

// Those that measure memory come early: a child's peak starts from the size of this process.
const BENCHMARKS = {
  reference: benchReference,
  memory: benchMemory,
  outputs: benchOutputs,
  batched: benchBatched,
  series: benchSeries,
  service: benchService,
  growth: benchGrowth,
  replay: benchReplay,
  workers: benchWorkers,
  tune: benchTune,
  backtest: benchBacktest,
  calibration: benchCalibration,
  "calibration-lab": benchCalibrationLab,
  "calibration-time": benchCalibrationTime,
  scan: benchScan,
  plan: benchPlan,
  "shared-pool": benchSharedPool,
  fleet: benchFleet,
  "fleet-weeks": benchFleetWeeks,
  "fleet-cloudwatch": benchFleetCloudWatch,
  "fleet-verify": benchFleetVerify,
  "fleet-plan": benchFleetPlan,
  "fortnight-tune": benchFortnightTune,
  verdicts: benchVerdicts,
};
/** It takes about an hour, so it runs only when it is named.  */
const ON_REQUEST = ["verdicts"];

const names =
  process.argv.length > 2
    ? process.argv.slice(2)
    : Object.keys(BENCHMARKS).filter((name) => !ON_REQUEST.includes(name));
const unknown = names.find((name) => !(name in BENCHMARKS));
if (unknown) throw new Error(`There is no benchmark ${unknown}. Choose from: ${Object.keys(BENCHMARKS).join(", ")}.`);
const missed = [];
for (const name of names) {
  console.log(`\n${name}`);
  if ((await BENCHMARKS[name]()) === false) missed.push(name);
}
console.log(missed.length > 0 ? `\nGoals missed: ${missed.join(", ")}` : "\nEvery goal that was measured is met.");
process.exitCode = missed.length > 0 ? 1 : 0;
