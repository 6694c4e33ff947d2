// The batched engine against the exact one, on two weeks that peak at about 1,400 messages a second.
import { join } from "node:path";
import { hpaSim, median, peakOf, verdict } from "./speed.mjs";

const WEEKS = join(import.meta.dirname, "weeks.yaml");
const ROUNDS = 5;
const tenTimes = (...settings) => ["loadScale=10", ...settings].flatMap((setting) => ["--set", setting]);
/** Ten times the rate needs ten times the capacity. More pods cost time in the controller, whatever the engine. */
const FASTER = [
  { how: "slots", flags: tenTimes("work.concurrency=100", "hpa.target=60"), goal: 1.2 },
  { how: "speed", flags: tenTimes("work.time.lognormal.mean=15ms"), goal: 1.2 },
  { how: "pods", flags: tenTimes("hpa.maxReplicas=2000", "initialReplicas=200") },
];

/** The time of `tune` is by the clock. The others are the CPU time of the whole process, with its start and its compiler threads. */
export function benchBatched() {
  const rounds = Array.from({ length: ROUNDS }, () =>
    [{ flags: [] }, ...FASTER].map(({ flags }) => peakOf(hpaSim(WEEKS, "--engine", "batched", ...flags))),
  );
  const seconds = median(rounds.map(([run]) => run.cpuSeconds));
  const megabytes = Math.max(...rounds.flat().map((run) => run.megabytes));
  const exact = peakOf(hpaSim(WEEKS, "--engine", "exact"));
  const [ours, theirs] = [rounds[0][0], exact].map(({ stdout }) => JSON.parse(stdout));
  const both = (read) => `${read(ours).toPrecision(4)} against ${read(theirs).toPrecision(4)}`;
  const goals = [];
  const report = (text, goal, met) => {
    console.log(goal ? `  ${text}; goal ${goal}: ${verdict(met)}` : `  ${text}`);
    if (goal) goals.push(met);
  };
  const millions = (ours.work.arrived / 1e6).toFixed(0);
  report(`${millions} million messages: batched ${seconds.toFixed(2)} s, exact ${exact.cpuSeconds.toFixed(0)} s`);
  report(`pod-hours ${both(({ pods }) => pods.hours)}; p99 latency ${both(({ latency }) => latency.p99)}`);
  report(`${(exact.cpuSeconds / seconds).toFixed(0)} times faster`);
  const clockSeconds = median(rounds.map(([run]) => run.seconds));
  report(`by the clock: ${clockSeconds.toFixed(2)} s, ${(exact.seconds / clockSeconds).toFixed(0)} times faster`);
  for (const [index, { how, goal }] of FASTER.entries()) {
    const ratio = median(rounds.map((round) => round[index + 1].cpuSeconds / round[0].cpuSeconds));
    report(
      `ten times the rate and ${how}: ${ratio.toFixed(2)} times the time`,
      goal && `at most ${goal}`,
      ratio <= goal,
    );
  }
  report(`peak ${megabytes.toFixed(0)} MB`, "under 200", megabytes < 200);
  const tune = peakOf(hpaSim(WEEKS, "--jobs", "2").with(1, "tune"));
  const runs = tune.seconds / exact.seconds;
  report(
    `a default tune on two cores: ${tune.seconds.toFixed(0)} s, or ${runs.toFixed(2)} exact runs`,
    "at most 2",
    runs <= 2,
  );
  return goals.every(Boolean);
}
