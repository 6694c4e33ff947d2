// What the pods of the made-up cluster do with their work in one step. Each kind sets every pod's `cores`, and tallies the outcome.
export const STEP = 5;
const TIMEOUT_SECONDS = 10;

/** Requests are a fluid, and their latency comes from queueing formulas for the CPU and for the worker threads. */
export class Requests {
  waiting = 0;
  held = 0;

  constructor(workload) {
    this.workload = workload;
    this.peakRate = workload.cores / workload.cpu;
  }

  step(now, arrivals, pods, policy, tally) {
    const { cpu, io, idle, threads, slots } = this.workload;
    const ready = pods.filter((pod) => pod.readyAt <= now && pod.goneAt === undefined);
    const most = Math.min(threads, policy.limit);
    const free = ready.reduce((total, pod) => total + Math.max(0.05, most - idle - pod.spike), 0);
    const [byCpu, bySlots] = [free / cpu, (ready.length * slots) / (cpu + io)].map((rate) => rate * STEP || 1e-9);
    const capacity = Math.min(byCpu, bySlots);
    const done = Math.min(this.waiting + arrivals, capacity);
    this.waiting += arrivals - done;
    const failed = Math.max(0, this.waiting - (capacity * TIMEOUT_SECONDS) / STEP);
    this.waiting -= failed;
    const [cpuUse, slotUse] = [byCpu, bySlots].map((limit) => Math.min(0.97, done / limit));
    const serving = io + cpu / (1 - cpuUse ** Math.max(1, most));
    const forSlot = (serving * slotUse ** (Math.sqrt(2 * slots + 2) - 1)) / (slots * (1 - slotUse));
    tally.complete(done, serving + forSlot + (this.waiting / capacity) * STEP);
    tally.failed += failed;
    const weights = ready.reduce((total, { weight }) => total + weight, 0);
    for (const pod of pods) pod.cores = idle + pod.spike;
    for (const pod of ready) pod.cores = Math.min(most, pod.cores + (done * cpu * pod.weight) / weights / STEP);
  }

  /** Gives when the pod is gone. */
  stop(_pod, now) {
    return now + STEP;
  }
}

/** Each message is followed. It goes to the slot that is free first, and starts again if its pod is killed. */
export class Messages {
  line = [];
  next = 0;
  held = 0;

  constructor(workload, random) {
    Object.assign(this, { workload, random, peakRate: workload.queue.rate });
  }

  get waiting() {
    return this.line.length - this.next;
  }

  step(now, arrivals, pods, _policy, tally) {
    const { queue, slots, idle } = this.workload;
    const times = Array.from({ length: arrivals }, () => now + STEP * this.random.uniform()).sort((a, b) => a - b);
    for (const at of times) this.line.push({ at, seconds: this.random.lognormal(queue.seconds, queue.sigma) });
    for (const pod of pods) pod.slots ??= Array.from({ length: slots }, () => ({ freeAt: pod.readyAt }));
    const open = pods.filter(({ goneAt }) => goneAt === undefined).flatMap((pod) => pod.slots);
    const finish = (slot) => {
      if (slot.message) tally.complete(1, slot.freeAt - slot.message.at);
      slot.message = undefined;
    };
    while (this.waiting > 0) {
      const slot = open.reduce((first, other) => (other.freeAt < first.freeAt ? other : first));
      const message = this.line[this.next];
      const start = Math.max(slot.freeAt, message.at, now);
      if (start >= now + STEP) break;
      finish(slot);
      Object.assign(slot, { message, freeAt: start + message.seconds });
      this.next++;
    }
    if (this.next > 10_000) [this.line, this.next] = [this.line.slice(this.next), 0];
    this.held = 0;
    for (const pod of pods) {
      for (const slot of pod.slots) if (slot.freeAt <= now + STEP) finish(slot);
      const busy = pod.slots.filter(({ message }) => message).length;
      this.held += busy;
      pod.cores = idle + (0.6 * this.workload.request * busy) / slots;
    }
  }

  stop(pod, now, { grace }, tally) {
    for (const slot of (pod.slots ?? []).filter(({ message, freeAt }) => message && freeAt > now + grace)) {
      this.line.splice(this.next, 0, slot.message);
      Object.assign(slot, { message: undefined, freeAt: now + grace });
      tally.failed++;
    }
    return Math.min(now + grace, Math.max(now, ...(pod.slots ?? []).map(({ freeAt }) => freeAt))) + STEP;
  }
}
