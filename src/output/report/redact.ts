// A report is passed around, and a KEDA trigger or an annotation may hold a password in plain text.

import type { Edit, Field } from "../../input/field.js";
import { isSecretKey, REDACTED, withoutCredentials } from "../../input/manifest/credentials.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { manifestText } from "../../input/manifest/write.js";

/** It is a second copy of the whole manifest, and kubectl writes it anew. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

export function shareableManifest(object: KubeObject): string {
  return withoutCredentials("", manifestText({ ...object, field: object.field.edited(redactions(object.field)) }));
}

function redactions(field: Field): Edit[] {
  const { path, keys, items, present } = field;
  const key = String(path.at(-1));
  if (key === LAST_APPLIED) return [{ path, value: undefined }];
  if (typeof field.value === "object") return [...keys.map((each) => field.get(each)), ...items].flatMap(redactions);
  const selects = path.includes("matchLabels") || path.includes("matchExpressions");
  return present && isSecretKey(key) && !selects ? [{ path, value: REDACTED }] : [];
}
