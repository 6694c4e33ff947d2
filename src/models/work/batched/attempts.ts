import type { Retries } from "../service-settings.js";
import type { FailedBy } from "../station.js";
import type { Chance } from "./chance.js";

/** The requests that are on one attempt. */
class Attempt {
  /** Sent in this step, and not yet let in or turned away. */
  sent = 0;
  /** In a pod. */
  open = 0;
  backingOff = 0;
  /** Those that back off, in groups that come due evenly over a time. The times of two groups may overlap. */
  private groups: { fromSeconds: number; toSeconds: number; count: number }[] = [];
  /** The mean time that the attempts before it spent in pods. */
  earlierSeconds = 0;

  /** `pausedSeconds` is the sum of the pauses before it. */
  constructor(
    readonly pauseSeconds: number,
    readonly pausedSeconds: number,
  ) {}

  backOff(fromSeconds: number, toSeconds: number, count: number): void {
    this.groups.push({ fromSeconds, toSeconds, count });
    this.backingOff += count;
  }

  /** Sends those that are due, and returns how many they are. */
  sendDue(seconds: number, chance: Chance): number {
    let due = 0;
    for (const group of this.groups) {
      const { fromSeconds, toSeconds, count } = group;
      if (seconds < fromSeconds) continue;
      const part =
        seconds >= toSeconds ? count : chance.round((count * (seconds - fromSeconds)) / (toSeconds - fromSeconds));
      group.fromSeconds = seconds;
      group.count -= part;
      due += part;
    }
    if (due > 0) this.groups = this.groups.filter(({ count }) => count > 0);
    this.backingOff -= due;
    this.sent += due;
    return due;
  }
}

/** Which attempt a service's requests are on. Lanes do not tell attempts apart, so each outcome is drawn from the mix. */
export class Attempts {
  backingOff = 0;
  private readonly attempts = [new Attempt(0, 0)];

  constructor(
    retries: Retries | undefined,
    networkSeconds: number,
    private readonly chance: Chance,
    private readonly failedBy: FailedBy,
  ) {
    for (let attempt = 1; retries && attempt < retries.attempts; attempt++) {
      const pause =
        networkSeconds + retries.backoffSeconds * retries.factor ** (attempt - 1) * (1 - retries.jitter / 2);
      this.attempts.push(new Attempt(pause, this.attempts[attempt - 1].pausedSeconds + pause));
    }
  }

  get count(): number {
    return this.attempts.length;
  }

  /** The pauses of a request that makes every attempt. */
  get lastPausedSeconds(): number {
    return this.attempts[this.attempts.length - 1].pausedSeconds;
  }

  /** Sends these first attempts, and the later ones that are due. Returns how many of those there are. */
  send(firstAttempts: number, untilSeconds: number): number {
    this.attempts[0].sent += firstAttempts;
    if (this.backingOff === 0) return 0;
    let retried = 0;
    for (const attempt of this.attempts) retried += attempt.sendDue(untilSeconds, this.chance);
    this.backingOff -= retried;
    return retried;
  }

  /** All that were sent, and have not been turned away, are in pods. */
  letIn(): void {
    for (const attempt of this.attempts) {
      attempt.open += attempt.sent;
      attempt.sent = 0;
    }
  }

  /** Ends this many attempts: with no `cause`, they were completed. A failure took `seconds` in its pod. */
  end(
    count: number,
    among: "sent" | "open",
    cause: keyof FailedBy | undefined,
    seconds: number,
    step: { fromSeconds: number; toSeconds: number },
  ): void {
    const { attempts, chance } = this;
    let [left, pool] = [count, 0];
    for (const attempt of attempts) pool += attempt[among];
    for (let index = 0; left > 0; index++) {
      const attempt = attempts[index];
      const own = attempt[among];
      const drawn = own === pool ? left : chance.binomial(left, own / pool);
      const part = Math.max(left - (pool - own), Math.min(own, drawn));
      attempt[among] -= part;
      left -= part;
      pool -= own;
      if (!cause || part === 0) continue;
      const next = attempts.at(index + 1);
      if (!next) {
        this.failedBy[cause] += part;
        continue;
      }
      next.earlierSeconds +=
        ((attempt.earlierSeconds + seconds - next.earlierSeconds) * part) / (next.backingOff + part);
      // A retry cannot come in the step of its failure. Moving the whole step on keeps the rate of retries right.
      const delay = Math.max(next.pauseSeconds, step.toSeconds - step.fromSeconds);
      next.backOff(step.fromSeconds + delay, step.toSeconds + delay, part);
      this.backingOff += part;
    }
  }

  /** Fails requests that would time out on every attempt, without waiting for those. Returns the retries that they stand for. */
  giveUp(count: number, step: { fromSeconds: number; toSeconds: number }): number {
    this.end(count, "open", undefined, 0, step);
    this.failedBy.timedOut += count;
    return count * (this.count - 1);
  }

  /** Draws the attempt of a request that is in a pod. */
  draw(): { isLast: boolean; pausedSeconds: number; earlierSeconds: number } | undefined {
    const { attempts } = this;
    let pool = 0;
    for (const { open, sent } of attempts) pool += open + sent;
    let place = this.chance.uniform() * pool;
    for (const [index, { open, sent, pausedSeconds, earlierSeconds }] of attempts.entries()) {
      place -= open + sent;
      if (place < 0) return { isLast: index === attempts.length - 1, pausedSeconds, earlierSeconds };
    }
    return undefined;
  }
}
