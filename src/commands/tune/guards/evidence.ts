// A model that was fitted to a recording knows nothing of a load that its pods never had.

import type { Target } from "../../../engine/scenario.js";
import { coresShownBy } from "../../../input/recording/cpu.js";
import { plural, roundShare } from "../../../messages/format.js";
import { coresWith, cpuCapOf } from "../../../models/work/usage.js";
import { loadAt, meanOverLoad } from "../../../trials/pod-load.js";
import { loadIn } from "../../../trials/trial.js";
import { evidenceOf, isGuessed } from "../advice/evidence.js";
import type { TuneRequest } from "../request.js";
import type { RunRule } from "../search/candidate.js";

/** What pods were seen to carry is their load at all but this share of the time. A new policy gets a little more for chance. */
const SEEN = { today: 0.999, tuned: 0.995, factor: 1.03 };
/** How much longer requests may take if they queue for the CPU as badly as the recording allows. */
const SLOWER = 1.05;
const FULLEST = 0.95;

export function evidenceRule({ loaded, objectivesStated }: TuneRequest): RunRule | undefined {
  const evidence = evidenceOf(loaded);
  if (!evidence) return undefined;
  const { capsLoad, latencyRecorded } = evidence;
  // With a recorded latency, a stated objective says how much slower is acceptable. Without one, nothing can.
  const holdsSpeed = !objectivesStated || (!latencyRecorded && isGuessed(loaded, "work.time"));
  const usesCpu = ({ stage, worker }: Target): boolean =>
    loaded.scenario.stages[stage].service !== undefined && worker.perSlot.cpuMillicores > 0;
  if (!capsLoad && !(holdsSpeed && loaded.scenario.targets.some(usesCpu))) return undefined;
  const knowsCores = !isGuessed(loaded, "work.maxCpu");
  return (scenario, trials, base) => {
    const faults = scenario.targets.map((target) => {
      const [{ levels }, { levels: seen }] = [trials, base].map((own) => loadIn(own, target.stage));
      const most = loadAt(seen, SEEN.today, "seconds");
      const factor = loadAt(levels, SEEN.tuned, "seconds") / most;
      if (capsLoad && factor > SEEN.factor)
        return `gives a pod ${roundShare(factor - 1)} more load than one was seen to carry`;
      if (!holdsSpeed || !usesCpu(target)) return undefined;
      const { worker } = target;
      const cores = Math.min(
        cpuCapOf(worker) / 1000,
        knowsCores && worker.maxCpuMillicores ? Infinity : coresShownBy(coresWith(worker, most)),
      );
      // With no latency to show otherwise, all of a request's time may be CPU time.
      const cpuShare = latencyRecorded ? Math.min(1, worker.perSlot.cpuMillicores / 1000) : 1;
      const timeAt = (slots: number): number =>
        1 - cpuShare + cpuShare / (1 - Math.min(FULLEST, coresWith(worker, slots) / cores) ** Math.max(1, cores));
      const slower = meanOverLoad(levels, "work", timeAt) / meanOverLoad(seen, "work", timeAt);
      return slower > SLOWER
        ? `may be ${roundShare(slower - 1)} slower, if a pod can use only ${plural(cores, "core")}`
        : undefined;
    });
    const why = faults.find(Boolean);
    return why ? { by: "evidence", why } : undefined;
  };
}
