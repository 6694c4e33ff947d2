// What the pool needs, so that the sized workloads pass on it as they did with nodes at once.

import { difference } from "es-toolkit";
import type { ReadyNodes } from "../../../engine/pool-replay.js";
import type { NodeSettings } from "../../../models/nodes/settings.js";
import { maxOf } from "../../../sim/statistics.js";
import { leastFrom, leastThatPasses } from "../../../trials/bisect.js";
import { MOST_NODES } from "../given-nodes.js";
import type { Joint, Setting, Together } from "./together.js";

export interface NodeNeeds {
  /** Null if today's maximum is enough. */
  max: number | null;
  /** Null if the node autoscaler keeps up. */
  ready: ReadyNodes | null;
}

/** The time is chosen from this many, and the count to within this share. */
const PRECISION = { times: 32, count: 0.05 };
const CONFIRMATIONS = 3;

/** The search is on the first seed, and its answer must then hold on all. */
export async function nodeNeedsOf(
  together: Together,
  stated: NodeSettings,
  seeds: number[],
): Promise<{ needs: NodeNeeds; joints: Joint[] }> {
  const apart = await together.run(seeds, {});
  const failingAnyway = together.failing(apart);
  const serves = (joints: Joint[]): boolean => difference(together.failing(joints), failingAnyway).length === 0;
  const peakIn = (joints: Joint[]): number => maxOf(joints.map(({ pool }) => pool?.nodes.max ?? 0));
  const nodes = { ...stated, max: MOST_NODES };
  const answer = (joints: Joint[], ready: ReadyNodes | null): { needs: NodeNeeds; joints: Joint[] } => ({
    needs: { max: peakIn(joints) > stated.max ? peakIn(joints) : null, ready },
    joints,
  });
  /** It ends at the first seed that fails. */
  const onAll = async (setting: Setting): Promise<Joint[]> => {
    const joints: Joint[] = [];
    for (const seed of seeds) {
      joints.push(...(await together.run([seed], { ...setting, stopsEarly: failingAnyway.length === 0 })));
      if (!serves(joints)) break;
    }
    return joints;
  };

  const asStated = await onAll({ nodes: stated });
  if (serves(asStated)) return answer(asStated, null);
  const unbounded = peakIn(asStated) < stated.max ? asStated : await onAll({ nodes });
  if (serves(unbounded)) return answer(unbounded, null);

  const passes = async (ready: ReadyNodes): Promise<boolean> =>
    serves(await together.run(seeds.slice(0, 1), { nodes, ready, stopsEarly: true }));
  const unit = Math.max(1, Math.floor(PRECISION.count * peakIn(unbounded)));
  const units = await leastFrom(Math.ceil(peakIn(unbounded) / unit), (8 * peakIn(unbounded)) / unit, (each) =>
    passes({ nodes: each * unit, bySeconds: 0 }),
  );
  if (units === undefined) return answer(await together.run(seeds, { nodes }), null);
  // The nodes cost money from the moment that they are ready.
  const step = 60 * Math.ceil(together.durationSeconds / 60 / PRECISION.times);
  const isLate = async (steps: number): Promise<boolean> =>
    !(await passes({ nodes: units * unit, bySeconds: steps * step }));
  // A load that is high from the start needs no search.
  const tooLate = (await isLate(2)) ? 2 : await leastThatPasses(2, PRECISION.times, isLate);
  // The search ends at the very edge, so the answer has a step to spare in both ways.
  for (let spare = 1; ; spare *= 2) {
    const ready = { nodes: (units + spare) * unit, bySeconds: step * Math.max(0, tooLate - 1 - spare) };
    const joints = await together.run(seeds, { nodes, ready });
    if (serves(joints) || spare === 2 ** CONFIRMATIONS) return answer(joints, ready);
  }
}
