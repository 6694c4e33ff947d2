import { dirname, isAbsolute, join } from "node:path";
import { formatDuration } from "../../engine/format.js";
import type { InputRecord } from "../../engine/scenario.js";
import type { Problems } from "../diagnostics.js";
import { type Field, formatPath } from "../field.js";
import { readTextFile, type TextFile } from "../files.js";
import { readYaml } from "../yaml.js";

/** Reads each file, and makes each thing from it, once: a sweep builds one scenario many times. */
export class FileCache {
  private readonly made = new Map<string, unknown>();

  once<T>(key: unknown, make: () => T): T {
    const id = JSON.stringify(key);
    if (!this.made.has(id)) this.made.set(id, make());
    return this.made.get(id) as T;
  }

  text(path: string): TextFile {
    return this.once(["text", path], () => readTextFile(path));
  }

  documents(path: string): Field[] {
    return this.once(["yaml", path], () => readYaml(this.text(path)));
  }
}

/** What the steps that build a scenario share. */
export class Context {
  readonly inputs: InputRecord[] = [];

  constructor(
    readonly root: Field,
    readonly problems: Problems,
    readonly files: FileCache,
    private readonly scenarioPath: string | undefined,
  ) {}

  /** A path in a scenario is relative to its file. One given with `--set` is relative to where the user stands. */
  pathOf(path: string, field: Field): string {
    const relative =
      this.scenarioPath !== undefined && path !== "-" && !isAbsolute(path) && field.place.file !== "--set";
    return relative ? join(dirname(this.scenarioPath), path) : path;
  }

  record(key: string, value: string, origin: InputRecord["origin"], guess = false): void {
    if (!this.inputs.some((input) => input.key === key))
      this.inputs.push({ key, value, origin, ...(guess && { guess }) });
  }

  /** Lists a value that the scenario, or a flag, states. */
  recordStated(field: Field, key = formatPath(field.path)): void {
    const shown = typeof field.value === "object" ? JSON.stringify(field.value) : String(field.value);
    this.record(key, shown.length > 300 ? `${shown.slice(0, 300)}...` : shown, originOf(field), isMarkedGuess(field));
  }

  /** The scenario's value, else the manifest's, else the default; and a line in the list of inputs either way. */
  choose<T>(field: Field, stated: T | undefined, fallback: T, options: Choice<T> = {}): T {
    const { manifest, guess, key = formatPath(field.path), show = String } = options;
    const value = stated ?? manifest ?? fallback;
    if (stated !== undefined) this.recordStated(field, key);
    else
      this.record(
        key,
        value === undefined ? "none" : show(value as NonNullable<T>),
        manifest === undefined ? "default" : "manifest",
        guess && manifest === undefined,
      );
    return value;
  }

  /** The same for a duration. */
  seconds<T extends number | undefined>(field: Field, stated: T | undefined, fallback: T, options: Choice<T> = {}): T {
    return this.choose(field, stated, fallback, { show: formatDuration, ...options });
  }
}

export interface Choice<T> {
  manifest?: T;
  /** The default is no more than a guess, and the result depends on it. */
  guess?: boolean;
  key?: string;
  show?: (value: NonNullable<T>) => string;
}

/** Whether a stated value came from the scenario or from a flag. */
export function originOf(...fields: Field[]): "flag" | "scenario" {
  return fields.some(({ present, place }) => present && place.file.startsWith("--")) ? "flag" : "scenario";
}

/** Whether a comment on the key's own line calls it a guess. */
export function isMarkedGuess(field: Field): boolean {
  return field.present && /#.*\bguess\b/i.test(field.place.excerpt ?? "");
}
