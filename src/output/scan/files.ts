// The files of a scan.
import type { ScanEntry } from "../../analysis/scan/entry.js";
import { VERSION } from "../../engine/version.js";
import { isLiveDump, type KubeObject } from "../../input/manifest/objects.js";
import { type ShownManifest, shownManifest } from "../report/redact.js";
import { totalsOf } from "./words.js";

export const SCAN_FILES = ["index.html", "scan.csv", "scan.json"];
export const TUNED_FILE = "tuned.yaml";
/** `tune` has report.html. */
export const CALIBRATION_REPORT = "calibrate.html";

/** What the cluster adds to an object. A copy that keeps these cannot be applied. */
const SERVER_FIELDS = [
  ["status"],
  ...["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"].map((key) => [
    "metadata",
    key,
  ]),
];

export function scanJson(entries: ScanEntry[]): object {
  return { versions: { hpaSim: VERSION }, totals: totalsOf(entries), autoscalers: entries };
}

/** The user's own autoscaler with the changes made. Unlike `tune`, a scan writes no credential anywhere. */
export function changedManifest(original: KubeObject, tuned: KubeObject): ShownManifest {
  const written = (object: KubeObject): KubeObject => {
    const { field } = object;
    const added = isLiveDump(object) ? SERVER_FIELDS.filter((path) => field.get(...path).present) : [];
    return {
      ...object,
      field: field.edited(added.map((path) => ({ path: [...field.path, ...path], value: undefined }))),
    };
  };
  return shownManifest([written(original)], [written(tuned)]);
}
