import { formatDuration } from "../../engine/format.js";
import type { Cluster, Target } from "../../engine/scenario.js";
import type { PodSettings, WorkloadSpec } from "../../models/pods/settings.js";
import { type Container, footprintOf, type PodTemplate } from "../../models/pods/template.js";
import type { WorkerSettings } from "../../models/work/settings.js";
import { meanSeconds } from "../../sim/distribution.js";
import { didYouMean } from "../diagnostics.js";
import { type Field, formatPath } from "../field.js";
import type { KubeObject } from "../manifest/objects.js";
import {
  DEFAULT_STRATEGY,
  findWorkload,
  readPreStop,
  readWorkload,
  type WorkloadManifest,
} from "../manifest/workload.js";
import { formatQuantity } from "../units.js";
import { type Choice, type Context, originOf } from "./context.js";
import { noteWorkloadGaps } from "./not-modelled.js";
import type { ScenarioData, TargetData } from "./schema.js";
import type { Selected } from "./selection.js";
import { distributionOf } from "./signals.js";

/** With no requests at hand, a utilization is taken of these. Any size gives the same percentage. */
const STAND_IN_REQUESTS = { cpu: 100_000, memory: 2 ** 30 * 1000 };

/** Builds one target's workload, pods and worker. Its own entry under `targets` goes before the scenario's. */
export class TargetBuilder {
  readonly manifest: WorkloadManifest | undefined;
  readonly own: TargetData | undefined;
  /** Where this target's own keys stand. */
  readonly ownField: Field;
  private readonly pods: NonNullable<ScenarioData["pods"]>;
  private readonly work: NonNullable<TargetData["work"]>;

  constructor(
    readonly selected: Selected,
    private readonly data: ScenarioData,
    private readonly cluster: Cluster,
    objects: KubeObject[],
    private readonly context: Context,
  ) {
    const entry = data.targets?.[selected.index ?? 0];
    this.own = typeof entry === "object" ? entry : undefined;
    this.ownField = context.root.get("targets", selected.index ?? 0);
    this.pods = { ...data.pods, ...this.own?.pods };
    this.work = { ...data.work, ...this.own?.work };
    const workload = findWorkload(selected.autoscaler, objects);
    this.manifest = workload && readWorkload(workload, objects, cluster, context.problems);
    noteWorkloadGaps(selected.autoscaler, this.manifest, objects, cluster, context.problems);
  }

  /** The name of an input in the list of inputs. With several targets, it says whose it is. */
  keyOf(...path: string[]): string {
    return formatPath((this.data.targets?.length ?? 1) > 1 ? ["targets", this.selected.name, ...path] : path);
  }

  build(): Omit<Target, "sources"> {
    const { name, autoscaler } = this.selected;
    const { policy } = autoscaler;
    const container = this.container();
    const workload = this.workload(container);
    const initialReplicas = this.choose(
      ["initialReplicas"],
      this.own?.initialReplicas ?? this.data.initialReplicas,
      policy.keda?.minReplicaCount ?? policy.hpa.minReplicas,
      {
        manifest: autoscaler.statusReplicas ?? this.manifest?.replicas,
      },
    );
    this.checkFit(workload);
    return {
      name,
      policy,
      workload,
      initialReplicas,
      pods: this.podSettings(container, workload),
      worker: this.worker(container, workload.template),
    };
  }

  private fieldOf(path: string[]): Field {
    return this.ownField.get(...path).present ? this.ownField.get(...path) : this.context.root.get(...path);
  }

  private choose<T>(path: string[], stated: T | undefined, fallback: T, options: Choice<T> = {}): T {
    return this.context.choose(this.fieldOf(path), stated, fallback, { key: this.keyOf(...path), ...options });
  }

  private container(): string {
    const measured = this.selected.autoscaler.policy.hpa.metrics.flatMap(({ container }) => container ?? []);
    const likely = this.manifest?.mainContainers ?? measured;
    const { container = likely.find((name) => measured.includes(name)) ?? likely[0] ?? "app" } = this.work;
    const names = this.manifest?.spec.template.containers.map(({ name }) => name) ?? [];
    if (names.length > 0 && !names.includes(container)) {
      this.context.problems.error(
        "invalid-value",
        `The pod has no container named ${container}.`,
        didYouMean(container, names),
        this.fieldOf(["work", "container"]).place,
      );
    }
    if (this.data.load !== undefined && this.work.container === undefined && likely.length > 1)
      this.context.record(this.keyOf("work", "container"), container, "manifest", true);
    return container;
  }

