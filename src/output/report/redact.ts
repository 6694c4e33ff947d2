// A report is passed around, and a KEDA trigger or an annotation may hold a password in plain text.
import type { Edit, Field } from "../../input/field.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { manifestText } from "../../input/manifest/write.js";

export const REDACTED = "REDACTED";

const SECRET_KEY =
  /(passw(or)?d|secret|token|credentials?|(api|app|access|secret|private)_?key(id)?|connection(string)?|headers)$/i;
const SECRET_IN_TEXT =
  /(:\/\/[^\s/:@]*:)[^\s/]+(?=@)|(\b(?:password|pwd|token|sig|\w*(?:api|access|account)_?key)=)[^\s;&"']+/gi;
/** It is a second copy of the whole manifest, and kubectl writes it anew. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

export function shareableManifest(object: KubeObject): string {
  return manifestText({ ...object, field: object.field.edited(redactions(object.field)) }).replace(
    SECRET_IN_TEXT,
    `$1$2${REDACTED}`,
  );
}

function redactions(field: Field): Edit[] {
  const { path, keys, items, present } = field;
  const key = String(path.at(-1));
  if (key === LAST_APPLIED) return [{ path, value: undefined }];
  if (typeof field.value === "object") return [...keys.map((each) => field.get(each)), ...items].flatMap(redactions);
  return present && SECRET_KEY.test(key) && !path.includes("matchLabels") ? [{ path, value: REDACTED }] : [];
}
