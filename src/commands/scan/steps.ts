// The two long steps of scanning an autoscaler. Each takes and gives plain data, so that it can run on any thread.
import { dirname } from "node:path";
import { type Versions, versionsOf } from "../../engine/version.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import type { Page } from "../../output/report/page.js";
import { Runner } from "../../trials/runner.js";
import { calibrate } from "../calibrate/calibrate.js";
import { calibratedText } from "../calibrate/calibrated-file.js";
import type { Findings } from "../calibrate/findings.js";
import { calibratePage } from "../calibrate/page.js";
import type { GuardOptions } from "../tune/guards.js";
import { calibrationEffort, recommend, type TunedAutoscaler } from "./recommend.js";

/** `path` is the scenario's file, and `next` the command that its report suggests. */
export type ScanStep =
  { kind: "calibrate"; path: string; next: string } | { kind: "tune"; path: string; guards: GuardOptions };

export interface StepResults {
  calibrate: { findings: Findings & { versions: Versions }; text: string; page: Page };
  tune: TunedAutoscaler;
}

export async function runStep<S extends ScanStep>(step: S, jobs: number): Promise<StepResults[S["kind"]]> {
  const runner = new Runner(jobs);
  try {
    return (await answerTo(step, runner)) as StepResults[S["kind"]];
  } finally {
    await runner.close();
  }
}

async function answerTo(step: ScanStep, runner: Runner): Promise<StepResults[keyof StepResults]> {
  const source = ScenarioSource.fromFile(step.path);
  if (step.kind === "tune") return recommend(source, step.guards, runner);
  const { scenario } = source.load();
  const calibrated = await calibrate([source], runner, calibrationEffort(scenario));
  return {
    findings: { ...calibrated.findings, versions: versionsOf(scenario) },
    text: calibratedText(calibrated, dirname(step.path)),
    page: calibratePage(calibrated, step.next),
  };
}
