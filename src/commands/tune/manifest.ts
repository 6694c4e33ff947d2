import { isSameObject } from "../../input/manifest/objects.js";
import { manifestText } from "../../input/manifest/write.js";
import { manifestFileText } from "../../input/manifest/write-file.js";
import { readPath, type Settings } from "../../input/scenario/overrides.js";
import { type ShownManifest, shownManifest } from "../../output/report/shown-manifest.js";
import type { Variants } from "../../trials/variants.js";

export interface TunedManifest {
  file: string;
  text: string;
  shown: ShownManifest;
  /** The user's file, if the text is the whole of it. */
  replaces?: string;
  /** The keys that `--set` had changed before the search. */
  flagged: string[];
}

export function isOfAutoscaler(key: string): boolean {
  return readPath(key).path[0] === "hpa";
}

export function tunedManifest(variants: Variants, settings: Settings): TunedManifest {
  const { autoscalers, objects } = variants.load(settings);
  const tuned = autoscalers.map(({ object }) => object);
  const originals = tuned.map((object) => objects.find((other) => isSameObject(other, object)) ?? object);
  const whole = tuned.length === 1 ? manifestFileText(originals[0], tuned[0]) : undefined;
  const text = whole ?? tuned.map(manifestText).join("---\n");
  return {
    file: isJson(text) ? "tuned.json" : "tuned.yaml",
    text,
    shown: shownManifest(originals, tuned),
    replaces: whole === undefined ? undefined : originals[0].field.place.file,
    flagged: Object.keys(variants.options.set ?? {}).filter((key) => isOfAutoscaler(key) && !(key in settings)),
  };
}

function isJson(text: string): boolean {
  try {
    return JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}
