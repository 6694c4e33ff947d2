// One index of the objects, so that no reader or rule searches the whole list for each of them.
import type { Field } from "../files/field.js";
import { nearness, Setups } from "./folder/alternatives.js";
import { Lookup, remembered } from "./lookup.js";
import { type KubeObject, selects } from "./objects.js";

const INDEXES = new WeakMap<readonly KubeObject[], ObjectIndex>();

/** The index of a list of objects. It is built once, so the list must not change afterwards. */
export function indexOf(objects: readonly KubeObject[]): ObjectIndex {
  return remembered(INDEXES, objects, () => new ObjectIndex(objects));
}

/** An object that has pods, with their template. A Pod is its own template. */
export interface PodOwner {
  object: KubeObject;
  pod: Field;
}

const ANY_LABEL = "";

export class ObjectIndex {
  readonly setups: Setups;
  private readonly byKind = new Lookup<KubeObject>();
  private readonly byName = new Lookup<KubeObject>();
  private readonly podsByLabel = new Lookup<PodOwner>();
  private readonly verticalByTarget = new Lookup<KubeObject>();
  private readonly budgetsByLabel = new Lookup<KubeObject>();

  constructor(objects: readonly KubeObject[]) {
    this.setups = new Setups(objects);
    for (const object of objects) {
      const { kind, name, namespace, field } = object;
      this.byKind.add(kind, namespace, object);
      // The CloudWatch adapter knows a metric by either name.
      const alias = kind === "ExternalMetric" ? field.get("spec", "name").text : undefined;
      for (const each of new Set([name, alias ?? name])) this.byName.add(`${kind}/${each}`, namespace, object);
    }
    for (const object of objects) {
      const owner = { object, pod: this.podOf(object) };
      if (!owner.pod.get("spec", "containers").present) continue;
      for (const label of labelsIn(owner.pod.get("metadata", "labels")))
        this.podsByLabel.add(label, object.namespace, owner);
    }
    for (const budget of this.ofKind("PodDisruptionBudget"))
      this.budgetsByLabel.add(this.rarestLabel(budget.field.get("spec", "selector")), budget.namespace, budget);
    for (const vertical of this.ofKind("VerticalPodAutoscaler")) {
      const [kind, name] = ["kind", "name"].map((key) => vertical.field.get("spec", "targetRef", key).text);
      this.verticalByTarget.add(`${kind}/${name}`, vertical.namespace, vertical);
    }
  }

  /** Without a namespace, those of every namespace. */
  ofKind(kind: string, namespace?: string): readonly KubeObject[] {
    return this.byKind.get(kind, namespace);
  }

  named(kind: string, name: string, namespace?: string): readonly KubeObject[] {
    return this.byName.get(`${kind}/${name}`, namespace);
  }

  /** The object that `from` refers to. Among copies, as for two environments, the nearest is meant. */
  find(kind: string, name: string, from: KubeObject): KubeObject | undefined {
    const copies = this.named(kind, name, from.namespace);
    if (copies.length < 2) return copies[0];
    const scores = copies.map(
      (copy) =>
        2000 * +(copy.namespace === from.namespace) + 1000 * +this.setups.together(copy, from) + nearness(copy, from),
    );
    return copies[scores.indexOf(scores.reduce((best, score) => Math.max(best, score)))];
  }

  /** The pod template of an object, wherever its kind keeps it. */
  podOf(object: KubeObject): Field {
    if (object.kind === "Pod") return object.field;
    const spec = object.field.get("spec");
    const [kind, name] = ["kind", "name"].map((key) => spec.get("workloadRef", key).text);
    const places = [
      spec.get("template"),
      spec.get("leaderWorkerTemplate", "workerTemplate"),
      spec.get("jobTemplate", "spec", "template"),
      spec.get("jobTargetRef", "template"),
      kind && name ? this.find(kind, name, object)?.field.get("spec", "template") : undefined,
    ];
    return places.find((field) => field?.present) ?? spec.get("template");
  }

  /** The objects whose pods a selector of `from` picks. */
  selectedBy(selector: Field, from: KubeObject): PodOwner[] {
    return this.podsByLabel
      .get(this.rarestLabel(selector, from.namespace), from.namespace)
      .filter(
        ({ object, pod }) => this.setups.together(object, from) && selects(selector, pod.get("metadata", "labels")),
      );
  }

  /** The disruption budgets that cover a workload's pods. */
  budgetsOf(workload: KubeObject): KubeObject[] {
    const labels = this.podOf(workload).get("metadata", "labels");
    return labelsIn(labels)
      .flatMap((label) => this.budgetsByLabel.get(label, workload.namespace))
      .filter(
        (budget) => this.setups.together(budget, workload) && selects(budget.field.get("spec", "selector"), labels),
      );
  }

  verticalAutoscalersOf(workload: KubeObject): KubeObject[] {
    const found = this.verticalByTarget.get(`${workload.kind}/${workload.name}`, workload.namespace);
    return found.filter((vertical) => this.setups.together(vertical, workload));
  }

  /** Of the labels that a selector demands, the one that the fewest pods have. */
  private rarestLabel(selector: Field, namespace?: string): string {
    const demanded = selector
      .get("matchExpressions")
      .items.filter((each) => each.get("operator").text === "In" && each.get("values").items.length === 1)
      .map((each) => `${each.get("key").value}=${each.get("values", 0).value}`);
    const count = (label: string): number => this.podsByLabel.get(label, namespace).length;
    return [...demanded, ...labelsIn(selector.get("matchLabels"))].reduce((rarest, label) =>
      count(label) < count(rarest) ? label : rarest,
    );
  }
}

/** Each as `key=value`, and last the one that every pod is filed under. */
function labelsIn(labels: Field): string[] {
  return [...labels.keys.map((key) => `${key}=${labels.get(key).value}`), ANY_LABEL];
}
