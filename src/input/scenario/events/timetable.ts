// Turns the scenario's events into the engine's: when each happens, and whom it hits.

import type { ScriptedEvent } from "../../../engine/scenario.js";
import { formatDuration } from "../../../messages/format.js";
import { didYouMean, type Problems } from "../../../messages/problems.js";
import type { Field } from "../../files/field.js";
import type { Context } from "../context.js";
import type { EventData, ScenarioData } from "../schema.js";
import type { BuiltTarget } from "../target/builder.js";
import { EVENT_KINDS, type EventKind, type EventStep, type Occasion } from "./kinds.js";
import type { PolicyChanges } from "./policy-changes.js";

type Refuse = Occasion["refuse"];

export function buildEvents(
  data: ScenarioData,
  targets: BuiltTarget[],
  policies: PolicyChanges,
  context: Context,
): ScriptedEvent[] {
  const { problems, root, closedLoop } = context;
  const all = data.events ?? [];
  const inOrder = [...all.entries()].sort(([, a], [, b]) => a.at - b.at);
  return inOrder.flatMap(([index, event]) => {
    const field = root.get("events", index);
    context.recordStated(field);
    const refuse: Refuse = (path, message, hint) =>
      problems.error("invalid-event", message, hint, field.get(...path).place);
    const key = (Object.keys(EVENT_KINDS) as (keyof typeof EVENT_KINDS)[]).find((each) => event[each] !== undefined);
    if (!key) return [];
    const kind: EventKind<unknown> = EVENT_KINDS[key];
    const hit = hitBy(event, targets, refuse).map(({ target }) => target);
    if (event.setPolicy || event.apply) warnOfOverlap(event, all, field, problems);
    const timing = timingOf(event, kind.isInstant?.(event[key]) ?? false, kind.mayOverlap ?? false, refuse);
    const hasNodes = data.cluster?.nodes !== undefined;
    const occasion = { event, field, hit, hasNodes, closedLoop, policies, problems, refuse };
    const names = event.stage === undefined || kind.hitsWholeStage ? [event.target] : hit.map(({ name }) => name);
    return [kind.steps(event[key], occasion)]
      .flat()
      .flatMap((step) =>
        (step.target === undefined ? names : [step.target]).map((target) => ({ ...timing, ...step, target })),
      );
  });
}

function hitBy({ stage, target }: EventData, targets: BuiltTarget[], refuse: Refuse): BuiltTarget[] {
  const inStage = targets.filter(({ setup }) => stage === undefined || setup.selected.stage.name === stage);
  const hit = inStage.filter((built) => (target ?? built.target.name) === built.target.name);
  if (stage !== undefined && inStage.length === 0) {
    const stages = new Set(targets.flatMap(({ setup }) => setup.selected.stage.name ?? []));
    refuse(["stage"], `No stage is named ${stage}.`, didYouMean(stage, [...stages]));
  } else if (hit.length === 0 && target !== undefined) {
    const names = inStage.map((built) => built.target.name);
    refuse(["target"], `No target is named ${target}.`, didYouMean(target, names));
  }
  return hit;
}

function timingOf(
  event: EventData,
  instant: boolean,
  mayOverlap: boolean,
  refuse: Refuse,
): Omit<ScriptedEvent, keyof EventStep> {
  const { at, every, until } = event;
  if (instant && event.for !== undefined && every === undefined) {
    const hint = "Remove it, or add `every` to repeat the event for that long.";
    refuse(["for"], "This event takes no time, so it has no `for`.", hint);
  }
  if (until !== undefined && every === undefined)
    refuse(
      ["until"],
      "`until` ends the repeats, and this event has no `every`.",
      "Use `for` to say how long it lasts.",
    );
  if (!instant && every !== undefined && !mayOverlap && !(event.for !== undefined && event.for <= every))
    refuse(["every"], "This event would start again before it has ended.", "Give it a `for` no longer than `every`.");
  if (instant) return { atSeconds: at, everySeconds: every, untilSeconds: until ?? (event.for && at + event.for) };
  return { atSeconds: at, forSeconds: event.for, everySeconds: every, untilSeconds: until };
}

/** Two changes of policy that are in force together do not add up. */
function warnOfOverlap(event: EventData, all: EventData[], field: Field, problems: Problems): void {
  const passing = all.filter(
    (other) =>
      other !== event &&
      other.setPolicy &&
      other.for !== undefined &&
      (other.target ?? event.target) === (event.target ?? other.target),
  );
  const lasting = event.apply !== undefined || event.for === undefined;
  const inForce = ({ at, every = Infinity, until = Infinity, for: seconds = 0 }: EventData): boolean =>
    at <= event.at && event.at < until + seconds && (event.at - at) % every < seconds;
  const comesAgain = ({ at, every, until = Infinity }: EventData): boolean =>
    every !== undefined && at <= event.at && event.at < until;
  if (passing.some(inForce) || (event.apply && event.every !== undefined && passing.length > 0)) {
    const message = `The change of policy at ${formatDuration(event.at)} can come while the \`setPolicy\` of ${formatDuration((passing.find(inForce) ?? passing[0]).at)}, which has a \`for\`, still applies. The later change then replaces the earlier one. Their settings are not combined.`;
    problems.warn(
      "policies-overlap",
      message,
      "To keep both, repeat the settings of the other event in this one.",
      field.place,
    );
  } else if (lasting && passing.some(comesAgain)) {
    const message = `The \`setPolicy\` of ${formatDuration(passing.find(comesAgain)?.at ?? 0)} repeats, and it is an edit of the policy from before ${formatDuration(event.at)}. During each later repeat, the change that this event makes at ${formatDuration(event.at)} does not apply.`;
    const hint = "End its repeats here with `until`, and add a copy of it that starts after this event.";
    problems.warn("policies-overlap", message, hint, field.place);
  }
}
