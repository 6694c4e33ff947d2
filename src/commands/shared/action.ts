import type { Command } from "commander";
import { type Answer, deliver } from "../../output/answer.js";

/** A command's action, from a function of its arguments and flags that gives its answer. */
export function answering<Inputs extends unknown[]>(
  answerOf: (...inputs: Inputs) => Answer | Promise<Answer>,
): (this: Command, ...inputs: Inputs) => Promise<void> {
  return async function (...inputs) {
    await deliver(await answerOf(...inputs), this.opts().json);
  };
}
