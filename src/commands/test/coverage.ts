// Which of a repository's autoscalers have a scenario, and which scenarios have outlived their autoscaler.
import { resolve } from "node:path";
import { autoscalerObjects } from "../../input/manifest/autoscalers.js";
import { indexOf } from "../../input/manifest/object-index.js";
import { fileOf, type KubeObject, kindsAmong } from "../../input/manifest/objects.js";
import { readObjects } from "../../input/manifest/read.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { inputError, Problems } from "../../messages/problems.js";

export interface Covered {
  autoscaler: KubeObject;
  /** The paths of the scenarios that test it. With none, `test` fails. */
  scenarios: string[];
}

export interface Coverage {
  autoscalers: Covered[];
  /** A warning for each scenario whose autoscaler the manifests do not hold. */
  gone: Diagnostic[];
}

/** A scenario's path, and the autoscalers that it runs. */
export type TestedAutoscalers = Map<string, KubeObject[]>;

/** The autoscalers that `--cover` names. With none, the check could not fail, so that is an error. */
export function autoscalersToCover(paths: string[], problems: Problems): KubeObject[] {
  const objects = readObjects(paths, problems);
  problems.throwIfErrors();
  const autoscalers = autoscalerObjects(objects);
  if (autoscalers.length > 0) return autoscalers;
  const hint = "Give --cover the manifests that you deploy. For a chart, pipe in the output of `helm template`.";
  throw inputError("no-autoscaler", `--cover finds no autoscaler.${kindsAmong(objects)}`, hint);
}

export function coverageOf(autoscalers: KubeObject[], tested: TestedAutoscalers): Coverage {
  const scenarios = new Map(autoscalers.map((autoscaler): [KubeObject, string[]] => [autoscaler, []]));
  const problems = new Problems();
  for (const [file, own] of tested) {
    const gone = (message: string, hint: string): void => problems.warn("autoscaler-gone", message, hint, { file });
    // When an autoscaler is deleted, a scenario that names it goes on running the workload of that name.
    if (own.length === 0)
      gone(
        "This scenario runs a fixed fleet, and tests no autoscaler.",
        "If its autoscaler was removed, delete the scenario.",
      );
    for (const autoscaler of own) {
      const { kind, name, namespace } = autoscaler;
      const copies = indexOf(autoscalers).named(kind, name, namespace);
      // Of copies for several environments, a scenario that reads one of their files tests only that one.
      const read = copies.filter(
        (copy) => resolve(fileOf(copy)) === resolve(fileOf(autoscaler)) && copy.namespace === namespace,
      );
      for (const copy of read.length > 0 ? read : copies) scenarios.get(copy)?.push(file);
      if (copies.length === 0)
        gone(
          `This scenario tests ${labelOf(autoscaler)}, which is gone from the manifests of --cover.`,
          "Delete the scenario, or point it at the autoscaler that replaced this one.",
        );
    }
  }
  return {
    autoscalers: [...scenarios].map(([autoscaler, paths]) => ({ autoscaler, scenarios: paths })),
    gone: problems.all,
  };
}

export function labelOf({ kind, namespace, name }: KubeObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}
