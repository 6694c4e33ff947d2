// Many scenarios at once, with only a few of their results in memory.

import { estimateSeconds } from "../../engine/engine-choice.js";
import { LONG_RUN_SYNCS } from "../../engine/history.js";
import type { Scenario } from "../../engine/scenario.js";
import { InputError } from "../../input/diagnostics.js";
import { sum } from "../../sim/statistics.js";
import { type Runner, syncsOf } from "./runner.js";
import { type Study, type StudyOptions, studyOn } from "./study.js";
import type { Task, Trial } from "./trial.js";

export type StudyRequest = StudyOptions & { scenario: Scenario };

/** A row of the timeline takes about this share of the memory that it takes with its decision. */
const TIMELINE_SHARE = 0.2;

/** Each call of the result gives the next scenario's study, or why it has none. Later ones run in the meantime. */
export function studyAll(
  runner: Runner,
  requests: StudyRequest[],
  onProgress: (share: number) => void,
): () => Promise<Study | InputError> {
  const weights = requests.map(({ scenario }) => (requests.length > 1 ? estimateSeconds(scenario) : 1));
  const total = sum(requests.map(({ seeds = 1 }, index) => seeds * weights[index]));
  let done = 0;
  const start = (index: number): Promise<Study | InputError> => {
    const run = (task: Task): Promise<Trial> => {
      let counted = 0;
      return runner.run(task, (share) => {
        done += (share - counted) * weights[index];
        counted = share;
        onProgress(done / total);
      });
    };
    const study = studyOn({ run }, requests[index].scenario, requests[index]).catch(asInputError);
    // A bug surfaces in its turn, when the caller waits for this study.
    study.catch(() => {});
    return study;
  };

  const sizes = requests.map(({ scenario, detail = true }) => syncsOf(scenario) * (detail ? 1 : TIMELINE_SHARE));
  const ahead: Promise<Study | InputError>[] = [];
  let [taken, started] = [0, 0];
  const hasRoom = (): boolean =>
    ahead.length < 2 * runner.jobs - 1 && sum(sizes.slice(taken, started + 1)) <= 2 * LONG_RUN_SYNCS;
  return () => {
    while (started < requests.length && (ahead.length === 0 || hasRoom())) ahead.push(start(started++));
    taken++;
    return ahead.splice(0, 1)[0];
  };
}

function asInputError(error: unknown): InputError {
  if (error instanceof InputError) return error;
  throw error;
}
