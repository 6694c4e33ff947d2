// The what-if section of a run's report, and the data behind it.

import { dropBaselineExpectations } from "../../analysis/expectations.js";
import { formatDuration } from "../../engine/format.js";
import { boundsOf, metricsOf } from "../../engine/policy.js";
import type { Scenario } from "../../engine/scenario.js";
import { formatPath } from "../../input/field.js";
import type { AnyAutoscaler } from "../../input/manifest/autoscaler.js";
import { REDACTED } from "../../input/manifest/credentials.js";
import { downWindowSeconds } from "../../models/hpa/spec.js";
import type { RunRecord } from "../run-record.js";
import { type Html, html } from "./html.js";
import { pack } from "./pack.js";
import { copyable, section } from "./parts.js";
import { shareableManifest } from "./redact.js";
import { type Basis, type Control, GRACE_KEY, LOAD_KEY, tooLarge } from "./what-if.js";

export function whatIfOf(record: RunRecord, budget: number): { section: Html; packed: string } {
  let basis = basisOf(record);
  let packed = pack(basis);
  if (packed.length > budget) {
    basis = { ...basis, scenario: undefined };
    packed = pack(basis);
  }
  return { section: form(basis, record.study.scenario), packed };
}

function basisOf({ study: { scenario, summary }, loaded, command, replayCommand }: RunRecord): Basis {
  const { targets, cluster, inputs, stages } = scenario;
  const input = (...path: string[]) => inputs.find(({ key }) => key === formatPath(path));
  const graces = new Set(targets.map(({ pods }) => pods.gracePeriodSeconds));
  const loadScale = input(LOAD_KEY)?.value ?? "1";
  const expect = dropBaselineExpectations(scenario).expect.map((each) => ({ ...each, at: undefined }));
  return {
    scenario: { ...scenario, expect, inputs: [], warnings: [] },
    cluster,
    targets: loaded.autoscalers.map(({ object, policy }, index) => ({
      manifest: shareableManifest(object),
      policy,
      startsAtMinimum:
        input(...(targets.length > 1 ? ["targets", targets[index].name] : []), "initialReplicas")?.origin === "default",
    })),
    controls: [
      ...loaded.autoscalers.flatMap((autoscaler, target) =>
        policyControls(autoscaler, scenario).map((control) => ({ ...control, target })),
      ),
      { key: GRACE_KEY, label: "Grace period", value: graces.size === 1 ? formatDuration([...graces][0]) : "" },
      ...(stages.length > 0 && Number(loadScale) > 0
        ? [{ key: LOAD_KEY, label: "Load, as a multiple", value: loadScale }]
        : []),
    ],
    seeds: summary.seeds,
    varyPhase: command === "test",
    command: `${replayCommand()}${summary.seeds > 1 ? ` --seeds ${summary.seeds}` : ""}`,
  };
}

function policyControls({ policy, fields }: AnyAutoscaler, { cluster }: Scenario): Control[] {
  const { hpa, job } = policy;
  const { minReplicas, maxReplicas } = boundsOf(policy);
  const several = metricsOf(policy).length > 1;
  const targets = metricsOf(policy).flatMap(({ name, targetType, targetMilli }, index) => {
    const { value, present } = fields.targets[index];
    // A trigger that is not modelled has no target in its manifest.
    if (present && typeof value === "object") return [];
    const key = several ? `hpa.target[${JSON.stringify(name)}]` : "hpa.target";
    const label = `Target${several ? ` of ${name}` : ""}${targetType === "Utilization" ? " (%)" : ""}`;
    return [{ key, label, value: String(present ? value : targetMilli / 1000) }];
  });
  const window = (direction: string, label: string, seconds: number): Control => ({
    key: `hpa.behavior.${direction}.stabilizationWindowSeconds`,
    label,
    value: String(seconds),
  });
  return [
    ...targets,
    ...(job
      ? [
          { key: "hpa.scalingStrategy.strategy", label: "Strategy", value: job.strategy.name },
          { key: "hpa.pollingInterval", label: "Polling interval (s)", value: String(job.pollingIntervalSeconds) },
        ]
      : [
          window("scaleUp", "Scale-up window (s)", hpa.behavior?.scaleUp.stabilizationWindowSeconds ?? 0),
          window("scaleDown", "Scale-down window (s)", downWindowSeconds(hpa, cluster)),
        ]),
    { key: "hpa.minReplicas", label: "Minimum replicas", value: String(minReplicas) },
    { key: "hpa.maxReplicas", label: "Maximum replicas", value: String(maxReplicas) },
  ];
}

function form(basis: Basis, { targets }: Scenario): Html {
  const fieldset = (controls: Control[], legend?: string): Html => {
    const fields = controls.map(
      ({ key, label, value }) => html`<label>${label}<input name="${key}" value="${value}" autocomplete="off"></label>`,
    );
    return html`<fieldset>${legend && html`<legend>${legend}</legend>`}${fields}</fieldset>`;
  };
  const of = (target?: number): Control[] => basis.controls.filter((control) => control.target === target);
  const fieldsets =
    targets.length === 1
      ? fieldset(basis.controls)
      : [...targets.map(({ name }, index) => fieldset(of(index), name)), fieldset(of(), "All targets")];
  const why = tooLarge(basis.scenario, basis.seeds);
  const introduction = why
    ? html`<p>This run is too large to simulate in the page: ${why}. The form gives the changed manifest and the command to run.</p>`
    : html`<p class="note">Change a setting, and this page simulates the run again and draws it over the original.</p>`;
  const redacted =
    basis.targets.some(({ manifest }) => manifest.includes(REDACTED)) &&
    html`<p class="note">What looks like a credential reads ${REDACTED} in the manifest. Put it back before you apply it.</p>`;
  return section(
    "what-if",
    "What if",
    introduction,
    html`<form>${fieldsets}<div class="actions"><button type="submit">${why ? "Show the command" : "Simulate"}</button>
<button type="reset">Reset</button><span id="status" class="note" role="status"></span></div></form>
<div id="answer">${why && copyable(basis.command)}</div>`,
    redacted,
  );
}
