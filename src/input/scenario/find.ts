import { resolve } from "node:path";
import { inputError, nearestName, Problems } from "../../messages/problems.js";
import { isFolder, yamlFilesIn } from "../files/folders.js";
import { readTextFile } from "../files/text.js";
import { readYaml } from "../files/yaml.js";
import { isScenarioDocument } from "../manifest/objects.js";
import { ScenarioSource } from "./source.js";

const EXTENDS = /\bextends["']?\s*:/;

/**
 * The scenarios that these paths name. A folder means the YAML files in and below it that have a `manifests` key, their
 * own or through `extends`, but for those that only hold what others share.
 */
export function findScenarios(paths: string[], problems: Problems): string[] {
  const found = paths.flatMap((path) => {
    const files = isFolder(path) ? scenariosIn(path, problems) : [path];
    if (files.length > 0 || problems.errors.length > 0) return files;
    const hint = "A scenario is a YAML file with a `manifests` key. `hpa-sim init MANIFEST` writes one.";
    throw inputError("no-scenario", `There is no scenario in ${path}.`, hint);
  });
  problems.throwIfErrors();
  return [...new Set(found)];
}

function scenariosIn(folder: string, problems: Problems): string[] {
  const files = yamlFilesIn(folder, true);
  const bases = new Set(files.flatMap(basesOf).map((path) => resolve(path)));
  return files.filter((file) => (bases.has(resolve(file)) ? standsAlone(file, problems) : isScenario(file, problems)));
}

/** A mistake in `extends` is reported when the file is loaded. */
function basesOf(file: string): string[] {
  const read = (): string[] =>
    EXTENDS.test(readTextFile(file).text) ? ScenarioSource.fromFile(file).document.paths.slice(1) : [];
  return new Problems().attempt(read) ?? [];
}

/** A file that others extend is a scenario too if it is whole and has something to check. */
function standsAlone(file: string, problems: Problems): boolean {
  const loaded = new Problems().attempt(() => ScenarioSource.fromFile(file).load());
  if (loaded?.scenario.expect.length) return true;
  const why = loaded ? "has no expectations" : "is not a complete scenario";
  problems.note("shared-settings", `Others extend this file. It ${why}, so it is not run by itself.`, undefined, {
    file,
  });
  return false;
}

/** A file that was meant to be one and is passed over gets a word, or its expectations would seem to pass. */
function isScenario(file: string, problems: Problems): boolean {
  const json = /\.json$/i.test(file);
  const source = json ? new Problems().attempt(() => readTextFile(file)) : readTextFile(file);
  if (!source || !(json ? /"manifests"\s*:/ : /manifests|expect|extends/).test(source.text)) return false;
  const documents = new Problems().attempt(() => readYaml(source));
  // A scenario that does not parse must be reported.
  if (!documents) return !json && /^["']?(manifests|extends)["']?\s*:/m.test(source.text);
  const listed = documents.some(isScenarioDocument);
  if (listed && !json) return true;
  const lookalike = documents.find(({ keys }) => keys.includes("expect") && !keys.includes("kind"));
  const misspelt = !listed && lookalike?.keys.find((key) => nearestName(key, ["manifests"]));
  if (misspelt) {
    problems.error(
      "unknown-key",
      `"${misspelt}" is not a key.`,
      'Did you mean "manifests"?',
      lookalike?.get(misspelt).place,
    );
  } else if (listed || lookalike) {
    const [why, hint] = listed
      ? ["only the YAML files in a folder are read", "Name it on the command line, or rename it to end in .yaml."]
      : ["it has no `manifests` key", "Add one. With --manifest, `manifests: []` is enough."];
    problems.warn("skipped-file", `This looks like a scenario, but is left out: ${why}.`, hint, { file });
  }
  return false;
}
