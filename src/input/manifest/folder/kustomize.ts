// What the kustomizations in a folder say about its other files: which are patches, and which are built together.
import { basename, dirname, resolve } from "node:path";
import { Problems } from "../../../messages/problems.js";
import { Field } from "../../files/field.js";
import { readYaml } from "../../files/yaml.js";
import { append, remembered } from "../lookup.js";
import { fileOf, type KubeObject } from "../objects.js";
import { withPatch } from "./patch.js";

export function isKustomization(path: string): boolean {
  return /^(kustomization\.ya?ml|Kustomization)$/.test(basename(path));
}

/** A patch, in its own file or inline, and the objects that it is for if it does not name them itself. */
interface PatchEntry {
  file?: string;
  inline?: string;
  target?: Field;
}

interface Kustomization {
  /** As the user wrote it. Every other path here is absolute. */
  file: string;
  folder: string;
  field: Field;
  resources: string[];
  patches: PatchEntry[];
}

const RENAMING_KEYS = ["namePrefix", "nameSuffix", "namespace", "replacements", "vars"];

export class Kustomizations {
  private readonly byFolder = new Map<string, Kustomization>();
  /** For a file or a folder, the kustomizations that list it as a resource. */
  private readonly listedBy = new Map<string, Kustomization[]>();
  private readonly patchFiles = new Map<string, Kustomization[]>();
  private readonly builders = new Map<string, Kustomization[]>();

  add(file: string, field: Field): void {
    const folder = resolve(dirname(file));
    const itemsOf = (...keys: string[]): Field[] => keys.flatMap((key) => field.get(key).items);
    const resources = itemsOf("resources", "bases", "components").flatMap(({ text }) =>
      text ? resolve(folder, text) : [],
    );
    const patches = itemsOf("patches", "patchesStrategicMerge", "patchesJson6902").map((entry): PatchEntry => {
      const inline = entry.get("patch").text ?? (entry.text?.includes("\n") ? entry.text : undefined);
      const path = inline === undefined ? (entry.get("path").text ?? entry.text) : undefined;
      return { file: path && resolve(folder, path), inline, target: entry.get("target") };
    });
    const kustomization = { file, folder, field, resources, patches };
    this.byFolder.set(folder, kustomization);
    for (const resource of resources) append(this.listedBy, resource, kustomization);
    for (const patch of patches) if (patch.file) append(this.patchFiles, patch.file, kustomization);
  }

  has(file: string): boolean {
    return this.byFolder.get(resolve(dirname(file)))?.file === file;
  }

  /** The folder to build to see a patch file at work, or undefined if the file is no patch. */
  overlayOfPatch(file: string): string | undefined {
    const [kustomization] = this.patchFiles.get(resolve(file)) ?? [];
    return kustomization && this.folderToBuild(kustomization);
  }

  /** The kustomizations that change objects with no patch file, or that bring in objects which were not read. */
  withUnseenEffects(seen: Set<string>): { file: string; folder: string }[] {
    const unseen = (path: string): boolean => !seen.has(path) && !this.byFolder.has(path);
    return [...this.byFolder.values()]
      .filter(
        ({ field, patches, resources }) =>
          patches.some(({ inline }) => inline) ||
          ["replicas", "helmCharts"].some((key) => field.get(key).present) ||
          resources.some(unseen),
      )
      .map((kustomization) => ({ file: kustomization.file, folder: this.folderToBuild(kustomization) }));
  }

  /** Sets `kustomize` on the objects that a kustomization lists, or leaves out of its own folder. */
  mark(objects: KubeObject[], documentsOf: (file: string) => Field[]): void {
    const builtIn = new Map<string, KubeObject[]>();
    for (const object of this.byFolder.size > 0 ? objects : []) {
      const file = resolve(fileOf(object));
      const builders = this.buildersOf(file);
      if (builders.length === 0 && !this.byFolder.has(dirname(file))) continue;
      const renamed = builders.some(({ field }) => RENAMING_KEYS.some((key) => field.get(key).present));
      object.kustomize = { overlays: builders.map(({ folder }) => folder), renamed };
      for (const { folder } of builders) append(builtIn, folder, object);
    }
    for (const kustomization of this.byFolder.values()) {
      const affected = [kustomization, ...this.buildersOf(kustomization.folder)].map(({ folder }) => folder);
      // A component patches the objects of whatever includes it.
      const reach = new Set(
        (isComponent(kustomization) ? affected : [kustomization.folder]).flatMap((folder) => builtIn.get(folder) ?? []),
      );
      for (const { patch, target } of patchesOf(kustomization, documentsOf)) {
        for (const object of reach) {
          const { kustomize } = object;
          if (!kustomize || !isTarget(object, patch, target)) continue;
          if (patch.get("$patch").text === "delete")
            kustomize.overlays = kustomize.overlays.filter((folder) => !affected.includes(folder));
          else kustomize.patched = { ...object, field: withPatch((kustomize.patched ?? object).field, patch) };
        }
      }
    }
  }

  /** Every kustomization whose build holds this file or folder. */
  private buildersOf(path: string): Kustomization[] {
    return remembered(this.builders, path, () => {
      const found = new Set(this.listedBy.get(path));
      for (const { folder } of found) for (const above of this.listedBy.get(folder) ?? []) found.add(above);
      return [...found];
    });
  }

  /** A component cannot be built by itself. */
  private folderToBuild(kustomization: Kustomization): string {
    const buildable = [kustomization, ...this.buildersOf(kustomization.folder)].find((each) => !isComponent(each));
    return dirname((buildable ?? kustomization).file);
  }
}

function isComponent({ field }: Kustomization): boolean {
  return field.get("kind").text === "Component";
}

function patchesOf(
  { file, field, patches }: Kustomization,
  documentsOf: (file: string) => Field[],
): { patch: Field; target?: Field }[] {
  const listed = patches.flatMap(({ file: path, inline = "", target }) => {
    const documents = path ? documentsOf(path) : new Problems().attempt(() => readYaml({ name: file, text: inline }));
    return (documents ?? []).map((patch) => ({ patch, target }));
  });
  const counts = field.get("replicas").items.flatMap((entry) =>
    ["Deployment", "StatefulSet"].map((kind) => {
      const patch = { kind, metadata: { name: entry.get("name").value }, spec: { replicas: entry.get("count").value } };
      return { patch: new Field(patch, entry.origin) };
    }),
  );
  return [...listed, ...counts];
}

/** A target's name is a pattern. One that is more than a plain name, like a selector, is taken to match. */
function isTarget({ kind, name }: KubeObject, patch: Field, target: Field | undefined): boolean {
  if (!target?.present) return patch.get("kind").text === kind && patch.get("metadata", "name").text === name;
  const pattern = target.get("name").text ?? name;
  return (target.get("kind").text ?? kind) === kind && (pattern === name || /[^\w.-]/.test(pattern));
}
