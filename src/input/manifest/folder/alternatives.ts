// A repository often holds several setups of one application, of which a cluster gets only one.
import { append, remembered } from "../lookup.js";
import { fileOf, type KubeObject } from "../objects.js";

/** Tells which objects can be applied to one cluster together. */
export class Setups {
  /** For each file and folder, the workloads in it that have a copy in another file. */
  private readonly copiesIn = new Map<string, Set<string>>();
  /** False if everything goes together, as in one stream of rendered manifests. */
  readonly several: boolean;

  constructor(objects: readonly KubeObject[]) {
    const files = new Map<string, string[]>();
    for (const object of objects) {
      const { kind, name, namespace, field } = object;
      if (field.get("spec", "template").present) append(files, `${kind}/${namespace ?? ""}/${name}`, fileOf(object));
    }
    for (const [workload, copies] of files) {
      if (new Set(copies).size < 2) continue;
      for (const unit of copies.flatMap(unitsHolding)) remembered(this.copiesIn, unit, () => new Set()).add(workload);
    }
    this.several = this.copiesIn.size > 0 || objects.some(({ kustomize }) => kustomize);
  }

  /** False if no overlay builds both, or if each comes with its own copy of one workload. */
  together(a: KubeObject, b: KubeObject): boolean {
    if (!this.several || fileOf(a) === fileOf(b)) return true;
    if (a.kustomize && b.kustomize) return a.kustomize.overlays.some((each) => b.kustomize?.overlays.includes(each));
    const fork = nearness(a, b);
    const first = this.copiesIn.get(unitsOf(a)[fork]);
    const second = this.copiesIn.get(unitsOf(b)[fork]);
    for (const workload of first ?? []) if (second?.has(workload)) return false;
    return true;
  }
}

/** From the top down: each folder above the file, then the files that lie beside it, then the file. */
function unitsHolding(file: string): string[] {
  const steps = file.split(/[/\\]/);
  const folders = steps.slice(0, -1).map((_, depth) => steps.slice(0, depth + 1).join("/"));
  return [...folders, `${folders.at(-1) ?? ""}/*`, file];
}

const UNITS = new WeakMap<KubeObject, string[]>();

function unitsOf(object: KubeObject): string[] {
  return UNITS.get(object) ?? remembered(UNITS, object, () => unitsHolding(fileOf(object)));
}

/** How near two objects lie: the more of their paths they share, the higher. */
export function nearness(a: KubeObject, b: KubeObject): number {
  const ours = unitsOf(a);
  const theirs = unitsOf(b);
  let depth = 0;
  while (depth < ours.length && ours[depth] === theirs[depth]) depth++;
  return depth;
}
