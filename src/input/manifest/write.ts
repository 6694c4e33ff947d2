import { yamlText } from "../files/yaml-write.js";
import type { KubeObject } from "./objects.js";

/** An object as YAML, with any edits made to it. One that is a document of its own keeps its comments and layout. */
export function manifestText({ field }: KubeObject): string {
  const own = field.path.length === 0 ? field.origin.rewrite?.([]) : undefined;
  return own === undefined ? yamlText(field.value) : `${own.replace(/^\s*---[ \t]*\n/, "").trimEnd()}\n`;
}
