// The cheapest policy that meets `expect` and the guards. These are the steps, in order.

import { partition } from "es-toolkit";
import type { Settings } from "../../input/scenario/overrides.js";
import { inTurn, withoutObserved } from "../../input/scenario/settings.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { lengthOf } from "../../sim/span.js";
import { sum } from "../../sim/statistics.js";
import { Experiment } from "../../trials/experiment.js";
import { gridSize } from "../../trials/grid.js";
import { Interrupted, type Runner } from "../../trials/runner.js";
import type { FigureValues } from "../../trials/trial.js";
import type { Variants } from "../../trials/variants.js";
import { CPU_REQUEST, utilizationOf } from "./advice/requests.js";
import { conclusionOf, type SearchState } from "./conclusion.js";
import { guardCosts, rejectedBy, withoutCosts } from "./guards/costs.js";
import { type GuardSetup, setGuards } from "./guards/setup.js";
import { stressConditions } from "./guards/stress.js";
import { nearestOf } from "./nearest.js";
import { lintErrorsOf, requestOf, type TuneOptions, type TuneRequest } from "./request.js";
import type { Tuning } from "./result.js";
import { safeRangesOf } from "./safe-range.js";
import { scheduledVersionOf } from "./scheduled.js";
import type { Candidate } from "./search/candidate.js";
import { daysToSearch, onDays } from "./search/days.js";
import { Descent } from "./search/descent.js";
import { type Judge, judgeFor } from "./search/engine-verdict.js";
import { Evaluator } from "./search/evaluator.js";
import { Finalists, type FinalOptions, type Resumable } from "./search/finalists.js";
import { byMiss, rankingOf } from "./search/ranking.js";
import { Search } from "./search/search.js";

/** The search may go on to this multiple of its share, if fresh seeds reject every finalist. */
const LAST_CHANCE = 2;
/** However small the budget or the grid, a search tries about this many points. */
const FEWEST_TRIES = 60;
/** Throws `Interrupted` if the runner is stopped before today's policy has run. After that, it gives the best so far. */
export async function tune(variants: Variants, runner: Runner, options: TuneOptions): Promise<Tuning> {
  const start = runner.spent;
  const request = await requestOf(variants, runner, options);
  const steps = new Steps(request, runner);
  const { findings } = steps;
  try {
    await steps.run();
  } catch (error) {
    if (!(error instanceof Interrupted) || findings.today.trials.length === 0) throw error;
    findings.interrupted = true;
  }
  return conclusionOf(request, findings, Math.round((runner.spent - start) / variants.today.durationSeconds));
}

class Steps {
  readonly findings: SearchState;

  constructor(
    private readonly request: TuneRequest,
    private readonly runner: Runner,
  ) {
    const { variants, engine, seeds } = request;
    const judge = engine === "batched" ? judgeFor(request, runner) : undefined;
    const whole = this.evaluatorOf(new Experiment(runner, variants.scenarioOf).on(engine), seeds, judge);
    this.findings = {
      whole,
      today: Object.keys(request.fixes).length > 0 ? { places: [], settings: {}, trials: [] } : whole.base,
      interrupted: false,
      guards: [],
      guardsOnDays: false,
      headroom: { most: 1, today: null, best: null },
      plausible: null,
      ranges: [],
      rangeSeeds: whole.seeds,
      nearest: null,
    };
  }

  async run(): Promise<void> {
    const { request, runner, findings } = this;
    const { whole } = findings;
    const { options, shares } = request;
    await whole.complete(whole.base, whole.seeds);
    await whole.complete(findings.today, whole.seeds);
    await whole.judge(whole.base, whole.seeds);
    const stretches = options.exhaustive ? [] : await daysToSearch(whole.experiment);
    // A stress test is built from the whole scenario's peak, so the days share these.
    const stress = request.guards.includes("stress") ? await stressConditions(request, runner) : new Map();
    if (stretches.length === 0) {
      const guards = this.note(await setGuards(request, whole, stress));
      return this.finish(guards, ...(await this.search(whole)));
    }
    const days = this.evaluatorOf(await onDays(whole.experiment, stretches, request.fixes), 1);
    await days.complete(days.base, 1);
    findings.days = days;
    const guardsOnDays = this.note(await setGuards(request, days, stress));
    const [searches, limit] = await this.search(days);
    const finalOnDays = { ...this.finalOptions(limit, guardsOnDays), reach: 0, allSeeds: 1, leastSaving: undefined };
    const { winner } = await new Finalists(days, searches, finalOnDays).play();
    findings.guardsOnDays = !shares.guardsOnWhole;
    whole.guards = days.guards;
    const guards = shares.guardsOnWhole
      ? this.note(await setGuards(request, whole, stress, guardsOnDays))
      : guardsOnDays;
    return this.finish(guards, ...(await this.carryOver(days, winner)));
  }

