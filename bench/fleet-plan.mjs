// Plans the made-up cluster for a peak from its scans, and sends that peak to the sized fleet.
import { join } from "node:path";
import { harmsOf } from "./fleet/truth.mjs";
import { edited } from "./fleet/workloads.mjs";
import { live } from "./fleet/world.mjs";
import { withHistory } from "./fleet.mjs";
import { BIN, peakOf, verdict } from "./speed.mjs";

/** Most of these workloads pass four times their load with no change. */
const MULTIPLE = 10;
const DAYS = { fromDay: 2, toDay: 4 };

/** `FIRST_SEED` draws other workloads. */
export function benchFleetPlan() {
  const first = Number(process.env.FIRST_SEED ?? 0);
  const seeds = Array.from({ length: 12 }, (_, index) => first + index);
  return withHistory(seeds, DAYS.fromDay, (scans) => {
    const folders = scans.map(({ out }) => out);
    const flags = ["--load", `${MULTIPLE}x`, "--json", "--out", join(folders[0], "../plan")];
    const plan = JSON.parse(peakOf([BIN, "plan", ...folders, ...flags]).stdout);
    const rows = scans.map(({ workload }) => tried(workload, plan));
    const promised = rows.filter(({ isPromised }) => isPromised);
    const count = (some, side) => some.filter((row) => row[side].length === 0).length;
    const met = count(promised, "sized") === promised.length;
    console.log(`  ${count(rows, "unchanged")} of ${rows.length} pass at ${MULTIPLE}x with no change`);
    console.log(
      `  ${count(promised, "sized")} pass, of the ${promised.length} that the plan says will: ${verdict(met)}`,
    );
    return met;
  });
}

/** To pass is to serve as well as today: latency within 15%, and no greater share of the work lost. */
function tried(workload, { workloads }) {
  const own = workloads.find(({ name }) => name === workload.name);
  const today = live(workload, DAYS);
  const scaled = { ...today, failed: MULTIPLE * today.failed, aboveCpu: 1, aboveMemory: 1 };
  const [unchanged, sized] = [[], own?.edits ?? []].map((edits) => {
    const manifests = edited(workload.manifests, edits);
    return harmsOf(scaled, live(workload, { ...DAYS, manifestsAt: () => manifests, loadAt: () => MULTIPLE }));
  });
  const isPromised = Boolean(own?.load.needed?.passed && own.load.needed.confirmed);
  const size = own?.load.needed ? `${own.load.needed.minReplicas} to ${own.load.needed.maxReplicas} pods` : "no size";
  console.log(`  ${workload.name}: ${size}${sized.length > 0 ? `; WORSE: ${sized.join(", ")}` : ""}`);
  return { isPromised, unchanged, sized };
}
