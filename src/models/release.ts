/** A Kubernetes release and its feature gates. With no `minor`, the rules of the newest release apply. */
export interface Release {
  minor?: number;
  featureGates: Record<string, boolean>;
}

/** The releases whose controller was recorded and is matched. */
export const RECORDED_MINORS = { first: 23, last: 34 } as const;

/** The newest release whose rules are known. Those after the last recorded one follow its source and documentation. */
export const NEWEST_MINOR = 37;

/** For each gate that affects scaling: the release that brought it, and the one that turned it on by default. */
export const FEATURE_GATES = {
  HPAContainerMetrics: { since: 20, onSince: 27 },
  HPAConfigurableTolerance: { since: 33, onSince: 35 },
  HPAGeneration: { since: 37, onSince: 37 },
  HPAScaleToZero: { since: 16, onSince: 37 },
  LogarithmicScaleDown: { since: 21, onSince: 22 },
  PodDeletionCost: { since: 21, onSince: 22 },
  PodLevelResources: { since: 32, onSince: 34 },
  PodLifecycleSleepAction: { since: 29, onSince: 30 },
} as const;

export type FeatureGate = keyof typeof FEATURE_GATES;

/** The release from which a gate can no longer be turned off. */
const LOCKED_SINCE: Partial<Record<string, number>> = { HPAConfigurableTolerance: 37 };

/** With no release stated, a gate that is turned off is taken to describe an older cluster, and is respected. */
export function isLocked({ minor }: Release, gate: string): boolean {
  return minor !== undefined && minor >= (LOCKED_SINCE[gate] ?? Infinity);
}

export function atLeast(release: Release, minor: number): boolean {
  return (release.minor ?? NEWEST_MINOR) >= minor;
}

export function isEnabled(release: Release, gate: FeatureGate): boolean {
  const { since, onSince } = FEATURE_GATES[gate];
  if (isLocked(release, gate)) return true;
  return atLeast(release, since) && (release.featureGates[gate] ?? atLeast(release, onSince));
}
