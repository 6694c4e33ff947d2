import { statSync } from "node:fs";
import { Problems } from "../diagnostics.js";
import { readTextFile } from "../files.js";
import { yamlFilesIn } from "../folders.js";
import { readYaml } from "../yaml.js";
import { type KubeObject, objectsIn } from "./objects.js";

/** The objects in files, folders and standard input. A scenario that lies in one of the folders is passed over. */
export function readObjects(paths: string[], problems: Problems): KubeObject[] {
  const files = new Set(paths.flatMap((path) => problems.attempt(() => yamlFilesIn(path, true)) ?? []));
  const documents = [...files].flatMap((file) =>
    (problems.attempt(() => readYaml(readTextFile(file))) ?? []).filter(
      (document) => paths.includes(file) || !document.keys.includes("manifests"),
    ),
  );
  return objectsIn(documents, problems);
}

/** Whether the file is a scenario. One that cannot be read is not, and is left for the caller's reader to report. */
export function isScenarioFile(path: string): boolean {
  if (path !== "-" && !canReadAgain(path)) return false;
  const [first] =
    new Problems().attempt(() => {
      const file = readTextFile(path);
      return file.text.includes("manifests") ? readYaml(file) : [];
    }) ?? [];
  return first?.keys.includes("manifests") ?? false;
}

/** False for a pipe, such as the shell's `<(...)`, whose text is gone once it has been read. */
export function canReadAgain(path: string): boolean {
  try {
    return !path.startsWith("/dev/") && statSync(path).isFile();
  } catch {
    return false;
  }
}

/** For a message that says what was found in place of an autoscaler. */
export function kindsAmong(objects: KubeObject[]): string {
  return objects.length > 0 ? ` The input holds: ${[...new Set(objects.map(({ kind }) => kind))].join(", ")}.` : "";
}
