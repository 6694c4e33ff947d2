// Which workload gives way first, as all the loads grow toward the planned ones in step.

import { difference, minBy } from "es-toolkit";
import type { NodeSettings } from "../../../models/nodes/settings.js";
import { tidy } from "../../../sim/statistics.js";
import { leastThatPasses } from "../../../trials/bisect.js";
import type { ExpectationScore } from "../../../trials/score.js";
import { MOST_NODES } from "../given-nodes.js";
import type { Limit } from "../limits.js";
import { type Edge, multipleAt, STEPS_PER_DOUBLING, stepOf } from "../loads.js";
import type { Plan } from "../plan.js";
import type { Together } from "./together.js";

export interface FirstToBreak extends Edge {
  name: string;
  expectations: ExpectationScore[];
  binding: Limit[];
}

interface Growing {
  plan?: Plan;
  multiple?: number;
}

/** `at` gives the workloads at these multiples of their loads, under today's policies. */
interface OnPool {
  nodes: NodeSettings;
  at(multiples: number[]): Together;
}

/** The pool is judged on one seed, at every other step of a workload's own search. */
const SEEDS = [0];
const STRIDE = 2;

/** The pool may give way before any workload's own limit does. */
export async function firstToBreakOf(all: Growing[], pool: OnPool | undefined): Promise<FirstToBreak | null> {
  const first = minBy(all, ({ plan, multiple = 1 }) => (plan ? (plan.holdsAt ?? 0) / multiple : Infinity));
  if (!first?.plan) return null;
  const { name, holdsAt, failsAt, failure, binding } = first.plan;
  const alone =
    failsAt === null ? null : { name, holdsAt, failsAt, expectations: failure?.expectations ?? [], binding };
  if (!pool || holdsAt === null || holdsAt < 1) return alone;

  const { nodes } = pool;
  const loadsAt = (stride: number): number[] =>
    all.map(({ plan, multiple = 1 }) =>
      plan ? tidy((multipleAt(STRIDE * stride) * multiple) / (first.multiple ?? 1)) : 1,
    );
  let broken: { together: Together; stride: number; index: number } | undefined;
  const fails = async (stride: number): Promise<boolean> => {
    const together = pool.at(loadsAt(stride));
    const onPool = together.failing(await together.run(SEEDS, { nodes, stopsEarly: true }));
    const [index] = difference(onPool, together.failing(await together.run(SEEDS, {})));
    if (index !== undefined) broken = { together, stride, index };
    return index !== undefined;
  };
  const [lowest, highest] = [-STEPS_PER_DOUBLING / STRIDE, Math.floor(stepOf(holdsAt) / STRIDE)];
  if (await fails(highest)) await leastThatPasses(lowest - 1, highest, fails);
  if (!broken) return alone;

  const { together, stride, index } = broken;
  const passesWith = async (lifted: Partial<NodeSettings>): Promise<boolean> => {
    const joints = await together.run(SEEDS, { nodes: { ...nodes, max: MOST_NODES, ...lifted }, stopsEarly: true });
    return !together.failing(joints).includes(index);
  };
  const joints = await together.run(SEEDS, { nodes });
  const isFull = joints.some((joint) => joint.pool?.nodes.max === nodes.max) && (await passesWith({}));
  const bindingOf = async (): Promise<Limit> => {
    if (isFull) return "nodes";
    if (await passesWith({ startupSeconds: 0 })) return "node-start-up";
    const keepsNodes = { startupSeconds: 0, unneededSeconds: Infinity };
    return (await passesWith(keepsNodes)) ? "node-removal" : "node-cpu";
  };
  return {
    name: together.entrants[index].name,
    holdsAt: stride > lowest ? loadsAt(stride - 1)[index] : null,
    failsAt: loadsAt(stride)[index],
    expectations: together.failuresOf(joints, index) ?? [],
    binding: [await bindingOf()],
  };
}
