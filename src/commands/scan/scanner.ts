// Takes one autoscaler through `pull`, `calibrate` and `tune`, and writes the files of each.

import { join } from "node:path";
import pLimit from "p-limit";
import type { Chosen } from "../../draft/choose.js";
import { inlineCopy } from "../../input/manifest/copy.js";
import { withoutCredentials } from "../../input/manifest/credentials.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { setupOf } from "../../input/manifest/setup.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { formatInstant } from "../../messages/format.js";
import { firstOfEachCode, InputError, Problems } from "../../messages/problems.js";
import { jsonText, shellQuote } from "../../messages/text.js";
import { saveFiles } from "../../output/files/folder.js";
import type { Page } from "../../output/report/page.js";
import { CALIBRATED } from "../calibrate/calibrated-file.js";
import { SCENARIO_FILE, savePulled } from "../pull/files.js";
import { editedAutoscaler, type PulledRecording, type PullOptions, pullAutoscaler } from "../pull/pull.js";
import { recordedRisks } from "../pull/risk-list.js";
import { replayCommand } from "../shared/replay-command.js";
import type { GuardOptions } from "../tune/guards/guards.js";
import { tunePage } from "../tune/page.js";
import { blankEntry, type ScanEntry } from "./entry.js";
import { CALIBRATION_REPORT, changedManifest, TUNED_FILE } from "./files.js";
import { obstacleIn, scanConclusionOf } from "./recommend.js";
import type { ScanThreads } from "./threads.js";
import { poorFitReason, reasonOf } from "./words.js";

export interface ScanOptions {
  pull: PullOptions;
  guards: GuardOptions;
  out: string;
}

/** What an earlier scan made of an earlier recording. */
const RESULTS = [CALIBRATED, "calibrate.json", CALIBRATION_REPORT, "tune.json", TUNED_FILE, "report.html"];
/** Each step's share of an autoscaler's work. */
const SHARES = { pull: 0.1, calibrate: 0.35, tune: 0.55 };

