import { uniq } from "es-toolkit";
import { Problems } from "../../messages/problems.js";
import { readTextFile } from "../files/text.js";
import { readYaml } from "../files/yaml.js";
import type { ChangedObject } from "./object-edits.js";
import { type KubeObject, objectsIn } from "./objects.js";

/**
 * The whole file that these objects were read from, with each edited one in its place. Undefined unless each is a
 * document of its own in a file of Kubernetes objects alone, with no Secret among them.
 */
export function manifestFileText(changed: ChangedObject[]): string | undefined {
  const textOf = ({ field }: KubeObject): string | undefined => field.origin.rewrite?.([]);
  const [name, ...others] = uniq(changed.map(({ before }) => before.field.place.file));
  if (others.length > 0) return undefined;
  const problems = new Problems();
  return problems.attempt(() => {
    const file = changed.every(({ before }) => textOf(before)) && readTextFile(name === "<stdin>" ? "-" : name);
    if (!file) return undefined;
    const documents = readYaml(file);
    objectsIn(documents, problems);
    const secret = documents.some(({ value }) => /"kind":"Secret(List)?"/.test(JSON.stringify(value)));
    if (secret || problems.all.length > 0) return undefined;
    let whole = file.text.replace(/\r\n?/g, "\n");
    for (const { before, after } of changed) {
      const [old, edited] = [before, after].map(textOf);
      if (old === undefined || edited === undefined || !whole.includes(old)) return undefined;
      whole = whole.replace(old, () => edited);
    }
    return file.text.includes("\r\n") ? whole.replaceAll("\n", "\r\n") : whole;
  });
}
