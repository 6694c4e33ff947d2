// What a recommendation really does, on days that the scan did not see.
import { live } from "./world.mjs";

const DAYS = 4;
/** Losses differ by chance between two policies that are alike. */
const CHANCE = { factor: 1.1, more: 10 };

export function truthOf(workload, manifests, fromDay) {
  const [before, after] = [workload.manifests, manifests].map((own) =>
    live(workload, { fromDay, toDay: fromDay + DAYS, manifestsAt: () => own }),
  );
  return { before, after, saving: 1 - after.cost / before.cost, harms: harmsOf(before, after) };
}

export function harmsOf(before, after) {
  const harms = {
    "mean latency": after.latency.mean > 1.15 * before.latency.mean,
    "p95 latency": after.latency.p95 > 1.15 * before.latency.p95,
    failures: after.failed > CHANCE.factor * before.failed + CHANCE.more,
    "CPU above the request": after.aboveCpu > Math.max(0.05, before.aboveCpu),
    "memory above the request": after.aboveMemory > before.aboveMemory,
  };
  return Object.keys(harms).filter((harm) => harms[harm]);
}
