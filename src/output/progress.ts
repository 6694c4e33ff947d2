import { createRequire } from "node:module";
import type { SingleBar } from "cli-progress";
import { formatDuration } from "../messages/format.js";
import { safeText } from "../messages/text.js";

const BAR_AFTER_SECONDS = 0.7;
/** Until then the code is still being compiled and the workers started, so the pace says little. */
const WARM_AFTER_SECONDS = 1.5;
const ESTIMATE_AFTER_SECONDS = 3;
const LONG_SECONDS = 10;
const LINE_EVERY_SECONDS = 30;
const CORRECTION_AFTER_SECONDS = 5;

/**
 * Tells standard error how long the work will take, once it has proved to be long. A terminal then gets a bar, and a
 * log gets a line now and then.
 */
export class Progress {
  private bar: SingleBar | undefined;
  private readonly startedAt: number;
  private warm = { seconds: 0, share: 0 };
  private said: { atSeconds: number; totalSeconds: number } | undefined;

  constructor(
    private readonly label: string,
    private readonly stream: Pick<NodeJS.WriteStream, "write" | "isTTY"> = process.stderr,
    private readonly now: () => number = Date.now,
  ) {
    this.startedAt = now();
  }

  update(done: number): void {
    const seconds = (this.now() - this.startedAt) / 1000;
    // A search can take more runs than it expected.
    const share = Math.min(0.99, done);
    if (seconds < BAR_AFTER_SECONDS || !(share > 0)) return;
    if (seconds <= WARM_AFTER_SECONDS) this.warm = { seconds, share };
    const since = seconds >= ESTIMATE_AFTER_SECONDS && share > this.warm.share ? this.warm : { seconds: 0, share: 0 };
    const left = ((seconds - since.seconds) * (1 - share)) / (share - since.share);
    if (!this.said) {
      if (seconds >= ESTIMATE_AFTER_SECONDS && seconds + left >= LONG_SECONDS)
        this.say(`this will take about ${roughly(seconds + left)}.`, seconds, left);
    } else if (!this.stream.isTTY) {
      const { atSeconds, totalSeconds } = this.said;
      // The first estimate comes from code that is still cold, so one that was far too long is corrected soon.
      const pause = seconds + left < totalSeconds / 2 ? CORRECTION_AFTER_SECONDS : LINE_EVERY_SECONDS;
      if (seconds - atSeconds >= Math.max(pause, seconds / 10))
        this.say(
          done > share
            ? "still working, for longer than was expected."
            : `${Math.floor(share * 100)}% done, about ${roughly(left)} left.`,
          seconds,
          left,
        );
    }
    if (this.stream.isTTY) this.draw(share, left);
  }

  /** Takes the bar away, so that something else can be printed. The next update draws it again. */
  clear(): void {
    this.bar?.stop();
    this.bar = undefined;
  }

  private say(text: string, seconds: number, leftSeconds: number): void {
    this.clear();
    this.stream.write(`${safeText(this.label)}: ${text}\n`);
    this.said = { atSeconds: seconds, totalSeconds: seconds + leftSeconds };
  }

  private draw(share: number, leftSeconds: number): void {
    if (!this.bar) {
      const { SingleBar, Presets } = createRequire(import.meta.url)("cli-progress") as typeof import("cli-progress");
      this.bar = new SingleBar(
        { format: "{label} {bar} {percentage}% {left}", clearOnComplete: true, linewrap: true },
        Presets.shades_classic,
      );
      this.bar.start(1000, 0, { label: safeText(this.label), left: "" });
    }
    this.bar.update(Math.floor(share * 1000), { left: `about ${roughly(leftSeconds)} left` });
  }
}

/** No more exact than an estimate is. */
function roughly(seconds: number): string {
  const step = seconds < 10 ? 1 : seconds < 90 ? 5 : seconds < 5400 ? 60 : 1800;
  return formatDuration(Math.max(1, Math.round(seconds / step)) * step);
}
