import { statSync } from "node:fs";
import { Problems } from "../../messages/problems.js";
import { readTextFile } from "../files/text.js";
import { readYaml } from "../files/yaml.js";
import { ManifestReader } from "./folder/reader.js";
import { isScenarioDocument, type KubeObject } from "./objects.js";

/** The objects in files, folders and standard input. What a folder holds besides is skipped, with a warning. */
export function readObjects(paths: string[], problems: Problems, taken: string[] = []): KubeObject[] {
  const reader = new ManifestReader(problems, { taken });
  for (const path of paths) reader.addPath(path);
  return reader.finish();
}

/** Whether the file is a scenario. One that cannot be read is not, and is left for the caller's reader to report. */
export function isScenarioFile(path: string): boolean {
  if (path !== "-" && !canReadAgain(path)) return false;
  const [first] =
    new Problems().attempt(() => {
      const file = readTextFile(path);
      return /(manifests|extends)["']?\s*:/.test(file.text) ? readYaml(file) : [];
    }) ?? [];
  return first !== undefined && isScenarioDocument(first);
}

/** False for a pipe, such as the shell's `<(...)`, whose text is gone once it has been read. */
export function canReadAgain(path: string): boolean {
  try {
    return !path.startsWith("/dev/") && statSync(path).isFile();
  } catch {
    return false;
  }
}
