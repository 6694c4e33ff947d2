// What could overturn a recommendation, the largest doubt first.

import type { Range } from "../../engine/result.js";
import { listed } from "../../messages/format.js";
import { evidenceOf, isUnchecked } from "./advice/evidence.js";
import type { TuneRequest } from "./request.js";
import type { Best } from "./result.js";

/** A saving is given as its range once that is wider than this. */
const WIDE = 0.05;

export function isWide(range: Range | null): boolean {
  return range !== null && range.high - range.low > WIDE;
}

export function doubtsOf({ loaded, objectivesStated, guards }: TuneRequest, best: Best | null): string[] {
  const { calibration } = loaded.scenario;
  const within =
    guards.includes("evidence") && evidenceOf(loaded)?.capsLoad
      ? " No pod is given more load than one was seen to carry."
      : "";
  const open = calibration?.undetermined ?? [];
  const doubts = [
    isUnchecked(loaded, objectivesStated) &&
      `No latency was recorded, so ${objectivesStated ? "the objectives on it could not be checked" : "nothing is claimed about it"}.${within}`,
    isWide(best?.savingRange ?? null) &&
      open.length > 0 &&
      `The saving rests on inputs that the recording does not settle: ${listed(open)}.`,
  ];
  return doubts.filter((doubt) => doubt !== false);
}
