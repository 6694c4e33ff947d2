// Today's scenario, and the variants of it that are weighed against it.

import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { dropBaselineExpectations } from "../checks/judge.js";
import { meaningOf } from "../engine/figures.js";
import type { Expectation, Scenario } from "../engine/scenario.js";
import { VERSION } from "../engine/version.js";
import { startsWith } from "../input/files/field.js";
import { readPath, type Settings } from "../input/scenario/overrides.js";
import type { LoadedScenario } from "../input/scenario/resolve.js";
import { inTurn, withoutObserved } from "../input/scenario/settings.js";
import type { LoadOptions, ScenarioSource } from "../input/scenario/source.js";
import type { Diagnostic } from "../messages/diagnostic.js";
import { formatShare } from "../messages/format.js";
import { inputError } from "../messages/problems.js";
import type { Span } from "../sim/span.js";
import type { ScenarioOf } from "./experiment.js";
import { cutStretch } from "./stretches/cut.js";
import type { FigureValues } from "./trial.js";

/** A model that misses the recording by more than this has not earned trust. */
const BACKTEST_ERROR = 0.1;

const isBacktest = ({ key }: Expectation): boolean => meaningOf(key).about === "backtest";
const isLeftOut = (each: Expectation): boolean => isBacktest(each) || each.baselineFactor !== undefined;

/** How a scenario is narrowed, to be one of many in a cluster. Times in settings still count from its own start. */
export interface Narrowing {
  stretch?: Span;
  withoutNodes?: boolean;
}

export class Variants {
  /** Only this one keeps its recordings: no other policy is meant to match them. */
  readonly today: Scenario;
  /** The same as it was resolved, with all its expectations. */
  readonly loaded: LoadedScenario;
  /** The settings that make `test` run a variant as a search does: on its own values, and without the expectations that no variant is held to. */
  readonly leftOut: Settings;
  /** Lint and each stress test ask for the variant that has just run. */
  private readonly recent = new LRUCache<string, LoadedScenario>({ max: 12 });

  constructor(
    private readonly source: ScenarioSource,
    readonly options: LoadOptions = {},
    readonly narrowing: Narrowing = {},
  ) {
    this.loaded = this.load({});
    const whole = this.loaded.scenario;
    this.leftOut = this.without(() => false);
    const scenario = dropBaselineExpectations(whole);
    const message = "The expectations on the backtest are left out: only today's policy should match the recording.";
    const notes: Diagnostic[] = scenario.expect.some(isBacktest)
      ? [{ severity: "note", code: "backtest-only", message }]
      : [];
    const expect = scenario.expect.filter((expectation) => !isBacktest(expectation));
    this.today = { ...scenario, expect, warnings: [...scenario.warnings, ...notes] };
  }

  /** The settings that remove these expectations, and those of `leftOut`. */
  without(isRemoved: (expectation: Expectation) => boolean): Settings {
    const places = this.loaded.scenario.expect.flatMap((each, index) =>
      isLeftOut(each) || isRemoved(each) ? index : [],
    );
    const removed = Object.fromEntries(places.reverse().map((index) => [`expect[${index}]`, null]));
    return this.loaded.plausible.length > 0 ? { ...removed, plausible: null } : removed;
  }

  load(set: Settings): LoadedScenario {
    const id = JSON.stringify(set);
    const loaded =
      this.recent.get(id) ??
      narrowed(this.source.load({ ...this.options, set: inTurn(this.options.set, set) }), this.narrowing);
    this.recent.set(id, loaded);
    return loaded;
  }

  /** The same scenario, with these settings as a part of today's. */
  having(set: Settings, narrowing = this.narrowing): Variants {
    return new Variants(this.source, { ...this.options, set: inTurn(this.options.set, set) }, narrowing);
  }

  /** Whether the command line has left alone the policy and the load that a recording was made under. */
  get isAsRecorded(): boolean {
    const { set = {}, manifests = [] } = this.options;
    return manifests.length === 0 && !changes(set, "hpa", "loadScale");
  }

  /** Throws an InputError if the settings make no valid scenario. */
  with(set: Settings): Scenario {
    const judgesRecording = this.loaded.scenario.expect.some(isBacktest);
    const { scenario } = this.load(judgesRecording ? set : inTurn(withoutObserved(this.loaded), set));
    const expect = scenario.expect.filter((each) => !isLeftOut(each));
    return { ...scenario, expect, observed: {} };
  }

