// The batched engine against the exact one, on two weeks that peak at about 1,400 messages a second.
import { join } from "node:path";
import { hpaSim, median, peakOf, verdict } from "./speed.mjs";

const WEEKS = join(import.meta.dirname, "weeks.yaml");
const ROUNDS = 5;
const TEN_TIMES = ["--set", "loadScale=10"];
const VARIANTS = {
  same: [],
  slots: [...TEN_TIMES, "--set", "work.concurrency=100", "--set", "hpa.target=60"],
  pods: [...TEN_TIMES, "--set", "hpa.maxReplicas=2000", "--set", "initialReplicas=200"],
};

export function benchBatched() {
  const names = Object.keys(VARIANTS);
  const rounds = Array.from({ length: ROUNDS }, () =>
    names.map((name) => peakOf(hpaSim(WEEKS, "--engine", "batched", ...VARIANTS[name]))),
  );
  const [same, slots, pods] = names.map((_, index) => median(rounds.map((round) => round[index].seconds)));
  const megabytes = Math.max(...rounds.flat().map((run) => run.megabytes));
  const exact = peakOf(hpaSim(WEEKS, "--engine", "exact"));
  const [ours, theirs] = [rounds[0][0], exact].map(({ stdout }) => JSON.parse(stdout));
  const both = (read) => `${read(ours).toPrecision(4)} against ${read(theirs).toPrecision(4)}`;
  const goals = [exact.seconds >= 100 * same, slots <= 1.2 * same, megabytes < 200];
  console.log(
    `  ${(ours.work.arrived / 1e6).toFixed(0)} million messages: batched ${same.toFixed(2)} s (median of ${ROUNDS}), exact ${exact.seconds.toFixed(0)} s`,
  );
  console.log(
    `  pod-hours ${both((summary) => summary.pods.hours)}; p99 latency ${both((summary) => summary.latency.p99)}`,
  );
  console.log(`  ${(exact.seconds / same).toFixed(0)} times faster; goal at least 100: ${verdict(goals[0])}`);
  console.log(
    `  ten times the rate and slots: ${(slots / same).toFixed(2)} times the time; goal at most 1.2: ${verdict(goals[1])}`,
  );
  console.log(`  ten times the rate and pods: ${(pods / same).toFixed(2)} times the time`);
  console.log(`  peak ${megabytes.toFixed(0)} MB; goal under 200: ${verdict(goals[2])}`);
  return goals.every(Boolean);
}
