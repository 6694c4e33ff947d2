import { inputError, nearestName, Problems } from "../diagnostics.js";
import { readTextFile } from "../files.js";
import { isFolder, yamlFilesIn } from "../folders.js";
import { readYaml } from "../yaml.js";

/** The scenarios that these paths name. A folder means the YAML files in and below it that have a `manifests` key. */
export function findScenarios(paths: string[], problems: Problems): string[] {
  const found = paths.flatMap((path) => {
    const files = isFolder(path) ? yamlFilesIn(path, true).filter((file) => isScenario(file, problems)) : [path];
    if (files.length > 0 || problems.errors.length > 0) return files;
    const hint = "A scenario is a YAML file with a `manifests` key. `hpa-sim init MANIFEST` writes one.";
    throw inputError("no-scenario", `There is no scenario in ${path}.`, hint);
  });
  problems.throwIfErrors();
  return [...new Set(found)];
}

/** A file that was meant to be one and is passed over gets a word, or its expectations would seem to pass. */
function isScenario(file: string, problems: Problems): boolean {
  const json = /\.json$/i.test(file);
  const source = json ? new Problems().attempt(() => readTextFile(file)) : readTextFile(file);
  if (!source || !(json ? /"manifests"\s*:/ : /manifests|expect/).test(source.text)) return false;
  const documents = new Problems().attempt(() => readYaml(source));
  // A scenario that does not parse must be reported.
  if (!documents) return !json && /^["']?manifests["']?\s*:/m.test(source.text);
  const listed = documents.some(({ keys }) => keys.includes("manifests"));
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
      ? ["a folder stands for its YAML files alone", "Name it on the command line, or call it .yaml."]
      : ["it has no `manifests` key", "Add one. With --manifest, `manifests: []` will do."];
    problems.warn("skipped-file", `This looks like a scenario, but is left out: ${why}.`, hint, { file });
  }
  return false;
}
