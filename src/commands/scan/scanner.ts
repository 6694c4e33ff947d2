// Takes one autoscaler through `pull`, `calibrate` and `tune`, and writes the files of each.

import { join } from "node:path";
import { unionBy } from "es-toolkit";
import pLimit from "p-limit";
import { recordedRisks } from "../../checks/risks/risk.js";
import type { Chosen } from "../../draft/choose.js";
import { CALIBRATED, SCENARIO_FILE } from "../../draft/scenario-text.js";
import type { AnyAutoscaler } from "../../input/manifest/autoscaler.js";
import { inlineCopy } from "../../input/manifest/copy.js";
import { withoutCredentials } from "../../input/manifest/credentials.js";
import { editsIn, patchText } from "../../input/manifest/object-edits.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { queueOf } from "../../input/manifest/queues.js";
import { setupOf } from "../../input/manifest/setup.js";
import { isOfWorkload } from "../../input/manifest/workload-edits.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { inTurn } from "../../input/scenario/settings.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { formatInstant } from "../../messages/format.js";
import { firstOfEachCode, InputError, Problems } from "../../messages/problems.js";
import { jsonText, shellQuote } from "../../messages/text.js";
import { saveFiles } from "../../output/files/folder.js";
import type { Page } from "../../output/report/page.js";
import { objectsChangedBy } from "../../trials/changed-objects.js";
import { savePulled } from "../pull/files.js";
import { editedAutoscaler, type PulledRecording, type PullOptions, pullAutoscaler } from "../pull/pull.js";
import { replayCommand } from "../shared/replay-command.js";
import type { GuardOptions } from "../tune/guards/guards.js";
import { PART_NOTE, PATCH_FILE, SCHEDULED_FILE, scheduledText, type TunedManifest } from "../tune/manifest.js";
import { tunePage } from "../tune/page.js";
import { blankEntry, type ScanEntry } from "./entry.js";
import { CALIBRATION_REPORT, changedManifest, TUNED_FILE } from "./files.js";
import { obstacleIn, scanConclusionOf } from "./recommend.js";
import type { ScanThreads } from "./threads.js";
import { type PlainAnswer, plainAnswer } from "./without-model.js";
import { plainReasonOf, poorFitReason, reasonOf } from "./words.js";

export interface ScanOptions {
  pull: PullOptions;
  guards: GuardOptions;
  out: string;
}

/** What an earlier scan made of an earlier recording. */
const RESULTS = [
  CALIBRATED,
  "calibrate.json",
  CALIBRATION_REPORT,
  "tune.json",
  TUNED_FILE,
  PATCH_FILE,
  SCHEDULED_FILE,
  "report.html",
];
/** Each step's share of an autoscaler's work. */
const SHARES = { pull: 0.2, calibrate: 0.3, tune: 0.5 };

