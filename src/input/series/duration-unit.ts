import { headerSeconds, parseElapsed } from "./cells/units.js";
import { quote, type SeriesInput, warn } from "./source.js";

/**
 * The seconds in a duration that is a bare number: as the user, the format or the column's name says, in that order.
 * `example` is such a number, if there is any.
 */
export function durationUnitOf(
  input: SeriesInput,
  name: string,
  statedSeconds: number | undefined,
  example?: { text: string; line?: number },
): number {
  const { durationUnit } = input.options;
  const inFile = statedSeconds ?? headerSeconds(name);
  const chosen = durationUnit && parseElapsed(`1 ${durationUnit}`);
  if (example && chosen && inFile && chosen !== inFile) {
    const message = `The file gives ${quote(name)} in units of ${inFile} s, but the scenario gives its numbers another unit.`;
    warn(
      input,
      "unit-mismatch",
      message,
      "To follow the file, remove `unit`, or a `scale` that has a unit.",
      example.line,
    );
  }
  if (example && !chosen && !inFile) {
    const message = `Durations such as ${quote(example.text)} have no unit, and are read as seconds.`;
    warn(input, "assumed-duration-unit", message, "Write `unit: ms` or `unit: s` beside `file`.", example.line);
  }
  return chosen ?? inFile ?? 1;
}
