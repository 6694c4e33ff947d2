import { formatDuration, formatNumber, plural } from "../../engine/format.js";
import type { Action, ScriptedEvent } from "../../engine/scenario.js";
import type { Amount } from "../../models/pods/settings.js";
import { didYouMean } from "../diagnostics.js";
import { type Edit, type Field, isRecord, isSameData, type Path } from "../field.js";
import type { AnyAutoscaler } from "../manifest/autoscaler.js";
import { autoscalerObjects } from "../manifest/autoscalers.js";
import { isSameObject, type KubeObject, sameNamespace } from "../manifest/objects.js";
import { findWorkload } from "../manifest/workload.js";
import type { Context } from "./context.js";
import { readManifestList } from "./manifests.js";
import type { Sources } from "./metric-sources.js";
import { readPath } from "./overrides.js";
import type { EventData, ScenarioData } from "./schema.js";
import { withEdits } from "./selection.js";
import type { StageEntry } from "./stages.js";
import type { BuiltTarget } from "./target/builder.js";

const SPOT_NOTICE_SECONDS = 120;

type Step = Pick<ScriptedEvent, "action" | "label" | "target">;

/** Turns the scenario's events into the engine's. One that changes the policy becomes one for each target. */
export class Events {
  /** Each target's autoscaler as the events so far have left it. */
  private readonly current: Map<BuiltTarget, AnyAutoscaler | undefined>;

  constructor(
    private readonly data: ScenarioData,
    private readonly targets: BuiltTarget[],
    private readonly stages: StageEntry[],
    private readonly sources: Sources,
    /** The objects that the scenario's `manifests` holds. */
    private readonly own: KubeObject[],
    private readonly context: Context,
  ) {
    this.current = new Map(targets.map((built) => [built, built.setup.selected.autoscaler]));
  }

  build(): ScriptedEvent[] {
    const inOrder = [...(this.data.events ?? []).entries()].sort(([, a], [, b]) => a.at - b.at);
    return inOrder.flatMap(([index, event]) => {
      const field = this.context.root.get("events", index);
      this.context.recordStated(field);
      const hit = this.hitBy(event, field);
      this.warnIgnored(event, field, hit);
      const timing = this.timing(event, field);
      const names = event.stage === undefined || event.slowWork ? [event.target] : hit.map(({ target }) => target.name);
      return this.steps(event, field, hit).flatMap((step) =>
        (step.target === undefined ? names : [step.target]).map((target) => ({ ...timing, ...step, target })),
      );
    });
  }

  private hitBy({ stage, target }: EventData, field: Field): BuiltTarget[] {
    const inStage = this.targets.filter(({ setup }) => stage === undefined || setup.selected.stage.name === stage);
    const hit = inStage.filter((built) => (target ?? built.target.name) === built.target.name);
    const stages = this.stages.flatMap(({ name }) => name ?? []);
    if (stage !== undefined && !stages.includes(stage))
      this.refuse(field.get("stage"), `No stage is named ${stage}.`, didYouMean(stage, stages));
    else if (hit.length === 0 && target !== undefined) {
      const names = inStage.map((built) => built.target.name);
      this.refuse(field.get("target"), `No target is named ${target}.`, didYouMean(target, names));
    }
    return hit;
  }

  private warnIgnored(event: EventData, field: Field, hit: BuiltTarget[]): void {
    const { problems } = this.context;
    const paces = field.get("rollout").keys.filter((key) => key !== "badSpec");
    const unpaced = hit.find(
      ({ target: { workload, policy } }) =>
        workload.controller !== "Deployment" || workload.strategy.recreate || policy.job,
    );
    if (paces.length > 0 && unpaced) {
      const message = `${unpaced.target.name} is a StatefulSet, a ScaledJob or uses Recreate, so ${paces.join(" and ")} will have no effect on it.`;
      problems.warn("unused-setting", message, undefined, field.get("rollout").place);
    }
    if (!event.setPolicy && !event.apply) return;
    const passing = (this.data.events ?? []).filter(
      (other) =>
        other !== event &&
        other.setPolicy &&
        other.for !== undefined &&
        (other.target ?? event.target) === (event.target ?? other.target),
    );
    const lasting = event.apply !== undefined || event.for === undefined;
    const inForce = ({ at, every = Infinity, until = Infinity, for: seconds = 0 }: EventData): boolean =>
      at <= event.at && event.at < until + seconds && (event.at - at) % every < seconds;
    const comesAgain = ({ at, every, until = Infinity }: EventData): boolean =>
      every !== undefined && at <= event.at && event.at < until;
    if (passing.some(inForce) || (event.apply && event.every !== undefined && passing.length > 0)) {
      const message = `The change of policy at ${formatDuration(event.at)} can come while the \`setPolicy\` of ${formatDuration((passing.find(inForce) ?? passing[0]).at)}, which has a \`for\`, is in force. The later one then replaces the earlier one: their settings do not add up.`;
      problems.warn("policies-overlap", message, "Repeat the other one's settings here.", field.place);
    } else if (lasting && passing.some(comesAgain)) {
      const message = `The \`setPolicy\` of ${formatDuration(passing.find(comesAgain)?.at ?? 0)} repeats, and it is an edit of the policy from before ${formatDuration(event.at)}. During each later repeat, the change that this event makes at ${formatDuration(event.at)} does not apply.`;
      const hint = "End its repeats here with `until`, and add a copy of it that starts after this event.";
      problems.warn("policies-overlap", message, hint, field.place);
    }
  }

