/** What a ReplicaSet knows of a pod when it picks one to delete. How busy the pod is plays no part. */
export interface DeletionCandidate {
  uid: number | string;
  scheduled: boolean;
  running: boolean;
  ready: boolean;
  deletionCost: number;
  /** Pods of the same workload on its node. */
  siblings: number;
  readyForSeconds: number;
  restarts: number;
  ageSeconds: number;
}

/** Sorts the pod to delete first to the front. `logarithmic` is the gate LogarithmicScaleDown. */
export function scaleDownOrder(logarithmic: boolean): (a: DeletionCandidate, b: DeletionCandidate) => number {
  const younger = (a: DeletionCandidate, b: DeletionCandidate, key: "readyForSeconds" | "ageSeconds"): number => {
    if (a[key] === b[key]) return 0;
    return logarithmic ? ageRank(a[key]) - ageRank(b[key]) || byUid(a, b) : a[key] - b[key];
  };
  return (a, b) =>
    +a.scheduled - +b.scheduled ||
    +a.running - +b.running ||
    +a.ready - +b.ready ||
    a.deletionCost - b.deletionCost ||
    b.siblings - a.siblings ||
    (a.ready ? younger(a, b, "readyForSeconds") : 0) ||
    b.restarts - a.restarts ||
    younger(a, b, "ageSeconds") ||
    byUid(a, b);
}

function ageRank(seconds: number): number {
  return seconds > 0 ? Math.floor(Math.log2(seconds * 1e9)) : -1;
}

function byUid(a: DeletionCandidate, b: DeletionCandidate): number {
  return a.uid < b.uid ? -1 : +(a.uid > b.uid);
}
