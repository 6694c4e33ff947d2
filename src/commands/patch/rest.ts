// Whether a part of a recommendation is safe without the rest. It goes only by which way each edit moves.

import { defaultAt } from "../../input/manifest/apply-edits.js";
import type { ObjectEdit } from "../../input/manifest/object-edits.js";
import { parseQuantityMilli } from "../../input/units.js";
import { listed } from "../../messages/format.js";
import { shortPath } from "../../output/pull-request.js";

/** A higher value gives the pods more room, or less. */
const ROOMIER =
  /(minReplica(s|Count)|maxReplica(s|Count)|cooldownPeriod|scaleDown\.stabilizationWindowSeconds|limits\.cpu)$/;
const LEANER = /(target\.\w+|metadata\.\w+|pollingInterval|scaleUp\.stabilizationWindowSeconds)$/;
/** These follow from what one pod was seen to need, whatever the autoscaler does. */
const INDEPENDENT = [/\.memory$/, /terminationGracePeriodSeconds$/];

/** Undefined where it is safe. Otherwise, why it may not be. */
export function doubtAboutRest(made: ObjectEdit[], missed: ObjectEdit[]): string | undefined {
  const isIndependent = ({ path }: ObjectEdit): boolean =>
    INDEPENDENT.some(
      (pattern) => pattern.test(path) && [made, missed].some((side) => side.every((each) => !pattern.test(each.path))),
    );
  const [kept, lost] = [made, missed].map((side) => side.filter((edit) => !isIndependent(edit)));
  // The result has at least today's room, or at least that of the whole recommendation.
  if (kept.every((edit) => roomFrom(edit) > 0) || lost.every((edit) => roomFrom(edit) < 0)) return undefined;
  const lean = kept.filter((edit) => roomFrom(edit) <= 0);
  return `the change to ${listed(lean.map(({ path }) => shortPath(path)))} was checked only together with what is left out`;
}

/** 0 if it is not known. A smaller CPU request leaves a pod less, but makes an HPA add pods sooner. */
function roomFrom({ path, from, to }: ObjectEdit): number {
  if (/triggers\[\d+\]$|metrics\[\d+\]$/.test(path)) return to === null ? -1 : 1;
  const [old, now] = [from, to].map((value) => parseQuantityMilli(value ?? defaultAt(path)));
  if (old === undefined || now === undefined) return 0;
  return Math.sign(now - old) * (ROOMIER.test(path) ? 1 : LEANER.test(path) ? -1 : 0);
}
