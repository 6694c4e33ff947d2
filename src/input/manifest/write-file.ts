import { Problems } from "../../messages/problems.js";
import { readTextFile } from "../files/text.js";
import { readYaml } from "../files/yaml.js";
import { type KubeObject, objectsIn } from "./objects.js";

/**
 * The whole file that an object was read from, with the edited object in its place. Undefined unless that is a file
 * of Kubernetes objects alone, with no Secret among them.
 */
export function manifestFileText(original: KubeObject, edited: KubeObject): string | undefined {
  const [before, after] = [original, edited].map(({ field }) => field.origin.rewrite?.([]));
  if (before === undefined || after === undefined) return undefined;
  const problems = new Problems();
  return problems.attempt(() => {
    const { file: name } = original.field.place;
    const file = readTextFile(name === "<stdin>" ? "-" : name);
    const documents = readYaml(file);
    objectsIn(documents, problems);
    const secret = documents.some(({ value }) => /"kind":"Secret(List)?"/.test(JSON.stringify(value)));
    const text = file.text.replace(/\r\n?/g, "\n");
    if (secret || problems.all.length > 0 || !text.includes(before)) return undefined;
    const whole = text.replace(before, () => after);
    return file.text.includes("\r\n") ? whole.replaceAll("\n", "\r\n") : whole;
  });
}
