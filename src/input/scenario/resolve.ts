// The one way from a scenario's document to the engine's input. Every variation of a scenario is a list of edits to it.

import { type Scenario, type Stage, type Target, withSeed } from "../../engine/scenario.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { InputError } from "../../messages/problems.js";
import { meanSeconds } from "../../sim/distribution.js";
import { sum } from "../../sim/statistics.js";
import type { Field } from "../files/field.js";
import type { AnyAutoscaler } from "../manifest/autoscaler.js";
import type { KubeObject } from "../manifest/objects.js";
import type { ResolvedParameter } from "./amounts.js";
import { targetAsRecorded } from "./as-recorded.js";
import { setClock } from "./clock.js";
import { buildCluster } from "./cluster.js";
import type { Context } from "./context.js";
import { demandOf, type LoadTerm, readLoad, type Shared } from "./demand.js";
import type { ScenarioDocument } from "./document.js";
import { PolicyChanges } from "./events/policy-changes.js";
import { buildEvents } from "./events/timetable.js";
import { readExpectation } from "./expectations.js";
import { Sources } from "./metric-sources.js";
import { checkObservedMetrics, readObserved } from "./observed.js";
import type { Settings } from "./overrides.js";
import { readPlausible } from "./plausible.js";
import { priceOf } from "./price.js";
import { queueOf } from "./queue.js";
import { type LoadOptions, readDocument } from "./read-document.js";
import { checkTimeZone } from "./recordings.js";
import type { ScenarioData } from "./schema.js";
import { serviceOf } from "./service.js";
import { Signals } from "./signals.js";
import { checkSize } from "./size.js";
import type { StageEntry } from "./stages.js";
import { type BuiltTarget, buildTarget } from "./target/builder.js";

export interface ResolveOptions extends LoadOptions {
  /** The changes that were in force when the scenario's series were recorded. Default: none. */
  recordedWith?: LoadOptions;
}

/** A scenario, with what lies behind it for the commands that judge, vary or rewrite it. */
export interface LoadedScenario {
  scenario: Scenario;
  description?: string;
  /** The document with the edits made, but for those under `hpa`. */
  root: Field;
  /** The same, validated and with its amounts read. */
  data: ScenarioData;
  parameters: ResolvedParameter[];
  /** Settings that fit the recording about as well. They leave alone what `set` has changed. */
  plausible: Settings[];
  objects: KubeObject[];
  /** One for each target that has one, with any `hpa.` settings applied. Those targets come first. */
  autoscalers: AnyAutoscaler[];
  /** The lint rules that the scenario switches off. */
  lintIgnore: string[];
  /** The warnings of those rules, which are left out of the scenario's. */
  ignoredWarnings: Diagnostic[];
}

const CLOSED_LOOP_KEYS = ["arrivals", "loadScale", "service", "work", "queue"];

