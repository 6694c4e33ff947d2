// Plain manifests, which are edited in place.

import { dirname } from "node:path";
import { uniq } from "es-toolkit";
import type { Field } from "../../input/files/field.js";
import { readTextFile } from "../../input/files/text.js";
import { readDocuments } from "../../input/files/yaml.js";
import { fileOf, isSameObject } from "../../input/manifest/objects.js";
import { readObjects } from "../../input/manifest/read.js";
import { inputError, type Problems } from "../../messages/problems.js";
import { invariant } from "../../sim/invariant.js";
import { editedText, ownText } from "./files.js";
import { kustomizationIn } from "./kustomize.js";
import { type Placement, type Repository, renderedFrom, stepsToTry, type Texts } from "./repository.js";

export function plainRepository(path: string, problems: Problems): Repository {
  const objects = readObjects([path], problems);
  problems.throwIfErrors();
  const files = uniq(objects.map(fileOf));
  const documentsIn = (file: string, texts: Texts): Field[] =>
    readDocuments(texts.has(file) ? { name: file, text: texts.get(file) ?? "" } : readTextFile(file)).map(
      ({ field }) => field,
    );
  const isBuilt = (file: string): boolean =>
    objects.some((object) => object.kustomize && fileOf(object) === file) ||
    kustomizationIn(dirname(file)) !== undefined;
  return {
    description: `the manifests in ${path}`,
    render: (texts) => renderedFrom(files.flatMap((file) => documentsIn(file, texts))),
    place: (steps, { today }) => {
      const placement: Placement = { texts: new Map(), made: new Map(), missed: new Map() };
      for (const step of stepsToTry(steps, placement)) {
        const object = today.find(({ id }) => id === step.id);
        invariant(object !== undefined, "a step has its object");
        const { file } = object.field.place;
        if (isBuilt(file))
          throw inputError(
            "shared-base",
            `${file} is built by Kustomize, and other overlays may share it.`,
            "Give the overlay's folder, and the change goes there.",
          );
        const index = documentsIn(file, placement.texts).findIndex((document) =>
          renderedFrom([document]).some((each) => isSameObject(each, object)),
        );
        const edit = { path: [...object.field.path, ...step.path], value: step.to };
        const text = editedText(placement.texts.get(file) ?? ownText(file) ?? "", [edit], index);
        if (text === undefined) placement.missed.set(step, `in ${file}, an anchor shares it with another field`);
        else {
          placement.texts.set(file, text);
          placement.made.set(step, file);
          placement.missed.delete(step);
        }
      }
      return placement;
    },
  };
}
