// The steps of one `tune`: search, on the most telling days if the scenario is long, then confirm and measure.
import { sum } from "../../sim/statistics.js";
import { gridSize } from "../../trials/grid.js";
import type { Figures } from "../../trials/trial.js";
import type { Candidate } from "./candidate.js";
import type { Evaluator } from "./evaluator.js";
import { Final, type FinalOptions } from "./final.js";
import { type GuardReport, guardCosts, rejectedBy, withoutCosts } from "./guard-cost.js";
import { type Nearest, nearestOf } from "./nearest.js";
import { rangesOf, type SafeRange } from "./range.js";
import { byMiss, rankingOf } from "./ranking.js";
import { Search } from "./search.js";
import { type Checks, daysEvaluator, setGuards, stressOf, wholeEvaluator } from "./setup.js";
import type { TuneTask } from "./task.js";
import type { Tuning } from "./tuning.js";
import type { MeteredRunner } from "./work.js";

/** The budget grows by these factors for a second look at near misses, and if fresh seeds reject every finalist. */
const PLAY_OFF = 1.35;
const LAST_CHANCE = 2;
/** Beside the best on the telling days, policies about this much dearer go on, in case the best fails on the whole. */
const FALLBACKS = [1.03, 1.1];

/** What is known so far. An interrupted search is reported from it too. */
export interface SearchState {
  whole: Evaluator;
  days?: Evaluator;
  /** Set once the final has ended. */
  winner?: Candidate;
  final?: Final;
  guards: GuardReport[];
  guardsOnDays: boolean;
  headroom: { most: number; today: number | null; best: number | null };
  plausible: Tuning["plausible"];
  ranges: SafeRange[];
  rangeSeeds: number;
  nearest: Nearest | null;
}

export class Tuner {
  readonly findings: SearchState;

  constructor(
    private readonly task: TuneTask,
    private readonly work: MeteredRunner,
  ) {
    const whole = wholeEvaluator(task, work);
    this.findings = {
      ...{ whole, guards: [], guardsOnDays: false, headroom: { most: 1, today: null, best: null } },
      ...{ plausible: null, ranges: [], rangeSeeds: whole.seeds, nearest: null },
    };
  }

  async run(): Promise<void> {
    const { task, work, findings } = this;
    const { whole } = findings;
    await whole.complete(whole.today, whole.seeds);
    await whole.judge(whole.today, whole.seeds);
    const stress = await stressOf(task, whole, work);
    if (task.days.length === 0) {
      const checks = this.note(await setGuards(task, whole, stress, work));
      return this.finish(checks, ...(await this.search(whole)));
    }
    const days = await daysEvaluator(task, whole, work);
    await days.complete(days.today, 1);
    findings.days = days;
    const onDays = this.note(await setGuards(task, days, stress, work));
    const [searches, limit] = await this.search(days);
    const effort = { ...task.effort, reach: 0 };
    const { winner } = await new Final(days, searches, {
      ...this.finalOptions(limit),
      effort,
      allSeeds: 1,
      leastSaving: undefined,
    }).play();

    findings.guardsOnDays = !task.effort.guardsOnWhole;
    whole.guards = days.guards;
    const checks = findings.guardsOnDays ? onDays : this.note(await setGuards(task, whole, stress, work, onDays));
    return this.finish(checks, ...(await this.carryOver(days, winner)));
  }

  /** About how many seconds it will simulate in all. */
  get expectedSeconds(): number {
    const { axes, groups, effort, allSeeds, guards, days, options, loaded, variants } = this.task;
    const { durationSeconds } = variants.today;
    const searched = sum(groups.map((group) => Math.min(this.budgetOf(group), this.pointsOf(group))));
    const guarded = guards.length > 0 && !effort.countsGuards ? 2 : 1;
    const neighbours = 2 * effort.reach * axes.length * options.seeds;
    // Few finalists are close enough in cost to need the fresh seeds.
    const whole =
      (2 + effort.finalists / 2) * allSeeds + neighbours / 2 + effort.wholeRuns + 2 * loaded.plausible.length;
    return guarded * (searched * (days.length * 86_400 || durationSeconds) + whole * durationSeconds);
  }

  pointsOf(group: number[]): number {
    return gridSize(group.map((axis) => this.task.axes[axis]));
  }

  private note(checks: Checks): Checks {
    this.findings.guards = withoutCosts(checks.rules);
    this.findings.headroom.most = Math.max(...checks.headroom.steps);
    return checks;
  }

  /** The whole runs that the search of one group may spend on first looks. */
  private budgetOf(group: number[]): number {
    const { options, effort, groups } = this.task;
    if (options.exhaustive) return Infinity;
    const most = effort.mostRuns / Math.sqrt(groups.length);
    return Math.min(most, Math.max(60, 0.1 * this.pointsOf(group) * Math.max(3, options.seeds)));
  }

  private searchOf(evaluator: Evaluator, free: number[], base: number[], spent: () => number): Search {
    return new Search(evaluator, { free, base, round: this.task.effort.round, spent });
  }

  /** Reads the work done on an evaluator from now on, in its whole runs. */
  private meterOf(evaluator: Evaluator): () => number {
    const { work } = this;
    if (!this.task.effort.countsGuards) return () => evaluator.runs;
    const [start, { durationSeconds }] = [work.simulatedSeconds, evaluator.resolve({})];
    return () => (work.simulatedSeconds - start) / durationSeconds;
  }

