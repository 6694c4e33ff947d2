// The files of a scan.

import { isRecord } from "../../input/files/field.js";
import { yamlText } from "../../input/files/yaml-write.js";
import { withoutCredentials } from "../../input/manifest/credentials.js";
import { isLiveDump, type KubeObject } from "../../input/manifest/objects.js";
import { type ShownManifest, shownManifest } from "../../output/report/shown-manifest.js";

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

/** The user's own autoscaler with the changes made: as a page shows it, and as a file to apply. */
export function changedManifest(original: KubeObject, tuned: KubeObject): { shown: ShownManifest; text: string } {
  const [before, after] = [original, tuned].map((object): KubeObject => {
    const { field } = object;
    const annotations = field.get("metadata", "annotations");
    // Tools such as kubectl and kapp keep a whole copy of the object there, and write it anew.
    const copies = annotations.keys.filter((key) => annotations.get(key).text?.includes('"spec"'));
    const paths = [
      ...(isLiveDump(object) ? SERVER_FIELDS : []),
      ...copies.map((key) => ["metadata", "annotations", key]),
    ];
    const edits = paths
      .filter((path) => field.get(...path).present)
      .map((path) => ({ path: [...field.path, ...path], value: undefined }));
    return { ...object, field: field.edited(edits) };
  });
  return { shown: shownManifest([before], [after]), text: yamlText(struck(after.field.value)) };
}

/** A scan copies a whole cluster's autoscalers, so what is plainly a credential is struck out even here. */
function struck(value: unknown, key = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => struck(item));
  if (isRecord(value))
    return /labels$|selector$/i.test(key)
      ? value
      : Object.fromEntries(Object.entries(value).map(([name, item]) => [name, struck(item, name)]));
  return typeof value === "string" ? withoutCredentials(key, value) : value;
}
