// The workloads of a cluster's plan, and the node pool that they share.

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { isEqual, uniq } from "es-toolkit";
import type { Price, Scenario } from "../../../engine/scenario.js";
import { findScenarios } from "../../../input/scenario/find.js";
import type { LoadOptions } from "../../../input/scenario/read-document.js";
import { inTurn } from "../../../input/scenario/settings.js";
import { ScenarioSource } from "../../../input/scenario/source.js";
import { asInputError, didYouMean, inputError, type Problems } from "../../../messages/problems.js";
import { fits } from "../../../models/nodes/pool.js";
import type { NodeSettings } from "../../../models/nodes/settings.js";
import { footprintOf } from "../../../models/pods/template.js";
import { Variants } from "../../../trials/variants.js";
import { recommendationsAt, scenarioIn } from "../../shared/recommendations.js";
import type { GivenNodes } from "../given-nodes.js";

export interface Member {
  name: string;
  /** With no nodes of its own. */
  variants: Variants;
  multiple: number | undefined;
}

export interface LeftOut {
  name: string;
  reason: string;
}

export interface SharedPool {
  settings: NodeSettings;
  price: Price | undefined;
}

/** With no `name`, it is for all that have none of their own. */
export interface Multiple {
  name?: string;
  multiple: number;
}

interface Options extends LoadOptions {
  multiples: Multiple[];
  nodes?: GivenNodes;
}

/** `known` are the names of all the scenarios. */
export function multipleFor(multiples: Multiple[], own: string, known: string[]): number | undefined {
  const unknown = multiples.find(({ name }) => name !== undefined && !known.includes(name))?.name;
  if (unknown)
    throw inputError(
      "unknown-target",
      `--load names ${unknown}, and no scenario has that name.`,
      didYouMean(unknown, known),
    );
  const stated = (name?: string): number | undefined => multiples.findLast((each) => each.name === name)?.multiple;
  return stated(own) ?? stated() ?? (multiples.length > 0 ? 1 : undefined);
}

function isScanFolder(path: string): boolean {
  return existsSync(join(path, "scan.json"));
}

export function membersAt(
  paths: string[],
  { multiples, nodes, ...options }: Options,
  problems: Problems,
): { members: Member[]; leftOut: LeftOut[]; pool?: SharedPool } {
  const leftOut: LeftOut[] = [];
  if (paths.some(isScanFolder) && !options.manifests?.length)
    problems.note(
      "scanned-manifests",
      "The plan is for the manifests as they were scanned, without the scan's recommendations.",
      "If they have changed since, give the present ones with --manifest.",
    );
  const files = paths.flatMap((path) =>
    isScanFolder(path)
      ? recommendationsAt(join(path, "scan.json")).flatMap(({ folder }) => {
          const file = scenarioIn(folder);
          if (!file) leftOut.push({ name: basename(folder), reason: "The scan has no history for it." });
          return file ?? [];
        })
      : findScenarios([path], problems),
  );
  const all = uniq(files).flatMap((file) => {
    try {
      return new Variants(ScenarioSource.fromFile(file), { ...options, set: inTurn(nodes?.settings, options.set) });
    } catch (error) {
      const { diagnostics } = asInputError(error);
      problems.add(...diagnostics);
      leftOut.push({ name: file, reason: diagnostics[0].message });
      return [];
    }
  });
  if (all.length === 0) {
    problems.throwIfErrors();
    throw inputError(
      "no-scenario",
      "There is no workload to plan for.",
      "Scan again, with a source that has its history.",
    );
  }
  const names = all.map(({ today }) => today.name);
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw inputError("duplicate-name", `Two scenarios are named ${twice}.`, "Give each workload once.");
  return {
    members: all.map((variants, index) => ({
      name: names[index],
      variants: variants.having({}, { withoutNodes: true }),
      multiple: multipleFor(multiples, names[index], [...names, ...leftOut.map(({ name }) => name)]),
    })),
    leftOut,
    pool: poolOf(
      all.map(({ today }) => today),
      nodes,
    ),
  };
}

/** One scenario may state the pool for all. */
function poolOf(scenarios: Scenario[], given: GivenNodes | undefined): SharedPool | undefined {
  const stating = scenarios.flatMap(({ name, cluster, price }) =>
    cluster.nodes ? { name, settings: cluster.nodes, price } : [],
  );
  const [first] = stating;
  if (!first) return undefined;
  const other = stating.find(({ settings }) => !isEqual(settings, first.settings));
  if (other)
    throw inputError(
      "several-pools",
      `${first.name} and ${other.name} state different nodes, and a plan has one pool.`,
      "Plan each pool's workloads apart, or give all of them the same with --set cluster.nodes.",
    );
  const unsized = scenarios.find(({ targets }) =>
    targets.some(
      ({ workload }) =>
        !workload.requestsKnown || !fits({ ...first.settings, pods: 1 }, footprintOf(workload.template)),
    ),
  );
  if (unsized)
    throw inputError(
      "invalid-value",
      `The pods of ${unsized.name} have no known requests, or are larger than a node.`,
      "Add its workload's manifest, or use larger nodes.",
    );
  const { price } = stating.find((each) => !each.price?.nodesCoverPods) ?? first;
  return { settings: { ...first.settings, ...given?.consolidation }, price };
}