  /** Today's scenario for no settings, and otherwise the variant. */
  readonly scenarioOf: ScenarioOf = (set) => (Object.keys(set).length > 0 ? this.with(set) : this.today);

  /** What a variant's settings bring with them that the user may not expect. */
  sideEffects(variant: Scenario, set: Settings): Diagnostic[] {
    const { today } = this;
    const known = new Set(today.warnings.map(({ code }) => code));
    const effects: Diagnostic[] = variant.warnings.filter(({ code }) => !known.has(code));
    const warn = (code: string, message: string, hint: string): void =>
      void effects.push({ severity: "warning", code, message, hint });
    if (
      variant.targets.some(({ policy }, index) => policy.hpa?.behavior && !today.targets[index]?.policy.hpa?.behavior)
    )
      warn(
        "behavior-added",
        "Today's autoscaler has no `behavior`, and giving it one also changes how it scales up: by 4 pods or 100% each 15s, in place of doubling to at least 4.",
        "The figures include that change.",
      );
    if (this.movesInference(variant, set))
      warn(
        "inference-moved",
        "A varied setting is also used to infer the load or the work time, so the variants do not meet the same work.",
        "State work.time, and give the load as a file of arrivals.",
      );
    return effects;
  }

  /** Whether the variant meets other work than today's, although its settings name neither the load nor the work time. */
  movesInference(variant: Scenario, set: Settings): boolean {
    const { today } = this;
    const demandOf = ({ stages }: Scenario): string =>
      JSON.stringify(stages.map(({ load, workTime }) => [load, !changes(set, "work.time") && workTime]));
    return !changes(set, "load", "loadScale", "duration", "start") && demandOf(variant) !== demandOf(today);
  }

  /** A warning if today's policy does not reproduce its own recording. */
  backtestWarnings(figures: FigureValues): Diagnostic[] {
    if (!this.isAsRecorded) return [];
    const [hours, peak] = ["podHoursError", "peakError"].map((key) => figures[`backtest.replicas.${key}`] ?? 0);
    if (Math.max(Math.abs(hours), Math.abs(peak)) <= BACKTEST_ERROR) return [];
    const message = `Today's policy misses the recorded replicas by ${formatShare(hours)} in pod-hours and ${formatShare(peak)} at the peak. Every figure here may be as far off.`;
    const hint = "Look at the chart of `hpa-sim run`, and fix the inputs that are marked as guesses.";
    return [{ severity: "warning", code: "poor-backtest", message, hint }];
  }

  /** For the commands whose whole answer is what `expect` says of waiting. */
  requireClosedLoop(command: string, why: string): void {
    if (this.today.stages.length === 0)
      throw inputError(
        "needs-closed-loop",
        `${command} needs a closed loop, and this is a replay. A recorded metric is the result of the old policy: ${why}.`,
        "Add `load` and `work`. With no count of arrivals, `load: { infer: ... }` works them out from depth, completions, replicas or CPU.",
      );
  }
}

function narrowed(loaded: LoadedScenario, { stretch, withoutNodes }: Narrowing): LoadedScenario {
  const scenario = stretch ? cutStretch(loaded.scenario, { ...stretch, replicas: [], backlogs: [] }) : loaded.scenario;
  if (!withoutNodes) return { ...loaded, scenario };
  const price = scenario.price && { ...scenario.price, nodeHour: 0, nodesCoverPods: false };
  const expect = scenario.expect.filter(({ key }) => !/^nodes\b/.test(key));
  return { ...loaded, scenario: { ...scenario, cluster: { ...scenario.cluster, nodes: undefined }, price, expect } };
}

/** Whether a setting lies at or under one of these keys, at the top or in a stage. */
function changes(set: Settings, ...keys: string[]): boolean {
  const paths = Object.keys(set).map((key) => readPath(key).path);
  return paths.some((path) =>
    keys.some((key) => startsWith(path.slice(path[0] === "stages" ? 2 : 0), readPath(key).path)),
  );
}

/** Covers all that a result depends on, the contents of files too, and no path. */
export function fingerprint(scenario: Scenario | undefined, ...more: unknown[]): string {
  const expect = scenario?.expect.map((expectation) => ({ ...expectation, at: undefined }));
  const essence = { ...scenario, name: undefined, inputs: undefined, warnings: undefined, expect };
  return createHash("sha256")
    .update(JSON.stringify([VERSION, essence, more]))
    .digest("hex")
    .slice(0, 32);
}
