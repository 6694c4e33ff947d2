// A stretch of time, cut out of a scenario so that it can run by itself.

import type { Result, Table } from "../../engine/result.js";
import { type Expectation, type Scenario, type ScriptedEvent, stageTablesOf } from "../../engine/scenario.js";
import { isRecord } from "../../input/files/field.js";
import { roomFrom } from "../../models/nodes/shared-room.js";
import { countUpTo, type Shape, type Signal, stepAt, type Term } from "../../sim/signal.js";
import type { Span } from "../../sim/span.js";

/** A stretch, with the pods of each target, the backlog of each stage and the nodes that it starts on, where they are known. */
export interface StartedStretch extends Span {
  replicas: (number | undefined)[];
  backlogs: (number | undefined)[];
  nodes?: number;
}

/** It starts as a whole run of the scenario stood there. */
export function startedAsIn(scenario: Scenario, whole: Pick<Result, "targets">, stretch: Span): StartedStretch {
  const atStart = (timeline: Table, column: string): number | undefined =>
    timeline[column]?.[countUpTo(timeline.seconds, stretch.fromSeconds) - 1];
  const timelines = whole.targets.map(({ timeline }) => timeline);
  return {
    ...stretch,
    replicas: timelines.map((timeline) => atStart(timeline, "desired")),
    backlogs: stageTablesOf(scenario, timelines).map((timeline) => atStart(timeline, "backlog")),
    nodes: atStart(timelines[0], "nodes"),
  };
}

/**
 * The stretch, with its start as 0 s. The autoscalers' memory of earlier readings is not carried over, and noise is drawn
 * anew. Of the expectations it keeps the upper bounds on figures, and the parts of timeline windows that lie inside it.
 */
export function cutStretch(scenario: Scenario, stretch: StartedStretch): Scenario {
  const { fromSeconds } = stretch;
  const toSeconds = Math.min(stretch.toSeconds, scenario.durationSeconds);
  const { cluster, startEpochSeconds, targets } = scenario;
  const cut = (signal: Signal): Signal => signal.map((term) => cutTerm(term, fromSeconds, toSeconds));
  const start = fromSeconds > 0 ? stretch : undefined;
  return {
    ...scenario,
    startEpochSeconds: startEpochSeconds === undefined ? undefined : startEpochSeconds + fromSeconds,
    durationSeconds: toSeconds - fromSeconds,
    cluster: {
      ...cluster,
      nodes: cluster.nodes && { ...cluster.nodes, initial: start?.nodes ?? cluster.nodes.initial },
    },
    targets: targets.map((target, index) => ({
      ...target,
      // Jobs are created anew for the backlog, which includes the messages in flight. A fixed fleet keeps its own size.
      initialReplicas:
        (target.policy.job || target.policy.fixed ? undefined : start?.replicas[index]) ?? target.initialReplicas,
      room: target.room && roomFrom(target.room, fromSeconds),
      sources: target.sources.map((source) =>
        source.kind === "replay"
          ? {
              ...source,
              signal: cut(source.signal),
              recordedReplicas: source.recordedReplicas && cut(source.recordedReplicas),
            }
          : source,
      ),
    })),
    stages: scenario.stages.map((stage, index) => {
      const load = cut(stage.load);
      if (!stage.queue || !start) return { ...stage, load };
      return { ...stage, load, queue: { ...stage.queue, backlog: Math.round(stretch.backlogs[index] ?? 0) } };
    }),
    events: cutEvents(scenario.events, fromSeconds),
    observed: everySignal(scenario.observed, cut),
    expect: scenario.expect.flatMap((each) => cutExpectation(each, fromSeconds, toSeconds, cluster.syncPeriodSeconds)),
  };
}

function cutTerm(term: Term, fromSeconds: number, toSeconds: number): Term {
  const { shape, shiftSeconds, repeatSeconds } = term;
  const kept =
    repeatSeconds === undefined ? trimmed(shape, fromSeconds - shiftSeconds, toSeconds - shiftSeconds) : shape;
  return { ...term, shape: kept, shiftSeconds: shiftSeconds - fromSeconds };
}

/** A recording without the points that the stretch never reads. */
function trimmed(shape: Shape, fromSeconds: number, toSeconds: number): Shape {
  if (shape.kind !== "steps" && shape.kind !== "bursts") return shape;
  const end = countUpTo(shape.seconds, toSeconds) + 1;
  // A step that began earlier is still in force, and arrivals at the very start belong to the stretch.
  const start = stepAt(shape.seconds, fromSeconds - 1e-3);
  const seconds = shape.seconds.slice(start, end);
  if (shape.kind === "steps") return { ...shape, seconds, values: shape.values.slice(start, end) };
  return { ...shape, seconds, workSeconds: shape.workSeconds?.slice(start, end) };
}

function everySignal<T>(value: T, change: (signal: Signal) => Signal): T {
  if (Array.isArray(value)) return value.some(isRecord) ? (change(value) as T) : value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, everySignal(child, change)])) as T;
}

/** Whether an event with no `for` changes something until the end of the run. */
function isLasting({ action }: ScriptedEvent): boolean {
  if (action.kind === "rollout") return action.badSpec;
  return ["setPolicy", "resetPolicy", "metricOutage", "quota", "slowWork"].includes(action.kind);
}

/** What is still in force at the start happens at 0 s, in the order in which it last happened. */
function cutEvents(events: ScriptedEvent[], fromSeconds: number): ScriptedEvent[] {
  const inForce: [number, ScriptedEvent][] = [];
  const later = events.flatMap((event): ScriptedEvent[] => {
    const { atSeconds, forSeconds, everySeconds, untilSeconds = Infinity } = event;
    const moved = (seconds: number): ScriptedEvent[] => [
      { ...event, atSeconds: seconds - fromSeconds, untilSeconds: event.untilSeconds && untilSeconds - fromSeconds },
    ];
    if (atSeconds >= fromSeconds) return moved(atSeconds);
    const repeats = everySeconds ? Math.ceil((Math.min(fromSeconds, untilSeconds) - atSeconds) / everySeconds) - 1 : 0;
    const last = atSeconds + Math.max(0, repeats) * (everySeconds ?? 0);
    const left = forSeconds === undefined ? undefined : last + forSeconds - fromSeconds;
    if (left === undefined ? isLasting(event) : left > 0)
      inForce.push([
        last,
        { ...event, atSeconds: 0, forSeconds: left, everySeconds: undefined, untilSeconds: undefined },
      ]);
    return everySeconds && last + everySeconds < untilSeconds ? moved(last + everySeconds) : [];
  });
  return [...inForce.sort(([a], [b]) => a - b).map(([, event]) => event), ...later];
}

export function cutExpectation(
  each: Expectation,
  fromSeconds: number,
  toSeconds: number,
  syncSeconds: number,
): Expectation[] {
  const [from, to] = [Math.max(each.fromSeconds, fromSeconds), Math.min(each.toSeconds, toSeconds)];
  const applies = {
    summary: each.operator === "<" || each.operator === "<=" || (each.operator === "==" && each.value === 0),
    always: to - from >= syncSeconds,
    reach: from === each.fromSeconds && to === each.toSeconds,
  };
  return applies[each.form] ? [{ ...each, fromSeconds: from - fromSeconds, toSeconds: to - fromSeconds }] : [];
}
