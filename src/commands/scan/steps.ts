// The long steps of scanning an autoscaler. Each takes and gives plain data, so that it can run on any thread.

import { dirname } from "node:path";
import { type Versions, versionsOf } from "../../engine/version.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { asInputError } from "../../messages/problems.js";
import type { Page } from "../../output/report/page.js";
import { Pool } from "../../trials/pool.js";
import { Runner } from "../../trials/runner.js";
import { calibrate } from "../calibrate/calibrate.js";
import { calibratedText } from "../calibrate/calibrated-file.js";
import type { Findings } from "../calibrate/findings.js";
import { calibratePage } from "../calibrate/page.js";
import type { GuardOptions } from "../tune/guards/guards.js";
import { recommend, type TunedAutoscaler } from "./recommend.js";

export interface CalibrateOrder {
  /** The pulled scenario. */
  path: string;
}

export interface TuneOrder {
  /** The calibrated scenario. */
  path: string;
  guards: GuardOptions;
}

export interface CalibratedAutoscaler {
  findings: Findings & { versions: Versions };
  text: string;
  page: Page;
}

/** An InputError would lose its diagnostics between threads. */
export type Reply<T> = { answer: T } | { errors: Diagnostic[] };

/** `jobs` is how many threads its trials may use. */
export function calibrateStep({ path, jobs }: CalibrateOrder & { jobs: number }): Promise<Reply<CalibratedAutoscaler>> {
  return replyOf(jobs, async (runner) => {
    const source = ScenarioSource.fromFile(path);
    const { scenario } = source.load();
    const calibrated = await calibrate([source], runner, { isBrief: true });
    return {
      findings: { ...calibrated.findings, versions: versionsOf(scenario) },
      text: calibratedText(calibrated, dirname(path)),
      page: calibratePage(calibrated, [path], dirname(path)),
    };
  });
}

export function tuneStep({
  path,
  guards,
  jobs,
}: TuneOrder & { jobs: number }): Promise<Reply<TunedAutoscaler | undefined>> {
  return replyOf(jobs, async (runner) => recommend(ScenarioSource.fromFile(path), guards, runner));
}

async function replyOf<T>(jobs: number, work: (runner: Runner) => Promise<T>): Promise<Reply<T>> {
  const pool = new Pool(jobs);
  try {
    return { answer: await work(new Runner(pool)) };
  } catch (error) {
    return { errors: asInputError(error).diagnostics };
  } finally {
    await pool.close();
  }
}
