// Reads a scenario file together with those that it extends.

import { resolve } from "node:path";
import { inputError, Problems } from "../../messages/problems.js";
import { Field, isRecord, type Origin, type Path } from "../files/field.js";
import type { DiskFiles } from "./disk.js";
import type { ScenarioDocument } from "./document.js";
import { FORMS } from "./schema-signal.js";

type Merged = Pick<ScenarioDocument, "root" | "paths">;

export function readScenarioFile(path: string, files: DiskFiles, via: string[] = []): Merged {
  const { root, paths } = withBases(onlyDocument(path, files.documents(path)), path, files, via);
  return { root, paths: [path, ...paths] };
}

/** `own` stands in the file at `path`, to which the files in `via` have led. The result lists only its bases. */
export function withBases(own: Field, path: string, files: DiskFiles, via: string[] = []): Merged {
  const link = own.get("extends");
  if (!link.present) return { root: own, paths: [] };
  if (link.text === undefined)
    throw inputError(
      "invalid-value",
      "extends must be the path of one file.",
      "Write `extends: ../common.yaml`.",
      link.place,
    );
  const basePath = files.pathFrom(path, link.text);
  const chain = [...via, path];
  if (chain.some((earlier) => resolve(earlier) === resolve(basePath))) {
    const message = `These files extend one another in a circle: ${[...chain, basePath].join(", then ")}.`;
    throw inputError("invalid-value", message, "Remove `extends` from one of them.", link.place);
  }
  const problems = new Problems();
  const base = problems.attempt(() => readScenarioFile(basePath, files, chain), link.place);
  problems.throwIfErrors();
  return { root: over(own, base?.root ?? own), paths: base?.paths ?? [] };
}

function onlyDocument(path: string, documents: Field[]): Field {
  const [root] = documents;
  if (root?.get("kind").present && !root.get("manifests").present) {
    const hint = `Run \`hpa-sim init ${path}\` to start a scenario, or \`hpa-sim run --manifest ${path} --metric FILE\`.`;
    throw inputError("not-a-scenario", "This is a manifest, not a scenario.", hint, { file: root.place.file });
  }
  if (documents.length === 1 && isRecord(root.value)) return root;
  throw inputError(
    "not-a-scenario",
    documents.length > 1
      ? "A scenario is one YAML document, and this file has several."
      : "This file is not a scenario.",
    "A scenario is a mapping with a `manifests` key. `hpa-sim init MANIFEST` writes one.",
    { file: path },
  );
}

/** Each value keeps its place in the file that it came from. A name is not handed down: it is a folder of results. */
function over(own: Field, base: Field): Field {
  const inherited = base.edited([{ path: ["name"], value: undefined }]);
  const originOf = (path: Path): Origin => {
    const isOwn = own.get(...path).value !== undefined || inherited.get(...path).value === undefined;
    return (isOwn ? own : base).origin;
  };
  return new Field(merged(own.value, inherited.value), {
    ...own.origin,
    locate: (path) => originOf(path).locate(path),
    commentAt: (path) => originOf(path).commentAt?.(path),
  });
}

/** Mappings merge, and anything else is replaced. So is a signal or a distribution by one of another form. */
function merged(own: unknown, base: unknown): unknown {
  if (!isRecord(own) || !isRecord(base)) return own;
  const formOf = (value: object): string | undefined => FORMS.find((form) => form in value);
  if (formOf(own) && formOf(base) && formOf(own) !== formOf(base)) return own;
  const entries = Object.entries(own).map(([key, value]) => [
    key,
    merged(value, Object.hasOwn(base, key) ? base[key] : undefined),
  ]);
  return { ...base, ...Object.fromEntries(entries) };
}
