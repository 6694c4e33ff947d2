import { createRequire } from "node:module";
import type { SingleBar } from "cli-progress";
import { formatDuration } from "../engine/format.js";
import { safeText } from "./terminal.js";

const QUIET_MILLISECONDS = 700;

/** A bar on a terminal's standard error. It shows only once the work has proved to be long. */
export class Progress {
  private bar: SingleBar | undefined;
  private readonly startedAt = Date.now();

  constructor(private readonly label: string) {}

  /** Undefined when there is no terminal to draw on. */
  get listener(): ((share: number) => void) | undefined {
    return process.stderr.isTTY ? (share) => this.update(share) : undefined;
  }

  update(share: number): void {
    if (!process.stderr.isTTY || Date.now() - this.startedAt < QUIET_MILLISECONDS) return;
    if (!this.bar) {
      const { SingleBar, Presets } = createRequire(import.meta.url)("cli-progress") as typeof import("cli-progress");
      this.bar = new SingleBar(
        { format: "{label} {bar} {percentage}% {left}", clearOnComplete: true, linewrap: true },
        Presets.shades_classic,
      );
      this.bar.start(1000, 0, { label: safeText(this.label), left: "" });
    }
    const seconds = Math.ceil((((Date.now() - this.startedAt) / 1000) * (1 - share)) / share);
    const left = seconds > 0 && seconds < Infinity ? `about ${formatDuration(seconds)} left` : "";
    this.bar.update(Math.min(999, Math.floor(share * 1000)), { left });
    // The run never yields, so the bar's own timer cannot draw it.
    this.bar.render();
  }

  stop(): void {
    this.bar?.stop();
  }
}
