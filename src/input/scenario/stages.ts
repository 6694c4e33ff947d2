// The stages of a scenario in the order that work flows through them. One that lists none is a list of one.
import type { Stage } from "../../engine/scenario.js";
import { didYouMean } from "../../messages/problems.js";
import type { Field } from "../files/field.js";
import type { Context, Owner } from "./context.js";
import type { ScenarioData, StageData } from "./schema.js";

/** The keys that `stages` takes the place of. */
const STAGE_KEYS = ["load", "queue", "service", "work", "targets"] as const;

export interface StageEntry extends Pick<Stage, "name" | "next"> {
  data: Omit<StageData, "name" | "next" | "targets"> & Pick<ScenarioData, "targets">;
  /** The root, for the one stage of a scenario that lists none. */
  field: Field;
  owner: Owner;
}

export function stageEntries(data: ScenarioData, context: Context): StageEntry[] {
  const { root, problems } = context;
  if (!data.stages) return [{ data, next: [], field: root, owner: context.ownerAt(root) }];
  const refuse = (field: Field, message: string, hint: string): void =>
    problems.error("invalid-stage", message, hint, field.place);
  for (const key of STAGE_KEYS.filter((each) => data[each] !== undefined))
    refuse(
      root.get(key),
      `With \`stages\`, each stage has its own \`${key}\`.`,
      "Move it into the stage that it belongs to.",
    );

  const listed = data.stages.map((stage, index) => ({ stage, field: root.get("stages", index) }));
  const names = listed.map(({ stage }) => stage.name);
  const feeders = (name: string): typeof listed =>
    listed.filter(({ stage }) => linksOf(stage).some((link) => link.stage === name));
  for (const [index, { stage, field }] of listed.entries()) {
    if (names.indexOf(stage.name) < index)
      refuse(field.get("name"), `Two stages are named ${stage.name}.`, "Give each a name of its own.");
    for (const { stage: to } of linksOf(stage).filter((link) => !names.includes(link.stage)))
      refuse(field.get("next"), `No stage is named ${to}.`, didYouMean(to, names));
    if (stage.load === undefined && feeders(stage.name).length === 0)
      refuse(
        field,
        `Nothing brings work to the stage ${stage.name}.`,
        "Give it a `load`, or name it in another stage's `next`.",
      );
  }

  const ordered: typeof listed = [];
  while (ordered.length < listed.length) {
    const left = listed.filter((each) => !ordered.includes(each));
    const free = left.find(({ stage }) => feeders(stage.name).every((feeder) => ordered.includes(feeder)));
    if (!free) {
      const message = `Work would go around in a loop between the stages ${left.map(({ stage }) => stage.name).join(", ")}.`;
      refuse(
        left[0].field.get("next"),
        message,
        "Remove the `next` that leads back. For retries, use service.retries.",
      );
    }
    ordered.push(...(free ? [free] : left));
  }
  return ordered.map(({ stage, field }) => ({
    name: stage.name,
    next: linksOf(stage).map(({ stage: to, count = 1 }) => ({
      stage: ordered.findIndex((other) => other.stage.name === to),
      count,
    })),
    data: stage,
    field,
    owner: context.ownerAt(field, ["stages", stage.name]),
  }));
}

function linksOf({ next = [] }: StageData): { stage: string; count?: number }[] {
  return [next].flat().map((link) => (typeof link === "string" ? { stage: link } : link));
}