export class Scanner {
  /** The server is asked about one autoscaler at a time, however many cores there are. */
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly objects: KubeObject[],
    private readonly options: ScanOptions,
  ) {}

  /** What its result depends on in the manifests. A dump's status is no part of it. */
  essenceOf({ object }: Chosen): object[] {
    const problems = new Problems();
    const setup = problems.attempt(() =>
      setupOf(editedAutoscaler(object, this.objects, {}, problems), this.objects, problems),
    );
    return (setup?.objects ?? [object]).map(inlineCopy);
  }

  /** It never throws: whatever goes wrong becomes the entry's reason. `onStep` gets each step's share of the work. */
  async scan(chosen: Chosen, threads: ScanThreads, onStep: (share: number) => void): Promise<ScanEntry> {
    const entry = blankEntry(chosen.object, chosen.name);
    try {
      const recording = await this.pull(chosen, entry);
      onStep(SHARES.pull);
      const fits = recording && (await this.calibrate(entry, threads));
      onStep(SHARES.calibrate);
      if (fits) await this.tune(chosen, entry, recording, threads);
    } catch (error) {
      const errors = error instanceof InputError ? error.diagnostics : [bugIn(error)];
      entry.diagnostics.push(...errors);
      Object.assign(entry, {
        outcome: "unknown",
        trust: "none",
        reason: [errors[0].message, errors[0].hint].join(" ").trim(),
      });
    }
    onStep(SHARES.tune);
    return { ...entry, diagnostics: firstOfEachCode(entry.diagnostics) };
  }

  private pathOf({ folder }: ScanEntry, file = ""): string {
    return join(this.options.out, folder, file);
  }

  /** Gives the recording, if a policy can be tuned on it. */
  private async pull(chosen: Chosen, entry: ScanEntry): Promise<PulledRecording | undefined> {
    if (chosen.object.kind === "ScaledJob") {
      entry.reason =
        "A ScaledJob has no HPA, and so no history to fetch. `hpa-sim init` writes a scenario that `tune` can use.";
      return undefined;
    }
    const pulled = await this.inTurn(() => pullAutoscaler(chosen, this.objects, this.options.pull));
    const { recording, diagnostics } = pulled;
    entry.namespace = pulled.autoscaler.namespace ?? null;
    entry.diagnostics.push(...diagnostics.filter(({ severity }) => severity !== "error"));
    if (!recording) throw new InputError(diagnostics.filter(({ severity }) => severity === "error"));
    const { fromSeconds, toSeconds } = recording.span;
    entry.risks = recordedRisks(recording);
    Object.assign(entry, { reached: "pull", from: formatInstant(fromSeconds), to: formatInstant(toSeconds) });
    await savePulled(pulled, recording, this.pathOf(entry));
    await saveFiles(this.pathOf(entry), {}, (name) => RESULTS.includes(name));
    entry.files = [SCENARIO_FILE];
    entry.reason = obstacleIn(recording) ?? "";
    return entry.reason ? undefined : recording;
  }

  /** Gives whether the model fits well enough to recommend from. */
  private async calibrate(entry: ScanEntry, threads: ScanThreads): Promise<boolean> {
    const next = `hpa-sim tune ${shellQuote(this.pathOf(entry, CALIBRATED))}`;
    const { findings, text, page } = await threads.calibrate({ path: this.pathOf(entry, SCENARIO_FILE), next });
    Object.assign(entry, { reached: "calibrate", fit: findings.fit });
    entry.diagnostics.push(...findings.warnings);
    const files = {
      [CALIBRATED]: text,
      "calibrate.json": jsonText(findings),
      [CALIBRATION_REPORT]: await reportOf(page),
    };
    await saveFiles(this.pathOf(entry), files);
    entry.files = [CALIBRATION_REPORT, CALIBRATED];
    if (findings.fit === "poor") entry.reason = poorFitReason(findings);
    return findings.fit !== "poor";
  }

  private async tune(
    { object }: Chosen,
    entry: ScanEntry,
    recording: PulledRecording,
    threads: ScanThreads,
  ): Promise<void> {
    const { pull, guards } = this.options;
    const path = this.pathOf(entry, CALIBRATED);
    const recommendation = await threads.tune({ path, guards });
    const { tuning, replay } = recommendation;
    const conclusion = scanConclusionOf(recommendation, entry, recording);
    const settings = (tuning.best ?? tuning.nearest)?.settings;
    const edited = (): KubeObject =>
      editedAutoscaler(object, this.objects, { ...pull.set, ...settings }, new Problems()).object;
    const manifest = conclusion.outcome === "change" ? changedManifest(object, edited()) : undefined;
    const page = tunePage(tuning, {
      manifest: manifest && { file: TUNED_FILE, ...manifest, flagged: [] },
      replay: replayCommand(["test", path], {}, { after: { ...replay, ...settings }, seeds: tuning.scoredSeeds }),
    });
    await saveFiles(this.pathOf(entry), {
      "tune.json": jsonText({ ...tuning, manifest: manifest ? TUNED_FILE : null }),
      "report.html": await reportOf(page),
      ...(manifest && { [TUNED_FILE]: manifest.text }),
    });
    Object.assign(entry, conclusion, { manifest: manifest?.shown ?? null });
    entry.reason = reasonOf(entry, tuning);
    entry.diagnostics.push(...tuning.warnings);
    entry.files = [...(manifest ? [TUNED_FILE] : []), "report.html", ...entry.files];
  }
}

async function reportOf(page: Page): Promise<string> {
  const { pagePictures } = await import("../../output/pictures.js");
  return String((await pagePictures(page, ["report"]))["report.html"]);
}

function bugIn(error: unknown): Diagnostic {
  const message = `hpa-sim failed on this autoscaler: ${withoutCredentials("", String(error))}.`;
  const hint =
    "This is a bug, and not a fault in your input. Please report it, with the files in the autoscaler's folder.";
  return { severity: "error", code: "internal-error", message, hint };
}
