// What the thread of one of scan's lanes runs. It writes no file.
import { parentPort, workerData } from "node:worker_threads";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { InputError } from "../../messages/problems.js";
import { runStep, type ScanStep, type StepResults } from "./steps.js";

export type Reply = { answer: StepResults[keyof StepResults] } | { errors: Diagnostic[] };

parentPort?.on("message", async (step: ScanStep) => {
  try {
    parentPort?.postMessage({ answer: await runStep(step, workerData) } satisfies Reply);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    parentPort?.postMessage({ errors: error.diagnostics } satisfies Reply);
  }
});
