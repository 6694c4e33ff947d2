import { yamlText } from "../../input/files/yaml-write.js";
import type { AnyAutoscaler } from "../../input/manifest/autoscaler.js";
import { autoscalerObjects } from "../../input/manifest/autoscalers.js";
import type { ChangedObject } from "../../input/manifest/object-edits.js";
import { manifestText } from "../../input/manifest/write.js";
import { manifestFileText } from "../../input/manifest/write-file.js";
import { readPath, type Settings } from "../../input/scenario/overrides.js";
import { type ShownManifest, shownManifest } from "../../output/report/shown-manifest.js";
import { changedObjects, pairedWithOriginals } from "../../trials/changed-objects.js";
import type { Variants } from "../../trials/variants.js";
import { forTodaysRequests } from "./advice/requests.js";

export interface TunedManifest {
  file: string;
  text: string;
  shown: ShownManifest;
  /** The user's file, if the text is the whole of it. */
  replaces?: string;
  /** The workload changes too, and the text does not hold it. */
  isPart: boolean;
  /** The keys that `--set` had changed before the search. */
  flagged: string[];
}

export function isOfAutoscaler(key: string): boolean {
  return readPath(key).path[0] === "hpa";
}

export const PATCH_FILE = "patch.yaml";
export const SCHEDULED_FILE = "scheduled.yaml";

/** The ScaledObject that these settings make of an HPA. */
export function scheduledText({ object }: Pick<AnyAutoscaler, "object">): string {
  return `# This takes over the HPA, and needs KEDA. Apply it together with the changes to the workload in ${PATCH_FILE}.\n${yamlText(object.field.value)}`;
}

/** Stands above an autoscaler whose recommendation also changes a workload that the file does not hold. */
export const PART_NOTE = `# This is only the autoscaler's part, with a target that suits today's requests. ${PATCH_FILE} has the whole change.\n`;

export function tunedManifest(variants: Variants, settings: Settings): TunedManifest {
  const workload = changedObjects(variants, settings).find(({ after }) => autoscalerObjects([after]).length === 0);
  const pairsWith = (set: Settings): ChangedObject[] => {
    const { autoscalers, objects } = variants.load(set);
    return pairedWithOriginals(autoscalers, objects);
  };
  const withWorkload = workload && manifestFileText([...pairsWith(settings), workload]);
  const isPart = workload !== undefined && withWorkload === undefined;
  const pairs = pairsWith(isPart ? forTodaysRequests(settings, variants.scenarioOf) : settings);
  const [originals, tuned] = [pairs.map(({ before }) => before), pairs.map(({ after }) => after)];
  const whole = withWorkload ?? (pairs.length === 1 ? manifestFileText(pairs) : undefined);
  const text = whole ?? tuned.map(manifestText).join("---\n");
  return {
    file: isJson(text) ? "tuned.json" : "tuned.yaml",
    text: isPart && !isJson(text) ? PART_NOTE + text : text,
    shown: shownManifest(originals, tuned),
    replaces: whole === undefined ? undefined : originals[0].field.place.file,
    isPart,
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
