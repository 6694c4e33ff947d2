import { isEqual } from "es-toolkit";
import type { Target } from "../../../engine/scenario.js";
import { type Edit, type Field, isRecord, type Path } from "../../files/field.js";
import type { AnyAutoscaler } from "../../manifest/autoscaler.js";
import { autoscalerObjects } from "../../manifest/autoscalers.js";
import { isSameObject, type KubeObject, sameNamespace } from "../../manifest/objects.js";
import { findWorkload } from "../../manifest/workload.js";
import type { Context } from "../context.js";
import { readManifestList } from "../manifests.js";
import type { Sources } from "../metric-sources.js";
import { readPath } from "../overrides.js";
import { withEdits } from "../selection.js";
import type { BuiltTarget } from "../target/builder.js";
import type { EventStep } from "./kinds.js";

/** Follows each target's autoscaler through the events that edit or replace it. They must come in order of time. */
export class PolicyChanges {
  /** Each target's autoscaler as the events so far have left it. */
  private readonly current: Map<BuiltTarget, AnyAutoscaler | undefined>;

  constructor(
    targets: BuiltTarget[],
    private readonly sources: Sources,
    /** The objects that the scenario's `manifests` holds. */
    private readonly own: KubeObject[],
    private readonly context: Context,
  ) {
    this.current = new Map(targets.map((built) => [built, built.setup.selected.autoscaler]));
  }

  set(targets: Target[], field: Field, lasting: boolean): EventStep[] {
    return this.among(targets).flatMap((built) => this.edit(built, field, lasting));
  }

  apply(targets: Target[], field: Field): EventStep[] {
    const { problems } = this.context;
    const objects = readManifestList(field, this.context);
    const steps = this.among(targets).flatMap((built) => [
      ...this.applyAutoscaler(built, objects),
      ...this.applyWorkload(built, objects),
    ]);
    if (steps.length === 0 && problems.errors.length === 0) {
      problems.note(
        "nothing-applied",
        "Applying these manifests changes nothing, because they contain no autoscaler of a target, and set no `replicas` on its workload.",
        undefined,
        field.place,
      );
    }
    return steps;
  }

  private among(targets: Target[]): BuiltTarget[] {
    return [...this.current.keys()].filter(({ target }) => targets.includes(target));
  }

  private edit(built: BuiltTarget, field: Field, lasting: boolean): EventStep[] {
    const edits = field.keys.flatMap((key) => leafEdits(readPath(key.replace(/^hpa\./, "")).path, field.get(key)));
    const autoscaler = withEdits(this.current.get(built), edits, built.setup.selected.reread, this.context);
    return this.adopt(built, autoscaler, "policy changed", lasting);
  }

  /** The scenario's own manifest stands for whatever a flag has made of it. Else the event would undo the flag. */
  private isOwn({ field }: KubeObject): boolean {
    return this.own.some((object) => isEqual(object.field.value, field.value));
  }

  private applyAutoscaler(built: BuiltTarget, objects: KubeObject[]): EventStep[] {
    const { autoscaler, reread } = built.setup.selected;
    if (!autoscaler) return [];
    const label = "autoscaler applied";
    const applied = autoscalerObjects(objects).filter((other) => sameNamespace(other, autoscaler.object));
    const scalesTheSame = ({ field }: KubeObject): boolean =>
      field.get("spec", "scaleTargetRef", "name").text === autoscaler.scaleTargetRef.name;
    const object =
      applied.find(({ name }) => name === autoscaler.name) ??
      applied.find((other) => this.isOwn(other) && scalesTheSame(other));
    if (!object) return [];
    if ((object.kind === "ScaledJob") !== (autoscaler.object.kind === "ScaledJob")) {
      const message = `A ${object.kind} cannot take the place of a ${autoscaler.object.kind} during a run.`;
      const hint = "Simulate each in a scenario of its own, and use `compare`.";
      this.context.problems.error("invalid-event", message, hint, object.field.get("kind").place);
      return [];
    }
    if (this.isOwn(object)) {
      this.current.set(built, autoscaler);
      return [{ action: { kind: "resetPolicy" }, label, target: built.target.name }];
    }
    if (!this.isOwn(autoscaler.object)) {
      const message = `An event applies this version of ${autoscaler.name}. From then on, the changes that --set, --vary or --manifest made to it no longer apply.`;
      const hint = "To keep them, write the event as `setPolicy`, which changes only what it names.";
      this.context.problems.warn("policy-replaced", message, hint, object.field.place);
    }
    return this.adopt(built, reread(object), label, true);
  }

  private applyWorkload({ setup, target }: BuiltTarget, objects: KubeObject[]): EventStep[] {
    const { selected, manifest } = setup;
    const applied = selected.autoscaler
      ? findWorkload(selected.autoscaler, objects)
      : objects.find((object) => manifest && isSameObject(object, manifest.object));
    const spec = (applied && this.isOwn(applied) ? (manifest?.object ?? applied) : applied)?.field.get("spec");
    if (
      spec &&
      manifest &&
      !isEqual(spec.get(...(target.policy.job ? ["jobTargetRef"] : []), "template").value, manifest.podField.value)
    ) {
      this.context.problems.warn(
        "not-modelled",
        "The applied workload has a different pod template, but the simulated pods keep the original one.",
        "Add a `rollout` event for the restart.",
        spec.get("template").place,
      );
    }
    const replicas = spec?.get("replicas").integer;
    if (replicas === undefined) return [];
    return [{ action: { kind: "setReplicas", replicas }, label: `applied replicas: ${replicas}`, target: target.name }];
  }

  private adopt(
    built: BuiltTarget,
    autoscaler: AnyAutoscaler | undefined,
    label: string,
    lasting: boolean,
  ): EventStep[] {
    if (!autoscaler) return [];
    if (lasting) this.current.set(built, autoscaler);
    this.sources.add(built, autoscaler);
    return [{ action: { kind: "setPolicy", policy: autoscaler.policy }, label, target: built.target.name }];
  }
}

/** A nested mapping changes only the settings that it names. */
function leafEdits(path: Path, field: Field): Edit[] {
  if (isRecord(field.value) && field.keys.length > 0)
    return field.keys.flatMap((key) => leafEdits([...path, key], field.get(key)));
  return [{ path, value: field.value ?? undefined, at: field.place }];
}