export class Scanner {
  /** The server is asked about one autoscaler at a time, however many cores there are. */
  private readonly oneAtATime = pLimit(1);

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
    // tuned.yaml holds all of the autoscaler, and not only what is simulated.
    const { text } = changedManifest(object, object);
    return [...(setup?.objects ?? []).map(inlineCopy), { text, queues: setup?.metrics.map(queueOf) }];
  }

  /** It never throws: whatever goes wrong becomes the entry's reason. `onStep` gets each step's share of the work. */
  async scan(chosen: Chosen, threads: ScanThreads, onStep: (share: number) => void): Promise<ScanEntry> {
    const entry = blankEntry(chosen.object, chosen.name);
    try {
      const recording = await this.pull(chosen, entry);
      onStep(SHARES.pull);
      const fits = recording && !entry.reason && (await this.calibrate(entry, threads));
      onStep(SHARES.calibrate);
      const tuned = fits && (await this.tune(chosen, entry, recording, threads));
      if (recording && !tuned) await this.answerPlainly(chosen, entry, recording);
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

  private async pull(chosen: Chosen, entry: ScanEntry): Promise<PulledRecording | undefined> {
    const pulled = await this.oneAtATime(() => pullAutoscaler(chosen, this.objects, this.options.pull));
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
    return recording;
  }

  /** Gives whether the model fits well enough to recommend from. */
  private async calibrate(entry: ScanEntry, threads: ScanThreads): Promise<boolean> {
    const path = this.pathOf(entry, SCENARIO_FILE);
    const { findings, text, page } = await threads.calibrate({ path });
    Object.assign(entry, { reached: "calibrate", fit: findings.fit });
    entry.diagnostics.push(...findings.warnings);
    const files = {
      [CALIBRATED]: text,
      "calibrate.json": jsonText(findings),
      [CALIBRATION_REPORT]: await reportOf({ ...page, indexed: true }),
    };
    await saveFiles(this.pathOf(entry), files);
    entry.files = [CALIBRATION_REPORT, CALIBRATED];
    if (findings.fit === "poor") entry.reason = poorFitReason(findings);
    return findings.fit !== "poor";
  }

  /** Gives whether a search could be made. */
  private async tune(
    chosen: Chosen,
    entry: ScanEntry,
    recording: PulledRecording,
    threads: ScanThreads,
  ): Promise<boolean> {
    const path = this.pathOf(entry, CALIBRATED);
    const tuned = await threads.tune({ path, guards: this.options.guards });
    if (!tuned) {
      entry.reason = `Only the exact engine is right for this autoscaler, and it is too slow for a scan. \`hpa-sim tune ${shellQuote(path)}\` takes the time.`;
      return false;
    }
    const { tuning, replay } = tuned;
    const conclusion = scanConclusionOf(tuned, recording, entry.diagnostics);
    Object.assign(entry, conclusion, { risks: unionBy(tuning.risks, entry.risks, ({ kind }) => kind) });
    const { files, manifest } = this.changeFiles(chosen, entry, { ...tuned, settings: tuning.best?.settings ?? {} });
    if (tuning.scheduled) files[SCHEDULED_FILE] = scheduledText(this.edited(chosen, tuning.scheduled.settings));
    const page = tunePage(tuning, {
      manifest,
      patch: files[PATCH_FILE],
      overTime: tuned.overTime,
      isBrief: true,
      replay: replayCommand(["test", path], {}, { after: replay, seeds: tuning.scoredSeeds }),
    });
    const json = {
      ...tuning,
      best: tuning.best && { ...tuning.best, edits: entry.edits },
      manifest: manifest?.file ?? null,
    };
    await this.save(
      entry,
      { ...files, "report.html": await reportOf({ ...page, indexed: true }) },
      { "tune.json": jsonText(json) },
    );
    entry.reason = reasonOf(entry, tuned);
    entry.diagnostics.push(...tuning.warnings);
    return true;
  }

  private async answerPlainly(chosen: Chosen, entry: ScanEntry, { policy, objection }: PulledRecording): Promise<void> {
    const source = ScenarioSource.fromFile(this.pathOf(entry, SCENARIO_FILE));
    const answer = plainAnswer(source, entry.risks, policy.matchesManifest !== false && !objection);
    Object.assign(entry, answer.entry);
    await this.save(entry, this.changeFiles(chosen, entry, answer).files);
    [entry.obstacle, entry.reason] = [entry.reason, plainReasonOf(entry)];
  }

  private edited({ object }: Chosen, settings: Settings): AnyAutoscaler {
    return editedAutoscaler(object, this.objects, inTurn(this.options.pull.set, settings), new Problems());
  }

  /** The scenario has only copies, so the change is made again in the user's own objects. It notes the edits in the entry. */
  private changeFiles(
    chosen: Chosen,
    entry: ScanEntry,
    { settings, alone = settings, container }: Omit<PlainAnswer, "entry">,
  ): { files: Record<string, string>; manifest?: TunedManifest } {
    if (entry.outcome !== "change") return { files: {} };
    const changed = objectsChangedBy(settings, [this.edited(chosen, settings)], this.objects, container);
    const isPart = Object.keys(settings).some(isOfWorkload);
    const { text: own, shown } = changedManifest(chosen.object, this.edited(chosen, alone).object);
    const text = isPart ? PART_NOTE + own : own;
    Object.assign(entry, { manifest: shown, edits: changed.flatMap(editsIn) });
    return {
      files: { ...(changed.length > 0 && { [PATCH_FILE]: patchText(changed) }), [TUNED_FILE]: text },
      manifest: { file: TUNED_FILE, text, shown, isPart, flagged: [] },
    };
  }

  /** The page of the scan links to `linked`. */
  private async save(
    entry: ScanEntry,
    linked: Record<string, string>,
    others: Record<string, string> = {},
  ): Promise<void> {
    await saveFiles(this.pathOf(entry), { ...linked, ...others });
    entry.files = [...Object.keys(linked), ...entry.files];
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
