export interface ServiceSettings {
  balancing: "roundRobin" | "random" | "leastBusy";
  /** The requests that may wait in one pod. */
  queueLimit: number;
  /** From sending an attempt until the client gives up on it. */
  timeoutSeconds?: number;
  /** How long the load balancer goes on routing to a pod that is deleted or unready. */
  routingLagSeconds: number;
  /** The round trip between the client and the pod, which every attempt takes on top of its time in the pod. */
  networkSeconds: number;
  retries?: Retries;
  /** Set if each client stays with its pod, until that goes or the connection reaches its age. */
  connections?: { count: number; maxAgeSeconds?: number };
}

export interface Retries {
  /** In all, so the first counts. */
  attempts: number;
  /** The pause before the second attempt. */
  backoffSeconds: number;
  /** Each later pause is this many times the one before. */
  factor: number;
  /** Each pause is shortened at random by up to this share. */
  jitter: number;
}