  private workload(main: string): WorkloadSpec {
    const { requests, limits } = this.pods;
    const { autoscaler } = this.selected;
    const spec: WorkloadSpec = this.manifest?.spec ?? {
      controller: autoscaler.scaleTargetRef.kind === "StatefulSet" ? "OrderedReady" : "Deployment",
      template: { containers: [], requestsMilli: {} },
      requestsKnown: false,
      strategy: DEFAULT_STRATEGY,
      minReadySeconds: 0,
      protectedFrom: [],
    };
    const containers = new Map(
      spec.template.containers.map((container) => [container.name, structuredClone(container)]),
    );
    const named = (name: string): Container =>
      containers.get(name) ??
      (containers.set(name, { name, nativeSidecar: false, requestsMilli: {}, limitsMilli: {} }).get(name) as Container);
    const request = (name: string, { cpu, memory }: { cpu?: number; memory?: number } = {}): void => {
      const { requestsMilli } = named(name);
      Object.assign(requestsMilli, {
        cpu: cpu ?? requestsMilli.cpu,
        memory: memory === undefined ? requestsMilli.memory : memory * 1000,
      });
    };
    request(main, requests);
    named(main).limitsMilli.cpu = limits?.cpu ?? named(main).limitsMilli.cpu;
    for (const [name, sidecar] of Object.entries(this.work.sidecars ?? {})) {
      if (!containers.has(name) && !sidecar.requests && spec.requestsKnown) {
        const hint = `${didYouMean(name, [...containers.keys()])} For an injected sidecar, give its \`requests\`.`;
        this.context.problems.error(
          "invalid-value",
          `The pod has no container named ${name}.`,
          hint,
          this.fieldOf(["work", "sidecars", name]).place,
        );
      }
      if (sidecar.requests) request(name, sidecar.requests);
    }
    const requestsKnown = spec.requestsKnown || requests !== undefined;
    if (!requestsKnown) {
      for (const name of [main, ...autoscaler.policy.hpa.metrics.flatMap(({ container }) => container ?? [])])
        named(name).requestsMilli = STAND_IN_REQUESTS;
    }
    const template = { ...spec.template, containers: [...containers.values()] };
    const { cpuMillicores, memoryBytes } = footprintOf(template);
    const shown = `cpu ${formatQuantity(cpuMillicores)}, memory ${formatQuantity(memoryBytes * 1000)}, for the whole pod`;
    this.context.record(
      this.keyOf("pods", "requests"),
      requestsKnown ? shown : "unknown",
      requests
        ? originOf(...["cpu", "memory"].map((key) => this.fieldOf(["pods", "requests", key])))
        : requestsKnown
          ? "manifest"
          : "default",
    );
    const list = (key: string, value: unknown): void =>
      this.context.record(this.keyOf("workload", key), JSON.stringify(value), this.manifest ? "manifest" : "default");
    if (this.data.events?.some(({ rollout }) => rollout)) list("strategy", spec.strategy);
    if (spec.minReadySeconds > 0) list("minReadySeconds", spec.minReadySeconds);
    if (spec.disruptionBudget) list("disruptionBudget", spec.disruptionBudget);
    return { ...spec, template, requestsKnown };
  }

  private checkFit({ template, requestsKnown }: WorkloadSpec): void {
    const { nodes } = this.cluster;
    const { problems, root } = this.context;
    const { cpuMillicores, memoryBytes } = footprintOf(template);
    const known = requestsKnown && cpuMillicores + memoryBytes > 0;
    const hint = "Add the workload's manifest with its requests, or state pods.requests.";
    if (nodes && !known)
      problems.error(
        "missing-requests",
        `Nodes fill up by requests, and those of ${this.selected.name} are not known.`,
        hint,
        root.get("cluster", "nodes").place,
      );
    else if (nodes && (cpuMillicores > nodes.cpuMillicores || memoryBytes > nodes.memoryBytes)) {
      problems.error(
        "pod-too-large",
        `A pod of ${this.selected.name} requests more than a whole node has.`,
        "Use larger nodes, or smaller requests.",
        root.get("cluster", "nodes").place,
      );
    }
    if ((this.data.price?.vcpuHour || this.data.price?.gibHour) && !known) {
      problems.error(
        "missing-requests",
        `A price for vCPU or GiB needs the requests of ${this.selected.name}.`,
        hint,
        root.get("price").place,
      );
    }
  }

