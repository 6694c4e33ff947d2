// Reads manifests from files and folders. A file that the user names must be readable. A folder may hold anything else too.

import { dirname, resolve } from "node:path";
import { difference } from "es-toolkit";
import type { Place } from "../../../messages/diagnostic.js";
import { Problems } from "../../../messages/problems.js";
import type { Field } from "../../files/field.js";
import { filesIn, isFolder } from "../../files/folders.js";
import { templateIn } from "../../files/templates.js";
import { readTextFile, type TextFile } from "../../files/text.js";
import { readDocuments, type YamlDocument } from "../../files/yaml.js";
import { isAutoscaler } from "../autoscalers.js";
import { indexOf } from "../object-index.js";
import { fileOf, type KubeObject, objectsIn } from "../objects.js";
import { isKustomization, Kustomizations } from "./kustomize.js";
import { describeSkips, type Skip } from "./skipped.js";
import {
  Charts,
  isLoosePatch,
  isMissingWorkload,
  mentionsAutoscaler,
  openShiftTemplate,
  unparsed,
  unrendered,
} from "./sort-out.js";

const TEMPLATE_NAME = /\.(j2|jinja2?|tm?pl|gotmpl|tftpl|template|envsubst|erb)$|\.ya?ml\.(in|dist)$/i;
const NAMES = new RegExp(`\\.(ya?ml|json)$|^Kustomization$|${TEMPLATE_NAME.source}`, "i");

export interface ReaderOptions {
  /** Whether the caller has an autoscaler from elsewhere, so that these files need none. */
  hasAutoscaler?: boolean;
  /** A simulation without its workload would be wrong, so a workload with a placeholder is kept, to be refused later. */
  forSimulation?: boolean;
  /** Files of the folders that the caller reads as something else. */
  taken?: string[];
  /** In place of `parsedFile`, for a caller that keeps what it has read. */
  read?: (path: string) => ParsedFile;
}

export interface ParsedFile extends TextFile {
  documents(): YamlDocument[];
}

/** Many files of a folder are passed over by their text, so one is parsed only when it is asked for. */
export function parsedFile(path: string): ParsedFile {
  const file = readTextFile(path);
  let documents: YamlDocument[] | undefined;
  return { ...file, documents: () => (documents ??= readDocuments(file)) };
}

interface FileEntry {
  path: string;
  /** False if it was found in a folder. */
  named: boolean;
  /** Where a scenario lists it. */
  at?: Place;
}

export class ManifestReader {
  private readonly entries = new Map<string, FileEntry>();
  private readonly charts = new Charts();
  private readonly kustomizations = new Kustomizations();
  private readonly skips: Skip[] = [];
  private readonly broken: { skip: Skip; text: string }[] = [];
  private readonly fromFolders = new Set<KubeObject>();

  constructor(
    private readonly problems: Problems,
    private readonly options: ReaderOptions = {},
  ) {}

  addPath(path: string, at?: Place): void {
    const named = !isFolder(path);
    for (const file of difference(filesIn(path, NAMES), this.options.taken ?? []))
      if (named || !this.entries.has(resolve(file))) this.entries.set(resolve(file), { path: file, named, at });
  }

  /** The objects, in the order given. What was skipped or is wrong goes to the problems. */
  finish(): KubeObject[] {
    const files = [...this.entries.values()];
    for (const { path } of files.filter(({ path }) => isKustomization(path)))
      for (const field of this.quietly(path)) this.kustomizations.add(path, field);
    const found = files.flatMap((entry) => this.objectsOf(entry));
    const objects = found.filter((object) => {
      const patch = this.fromFolders.has(object) && isLoosePatch(object, indexOf(found));
      if (patch) this.skips.push({ reason: "patch", at: object.field.place, autoscaler: false });
      return !patch;
    });
    const seen = new Set(files.map(({ path }) => resolve(path)));
    this.kustomizations.mark(objects, (path) => (seen.has(path) ? this.quietly(path) : []));
    for (const { file, folder } of this.kustomizations.withUnseenEffects(seen))
      this.skips.push({ reason: "kustomize", at: { file }, folder, autoscaler: !this.options.forSimulation });

    const autoscalers = objects.filter(isAutoscaler);
    for (const { skip, text } of this.broken) {
      // To pass over a broken autoscaler, or its workload, would be to approve of it.
      const needed = skip.autoscaler || isMissingWorkload(text, autoscalers, indexOf(objects));
      if (needed && skip.error) this.problems.add(skip.error);
      else this.skips.push(skip);
    }
    for (const skipped of describeSkips(
      this.skips,
      autoscalers.length === 0 && !this.options.hasAutoscaler,
      new Set(objects.map(fileOf)),
    ))
      this.problems.add(skipped);
    return objects;
  }

