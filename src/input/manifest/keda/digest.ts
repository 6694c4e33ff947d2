import { canonicalJson, type Field } from "../../files/field.js";

/** Stands for a spec, which may hold credentials, in a policy, which goes into reports. */
export function digestOf(spec: Field): number {
  const text = canonicalJson(spec.value);
  let digest = 0;
  for (let index = 0; index < text.length; index++) digest = (Math.imul(digest, 31) + text.charCodeAt(index)) | 0;
  return digest;
}
