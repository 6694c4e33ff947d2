// Many scenarios at once, with only a few of their results in memory.

import { LONG_RUN_SYNCS } from "../engine/history.js";
import { asInputError, InputError } from "../messages/problems.js";
import { sum } from "../sim/statistics.js";
import { expectedSeconds, firstEngine } from "./engines/rule.js";
import { onEngine } from "./engines/search.js";
import { syncsOf } from "./pool.js";
import type { Runner } from "./runner.js";
import { type Study, type StudyRequest, studyOn } from "./study.js";
import type { Task, Trial } from "./trial.js";

/** A row of the timeline takes about this share of the memory that it takes with its decision. */
const TIMELINE_SHARE = 0.2;

/** Each call of the result gives the next scenario's study, or why it has none. Later ones run in the meantime. */
export function studyAll(runner: Runner, requests: StudyRequest[]): () => Promise<Study | InputError> {
  // Scenarios differ too much in their rates for simulated seconds to measure progress.
  const weights = requests.map(({ scenario }) => 1000 * (requests.length > 1 ? expectedSeconds(scenario) : 1));
  runner.expected += sum(requests.map(({ seeds = 1 }, index) => seeds * weights[index]));
  const start = (index: number): Promise<Study | InputError> => {
    const run = (task: Task): Promise<Trial> => runner.run(task, weights[index]);
    const study = studyOn({ run }, requests[index].scenario, requests[index]).catch(asInputError);
    // A bug surfaces in its turn, when the caller waits for this study.
    study.catch(() => {});
    return study;
  };
  const sizes = requests.map(({ scenario, detail = true }) => syncsOf(scenario) * (detail ? 1 : TIMELINE_SHARE));
  const ahead: Promise<Study | InputError>[] = [];
  let [taken, started] = [0, 0];
  const hasRoom = (): boolean =>
    ahead.length < 2 * runner.pool.jobs - 1 && sum(sizes.slice(taken, started + 1)) <= 2 * LONG_RUN_SYNCS;
  return () => {
    while (started < requests.length && (ahead.length === 0 || hasRoom())) ahead.push(start(started++));
    taken++;
    return ahead.splice(0, 1)[0];
  };
}

/** For figures that will be compared. If one run needs the exact engine, all get it. Throws the first InputError. */
export async function studiesOnOneEngine(runner: Runner, requests: StudyRequest[]): Promise<Study[]> {
  const onExact = ({ scenario, plausible, ...rest }: StudyRequest): StudyRequest => ({
    ...rest,
    scenario: onEngine(scenario, "exact"),
    plausible: plausible?.map((each) => ({ ...each, scenario: onEngine(each.scenario, "exact") })),
  });
  const studiesOf = async (own: StudyRequest[]): Promise<Study[]> => {
    const nextStudy = studyAll(runner, own);
    const studies: Study[] = [];
    for (const _ of own) {
      const study = await nextStudy();
      if (study instanceof InputError) throw study;
      studies.push(study);
    }
    return studies;
  };
  const mayBatch = requests.every(({ scenario }) => firstEngine(scenario) === "batched");
  const studies = await studiesOf(mayBatch ? requests : requests.map(onExact));
  const engines = new Set(studies.flatMap(({ summaries }) => summaries.map(({ engine }) => engine)));
  if (engines.size === 1) return studies;
  const isBatched = (index: number): boolean => studies[index].summary.engine === "batched";
  const again = await studiesOf(requests.filter((_, index) => isBatched(index)).map(onExact));
  return studies.map((study, index) => (isBatched(index) && again.shift()) || study);
}