  private read(path: string): ParsedFile {
    return (this.options.read ?? parsedFile)(path);
  }

  private quietly(path: string): Field[] {
    const documents = new Problems().attempt(() => this.read(path).documents()) ?? [];
    return documents.flatMap(({ field }) => (field.present ? [field] : []));
  }

  private objectsOf({ path, named, at }: FileEntry): KubeObject[] {
    const problems = named ? this.problems : new Problems();
    const file = problems.attempt(() => this.read(path), at);
    if (file && this.passesOver(file, named)) return [];
    const documents = file && problems.attempt(() => file.documents(), at);
    if (!documents && !named) {
      const text = file?.text ?? "";
      const skip: Skip = {
        reason: "broken",
        at: { file: path },
        autoscaler: mentionsAutoscaler(text),
        error: problems.errors[0],
      };
      this.broken.push({ skip, text: "" });
    }
    return (documents ?? []).flatMap((document) =>
      (named ? this.namedObjects(document, documents?.length === 1) : this.foundObjects(document, path)).filter(
        (object) => {
          const skip = openShiftTemplate(object);
          if (skip) this.skips.push(skip);
          return !skip;
        },
      ),
    );
  }

  /** Whether a whole file is no manifest, as far as that shows without parsing it. */
  private passesOver({ name: path, text }: TextFile, named: boolean): boolean {
    const skip = (reason: Skip["reason"], folder?: string): true => {
      this.skips.push({ reason, at: { file: path }, folder, autoscaler: mentionsAutoscaler(text) });
      return true;
    };
    const overlay = this.kustomizations.overlayOfPatch(path);
    if (overlay !== undefined) return skip("kustomize", overlay);
    if (this.kustomizations.has(path)) return true;
    if (named) return false;
    const isManifest = /\bkind["']?\s*:/.test(text);
    if (TEMPLATE_NAME.test(path) && !isManifest) return true;
    const part = this.charts.partOf(path);
    if (part?.template && text.includes("{{")) return skip("helm", part.chart);
    const byName = /\.j\w+$/i.test(path) ? "jinja" : "tokens";
    const { tool = byName } = TEMPLATE_NAME.test(path) || text.includes("#@") ? (templateIn(text) ?? {}) : {};
    if (isManifest && (tool === "ytt" || TEMPLATE_NAME.test(path)))
      return skip(tool, tool === "ytt" ? dirname(path) : undefined);
    if (isManifest || /scaleTargetRef/.test(text)) return false;
    // A chart's values and a scenario are expected there, and need no mention.
    return (
      part !== undefined || /^["']?(manifests|extends)["']?\s*:/m.test(text) || text.trim() === "" || skip("other")
    );
  }

  private namedObjects(document: YamlDocument, isAlone: boolean): KubeObject[] {
    const { field, error, text } = document;
    // A template that is plainly of another kind, such as an Ingress, does not stand in the way of the rest.
    const skip =
      error && !isAlone && /^kind: *\w+ *$/m.test(text) && !/\bcontainers\b/.test(text) && unparsed(document);
    if (skip && skip.reason !== "broken" && !skip.autoscaler) {
      this.skips.push(skip);
      return [];
    }
    if (error) this.problems.add(error);
    return objectsIn([field], this.problems);
  }

  private foundObjects(document: YamlDocument, path: string): KubeObject[] {
    const { field, text, error } = document;
    if (error) {
      const skip = unparsed(document);
      if (skip.reason === "broken") this.broken.push({ skip, text });
      else this.skips.push(skip);
      return [];
    }
    if (field.keys.includes("manifests") || field.keys.includes("extends")) return [];
    const problems = new Problems();
    const objects = objectsIn([field], problems);
    // With an apiVersion, it was meant as a manifest and lacks its kind. Without, it is a values file or a fragment.
    if (field.get("apiVersion").present) this.problems.add(...problems.errors);
    if (problems.all.length > 0 && !this.charts.partOf(path))
      this.skips.push({ reason: "other", at: field.place, autoscaler: problems.errors.length > 0 });
    return objects.filter((object) => {
      const skip = unrendered(
        object,
        objects.length > 1 ? JSON.stringify(object.field.value) : text,
        !this.options.forSimulation,
      );
      if (skip) this.skips.push(skip);
      else this.fromFolders.add(object);
      return !skip;
    });
  }
}
