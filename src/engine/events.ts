import { Phase } from "../models/phase.js";
import { RandomStream } from "../sim/random.js";
import { perform } from "./actions.js";
import type { TargetRun } from "./target-run.js";
import type { World } from "./world.js";

export function scheduleEvents(world: World, runs: TargetRun[]): void {
  const { kernel, scenario, marks, pool } = world;
  const stations = world.stages.map(({ station }) => station);
  const twins = new Map<string, number>();
  for (const event of scenario.events) {
    // Named by what the event is, so that adding or removing another leaves its draws alone.
    const name = `event/${event.action.kind}/${event.atSeconds}/${event.target ?? ""}`;
    twins.set(name, (twins.get(name) ?? 0) + 1);
    const random = new RandomStream(scenario.seed, `${name}/${twins.get(name)}`);
    const subjects = runs.filter(({ target }) => (event.target ?? target.name) === target.name);
    const occur = (): void => {
      const seconds = kernel.nowSeconds;
      const { action, forSeconds, target, label } = event;
      const undos = perform(action, { subjects, stations, pool, forSeconds, random });
      const end = forSeconds === undefined ? (undos.length > 0 ? Infinity : undefined) : seconds + forSeconds;
      marks.push({
        seconds,
        untilSeconds: end && Math.min(end, scenario.durationSeconds),
        target,
        by: "event",
        text: label,
        action: action.kind,
      });
      if (forSeconds === undefined) return;
      for (const undo of undos) kernel.after(forSeconds, Phase.scripted, undo);
    };
    kernel.every(event.everySeconds ?? Infinity, event.atSeconds, Phase.scripted, occur, event.untilSeconds);
  }
}
