// A Kustomize overlay. A value that the overlay already sets is changed there, and any other goes into a new patch.

import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { escapeRegExp, groupBy, isEqual, uniq, uniqWith } from "es-toolkit";
import { globSync } from "tinyglobby";
import { nameOf } from "../../draft/choose.js";
import type { Field } from "../../input/files/field.js";
import { readTextFile } from "../../input/files/text.js";
import { readYaml } from "../../input/files/yaml.js";
import { yamlText } from "../../input/files/yaml-write.js";
import { operationsOf, pointerTo } from "../../input/manifest/object-edits.js";
import { listed } from "../../messages/format.js";
import { inputError, Problems } from "../../messages/problems.js";
import { invariant } from "../../sim/invariant.js";
import { editedText, ownText } from "./files.js";
import { type Placement, type Renderer, type Repository, renderedFrom, type Step } from "./repository.js";
import type { Scratch } from "./scratch.js";

const KUSTOMIZATIONS = "{kustomization.yaml,kustomization.yml,Kustomization}";

export function kustomizationIn(folder: string): string | undefined {
  const [name] = globSync(KUSTOMIZATIONS, { cwd: folder });
  return name && join(folder, name);
}

export function kustomizeRepository(file: string, scratch: Scratch): Repository {
  const folder = dirname(file);
  const user = onlyUserOf(folder);
  return {
    description: `the overlay ${folder}${user ? ` (which ${relative(".", dirname(user)) || "."} includes)` : ""}`,
    render: (texts) =>
      scratch.with(texts, () =>
        renderedFrom(
          scratch.documentsFrom([
            ["kustomize", "build", scratch.folder],
            ["kubectl", "kustomize", scratch.folder],
          ]),
        ),
      ),
    place: (steps, renderer) => {
      const placement: Placement = { texts: new Map(), made: new Map(), missed: new Map() };
      for (const step of steps) changeInPlace(step, ownFiles(folder), placement, renderer);
      const left = steps.filter((step) => !placement.made.has(step));
      for (const own of Object.values(groupBy(left, ({ id }) => id))) addPatch(own, file, placement, renderer);
      return placement;
    },
  };
}

/** Refuses a shared base. A single user only gathers a cluster's applications, unless it stands beside the overlay. */
function onlyUserOf(folder: string): string | undefined {
  const own = resolve(folder);
  let root = dirname(own);
  for (let above = own; dirname(above) !== above; above = dirname(above)) {
    if (!existsSync(join(above, ".git"))) continue;
    root = above;
    break;
  }
  const users = globSync(`**/${KUSTOMIZATIONS}`, {
    cwd: root,
    absolute: true,
    deep: 8,
    ignore: "**/node_modules",
    followSymbolicLinks: false,
  }).filter((other) => {
    const [field] = new Problems().attempt(() => readYaml(readTextFile(other))) ?? [];
    return ["resources", "bases", "components"].some((key) =>
      field?.get(key).items.some(({ text }) => text && resolve(dirname(other), text) === own),
    );
  });
  if (
    users.length > 1 ||
    users.some((user) => dirname(dirname(user)) === dirname(own)) ||
    (users.length === 1 &&
      relative(root, own)
        .split(sep)
        .some((name) => /^(bases?|common|components?)$/.test(name)))
  )
    throw inputError(
      "shared-base",
      `${folder} is a base of ${listed(users.sort().map((user) => relative(".", dirname(user))))}, and the change is for one cluster's traffic.`,
      "Give that cluster's overlay, or an overlay that nothing else builds on.",
    );
  return users.at(0);
}

/** Without those of a kustomization below it, which may be a base. */
function ownFiles(folder: string): string[] {
  const inner = globSync(`*/**/${KUSTOMIZATIONS}`, { cwd: folder }).map((file) => `${dirname(file)}/`);
  return globSync(["**/*.{yaml,yml,json}", "Kustomization"], {
    cwd: folder,
    ignore: "**/node_modules",
    followSymbolicLinks: false,
  })
    .filter((file) => !inner.some((start) => file.startsWith(start)))
    .sort()
    .map((file) => join(folder, file));
}

