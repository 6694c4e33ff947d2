// Which of a repository's autoscalers have a scenario, and which scenarios have outlived their autoscaler.
import { resolve } from "node:path";
import type { Diagnostic } from "../engine/diagnostic.js";
import { didYouMean, inputError, nearestName, type Problems } from "../input/diagnostics.js";
import { autoscalerObjects } from "../input/manifest/autoscalers.js";
import { indexOf } from "../input/manifest/object-index.js";
import { fileOf, type KubeObject } from "../input/manifest/objects.js";
import { kindsAmong, readObjects } from "../input/manifest/read.js";

export interface Covered {
  autoscaler: KubeObject;
  /** The paths of the scenarios that test it. With none, `test` fails. */
  scenarios: string[];
}

export interface Coverage {
  autoscalers: Covered[];
  /** Scenarios that test an autoscaler which the manifests do not hold. */
  gone: { scenario: string; autoscaler: KubeObject; warning: Diagnostic }[];
}

/** The autoscalers that `--cover` names. With none, the check could not fail, so that is an error. */
export function autoscalersToCover(paths: string[], problems: Problems): KubeObject[] {
  const objects = readObjects(paths, problems);
  problems.throwIfErrors();
  const autoscalers = autoscalerObjects(objects);
  if (autoscalers.length > 0) return autoscalers;
  const hint = "Give --cover the manifests that you deploy. For a chart, pipe in the output of `helm template`.";
  throw inputError("no-autoscaler", `--cover finds no autoscaler.${kindsAmong(objects)}`, hint);
}

export function coverageOf(
  autoscalers: KubeObject[],
  tested: { scenario: string; autoscaler: KubeObject }[],
): Coverage {
  const scenarios = new Map(autoscalers.map((autoscaler) => [autoscaler, new Set<string>()]));
  const gone = new Map<string, Coverage["gone"][number]>();
  for (const { scenario, autoscaler } of tested) {
    const { kind, name, namespace } = autoscaler;
    const copies = indexOf(autoscalers).named(kind, name, namespace);
    // Of copies for several environments, a scenario that reads one of their files tests only that one.
    const read = copies.filter(
      (copy) => resolve(fileOf(copy)) === resolve(fileOf(autoscaler)) && copy.namespace === namespace,
    );
    for (const copy of read.length > 0 ? read : copies) scenarios.get(copy)?.add(scenario);
    if (copies.length > 0) continue;
    const names = autoscalers.map((other) => other.name).filter((other) => other !== name);
    const warning: Diagnostic = {
      severity: "warning",
      code: "autoscaler-gone",
      message: `This scenario tests ${labelOf(autoscaler)}, which is no longer in the manifests.`,
      hint: `Delete the scenario, or point it at the autoscaler that replaced this one.${nearestName(name, names) ? ` ${didYouMean(name, names)}` : ""}`,
      at: { file: scenario },
    };
    gone.set(JSON.stringify([scenario, kind, namespace, name]), { scenario, autoscaler, warning });
  }
  return {
    autoscalers: [...scenarios].map(([autoscaler, paths]) => ({ autoscaler, scenarios: [...paths] })),
    gone: [...gone.values()],
  };
}

export function labelOf({ kind, namespace, name }: KubeObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}
