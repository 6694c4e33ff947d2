// Finds the autoscalers that have something in common, without comparing each with every other.

import { isEqual } from "es-toolkit";
import type { Autoscaler } from "../input/manifest/autoscaler.js";
import { Lookup, remembered } from "../input/manifest/lookup.js";
import { indexOf, type ObjectIndex } from "../input/manifest/object-index.js";
import { isSameObject, type KubeObject, sameNamespace } from "../input/manifest/objects.js";

/** A way to put autoscalers into groups. Each is a constant, by which its groups are remembered. */
export interface Grouping {
  keysOf(autoscaler: Autoscaler): string[];
  /** Those with one identity count once. Unset: copies of one object, as in a base and its overlay. */
  identityOf?(autoscaler: Autoscaler): string;
  acrossNamespaces?: boolean;
}

export function workloadKey({ scaleTargetRef }: Autoscaler): string {
  return `${scaleTargetRef.kind}/${scaleTargetRef.name}`;
}

function objectKey({ object }: Autoscaler): string {
  return `${object.kind}/${object.name}`;
}

export const BY_WORKLOAD: Grouping = { keysOf: (autoscaler) => [workloadKey(autoscaler)] };

export class Peers {
  private readonly index: ObjectIndex;
  private readonly lookups = new Map<Grouping, Lookup<Autoscaler>>();
  private readonly distinct = new Map<readonly Autoscaler[], Autoscaler[]>();

  constructor(
    readonly all: Autoscaler[],
    private readonly objects: KubeObject[],
  ) {
    this.index = indexOf(objects);
  }

  /** The same, with these in place of their namesakes. It is this one if no edit has changed them. */
  with(own: Autoscaler[]): Peers {
    if (own.every(({ object }) => this.all.some((other) => other.object === object))) return this;
    // A schedule turns an HPA into a ScaledObject, which keeps the HPA's place in its file.
    const isReplaced = ({ object: old }: Autoscaler): boolean =>
      own.some(
        ({ object }) =>
          isSameObject(object, old) || (object.name === old.name && isEqual(object.field.place, old.field.place)),
      );
    const others = this.all.filter((other) => !isReplaced(other));
    return new Peers([...own, ...others], this.objects);
  }

  /** The autoscalers with this key that can be applied together with `own`, which is one of them. */
  sharing(grouping: Grouping, key: string, own: Autoscaler): Autoscaler[] {
    const { setups } = this.index;
    const found = this.lookupOf(grouping).get(key, grouping.acrossNamespaces ? undefined : own.object.namespace);
    if (!setups.several) return remembered(this.distinct, found, () => withoutCopies(found, grouping));
    return withoutCopies([own, ...found.filter(({ object }) => setups.together(object, own.object))], grouping);
  }

  /** Whether any autoscaler scales this object. */
  scales({ kind, name, namespace }: KubeObject): boolean {
    return this.lookupOf(BY_WORKLOAD).get(`${kind}/${name}`, namespace).length > 0;
  }

  private lookupOf(grouping: Grouping): Lookup<Autoscaler> {
    return remembered(this.lookups, grouping, () => {
      const lookup = new Lookup<Autoscaler>();
      for (const autoscaler of this.all)
        for (const key of new Set(grouping.keysOf(autoscaler)))
          lookup.add(key, autoscaler.object.namespace, autoscaler);
      return lookup;
    });
  }
}

function withoutCopies(autoscalers: readonly Autoscaler[], grouping: Grouping): Autoscaler[] {
  const { identityOf = objectKey, acrossNamespaces } = grouping;
  const kept = new Map<string, KubeObject[]>();
  return autoscalers.filter((autoscaler) => {
    const { object } = autoscaler;
    const others = remembered(kept, identityOf(autoscaler), () => []);
    const copy = others.some((other) => !acrossNamespaces || sameNamespace(other, object));
    if (!copy) others.push(object);
    return !copy;
  });
}