  private podSettings(container: string, { controller }: WorkloadSpec): PodSettings {
    const { pods, context, manifest } = this;
    const seconds = (
      key: "pending" | "gracePeriod" | "preStop" | "shutdown",
      fallback: number,
      fromManifest?: number,
    ): number => this.choose(["pods", key], pods[key], fallback, { manifest: fromManifest, show: formatDuration });
    const startup = distributionOf(
      this.choose(["pods", "startup"], pods.startup, 30, { guess: true, show: () => "30s" }),
      this.fieldOf(["pods", "startup"]),
      context,
    );
    const hook = manifest && readPreStop(manifest, container, this.cluster, context.problems);
    if (hook && !hook.certain && pods.preStop === undefined) {
      context.problems.warn(
        "not-modelled",
        `How long this preStop hook takes cannot be read from it, and is taken as ${formatDuration(hook.seconds)}.`,
        "State pods.preStop in the scenario.",
        hook.field.place,
      );
    }
    const probeDelays = (manifest?.podField.get("spec", "containers").items ?? []).flatMap((field) =>
      ["startupProbe", "readinessProbe"].map((probe) => field.get(probe, "initialDelaySeconds")),
    );
    for (const delay of probeDelays) {
      if (pods.startup !== undefined || (delay.integer ?? 0) <= meanSeconds(startup)) continue;
      context.problems.warn(
        "startup-too-short",
        `This probe waits ${delay.integer} s, yet pods are taken to be ready in 30 s.`,
        "State pods.startup in the scenario.",
        delay.place,
      );
    }
    if ((pods.pending ?? 0) > meanSeconds(startup)) {
      const message = `pods.pending is a part of pods.startup, and is cut to it: pods are ready in ${formatDuration(meanSeconds(startup))}.`;
      const hint = "State pods.startup as the whole time from creation to ready.";
      context.problems.warn("startup-too-short", message, hint, this.fieldOf(["pods", "pending"]).place);
    }
    if (pods.deletionCost === "busy" && (this.data.load === undefined || controller !== "Deployment")) {
      const why = controller === "Deployment" ? "a replay has no busy pods" : "a StatefulSet removes its highest pod";
      const at = this.fieldOf(["pods", "deletionCost"]).place;
      context.problems.warn("unused-setting", `pods.deletionCost has no effect: ${why}.`, "Remove it.", at);
    }
    return {
      startup,
      pendingSeconds: seconds("pending", 0),
      gracePeriodSeconds: seconds("gracePeriod", 30, manifest?.gracePeriodSeconds),
      preStopSeconds: seconds("preStop", 0, hook?.seconds),
      onSigterm: this.choose(["pods", "onSigterm"], pods.onSigterm, "drain", { guess: this.data.load !== undefined }),
      shutdownSeconds: seconds("shutdown", 0),
      deletionCost: this.choose(["pods", "deletionCost"], pods.deletionCost, "none"),
    };
  }

  private worker(container: string, template: PodTemplate): WorkerSettings {
    const { work } = this;
    const closed = this.data.load !== undefined;
    const choose = (key: "concurrency" | "cpu" | "memory" | "idleCpu" | "idleMemory", fallback: number): number =>
      closed ? this.choose(["work", key], work[key], fallback, { guess: key === "concurrency" }) : fallback;
    for (const key of ["startupSpike", "sidecars", "container"] as const) {
      if (work[key] !== undefined) this.context.recordStated(this.fieldOf(["work", key]), this.keyOf("work", key));
    }
    const limitsMilli = template.containers.find(({ name }) => name === container)?.limitsMilli;
    const cpuLimitMillicores = limitsMilli?.cpu || undefined;
    if (closed && cpuLimitMillicores)
      this.context.record(
        this.keyOf("pods", "limits", "cpu"),
        formatQuantity(cpuLimitMillicores),
        this.pods.limits ? originOf(this.fieldOf(["pods", "limits", "cpu"])) : "manifest",
      );
    const idle = { cpuMillicores: choose("idleCpu", 0), memoryBytes: choose("idleMemory", 0) };
    if (idle.cpuMillicores >= (cpuLimitMillicores ?? Infinity)) {
      this.context.problems.error(
        "invalid-value",
        "work.idleCpu takes up the whole CPU limit, so no work could be done.",
        "Lower it, or raise the limit.",
        this.fieldOf(["work", "idleCpu"]).place,
      );
    }
    const fullMilli = 1000 * (idle.memoryBytes + (work.concurrency ?? 1) * (work.memory ?? 0));
    if (closed && limitsMilli?.memory && fullMilli > limitsMilli.memory) {
      this.context.problems.warn(
        "not-modelled",
        "With every slot busy, a pod would pass its memory limit and be killed, which is not modelled.",
        "Lower work.concurrency or raise the limit, or script the kills with a `crash` event.",
        this.fieldOf(["work", work.memory ? "memory" : "idleMemory"]).place,
      );
    }
    return {
      concurrency: choose("concurrency", 1),
      container,
      perSlot: { cpuMillicores: choose("cpu", 0), memoryBytes: choose("memory", 0) },
      idle,
      startupSpike: { cpuMillicores: work.startupSpike?.cpu ?? 0, forSeconds: work.startupSpike?.for ?? 0 },
      cpuLimitMillicores,
      sidecars: Object.entries(work.sidecars ?? {}).map(([name, { cpu = 0, memory = 0 }]) => ({
        name,
        cpuMillicores: cpu,
        memoryBytes: memory,
      })),
    };
  }
}