  private evaluatorOf(experiment: Experiment, seeds: number, judge?: Judge): Evaluator {
    const { axes, fixes, unfixed, variants, lintErrors } = this.request;
    const lintError = (settings: Settings): Diagnostic | undefined =>
      lintErrorsOf(variants.load(inTurn(withoutObserved(variants.loaded), settings))).find(
        ({ code }) => !lintErrors.some((known) => known.code === code),
      );
    return new Evaluator(experiment, { axes, fixes, unfixed, seeds, lintError, judge });
  }

  private note(setup: GuardSetup): GuardSetup {
    this.findings.guards = withoutCosts(setup.rules);
    this.findings.headroom.most = Math.max(...setup.headroom.steps);
    return setup;
  }

  /** The simulated seconds that the search of one group may take. */
  private allowanceOf({ experiment, guards }: Evaluator, group: number[]): number {
    const { options, seeds, shares, groups, axes, variants } = this.request;
    if (options.exhaustive) return Infinity;
    const { durationSeconds } = variants.today;
    const oneTry = experiment.options.stretches ? sum(experiment.options.stretches.map(lengthOf)) : durationSeconds;
    // The guards take about as many runs as the search itself.
    const tries = 0.1 * gridSize(group.map((axis) => axes[axis])) * Math.max(3, seeds);
    const wanted = Math.max(FEWEST_TRIES, tries) * (guards.conditions.length > 0 ? 2 : 1) * oneTry;
    return Math.min(
      wanted,
      Math.max(FEWEST_TRIES * oneTry, (shares.searchRuns * durationSeconds) / Math.sqrt(groups.length)),
    );
  }

  /** It starts from the best policy so far, or else from the one that came nearest. */
  private searchOf(evaluator: Evaluator, free: number[]): Search {
    const { places } = rankingOf(evaluator)[0] ?? byMiss(evaluator)[0];
    return new Search(evaluator, { free, base: places.length > 0 ? places : this.request.home });
  }

  /** It gives the searches that can go on, and the limit for that. */
  private async search(evaluator: Evaluator): Promise<[Resumable[], number]> {
    const { starts, shares, options } = this.request;
    await evaluator.verify(evaluator.base);
    if (starts.length === 0) return this.explore(evaluator);
    const descent = this.descentOf(evaluator);
    if ((await descent.run()) && !shares.explores && !options.exhaustive) return [[descent], 0];
    const [searches, limit] = await this.explore(evaluator);
    await descent.run(rankingOf(evaluator).flatMap(({ places }) => (places.length > 0 ? [places] : [])));
    return [[...searches, descent], limit];
  }

  private descentOf(evaluator: Evaluator): Descent {
    const { axes, starts, leastGain, variants, fixes } = this.request;
    const directions = axes.flatMap(({ cheaper }, axis) =>
      (cheaper ? [cheaper] : ([-1, 1] as const)).map((step) => ({ axis, step })),
    );
    // With a CPU target, a smaller request adds pods sooner, which is what lets the minimum fall.
    const scalesOnCpu = utilizationOf(variants.scenarioOf(fixes).targets[0], "cpu") !== undefined;
    const ordered = partition(directions, ({ axis }) => scalesOnCpu && axes[axis].key === CPU_REQUEST).flat();
    return new Descent(evaluator, { starts, directions: ordered, leastGain });
  }

  /** Searches each autoscaler's grid in turn, with the others at their best so far. */
  private async explore(evaluator: Evaluator): Promise<[Search[], number]> {
    const { runner } = this;
    const { groups, shares, variants, axes, seeds } = this.request;
    const { durationSeconds } = variants.today;
    const searching = Math.min(
      sum(groups.map((group) => this.allowanceOf(evaluator, group))),
      gridSize(axes) * seeds * durationSeconds,
    );
    runner.expected = runner.spent + searching + Math.min(searching, shares.searchRuns * durationSeconds);
    const searches: Search[] = [];
    let limit = 0;
    for (const [turn, group] of [...groups, ...(groups.length > 1 ? groups : [])].entries()) {
      // A second turn helps only where one autoscaler's fault hid what the others need.
      if (turn === groups.length && rankingOf(evaluator).length > 0) break;
      const search = this.searchOf(evaluator, group);
      search.learnFrom(evaluator, 1);
      const [start, allowance] = [runner.spent, this.allowanceOf(evaluator, group)];
      await search.survey();
      await search.explore(start + allowance);
      searches.push(search);
      limit = start + allowance * LAST_CHANCE;
    }
    return [searches.length === 1 ? searches : this.around(evaluator, evaluator), limit];
  }

