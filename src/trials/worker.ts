// What a worker thread runs. It reads and writes no file.

import type { Order } from "./pool.js";
import { runTrial, type Trial } from "./trial.js";

export default function run({ task, done }: Order): Trial {
  return runTrial(task, (share) => {
    done[0] = share;
  });
}

/** Returns as soon as this file is loaded. */
export function start(): void {}
