import type { Problems } from "../../messages/problems.js";
import { isFolder } from "../files/folders.js";
import { readTextFile } from "../files/text.js";
import { readYaml } from "../files/yaml.js";
import { objectsIn } from "../manifest/objects.js";
import { readObjects } from "../manifest/read.js";
import { type ClusterView, readPaste, viewOf } from "./paste.js";

/** Reads files of anything that kubectl prints, and files and folders of manifests. */
export function readClusterView(paths: string[], problems: Problems): ClusterView {
  const views = paths.flatMap((path) => problems.attempt(() => readOne(path, problems)) ?? []);
  return {
    objects: views.flatMap(({ objects }) => objects),
    hpas: views.flatMap(({ hpas }) => hpas),
    pods: views.flatMap(({ pods }) => pods),
    sampledPods: views.flatMap(({ sampledPods }) => sampledPods),
    workloads: views.flatMap(({ workloads }) => workloads),
    events: views.flatMap(({ events }) => events),
  };
}

function readOne(path: string, problems: Problems): ClusterView {
  if (isFolder(path)) return viewOf(readObjects([path], problems));
  const file = readTextFile(path);
  return readPaste(file, problems) ?? viewOf(objectsIn(readYaml(file), problems));
}
