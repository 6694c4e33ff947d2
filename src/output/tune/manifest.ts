import type { Variants } from "../../analysis/trials/variants.js";
import { manifestText } from "../../input/manifest/write.js";
import { manifestFileText } from "../../input/manifest/write-file.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { shareableManifest } from "../report/redact.js";

export interface TunedManifest {
  file: string;
  text: string;
  /** The autoscalers alone, with any passwords struck out, for the report. */
  autoscalers: string;
  /** The user's file, if the text is the whole of it. */
  replaces?: string;
  /** The keys that `--set` had changed before the search. */
  flagged: string[];
}

export function tunedManifest(variants: Variants, settings: Settings): TunedManifest {
  const { autoscalers: tuned, objects } = variants.load(settings);
  const autoscalers = tuned.map(({ object }) => shareableManifest(object)).join("---\n");
  const [{ object }] = tuned;
  const original = objects.find(
    ({ kind, name, namespace }) => kind === object.kind && name === object.name && namespace === object.namespace,
  );
  const whole = tuned.length === 1 && original ? manifestFileText(original, object) : undefined;
  const text = whole ?? tuned.map((each) => manifestText(each.object)).join("---\n");
  const replaces = whole === undefined ? undefined : original?.field.place.file;
  const flagged = Object.keys(variants.options.set ?? {}).filter((key) => key.startsWith("hpa.") && !(key in settings));
  return { file: isJson(text) ? "tuned.json" : "tuned.yaml", text, autoscalers, replaces, flagged };
}

function isJson(text: string): boolean {
  try {
    return JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}
