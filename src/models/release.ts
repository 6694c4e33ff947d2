/** A Kubernetes release and its feature gates. With no `minor`, the newest rules apply and every feature is on. */
export interface Release {
  minor?: number;
  featureGates: Record<string, boolean>;
}

/** The releases whose controller was recorded and is matched. */
export const RECORDED_MINORS = { first: 23, last: 34 } as const;

/** For each gate that affects scaling: the release that brought it, and the one that turned it on by default. */
export const FEATURE_GATES = {
  HPAContainerMetrics: { since: 20, onSince: 27 },
  HPAConfigurableTolerance: { since: 33, onSince: 35 },
  HPAScaleToZero: { since: 16, onSince: 37 },
  LogarithmicScaleDown: { since: 21, onSince: 22 },
  PodDeletionCost: { since: 21, onSince: 22 },
  PodLevelResources: { since: 32, onSince: 34 },
  PodLifecycleSleepAction: { since: 29, onSince: 30 },
} as const;

export type FeatureGate = keyof typeof FEATURE_GATES;

export function atLeast(release: Release, minor: number): boolean {
  return release.minor === undefined || release.minor >= minor;
}

export function isEnabled(release: Release, gate: FeatureGate): boolean {
  const { since, onSince } = FEATURE_GATES[gate];
  return atLeast(release, since) && (release.featureGates[gate] ?? atLeast(release, onSince));
}