/** Pure, but for what `document.files` reads. Throws an InputError that lists every problem that it finds. */
export function resolve(document: ScenarioDocument, options: ResolveOptions = {}): LoadedScenario {
  const { set = {}, recordedWith } = options;
  const { context, objects, own, data, isConsequence, entries, selected } = readDocument(document, options);
  const { root, problems } = context;
  const zoneKnown = problems.attempt(() => checkTimeZone(data.timezone, root.get("timezone")));
  if (!zoneKnown) problems.throwIfErrors();

  const workloads = selected.flatMap(({ workload }) => workload ?? []);
  const cluster = buildCluster(data.cluster ?? {}, objects, workloads, context);
  const signals = new Signals(context, data.timezone);
  const asRecorded = (target: Target): Target => targetAsRecorded(target, document, recordedWith);
  const sources = new Sources(data, cluster, objects, signals, asRecorded, context);
  const reference = recordedWith?.manifests?.length ? readDocument(document, recordedWith).objects : own;
  const built = selected.map((each): BuiltTarget => {
    const target = buildTarget(each, selected, data, cluster, { objects, reference }, context);
    if (each.autoscaler) sources.add(target, each.autoscaler);
    return target;
  });
  const targets = built.map(({ target }) => target);
  const policies = new PolicyChanges(built, sources, own, context);
  const events = targets.length > 0 ? buildEvents(data, built, policies, context) : [];
  const loads = entries.map((entry) => readLoad(entry, signals, context));
  const observed = readObserved(data, signals, context);
  const clock = setClock(data, signals.recordings, context);
  signals.anchorRepeats();
  if (targets.length > 0) sources.finish(clock);
  const top = context.section("top", data);
  let stages: Stage[] = [];
  if (data.load !== undefined || data.stages) {
    const shared = { ...clock, loadScale: top.get("loadScale"), arrivals: top.get("arrivals"), asRecorded };
    stages = entries.map((entry, index) => {
      const members = built.filter(({ target }) => target.stage === index);
      return stageOf(entry, loads[index], members, shared, objects, context);
    });
  } else
    warnUnused(
      context,
      targets.some(({ policy }) => policy.job),
    );

  const unseeded: Scenario = {
    name: checkName(data.name ?? document.defaultName ?? targets[0]?.name.replace("/", "-") ?? "run", context),
    seed: top.get("seed"),
    engine: top.get("engine", { listed: false }),
    ...clock,
    cluster,
    targets,
    stages,
    events,
    observed,
    ...(data.calibration && { calibration: data.calibration }),
    price: priceOf(data, cluster, targets, context),
    expect: [],
    passShare: passShareOf(data, context),
    inputs: context.inputs,
    warnings: [],
  };
  const scenario = withSeed(unseeded, unseeded.seed);
  if (targets.length > 0 && clock.durationSeconds > 0) {
    checkObservedMetrics(scenario, context);
    checkSize(scenario, entries, context);
    scenario.expect = (data.expect ?? []).flatMap(
      (entry, index) => problems.attempt(() => readExpectation(entry, root.get("expect", index), scenario)) ?? [],
    );
  }
  const plausible = readPlausible(data, document.root, set, context);
  if (problems.errors.length > 0) throw new InputError(problems.errors.filter((error) => !isConsequence(error)));
  const lintIgnore = data.lint?.ignore ?? [];
  scenario.warnings = problems.all.filter(({ code }) => !lintIgnore.includes(code));
  return {
    scenario,
    description: data.description,
    root,
    data,
    parameters: context.parameters,
    plausible,
    objects,
    autoscalers: selected.flatMap(({ autoscaler }) => autoscaler ?? []),
    lintIgnore,
    ignoredWarnings: problems.all.filter(({ code }) => lintIgnore.includes(code)),
  };
}

function stageOf(
  entry: StageEntry,
  load: LoadTerm[],
  members: BuiltTarget[],
  shared: Shared,
  objects: KubeObject[],
  context: Context,
): Stage {
  const { name, next, data, field } = entry;
  const targets = members.map(({ target }) => target);
  const found = demandOf(entry, load, targets, shared, context);
  const { demand } = found;
  for (const { worker } of targets) {
    const cpuSeconds = sum(worker.sidecars.map(({ cpuSecondsPerMessage }) => cpuSecondsPerMessage));
    worker.sidecarMillicoresPerSlot = (1000 * cpuSeconds) / (meanSeconds(demand.workTime) || Infinity);
  }
  if (data.queue && data.service) {
    const message = `${name === undefined ? "A scenario" : "A stage"} has a queue or a service, not both.`;
    const hint = "Keep `queue` if pods pull their work, `service` if it is sent to them.";
    context.problems.error("invalid-value", message, hint, field.get("service").place);
  }
  if (data.service) return { name, next, ...demand, service: serviceOf(entry, context) };
  return { name, next, ...demand, queue: queueOf(entry, members, objects, found, context) };
}

function passShareOf({ passShare = 1 }: ScenarioData, { root, problems }: Context): number {
  const message = "With a passShare of 0, nothing could fail.";
  if (passShare === 0)
    problems.error("invalid-value", message, "Give a share such as 90%.", root.get("passShare").place);
  return passShare;
}

function warnUnused({ root, problems }: Context, runsJobs: boolean): void {
  for (const field of CLOSED_LOOP_KEYS.map((key) => root.get(key))) {
    // KEDA's Kafka trigger needs the partitions in a replay too.
    if (!field.present || (field.path[0] === "queue" && field.keys.join() === "partitions")) continue;
    if (runsJobs && field.path[0] === "work" && field.keys.join() === "time") continue;
    const message = `\`${field.name}\` has no effect: with no \`load\`, this is a replay.`;
    problems.warn("unused-setting", message, "Add `load` to make a closed loop, or remove it.", field.place);
  }
}

/** The name becomes a folder, so it must be one plain path segment. */
function checkName(name: string, { root, problems }: Context): string {
  if (name.length > 120 || /^\.*$|[/\\\p{Cc}]/u.test(name)) {
    const message = `${JSON.stringify(name)} cannot be a scenario's name, because the name is used for a folder.`;
    const hint = "Use up to 120 characters, with no slashes or control characters.";
    problems.error("invalid-name", message, hint, root.get("name").place);
  }
  return name;
}