  private timing(event: EventData, field: Field): Omit<ScriptedEvent, keyof Step> {
    const { at, every, until } = event;
    const instant =
      [event.setReplicas, event.apply, event.evict, event.spotReclaim].some((value) => value !== undefined) ||
      (event.rollout && !isBadSpec(event));
    if (instant && event.for !== undefined && every === undefined)
      this.refuse(
        field.get("for"),
        "This event takes no time, so it has no `for`.",
        "Remove it, or add `every` to repeat the event for that long.",
      );
    if (until !== undefined && every === undefined)
      this.refuse(
        field.get("until"),
        "`until` ends the repeats, and this event has no `every`.",
        "Use `for` to say how long it lasts.",
      );
    if (!instant && every !== undefined && !event.crash && !(event.for !== undefined && event.for <= every)) {
      this.refuse(
        field.get("every"),
        "This event would start again before it has ended.",
        "Give it a `for` no longer than `every`.",
      );
    }
    if (instant) return { atSeconds: at, everySeconds: every, untilSeconds: until ?? (event.for && at + event.for) };
    return { atSeconds: at, forSeconds: event.for, everySeconds: every, untilSeconds: until };
  }

  private steps(event: EventData, field: Field, hit: BuiltTarget[]): Step[] {
    const one = (action: Action, label: string): Step[] => [{ action, label }];
    const { setReplicas, metricOutage, rollout, quota, spotReclaim, slowWork } = event;
    if (setReplicas !== undefined && hit.some(({ target }) => target.policy.job)) {
      const hint = "Raise its minimum with `setPolicy`, or name another `target`.";
      this.refuse(field.get("setReplicas"), "A ScaledJob has no replica count to set.", hint);
    }
    if (setReplicas !== undefined)
      return one({ kind: "setReplicas", replicas: setReplicas }, `replicas set to ${setReplicas}`);
    if (quota !== undefined) return one({ kind: "quota", pods: quota }, `quota of ${plural(quota, "pod")}`);
    if (event.setPolicy) {
      if (hit.length > 0 && hit.every(({ target }) => target.policy.fixed))
        this.refuse(field.get("setPolicy"), "A fixed fleet has no autoscaler to edit.", "Use `setReplicas`.");
      return hit.flatMap((built) => this.setPolicy(built, field.get("setPolicy"), event.for === undefined));
    }
    if (event.apply) return this.apply(hit, field.get("apply"));
    if (rollout) {
      const { badSpec: _, ...strategy } = { badSpec: false, ...rollout };
      return one(
        { kind: "rollout", strategy, badSpec: isBadSpec(event) },
        isBadSpec(event) ? "rollout of a bad spec" : "rollout",
      );
    }
    if (metricOutage) {
      const { metric, as = "error" } = metricOutage;
      const names = [...new Set(hit.flatMap(({ target }) => target.sources.map(({ name }) => name)))];
      if (metric !== undefined && !names.includes(metric) && this.context.problems.errors.length === 0) {
        this.refuse(field.get("metricOutage", "metric"), `No metric is named ${metric}.`, didYouMean(metric, names));
      }
      return one({ kind: "metricOutage", metric, as }, `metric outage (${as})`);
    }
    if (spotReclaim) {
      const { nodes, pods = { count: 1 }, notice = SPOT_NOTICE_SECONDS } = spotReclaim;
      if (nodes && !this.data.cluster?.nodes)
        this.refuse(
          field.get("spotReclaim"),
          "There are no nodes to reclaim.",
          "Add cluster.nodes, or reclaim `pods`.",
        );
      if (nodes && (event.target ?? event.stage) !== undefined)
        this.refuse(field.get("target"), "A lost node takes the pods of every target.", "Remove `target` and `stage`.");
      const action: Action = {
        kind: "spotReclaim",
        of: nodes ? "nodes" : "pods",
        amount: nodes ?? pods,
        noticeSeconds: notice,
      };
      return one(
        action,
        `spot reclaim of ${describeAmount(action.amount, nodes ? "node" : "pod")}, ${formatDuration(notice)} notice`,
      );
    }
    if (slowWork !== undefined) {
      if (!this.context.closedLoop)
        this.refuse(
          field.get("slowWork"),
          "A replay has no work to slow down.",
          "Add `load` and `work`, or remove the event.",
        );
      if (event.target !== undefined)
        this.refuse(field.get("target"), "Slower work hits every target of a stage.", "Remove `target`.");
      const stage = event.stage === undefined ? undefined : hit[0]?.target.stage;
      return one({ kind: "slowWork", factor: slowWork, stage }, `work takes ${formatNumber(slowWork)} times as long`);
    }
    return (["crash", "unready", "evict"] as const).flatMap((kind) => {
      const pods = event[kind];
      return pods ? one({ kind, pods }, `${kind}: ${describeAmount(pods, "pod")}`) : [];
    });
  }

