// A peak for many workloads: each is sized by itself, and then all meet on the nodes.

import { sumBy } from "es-toolkit";
import pMap from "p-map";
import { withoutCaps } from "../../../checks/objectives.js";
import { VERSION } from "../../../engine/version.js";
import { hasListPrices } from "../../../input/scenario/price.js";
import type { Diagnostic } from "../../../messages/diagnostic.js";
import { formatInstant } from "../../../messages/format.js";
import { asInputError, InputError } from "../../../messages/problems.js";
import type { Footprint } from "../../../models/pods/template.js";
import type { Costs } from "../../../output/words/costs.js";
import { DAY } from "../../../sim/span.js";
import { countUp } from "../../../sim/statistics.js";
import type { Runner } from "../../../trials/runner.js";
import { assumptionsOf } from "../assumptions.js";
import { sharesOf } from "../costs.js";
import { Loads } from "../loads.js";
import { type Plan, plan } from "../plan.js";
import { type Sized, Sizing } from "../sizing.js";
import { type FirstToBreak, firstToBreakOf } from "./first-to-break.js";
import { frameOf, type Seat } from "./frame.js";
import type { LeftOut, membersAt } from "./members.js";
import { type NodeNeeds, nodeNeedsOf } from "./node-needs.js";
import { type Entrant, type Joint, Together } from "./together.js";
import { type Totals, totalsOfCluster } from "./totals.js";
export interface ClusterPlan {
  versions: { hpaSim: string };
  start: string | null;
  durationSeconds: number;
  /** The figures are for the busiest day of a longer history. */
  busiestDay: boolean;
  workloads: Plan[];
  /** Those with no plan. One that can run is in the totals, under today's policy. */
  leftOut: (LeftOut & { inTotals: boolean })[];
  firstToBreak: FirstToBreak | null;
  totals: { today: Totals; planned: Totals | null };
  costs: Costs | null;
  quota: { vcpu: number; gib: number } | null;
  nodes: (NodeNeeds & { todayMax: number }) | null;
  assumptions: string[];
  warnings: Diagnostic[];
}

/** A workload with its plan, if it has one. */
interface Planned extends Seat {
  plan?: Plan;
  reason?: string;
}

/** For a rollout's surge, and for a peak that is a little higher than the plan's. */
const QUOTA_MARGIN = 1.2;
/** About how many runs a workload takes, for showing progress. */
const RUNS_EACH = 120;

