import { atLeast, type Release } from "../release.js";

/** The kubelet leaves a process at least this long between SIGTERM and SIGKILL. */
const SHORTEST_GRACE_SECONDS = 2;

/** When the kubelet sends each signal, counted from the deletion. */
export function signalDelays(
  graceSeconds: number,
  preStopSeconds: number,
  release: Release,
): { sigtermSeconds: number; sigkillSeconds: number } {
  const hook = Math.min(preStopSeconds, graceSeconds);
  // Kubelets from 1.22 to 1.27 did not take the hook's time out of the grace period.
  const left = atLeast(release, 22) && !atLeast(release, 28) ? graceSeconds : graceSeconds - Math.floor(hook);
  return { sigtermSeconds: hook, sigkillSeconds: hook + Math.max(SHORTEST_GRACE_SECONDS, left) };
}
