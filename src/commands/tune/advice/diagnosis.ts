// What is wrong with today's policy, and what arithmetic says about it before any search.

import { type Finding, findingsIn, risksIn } from "../../../checks/risks/findings.js";
import type { Risk } from "../../../checks/risks/risk.js";
import { recordedTrack, simulatedTrack, type Track } from "../../../checks/risks/track.js";
import { findWorkload } from "../../../input/manifest/workload.js";
import type { LoadedScenario } from "../../../input/scenario/resolve.js";
import { lintScenario } from "../../../lint/lint.js";
import { RULES } from "../../../lint/rules.js";
import { coresWith } from "../../../models/work/usage.js";
import { tidy } from "../../../sim/statistics.js";
import type { Trial } from "../../../trials/trial.js";
import type { Variants } from "../../../trials/variants.js";
import { isGuessed } from "./evidence.js";
import { coveredCores, coveredLoad } from "./requests.js";

export interface Diagnosis {
  /** Unset for a scenario with several targets. */
  track?: Track;
  risks: Risk[];
  findings: Finding[];
  /** Whether the scenario takes the pod's size and grace period from a manifest, so that they can be edited. */
  editsWorkload: boolean;
  /** The recorded CPU of a pod over the model's, under today's policy. */
  cpuScale?: number;
}

/** The share of the work that scale-downs must kill to be worth a change. */
const SERIOUS_KILLS = 1e-4;

/** Only what the recording and the manifests show. */
export function recordedDiagnosis(loaded: LoadedScenario): Diagnosis {
  return diagnosisOf(loaded, recordedTrack(loaded.scenario));
}

/** `run` is today's policy, with its timeline. It stands in where the scenario has no recording of that policy. */
export function diagnose(variants: Variants, { result, figures, podLoads }: Trial): Diagnosis {
  const { loaded, today } = variants;
  const timeline = result?.targets[0].timeline;
  const simulated = timeline && simulatedTrack(today, timeline);
  const isKnown = (...names: string[]): boolean => !names.some((name) => isGuessed(loaded, name));
  const stated = simulated && {
    cores: isKnown("work.cpu", "work.time") ? simulated.cores : undefined,
    memoryMax: isKnown("work.idleMemory", "work.memory", "work.concurrency") ? simulated.memoryMax : undefined,
  };
  const recorded = variants.isAsRecorded ? recordedTrack(today) : undefined;
  const track = recorded
    ? { ...recorded, cores: recorded.cores ?? stated?.cores, memoryMax: recorded.memoryMax ?? stated?.memoryMax }
    : simulated && { ...simulated, ...stated };
  const diagnosis = diagnosisOf(loaded, track);
  // A pod that is killed for its memory loses its work however long its grace period is.
  const killed = figures["pods.oomKilled"] ? 0 : (figures["work.interrupted"] ?? 0);
  const share = tidy(killed / (figures["work.arrived"] || 1));
  if (killed > 0 && figures["pods.killed"])
    diagnosis.risks.push({ kind: "killedWork", amount: killed, share, serious: share >= SERIOUS_KILLS });
  const covered = recorded && coveredCores(recorded);
  const modelled = podLoads && coresWith(today.targets[0].worker, coveredLoad(podLoads[0].levels));
  return { ...diagnosis, cpuScale: covered && modelled ? covered / modelled : undefined };
}

function diagnosisOf(loaded: LoadedScenario, track: Track | undefined): Diagnosis {
  const { autoscalers, objects, root } = loaded;
  const lint = lintScenario(loaded).flatMap(({ severity, code, message }): Finding[] =>
    severity !== "note" && RULES.some(({ name }) => name === code)
      ? [{ kind: "lint", text: `${message} (${code})` }]
      : [],
  );
  const isOverridden = ["requests", "limits", "gracePeriod"].some((key) => root.get("pods", key).present);
  const isPlain = !root.get("stages").present && root.get("targets").items.every(({ text }) => text);
  return {
    track,
    risks: track ? risksIn(track) : [],
    findings: [...(track ? findingsIn(track) : []), ...lint],
    editsWorkload:
      track !== undefined && isPlain && !isOverridden && findWorkload(autoscalers[0], objects) !== undefined,
  };
}