  /** The places of the best policy so far, or else of the one that came nearest. */
  private baseOf(evaluator: Evaluator): number[] {
    const { places } = rankingOf(evaluator)[0] ?? byMiss(evaluator)[0];
    return places.length > 0 ? places : this.task.home;
  }

  /** Searches each autoscaler's grid in turn, with the others at their best so far. It gives the limit for going on. */
  private async search(evaluator: Evaluator): Promise<[Search[], number]> {
    const { groups, effort } = this.task;
    await evaluator.verify(evaluator.today);
    const spent = this.meterOf(evaluator);
    const searches: Search[] = [];
    let limit = 0;
    for (const [turn, group] of [...groups, ...(groups.length > 1 ? groups : [])].entries()) {
      // A second turn helps only where one autoscaler's fault hid what the others need.
      if (turn === groups.length && rankingOf(evaluator).length > 0) break;
      const search = this.searchOf(evaluator, group, this.baseOf(evaluator), spent);
      const [start, budget] = [turn === 0 ? 0 : spent(), this.budgetOf(group)];
      await search.survey(effort.surveyPerAxis);
      await search.explore(start + budget);
      await search.playOff(start + budget * PLAY_OFF);
      searches.push(search);
      limit = start + budget * LAST_CHANCE;
    }
    return [searches.length === 1 ? searches : this.around(evaluator, evaluator, spent), limit];
  }

  /** A search for each autoscaler around the best policy so far, which knows what has been tried on `teacher`. */
  private around(evaluator: Evaluator, teacher: Evaluator, spent: () => number): Search[] {
    const factor = evaluator.cost(evaluator.today, 1) / teacher.cost(teacher.today, 1) || 1;
    return this.task.groups.map((group) => {
      const search = this.searchOf(evaluator, group, this.baseOf(evaluator), spent);
      for (const source of new Set([teacher, evaluator])) search.learnFrom(source, source === evaluator ? 1 : factor);
      return search;
    });
  }

  /** Runs the policies that did best on the telling days on the whole scenario, and looks a little further there. */
  private async carryOver(days: Evaluator, best: Candidate | undefined): Promise<[Search[], number]> {
    const { effort, guards, groups } = this.task;
    const { whole } = this.findings;
    await whole.verify(whole.today);
    const least = best ? days.cost(best, 1) : Infinity;
    const isCheaper = (candidate: Candidate): boolean => days.cost(candidate, 1) < least;
    const shortlist = [
      best,
      ...FALLBACKS.map((factor) => rankingOf(days).find((each) => days.cost(each, 1) >= least * factor)),
      ...guards.map((name) => rejectedBy(days, name).find(isCheaper)),
      // The telling days are harder than most, so a policy that nearly passed there may pass on the whole.
      ...byMiss(days)
        .filter((each) => each.rejected?.by === "expectation" && isCheaper(each))
        .slice(0, best ? effort.nearMisses : effort.nearMisses + 2),
    ].flatMap((each) => (each && each !== days.today ? [whole.candidateAt(each.places)] : []));
    await Promise.all([...new Set(shortlist)].map((candidate) => whole.advance(candidate, 1, whole.seeds, Infinity)));
    const spent = this.meterOf(whole);
    const searches = this.around(whole, days, spent);
    for (const search of searches) await search.explore(spent() + effort.wholeRuns / groups.length);
    return [searches, spent() + effort.wholeRuns + effort.round];
  }

  private finalOptions(limit: number): FinalOptions {
    const { effort, home, allSeeds, options } = this.task;
    const { leastSaving = 0 } = options;
    return { effort, home, allSeeds, limit, leastSaving, simplifies: true };
  }

  private async finish(checks: Checks, searches: Search[], limit: number): Promise<void> {
    const { findings, task } = this;
    const { whole } = findings;
    const { effort, allSeeds, values } = task;
    findings.final = new Final(whole, searches, { ...this.finalOptions(limit), simplifies: !findings.guardsOnDays });
    const { winner, walks, rangeSeeds } = await findings.final.play();
    Object.assign(findings, { winner, rangeSeeds });
    const headroomOf = ({ settings }: Candidate): Promise<number> =>
      checks.headroom.measure(settings, checks.neededHeadroom || undefined);
    if (!winner) {
      findings.nearest = await nearestOf(whole, effort.finalists, allSeeds);
      findings.headroom.today = await headroomOf(whole.today);
      return;
    }
    const firstOn = async (candidate: Candidate): Promise<Figures> => {
      const { evaluator } = checks;
      const same = candidate === whole.today ? evaluator.today : evaluator.candidateAt(candidate.places);
      await evaluator.complete(same, 1);
      return same.trials[0].figures;
    };
    const own = { tuned: await firstOn(winner), today: await firstOn(whole.today) };
    [findings.ranges, findings.headroom.today, findings.headroom.best, findings.plausible] = await Promise.all([
      rangesOf(winner, walks, whole, values, rangeSeeds),
      headroomOf(whole.today),
      headroomOf(winner),
      checks.plausible.spans(winner.settings, own),
    ]);
    findings.guards = await guardCosts(checks.rules, whole, winner, effort.finalists);
  }
}
