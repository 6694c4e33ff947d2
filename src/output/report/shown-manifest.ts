// Autoscalers as a page shows them. A page is passed around, so it holds only the fields that the simulation reads.

import { diffLines } from "diff";
import { canonicalJson } from "../../input/files/field.js";
import { yamlText } from "../../input/files/yaml-write.js";
import { REDACTED } from "../../input/manifest/credentials.js";
import { essenceOf } from "../../input/manifest/essence.js";
import type { KubeObject } from "../../input/manifest/objects.js";

export interface ShownManifest {
  text: string;
  /** Counting from 0. */
  changedLines: number[];
  /** Something was left out, so it cannot be applied as it stands. */
  redacted: boolean;
}

export function shownManifest(originals: KubeObject[], changed: KubeObject[]): ShownManifest {
  const [before, text] = [originals, changed].map((objects) =>
    objects.map(({ field }) => yamlText(essenceOf(field.value))).join("---\n"),
  );
  const isNew = diffLines(before, text).flatMap(({ added, removed, count }) =>
    removed ? [] : Array.from({ length: count }, () => added),
  );
  return {
    text,
    changedLines: isNew.flatMap((added, line) => (added ? [line] : [])),
    redacted: changed.some(({ field }) => !isWhole(field.value)),
  };
}

/** Whether the simulation reads all of an object. */
export function isWhole(object: unknown): boolean {
  return canonicalJson(essenceOf(object)) === canonicalJson(object) && !canonicalJson(object).includes(REDACTED);
}

export function cautionFor(realFile: string): string {
  return `This copy has only the fields that the simulation reads, so do not apply it. The whole object is in ${realFile}.`;
}