/** Each place where the old value is written is tried, so a patch of any kind is found, in a file or inline. */
function changeInPlace(step: Step, files: string[], { texts, made }: Placement, renderer: Renderer): void {
  if (typeof step.from === "object" || step.from === undefined || typeof step.to === "object" || step.to === undefined)
    return;
  const written = new RegExp(`(?<=: +["']?)${escapeRegExp(String(step.from))}(?=["']?\\s*([,}\\]#]|$))`, "gm");
  for (const file of files) {
    const text = texts.get(file) ?? new Problems().attempt(() => ownText(file)) ?? "";
    for (const { index, 0: old } of text.matchAll(written)) {
      const edited = text.slice(0, index) + step.to + text.slice(index + old.length);
      const objects = renderer.rendered(new Map([...texts, [file, edited]]));
      if (!objects || renderer.surprises(objects, [...made.keys(), step]).length > 0) continue;
      texts.set(file, edited);
      made.set(step, file);
      return;
    }
  }
}

/** A JSON patch, since a merge would replace a whole list of metrics, or a whole container of a Rollout. */
function addPatch(steps: Step[], kustomization: string, placement: Placement, renderer: Renderer): void {
  const { texts, made, missed } = placement;
  const [before, after] = [[], steps].map((more) =>
    renderer.expected([...made.keys(), ...more]).find(({ id }) => id === steps[0].id),
  );
  invariant(before !== undefined && after !== undefined, "a step has its object");
  const text = texts.get(kustomization) ?? ownText(kustomization) ?? "";
  const [field] = readYaml({ name: kustomization, text });
  // Patches are made before the overlay's own prefix and suffix are added.
  const [prefix, suffix] = ["namePrefix", "nameSuffix"].map((key) => escapeRegExp(field.get(key).text ?? ""));
  const name = new RegExp(`^${prefix}(.*)${suffix}$`).exec(before.name)?.[1] ?? before.name;
  const stem = nameOf(`${name}-${before.kind.toLowerCase()}`);
  let path = join(dirname(kustomization), `${stem}.patch.yaml`);
  for (let copy = 2; existsSync(path) || texts.has(path); copy++)
    path = join(dirname(kustomization), `${stem}-${copy}.patch.yaml`);

  const patch = yamlText([...guardsOf(before.field, steps), ...operationsOf({ before, after }, steps)]);
  let why = `${kustomization} cannot be edited in place`;
  for (const namespace of uniq([undefined, before.namespace])) {
    const entry = { path: basename(path), target: { kind: before.kind, name, namespace } };
    const listing = editedText(text, [{ path: ["patches", field.get("patches").items.length], value: entry }]);
    const tried = new Map([...texts, [kustomization, listing ?? text], [path, patch]]);
    const objects = listing && renderer.rendered(tried);
    const surprises = objects ? renderer.surprises(objects, [...made.keys(), ...steps]) : undefined;
    if (listing)
      why = surprises
        ? `with a patch for it, the overlay would differ in ${listed(surprises.slice(0, 3))}`
        : "with a patch for it, the overlay does not build";
    if (surprises?.length !== 0) continue;
    for (const [file, own] of tried) texts.set(file, own);
    for (const step of steps) made.set(step, path);
    return;
  }
  for (const step of steps) missed.set(step, why);
}

/** If the base later puts its list in another order, the build fails, and does not change the wrong item. */
function guardsOf(object: Field, steps: Step[]): object[] {
  const guards = steps.flatMap(({ path }) => {
    const item = path.slice(0, path.findIndex((key) => typeof key === "number") + 1);
    const mark = [["name"], ["resource", "name"], ["type"]]
      .map((keys) => object.get(...item, ...keys))
      .find(({ text }) => text);
    return item.length > 0 && mark ? [{ op: "test", path: pointerTo(mark.path), value: mark.value }] : [];
  });
  return uniqWith(guards, isEqual);
}
