// One scenario with its recording, made ready to be run many times on other values.

import type { Engine, Scenario } from "../../engine/scenario.js";
import type { LoadedScenario, ResolveOptions } from "../../input/scenario/resolve.js";
import { withoutObserved } from "../../input/scenario/settings.js";
import type { ScenarioSource } from "../../input/scenario/source.js";
import { lengthOf, type Span } from "../../sim/span.js";
import { onEngine } from "../../trials/engines/search.js";
import { cutStretch } from "../../trials/stretches/cut.js";
import { RecordingComparison } from "./comparison.js";
import type { FitRequest } from "./fit-requests.js";
import { canGuide } from "./guide.js";
import type { Values } from "./space.js";
import { busiestStretches, settlingSeconds, startedAsRecorded } from "./stretches.js";
import { type Amounts, type Unknown, unknownsOf } from "./unknowns.js";

/** A stretch of a recording that runs by itself. A short recording is one piece. */
export interface Piece extends Span {
  comparison: RecordingComparison;
  /** Whether the search may take its replicas as given. */
  guides: boolean;
  /** The bins from this one on are held back. */
  firstHeldBin: number;
  /** Makes the piece's scenario out of the whole one. */
  cut(scenario: Scenario): Scenario;
}

/** Which part of a recording to hold back. */
export type HeldBack = "nothing" | "part" | "all";

const SHORTEST_BIN_SECONDS = 60;
const MOST_BINS = 240;
const HELD_SHARE = 1 / 3;

export class RecordedScenario {
  readonly unknowns: Unknown[];
  readonly pieces: Piece[];

  constructor(
    readonly source: ScenarioSource,
    readonly options: ResolveOptions,
    readonly loaded: LoadedScenario,
    /** One for all values, so that no difference between two sets of them is one between engines. */
    private readonly engine: Engine,
    requests: FitRequest[],
    heldBack: HeldBack,
    mostSeconds: number,
  ) {
    this.unknowns = unknownsOf(loaded, requests);
    this.pieces = piecesOf(loaded.scenario, heldBack, mostSeconds);
  }

  /** The settings that give this scenario those of the values that it takes. `only` picks some of them by id. */
  amountsOf(values: Values, only?: Set<string>): Amounts {
    const own = this.unknowns.filter(({ id }) => values.has(id));
    const fittedValue = (wanted: string): number | undefined =>
      own.some(({ id }) => id === wanted) ? values.get(wanted) : undefined;
    const entries = own.flatMap(({ id, write }) =>
      only?.has(id) === false ? [] : Object.entries(write(values.get(id) ?? 0, fittedValue)),
    );
    return Object.fromEntries(
      entries.map(([key, amount]) => [key, Number(amount.toPrecision(Number.isInteger(amount) ? 9 : 3))]),
    );
  }

  /** A scenario for each piece. Throws an InputError if the values make no valid scenario. */
  scenariosWith(values: Values): Scenario[] {
    const { scenario: stated } = this.loaded;
    const skipped = withoutObserved(this.loaded);
    const set = {
      ...this.options.set,
      ...this.amountsOf(values),
      ...skipped,
      engine: "auto",
      expect: null,
      plausible: null,
    };
    const { scenario } = this.source.load({ ...this.options, set });
    // The run needs only the series that it must measure over their windows. The comparison has the others.
    const { latency, failed, memory, throttled, restarts, oomKilled } = stated.observed;
    const observed = { latency, failed, memory, throttled, restarts, oomKilled };
    const { engine } = onEngine(scenario, this.engine);
    return this.pieces.map(({ cut }) => cut({ ...scenario, engine, observed, inputs: [], warnings: [] }));
  }
}

function piecesOf(scenario: Scenario, heldBack: HeldBack, mostSeconds: number): Piece[] {
  const { durationSeconds } = scenario;
  const piece = (stretch: Span, cut: Piece["cut"], skippedSeconds: number, heldShare: number): Piece => {
    const comparedSeconds = stretch.toSeconds - stretch.fromSeconds - skippedSeconds;
    const binSeconds =
      SHORTEST_BIN_SECONDS * Math.ceil(Math.min(durationSeconds, mostSeconds) / MOST_BINS / SHORTEST_BIN_SECONDS);
    const count = Math.max(1, Math.round(comparedSeconds / binSeconds));
    const comparison = new RecordingComparison(cut(scenario), { fromSeconds: skippedSeconds, binSeconds, count });
    return {
      ...stretch,
      cut,
      comparison,
      guides: canGuide(comparison),
      firstHeldBin: Math.round(count * (1 - heldShare)),
    };
  };
  const whole = piece(
    { fromSeconds: 0, toSeconds: durationSeconds },
    (own) => own,
    0,
    { nothing: 0, part: HELD_SHARE, all: 1 }[heldBack],
  );
  if (durationSeconds <= 1.25 * mostSeconds) return [whole];
  const { samples } = whole.comparison;
  const stretches = busiestStretches(durationSeconds, samples, mostSeconds);
  return stretches.map((stretch, index) => {
    const started = startedAsRecorded(scenario, samples, stretch);
    const held = heldBack === "all" || (heldBack === "part" && index === stretches.length - 1);
    const skipped = settlingSeconds(lengthOf(stretch));
    return piece(stretch, (own) => cutStretch(own, started), skipped, +held);
  });
}