  private setPolicy(built: BuiltTarget, field: Field, lasting: boolean): Step[] {
    const edits = field.keys.flatMap((key) => leafEdits(readPath(key.replace(/^hpa\./, "")).path, field.get(key)));
    const autoscaler = withEdits(this.current.get(built), edits, built.setup.selected.reread, this.context);
    return this.adopt(built, autoscaler, "policy changed", lasting);
  }

  private apply(hit: BuiltTarget[], field: Field): Step[] {
    const { problems } = this.context;
    const objects = readManifestList(field, this.context);
    const steps = hit.flatMap((built) => [
      ...this.applyAutoscaler(built, objects),
      ...this.applyWorkload(built, objects),
    ]);
    if (steps.length === 0 && problems.errors.length === 0) {
      problems.note(
        "nothing-applied",
        "These manifests hold neither a target's autoscaler nor its workload's replicas, so applying them changes nothing.",
        undefined,
        field.place,
      );
    }
    return steps;
  }

  /** The scenario's own manifest stands for whatever a flag has made of it. Else the event would undo the flag. */
  private isOwn({ field }: KubeObject): boolean {
    return this.own.some((object) => isSameData(object.field.value, field.value));
  }

  private applyAutoscaler(built: BuiltTarget, objects: KubeObject[]): Step[] {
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
      const message = `A ${object.kind} cannot take the place of a ${autoscaler.object.kind} in mid-run.`;
      this.refuse(object.field.get("kind"), message, "Simulate each in a scenario of its own, and use `compare`.");
      return [];
    }
    if (this.isOwn(object)) {
      this.current.set(built, autoscaler);
      return [{ action: { kind: "resetPolicy" }, label, target: built.target.name }];
    }
    if (!this.isOwn(autoscaler.object)) {
      const message = `An event applies this version of ${autoscaler.name}. From then on, the changes that --set, --vary or --manifest made to it no longer hold.`;
      const hint = "To keep them, write the event as `setPolicy`, which changes only what it names.";
      this.context.problems.warn("policy-replaced", message, hint, object.field.place);
    }
    return this.adopt(built, reread(object), label, true);
  }

  private applyWorkload({ setup, target }: BuiltTarget, objects: KubeObject[]): Step[] {
    const { selected, manifest } = setup;
    const applied = selected.autoscaler
      ? findWorkload(selected.autoscaler, objects)
      : objects.find((object) => manifest && isSameObject(object, manifest.object));
    const spec = (applied && this.isOwn(applied) ? (manifest?.object ?? applied) : applied)?.field.get("spec");
    if (
      spec &&
      manifest &&
      !isSameData(spec.get(...(target.policy.job ? ["jobTargetRef"] : []), "template").value, manifest.podField.value)
    ) {
      this.context.problems.warn(
        "not-modelled",
        "The applied workload has another pod template. Pods keep the first one.",
        "Add a `rollout` event for the restart.",
        spec.get("template").place,
      );
    }
    const replicas = spec?.get("replicas").integer;
    if (replicas === undefined) return [];
    return [{ action: { kind: "setReplicas", replicas }, label: `applied replicas: ${replicas}`, target: target.name }];
  }

  private adopt(built: BuiltTarget, autoscaler: AnyAutoscaler | undefined, label: string, lasting: boolean): Step[] {
    if (!autoscaler) return [];
    if (lasting) this.current.set(built, autoscaler);
    this.sources.add(built, autoscaler);
    return [{ action: { kind: "setPolicy", policy: autoscaler.policy }, label, target: built.target.name }];
  }

  private refuse(field: Field, message: string, hint: string): void {
    this.context.problems.error("invalid-event", message, hint, field.place);
  }
}

function isBadSpec({ rollout }: EventData): boolean {
  return rollout !== undefined && "badSpec" in rollout && rollout.badSpec === true;
}

/** A nested mapping changes only the settings that it names. */
function leafEdits(path: Path, field: Field): Edit[] {
  if (isRecord(field.value) && field.keys.length > 0)
    return field.keys.flatMap((key) => leafEdits([...path, key], field.get(key)));
  return [{ path, value: field.value ?? undefined, at: field.place }];
}

function describeAmount(amount: Amount, noun: string): string {
  return "count" in amount ? plural(amount.count, noun) : `${amount.percent}% of ${noun}s`;
}
