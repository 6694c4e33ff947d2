/** What runs first at one instant. Ties on round seconds are routine, and they change replica counts. */
export const Phase = {
  scripted: 0,
  podChange: 1,
  /** After the other pod changes, so that a process which exits right at the deadline is not killed. */
  podKill: 2,
  metricSample: 3,
  kedaPoll: 4,
  /** The sync of an HPA that keeps its own times, which the regular one then reports. */
  ownHpaSync: 5,
  hpaSync: 6,
  timelineRow: 7,
} as const;
