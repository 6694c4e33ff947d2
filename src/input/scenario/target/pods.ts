import { formatDuration } from "../../../messages/format.js";
import type { PodSettings, WorkloadSpec } from "../../../models/pods/settings.js";
import { type Distribution, meanSeconds } from "../../../sim/distribution.js";
import { readRunningProbes } from "../../manifest/probes.js";
import { readPreStop } from "../../manifest/workload.js";
import { PARAMETERS } from "../parameters.js";
import { distributionOf } from "../signals.js";
import type { TargetSetup } from "./setup.js";

export function podSettingsOf(setup: TargetSetup, container: string, { controller }: WorkloadSpec): PodSettings {
  const { pods, stated, manifest, cluster, context, selected } = setup;
  const { problems, closedLoop } = context;
  const probe = manifest?.probes.leastStartup;
  const probeDelaySeconds = pods.get("probeDelay", { manifest: probe?.seconds, default: 0, listed: Boolean(probe) });
  const startup = startupOf(setup, probeDelaySeconds);
  const hook = manifest && readPreStop(manifest, container, cluster, problems);
  if (hook && !hook.certain && stated.pods.preStop === undefined) {
    const message = `The manifest does not show how long this preStop hook takes, so it is assumed to take ${formatDuration(hook.seconds)}.`;
    problems.warn("not-modelled", message, "State pods.preStop in the scenario.", hook.field.place);
  }
  const unused = (key: "deletionCost" | "pullsBeforeReady", why: string): void =>
    problems.warn("unused-setting", `pods.${key} has no effect: ${why}.`, "Remove it.", pods.field(key).place);
  if (stated.pods.deletionCost === "busy" && (!closedLoop || controller !== "Deployment"))
    unused(
      "deletionCost",
      controller === "Deployment"
        ? "a replay has no busy pods"
        : "a StatefulSet always removes the pod with the highest ordinal",
    );
  const pulls = closedLoop && !selected.stage.data.service;
  if (stated.pods.pullsBeforeReady && !pulls) unused("pullsBeforeReady", "these pods take no work from a queue");
  // These strategies take pending Jobs off what they create.
  const countsPending = ["accurate", "eager"].includes(selected.autoscaler?.policy.job?.strategy.name ?? "");
  return {
    startup,
    probeDelaySeconds,
    pendingSeconds: pods.get("pending", { guess: countsPending }),
    pullsBeforeReadySeconds: pulls ? pods.get("pullsBeforeReady", { listed: false }) : 0,
    gracePeriodSeconds: pods.get("gracePeriod", { manifest: manifest?.gracePeriodSeconds }),
    preStopSeconds: pods.get("preStop", { manifest: hook?.seconds }),
    onSigterm: pods.get("onSigterm", { guess: closedLoop }),
    shutdownSeconds: pods.get("shutdown"),
    deletionCost: pods.get("deletionCost"),
    probes: waitingProbes(setup, container),
  };
}

function waitingProbes(
  { pods, stated, manifest, context, selected }: TargetSetup,
  container: string,
): PodSettings["probes"] {
  const isService = context.closedLoop && selected.stage.data.service !== undefined;
  const all =
    isService && manifest ? readRunningProbes(manifest.podField.get("spec"), container, context.problems) : [];
  const { probesWait } = stated.pods;
  if (probesWait && all.length === 0) {
    const why = isService
      ? "the manifest has no readiness or liveness probe for the working container"
      : "only a service has a line that a probe could wait in";
    context.problems.warn(
      "unused-setting",
      `pods.probesWait has no effect: ${why}.`,
      "Remove it.",
      pods.field("probesWait").place,
    );
  }
  pods.get("probesWait", { default: all.some(({ onServingPort }) => onServingPort), listed: all.length > 0 });
  return Object.fromEntries(
    all.flatMap(({ kind, settings, onServingPort }) => ((probesWait ?? onServingPort) ? [[kind, settings]] : [])),
  );
}

function startupOf({ pods, stated, manifest, context }: TargetSetup, probeDelaySeconds: number): Distribution {
  const least = probeDelaySeconds && probeDelaySeconds + (stated.pods.pending ?? 0);
  const raises = least > PARAMETERS.pods.rows.startup.default;
  // The real time is longer by an unknown amount, so it remains a guess.
  const chosen = pods.get("startup", raises ? { manifest: least, guess: true } : {});
  const startup = distributionOf(chosen, pods.field("startup"), context);
  pods.noteDistribution("startup", startup);
  const noted = context.parameters.find(({ input }) => input === pods.inputKey("startup"));
  if (noted?.range && least) noted.range = [Math.max(noted.range[0], least), Math.max(noted.range[1], 2 * least)];
  if (meanSeconds(startup) < least) {
    const message = `With this probe's delay, no pod is ready in less than ${formatDuration(least)}. The run uses that in place of the ${formatDuration(meanSeconds(startup))} of pods.startup.`;
    const hint = "If pods take longer still, raise pods.startup.";
    const { place } = manifest?.probes.leastStartup?.field ?? pods.field("probeDelay");
    context.problems.note("startup-too-short", message, hint, place);
  } else if ((stated.pods.pending ?? 0) > meanSeconds(startup)) {
    const message = `pods.pending is a part of pods.startup, so it cannot be longer. It is shortened, and pods are ready in ${formatDuration(meanSeconds(startup))}.`;
    const hint = "State pods.startup as the whole time from creation to ready.";
    context.problems.warn("startup-too-short", message, hint, pods.field("pending").place);
  }
  return startup;
}