  /** A search for each autoscaler around the best policy so far, which knows what has been tried on `teacher`. */
  private around(evaluator: Evaluator, teacher: Evaluator): Search[] {
    const factor = evaluator.cost(evaluator.base, 1) / teacher.cost(teacher.base, 1) || 1;
    return this.request.groups.map((group) => {
      const search = this.searchOf(evaluator, group);
      for (const source of new Set([teacher, evaluator])) search.learnFrom(source, source === evaluator ? 1 : factor);
      return search;
    });
  }

  /** Runs the best policy of the days on the whole scenario, with those that show each guard's cost, and searches on from there. */
  private async carryOver(days: Evaluator, best: Candidate | undefined): Promise<[Resumable[], number]> {
    const { runner } = this;
    const { shares, guards, groups, variants, starts } = this.request;
    const { whole } = this.findings;
    await whole.verify(whole.base);
    const least = best ? days.cost(best, 1) : Infinity;
    const isCheaper = (candidate: Candidate): boolean => days.cost(candidate, 1) < least;
    const shortlist = [best, ...guards.map((name) => rejectedBy(days, name).find(isCheaper))].flatMap((each) =>
      each && each !== days.base ? [whole.candidateAt(each.places)] : [],
    );
    await Promise.all([...new Set(shortlist)].map((candidate) => whole.advance(candidate, 1, whole.seeds)));
    if (starts.length > 0 && !shares.explores) {
      // The steps of the descent lead back toward today's policy, in case the whole scenario rejects the best.
      const steps = [...(best ? [best] : []), ...rankingOf(days)].filter(({ places }) => places.length > 0);
      const resume = async (): Promise<void> => {
        for (const { places } of best === days.base ? [] : steps)
          if (await whole.verify(whole.candidateAt(places))) return;
      };
      await resume();
      if (rankingOf(whole).length > 0) return [[{ resume }], 0];
    }
    const searches = this.around(whole, days);
    const allowance = (shares.searchRuns / 5) * variants.today.durationSeconds;
    for (const search of searches) await search.explore(runner.spent + allowance / groups.length);
    return [searches, runner.spent + allowance];
  }

  private finalOptions(limit: number, { plausible, evaluator }: GuardSetup): FinalOptions {
    const { shares, home, allSeeds, leastGain, options, fixes, guards } = this.request;
    const { leastSaving = 0, safeRange = true } = options;
    const savesOnAll = async ({ settings }: Candidate): Promise<boolean> => {
      if (!guards.includes("plausible")) return true;
      const spans = await plausible.spans(settings, fixes, await firstRuns(evaluator, settings, fixes));
      return (spans?.saving?.low ?? 1) > 0;
    };
    return {
      moves: shares.moves,
      reach: safeRange ? shares.reach : 0,
      home,
      allSeeds,
      limit,
      leastSaving,
      leastGain,
      savesOnAll,
      simplifies: true,
    };
  }

  private async finish(guards: GuardSetup, searches: Resumable[], limit: number): Promise<void> {
    const { findings, request } = this;
    const { whole, today } = findings;
    const { shares, allSeeds, values, starts, loaded } = request;
    findings.final = new Finalists(whole, searches, {
      ...this.finalOptions(limit, guards),
      simplifies: !findings.guardsOnDays,
    });
    const { winner, walks, rangeSeeds } = await findings.final.play();
    await whole.complete(today, whole.base.trials.length);
    Object.assign(findings, { winner, rangeSeeds });
    const headroomOf = ({ settings }: Candidate): Promise<number> =>
      guards.headroom.measure(settings, guards.neededHeadroom || undefined);
    if (!winner) {
      findings.nearest = await nearestOf(whole, shares.runnersUp, allSeeds);
      findings.headroom.today = await headroomOf(today);
      return;
    }
    findings.ranges = await safeRangesOf(winner, walks, whole, values, rangeSeeds);
    const scheduled = starts.length > 0 ? await scheduledVersionOf(winner, today, whole, request) : undefined;
    // An HPA cannot take a schedule, so there it is only the alternative.
    const best = scheduled && loaded.autoscalers[0].policy.keda ? scheduled : winner;
    Object.assign(findings, { winner: best, scheduled: best === winner ? scheduled : undefined });
    if (best !== winner) findings.ranges = [];
    [findings.headroom.today, findings.headroom.best, findings.plausible] = await Promise.all([
      headroomOf(today),
      headroomOf(best),
      guards.plausible.spans(best.settings, {}, await firstRuns(guards.evaluator, best.settings, {})),
    ]);
    findings.guards = await guardCosts(guards.rules, whole, winner, shares.runnersUp);
  }
}

async function firstRuns(
  { experiment }: Evaluator,
  tuned: Settings,
  today: Settings,
): Promise<Record<"tuned" | "today", FigureValues>> {
  return { tuned: (await experiment.trial(tuned, 0)).figures, today: (await experiment.trial(today, 0)).figures };
}
