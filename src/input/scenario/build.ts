import { formatDuration } from "../../engine/format.js";
import type { Observed, Scenario } from "../../engine/scenario.js";
import type { Release } from "../../models/release.js";
import { InputError } from "../diagnostics.js";
import { type Edit, type Field, isRecord } from "../field.js";
import type { Autoscaler } from "../manifest/autoscaler.js";
import type { KubeObject } from "../manifest/objects.js";
import { formatQuantity, parseKubernetesMinor } from "../units.js";
import { setClock } from "./clock.js";
import { buildCluster } from "./cluster.js";
import type { Context } from "./context.js";
import { type BuiltTarget, Events } from "./events.js";
import { readExpectation } from "./expectations.js";
import type { Manifests } from "./manifests.js";
import { Sources } from "./metric-sources.js";
import { checkTimeZone } from "./recordings.js";
import type { ScenarioData } from "./schema.js";
import { selectAutoscalers } from "./selection.js";
import { Signals } from "./signals.js";
import { checkSize } from "./size.js";
import { TargetBuilder } from "./target.js";
import { buildTraffic, readLoad } from "./traffic.js";
import { validateScenario } from "./validate.js";

/** A scenario, with the manifests behind it for the commands that judge or rewrite them. */
export interface LoadedScenario {
  scenario: Scenario;
  description?: string;
  objects: KubeObject[];
  /** One for each target, with any `hpa.` settings applied. */
  autoscalers: Autoscaler[];
  /** The lint rules that the scenario switches off. */
  lintIgnore: string[];
}

const CLOSED_LOOP_KEYS = ["arrivals", "loadScale", "service", "work", "queue"];

/** Turns a scenario's document and its manifests into the engine's input, or throws every problem that it finds. */
export function buildScenario(
  context: Context,
  { objects, own }: Manifests,
  hpaEdits: Edit[],
  defaultName: string | undefined,
): LoadedScenario {
  const { root, problems } = context;
  const { data, isConsequence } = validateScenario(root, problems);
  const selected = selectAutoscalers({ objects, own }, releaseIn(context), hpaEdits, context);
  const zoneKnown = problems.attempt(() => checkTimeZone(data.timezone, root.get("timezone")));
  if (!zoneKnown) problems.throwIfErrors();

  const cluster = buildCluster(data.cluster ?? {}, context);
  const signals = new Signals(context, data.timezone);
  const sources = new Sources(data, cluster, objects, signals, context);
  const built = selected.map((each): BuiltTarget => {
    const builder = new TargetBuilder(each, data, cluster, objects, context);
    recordPolicy(builder, context);
    const target = { ...builder.build(), sources: [] };
    sources.add(target, each.autoscaler, builder);
    return { target, builder };
  });
  const targets = built.map(({ target }) => target);
  const events = targets.length > 0 ? new Events(data, built, sources, own, context).build() : [];
  const load = data.load === undefined ? undefined : readLoad(data.load, signals, context);
  const observed = readObserved(data, signals, context);
  const clock = setClock(data, signals.recordings, context);
  signals.anchorRepeats();
  if (targets.length > 0) sources.finish(clock);
  if (!load) warnUnused(context);
  const traffic = load && buildTraffic(data, load, targets[0], clock.durationSeconds, context);
  if (data.price) context.recordStated(root.get("price"));
  if (data.price?.nodeHour && !cluster.nodes) {
    const hint = "Add cluster.nodes, or give a price for a pod, or for vCPU and GiB.";
    problems.error("invalid-value", "There are no nodes to put a price on.", hint, root.get("price", "nodeHour").place);
  }

  const scenario: Scenario = {
    name: checkName(data.name ?? defaultName ?? targets[0]?.name.replace("/", "-") ?? "run", context),
    seed: context.choose(root.get("seed"), data.seed, 1),
    ...clock,
    cluster,
    targets,
    traffic,
    events,
    observed,
    price: data.price && { podHour: 0, vcpuHour: 0, gibHour: 0, nodeHour: 0, ...data.price },
    expect: [],
    passShare: data.passShare ?? 1,
    inputs: context.inputs,
    warnings: [],
  };
  if (scenario.passShare === 0)
    problems.error(
      "invalid-value",
      "With a passShare of 0, nothing could fail.",
      "Give a share such as 90%.",
      root.get("passShare").place,
    );
  if (targets.length > 0 && clock.durationSeconds > 0) {
    checkSize(scenario, context);
    scenario.expect = (data.expect ?? []).flatMap(
      (entry, index) => problems.attempt(() => readExpectation(entry, root.get("expect", index), scenario)) ?? [],
    );
  }
  if (problems.errors.length > 0) throw new InputError(problems.errors.filter((error) => !isConsequence(error)));
  scenario.warnings = problems.all;
  return {
    scenario,
    description: data.description,
    objects,
    autoscalers: selected.map(({ autoscaler }) => autoscaler),
    lintIgnore: data.lint?.ignore ?? [],
  };
}

