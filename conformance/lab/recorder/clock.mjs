/** Seconds since the Unix epoch. Every time in a recording is read from this one clock. */
export const now = () => Date.now() / 1000;

export const livePods = (run) => run.pods.filter((pod) => !pod.goneAt);
