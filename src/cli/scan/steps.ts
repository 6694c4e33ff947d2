// The two long steps of scanning an autoscaler. Each takes and gives plain data, so that it can run on any thread.
import { dirname } from "node:path";
import { calibrate } from "../../analysis/calibrate/calibrate.js";
import type { Findings } from "../../analysis/calibrate/findings.js";
import { calibrationEffort, type Recommendation, recommend } from "../../analysis/scan/recommend.js";
import { Runner } from "../../analysis/trials/runner.js";
import type { GuardOptions } from "../../analysis/tune/guards.js";
import { type Versions, versionsOf } from "../../engine/version.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { calibratePage } from "../../output/calibrate/page.js";
import { calibratedText } from "../../output/calibrate/scenario.js";
import type { Page } from "../../output/report/page.js";

/** `path` is the scenario's file, and `next` the command that its report suggests. */
export type Step =
  { kind: "calibrate"; path: string; next: string } | { kind: "tune"; path: string; guards: GuardOptions };

export interface Answers {
  calibrate: { findings: Findings & { versions: Versions }; text: string; page: Page };
  tune: Recommendation;
}

export async function runStep<S extends Step>(step: S, jobs: number): Promise<Answers[S["kind"]]> {
  const runner = new Runner(jobs);
  try {
    return (await answerTo(step, runner)) as Answers[S["kind"]];
  } finally {
    await runner.close();
  }
}

async function answerTo(step: Step, runner: Runner): Promise<Answers[keyof Answers]> {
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