function releaseIn({ root }: Context): Release {
  const gates = root.get("cluster", "featureGates").value;
  const featureGates = Object.fromEntries(
    Object.entries(isRecord(gates) ? gates : {}).map(([gate, on]) => [gate, on === true]),
  );
  return { minor: parseKubernetesMinor(root.get("cluster", "version").value), featureGates };
}

function recordPolicy(builder: TargetBuilder, context: Context): void {
  const { policy, fields, object } = builder.selected.autoscaler;
  const { hpa, keda } = policy;
  const record = (path: string[], value: string | number, field: Field): void => {
    const origin = field.place.file === "--set" ? "flag" : field.present ? "manifest" : "default";
    context.record(builder.keyOf("hpa", ...path), String(value), origin);
  };
  record(["minReplicas"], keda?.minReplicaCount ?? hpa.minReplicas, fields.minReplicas);
  record(["maxReplicas"], hpa.maxReplicas, fields.maxReplicas);
  hpa.metrics.forEach(({ name, targetType, targetMilli }, index) => {
    record(
      hpa.metrics.length > 1 ? ["target", name] : ["target"],
      `${targetType} ${formatQuantity(targetMilli)}`,
      fields.targets[index],
    );
  });
  record(["behavior"], hpa.behavior ? JSON.stringify(hpa.behavior) : "none", fields.behavior);
  if (!keda) return;
  record(["pollingInterval"], formatDuration(keda.pollingIntervalSeconds), object.field.get("spec", "pollingInterval"));
  record(["cooldownPeriod"], formatDuration(keda.cooldownPeriodSeconds), object.field.get("spec", "cooldownPeriod"));
  const { idleReplicaCount, fallback, paused, pausedScaleIn, pausedScaleOut, forceActivation } = keda;
  const others = { idleReplicaCount, fallback, paused, pausedScaleIn, pausedScaleOut, forceActivation };
  for (const [key, value] of Object.entries(others))
    if (value !== undefined && value !== false) record([key], JSON.stringify(value), object.field);
  for (const { name, activation } of keda.triggers)
    if (activation) record(["activation", name], activation, object.field);
}

function readObserved({ observed = {}, load }: ScenarioData, signals: Signals, { root, problems }: Context): Observed {
  const entries = Object.entries(observed).map(([key, data]) => {
    const field = root.get("observed", key);
    if (key !== "replicas" && load === undefined)
      problems.error(
        "invalid-value",
        `A replay has no ${key} of its own to compare.`,
        "Add `load` and `work`, or remove it.",
        field.place,
      );
    return [key, signals.build(data, field, "observed")];
  });
  return Object.fromEntries(entries);
}

function warnUnused({ root, problems }: Context): void {
  for (const field of CLOSED_LOOP_KEYS.map((key) => root.get(key))) {
    // KEDA's Kafka trigger needs the partitions in a replay too.
    if (!field.present || (field.name === "queue" && field.keys.join() === "partitions")) continue;
    problems.warn(
      "unused-setting",
      `\`${field.name}\` has no effect: with no \`load\`, this is a replay.`,
      "Add `load` to make a closed loop, or remove it.",
      field.place,
    );
  }
}

/** The name becomes a folder, so it must be one plain path segment. */
function checkName(name: string, { root, problems }: Context): string {
  if (name.length > 120 || /^\.*$|[/\\\p{Cc}]/u.test(name)) {
    problems.error(
      "invalid-name",
      `${JSON.stringify(name)} cannot be a scenario's name, which becomes a folder.`,
      "Use up to 120 characters, with no slashes or control characters.",
      root.get("name").place,
    );
  }
  return name;
}