export async function planCluster(
  { members, leftOut, pool }: ReturnType<typeof membersAt>,
  runner: Runner,
  seedCount: number,
): Promise<{ result: ClusterPlan; shown: { names: string[]; joint: Joint } }> {
  runner.expected = RUNS_EACH * sumBy(members, ({ variants }) => Math.min(DAY, variants.today.durationSeconds));
  const frame = await frameOf(members, runner);
  const all = await pMap(frame.seats, (seat) => planned(seat, runner, seedCount), { concurrency: runner.pool.jobs });
  const { durationSeconds } = frame;
  const seeds = countUp(seedCount);
  const together = (entrants: Entrant[]): Together => new Together(entrants, durationSeconds, runner);
  const at = (seat: Planned, multiple: number, size?: Sized): Entrant => {
    // Variants of their own, so that none of these scenarios is kept.
    const loads = new Loads(seat.variants.having({}), runner, seeds);
    const own = size && { ...size, preScaleAtSeconds: seat.ownDay ? null : size.preScaleAtSeconds };
    const settings = own ? new Sizing(loads, multiple).settingsOf(own) : seat.plan ? loads.settingsAt(multiple) : {};
    return { name: seat.name, offsetSeconds: seat.offsetSeconds, scenario: withoutCaps(loads.scenarioOf(settings)) };
  };

  const [alone] = await together(all.map((seat) => at(seat, 1))).run([0], {});
  const seats = all.filter((_, index) => !alone.trials[index].errors);
  if (seats.length === 0) throw new InputError(alone.trials.flatMap(({ errors = [] }) => errors));
  const nodes = pool?.settings;
  const todayAt = (multiples: number[]): Together => together(seats.map((seat, index) => at(seat, multiples[index])));
  const todays = seats.map((seat) => at(seat, 1));
  const today = await together(todays).run(seeds, { nodes });
  const firstToBreak = await firstToBreakOf(seats, nodes && { nodes, at: todayAt });

  const isPlanned = seats.some(({ multiple }) => multiple !== undefined);
  let [joints, needs, entrants]: [Joint[], NodeNeeds | undefined, Entrant[]] = [today, undefined, todays];
  if (isPlanned) {
    const multiples = seats.map(({ plan, multiple = 1 }) => (plan ? multiple : 1));
    entrants = seats.map((seat, index) => at(seat, multiples[index], seat.plan?.load?.needed ?? undefined));
    const sized = together(entrants);
    if (nodes) {
      const unchanged = todayAt(multiples);
      noteFailures(seats, unchanged, await unchanged.run([0], { nodes, stopsEarly: true }), "today");
      ({ needs, joints } = await nodeNeedsOf(sized, nodes, seeds));
      noteFailures(seats, sized, joints, "needed");
    } else joints = await sized.run(seeds, {});
  }
  const totals = {
    today: totalsOfCluster(todays, today, durationSeconds, pool),
    planned: isPlanned ? totalsOfCluster(entrants, joints, durationSeconds, pool) : null,
  };
  const peak = totals.planned ?? totals.today;
  const result: ClusterPlan = {
    versions: { hpaSim: VERSION },
    start: frame.startEpochSeconds === undefined ? null : formatInstant(frame.startEpochSeconds),
    durationSeconds,
    busiestDay: frame.isCut,
    workloads: all.flatMap(({ plan }) => plan ?? []),
    leftOut: [
      ...leftOut.map((each) => ({ ...each, inTotals: false })),
      ...all.flatMap((seat) =>
        seat.reason ? { name: seat.name, reason: seat.reason, inTotals: seats.includes(seat) } : [],
      ),
    ],
    firstToBreak,
    totals,
    costs:
      totals.today.cost === null
        ? null
        : {
            seconds: durationSeconds,
            today: totals.today.cost,
            planned: totals.planned?.cost ?? null,
            listPrices: pool?.price
              ? Boolean(pool.price.nodesCoverPods)
              : todays.every(({ scenario }) => hasListPrices(scenario.inputs)),
            shares: sharesOf(peak.workloads.map(({ name, cost }) => ({ name, cost: cost ?? 0 }))),
          },
    quota: totals.planned && quotaFor(totals.planned, pool?.settings.capacity),
    nodes: pool && needs ? { ...needs, todayMax: pool.settings.max } : null,
    assumptions: assumptionsOf(seats.map(({ variants, multiple = 1 }) => ({ scenario: variants.today, multiple }))),
    warnings: frame.warnings,
  };
  return { result, shown: { names: entrants.map(({ name }) => name), joint: joints[0] } };
}

/** A mistake in one workload is its own. */
async function planned(seat: Seat, runner: Runner, seeds: number): Promise<Planned> {
  try {
    const own = await plan(seat.ownDay ?? seat.variants, runner, { seeds, load: seat.multiple, isBrief: true });
    const judged = {
      ...(!own.objectivesStated && { expect: own.objectives }),
      ...(own.engine === "batched" && { engine: own.engine }),
    };
    return { ...seat, variants: seat.variants.having(judged), plan: own };
  } catch (error) {
    return { ...seat, reason: asInputError(error).diagnostics[0].message };
  }
}

/** A workload that passed with nodes at once may fail on the pool, and then its plan says so. */
function noteFailures(seats: Planned[], together: Together, joints: Joint[], side: "today" | "needed"): void {
  for (const index of together.failing(joints)) {
    const [level, failures = []] = [seats[index].plan?.load?.[side], together.failuresOf(joints, index)];
    if (!level?.passed) continue;
    level.passed = false;
    level.expectations = level.expectations.map((own) => failures.find(({ text }) => text === own.text) ?? own);
  }
}

function quotaFor({ vcpu, gib, nodes = 0 }: Totals, node: Footprint | undefined): ClusterPlan["quota"] {
  const [cpu, memory] = node
    ? [(nodes * node.cpuMillicores) / 1000, (nodes * node.memoryBytes) / 2 ** 30]
    : [vcpu, gib];
  return { vcpu: Math.ceil(QUOTA_MARGIN * cpu), gib: Math.ceil(QUOTA_MARGIN * memory) };
}
